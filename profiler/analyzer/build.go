package analyzer

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/profiler/occupancy"
)

// Options that only choose how code is made, and so are safe to pass on.
var codeOption = regexp.MustCompile(`^(-cl-(fast-relaxed-math|unsafe-math-optimizations|mad-enable|finite-math-only|no-signed-zeros|denorms-are-zero|` +
	`fp32-correctly-rounded-divide-sqrt|uniform-work-group-size)|-O[0-3sz]|-w|-Werror)$`)

//go:embed ptx.cl
var ptxPrelude []byte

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
	if prelude := filepath.Join(dir, "prelude.h"); target.family == ptx {
		if err := os.WriteFile(prelude, ptxPrelude, 0o600); err != nil {
			return nil, err
		}
		// With a later DWARF, clang describes each call, and crashes at one that is not inlined.
		front = slices.Concat([]string{"-include", prelude, "-gdwarf-2"}, front)
	}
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
