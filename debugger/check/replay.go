package check

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"clscope/debugger/engine"
	"clscope/opencl/api"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/opencl/mirror"
	"clscope/session"
)

// guessingTime bounds the further replays that look for the driver's size of a group.
const guessingTime = 10 * time.Second

// choices are what a driver is free to decide, and does not tell.
type choices struct {
	local [3]uint64
	// unfused rounds a*b+c twice.
	unfused bool
}

// habits are the choices with which replays last agreed with a device, which are tried first.
type habits struct {
	unfused map[string]bool // by device
	local   map[rangeKey][3]uint64
}

type rangeKey struct {
	device string
	global [3]uint64
}

func newHabits() habits { return habits{map[string]bool{}, map[rangeKey][3]uint64{}} }

// replay judges one capture.
type replay struct {
	*Checker
	kernel kernel
	file   *capture.File
	// supply takes the results of a dispatch that the device does not run.
	supply func(memory [][]byte, printed []byte) error
	// variables are the program's, after the replay.
	variables        map[string][]byte
	variablesUnknown bool

	started   time.Time
	execution atomic.Pointer[engine.Execution]
}

// attempt is one run of the engine.
type attempt struct {
	choices
	comparison
	findings  []finding
	variables map[string][]byte
}

func (a attempt) agrees() bool { return a.farViews == 0 }

// Progress describes the replay that is running.
type Progress struct {
	Dispatch         uint64
	Kernel           string
	Groups, Finished uint64
	Elapsed          time.Duration
}

// Progress returns false between replays.
func (c *Checker) Progress() (Progress, bool) {
	r := c.current.Load()
	if r == nil || r.execution.Load() == nil {
		return Progress{}, false
	}
	finished, groups := r.execution.Load().Progress()
	return Progress{r.file.Number, r.file.Kernel, groups, finished, time.Since(r.started)}, true
}

// finish runs an execution to its end, unless it makes no progress.
func (r *replay) finish(ctx context.Context, e *engine.Execution) error {
	r.execution.Store(e)
	patience := cmp.Or(r.options.Patience, DefaultPatience)
	const turns = 4
	for last, idle := uint64(0), 0; idle < turns; idle++ {
		turn, cancel := context.WithTimeout(ctx, patience/turns)
		done, err := e.Continue(turn)
		cancel()
		if ctx.Err() != nil {
			return mirror.ErrCancelled
		} else if done || !errors.Is(err, context.DeadlineExceeded) {
			return err
		} else if finished, _ := e.Progress(); finished != last {
			last, idle = finished, -1
		}
	}
	return fmt.Errorf("no work-group finished within %v; the kernel may never end, or else raise --time-limit", patience)
}

var errVariables = errors.New("its program-scope variables are unknown, as an earlier dispatch of the program was not replayed")

func (r *replay) attempt(ctx context.Context, c choices) (a attempt, err error) {
	d := r.file.Dispatch
	d.Range.Local, a.choices = c.local, c
	memory, err := r.file.NewMemory(r.kernel.written(&d))
	if err != nil {
		return a, err
	}
	defer memory.Free()
	e, err := r.kernel.Start(&d, memory.Bytes, engine.Options{Unfused: c.unfused})
	if err != nil {
		return a, r.inUsersTerms(&d, err)
	} else if r.variablesUnknown && len(e.Result().Variables) > 0 {
		return a, errVariables
	}
	err = r.finish(ctx, e)
	result := e.Result()
	if a.findings, a.variables = r.findingsOf(&d, result.Faults), result.Variables; err != nil {
		return a, err
	} else if r.supply != nil {
		return a, r.supply(memory.Bytes, result.Output)
	}
	a.comparison = compare(d.Allocations, memory.Bytes, r.kernel.layouts(&d), r.leastTolerance())
	return a, nil
}

func (r *replay) leastTolerance() tolerance {
	relaxed := func(unit capture.Unit) bool {
		options, _ := clang.ReadOptions(unit, r.file.Device) // it has compiled
		return options.RelaxedMath
	}
	switch {
	case mayFilter(&r.file.Dispatch):
		return filterTolerance
	case r.kernel.NativeMaths || slices.ContainsFunc(r.file.Program.Units, relaxed):
		return roughTolerance
	}
	return tolerance{}
}

