package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"clscope/debugger/check/hazard"
	"clscope/debugger/engine"
	"clscope/opencl/capture"
	"clscope/opencl/mirror"
	"clscope/session"
)

// guessingTime bounds the further replays that look for the driver's size of a group.
const guessingTime = 10 * time.Second

// choices are what a driver is free to decide, and does not tell.
type choices struct {
	local [3]uint64
	arithmetic
}

type arithmetic struct {
	// unfused rounds a*b+c twice, and flushed takes denormal floats for zeros.
	unfused, flushed bool
	nudge            int
}

// habits are the choices with which replays last agreed with a device, which are tried first.
type habits struct {
	arithmetic map[string]arithmetic // by device
	local      map[rangeKey][3]uint64
	// ordered names the kernels that run on one thread, since their findings would else vary.
	ordered map[string]bool
}

type rangeKey struct {
	device string
	global [3]uint64
}

func newHabits() habits {
	return habits{map[string]arithmetic{}, map[rangeKey][3]uint64{}, map[string]bool{}}
}

// replay judges one capture.
type replay struct {
	*Checker
	kernel kernel
	models models
	file   *capture.File
	// supply takes the results of a dispatch that the device does not run.
	supply           func(memory [][]byte, printed []byte) error
	variablesUnknown bool
	// These are what the replay leaves for later ones: the program's variables, and what is still unwritten.
	variables map[string][]byte
	unwritten [][]capture.Span

	started   time.Time
	execution atomic.Pointer[engine.Execution]
}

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

func (r *replay) guessesGroups() bool { return r.file.Range.LocalGuessed && r.kernel.Groups }

// alternatives lists the other choices that the driver may have made.
func (r *replay) alternatives(first choices) (all []choices) {
	if !r.kernel.OrderMatters {
		all = append(all, choices{first.local, arithmetic{unfused: !first.unfused, flushed: first.flushed}})
		for _, unfused := range []bool{first.unfused, !first.unfused} {
			if r.mayFlush() {
				all = append(all, choices{first.local, arithmetic{unfused: unfused, flushed: !first.flushed}})
			}
		}
	}
	if r.guessesGroups() {
		for _, local := range groupGuesses(r.file.Range.Global, r.file.Device) {
			if local != first.local {
				all = append(all, choices{local, first.arithmetic})
			}
		}
	}
	return all
}

// spoilsResults is false for the faults that most devices carry out as the engine does.
func spoilsResults(f session.Finding) bool {
	return !slices.Contains([]string{hazard.Misaligned, hazard.ReadOnly, hazard.WriteOnly, mappedBuffer}, f.Kind)
}

// search returns an attempt that agrees with the device, if there is one, and else the first.
func (r *replay) search(ctx context.Context) (attempt, error) {
	key := rangeKey{r.file.Device.Name, r.file.Range.Global}
	usual := choices{r.file.Range.Local, r.habits.arithmetic[key.device]}
	// Flushing takes time and seldom shows, so it waits for a difference if there is a device to compare with.
	usual.flushed = (usual.flushed || r.supply != nil) && r.mayFlush()
	if local, known := r.habits.local[key]; known && r.guessesGroups() {
		usual.local = local
	}
	first, err := r.attempt(ctx, usual, r.options)
	if err != nil || first.agrees() || (slices.ContainsFunc(first.findings, spoilsResults) && !r.guessesGroups()) {
		return first, err
	}
	deadline := time.Now().Add(guessingTime)
	for _, c := range r.alternatives(usual) {
		if c.local != usual.local && time.Now().After(deadline) {
			break
		} else if other, err := r.attempt(ctx, c, boundsAlone); err == nil && other.agrees() {
			if r.habits.arithmetic[key.device] = c.arithmetic; r.guessesGroups() {
				r.habits.local[key] = c.local
			}
			if r.options.observes() && c.local != usual.local {
				return r.attempt(ctx, c, r.options)
			} else if c.local == usual.local {
				// Other roundings may have led to other stores.
				other.findings, other.cost = first.findings, first.cost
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
	o = r.verdictOn(ctx, a)
	o.findings, o.cost, o.arithmetic = a.findings, a.cost, a.arithmetic
	// A device that has taken another way may have written more.
	if a.agrees() && (!r.kernel.OrderMatters || r.supply != nil) {
		r.unwritten = a.unwritten
	}
	return o
}
