package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"clscope/app"
	"clscope/profiler/trace"
	"clscope/session"
)

// progressInterval is the time before progress is first shown, and between its updates.
const progressInterval = 300 * time.Millisecond

// tidily lets Ctrl+C cancel work instead of ending the process, so that no temporary file is left.
func tidily(ctx context.Context, a *app.App, work func(ctx context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	defer a.RemoveImports()
	if err := work(ctx); ctx.Err() == nil {
		return err
	}
	return exitStatus(128 + syscall.SIGINT)
}

// withSession works on a session, or on one made from a file.
func withSession(ctx context.Context, a *app.App, path string, work func(ctx context.Context, dir session.Dir) error) error {
	return tidily(ctx, a, func(ctx context.Context) error {
		var dir session.Dir
		if err := showingProgress("reading the file", func(progress func(float64)) (err error) {
			dir, err = a.SessionAt(ctx, path, progress)
			return err
		}); err != nil {
			return err
		}
		return work(ctx, dir)
	})
}

// isTerminal tells of standard error.
func isTerminal() bool {
	_, err := unix.IoctlGetTermios(unix.Stderr, unix.TCGETS)
	return err == nil
}

// showingProgress does so on a terminal.
func showingProgress(what string, work func(progress func(fraction float64)) error) error {
	last, shown := time.Now(), false
	err := work(func(fraction float64) {
		if time.Since(last) > progressInterval && isTerminal() {
			last, shown = time.Now(), true
			fmt.Fprintf(os.Stderr, "\rclscope: %s: %.0f%%", what, 100*fraction)
		}
	})
	if shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	return err
}

func readSession(ctx context.Context, a *app.App, path string) (*trace.Trace, error) {
	t, err := a.OpenSession(path, trace.TotalsOnly)
	if err != nil {
		return nil, err
	}
	return t, showingProgress("reading the session", func(progress func(float64)) error { return a.Read(ctx, t, progress) })
}
