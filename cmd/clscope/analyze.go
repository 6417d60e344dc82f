package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/opencl/probe"
	"clscope/profiler/analyzer"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
)

type analyzeFlags struct {
	targets                        []string
	options, save                  string
	program, groupSize             int
	timeout                        time.Duration
	asJSON, ir, isa, drivers, list bool
}

func analyzeCommand(a *app.App) *cobra.Command {
	var f analyzeFlags
	command := &cobra.Command{
		Use:   "analyze [flags] --target CHIP (FILE.cl | SESSION)",
		Short: "Compile kernels for GPUs that need not be present, and show what they use",
		Long: "Compile kernels with clang for AMD and NVIDIA GPUs that need not be present, and show their registers,\n" +
			"local memory, scratch, code size, instruction mix and occupancy. It exits with 1 if the source does not build.",
		Example: "  clscope analyze --target hawaii,gfx1030,ptx blur.cl\n  clscope analyze --target gfx90a --isa --program 2 run1\n  clscope analyze --drivers blur.cl",
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case f.list:
				return f.listTargets(command.Context(), a)
			case len(args) != 1:
				return usageError(command, errors.New("give one .cl file or session"))
			case len(f.targets) == 0 && !f.drivers:
				return usageError(command, errors.New("choose a chip with --target, such as hawaii, gfx1030 or ptx, or give --drivers"))
			case f.groupSize < 1 || f.groupSize > 1024:
				return usageError(command, errors.New("the work-group size must be from 1 to 1024"))
			}
			return tidily(command.Context(), a, func(ctx context.Context) error { return f.analyze(ctx, a, args[0]) })
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&f.targets, "target", nil, "the `chips`, by gfx number or name; ptx or sm_NN for NVIDIA")
	flags.StringVar(&f.options, "options", "", "build `options`, as for clBuildProgram; they follow a session's own")
	flags.IntVar(&f.program, "program", 0, "the `number` of a session's program, if it has several")
	flags.IntVar(&f.groupSize, "work-group-size", 256, "for the occupancy of kernels that require none")
	flags.BoolVar(&f.isa, "isa", false, "print the assembly, with its source lines")
	flags.BoolVar(&f.ir, "ir", false, "print the optimised LLVM IR, with its source lines")
	flags.BoolVar(&f.drivers, "drivers", false, "also build with each installed driver")
	flags.StringVar(&f.save, "save", "", "write the IR, the assembly and the drivers' binaries into this `folder`")
	flags.DurationVar(&f.timeout, "timeout", 2*time.Minute, "give up on a compiler after this `time`")
	flags.BoolVar(&f.list, "list-targets", false, "list the chips that clang knows")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	return command
}

func (f analyzeFlags) listTargets(ctx context.Context, a *app.App) error {
	chips, err := a.Chips(ctx)
	if err != nil {
		return err
	} else if f.asJSON {
		return printJSON(chips)
	}
	var text strings.Builder
	for _, chip := range chips {
		text.WriteString(strings.TrimSpace(fmt.Sprintf("%-8s %s", chip.Name, strings.Join(chip.Aliases, ", "))) + "\n")
	}
	_, err = fmt.Print(text.String())
	return err
}

func (f analyzeFlags) source(ctx context.Context, a *app.App, path string) (analyzer.Source, error) {
	if !app.IsSession(path) {
		return app.KernelFile(path)
	}
	t, err := readSession(ctx, a, path)
	if err != nil {
		return analyzer.Source{}, err
	}
	defer t.Close()
	if f.program > 0 && f.program <= len(t.Programs) {
		return app.KernelProgram(t, t.Programs[f.program-1])
	}
	choices := slices.DeleteFunc(slices.Clone(t.Programs), func(p *trace.Program) bool { return p.Source == 0 })
	if len(choices) == 0 {
		return analyzer.Source{}, fmt.Errorf("%s has no program that was made from source; a program that caches its binaries shows it on its first run only", path)
	} else if len(choices) == 1 && f.program == 0 {
		return app.KernelProgram(t, choices[0])
	}
	var names []string
	for _, p := range choices[:min(len(choices), 20)] {
		names = append(names, strings.TrimSuffix(fmt.Sprintf("%d (%s)", p.Number, strings.Join(p.Kernels[:min(len(p.Kernels), 3)], ", ")), " ()"))
	}
	return analyzer.Source{}, fmt.Errorf("choose one of the session's programs with --program: %s", strings.Join(names, ", "))
}

