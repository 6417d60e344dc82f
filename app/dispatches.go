package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"clscope/debugger/check"
	"clscope/debugger/engine"
	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/opencl/capture"
	"clscope/opencl/mirror"
	"clscope/session"
)

// errUnreached is why a dispatch that no breakpoint can stop is not captured.
var errUnreached = errors.New("no breakpoint is in it")

// dispatches chooses those of a run's dispatches that can stop, and offers each one's first stop to the debugger.
// It is the run's mirror.Client.
type dispatches struct {
	*kernelSide
	run *debugRun
	// stops has the visit that waits for the user.
	stops chan *visit
	// stalled counts the captures whose threads have gone on without them.
	stalled atomic.Int32

	mu     sync.Mutex
	counts map[string]int // by kernel
	nth    map[uint64]int // by the number of a dispatch that is being enqueued
	last   struct {
		number uint64
		kernel string
	}
	told      map[string]bool
	searching *visit
	// entering is set while a step is to end in the next kernel.
	entering *entry
}

// entry is a step into a kernel: of one thread, or with 0 of any.
type entry struct{ thread int }

func newDispatches(side *kernelSide, run *debugRun) *dispatches {
	return &dispatches{kernelSide: side, run: run, stops: make(chan *visit, 1), counts: map[string]int{}, nth: map[uint64]int{}, told: map[string]bool{}}
}

func (k *dispatches) enter(e *entry) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.entering = e
}

// Wants implements mirror.Client.
func (k *dispatches) Wants(number uint64, name string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	// A number comes again after a call that failed.
	if number == k.last.number && number != 0 {
		k.counts[k.last.kernel]--
	}
	k.counts[name]++
	k.last.number, k.last.kernel = number, name
	wanted := k.entering != nil || k.mayStopIn(name)
	if wanted {
		k.nth[number] = k.counts[name]
	}
	return wanted
}

// Skipped implements mirror.Client.
func (k *dispatches) Skipped(number uint64, name string, cause error) {
	k.mu.Lock()
	delete(k.nth, number)
	k.mu.Unlock()
	if !errors.Is(cause, errUnreached) && !errors.Is(cause, mirror.ErrCancelled) {
		k.fail(name, cause)
	}
}

// fail tells the user once why a kernel cannot stop, unless all breakpoints are known to be elsewhere.
func (k *dispatches) fail(name string, cause error) {
	text := fmt.Sprintf("kernel %s cannot be debugged: %v", name, cause)
	k.mu.Lock()
	tell := (k.blame(name, text) || k.entering != nil) && !k.told[text]
	k.told[text] = k.told[text] || tell
	k.mu.Unlock()
	if tell {
		notice := session.Notice{Cause: "The " + text + ".", Remedy: "It runs on the device as usual."}
		if errors.Is(cause, mirror.ErrUnknownBinary) {
			notice.Remedy = "Run again with --refuse-binaries, or with Kernel > Refuse cached binaries: most programs then build from source."
		}
		k.run.keep(notice)
		k.run.notify(notice)
	}
}

// programVariable is in the IR's definition of each program-scope variable.
const programVariable = " addrspace(1) global "

// Load implements mirror.Client.
func (k *dispatches) Load(ir []byte) (mirror.Program, error) {
	p, err := engine.Load(ir)
	return &debuggedProgram{dispatches: k, program: p, hasVariables: bytes.Contains(ir, []byte(programVariable)), kernels: map[string]examinedKernel{}}, err
}

type debuggedProgram struct {
	*dispatches
	program *engine.Program
	// hasVariables has every dispatch replayed, since each may leave something for the next.
	hasVariables bool

	examining sync.Mutex
	kernels   map[string]examinedKernel
}

type examinedKernel struct {
	sources *kernelSources
	listing *kernel.Listing
	err     error
}

func (p *debuggedProgram) examined(d *capture.Dispatch) examinedKernel {
	e, known := p.kernels[d.Kernel]
	if !known {
		e.sources = p.places.sourcesOf(d.Program, d.Kernel, nil)
		k, err := p.program.KernelForStepping(d.Kernel)
		if err == nil {
			e.listing, err = kernel.NewListing(k, e.sources)
		}
		e.err = e.sources.inUsersTerms(err)
		p.kernels[d.Kernel] = e
	}
	return e
}

// Examine implements mirror.Program. It omits nothing, since the kernel may be edited.
func (p *debuggedProgram) Examine(d *capture.Dispatch) ([]uint64, error) {
	p.examining.Lock()
	defer p.examining.Unlock()
	e := p.examined(d)
	if e.err != nil {
		return nil, e.err
	}
	p.mu.Lock()
	nth, entering := p.nth[d.Number], p.entering != nil
	p.mu.Unlock()
	reached := p.breakpoints.Reach(e.listing, nth)
	if p.noteUse(e.sources); !reached && !entering && !p.hasVariables {
		return nil, errUnreached
	}
	return nil, nil
}

