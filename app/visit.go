package app

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"clscope/debugger/check"
	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/opencl/capture"
	"clscope/session"
)

// ErrNotInKernel is returned for what needs a stop in a kernel.
var ErrNotInKernel = errors.New("this needs a stop in a kernel: set a breakpoint in one, or step into its enqueue")

// visit is one dispatch under the debugger. Any goroutine may use it.
type visit struct {
	side *kernelSide
	// life ends with the visit.
	life context.Context
	end  context.CancelFunc
	// leaving is closed when the user leaves, and left when the replay is gone.
	leaving, left chan struct{}

	// These are set before the first stop.
	given            kernel.Dispatch
	first            kernel.Stop
	variablesUnknown bool
	// thread has enqueued the dispatch. Unless it is parked in that call, callers is the stack that it had.
	thread  int
	parked  bool
	callers []session.Frame

	// judged is closed once verdict is set.
	judged chan struct{}
	// deviceDone is closed a while before.
	deviceDone chan struct{}
	// deviceLost is set once the device cannot finish any more.
	deviceLost atomic.Bool
	judging    sync.WaitGroup
	verdict    check.Judgement
	local      [3]uint64 // with which the verdict was reached

	moving  atomic.Bool
	current atomic.Pointer[kernel.Replay]
	// patience ends at a pause or a move.
	patience atomic.Pointer[cancellable]
	sources  atomic.Pointer[kernelSources]

	mu sync.Mutex // guards the replay, and what follows
	// inHost is set while a frame of the host's is selected: that at level, or with elsewhere one of another thread.
	inHost, elsewhere bool
	level             int
	verdictTold       bool
}

type cancellable struct {
	context.Context
	cancel context.CancelFunc
}

func (s *kernelSide) newVisit(run context.Context, given kernel.Dispatch, sources *kernelSources) *visit {
	v := &visit{side: s, given: given, leaving: make(chan struct{}), left: make(chan struct{}), judged: make(chan struct{}), deviceDone: make(chan struct{})}
	v.sources.Store(sources)
	v.life, v.end = context.WithCancel(run)
	v.given.Sources = sources
	v.pause()
	return v
}

// pause ends what is being run for the visit.
func (v *visit) pause() {
	next := &cancellable{}
	next.Context, next.cancel = context.WithCancel(v.life)
	if last := v.patience.Swap(next); last != nil {
		last.cancel()
	}
}

func (v *visit) ctx() context.Context { return v.patience.Load() }

// begin finds the first stop. Its reason is Ended if there is none.
func (v *visit) begin(file *capture.File, atOnce bool) error {
	ctx, side := v.ctx(), v.side
	v.given.File = file
	if key := fmt.Sprint(file.Device.Name, file.Kernel, file.Range.Global); file.Range.LocalGuessed && v.given.Kernel.Groups {
		file.Range.Local = v.driversGroup(ctx, key)
	}
	side.lock.Lock()
	v.given.Unfused, v.given.Flushed = side.habits[file.Device.Name].Unfused, side.habits[file.Device.Name].Flushed
	side.lock.Unlock()
	replay, err := kernel.Open(v.life, v.given, &side.breakpoints)
	if err != nil {
		return v.sources.Load().inUsersTerms(err)
	}
	replay.Patience = v.ctx
	v.current.Store(replay)
	v.first, err = replay.Begin(ctx, atOnce)
	return err
}

// driversGroup finds the size of a group that the program has left to the driver, from the device's results.
func (v *visit) driversGroup(ctx context.Context, key string) [3]uint64 {
	const patience = 10 * time.Second
	v.side.lock.Lock()
	local, known := v.side.groups[key]
	v.side.lock.Unlock()
	if known {
		return local
	}
	v.startJudging(0)
	select {
	case <-v.judged:
		v.side.lock.Lock()
		defer v.side.lock.Unlock()
		v.side.groups[key] = v.local
		return v.local
	case <-ctx.Done():
	case <-time.After(patience):
	}
	return v.given.File.Range.Local
}

