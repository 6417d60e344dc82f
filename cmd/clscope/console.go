package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"clscope/app"
	"clscope/profiler/summary"
	"clscope/session"
)

// summaryRows is how many kernels the closing summary lists.
const summaryRows = 5

var said sync.Map

// notify says a notice, unless it has been said.
func notify(notice session.Notice) {
	if _, repeated := said.LoadOrStore(notice, true); !repeated {
		say("%s", notice)
	}
}

// runOnConsole executes a run whose program has our standard streams, and sums it up unless quiet is set.
func runOnConsole(a *app.App, run *app.Run, quiet bool) (session.Exit, error) {
	restore := forwardSignals(run)
	exit, err := run.Execute()
	restore()
	if err != nil {
		return exit, err
	}
	// The exit code must get through even where standard error is a closed pipe.
	signal.Ignore(syscall.SIGPIPE)
	if err := summarise(a, run.Dir(), run.JobDir(), quiet); err != nil {
		say("%s", a.Explain(err))
	}
	return exit, nil
}

// forwardSignals keeps clscope alive for as long as the program is, and passes signals on to that.
func forwardSignals(run *app.Run) (restore func()) {
	signals := make(chan os.Signal, 8)
	wanted := []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2}
	// What is ignored now, as under nohup, must stay ignored in the program.
	signal.Notify(signals, slices.DeleteFunc(wanted, signal.Ignored)...)
	if run.IsRemote() {
		// It is we who write the program's output, and a closed pipe must not end the copy.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
	go func() {
		for s := range signals {
			if fromKeyboard := s == syscall.SIGINT || s == syscall.SIGQUIT; !fromKeyboard || !inForeground() || run.IsRemote() {
				run.Signal(s)
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// inForeground reports whether the terminal sends Ctrl+C to our process group, and so to the program itself.
func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

func summarise(a *app.App, dir, job session.Dir, quiet bool) error {
	t, err := readSession(context.Background(), a, string(dir))
	if err != nil {
		return err
	}
	defer t.Close()
	if rank := t.Manifest.Rank; rank != nil && !quiet {
		// All ranks share the terminal.
		quiet = true
		if say("Rank %d %s: %s", *rank, summary.Outcome(t), summary.Headline(t)); *rank == 0 {
			say("The session of all ranks is in %s", job)
		}
	} else if !quiet {
		say("The program %s.\n%s", summary.Outcome(t), summary.Headline(t))
		if kernels := summary.Kernels(&t.Totals); len(kernels.Rows) > 0 {
			fmt.Fprint(os.Stderr, kernels.Text(summaryRows))
		}
		for _, sentence := range summary.FailedBuilds(t) {
			say("%s", sentence)
		}
	}
	for _, notice := range summary.Notices(t) {
		notify(notice)
	}
	if !t.Complete {
		say("Processes that the program started are still running, and still being recorded.")
	}
	if !quiet {
		say("The session is in %s", dir)
	}
	return nil
}
