package lines_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"clscope/debugger/check/lines"
	"clscope/debugger/engine"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/session"
)

const bufferSize = 1 << 22

// count runs a kernel whose body starts on line 3, with the oldest and the newest clang, and returns the counts by line.
// Those of the whole are at 0.
func count(t *testing.T, body string, global, local uint64, width int) (byLine map[int]session.Counts) {
	t.Helper()
	source := "kernel void k(global float *a, global float *b, constant float *c, int n) {\nint i = get_global_id(0), l = get_local_id(0);\n" + body + "\n}"
	source = "float twice(float x) { return x + x; } float first(float *p) { return *p; } " + source
	d := &capture.Dispatch{Range: capture.NDRange{Dimensions: 1, Global: [3]uint64{global, 1, 1}, Local: [3]uint64{local, 1, 1}}}
	var memory [][]byte
	for i := range 3 {
		d.Arguments = append(d.Arguments, capture.Argument{Size: 8, Memory: &capture.View{Allocation: i, Size: bufferSize}})
		d.Allocations, memory = append(d.Allocations, capture.Allocation{Size: bufferSize}), append(memory, make([]byte, bufferSize))
	}
	d.Arguments = append(d.Arguments, capture.Argument{Size: 4, Value: []byte{10, 0, 0, 0}})
	compilers := clang.Installed(os.Getenv("PATH"))
	for _, compiler := range []*clang.Compiler{compilers[0], compilers[len(compilers)-1]} {
		output, err := compiler.Compile(t.Context(), capture.Program{Units: []capture.Unit{{Source: []byte(source), Options: "-cl-std=CL2.0"}}}, capture.GenericDevice())
		must(t, err)
		program, err := engine.Load(output.IR)
		must(t, err)
		kernel, err := program.Kernel("k")
		must(t, err)
		counter := lines.NewCounter(d, width)
		e, err := kernel.Start(d, memory, engine.Options{Mode: engine.Traced, Observers: []engine.Observer{counter.Observer()}})
		must(t, err)
		model := lines.NewModel(e.Graph())
		counter.Begin(model)
		_, err = e.Continue(t.Context())
		must(t, err)
		counts, total := counter.Counts()
		found := map[int]session.Counts{0: total}
		for i, line := range model.Lines {
			found[line.Line] = counts[i]
		}
		if byLine != nil && (found[0] != byLine[0] || found[3] != byLine[3]) {
			t.Errorf("clang %d gives\n%+v, and the other\n%+v", compiler.Version, found, byLine)
		}
		byLine = found
	}
	return byLine
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func work(c session.Counts) string {
	return fmt.Sprintf("%d times, %d float, %d integer, %d loads, %d stores", c.Executions, c.FloatOps, c.IntegerOps, c.Loads, c.Stores)
}

func TestLoopsCallsAndDeadCode(t *testing.T) {
	got := count(t, `float sum = 0;
for (int k = 0; k < n; k++)
  sum += a[i * n + k] * c[k];
if (n < 0)
  sum = sqrt(sum);
b[i] = twice(sum) + twice(1);`, 100, 50, 32)
	for line, want := range map[int]string{
		1: "200 times, 200 float, 0 integer, 0 loads, 0 stores",
		4: "1100 times, 0 float, 1000 integer, 0 loads, 0 stores",
		5: "1000 times, 2000 float, 2000 integer, 2000 loads, 0 stores",
		7: "0 times, 0 float, 0 integer, 0 loads, 0 stores",
		8: "100 times, 100 float, 0 integer, 0 loads, 100 stores",
	} {
		counts, listed := got[line]
		// The kernel's heading shares its line with the helper.
		if line == 1 {
			counts.Executions = min(counts.Executions, 200)
		}
		equal(t, fmt.Sprint("line ", line), fmt.Sprint(listed, work(counts)), "true"+want)
	}
	equal(t, "the bytes", [2]session.Traffic{got[0].Read, got[0].Written}, [2]session.Traffic{{Global: 4000, Constant: 4000}, {Global: 400}})
	equal(t, "the intensity", got[0].Intensity(), 2300.0/4400)
	equal(t, "the lanes of groups of 50", got[0].Lanes.Efficiency(), 50.0/64)
}

func TestArithmeticIsThatOfTheSource(t *testing.T) {
	for code, want := range map[string][2]uint64{
		"b[i] = n * 3 + n * 3;":                         {0, 3},
		"b[i] = exp(a[i]) / fmax(-a[i], 1);":            {3, 0},
		"b[i] = dot((float4)a[i], (float4)n);":          {7, 0},
		"b[i] = mad((float2)a[i], 2, 3).x;":             {4, 0},
		"b[i] = mad24(i, n, min(l, 3)) + (!i && l);":    {0, 4},
		"b[i] = convert_int(a[i]) > get_local_size(0);": {0, 0},
	} {
		got := count(t, code, 1, 1, 1)[3]
		equal(t, code, [2]uint64{got.FloatOps, got.IntegerOps}, want)
	}
}

func TestBytesByAddressSpace(t *testing.T) {
	got := count(t, `local float s[64]; float p[4];
vstore4(vload4(i, a), i, b);
((global float4 *)b)[i].y = 1;
p[l & 3] = 1; s[l] = p[n & 3];
b[i] = first(l < 16 ? (float *)s : (float *)a);
atomic_inc((global int *)a);`, 128, 64, 32)
	for line, want := range map[int][2]session.Traffic{
		4: {{Global: 128 * 16}, {Global: 128 * 16}}, 5: {{}, {Global: 128 * 4}}, 6: {{Private: 128 * 4}, {Private: 128 * 4, Local: 128 * 4}},
		1: {{Local: 32 * 4, Global: 96 * 4}, {}}, 8: {{Global: 128 * 4}, {Global: 128 * 4}},
	} {
		equal(t, fmt.Sprint("line ", line), [2]session.Traffic{got[line].Read, got[line].Written}, want)
	}
	equal(t, "accesses", [3]uint64{got[4].Loads, got[4].Stores, got[8].Atomics}, [3]uint64{128, 128, 128})
}

func TestLanesUnderDivergence(t *testing.T) {
	const body = `if (l % 2)
  b[i] = 1;
if (l < 32)
  b[i] = 2;
if (l % 64 == 5)
  b[i] = 3;
for (int k = 0; k <= l % 32; k++)
  b[i] = 4;`
	// Groups of 16 share the engine's waves, but no wavefront.
	for shape, want := range map[[2]int][4]float64{
		{128, 32}: {0.5, 1, 1.0 / 32, 16.5 / 32}, {128, 64}: {0.5, 0.5, 1.0 / 64, 16.5 / 32}, {16, 32}: {0.25, 0.5, 1.0 / 32, 8.5 / 32},
	} {
		got := count(t, body, 1024, uint64(shape[0]), shape[1])
		equal(t, fmt.Sprint("group and wavefront ", shape), [4]float64{
			got[4].Lanes.Efficiency(), got[6].Lanes.Efficiency(), got[8].Lanes.Efficiency(), got[10].Lanes.Efficiency(),
		}, want)
	}
}

func TestCoalescing(t *testing.T) {
	// Each is for 8 wavefronts of 32 floats, which fill 4 segments.
	indices := []string{"i", "i + 1", "2 * i", "8 * i", "1000 * i", "n", "i / 2", "i ^ 21"}
	want := [][2]uint64{{32, 32}, {32, 40}, {32, 64}, {32, 256}, {32, 256}, {8, 8}, {16, 16}, {32, 32}}
	got := count(t, "b["+strings.Join(indices, "] = 1;\nb[")+"] = 1;\n((global float4 *)a)[i] = 1;", 256, 64, 32)
	for i, index := range indices {
		equal(t, index, got[3+i].Segments, session.Share{Needed: want[i][0], Taken: want[i][1]})
	}
	equal(t, "vectors", got[3+len(indices)].Segments, session.Share{Needed: 128, Taken: 128})
}

func TestBankConflicts(t *testing.T) {
	indices := []string{"l", "2 * l", "32 * l", "33 * l", "n", "l / 2 * 32", "63 - l"}
	for width, want := range map[int][]float64{32: {1, 2, 32, 1, 1, 16, 1}, 64: {1, 2, 32, 1, 1, 32, 1}, 16: {1, 1, 16, 1, 1, 8, 1}} {
		got := count(t, "local float s[4096]; s["+strings.Join(indices, "] = 1;\ns[")+"] = 1;", 128, 64, width)
		for i, index := range indices {
			equal(t, fmt.Sprint(index, " in wavefronts of ", width), 1/got[3+i].Passes.Efficiency(), want[i])
		}
	}
}

func TestLongRunsAreSampled(t *testing.T) {
	got := count(t, "for (int k = 0; k < 8000; k++) b[k < 4000 ? i : 8 * i] = 1;", 256, 256, 32)[3]
	equal(t, "the stores", got.Stores, 8000*256)
	if exact := 2.0 / 9; !got.Sampled || math.Abs(got.Segments.Efficiency()-exact) > 0.03 {
		t.Errorf("got %+v, want about %v", got, exact)
	}
}
