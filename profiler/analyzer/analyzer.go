// Package analyzer compiles OpenCL C for GPUs that need not be present, with the user's clang and a library of
// the built-in functions, and reads from the assembly what each kernel uses.
package analyzer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/profiler/occupancy"
)

// Caveat goes with every figure.
const Caveat = "These figures come from clang. The driver has a compiler of its own, so its figures may differ."

// MaxSource is the size of the largest source that is compiled.
const MaxSource = 64 << 20

// sourceName is what clang calls the source, whatever its own name is.
const sourceName = "clscope-source.cl"

// Source is a program to compile.
type Source struct {
	// Name is the one by which messages know it.
	Name, Text, Options string
	// Directory is where relative paths in the options start, and Folders are searched for its includes.
	Directory string
	Folders   []string
	// GroupSize is for the occupancy of kernels that require none. Zero means 256.
	GroupSize int
	// Timeout bounds each run of a compiler. Zero means the default.
	Timeout time.Duration
}

// Build is a source compiled for one target.
type Build struct {
	Target   string `json:"target"` // as it was asked for
	Chip     string `json:"chip"`   // as clang names it
	Compiler string `json:"compiler"`
	Note     string `json:"note"`
	// Warnings say why figures are missing or too low.
	Warnings    []string         `json:"warnings,omitempty"`
	Diagnostics []Diagnostic     `json:"diagnostics,omitempty"`
	Model       *occupancy.Model `json:"model,omitempty"`
	Kernels     []Kernel         `json:"kernels"`
	// Failed is set where clang refused the source.
	Failed bool   `json:"failed,omitempty"`
	Log    string `json:"-"`
	// Module and Assembly are as clang wrote them, and IR and ISA what is shown of them.
	Module   []byte `json:"-"`
	Assembly []byte `json:"-"`
	IR       []Line `json:"-"`
	ISA      []Line `json:"-"`
}

// Line is a line of IR or assembly. Source is the line that it comes from, or 0.
type Line struct {
	Text   string
	Source int
}

// Listing returns lines as text, with each source line before what was made of it.
func Listing(lines []Line, source Source) string {
	var out strings.Builder
	texts, last := strings.Split(source.Text, "\n"), 0
	for _, line := range lines {
		if n := line.Source; n != last && n > 0 && n <= len(texts) {
			fmt.Fprintf(&out, "; %s:%d: %.120s\n", filepath.Base(source.Name), n, strings.TrimSpace(texts[n-1]))
			last = n
		}
		out.WriteString(line.Text + "\n")
	}
	return out.String()
}

// Kernel is what a kernel uses. A figure is nil where the target has none.
type Kernel struct {
	Name    string `json:"name"`
	VGPRs   *int   `json:"vgprs"`
	SGPRs   *int   `json:"sgprs"`
	LDS     *int   `json:"lds_bytes"`
	Scratch *int   `json:"scratch_bytes"`
	Code    *int   `json:"code_bytes"`
	// VirtualRegisters are those that PTX declares, which the driver's compiler maps to far fewer.
	VirtualRegisters *int `json:"virtual_registers,omitempty"`
	// Mix counts the instructions by kind, without those of functions that the kernel calls.
	Instructions int            `json:"instructions"`
	Mix          map[string]int `json:"instruction_mix"`
	GroupSize    int            `json:"work_group_size"`
	Percent      *float64       `json:"occupancy_percent"`
	Waves        *int           `json:"wavefronts"`
	Limits       []string       `json:"limited_by,omitempty"`
	// ClangWaves is clang's own figure for the wavefronts on one SIMD.
	ClangWaves *int `json:"clang_wavefronts_per_simd,omitempty"`
}

func orZero(figure *int) int {
	if figure == nil {
		return 0
	}
	return *figure
}

// Usage returns the kernel's inputs to an estimate of occupancy.
func (k Kernel) Usage() occupancy.Usage {
	return occupancy.Usage{VGPRs: orZero(k.VGPRs), SGPRs: max(0, orZero(k.SGPRs)-occupancy.VCC), LDS: orZero(k.LDS), GroupSize: k.GroupSize}
}

