package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

const (
	// Groups up to half of batchLanes share a wave, since every operation has a fixed cost for its lanes to spread.
	batchLanes = 256
	// A worker takes up to this many waves at a time, so that workers seldom write the same cache lines.
	maxWavesTaken = 32
	// A worker starts another wave when those that it has have all yielded this often, and none has ended.
	yieldsBeforeNewWave = 64
	// maxWaitingMemory bounds the waves that a worker keeps while they wait for later groups.
	maxWaitingMemory    = 256 << 20
	defaultSubGroupSize = 32
)

// Execution is a dispatch that is being run. Only Progress may be called while Continue runs.
type Execution struct {
	*variant
	*binding
	*plan
	ndRange      capture.NDRange
	groupCounts  [3]uint64
	groups       uint64
	subGroupSize int
	// A wave has up to groupsPerWave groups, in width lanes.
	groupsPerWave, width int
	waveBytes            uint64
	ordered              bool
	observers            []Observer
	// watched holds the ops that need more than being run.
	watched, whileAlert OpSet
	// audiences are by the index of an op.
	audiences []audience
	workers   []*worker
	// checkpoints are in order.
	checkpoints []*Checkpoint

	stop atomic.Bool
	_    [cacheLine]byte
	// taken and finished count groups.
	taken, finished, printed, fences atomic.Uint64
	// atomics is held during an atomic operation on memory that other workers can reach.
	atomics sync.Mutex
	// exclusion is for observers.
	exclusion sync.Mutex
}

// worker runs waves on one goroutine.
type worker struct {
	// It has taken the groups from next up to end.
	next, end uint64
	// waves have started, and the first is running. spare has ended.
	waves  []*wave
	spare  *wave
	yields int
	faults map[faultKey]*Fault
	output []printed
}

// Start prepares to run a dispatch. The memory has a slice for each allocation, and is changed in place.
// What only parameters without MayWrite reach is never written, unless it is virtual and the kernel WritesAnywhere.
func (k *Kernel) Start(d *capture.Dispatch, memory [][]byte, options Options) (e *Execution, err error) {
	e = &Execution{ndRange: d.Range, observers: options.Observers, ordered: options.Ordered || options.Mode == Stepped, groupsPerWave: 1}
	if err := e.measure(); err != nil {
		return nil, err
	} else if len(e.observers) > maxObservers {
		return nil, fmt.Errorf("a run can have at most %d observers", maxObservers)
	}
	e.subGroupSize = int(min(cmp.Or(d.SubGroupSize, uint64(min(defaultSubGroupSize, e.width))), MaxGroupSize))
	threads, batch := runtime.GOMAXPROCS(0), 1
	if e.ordered {
		threads = 1
	}
	if options.Mode != Stepped {
		batch = e.batchSize(k.plain, uint64(threads))
	}
	e.variant, err = k.program.variant(k.Name, ssa.Options{
		Batched: batch > 1, Alone: batch*e.width == 1 && options.Mode != Stepped,
		Unfused: options.Unfused, Flushed: options.Flushed, Nudge: options.Nudge, Traced: options.Mode != Fast, Mirrored: options.Mode == Stepped,
	})
	if err != nil {
		return nil, err
	}
	if e.binding, err = k.bind(e.variant, d, memory); err != nil {
		return nil, err
	}
	e.localSize = skewed(e.localSize)
	e.waveBytes = e.localSize + e.privateSize*uint64(e.width) + e.place(e.width).frameBytes
	if e.waveBytes > MaxGroupMemory {
		return nil, unsupported("a work-group that needs %d bytes of memory, which is more than %d", e.waveBytes, MaxGroupMemory)
	}
	if batch > 1 {
		const batchMemory = 16 << 20
		e.groupsPerWave = max(min(batch, int(batchMemory/(e.waveBytes+1))), 1)
		e.width, e.waveBytes = e.width*e.groupsPerWave, e.waveBytes*uint64(e.groupsPerWave)
	}
	e.plan = e.variant.plan(e.width)
	for _, observer := range e.observers {
		e.watched, e.whileAlert = e.watched|observer.Ops, e.whileAlert|observer.WhileAlert
	}
	e.workers = []*worker{{}}
	for len(e.workers) < threads && uint64(len(e.workers)*e.groupsPerWave) < e.groups && uint64(len(e.workers))*e.waveBytes < MaxGroupMemory {
		e.workers = append(e.workers, &worker{})
	}
	return e, nil
}

// measure counts the groups and the lanes of one.
func (e *Execution) measure() error {
	e.groups, e.width = 1, 1
	for d, local := range e.ndRange.Local {
		if local == 0 {
			return errors.New("the dispatch has a work-group size of 0")
		}
		if local > MaxGroupSize/uint64(e.width) {
			return unsupported("a work-group of more than %d work-items", MaxGroupSize)
		}
		global := e.ndRange.Global[d]
		e.width, e.groupCounts[d] = e.width*int(local), global/local+uint64(alu.Truth(global%local != 0))
		overflow, groups := bits.Mul64(e.groups, e.groupCounts[d])
		if e.groups = groups; overflow != 0 || groups > 1<<62 {
			return unsupported("a range of more than 2^62 work-groups")
		}
	}
	return nil
}

