// Package dispatch gathers all that is known of each kernel dispatch, as a trace is read.
package dispatch

import (
	"slices"

	"clscope/opencl/api"
	"clscope/profiler/trace"
)

// Dispatch is one launch of a kernel.
type Dispatch struct {
	ID     trace.CommandID
	Name   string
	Kernel *trace.Kernel // nil if its creation is not in the trace
	// KernelNumber counts the kernel objects from 1, and CallIndex the thread's calls but polls from 0.
	KernelNumber, CallIndex int
	Thread                  *trace.Thread
	Device                  *trace.Device
	// Dimensions that are not used, and a local size left to the driver, are 0.
	Global, Local [3]uint64
	// LocalArguments is the local memory that its arguments ask for.
	LocalArguments uint64
	Timed          bool
	Duration       int64
	Figures        []trace.Figure

	ended bool
}

// Product returns the work-items in a size, which is 0 for none.
func Product(size [3]uint64) uint64 { return size[0] * max(size[1], 1) * max(size[2], 1) }

// Figure returns the first of some figures that an imported file gave.
func (d *Dispatch) Figure(names ...string) (float64, bool) {
	for _, f := range d.Figures {
		if slices.Contains(names, f.Name) {
			return f.Value, true
		}
	}
	return 0, false
}

type walker struct {
	trace   *trace.Trace
	visit   func(*Dispatch)
	calls   map[*trace.Thread]*int
	local   map[*trace.Kernel][]uint64 // by argument
	waiting []*Dispatch                // oldest first
	byID    map[trace.CommandID]*Dispatch
}

// maxArguments bounds what a damaged record can ask for.
const maxArguments = 4096

var (
	clSetKernelArg = api.ByName("clSetKernelArg")
	clGetEventInfo = api.ByName("clGetEventInfo")
)

// Observer returns one that visits each dispatch once it has ended, in the order of the enqueue calls.
func Observer(t *trace.Trace, visit func(*Dispatch)) trace.Observer {
	w := &walker{t, visit, map[*trace.Thread]*int{}, map[*trace.Kernel][]uint64{}, nil, map[trace.CommandID]*Dispatch{}}
	return trace.Observer{EveryCall: true, Returned: w.returned, Ended: w.ended, Cloned: w.cloned, Figures: func(id trace.CommandID, figures []trace.Figure) {
		if d := w.byID[id]; d != nil {
			d.Figures = figures
		}
	}}
}

func (w *walker) returned(r *trace.Return) {
	calls, p := w.calls[r.Thread], r.Thread.Process
	if calls == nil {
		calls = new(int)
		w.calls[r.Thread] = calls
	}
	if r.Function != clGetEventInfo {
		*calls++
	}
	switch {
	case r.Status != 0:
	case r.Function == clSetKernelArg:
		w.setArgument(p, r)
	case r.Dropped.Kind == trace.KernelObject:
		delete(w.local, w.trace.Kernel(r.Dropped))
	case r.Command != nil && w.trace.GroupOf(r.Command).Kind == trace.Dispatch:
		d := &Dispatch{
			ID: r.CommandID, Name: w.trace.GroupOf(r.Command).Name, Kernel: w.trace.KernelOf(r.Command), CallIndex: *calls - 1, Thread: r.Thread,
			KernelNumber: int(p.ObjectAt(r.Call.Value("kernel"), r.End).Index) + 1, Device: w.trace.QueueOf(r.Command).Device,
		}
		d.Global, d.Local = Sizes(r)
		for _, size := range w.local[d.Kernel] {
			d.LocalArguments += size
		}
		w.waiting, w.byID[d.ID] = append(w.waiting, d), d
	}
}

// Sizes returns the global and local size that a call has dispatched.
func Sizes(r *trace.Return) (global, local [3]uint64) {
	if r.Function.Index("global_work_size") < 0 {
		return [3]uint64{1}, [3]uint64{1}
	}
	return r.Thread.Process.Sizes(r.Call.Pointee("global_work_size")), r.Thread.Process.Sizes(r.Call.Pointee("local_work_size"))
}

// setArgument takes an argument without a value for local memory. A NULL buffer looks the same, and adds a word.
func (w *walker) setArgument(p *trace.Process, r *trace.Return) {
	handle, index, size, value := r.Call.Values[0], r.Call.Values[1], r.Call.Values[2], r.Call.Values[3]
	if value != 0 && len(w.local) == 0 || index >= maxArguments {
		return
	} else if value != 0 {
		size = 0
	}
	kernel := w.trace.Kernel(p.ObjectAt(handle, r.Start))
	sizes := w.local[kernel]
	if missing := int(index) + 1 - len(sizes); missing > 0 && size > 0 {
		sizes = append(sizes, make([]uint64, missing)...)
		w.local[kernel] = sizes
	}
	if int(index) < len(sizes) {
		sizes[index] = size
	}
}

func (w *walker) cloned(original, clone *trace.Kernel) {
	if sizes := w.local[original]; sizes != nil {
		w.local[clone] = slices.Clone(sizes)
	}
}

func (w *walker) ended(e *trace.Ended) {
	d := w.byID[e.ID]
	if d == nil {
		return
	}
	delete(w.byID, e.ID)
	d.ended, d.Timed, d.Duration = true, e.State == trace.Timed, e.Duration()
	for len(w.waiting) > 0 && w.waiting[0].ended {
		w.visit(w.waiting[0])
		w.waiting = w.waiting[1:]
	}
}
