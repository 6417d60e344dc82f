package ui

import (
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

func (w *Window) profile() { w.whenReady("Cannot profile", w.startRun) }

// whenReady saves the project's settings and reads the file again, which the user may have changed in an editor.
func (w *Window) whenReady(failureTitle string, start func(*project.Project)) {
	if w.project == nil {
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

func (w *Window) startRun(p *project.Project) {
	var err error
	var run *app.Run
	var progress *task
	run, err = w.app.NewRun(app.ProjectTarget(p), app.RunOptions{
		Started: func() {
			fyne.Do(func() {
				progress.text = "Profiling " + p.Name() + "…"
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
		w.fail("Cannot profile", err)
		return
	}
	w.paused, progress = p.Recording.Paused, w.status.begin("Starting "+p.Name()+"…", run.Stop)
	if p.BuildCommand != "" {
		progress.text = "Building: " + p.BuildCommand
	}
	w.began(run)
	go w.execute(run, progress)
}

func (w *Window) began(run *app.Run) {
	w.run = run
	w.arrange(w.debug.state != idle)
	w.main.Canvas().Unfocus()
	w.output.follow(run.Dir())
	w.stateChanged()
}

func (w *Window) execute(run *app.Run, progress *task) {
	show := coalesced(func(elapsed time.Duration) {
		progress.label = elapsed.Truncate(time.Second).String()
		progress.advance(float64(elapsed/runTick%runSweep+1) / runSweep)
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
		w.ended("Cannot profile", exit, err)
	})
}

func (w *Window) ended(failureTitle string, exit session.Exit, err error) {
	dir := w.run.Dir()
	w.run = nil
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

func (w *Window) stop() {
	if w.debug.state != idle {
		go w.debug.debugger.End()
	} else if w.run != nil {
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
