package ui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"go.uber.org/zap"

	"clscope/app"
	"clscope/app/project"
	"clscope/debugger/host"
	"clscope/session"
)

type debugState uint8

const (
	idle debugState = iota
	running
	stopped
)

// maxTypedAhead is how many steps can wait for the one in progress. More would run on after a held key is let go.
const maxTypedAhead = 2

var (
	errDebugging = errors.New("a program is running; stop it first")
	// errShown is the error of a move that has told of its own failure.
	errShown = errors.New("the error has been shown")
)

var stepActions = []struct {
	label string
	way   host.Way
	icon  func() fyne.Resource
	key   fyne.KeyName
	held  fyne.KeyModifier
}{
	{"Step over", host.StepOver, theme.NavigateNextIcon, fyne.KeyF10, 0},
	{"Step into", host.StepInto, theme.MoveDownIcon, fyne.KeyF11, 0},
	{"Step out", host.StepOut, theme.MoveUpIcon, fyne.KeyF11, fyne.KeyModifierShift},
	{"Next OpenCL call", host.NextCall, theme.MediaSkipNextIcon, fyne.KeyF7, 0},
}

// debugging is the window's side of the debugger.
type debugging struct {
	window   *Window
	debugger *app.Debugger
	// asked is closed when all that has been asked of the debugger is done.
	asked chan struct{}

	state       debugState
	moving      host.Move
	typedAhead  []host.Move
	breakpoints []app.Breakpoint
	watches     []string
	// At a stop: the selected thread with its selected frame, its stack, and where that frame's file was found.
	thread host.Thread
	frames []session.Frame
	file   string
	// ofCapture is set while a capture is debugged, with no program.
	ofCapture       bool
	refusesBinaries bool
	// longLooks counts what has been asked that may run a whole dispatch.
	longLooks int
	viewer    *bufferViewer // nil while it is closed
	editors   map[string]*kernelEditor

	debugPanes
}

func newDebugging(w *Window) *debugging {
	d := &debugging{window: w, debugger: w.app.NewDebugger(), asked: make(chan struct{}), editors: map[string]*kernelEditor{}}
	close(d.asked)
	d.makePanes()
	return d
}

// ask uses the debugger off the UI goroutine, after all that was asked before, and then runs what that returns.
func (d *debugging) ask(work func(*app.Debugger) (then func())) {
	debugger, previous, done := d.debugger, d.asked, make(chan struct{})
	d.asked = done
	go func() {
		<-previous
		fyne.Do(work(debugger))
		close(done)
	}()
}

// load takes a project's breakpoints and watches in place of the present ones.
func (d *debugging) load(p *project.Project) {
	d.debugger, d.watches = d.window.app.NewDebugger(), p.Watches
	if err := d.debugger.LoadBreakpoints(p); err != nil {
		d.window.fail("Cannot load the breakpoints", err)
	}
	d.setBreakpoints(d.debugger.Breakpoints())
	d.watched.reload()
}

func (d *debugging) save() {
	if w := d.window; w.project != nil {
		if err := w.app.SaveBreakpoints(w.project, d.breakpoints, d.watches); err != nil {
			w.status.say(w.app.Explain(err).Cause)
		}
	}
}

func (d *debugging) runOrPause() {
	if d.state == running {
		d.pause()
	} else {
		d.move(host.Move{})
	}
}

func (d *debugging) pause() {
	if d.typedAhead = nil; d.state == running {
		go d.debugger.Pause()
	}
}

// move starts the program if need be. A step from nothing goes to main.
func (d *debugging) move(move host.Move) {
	switch {
	case d.state == stopped:
		d.resume(move)
	case d.state == running:
		if d.moving.Way != host.Continue && len(d.typedAhead) < maxTypedAhead {
			d.typedAhead = append(d.typedAhead, move)
		}
	case move.Backward || move.Way == host.ToNaN:
		d.window.status.say(d.window.app.Explain(app.ErrNotInKernel).Cause)
	case move.Way == host.StepOver || move.Way == host.StepInto:
		d.move(host.Move{Way: host.RunTo, Location: "main"})
	case move.Way != host.StepOut:
		d.window.whenReady("Cannot debug", func(p *project.Project) { d.launch(app.ProjectTarget(p), move) })
	}
}

func (d *debugging) runOptions(started func()) app.RunOptions {
	return app.RunOptions{Started: func() { fyne.Do(started) }, Notify: func(notice session.Notice) {
		fmt.Fprintln(os.Stderr, "clscope:", notice)
		fyne.Do(func() {
			d.window.status.say(notice.Cause)
			d.notices = append(d.notices, notice.String())
			d.showBanner(d.notices)
		})
	}}
}

func (d *debugging) launch(target app.Target, move host.Move) {
	w := d.window
	var run *app.Run
	d.debugger.RefuseBinaries.Store(d.refusesBinaries)
	run, err := d.debugger.Launch(target, d.runOptions(func() {
		w.explorer.reload()
		w.openSession(string(run.Dir()), false)
	}))
	if err != nil {
		w.fail("Cannot debug", err)
		return
	}
	d.notices = nil
	d.resume(move)
	d.began(run)
}

func (d *debugging) began(run *app.Run) {
	w, debugger := d.window, d.debugger
	w.began(run)
	go func() {
		exit, err := debugger.Wait()
		fyne.Do(func() {
			d.typedAhead = nil
			d.setState(idle)
			d.change(func(*app.Debugger) error { return nil })
			d.explainUnreached(debugger.Breakpoints())
			w.ended("Cannot debug", exit, err)
		})
	}()
}

