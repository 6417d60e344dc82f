package analyzer

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"clscope/profiler/occupancy"
)

var (
	installed = New(os.Getenv)
	newest    = New(func(name string) string {
		return cmp.Or(map[string]string{"CLSCOPE_CLANG": "clang-22"}[name], os.Getenv(name))
	})
)

func build(t *testing.T, target, text, options string) *Build {
	t.Helper()
	b, err := installed.Build(t.Context(), Source{Name: "test.cl", Text: text, Options: options}, target)
	if err != nil || b.Failed {
		t.Fatalf("%v\n%+v", err, b)
	}
	return b
}

// The registers are forced, so that every step of each chip's allocation is met.
func TestOccupancyAgreesWithClangs(t *testing.T) {
	var text strings.Builder
	for v := 3; v < 256; v += 4 {
		fmt.Fprintf(&text, "kernel void v%d(void) { __asm volatile(\"\" ::: \"v%[1]d\"); }\n", v)
	}
	for _, chip := range strings.Fields("tahiti hawaii fiji gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1102 gfx1151 gfx1201") {
		t.Run(chip, func(t *testing.T) {
			t.Parallel()
			b := build(t, chip, text.String(), "")
			for _, k := range b.Kernels {
				usage := k.Usage()
				if usage.GroupSize = b.Model.Wave; b.Model.Estimate(usage).Waves != b.Model.SIMDs**k.ClangWaves {
					t.Errorf("%d VGPRs: %d wavefronts, and clang has %d for each SIMD", *k.VGPRs, b.Model.Estimate(usage).Waves, *k.ClangWaves)
				}
			}
			if len(b.Kernels) != 64 {
				t.Errorf("%d kernels", len(b.Kernels))
			}
		})
	}
}

// Only newer versions of clang count local memory by whole work-groups.
func TestOccupancyByLocalMemoryAgreesWithClangs(t *testing.T) {
	var text strings.Builder
	for _, size := range []int{2048, 8192, 12288, 20480, 32768, 61440} {
		fmt.Fprintf(&text, `kernel __attribute__((reqd_work_group_size(16, 16, 1))) void l%d(global char *a) { volatile local char t[%[1]d]; *a = t[*a]; }`+"\n", size)
	}
	for _, chip := range []string{"hawaii", "gfx90a", "gfx950", "gfx1030", "gfx1201"} {
		b, err := newest.Build(t.Context(), Source{Text: text.String(), GroupSize: 64}, chip)
		if err != nil || len(b.Kernels) != 6 {
			t.Fatal(err, b)
		}
		for _, k := range b.Kernels {
			if *k.Waves != b.Model.SIMDs**k.ClangWaves {
				t.Errorf("%s, %d bytes: %d wavefronts, and clang has %d for each SIMD", chip, *k.LDS, *k.Waves, *k.ClangWaves)
			}
		}
	}
}

const tiled = `inline float twice(float x) { return 2 * x; }
kernel void tiled(global float *a, int n) {
    local float tile[TILE];
    tile[get_local_id(0)] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = twice(tile[n]);
}
`

func TestPTXHasNativeFunctionsAndCalls(t *testing.T) {
	b := build(t, "ptx", `__attribute__((noinline)) float4 wave(float4 x) { return native_sin(x) + native_powr(x, x); }
kernel void k(global float4 *a, read_only image2d_t image) { a[0] = wave(read_imagef(image, (int2)(0))) + native_log(a[1].x); }`, "")
	for instruction, count := range map[string]int{"sin.approx": 4, "ex2.approx": 4, "lg2.approx": 5} {
		if got := strings.Count(string(b.Assembly), instruction); got != count {
			t.Errorf("%s: got %d, want %d", instruction, got, count)
		}
	}
}

func TestEachFamilyHasFiguresAndLinkedLines(t *testing.T) {
	for target, barrier := range map[string]string{"Cypress": "GROUP_BARRIER", "Hawaii": "s_barrier", "navi21": "s_barrier", "ptx": "bar.sync"} {
		b := build(t, target, tiled, "-D TILE=128 -cl-fast-relaxed-math -fplugin=/no/such.so")
		if len(b.Kernels) != 1 || len(b.Warnings) > 0 {
			t.Fatalf("%s: %+v", target, b)
		}
		k := b.Kernels[0]
		if *k.LDS != 512 || *k.Scratch != 0 || k.Mix[vectorMemory] != 2 || k.Mix[localMemory] != 2 || (k.Percent == nil) != (target == "ptx") || (target != "ptx" && *k.VGPRs < 2) {
			t.Errorf("%s: %+v", target, k)
		}
		for word, lines := range map[string][]Line{barrier: b.ISA, "barrier": b.IR} {
			if !slices.ContainsFunc(lines, func(l Line) bool { return strings.Contains(l.Text, word) && l.Source == 5 }) {
				t.Errorf("%s has no %s from line 5 in %v", target, word, lines)
			}
		}
	}
}

func TestScratchAndMissingFunctionsAreTold(t *testing.T) {
	const text = "kernel void big(global int *a) { int t[1000]; for (int i = 0; i < a[0]; i++) t[a[i]] = i; a[1] = t[a[2]]; }\n"
	for _, target := range []string{"gfx906", "sm_70"} {
		if scratch := *build(t, target, text, "").Kernels[0].Scratch; scratch < 4000 || scratch > 4100 {
			t.Errorf("%s: %d bytes of scratch", target, scratch)
		}
	}
	b := build(t, "gfx906", "int elsewhere(int); kernel void k(global int *a) { *a = elsewhere(*a); }", "")
	if !strings.Contains(fmt.Sprint(b.Warnings), "elsewhere") {
		t.Errorf("warnings: %v", b.Warnings)
	}
}

func TestEveryNameOfAChipLeadsToOneThatClangKnows(t *testing.T) {
	chips, err := installed.Chips(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"Cedar", "Cypress", "Tahiti", "Hawaii", "Ellesmere", "Vega 10", "RDNA2", "MI300X", "gfx90a:xnack-", "sm_80"} {
		if !slices.ContainsFunc(chips, func(c Chip) bool { return c.Name == occupancy.Chip(name) }) {
			t.Errorf("%s is not among %v", name, chips)
		}
	}
}

func TestTheNewestClangServesEachFamily(t *testing.T) {
	for _, target := range []string{"cypress", "gfx1201", "sm_90"} {
		b, err := newest.Build(t.Context(), Source{Text: tiled, Options: "-DTILE=64"}, target)
		if err != nil || b.Log != "" || len(b.Kernels) != 1 || b.Kernels[0].Mix[localMemory] != 2 {
			t.Errorf("%s: %v, %+v", target, err, b)
		}
	}
}

func TestALibraryForAnotherChipIsFreedOfIt(t *testing.T) {
	const module = `attributes #0 = { nounwind "target-cpu"="gfx1201" }` + "\n" + `attributes #1 = { "target-cpu"="tahiti" "target-features"="+wavefrontsize64" "x" }`
	if got, changed := readyToInline([]byte(module)); !changed || string(got) != "attributes #0 = { nounwind }\nattributes #1 = { \"x\" }" {
		t.Errorf("got %s", got)
	}
}