// Diagnostic is an error, warning or note of a compiler. File is empty for the source itself.
type Diagnostic struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// Drivers built on clang write the severity before the place or after it.
var diagnosticLine = regexp.MustCompile(`^(?:(error|warning|note): )?(.+?):(\d+):(\d+)(?: <[^>]*>)?: (?:(?:fatal )?(error|warning|note): )?(.*)`)

// ReadDiagnostic reads a line of a log. Own tells the names under which the compiler knows the source.
func ReadDiagnostic(line string, own func(file string) bool) (Diagnostic, bool) {
	m := diagnosticLine.FindStringSubmatch(line)
	if m == nil || m[1]+m[5] == "" {
		return Diagnostic{}, false
	}
	d := Diagnostic{File: m[2], Severity: cmp.Or(m[1], m[5]), Message: strings.TrimSpace(m[6])}
	d.Line, _ = strconv.Atoi(m[3])
	if d.Column, _ = strconv.Atoi(m[4]); own(d.File) {
		d.File = ""
	}
	return d, true
}

// Options that only choose how code is made, and so are safe to pass on.
var codeOption = regexp.MustCompile(`^(-cl-(fast-relaxed-math|unsafe-math-optimizations|mad-enable|finite-math-only|no-signed-zeros|denorms-are-zero|` +
	`fp32-correctly-rounded-divide-sqrt|uniform-work-group-size)|-O[0-3sz]|-w|-Werror)$`)

func (s Source) arguments() ([]string, error) {
	options, err := clang.ReadOptions(capture.Unit{Options: s.Options, Directory: s.Directory}, capture.GenericDevice())
	arguments := slices.Concat([]string{
		"-x", "cl", fmt.Sprintf("-cl-std=CL%d.%d", options.Language/100, options.Language/10%10), fmt.Sprint("-D__OPENCL_VERSION__=", max(options.Language, 120)),
		"-gline-tables-only", "-fdebug-compilation-dir=.", "-fno-discard-value-names", "-fno-color-diagnostics",
		// Drivers give a plain inline function a body, and accept what newer versions of clang refuse.
		"-fgnu89-inline", "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int", "-Wno-linker-warnings",
	}, options.Arguments())
	for _, folder := range s.Folders {
		arguments = append(arguments, "-I"+folder)
	}
	return arguments, err
}

func (s Source) codeArguments() []string {
	return append([]string{"-O3", "-fno-crash-diagnostics"}, slices.DeleteFunc(strings.Fields(strings.ReplaceAll(s.Options, "-cl-opt-disable", "-O0")), func(word string) bool { return !codeOption.MatchString(word) })...)
}

// Build compiles a source. A fault in that is no error, but a Build that has failed.
func (a *Analyzer) Build(ctx context.Context, source Source, name string) (*Build, error) {
	target, err := targetOf(name)
	if err != nil {
		return nil, err
	} else if len(source.Text) > MaxSource {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", source.Name, MaxSource>>20)
	}
	toolchains, err := a.toolchains(target)
	if err != nil {
		return nil, err
	}
	var best *Build
	var failures []error
	for _, tools := range toolchains {
		// The later ones are for what the first cannot do, and no compiler mends a wrong source.
		if best != nil && (best.Failed || !tools.rocm) {
			continue
		}
		build, err := tools.build(ctx, source, target)
		switch {
		case errors.Is(err, errUnsuited):
			failures = append(failures, err)
		case err != nil && best == nil:
			return nil, err
		case err == nil && !build.Failed && len(build.Warnings) == 0:
			return build, nil
		case best == nil:
			best = build
		}
	}
	if best == nil {
		return nil, target.explain(failures)
	}
	return best, nil
}

// errUnsuited is the cause where a clang does not know the chip, or cannot read the library.
var errUnsuited = errors.New("cannot serve")

var unsuitedLog = regexp.MustCompile(`(?m)^[^:\n]*:? ?(?:fatal )?error: ((?:invalid target ID|unknown target CPU|cannot open file|cannot find ROCm|unsupported (?:CUDA gpu architecture|option)|` +
	`unable to create target|error in backend: PTX version|Linking globals).*)`)

