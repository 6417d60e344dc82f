package trace

import (
	"cmp"
	"math"
	"slices"
)

// own returns the process's own record of what a handle stands for now, or nil. A forked child counts the
// references to what it has inherited apart from its parent.
func (p *Process) own(handle uint64) *Object {
	if len(p.handles[handle]) == 0 {
		inherited := p.ObjectAt(handle, math.MaxInt64)
		if inherited.Kind == NoObject {
			return nil
		}
		p.handles[handle] = []Object{inherited}
	}
	history := p.handles[handle]
	return &history[len(history)-1]
}

// count applies a retain or a release, or with -1 takes it back.
func (f *frame) count(sign int32) {
	if f.role == releases {
		sign = -sign
	}
	if f.counted != nil {
		f.counted.References += sign
	}
}

// LiveObject is an object to which the program holds a reference.
type LiveObject struct {
	Object
	Handle uint64
	// Site is where the process itself created it.
	Site SiteID
}

// LiveObjects lists what a process holds at the end of the trace, by kind and age. It is right only if every
// retain and release was recorded.
func (p *Process) LiveObjects() (live []LiveObject) {
	seen := map[uint64]bool{}
	for ancestor := p; ancestor != nil; ancestor = ancestor.parent {
		for handle := range ancestor.handles {
			if o := p.ObjectAt(handle, math.MaxInt64); o.Kind > DeviceObject && o.References > 0 && !seen[handle] {
				seen[handle], live = true, append(live, LiveObject{o, handle, p.creators[handle]})
			}
		}
	}
	slices.SortFunc(live, func(a, b LiveObject) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Index, b.Index)) })
	return live
}

// ProcessWith returns the newest image of the process with a number, or nil if that has recorded nothing.
func (t *Trace) ProcessWith(pid int) *Process {
	for _, p := range slices.Backward(t.Processes) {
		if int(p.file.PID) == pid {
			return p
		}
	}
	return nil
}

// ThreadWith returns the thread with a number, or nil. The process may be nil.
func (p *Process) ThreadWith(tid int) *Thread {
	if p != nil {
		for _, th := range slices.Backward(p.Threads) {
			if int(th.TID) == tid {
				return th
			}
		}
	}
	return nil
}

// Unfinished returns up to limit of the oldest commands of a process that have not been seen to end.
func (t *Trace) Unfinished(p *Process, limit int) (commands []CommandID) {
	for id := CommandID(0); int(id) < t.CommandCount() && len(commands) < limit; id++ {
		if c := t.Command(id); c.State == Pending && t.QueueOf(c).Device.Process == p {
			commands = append(commands, id)
		}
	}
	return commands
}

// CurrentArguments returns, for each argument, the call that has last set it, or the zero Event.
func (k *Kernel) CurrentArguments() []Event {
	calls := make([]Event, max(k.Arguments, len(k.values)))
	for i, value := range k.values {
		calls[i] = value.current
	}
	return calls
}

// OpenBuild returns the build that a thread is in, or nil, with its program if that exists yet.
func (t *Trace) OpenBuild(th *Thread) (*Build, *Program) {
	for _, f := range th.reader.frames {
		if f.role == makesObjects && f.build != nil {
			return f.build, t.programAt(th.Process, f.call.Value("program"))
		}
	}
	return nil, nil
}

// OpenDispatches returns the kernels that a process's threads are enqueuing. A device may have started on them.
func (t *Trace) OpenDispatches(p *Process) (kernels []*Kernel) {
	for _, th := range p.Threads {
		for _, f := range th.reader.frames {
			if kindOfFunction[f.function.ID] == Dispatch {
				kernel, _ := t.kernelAt(p, f.call.Value("kernel"))
				kernels = append(kernels, kernel)
			}
		}
	}
	return kernels
}
