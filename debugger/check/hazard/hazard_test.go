package hazard_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"clscope/debugger/check/hazard"
	"clscope/debugger/engine"
	"clscope/internal/testbed"
	"clscope/opencl/api"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/opencl/ir"
)

const sourceFile = "testdata/hazards.cl"

var everything = hazard.Checks{Races: true, Uninitialized: true, Barriers: true, Accesses: true, Division: true}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(t testing.TB, compiler *clang.Compiler, source []byte) *engine.Program {
	program := capture.Program{Units: []capture.Unit{{Source: source, Options: "-cl-std=CL2.0"}}}
	return must(engine.Load(must(compiler.Compile(t.Context(), program, capture.GenericDevice())).IR))
}

func usualClang() *clang.Compiler { return must(clang.Find("", os.Getenv("PATH"))) }

// dispatch is one as bench/workloads/kernels.c makes them, but with buffers of zeros.
func dispatch(kernel string, items, group uint64) (*capture.Dispatch, [][]byte) {
	d := &capture.Dispatch{Kernel: kernel, SubGroupSize: 4, Range: capture.NDRange{Dimensions: 1, Global: [3]uint64{items, 1, 1}, Local: [3]uint64{group, 1, 1}}}
	var memory [][]byte
	for i := range 3 {
		d.Arguments = append(d.Arguments, capture.Argument{Memory: &capture.View{Allocation: i, Size: 16 * items}})
		d.Allocations, memory = append(d.Allocations, capture.Allocation{Size: 16 * items}), append(memory, make([]byte, 16*items))
	}
	if strings.HasPrefix(kernel, "flagged") {
		d.Allocations[1].Unwritten = []capture.Span{{End: 512}}
		d.Arguments[0].Memory.Access, d.Arguments[2].Memory.Access = capture.ReadOnly, capture.WriteOnly
	} else if strings.HasPrefix(kernel, "picture") {
		image := &capture.Image{
			Type: uint32(api.Value("CL_MEM_OBJECT_IMAGE2D")), Order: uint32(api.Value("CL_RGBA")), ChannelType: uint32(api.Value("CL_FLOAT")),
			Width: 16, Height: 4, Depth: 1, Layers: 1, PixelSize: 16, RowPitch: 256, SlicePitch: 1024,
		}
		if strings.HasSuffix(kernel, "red_alone") {
			image.Order, image.PixelSize = uint32(api.Value("CL_R")), 4
		}
		d.Arguments[0].Memory.Image, d.Arguments[2].Memory.Image, d.Allocations[0].Unwritten = image, image, []capture.Span{{End: 256}}
	}
	d.Arguments = append(d.Arguments, capture.Argument{Value: binary.LittleEndian.AppendUint32(nil, uint32(items))})
	return d, memory
}

func findings(t testing.TB, program *engine.Program, d *capture.Dispatch, memory [][]byte, checks hazard.Checks) []hazard.Finding {
	return findingsWith(t, program, d, memory, checks, engine.Options{Ordered: true})
}

func findingsWith(t testing.TB, program *engine.Program, d *capture.Dispatch, memory [][]byte, checks hazard.Checks, options engine.Options) []hazard.Finding {
	watch, execution, err := hazard.Start(must(program.Kernel(d.Kernel)), d, memory, options, checks)
	if err != nil || !must(execution.Continue(t.Context())) {
		t.Fatalf("%s did not run: %v", d.Kernel, err)
	}
	for watch.Unfinished() {
		fresh := make([][]byte, len(memory))
		for i := range memory {
			fresh[i] = make([]byte, len(memory[i]))
		}
		must(must(watch.Repeat(fresh)).Continue(t.Context()))
	}
	return watch.Findings(func(_ ir.File, line int) string { return fmt.Sprint("@", line) })
}

type expectation struct {
	line       int
	kind, text string
}

func expectations(source []byte) map[string][]expectation {
	start, mark := regexp.MustCompile(`^(?:KERNEL\(|PICTURE\(|kernel void )(\w+)`), regexp.MustCompile(`// finds ([\w-]+): (.*)`)
	byKernel, kernel := map[string][]expectation{}, ""
	for i, line := range strings.Split(string(source), "\n") {
		if parts := start.FindStringSubmatch(line); parts != nil {
			kernel = parts[1]
		} else if parts := mark.FindStringSubmatch(line); parts != nil {
			text := regexp.MustCompile(`line [-+]\d+`).ReplaceAllStringFunc(parts[2], func(relative string) string {
				return fmt.Sprint("@", i+1+must(strconv.Atoi(relative[len("line "):])))
			})
			byKernel[kernel] = append(byKernel[kernel], expectation{i + 1, parts[1], text})
		}
	}
	return byKernel
}

