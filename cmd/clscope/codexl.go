package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"clscope/app"
	"clscope/app/project"
	"clscope/opencl/api"
	"clscope/profiler/codexl"
	"clscope/profiler/export"
	"clscope/profiler/summary"
	"clscope/session"
)

const (
	codeXLName = "codexl"
	noCounters = "clscope has no hardware counters."
)

// codeXLFlags are those of CodeXL's command-line profiler.
type codeXLFlags struct {
	profileFlags
	output, summarised, filter, variableFile, counters, separator string
	trace, summary, occupancy, dispatches, listCounters           bool
	kernelList, rules                                             string
	delay, duration                                               int
}

// withCodeXLSpelling sends a command line of the old profiler's to the command that takes those: one that starts
// with an option or a program's path, or a `profile` with an option or an output that only the old one has.
func withCodeXLSpelling(args []string) []string {
	switch {
	case len(args) == 0, slices.Contains([]string{"-h", "--help", "-v", "--version"}, args[0]):
		return args
	case strings.HasPrefix(args[0], "-"), strings.Contains(args[0], "/"):
		return append([]string{codeXLName}, args...)
	case args[0] == "profile":
		old := codeXLCommand(nil)
		if flags := old.Flags(); flags.Parse(args[1:]) == nil {
			output, _ := flags.GetString("outputfile") // it is defined
			if extension := filepath.Ext(output); extension == ".atp" || extension == ".csv" || slices.ContainsFunc(strings.Fields(
				"apitrace tracesummary atpfile occupancy perfcounter apifilterfile interval counterfile list sym"), flags.Changed) {
				return append([]string{codeXLName}, args[1:]...)
			}
		}
	}
	return args
}

func codeXLCommand(a *app.App) *cobra.Command {
	var f codeXLFlags
	command := &cobra.Command{
		Use:     codeXLName + " [flags] PROGRAM [ARGUMENT]...",
		Short:   "Take the options of CodeXL's profiler; the word itself may be left out",
		Example: "  clscope -t -T -o blur.atp ./blur --size 512\n  clscope -p -O -o blur.csv ./blur\n  clscope -a blur.atp -T",
		RunE:    func(command *cobra.Command, args []string) error { return f.run(command, a, args) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.SetInterspersed(false)
	flags.StringVarP(&f.output, "outputfile", "o", "", "the `file` to write, ending in .atp or .csv")
	flags.StringVarP(&f.directory, "workingdirectory", "w", "", "run the program in this `folder`")
	flags.StringArrayVarP(&f.variables, "envvar", "e", nil, "set a variable for the program, as `NAME=VALUE`")
	flags.StringVarP(&f.variableFile, "envvarfile", "E", "", "set the variables in this `file`, one on each line")
	flags.BoolVarP(&f.trace, "apitrace", "t", false, "write a trace")
	flags.BoolVarP(&f.summary, "tracesummary", "T", false, "write and print the summaries")
	flags.StringVarP(&f.summarised, "atpfile", "a", "", "summarise this `trace`, and run nothing")
	flags.BoolVarP(&f.occupancy, "occupancy", "O", false, "also write an occupancy file")
	flags.BoolVarP(&f.dispatches, "perfcounter", "p", false, "write a row for each dispatch")
	flags.StringVarP(&f.filter, "apifilterfile", "F", "", "leave out the functions in this `file`")
	flags.IntVarP(&f.delay, "startdelay", "d", 0, "start to record after so many `milliseconds`")
	flags.IntVarP(&f.duration, "profileduration", "D", 0, "record for so many `milliseconds`")
	flags.BoolVarP(&f.recording.CallSites, "sym", "y", false, "also write the source line of each call")
	flags.StringVarP(&f.kernelList, "kernellistfile", "K", "", "write rows only for the kernels in this `file`")
	flags.StringVarP(&f.rules, "apirulesfile", "R", "", "leave out the advice that this `file` turns off")
	flags.StringVarP(&f.separator, "outputseparator", "s", ",", "the `character` between cells")
	flags.StringVarP(&f.counters, "counterfile", "c", "", "the counters to collect; "+noCounters)
	flags.BoolVarP(&f.listCounters, "list", "l", false, "list the counters; "+noCounters)
	flags.BoolVarP(&f.listCounters, "listdetailed", "L", false, "the same")
	for _, name := range []string{"listactive", "listdetailedactive", "numberofpass"} {
		flags.BoolVar(&f.listCounters, name, false, "the same")
	}
	flags.IntP("interval", "i", 0, "needless, as every call is on disk at once")
	flags.BoolP("timeout", "m", false, "the same")
	flags.BoolP("ret", "r", false, "needless, as every status is recorded")
	flags.BoolP("nocollapse", "n", false, "needless, as every poll is counted")
	flags.IntP("maxapicalls", "M", 0, "needless, as every call is kept")
	flags.IntP("maxkernels", "x", 0, "needless, as every dispatch is kept")
	flags.BoolP("singlepass", "g", false, "needless, as no kernel is run twice")
	flags.BoolP("nogputime", "G", false, "the same")
	flags.StringP("sessionname", "N", "", "needless, as a session is named after its file")
	// These are for `profile -o FILE.atp`, with its own flags.
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(map[string]string{"output": "outputfile", "working-directory": "workingdirectory", "env": "envvar"}[name], name))
	})
	flags.StringVar(&f.platform, "platform", "", "let the program see only the platform or driver of this `name`")
	f.defineRecording(command)
	return command
}

