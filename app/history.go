package app

import (
	"context"
	"errors"
	"slices"
	"sync"

	"clscope/debugger/symbols"
	"clscope/profiler/describe"
	"clscope/profiler/trace"
	"clscope/session"
)

// history is the trace of a run under the debugger, which is read on only when somebody asks.
type history struct {
	mu      sync.Mutex
	dir     session.Dir
	trace   *trace.Trace
	current bool
	closed  bool
}

func (h *history) outdate() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.current = false
}

func (h *history) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed = true; h.trace != nil {
		h.trace.Close()
	}
}

// read gives use a nil process for one that has made no call yet.
func (h *history) read(pid int, use func(*trace.Trace, *describe.Describer, *trace.Process)) (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return ErrNotRunning
	} else if h.trace == nil {
		h.trace, err = trace.Open(h.dir, trace.Indexed)
	}
	if err == nil && !h.current {
		err = h.trace.Refresh(context.Background(), nil)
	}
	if h.current = err == nil; h.current {
		use(h.trace, describe.New(h.trace), h.trace.ProcessWith(pid))
	}
	return err
}

// readHistory reads the trace of the selected process.
func (d *Debugger) readHistory(use func(*trace.Trace, *describe.Describer, *trace.Process)) error {
	r := d.run()
	thread, _, err := r.selection()
	if err != nil {
		return err
	} else if r.attachTo != 0 {
		return errors.New("the calls of a process that clscope did not start are not recorded")
	}
	return r.history.read(thread.PID, use)
}

// LastCalls describes the selected process's newest OpenCL calls, oldest first.
func (d *Debugger) LastCalls(limit int) (lines []string, err error) {
	err = d.readHistory(func(t *trace.Trace, describer *describe.Describer, p *trace.Process) {
		for _, id := range describer.LastCalls(limit, func(id trace.CallID) bool { return t.ThreadOf(id).Process == p }) {
			lines = append(lines, describer.CallLine(id))
		}
	})
	return lines, err
}

// Object is an OpenCL object that the program holds.
type Object struct {
	trace.LiveObject
	Name string
}

// Objects lists the selected process's objects, by kind and age.
func (d *Debugger) Objects() (objects []Object, err error) {
	err = d.readHistory(func(t *trace.Trace, _ *describe.Describer, p *trace.Process) {
		for _, o := range p.LiveObjects() {
			objects = append(objects, Object{o, t.ObjectName(o.Object)})
		}
	})
	return objects, err
}

// ObjectDetails is all that is known of an object.
type ObjectDetails struct {
	describe.Details
	// Sites is the stack of the call that created it, and Creator the user's own frame in that.
	Sites   []CallSite
	Creator CallSite
}

// DescribeObjects describes some of the objects that Objects has listed.
func (d *Debugger) DescribeObjects(objects []Object) (all []ObjectDetails, err error) {
	err = d.readHistory(func(_ *trace.Trace, describer *describe.Describer, _ *trace.Process) {
		for _, o := range objects {
			details := ObjectDetails{Details: describer.Object(o.LiveObject)}
			if details.Sites = d.app.CallSites(details.Stack); len(details.Sites) > 0 {
				own := slices.IndexFunc(details.Sites, func(s CallSite) bool { return s.File != "" && !symbols.IsSystem(s.File) })
				details.Creator = details.Sites[max(0, own)]
			}
			all = append(all, details)
		}
	})
	return all, err
}