func TestEachFaultGivesOneFinding(t *testing.T) {
	source := must(os.ReadFile(sourceFile))
	expected := expectations(source)
	for _, compiler := range append(clang.Installed(os.Getenv("PATH")), usualClang()) {
		program := load(t, compiler, source)
		for _, kernel := range program.Kernels() {
			d, memory := dispatch(kernel, 64, 16)
			got := findings(t, program, d, memory, everything)
			if !slices.EqualFunc(got, expected[kernel], func(f hazard.Finding, e expectation) bool {
				return f.Line == e.line && f.Kind == e.kind && strings.Contains(f.Message, e.text) && f.Count > 0
			}) {
				t.Errorf("%s with clang %d:\ngot  %+v\nwant %+v", kernel, compiler.Version, got, expected[kernel])
			}
		}
	}
}

func TestThreadsFindTheSame(t *testing.T) {
	source := must(os.ReadFile(sourceFile))
	program, expected := load(t, usualClang(), source), expectations(source)
	for _, kernel := range program.Kernels() {
		for range 20 {
			d, memory := dispatch(kernel, 64, 16)
			got := findingsWith(t, program, d, memory, everything, engine.Options{})
			if !slices.EqualFunc(got, expected[kernel], func(f hazard.Finding, e expectation) bool { return f.Line == e.line && f.Kind == e.kind }) {
				t.Fatalf("%s:\ngot  %+v\nwant %+v", kernel, got, expected[kernel])
			}
		}
	}
}

func TestChecksCanBeChosen(t *testing.T) {
	program := load(t, usualClang(), must(os.ReadFile(sourceFile)))
	alone := map[string]hazard.Checks{
		"missing_barrier": {Races: true}, "unset_sum": {Uninitialized: true}, "uneven_loop": {Barriers: true}, "misaligned": {Accesses: true}, "division": {Division: true},
	}
	for kernel := range alone {
		for meant, checks := range alone {
			// With this many groups, several share a wave.
			d, memory := dispatch(kernel, 1024, 16)
			if got := findings(t, program, d, memory, checks); len(got) == 1 != (kernel == meant) {
				t.Errorf("%s with %+v: %+v", kernel, checks, got)
			}
		}
	}
}

// In these Oclgrind reports a fault where there is none.
var oclgrindErrs = []string{"other_components_are_not_read", "triples_filled_in_parts", "sum_by_exchange", "last_group_with_fence", "padding", "filled_in_parts"}

func TestEveryFaultThatOclgrindFindsIsFound(t *testing.T) {
	launcher := filepath.Join(t.TempDir(), "kernels")
	if err := testbed.Compile(launcher, "bench/workloads/kernels.c", "-lOpenCL"); err != nil {
		t.Fatal(err)
	}
	source := must(os.ReadFile(sourceFile))
	common, _, _ := bytes.Cut(source, []byte("#ifdef __CLSCOPE__"))
	expected, agreed := expectations(source), 0
	kinds := map[string]string{
		"data race": hazard.Race, "ninitialized": hazard.Uninitialized, "divergence": hazard.BarrierDivergence,
		"without waiting": hazard.BarrierDivergence, "not aligned": hazard.Misaligned,
	}
	for _, kernel := range load(t, usualClang(), common).Kernels() {
		result := must(testbed.Run(exec.Command("oclgrind", "--data-races", "--uninitialized", "--build-options", "-cl-opt-disable", "--max-errors", "1", launcher, sourceFile, kernel, "1", "64", "16")))
		for words, kind := range kinds {
			switch found := slices.ContainsFunc(expected[kernel], func(e expectation) bool { return e.kind == kind }); {
			case !strings.Contains(result.Stderr, words):
			case found:
				agreed++
			case kind == hazard.Uninitialized && len(expected[kernel]) > 0 && expected[kernel][0].kind == hazard.Race:
				// What Oclgrind finds unset is read before the write that it races with.
			case !slices.Contains(oclgrindErrs, kernel):
				t.Errorf("in %s only Oclgrind finds:\n%s", kernel, result.Stderr)
			}
		}
	}
	if t.Logf("both find %d faults", agreed); agreed < 20 {
		t.Errorf("Oclgrind found only %d of the faults", agreed)
	}
}