// explainUnreached says, once the program has ended, why it did not stop where the user wanted.
func (d *debugging) explainUnreached(breakpoints []app.Breakpoint) {
	for _, b := range breakpoints {
		if b.Pending != "" && !slices.ContainsFunc(d.notices, func(notice string) bool { return strings.Contains(notice, strings.TrimPrefix(b.Pending, "the ")) }) {
			d.notices = append(d.notices, fmt.Sprintf("The breakpoint on %s could not stop: %s.", breakpointName(b), b.Pending))
		}
	}
	d.showBanner(d.notices)
}

func (d *debugging) askAttach() {
	w, number, problem := d.window, newEntry("The process's number, as ps or pgrep gives it"), newProblemLine()
	var pid int
	check := func() bool {
		var err error
		if pid, err = strconv.Atoi(strings.TrimSpace(number.Text)); err != nil {
			err = errors.New("give the process's number")
		} else if w.run != nil {
			err = errDebugging
		}
		return problem.passes(w, err)
	}
	w.ask("Attach to a process", container.NewVBox(number, problem.Label), []*keyedEntry{number}, choice{label: "Cancel"}, choice{label: "Attach", try: check, then: func() {
		sessions, options := w.target().SessionsDir, d.runOptions(w.explorer.reload)
		d.setState(running)
		d.ask(func(debugger *app.Debugger) func() {
			run, stop, err := debugger.Attach(pid, sessions, options)
			return func() {
				if err != nil {
					d.setState(idle)
					w.fail("Cannot attach", err)
					return
				}
				d.began(run)
				d.arrived(stop, nil)
			}
		})
	}})
}

func (d *debugging) resume(move host.Move) {
	d.perform(move, func(debugger *app.Debugger) (app.Stop, error) { return debugger.Resume(move) })
}

// perform runs something that ends in a stop. The panes treat it as they do the move.
func (d *debugging) perform(move host.Move, how func(*app.Debugger) (app.Stop, error)) {
	d.moving = move
	d.setState(running)
	d.window.status.say("Running…")
	debugger, asked, waits, ended := d.debugger, d.asked, d.longLooks > 0, d.showProgress()
	go func() {
		for waiting := true; waiting; {
			select {
			case <-asked:
				waiting = false
			case <-time.After(50 * time.Millisecond):
				if waits {
					debugger.Pause()
				}
			}
		}
		stop, err := how(debugger)
		fyne.Do(func() {
			ended()
			d.arrived(stop, err)
		})
	}()
}

func (d *debugging) setState(state debugState) {
	if d.state = state; state != stopped {
		d.leavePanes()
	}
	d.refreshSources()
	d.window.stateChanged()
}

func (d *debugging) refreshSources() {
	for _, s := range d.window.sources {
		s.hover(-1, 0)
		s.view.Refresh()
	}
}

// arrived leaves the program's end to the goroutine that waits for it.
func (d *debugging) arrived(stop app.Stop, err error) {
	w := d.window
	if stop.Reason == host.Ended || d.state == idle {
		return
	}
	if stop.Reason != host.Arrived || err != nil {
		d.typedAhead = nil
	}
	if len(d.typedAhead) > 0 {
		next := d.typedAhead[0]
		d.typedAhead = d.typedAhead[1:]
		d.resume(next)
		return
	}
	if errors.Is(err, errShown) {
		d.setState(stopped)
		d.window.status.say("The kernel is as it was.")
		return
	} else if d.file = ""; err != nil {
		stop.Notes = []string{w.app.Explain(err).Cause}
	} else if stop.Reason == host.Crashed {
		w.explorer.reload()
	}
	d.setState(stopped)
	d.showStop(stop)
	d.reselect(func(*app.Debugger) error { return nil }, func() {
		w.status.say(cmp.Or(stop.Headline, "Stopped") + " in " + d.thread.Frame.String())
		w.app.Log.Info("the program stopped", zap.String("at", d.thread.Frame.Position()), zap.Uint64s("work-item", d.kernelBar.dispatch.WorkItem.Global[:]))
	})
}

// sourceOf returns a frame's file as the code at hand was built from it.
func sourceOf(debugger *app.Debugger, target app.Target, frame session.Frame) app.Source {
	source := target.FrameSource(frame)
	if text, edited := debugger.EditedSource(frame.File); edited && text != source.Text {
		source.Text, source.Origin = text, source.Path+", as it has been edited for this replay"
	}
	return source
}

// reselect changes the selected thread or frame, shows all that depends on that, and then calls shown.
func (d *debugging) reselect(choose func(*app.Debugger) error, shown func()) {
	target := d.window.target()
	d.ask(func(debugger *app.Debugger) func() {
		err := choose(debugger)
		thread, frames, stackErr := debugger.Stack()
		breakpoints, source := debugger.Breakpoints(), sourceOf(debugger, target, thread.Frame)
		dispatch, outsideKernel := debugger.Dispatch(0)
		return func() {
			if cmp.Or(err, stackErr) != nil || d.state != stopped {
				return // the program has gone on, or has ended
			}
			d.kernelBar.show(dispatch, outsideKernel == nil)
			if d.thread, d.frames, d.file = thread, frames, source.Path; thread.Frame.File != "" {
				d.window.loadingSource.stop()
				d.window.openSource(source.Path, source)
			}
			d.setBreakpoints(breakpoints)
			d.fillPanes()
			shown()
		}
	})
}