func (f *codeXLFlags) run(command *cobra.Command, a *app.App, args []string) error {
	kernels, kernelsErr := codexl.ReadList(f.kernelList)
	silenced, rulesErr := codexl.SilencedRules(f.rules)
	switch {
	case kernelsErr != nil || rulesErr != nil:
		return cmp.Or(kernelsErr, rulesErr)
	case f.listCounters:
		return errors.New("there is nothing to list: " + noCounters + " With -p it writes each dispatch's time, sizes and local memory")
	case f.summarised != "" && len(args) == 0:
		return withSession(command.Context(), a, f.summarised, func(ctx context.Context, dir session.Dir) error {
			return writeSummaries(ctx, a, dir, withoutExtension(cmp.Or(f.output, f.summarised)), silenced, os.Stdout)
		})
	case f.summarised != "" || len(args) == 0:
		return usageError(command, errors.New("give either a program after the options, or a trace with -a"))
	}
	separator, err := separatorIn(f.separator)
	if err != nil {
		return usageError(command, err)
	}
	base, extensions := f.outputs()
	target, err := f.program(a, args)
	if err != nil {
		return err
	} else if f.counters != "" || slices.Contains(extensions, ".csv") {
		say("%s The rows have each dispatch's time, sizes and local memory.", noCounters)
	}
	// The session stays, since it has much that the files cannot hold.
	target.SessionsDir = base + ".sessions"
	run, err := a.NewRun(target, app.RunOptions{Console: true, Notify: notify})
	if err != nil {
		return err
	}
	exit, err := runOnConsole(a, run, f.quiet || f.summary)
	if err != nil {
		return err
	}
	return cmp.Or(tidily(command.Context(), a, func(ctx context.Context) error {
		for _, extension := range extensions {
			options := export.Options{Path: base + extension, Separator: separator, Kernels: kernels}
			options.Format, _ = export.FormatOf("", options.Path) // each has a format
			if err := exportTo(ctx, a, run.Dir(), options); err != nil {
				return err
			} else if !f.quiet {
				say("Wrote %s", options.Path)
			}
		}
		if f.summary {
			return writeSummaries(ctx, a, run.Dir(), base, silenced, os.Stderr)
		}
		return nil
	}), error(exitStatus(exit.Code)))
}

func withoutExtension(path string) string {
	if extension := filepath.Ext(path); extension == ".atp" || extension == ".csv" || extension == ".occupancy" {
		return strings.TrimSuffix(path, extension)
	}
	return path
}

// outputs returns the files to write. As in the old profiler, counters are what is written unless a trace is asked for.
func (f *codeXLFlags) outputs() (base string, extensions []string) {
	named := filepath.Ext(f.output)
	if f.trace || named == ".atp" || (f.summary && !f.dispatches && named != ".csv") {
		extensions = append(extensions, ".atp")
	}
	if f.dispatches || f.counters != "" || named == ".csv" || (len(extensions) == 0 && !f.occupancy) {
		extensions = append(extensions, ".csv")
	}
	if f.occupancy || named == ".occupancy" {
		extensions = append(extensions, ".occupancy")
	}
	base, _ = filepath.Abs(withoutExtension(cmp.Or(f.output, "session1"))) // program tells of a current folder that is gone
	return base, extensions
}

// readOldTarget also takes a project, for `profile -o FILE.atp PROJECT`.
func readOldTarget(a *app.App, args []string) (app.Target, error) {
	if len(args) == 1 && (filepath.Ext(args[0]) == project.Extension || app.IsCodeXLProject(args[0])) {
		p, err := a.OpenProject(args[0])
		if err != nil {
			return app.Target{}, err
		}
		return app.ProjectTarget(p), nil
	}
	// The old profiler took a bare name for a file in the current folder.
	if info, err := os.Stat(args[0]); err == nil && info.Mode().IsRegular() && !strings.Contains(args[0], "/") {
		args[0] = "./" + args[0]
	}
	return app.CommandTarget(args)
}

func (f *codeXLFlags) program(a *app.App, args []string) (app.Target, error) {
	target, err := readOldTarget(a, args)
	variables, variablesErr := codexl.ReadList(f.variableFile)
	functions, functionsErr := codexl.ReadList(f.filter)
	if err = cmp.Or(err, variablesErr, functionsErr); err != nil {
		return target, err
	}
	f.override(&target.Recording)
	for _, name := range functions {
		if api.ByName(name) != nil {
			target.Recording.LeaveOut = append(target.Recording.LeaveOut, name)
		} else {
			say("%s lists %q, which clscope does not record anyway.", f.filter, name)
		}
	}
	if f.delay != 0 || f.duration != 0 {
		target.Recording.Delay, target.Recording.Duration = fmt.Sprint(f.delay, "ms"), fmt.Sprint(f.duration, "ms")
	}
	f.variables = append(variables, f.variables...)
	return f.apply(target)
}

func writeSummaries(ctx context.Context, a *app.App, dir session.Dir, base string, silenced []string, out io.Writer) error {
	t, adviser, err := a.Advise(ctx, dir, nil)
	if err != nil {
		return err
	}
	defer t.Close()
	adviser.Silenced = silenced
	if err := export.Pages(base, t, adviser.Items()); err != nil {
		return err
	}
	text := summary.Text(t, adviser)
	a.RemoveImports() // a closed pipe would end us before that
	_, err = io.WriteString(out, text)
	return err
}