// analysis is the JSON. The first target's keys are at its top.
type analysis struct {
	*analyzer.Build
	Others  []*analyzer.Build `json:"other_targets,omitempty"`
	Drivers []probe.Built     `json:"drivers,omitempty"`
}

func (f analyzeFlags) analyze(ctx context.Context, a *app.App, path string) error {
	source, err := f.source(ctx, a, path)
	if err != nil {
		return err
	}
	source.Options, source.GroupSize, source.Timeout = strings.TrimSpace(source.Options+" "+f.options), f.groupSize, f.timeout
	builds, errs := a.Analyze(ctx, source, f.targets)
	builds, status := slices.DeleteFunc(builds, func(b *analyzer.Build) bool { return b == nil }), 0
	var result analysis
	if f.drivers {
		result.Drivers, err = a.BuildWithDrivers(ctx, source)
	}
	if sayLogs(builds); slices.ContainsFunc(builds, func(b *analyzer.Build) bool { return b.Failed }) || slices.ContainsFunc(result.Drivers, func(b probe.Built) bool { return b.Failure != "" }) {
		status = 1
	}
	for _, err := range append(errs, err, f.saveAll(source, builds, result.Drivers)) {
		if err != nil && ctx.Err() == nil {
			notify(a.Explain(err).Notice)
			status = app.ExitOwnFailure
		}
	}
	if len(builds) > 0 {
		result.Build, result.Others = builds[0], builds[1:]
	}
	if !f.asJSON {
		_, err = fmt.Print(summary.Printable(f.text(source, builds) + summary.DriversText(result.Drivers)))
	} else if err = nil; len(builds)+len(result.Drivers) > 0 {
		err = printJSON(result)
	}
	return cmp.Or(err, error(exitStatus(status)))
}

// sayLogs says what several targets have in common once.
func sayLogs(builds []*analyzer.Build) {
	for i, build := range builds {
		if !slices.ContainsFunc(builds[:i], func(earlier *analyzer.Build) bool { return earlier.Log == build.Log }) {
			fmt.Fprint(os.Stderr, summary.Printable(build.Log))
		}
		for _, warning := range build.Warnings {
			say("%s: %s", build.Target, warning)
		}
		if build.Failed {
			say("The source does not build for %s.", build.Target)
		} else if len(build.Kernels) == 0 {
			say("The source has no kernel for %s.", build.Target)
		}
	}
}

func (f analyzeFlags) text(source analyzer.Source, builds []*analyzer.Build) string {
	var out strings.Builder
	for _, build := range builds {
		for _, listing := range []struct {
			wanted bool
			title  string
			lines  []analyzer.Line
		}{{f.ir, "IR", build.IR}, {f.isa, "Assembly", build.ISA}} {
			if listing.wanted && !build.Failed {
				fmt.Fprintf(&out, "%s for %s\n%s\n", listing.title, build.Target, analyzer.Listing(listing.lines, source))
			}
		}
	}
	for _, kernel := range summary.KernelNames(builds) {
		table := summary.AnalysisTable(builds, kernel)
		out.WriteString(table.Text(len(table.Rows)) + "\n")
	}
	out.WriteString(summary.BuildNotes(builds))
	return out.String()
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

func (f analyzeFlags) saveAll(source analyzer.Source, builds []*analyzer.Build, drivers []probe.Built) error {
	if f.save == "" {
		return nil
	}
	err := os.MkdirAll(f.save, 0o755)
	save := func(name string, data []byte) {
		base := strings.TrimSuffix(filepath.Base(source.Name), filepath.Ext(source.Name))
		if err == nil && len(data) > 0 {
			err = os.WriteFile(filepath.Join(f.save, base+"-"+unsafeInName.ReplaceAllString(name, "_")), data, 0o666)
		}
	}
	for _, build := range builds {
		save(build.Target+".ll", build.Module)
		save(build.Target+".s", build.Assembly)
	}
	for i, built := range drivers {
		save(fmt.Sprintf("%s-%d.bin", built.Driver, i+1), built.Binary)
	}
	return err
}
