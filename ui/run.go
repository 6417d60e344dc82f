package ui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"fyne.io/fyne/v2"

	"clscope/app"
	"clscope/app/project"
	"clscope/session"
)

// The run's progress moves in steps: a smooth animation would take processor time from the program.
const (
	runTick  = 500 * time.Millisecond
	runSweep = 10
)

func (w *Window) profile() {
	w.startRun("Cannot profile", "Profiling", w.app.NewRun)
}

func (w *Window) check() {
	w.startRun("Cannot check", "Checking", func(target app.Target, options app.RunOptions) (*app.Run, error) {
		var c *app.Check
		started := options.Started
		options.Started = func() {
			started()
			fyne.Do(func() { w.showCheck(c.Dir()) })
		}
		news := coalesced(func(session.Checks) { w.reloadCheck(c.Dir()) })
		c, err := w.app.NewCheck(target, options, app.CheckOptions{News: news, RefuseBinaries: w.debug.refusesBinaries})
		if err != nil {
			return nil, err
		}
		w.checking = c
		return c.Run, nil
	})
}

func (w *Window) reloadCheck(dir session.Dir) {
	if view := w.checks[dir]; view != nil {
		view.reload()
	}
}

// whenReady saves the project's settings and reads the file again, which the user may have changed in an editor.
func (w *Window) whenReady(failureTitle string, start func(*project.Project)) {
	if w.debug.endCapture(); w.project == nil {
		w.askNewProject()
		return
	} else if w.run != nil || w.debug.state != idle {
		return
	}
	w.saveSettings(func() {
		p, err := w.app.OpenProject(w.project.Path)
		if err != nil {
			w.fail(failureTitle, err)
			return
		}
		if !slices.Equal(p.Breakpoints, w.project.Breakpoints) {
			w.debug.load(p)
		}
		if w.project = p; w.settings != nil {
			w.settings.fill(p.Settings)
		}
		start(p)
	})
}

// runMaker makes a run that has yet to be executed.
type runMaker func(app.Target, app.RunOptions) (*app.Run, error)

func (w *Window) startRun(failureTitle, doing string, newRun runMaker) {
	w.whenReady(failureTitle, func(p *project.Project) { w.runProject(p, failureTitle, doing, newRun) })
}

func (w *Window) runProject(p *project.Project, failureTitle, doing string, newRun runMaker) {
	var err error
	var run *app.Run
	var progress *task
	run, err = newRun(app.ProjectTarget(p), app.RunOptions{
		Started: func() {
			fyne.Do(func() {
				progress.text = doing + " " + p.Name() + "…"
				progress.advance(progress.fraction)
				w.explorer.reload()
				w.openSession(string(run.Dir()), false)
			})
		},
		Notify: func(notice session.Notice) {
			fmt.Fprintln(os.Stderr, "clscope:", notice)
			fyne.Do(func() {
				progress.text = notice.Cause
				progress.advance(progress.fraction)
			})
		},
	})
	if err != nil {
		w.fail(failureTitle, err)
		return
	}
	w.paused, progress = p.Recording.Paused, w.status.begin("Starting "+p.Name()+"…", run.Stop)
	if p.Host != "" {
		progress.text = "Starting " + p.Name() + " on " + p.Host + "…"
	} else if p.BuildCommand != "" {
		progress.text = "Building: " + p.BuildCommand
	}
	w.began(run)
	go w.execute(run, progress, failureTitle)
}

func (w *Window) began(run *app.Run) {
	w.run = run
	w.arrange(w.debug.state != idle)
	w.main.Canvas().Unfocus()
	w.output.follow(run.Dir())
	w.stateChanged()
}

func (w *Window) execute(run *app.Run, progress *task, failureTitle string) {
	show := coalesced(func(elapsed time.Duration) {
		progress.label = elapsed.Truncate(time.Second).String()
		fraction := float64(elapsed/runTick%runSweep+1) / runSweep
		if w.checking != nil {
			if replay, running := w.checking.Progress(); running && replay.Elapsed > runTick {
				progress.label, fraction = replay.Kernel, float64(replay.Finished)/float64(max(replay.Groups, 1))
			}
		}
		progress.advance(fraction)
	})
	ended := make(chan struct{})
	go func() {
		for start := time.Now(); ; {
			show(time.Since(start))
			select {
			case <-ended:
				return
			case <-time.After(runTick):
			}
		}
	}()
	exit, err := run.Execute()
	close(ended)
	fyne.Do(func() {
		progress.end()
		w.ended(failureTitle, exit, err)
	})
}

func (w *Window) ended(failureTitle string, exit session.Exit, err error) {
	dir := w.run.Dir()
	w.run, w.checking = nil, nil
	w.reloadCheck(dir)
	w.explorer.reload()
	w.stateChanged()
	switch {
	case w.onEnded != nil:
		w.onEnded()
	case errors.Is(err, app.ErrStopped):
		w.status.say("Stopped before the program started.")
	case err != nil:
		w.fail(failureTitle, err)
	default:
		if w.status.say(fmt.Sprintf("%s: the program %s.", dir.Name(), exit)); dir.HasCrash() {
			w.showCrash(dir)
		}
	}
}

// fetch completes a session after a lost connection, and opens it anew.
func (w *Window) fetch(s *sessionView) {
	ctx, cancel := context.WithCancel(context.Background())
	dir := s.trace.Dir
	progress := w.status.begin("Fetching "+dir.Name()+", until its program has ended…", cancel)
	go func() {
		defer cancel()
		_, err := w.app.Fetch(ctx, string(dir), false)
		fyne.Do(func() {
			if progress.end(); err != nil {
				w.fail("Cannot fetch the session", err)
				return
			}
			w.documents.close(string(dir))
			w.explorer.reload()
			w.reloadCheck(dir)
			w.openSession(string(dir), false)
		})
	}()
}

func (w *Window) stop() {
	switch {
	case w.debug.ofCapture:
		w.debug.endCapture()
		w.status.say("The capture is closed.")
	case w.debug.state != idle:
		go w.debug.debugger.End()
	case w.run != nil:
		w.run.Stop()
	}
}

func (w *Window) togglePause() {
	if run := w.run; run != nil && w.debug.state == idle {
		wanted := !w.paused
		go func() {
			run.SetPaused(wanted)
			paused := run.Paused()
			fyne.Do(func() {
				w.paused = paused
				w.stateChanged()
			})
		}()
	}
}