// mayFilter reports whether a dispatch has an image, and a linear sampler among its arguments or in its source.
func mayFilter(d *capture.Dispatch) bool {
	isImage := func(a capture.Argument) bool { return a.Memory != nil && a.Memory.Image != nil }
	isLinear := func(a capture.Argument) bool {
		return a.Sampler != nil && int64(a.Sampler.Filter) == api.Value("CL_FILTER_LINEAR")
	}
	namesLinear := func(text []byte) bool { return bytes.Contains(text, []byte("CLK_FILTER_LINEAR")) }
	return slices.ContainsFunc(d.Arguments, isImage) && (slices.ContainsFunc(d.Arguments, isLinear) || slices.ContainsFunc(d.Program.Units, func(u capture.Unit) bool {
		return namesLinear(u.Source) || slices.ContainsFunc(slices.Collect(maps.Values(u.Files)), namesLinear)
	}))
}

func (r *replay) guessesGroups() bool { return r.file.Range.LocalGuessed && r.kernel.Groups }

// alternatives lists the other choices that the driver may have made.
func (r *replay) alternatives(first choices) (all []choices) {
	if !r.kernel.OrderMatters {
		all = append(all, choices{first.local, !first.unfused})
	}
	if r.guessesGroups() {
		for _, local := range groupGuesses(r.file.Range.Global, r.file.Device) {
			if local != first.local {
				all = append(all, choices{local, first.unfused})
			}
		}
	}
	return all
}

// search returns an attempt that agrees with the device, if there is one, and else the first.
func (r *replay) search(ctx context.Context) (attempt, error) {
	key := rangeKey{r.file.Device.Name, r.file.Range.Global}
	usual := choices{r.file.Range.Local, r.habits.unfused[key.device]}
	if local, known := r.habits.local[key]; known && r.guessesGroups() {
		usual.local = local
	}
	first, err := r.attempt(ctx, usual)
	if err != nil || first.agrees() || (len(first.findings) > 0 && !r.guessesGroups()) {
		return first, err
	}
	deadline := time.Now().Add(guessingTime)
	for _, c := range r.alternatives(usual) {
		if c.local != usual.local && time.Now().After(deadline) {
			break
		} else if other, err := r.attempt(ctx, c); err == nil && other.agrees() {
			if r.habits.unfused[key.device] = c.unfused; r.guessesGroups() {
				r.habits.local[key] = c.local
			}
			return other, nil
		} else if ctx.Err() != nil {
			return first, mirror.ErrCancelled
		}
	}
	return first, nil
}

func (r *replay) judge(ctx context.Context) (o outcome) {
	// A held dispatch still has to reach the device.
	defer func() {
		if failure := recover(); failure != nil {
			o = outcome{verdict: session.Skipped, reason: fmt.Sprintf("clscope failed: %v", failure), telling: true}
		}
	}()
	r.started = time.Now()
	r.current.Store(r)
	defer r.current.Store(nil)
	a, err := r.search(ctx)
	if err != nil {
		// What was cut short can be replayed later, from its file.
		return outcome{verdict: session.Skipped, reason: err.Error(), findings: a.findings, telling: !errors.Is(err, errVariables)}
	}
	r.file.Range.Local, r.variables = a.local, a.variables
	o = r.verdictOn(a)
	o.findings, o.unfused = a.findings, a.unfused
	return o
}

func (r *replay) verdictOn(a attempt) outcome {
	reason := a.far.first
	if a.farViews > 1 {
		reason += fmt.Sprintf("; %s too", english.Plural(a.farViews-1, "other argument differs", "other arguments differ"))
	}
	switch {
	case r.supply != nil:
		return outcome{verdict: session.Unverified, reason: "the program got the replay's results, and the device did not run the kernel"}
	case !r.file.DeviceFinished:
		return outcome{verdict: session.Unverified, reason: "the device gave no result: the kernel failed, or the program ended first", telling: true}
	case a.agrees() && a.near.count == 0:
		return outcome{verdict: session.Match}
	case a.agrees():
		return outcome{verdict: session.Close, reason: a.near.first}
	case len(a.findings) > 0:
		return outcome{verdict: session.Differs, reason: reason + "; the kernel's faults can explain that", telling: true}
	case r.kernel.OrderMatters:
		return outcome{verdict: session.OrderDependent, reason: reason + "; the kernel's atomic operations can happen in any order"}
	case r.file.Overlapped && a.onlyUntouched:
		return outcome{verdict: session.OrderDependent, reason: reason + "; another dispatch may have written there at the same time"}
	case r.guessesGroups():
		return outcome{verdict: session.Unverified, reason: reason + "; the driver chose the size of a work-group, and none that was tried agrees", telling: true}
	}
	return outcome{verdict: session.Differs, reason: reason, telling: true}
}
