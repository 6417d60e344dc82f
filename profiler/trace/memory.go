package trace

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/stream"
)

// Allocation is a block of shared virtual memory, or of Intel's unified memory.
type Allocation struct {
	Object
	Bytes uint64
	Site  SiteID
}

func allocates(f *api.Function) bool {
	return f.Returns == "pointer" && strings.Contains(f.Name, "Alloc")
}

func frees(f *api.Function) bool { return strings.Contains(f.Name, "Free") }

var allocators, freers = func() (allocators, freers [api.FunctionLimit]bool) {
	for _, f := range api.Functions {
		allocators[f.ID], freers[f.ID] = allocates(&f), frees(&f)
	}
	return allocators, freers
}()

func (t *Trace) followAllocations(p *Process, call *stream.Call, now int64) {
	if allocators[call.Function.ID] && call.Result != 0 {
		p.allocations[call.Result] = Allocation{t.newObject(NoObject, 0, now), call.Value("size"), t.loader.maker.site}
		t.changeMemory(p, int64(call.Value("size")), now)
	} else if freers[call.Function.ID] {
		for _, address := range append(p.words(call.Pointee("svm_pointers")), call.Value("svm_pointer", "ptr")) {
			t.free(p, p.allocations[address].Bytes, now)
			delete(p.allocations, address)
		}
	}
}

// Allocations lists the blocks that a process has not freed, oldest first.
func (p *Process) Allocations() []Allocation {
	return slices.SortedFunc(maps.Values(p.allocations), func(a, b Allocation) int { return cmp.Compare(a.since, b.since) })
}

// Created reports whether the process itself created an object, by a call that is in the trace.
func (t *Trace) Created(p *Process, o Object) bool {
	return o.maker != 0 && t.loader.threads[o.thread].Process == p
}

// Bytes returns the size of a buffer or image, which is 0 for a view of another and for any other object.
func (t *Trace) Bytes(o Object) uint64 {
	if o.Kind != MemoryObject || t.objects.memory.at(o.Index).parent >= 0 {
		return 0
	}
	return t.objects.memory.at(o.Index).size
}

// drop follows the release of an object's last reference. A buffer lasts until its views have gone too.
func (t *Trace) drop(p *Process, o Object, now int64) {
	if t.loader.returned.Dropped = o; o.Kind != MemoryObject || t.loader.threads[o.thread].Process != p {
		return
	}
	for m := t.objects.memory.at(o.Index); ; m = t.objects.memory.at(uint32(m.parent)) {
		if m.holds--; m.holds != 0 {
			return
		} else if m.parent < 0 {
			t.free(p, m.size, now)
			return
		}
	}
}

func (t *Trace) free(p *Process, bytes uint64, now int64) {
	t.loader.returned.Freed += bytes
	t.changeMemory(p, -int64(bytes), now)
}

func (t *Trace) changeMemory(p *Process, bytes, now int64) {
	if bytes = max(bytes, -p.held); bytes == 0 {
		return
	}
	p.held, t.Totals.held = p.held+bytes, t.Totals.held+bytes
	if t.Totals.PeakMemory = max(t.Totals.PeakMemory, t.Totals.held); t.mode == Indexed {
		p.Memory.add(now, p.held)
	}
}

// Curve is a value that changes in steps, from 0.
type Curve struct {
	Peak  int64
	times column[int64]
	// levels[0] has the values, and each further one the highest of fanOut in the one below.
	levels []column[int64]
}

func (c *Curve) add(time, value int64) {
	if n := c.times.length; n > 0 {
		time = max(time, *c.times.at(n - 1))
	}
	c.times.add(time)
	c.Peak = max(c.Peak, value)
	for depth := 0; ; depth++ {
		if depth == len(c.levels) {
			c.levels = append(c.levels, column[int64]{})
		}
		level := &c.levels[depth]
		if level.add(value); level.length%fanOut != 0 {
			return
		}
		for i := level.length - fanOut; i < level.length; i++ {
			value = max(value, *level.at(i))
		}
	}
}

// Highest returns the highest value within a span.
func (c *Curve) Highest(span Span) (highest int64) {
	after := func(time int64) uint32 {
		return uint32(sort.Search(int(c.times.length), func(i int) bool { return *c.times.at(uint32(i)) > time }))
	}
	for depth, first, limit := 0, max(1, after(span.Start))-1, after(span.End); first < limit; depth, first, limit = depth+1, first/fanOut, limit/fanOut {
		for ; first < limit && first%fanOut != 0; first++ {
			highest = max(highest, *c.levels[depth].at(first))
		}
		for ; first < limit && limit%fanOut != 0; limit-- {
			highest = max(highest, *c.levels[depth].at(limit - 1))
		}
	}
	return highest
}

// HeldMemory returns the bytes that the process holds, as far as the trace has been read.
func (p *Process) HeldMemory() int64 { return p.held }
