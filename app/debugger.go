package app

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"go.uber.org/zap"

	"clscope/app/project"
	"clscope/debugger/host"
	"clscope/session"
)

// ErrNotRunning is returned for what needs a program, while there is none.
var ErrNotRunning = errors.New("the program is not running")

// Debugger is a set of breakpoints, and one program after another that runs under them.
// Any goroutine may use it. Its methods can take a moment, and Resume takes as long as the program runs.
type Debugger struct {
	app *App

	mu          sync.Mutex
	breakpoints []Breakpoint
	lastID      int
	current     *debugRun // the last one, which may have ended
}

// debugRun is one run under the debugger.
type debugRun struct {
	*Run
	started, finished chan struct{}
	exit              session.Exit
	err               error
	history           history
}

// NewDebugger returns a debugger with no breakpoints.
func (a *App) NewDebugger() *Debugger { return &Debugger{app: a} }

// Launch builds and starts a program in the background, and holds it before its first instruction until Resume.
func (d *Debugger) Launch(target Target, options RunOptions) (*Run, error) {
	// The objects and the history are right only if every call is recorded.
	target.Recording = project.Recording{CallSites: true}
	return d.begin(target, options, 0)
}

// Attach stops a running process. Its session goes into sessions, unless that is empty.
func (d *Debugger) Attach(pid int, sessions string, options RunOptions) (*Run, Stop, error) {
	target, err := processTarget(pid)
	if err != nil {
		return nil, Stop{}, err
	} else if sessions != "" {
		target.SessionsDir = sessions
	}
	run, err := d.begin(target, options, pid)
	if err != nil {
		return nil, Stop{}, err
	}
	stop, err := d.move(func(*host.Controller) (host.Stop, error) { return host.Stop{Reason: host.Paused}, nil })
	return run, stop, err
}

func (d *Debugger) begin(target Target, options RunOptions, pid int) (*Run, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current != nil && !isClosed(d.current.finished) {
		return nil, errors.New("a program is being debugged already")
	}
	r := &debugRun{started: make(chan struct{}), finished: make(chan struct{})}
	started := options.Started
	options.Started = func() {
		if close(r.started); started != nil {
			started()
		}
	}
	var err error
	if r.Run, err = d.app.NewRun(target, options); err != nil {
		return nil, err
	}
	r.debugging, r.attachTo, r.history.dir, d.current = true, pid, r.Dir(), r
	// LeakSanitizer must trace the program itself, and would fail it at exit.
	for _, name := range []string{"ASAN_OPTIONS", "LSAN_OPTIONS"} {
		r.environment[name] += ":detect_leaks=0"
	}
	d.forgetRun()
	go func() {
		r.exit, r.err = r.Execute()
		r.history.close()
		close(r.finished)
	}()
	return r.Run, nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (d *Debugger) run() *debugRun {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.current
}

// IsActive reports whether a program has been launched and has not ended.
func (d *Debugger) IsActive() bool {
	r := d.run()
	return r != nil && !isClosed(r.finished)
}

// Wait waits for the last run to end, however that comes about. An error means that its program never ran.
func (d *Debugger) Wait() (session.Exit, error) {
	r := d.run()
	if r == nil {
		return session.Exit{}, ErrNotRunning
	}
	<-r.finished
	return r.exit, r.err
}

// do runs work on the controller's goroutine. A fault of ours in it must not take the program along.
func (r *debugRun) do(work func(*host.Controller) error) (err error) {
	if r == nil || !isClosed(r.started) {
		return ErrNotRunning
	}
	ran := r.controller.Do(func() {
		defer func() {
			if cause := recover(); cause != nil {
				r.log.Error("the debugger failed", zap.Any("cause", cause), zap.ByteString("stack", debug.Stack()))
				err = fmt.Errorf("the debugger failed: %v; the session's log has the details", cause)
			}
		}()
		err = work(r.controller)
	})
	if !ran {
		return ErrNotRunning
	}
	return err
}

// Resume lets the program run, and returns at its next stop or its end.
func (d *Debugger) Resume(move host.Move) (Stop, error) {
	return d.move(func(c *host.Controller) (host.Stop, error) { return c.Resume(move) })
}

func (d *Debugger) move(how func(*host.Controller) (host.Stop, error)) (stop Stop, err error) {
	r := d.run()
	if r == nil {
		return stop, ErrNotRunning
	}
	select {
	case <-r.started:
	case <-r.finished:
	}
	_ = d.change(func() error { return nil }) // sends what was set before the start, which has been checked
	var statuses map[int]host.Status
	err = r.do(func(c *host.Controller) error {
		moved, err := how(c)
		if statuses = c.Statuses(); err == nil {
			r.history.outdate()
			stop = r.describeStop(c, moved)
		}
		return err
	})
	d.noteStop(statuses, stop.Breakpoints)
	if stop.Reason == host.Ended || errors.Is(err, ErrNotRunning) {
		<-r.finished
		return Stop{Reason: host.Ended, Headline: "The program " + r.exit.String() + ".", Exit: r.exit}, r.err
	}
	return stop, err
}

// Pause makes the Resume in progress return.
func (d *Debugger) Pause() {
	_ = d.run().do(func(c *host.Controller) error {
		c.Pause()
		return nil
	}) // without a program there is nothing to pause
}

// End ends a program that we started, lets go of one that we attached to, and waits for that.
// One that has crashed is left to die of its own signal.
func (d *Debugger) End() {
	r := d.run()
	if r == nil {
		return
	}
	_ = r.do(func(c *host.Controller) error {
		c.LetCrashEnd()
		return nil
	}) // it may not have started, or have ended
	r.Stop()
	<-r.finished
}