func (t toolchain) build(ctx context.Context, source Source, target target) (*Build, error) {
	front, err := source.arguments()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "clscope-analyzer-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is a temporary folder
	build := &Build{Target: target.name, Chip: target.chip, Compiler: t.String(), Note: Caveat, Kernels: []Kernel{}}
	// The assembly is made from the very IR that is shown.
	step := func(name string, input []byte, arguments ...string) ([]byte, error) {
		if err := os.WriteFile(filepath.Join(dir, name), input, 0o600); err != nil {
			return nil, err
		}
		compiler := *t.compiler
		compiler.Timeout = cmp.Or(source.Timeout, compiler.Timeout)
		output, log, err := compiler.Run(ctx, dir, slices.Concat(t.machine, source.codeArguments(), arguments, []string{"-S", "-o", "-", name})...)
		build.Log += log
		return output, err
	}
	var assembly []byte
	module, err := step(sourceName, []byte(source.Text), slices.Concat(front, t.library, []string{"-emit-llvm"})...)
	fromIR := []string{"-nogpulib", "-Wno-unused-command-line-argument"}
	if ready, changed := readyToInline(module); changed {
		module, err = step("linked.ll", ready, append(fromIR, "-emit-llvm")...)
	}
	if module = withoutKernelBodies(module); err == nil {
		assembly, err = step("module.ll", module, append(fromIR, "-Xclang", "-disable-llvm-passes")...)
	}
	if reason := unsuitedLog.FindStringSubmatch(build.Log); err != nil && reason != nil {
		return nil, fmt.Errorf("%s %w: %s", t, errUnsuited, reason[1])
	} else if _, build.Failed = errors.AsType[*clang.SourceError](err); err != nil && !build.Failed {
		return nil, fmt.Errorf("compiling for %s with %s: %w%s", target.name, t, err, lastWords(build.Log))
	}
	build.readLog(source.Name)
	if !build.Failed {
		build.Module, build.Assembly = module, assembly
		build.read(target, string(module), string(assembly), cmp.Or(source.GroupSize, 256))
	}
	return build, nil
}

func lastWords(log string) string {
	for line := range strings.Lines(log) {
		if strings.Contains(line, "error") {
			return fmt.Sprintf("; it said %.300q", strings.TrimSpace(line))
		}
	}
	return ""
}

func isSource(file string) bool { return filepath.Base(file) == sourceName }

func (b *Build) readLog(name string) {
	for line := range strings.Lines(b.Log) {
		if d, found := ReadDiagnostic(line, isSource); found {
			b.Diagnostics = append(b.Diagnostics, d)
		}
	}
	b.Log = strings.NewReplacer("./"+sourceName, name, sourceName, name).Replace(b.Log)
}

func (b *Build) read(target target, module, assembly string, groupSize int) {
	ir := readModule(module)
	var functions map[string]*Kernel
	b.IR = ir.lines
	b.ISA, functions = readAssembly(assembly, target.family)
	if len(ir.undefined) > 0 {
		b.Warnings = append(b.Warnings, fmt.Sprintf("Neither the source nor the library defines %s, so the figures of kernels that call for that are only guesses.",
			strings.Join(ir.undefined[:min(len(ir.undefined), 5)], ", ")))
	}
	if model, found := occupancy.ModelOf(target.chip); found {
		b.Model = &model
	}
	for _, declared := range ir.kernels {
		k := functions[declared.name]
		if k == nil {
			continue
		}
		if k.GroupSize = cmp.Or(declared.groupSize, groupSize); b.Model != nil && k.VGPRs != nil {
			estimate := b.Model.Estimate(k.Usage())
			k.Percent, k.Waves, k.Limits = &estimate.Percent, &estimate.Waves, estimate.Limits
		}
		b.Kernels = append(b.Kernels, *k)
	}
	if b.Model == nil {
		b.Note += " There is no model of occupancy for " + target.name + "."
	}
}
