// Package ptrace starts, stops and watches the threads of other processes. It knows nothing of their symbols.
//
// The kernel takes requests only from the thread that attached, so all of this belongs to the goroutine that
// Tracer.Run starts. Others reach it through Tracer.Do.
package ptrace

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Tracer traces the processes of one run.
type Tracer struct {
	// IsHelping, if set, is asked about a thread that has just started another, which is then a Helper.
	IsHelping func(*Thread) bool

	// debugging is unset for a mere watch, which plants no traps and so need not follow forks.
	debugging   bool
	processes   []*Process
	threads     map[int]*Thread
	threadsSeen int
	// newborn are the tasks whose first stop came before their parent's word of them.
	newborn map[int]bool
	events  []Event

	thread   int // our own
	requests chan func()
	started  chan struct{}
	ended    chan struct{}
}

// EventKind says what has happened.
type EventKind uint8

// The kinds of event. With all but Served and Exited the thread is stopped, and stays so until it is continued.
const (
	Served  EventKind = iota // a request from Do has been run
	Trapped                  // at one of our traps, which is where the program counter points
	Stepped
	Wrote // to watched memory
	Dying // of a signal that the program does not handle
	Execed
	Exited
	vforked
)

// Event is something that the tracer's user must decide on.
type Event struct {
	Kind    EventKind
	Process *Process
	Thread  *Thread
	Signal  Signal             // of Dying
	Status  syscall.WaitStatus // of Exited
	child   int
}

// New returns a tracer that only watches for crashes, or one that can also plant traps.
func New(debugging bool) *Tracer {
	return &Tracer{
		debugging: debugging, threads: map[int]*Thread{}, newborn: map[int]bool{},
		requests: make(chan func(), 1), started: make(chan struct{}), ended: make(chan struct{}),
	}
}

// Run runs work on a thread of its own, and then lets go of every process.
func (t *Tracer) Run(work func()) {
	onDisposableThread(func() {
		defer close(t.ended)
		t.thread = unix.Gettid()
		allowWaking()
		close(t.started)
		work()
		for _, p := range t.Processes() {
			p.Detach()
		}
	})
	<-t.ended
}

// onDisposableThread ends the thread with the work, at which the kernel frees whatever it still traces.
// Go never ends its main thread.
func onDisposableThread(work func()) {
	taken := make(chan struct{})
	go func() {
		if runtime.LockOSThread(); unix.Gettid() == os.Getpid() {
			onDisposableThread(work)
			runtime.UnlockOSThread()
			close(taken)
			return
		}
		close(taken)
		work()
	}()
	<-taken
}

// Do runs work on the tracer's goroutine, inside Next, and waits for it. It returns false if the tracer has ended.
// Any other goroutine may call it.
func (t *Tracer) Do(work func()) bool {
	taken, done := make(chan struct{}), make(chan struct{})
	<-t.started
	select {
	case t.requests <- func() { defer close(done); close(taken); work() }:
	case <-t.ended:
		return false
	}
	// A signal that comes just before the wait begins is lost, so it is sent until it has had its effect.
	for {
		_ = unix.Tgkill(os.Getpid(), t.thread, wakeSignal) // the thread may have ended
		select {
		case <-taken:
			<-done
			return true
		case <-t.ended:
			select {
			case <-done:
				return true
			default:
				return false
			}
		case <-time.After(time.Millisecond):
		}
	}
}

// Processes returns the processes that have not ended, oldest first.
func (t *Tracer) Processes() []*Process { return slices.Clone(t.processes) }

// Process returns the process with a number, or nil.
func (t *Tracer) Process(pid int) *Process {
	if i := slices.IndexFunc(t.processes, func(p *Process) bool { return p.PID == pid }); i >= 0 {
		return t.processes[i]
	}
	return nil
}

// HasDying reports whether a thread's death waits to be told.
func (t *Tracer) HasDying() bool {
	return slices.ContainsFunc(t.events, func(e Event) bool { return e.Kind == Dying })
}

// Next waits for an event. Those of a process that is held wait until it is released, except for its end.
func (t *Tracer) Next() Event {
	for {
		select {
		case work := <-t.requests:
			work()
			return Event{}
		default:
		}
		i := slices.IndexFunc(t.events, func(e Event) bool { return !e.Process.held || e.Kind == Exited })
		if i < 0 {
			t.collect()
			continue
		}
		e := t.events[i]
		t.events = slices.Delete(t.events, i, i+1)
		if e.Thread != nil {
			e.Thread.queued = false
		}
		switch {
		case e.Kind == vforked:
			e.Process.runVforked(e.Thread, e.child)
		case e.Kind == Trapped && e.Thread.owesPass():
			e.Thread.Continue()
		default:
			return e
		}
	}
}

// collect takes in one change of state, unless a request cuts the wait short. It leaves the children of our
// other threads alone.
func (t *Tracer) collect() {
	var status unix.WaitStatus
	id, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
	if errors.Is(err, unix.ECHILD) {
		for _, p := range t.Processes() {
			p.ended(0)
		}
	} else if err == nil {
		t.take(id, status)
	}
}

func (t *Tracer) queue(e Event) {
	if e.Thread != nil {
		e.Process, e.Thread.queued = e.Thread.Process, true
	}
	t.events = append(t.events, e)
}
