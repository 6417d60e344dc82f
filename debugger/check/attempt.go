package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"clscope/debugger/check/hazard"
	"clscope/debugger/check/lines"
	"clscope/debugger/engine"
	"clscope/opencl/capture"
	"clscope/session"
)

// attempt is one run of the engine.
type attempt struct {
	choices
	comparison
	seen
	variables map[string][]byte
}

// seen is what the observers of a run have gathered.
type seen struct {
	findings  []session.Finding
	cost      *cost
	unwritten [][]capture.Span
}

func (a attempt) agrees() bool { return a.farViews == 0 }

// boundsAlone is the quickest way to replay.
var boundsAlone = Options{Checks: []string{Bounds}}

// observes reports whether a replay has to do more than that.
func (o Options) observes() bool { return o.hazards() != hazard.Checks{} || o.wants(Lines) }

// watchers are the observers of one run. All but the first may be nil.
type watchers struct {
	hazards *hazard.Watch
	mapped  *mappedWatch
	fills   *fillWatch
	counter *lines.Counter
}

func (r *replay) start(d *capture.Dispatch, memory [][]byte, c choices, wanted Options) (w watchers, e *engine.Execution, err error) {
	options := engine.Options{Unfused: c.unfused, Flushed: c.flushed, Nudge: c.nudge}
	if wanted.wants(Bounds) && hasMappings(d) {
		w.mapped = &mappedWatch{Checker: r.Checker, dispatch: d}
		options.Observers = append(options.Observers, w.mapped.observer())
	}
	if wanted.wants(Uninitialized) {
		if w.fills = newFillWatch(r.kernel, d); w.fills != nil {
			options.Observers = append(options.Observers, w.fills.observer())
		}
	}
	if wanted.wants(Lines) {
		w.counter = lines.NewCounter(d, wanted.Wavefront)
		options.Mode, options.Observers = engine.Traced, append(options.Observers, w.counter.Observer())
	}
	options.Ordered = w.mapped != nil || wanted.observes() && r.habits.ordered[d.Kernel]
	if w.hazards, e, err = hazard.Start(r.kernel.Kernel, d, memory, options, wanted.hazards()); err != nil {
		return w, nil, r.inUsersTerms(d, err)
	}
	if w.mapped != nil {
		w.mapped.execution = e
	}
	if w.counter != nil {
		w.counter.Begin(r.modelOf(e.Graph()).Model)
	}
	return w, e, nil
}

// mayVary reports whether findings depend on how the threads took turns, so that only an ordered run repeats them.
func (r *replay) mayVary(findings []session.Finding) bool {
	return slices.ContainsFunc(findings, func(f session.Finding) bool { return f.Kind == hazard.Race || r.kernel.OrderMatters })
}

var errVariables = errors.New("its program-scope variables are unknown, as an earlier dispatch of the program was not replayed")

// withMemory lends the dispatch as the choices make it, and memory as the kernel found it.
func (r *replay) withMemory(c choices, use func(*capture.Dispatch, [][]byte) error) error {
	d := r.file.Dispatch
	d.Range.Local = c.local
	memory, err := r.file.NewMemory(r.kernel.written(&d))
	if err != nil {
		return err
	}
	defer memory.Free()
	return use(&d, memory.Bytes)
}

// attempt returns the findings even of a run that is cut short.
func (r *replay) attempt(ctx context.Context, c choices, wanted Options) (a attempt, err error) {
	again := false
	err = r.withMemory(c, func(d *capture.Dispatch, memory [][]byte) (err error) {
		var printed []byte
		if a, printed, err = r.observe(ctx, d, memory, c, wanted); err != nil {
			return err
		} else if again = wanted.observes() && !r.habits.ordered[d.Kernel] && r.mayVary(a.findings); again {
			return nil
		} else if r.supply != nil {
			return r.supply(memory, printed)
		}
		a.comparison = compare(d.Allocations, memory, r.kernel.layouts(d), r.leastTolerance())
		return nil
	})
	if again {
		r.habits.ordered[r.file.Kernel] = true
		return r.attempt(ctx, c, wanted)
	}
	return a, err
}

// observe runs a dispatch with the checks, and compares nothing.
func (r *replay) observe(ctx context.Context, d *capture.Dispatch, memory [][]byte, c choices, wanted Options) (a attempt, printed []byte, err error) {
	a.choices = c
	w, e, err := r.start(d, memory, c, wanted)
	if err != nil && wanted.observes() {
		cause := err
		if w, e, err = r.start(d, memory, c, boundsAlone); err == nil {
			r.host.Notify(session.Notice{Cause: fmt.Sprintf("Only the bounds of kernel %s are checked: %v.", d.Kernel, cause)})
		}
	}
	if err != nil {
		return a, nil, err
	} else if r.variablesUnknown && len(e.Result().Variables) > 0 {
		return a, nil, errVariables
	}
	for err = r.finish(ctx, e); err == nil && w.hazards.Unfinished(); {
		err = r.withMemory(c, func(_ *capture.Dispatch, fresh [][]byte) error {
			repeated, err := w.hazards.Repeat(fresh)
			if err != nil {
				return err
			}
			return r.finish(ctx, repeated)
		})
	}
	result := e.Result()
	a.variables = result.Variables
	if wanted.wants(Bounds) {
		a.findings = r.faultFindings(d, w.hazards.OwnFaults(result.Faults))
	}
	if a.findings = append(a.findings, r.hazardFindings(d, w.hazards)...); w.mapped != nil {
		a.findings = append(a.findings, w.mapped.findings...)
	}
	if w.fills != nil && err == nil {
		a.unwritten = w.fills.left()
	}
	if w.counter != nil && err == nil {
		a.cost = &cost{places: r.modelOf(e.Graph()).places}
		a.cost.lines, a.cost.total = w.counter.Counts()
	}
	return a, result.Output, err
}
