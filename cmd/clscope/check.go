package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/debugger/check"
	"clscope/profiler/summary"
	"clscope/session"
)

// exitFindings is the code for a program that succeeded, but has findings.
const exitFindings = 1

type checkFlags struct {
	targetFlags
	options    app.CheckOptions
	dispatches []string
}

func checkCommand(a *app.App) *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check [flags] (PROJECT | CAPTURE | -- PROGRAM [ARGUMENT]...)",
		Short: "Replay a program's kernels, and report their faults",
		Long: "Run a program, and replay each dispatch in clscope's own engine. That finds accesses out of bounds, data races,\n" +
			"uninitialised values and divergent barriers, shows whether the device's results agree, and counts what each line\n" +
			"costs. A capture that a check has kept needs no program or device.\n\n" +
			"clscope exits with the program's code, or with 1 where that is 0 and there are findings.",
		Example: "  clscope check -- ./blur --size 512\n  clscope check --kernel blur --use-replay blur.clscope\n  clscope check run1/captures/7-blur.capture",
		RunE: func(command *cobra.Command, args []string) error {
			for _, text := range f.dispatches {
				numbers, err := check.ParseNumbers(text)
				if err != nil {
					return usageError(command, err)
				}
				f.options.Dispatches = append(f.options.Dispatches, numbers)
			}
			if command.ArgsLenAtDash() < 0 && len(args) == 1 && app.IsCapture(args[0]) {
				return checkFile(a, args[0], f)
			}
			target, err := f.target(a, command, args)
			if err != nil {
				return err
			}
			return checkProgram(a, target, f)
		},
	}
	f.define(command)
	f.defineHost(command)
	flags := command.Flags()
	flags.StringSliceVar(&f.options.Checks, "checks", nil, "the `list` of what to do, from "+strings.Join(check.Names(), ", ")+" (default: all)")
	flags.IntVar(&f.options.Wavefront, "wavefront", 0, fmt.Sprintf("the `width` of a wavefront in the line profile (default %d)", check.DefaultWavefront))
	flags.StringSliceVar(&f.options.Kernels, "kernel", nil, "replay only the kernels of these `names`")
	flags.StringSliceVar(&f.dispatches, "dispatch", nil, "replay only the dispatches of these `numbers`, such as 1,7-12, and keep their captures")
	flags.BoolVar(&f.options.UseReplay, "use-replay", false, "give the program the replay's results, in place of running kernels on the device")
	flags.BoolVar(&f.options.Keep, "keep", false, "keep every capture, and not only those that show something")
	flags.BoolVar(&f.options.RefuseBinaries, "refuse-binaries", false, refuseBinariesHelp)
	flags.DurationVar(&f.options.Patience, "time-limit", check.DefaultPatience, "give a replay up when no work-group finishes for this `time`")
	return command
}

func linesCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "lines SESSION",
		Short: "Print what each line of the kernels costs, after a check",
		Args:  oneSession,
		RunE: func(_ *cobra.Command, args []string) error {
			dir, err := a.LineProfileAt(args[0])
			if err == nil {
				_, err = fmt.Print(summary.LineProfileText(dir, true)[1:])
			}
			return err
		},
	}
}

// withNews has findings and doubtful verdicts said as they come up. The session is known only later.
func (f checkFlags) withNews(dir *session.Dir) app.CheckOptions {
	options := f.options
	options.News = func(news session.Checks) {
		for _, finding := range news.Findings {
			fmt.Fprint(os.Stderr, summary.FindingText(*dir, finding))
		}
		for _, r := range news.Replays {
			if r.Verdict != session.Match && r.Verdict != session.Close && (r.Verdict != session.Unverified || !options.UseReplay) {
				say("warning: %s", summary.ReplayText(*dir, r))
			}
		}
	}
	return options
}

