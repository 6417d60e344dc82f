package app

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"clscope/app/project"
	"clscope/debugger/host"
	"clscope/opencl/mirror"
	"clscope/session"
)

// ErrNotRunning is returned for what needs a program, while there is none.
var ErrNotRunning = errors.New("the program is not running")

var errAlreadyDebugging = errors.New("a program is being debugged already")

// Debugger is a set of breakpoints, and one program after another that runs under them.
// Any goroutine may use it. Its methods can take a moment, and Resume takes as long as the program runs.
type Debugger struct {
	app *App
	// RefuseBinaries is as in CheckOptions, and counts from the next launch.
	RefuseBinaries atomic.Bool

	mu          sync.Mutex
	breakpoints []Breakpoint
	lastID      int
	current     *debugRun // the last one, which may have ended; nil for a capture
	// side is nil for a process that was attached to.
	side *kernelSide
	// visit is the dispatch that the stop is in, and goal the place in a kernel that is being run to.
	visit *visit
	goal  string
}

// debugRun is one run under the debugger.
type debugRun struct {
	*Run
	started, finished chan struct{}
	exit              session.Exit
	err               error
	history           history
	dispatches        *dispatches // nil where no kernel can be debugged
	// heldBack is a stop of the host's that is told once the dispatch at hand has been left.
	heldBack *Stop
	// driverUsers belongs to the controller's goroutine.
	driverUsers int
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
	if d.isActive() {
		return nil, errAlreadyDebugging
	}
	r := &debugRun{started: make(chan struct{}), finished: make(chan struct{})}
	started := options.Started
	options.local = true
	options.Started = func() {
		if close(r.started); started != nil {
			started()
		}
	}
	var err error
	if r.Run, err = d.app.NewRun(target, options); err != nil {
		return nil, err
	}
	r.manifest.Debugged, r.attachTo, r.history.dir, d.current = true, pid, r.Dir(), r
	// LeakSanitizer must trace the program itself, and would fail it at exit.
	for _, name := range []string{"ASAN_OPTIONS", "LSAN_OPTIONS"} {
		r.environment[name] += ":detect_leaks=0"
	}
	if d.side, d.visit = nil, nil; pid == 0 {
		d.side = r.watchDispatches(d.RefuseBinaries.Load())
	}
	d.forgetRun()
	go func() {
		r.exit, r.err = r.Execute()
		r.history.close()
		close(r.finished)
	}()
	return r.Run, nil
}

// watchDispatches has the run's dispatches offered to the debugger.
func (r *debugRun) watchDispatches(refuseBinaries bool) *kernelSide {
	side := r.app.newKernelSide(newKernelFiles(r.target, r.environment).places(r.Dir().Path(session.SourcesDir)))
	spool := r.Dir().Path(session.CapturesDir)
	if side.noCompiler == nil && os.Mkdir(spool, 0o700) == nil {
		r.dispatches = newDispatches(side, r)
		r.mirror = mirror.New(r.stopping, mirror.Options{
			CacheDir: r.app.cacheDir, Session: r.Dir(), Client: r.dispatches, Compiler: side.compiler, SpoolDir: spool, Expects: side.expects, RefuseBinaries: refuseBinaries,
		})
		r.afterReplays = func() { _ = os.Remove(spool) } // it is empty
	}
	return side
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func closesWithin(c <-chan struct{}, patience time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(patience):
		return false
	}
}

func (d *Debugger) run() *debugRun {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.current
}

// IsActive reports whether a program has been launched and has not ended, or a capture is open.
func (d *Debugger) IsActive() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.isActive()
}

func (d *Debugger) isActive() bool {
	return (d.current == nil && d.visit != nil) || (d.current != nil && !isClosed(d.current.finished))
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

// End ends a program that we started, lets go of one that we attached to, and waits for that.
// One that has crashed is left to die of its own signal.
func (d *Debugger) End() {
	r, v := d.run(), d.endVisit()
	if r == nil {
		if v != nil {
			v.close()
			v.given.File.Close()
		}
		return
	}
	_ = r.do(func(c *host.Controller) error {
		c.LetCrashEnd()
		return nil
	}) // it may not have started, or have ended
	r.Stop()
	<-r.finished
}

// endVisit drops the dispatch at hand, with its watchpoints.
func (d *Debugger) endVisit() (v *visit) {
	d.mu.Lock()
	defer d.mu.Unlock()
	v, d.visit, d.breakpoints = d.visit, nil, slices.DeleteFunc(d.breakpoints, func(b Breakpoint) bool { return b.InKernel })
	return v
}
