package hazard

import (
	"runtime"
	"slices"

	"clscope/debugger/engine"
	"clscope/opencl/capture"
)

// allowance bounds the histories of global memory. A page that does not fit is put off until a further run.
type allowance struct {
	// limit and used are in bytes. garbage is at least what has been let go since the last collection.
	limit, used, garbage int
	// hopeful puts off the pages that several work-items have only read, since most of them are never written.
	hopeful bool
}

// leastAllowance is not worth a further run.
const leastAllowance = 16 << 20

// allowanceFor leaves room for a history of every byte, as long as each has one work-item.
func allowanceFor(d *capture.Dispatch, first bool) allowance {
	const timesBuffers = 4
	a := allowance{limit: leastAllowance, hopeful: first}
	for _, allocation := range d.Allocations {
		a.limit += timesBuffers * int(allocation.Size)
	}
	return a
}

// charge is for a page whose size has changed.
func (a *allowance) charge(p *page) {
	size := p.size()
	a.used, a.garbage = a.used+size-p.charged, a.garbage+p.charged
	p.charged, p.resized = size, false
	if onlyRead := p.sole == nil && !p.met[plainWrite] && !p.met[atomicWrite]; a.used > a.limit || a.hopeful && onlyRead && a.used > leastAllowance {
		a.used, a.garbage = a.used-size, a.garbage+size
		*p = page{granuleBits: p.granuleBits, idle: true, putOff: true, met: p.met}
	}
	// Left to itself, the collector would let the heap double.
	if a.used+a.garbage > a.limit+a.limit/8 {
		runtime.GC()
		a.garbage = 0
	}
}

// isDue reports whether a page has been put off, and has had accesses that could race.
func (p *page) isDue() bool {
	for c := range classes {
		for other := range classes {
			if p != nil && p.putOff && p.met[c] && p.met[other] && c.conflicts(other) {
				return true
			}
		}
	}
	return false
}

// Unfinished reports, after a run, whether the race check has left some memory to Repeat.
func (w *Watch) Unfinished() bool {
	return slices.ContainsFunc(w.histories, func(h history) bool { return slices.ContainsFunc(h.pages, (*page).isDue) })
}

// Repeat starts the dispatch again on memory as the kernel found it, to look for races in what has been put off.
func (w *Watch) Repeat(memory [][]byte) (*engine.Execution, error) {
	done := &page{idle: true}
	for _, h := range w.histories {
		for i, p := range h.pages {
			if p.isDue() {
				h.pages[i] = nil
			} else if p != nil {
				h.pages[i] = done
			}
		}
	}
	w.shadows, w.repeating, w.options.Observers = nil, true, nil
	runtime.GC()
	err := w.start(memory)
	return w.execution, err
}