func checkProgram(a *app.App, target app.Target, f checkFlags) error {
	var dir session.Dir
	c, err := a.NewCheck(target, app.RunOptions{Session: f.session, Console: true, Notify: notify}, f.withNews(&dir))
	if err != nil {
		return err
	}
	dir = c.Dir()
	stop := attend(c)
	exit, err := runOnConsole(a, c.Run, true)
	interruption := stop()
	if err != nil {
		return err
	}
	if exit.Disconnected {
		return exitStatus(exit.Code)
	} else if exit.Code != 0 {
		say("The program %s.", exit)
	}
	return concludeCheck(c, exit.Code, interruption)
}

func checkFile(a *app.App, path string, f checkFlags) error {
	if f.host != "" {
		return errors.New("a capture is replayed on this machine, and needs no device: leave out --host")
	}
	var dir session.Dir
	c, err := a.NewFileCheck(path, app.RunOptions{Session: f.session, Console: true, Notify: notify}, f.withNews(&dir))
	if err != nil {
		return err
	}
	dir = c.Dir()
	stop := attend(c.Check)
	err = c.Execute()
	interruption := stop()
	if err != nil {
		return err
	}
	for _, notice := range c.Unmet() {
		notify(notice)
	}
	return concludeCheck(c.Check, 0, interruption)
}

func concludeCheck(c *app.Check, code int, interruption syscall.Signal) error {
	results := c.Results()
	if table := summary.Replays(results); len(table.Rows) > 0 {
		fmt.Fprint(os.Stderr, table.Text(len(table.Rows)))
	}
	closing := fmt.Sprintf("%s\nThe session is in %s", summary.FindingsLine(results), c.Dir())
	if profile, _ := c.Dir().ReadLineProfile(); profile != nil {
		closing += "\nWhat each line costs: clscope lines " + shellquote.Join(string(c.Dir()))
	}
	say("%s", closing)
	switch {
	case code != 0:
		return exitStatus(code)
	case len(results.Findings) > 0:
		return exitStatus(exitFindings)
	case interruption != 0:
		return exitStatus(128 + interruption)
	}
	return nil
}

// attend shows the progress of long replays, and cancels the replays at a signal that asks us to end.
// The function that it returns gives that signal, or 0.
func attend(c *app.Check) (stop func() syscall.Signal) {
	signals, stopped, interruption := make(chan os.Signal, 1), make(chan struct{}), make(chan syscall.Signal)
	signal.Notify(signals, slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP}, signal.Ignored)...)
	// What we say while the program runs must not end us where standard error is a closed pipe.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		var got syscall.Signal
		var shown progressLine
		for tick := time.Tick(progressInterval); ; {
			select {
			case s := <-signals:
				got, _ = s.(syscall.Signal)
				c.CancelReplays()
			case <-tick:
				shown.update(c.Progress())
			case <-stopped:
				shown.update(check.Progress{}, false)
				interruption <- got
				return
			}
		}
	}()
	return func() syscall.Signal {
		signal.Stop(signals)
		close(stopped)
		return <-interruption
	}
}

// progressLine is one line that changes on a terminal, and elsewhere a new one now and then.
type progressLine struct {
	last    time.Time
	visible bool
}

func (l *progressLine) update(p check.Progress, replaying bool) {
	const firstAfter, plainEvery = 2 * time.Second, 15 * time.Second
	text := summary.Printable(fmt.Sprintf("replaying dispatch %d, %s: %d of %d work-groups", p.Dispatch, p.Kernel, p.Finished, p.Groups))
	switch due := replaying && p.Elapsed > firstAfter; {
	case due && isTerminal():
		l.visible = true
		fmt.Fprintf(os.Stderr, "\x1b[Kclscope: %s\r", text)
	case due && time.Since(l.last) > plainEvery:
		l.last = time.Now()
		say("%s", text)
	case l.visible:
		l.visible = false
		fmt.Fprint(os.Stderr, "\x1b[K")
	}
}
