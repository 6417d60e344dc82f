package ui

import (
	"errors"
	"fmt"
	"os"
	"time"

	"fyne.io/fyne/v2"

	"clscope/app"
	"clscope/session"
)

// The run's progress moves in steps: a smooth animation would take processor time from the program.
const (
	runTick  = 500 * time.Millisecond
	runSweep = 10
)

func (w *Window) profile() {
	if w.project == nil {
		w.askNewProject()
	} else if w.run == nil {
		w.saveSettings(w.startRun)
	}
}

func (w *Window) startRun() {
	// The user may have changed the file in an editor.
	p, err := w.app.OpenProject(w.project.Path)
	if err != nil {
		w.fail("Cannot profile", err)
		return
	}
	if w.project = p; w.settings != nil {
		w.settings.fill(p.Settings)
	}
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
	w.run, w.paused, progress = run, p.Recording.Paused, w.status.begin("Starting "+p.Name()+"…", run.Stop)
	if p.BuildCommand != "" {
		progress.text = "Building: " + p.BuildCommand
	}
	w.main.Canvas().Unfocus()
	w.output.follow(run.Dir())
	w.stateChanged()
	go w.execute(run, progress)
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
		w.run = nil
		progress.end()
		w.explorer.reload()
		w.stateChanged()
		switch {
		case w.onEnded != nil:
			w.onEnded()
		case errors.Is(err, app.ErrStopped):
			w.status.say("Stopped before the program started.")
		case err != nil:
			w.fail("Cannot profile", err)
		default:
			w.status.say(fmt.Sprintf("%s: the program %s.", run.Dir().Name(), exit))
		}
	})
}

func (w *Window) stop() {
	if w.run != nil {
		w.run.Stop()
	}
}

func (w *Window) togglePause() {
	if run := w.run; run != nil {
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