// startJudging compares a replay with the device in the background, once that has finished and a delay has passed.
func (v *visit) startJudging(delay time.Duration) {
	if v.local != [3]uint64{} {
		return
	}
	described := v.given.File.Dispatch
	v.local = described.Range.Local
	file, err := capture.Open(v.given.File.Path)
	if err != nil {
		v.verdict = check.Judgement{Verdict: session.Unverified, Reason: err.Error()}
		close(v.deviceDone)
		close(v.judged)
		return
	}
	file.Range.Local, file.Variables = described.Range.Local, described.Variables
	v.judging.Go(func() {
		defer close(v.judged)
		defer file.Close()
		closesWithin(v.life.Done(), delay)
		for _, outputs := file.Marks(); outputs == capture.MarkPending && v.life.Err() == nil && !v.deviceLost.Load(); _, outputs = file.Marks() {
			time.Sleep(time.Millisecond)
		}
		close(v.deviceDone)
		_ = file.Attach() // it has had its inputs
		v.verdict = check.Judge(v.life, v.given.Kernel, file)
		v.local = file.Range.Local
		v.side.lock.Lock()
		defer v.side.lock.Unlock()
		if v.verdict.Unfused || v.verdict.Flushed {
			v.side.habits[file.Device.Name] = v.verdict
		}
	})
}

func (v *visit) close() {
	v.end()
	v.judging.Wait()
	v.mu.Lock()
	defer v.mu.Unlock()
	if replay := v.current.Swap(nil); replay != nil {
		replay.Close()
	}
	close(v.left)
}

// do works on the replay. A fault of ours in it must not take the program along.
func (v *visit) do(work func(*kernel.Replay) error) (err error) {
	if v == nil {
		return ErrNotInKernel
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the kernel debugger failed: %v; continuing leaves the dispatch", cause)
		}
	}()
	if replay := v.current.Load(); replay != nil {
		return work(replay)
	}
	return ErrNotInKernel
}

// look is do for what must not wait for a move.
func (v *visit) look(work func(*kernel.Replay) error) error {
	if v != nil && v.moving.Load() {
		return host.ErrRunning
	}
	return v.do(work)
}

func (v *visit) variablesAfter() (variables map[string][]byte, err error) {
	err = v.do(func(r *kernel.Replay) error {
		variables, err = r.VariablesAfter(v.life)
		return err
	})
	return variables, err
}

// Verdict is how the replay of the dispatch at hand compares with the device.
type Verdict struct {
	// Word is empty while the device, or the comparison, has not finished.
	Word   session.Verdict
	Reason string
}

func (v Verdict) String() string {
	switch {
	case v.Word == "":
		return "not known yet"
	case v.Word == session.Match:
		return "match, the device gave the same bits"
	case v.Reason == "":
		return string(v.Word)
	}
	return fmt.Sprintf("%s, %s", v.Word, v.Reason)
}

func (v *visit) verdictSoFar() Verdict {
	replay := v.current.Load()
	switch {
	case replay != nil && replay.IsEdited():
		return Verdict{session.Unverified, "the device ran the kernel before it was edited"}
	case !isClosed(v.judged):
		return Verdict{}
	case (v.verdict.Unfused && !v.given.Unfused || v.verdict.Flushed && !v.given.Flushed) && v.verdict.Verdict == session.Match:
		return Verdict{session.Close, "the device rounds a*b+c twice or takes denormal numbers for 0, and this replay does not, so last digits may differ"}
	case v.local != v.given.File.Range.Local && v.given.Kernel.Groups:
		return Verdict{session.Differs, "the driver chose work-groups of " + kernel.ID(v.local, v.given.File.Range.Dimensions) + ", and this replay has others"}
	}
	return Verdict{v.verdict.Verdict, v.sources.Load().withUsersPlaces(v.verdict.Reason)}
}

// awaitVerdict waits for a while at most.
func (v *visit) awaitVerdict(patience time.Duration) Verdict {
	select {
	case <-v.judged:
	case <-v.ctx().Done():
	case <-time.After(patience):
	}
	return v.verdictSoFar()
}