// Plan implements mirror.Program.
func (p *debuggedProgram) Plan(d *capture.Dispatch, instance *mirror.Instance) (mirror.Plan, error) {
	k, err := p.program.Kernel(d.Kernel)
	if err != nil {
		return mirror.Plan{}, err
	}
	written, err := check.PlanCapture(k, d)
	p.examining.Lock()
	sources := p.examined(d).sources
	p.examining.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	c := &pendingCapture{
		debuggedProgram: p, instance: instance, entry: p.entering, enqueued: make(chan struct{}), ready: make(chan struct{}),
		visit: p.newVisit(p.run.stopping, kernel.Dispatch{Kernel: k, Nth: p.nth[d.Number]}, sources),
	}
	delete(p.nth, d.Number)
	return mirror.Plan{Written: written, Enqueued: c.park, Use: c.use}, err
}

// pendingCapture is a dispatch from its enqueue until the debugger has left it.
type pendingCapture struct {
	*debuggedProgram
	instance *mirror.Instance
	entry    *entry
	visit    *visit
	// enqueued is closed once the visit knows its caller, and ready once the inputs are there.
	enqueued, ready chan struct{}
}

// park keeps the enqueuing thread in its call for as long as the visit lasts. If the inputs do not come, the thread
// goes on, and the kernel stops later.
func (c *pendingCapture) park(thread int, patience time.Duration) {
	v := c.visit
	if v.thread = thread; c.stalled.Load() > 0 {
		patience = 0
	}
	select {
	case <-c.ready:
		v.parked = true
		close(c.enqueued)
		<-v.left
	case <-time.After(patience):
		c.stalled.Add(1)
		_ = c.run.do(func(controller *host.Controller) error {
			v.callers = controller.StackOf(thread)
			return nil
		}) // a program that has ended has no stack
		close(c.enqueued)
	}
}

func (c *pendingCapture) use(_ context.Context, captured *mirror.Captured) {
	v := c.visit
	close(c.ready)
	if <-c.enqueued; !v.parked {
		c.stalled.Add(-1)
	}
	defer v.close()
	defer func() {
		if cause := recover(); cause != nil {
			c.run.log.Error("the kernel debugger failed", zap.Any("cause", cause), zap.ByteString("stack", debug.Stack()))
			c.fail(captured.Kernel, fmt.Errorf("clscope failed with %v; the session's log has the details", cause))
		}
	}()
	captured.Variables, v.variablesUnknown = c.instance.Variables, c.instance.Unknown && c.hasVariables
	c.mu.Lock()
	atOnce := c.entry != nil && c.entry == c.entering && slices.Contains([]int{0, v.thread}, c.entry.thread)
	c.searching = v
	c.mu.Unlock()
	err := v.begin(captured.File, atOnce)
	c.mu.Lock()
	c.searching = nil
	c.mu.Unlock()
	if err != nil && v.life.Err() == nil {
		c.fail(captured.Kernel, err)
	} else if err == nil && v.first.Reason != host.Ended {
		c.offer(v)
	}
	if c.hasVariables {
		c.carryVariables()
	}
}

// offer stops the program, and waits until the user has left the dispatch.
func (k *dispatches) offer(v *visit) {
	_ = k.run.do(func(c *host.Controller) error {
		c.Interrupt(v.thread)
		return nil
	}) // the kernel can be debugged though its program has ended
	select {
	case k.stops <- v:
	case <-v.life.Done():
	}
	select {
	case <-v.leaving:
	case <-v.life.Done():
	}
}

func (c *pendingCapture) carryVariables() {
	variables, err := c.visit.variablesAfter()
	c.instance.Unknown = c.instance.Unknown || err != nil
	merged := map[string][]byte{}
	maps.Copy(merged, c.instance.Variables)
	maps.Copy(merged, variables)
	c.instance.Variables = merged
}

// pause ends the search for a dispatch's first stop where it is.
func (k *dispatches) pause() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.searching != nil {
		k.searching.pause()
	}
}

// next waits until the dispatches that have started have been searched, and returns the first with a stop, or nil.
func (k *dispatches) next(expected bool) *visit {
	for {
		select {
		case v := <-k.stops:
			return v
		case <-k.run.stopping.Done():
			return nil
		default:
		}
		if !expected && !k.run.mirror.IsBusy() {
			return nil
		}
		select {
		case v := <-k.stops:
			return v
		case <-time.After(time.Millisecond):
		}
	}
}