// batchSize returns how many groups should share a wave, so that each thread still gets one.
func (e *Execution) batchSize(v *variant, threads uint64) int {
	for d, local := range e.ndRange.Local {
		if e.ndRange.Global[d]%local != 0 {
			return 1
		}
	}
	// Two lanes take longer than one does twice. Where barriers hold lanes, they hold the whole wave.
	size := int(min(uint64(batchLanes/e.width), (e.groups+threads-1)/threads))
	if e.width > batchLanes/4 || size <= 2 || v.Barriers && v.parts() {
		return 1
	}
	return size
}

// parts reports whether lanes can be so far apart that a barrier has to hold them.
func (v *variant) parts() bool { return v.Waits || v.Loose }

// Graph returns the kernel as it is run, with its lines, calls and regions.
func (e *Execution) Graph() *ssa.Graph { return e.variant.Graph }

// SubGroupSize returns that of the dispatch.
func (e *Execution) SubGroupSize() int { return e.subGroupSize }

// Progress returns how many work-groups have ended, and how many there are. Any goroutine may call it.
func (e *Execution) Progress() (finished, total uint64) { return e.finished.Load(), e.groups }

// Continue runs until the dispatch is done, an observer pauses it, or the context ends. After the last two it can be
// called again.
func (e *Execution) Continue(ctx context.Context) (done bool, err error) {
	if e.audiences == nil {
		e.findAudiences()
	}
	e.stop.Store(ctx.Err() != nil)
	defer context.AfterFunc(ctx, func() { e.stop.Store(true) })()
	failures := make([]error, len(e.workers))
	var running sync.WaitGroup
	for i, w := range e.workers[1:] {
		running.Go(func() { failures[i+1] = e.work(w) })
	}
	failures[0] = e.work(e.workers[0])
	running.Wait()
	if err := cmp.Or(failures...); err != nil || e.finished.Load() == e.groups {
		return err == nil, err
	}
	return false, context.Cause(ctx)
}

func (e *Execution) work(k *worker) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			e.stop.Store(true)
			for _, w := range k.waves {
				w.step.admit()
			}
			err = fmt.Errorf("the engine failed: %v", failure)
		}
	}()
	for !e.stop.Load() {
		stuck := k.yields >= yieldsBeforeNewWave*len(k.waves) && uint64(len(k.waves))*(e.waveBytes+8*alu.MaxLanes) < maxWaitingMemory
		if stuck && e.take(k) {
			e.launch(k)
		} else if len(k.waves) == 0 {
			break
		}
		switch w := k.waves[0]; w.run() {
		case ended:
			w.flushOutput()
			w.announceEnd()
			e.finished.Add(uint64(w.groups))
			k.retire(w)
			k.waves, k.yields = slices.Delete(k.waves, 0, 1), 0
		case yielded:
			k.waves, k.yields = append(slices.Delete(k.waves, 0, 1), w), k.yields+1
		default:
			e.stop.Store(true)
		}
	}
	k.retire(nil)
	return nil
}

// retire keeps a wave for the next groups, and lets other dispatches have the frame of the one that it kept before.
func (k *worker) retire(w *wave) {
	if k.spare != nil {
		k.spare.execution.frames.Put(k.spare.pooled)
	}
	k.spare = w
}

// take gives a worker more groups if it has none, and reports whether it has any.
func (e *Execution) take(k *worker) bool {
	if k.next == k.end && e.taken.Load() < e.groups {
		count := uint64(e.groupsPerWave)
		if !e.Waits {
			count *= max(min(e.groups/count/uint64(16*len(e.workers)), maxWavesTaken), 1)
		}
		end := e.taken.Add(count)
		k.next, k.end = min(end-count, e.groups), min(end, e.groups)
	}
	return k.next < k.end
}

func (e *Execution) launch(k *worker) {
	w := k.spare
	if w == nil {
		w = e.newWave(k)
	}
	count := min(uint64(e.groupsPerWave), k.end-k.next)
	w.start(k.next, int(count))
	k.next, k.spare, k.yields, k.waves = k.next+count, nil, 0, slices.Insert(k.waves, 0, w)
}

// Result is what a dispatch has given so far, beside the changes to memory.
type Result struct {
	// Faults are in the order of the source.
	Faults []Fault
	// Output is that of printf, in the order of the groups.
	Output []byte
	// Variables holds the program-scope variables that the kernel can change, by name.
	Variables map[string][]byte
}

// Result returns the result so far.
func (e *Execution) Result() *Result {
	r := &Result{Faults: e.faults(), Output: e.output(), Variables: map[string][]byte{}}
	for _, a := range e.areas[:e.nowhere] {
		if a.Space == ir.GlobalSpace && a.Parameter < 0 {
			r.Variables[a.Name] = slices.Clone(e.stores[a.store])
		}
	}
	return r
}
