package engine

import (
	"bytes"
	"slices"
	"unsafe"

	"clscope/debugger/engine/alu"
)

// Of the lanes that have parted, those that stand earliest in the code run. The code is laid out so that they then
// catch up with the others wherever their paths meet.

// schedule is where the lanes of a wave stand.
type schedule struct {
	// pc is the next op of the active lanes.
	pc int
	// waiting holds the other lanes, the earliest last.
	waiting []party
	// strands are lanes that have been set aside in a wait.
	strands []strand
	spin
}

// party is lanes that stand at the same op.
type party struct {
	pc    int
	lanes []alu.Lane
}

// newList returns an empty list with room for all lanes. Each list has one owner, who gives it back to freeList.
func (w *wave) newList() []alu.Lane {
	last := len(w.lists) - 1
	if last < 0 {
		return make([]alu.Lane, 0, w.execution.width)
	}
	list := w.lists[last]
	w.lists = w.lists[:last]
	return list
}

func (w *wave) freeList(list []alu.Lane) { w.lists = append(w.lists, list[:0]) }

// merge adds lanes to a list, and frees theirs.
func (w *wave) merge(list, more []alu.Lane) []alu.Lane {
	if list[0] > more[0] {
		list, more = more, list
	}
	first, last, total := int(list[0]), int(max(list[len(list)-1], more[len(more)-1])), len(list)+len(more)
	switch {
	case list[len(list)-1] < more[0]:
		list = append(list, more...)
	case total == last-first+1:
		list = append(list[:0], allLanes[first:last+1]...)
	default:
		marks := w.marks
		for _, lanes := range [2][]alu.Lane{list, more} {
			for _, lane := range lanes {
				marks[lane] = 1
			}
		}
		list = list[:total]
		kept := 0
		for i, mark := range marks[first : last+1] {
			list[kept] = alu.Lane(first + i)
			kept += int(mark)
		}
		clear(marks[first : last+1])
	}
	w.freeList(more)
	return list
}

// park leaves lanes at an op.
func (w *wave) park(pc int, lanes []alu.Lane) {
	i := len(w.waiting)
	for i > 0 && w.waiting[i-1].pc < pc {
		i--
	}
	if i > 0 && w.waiting[i-1].pc == pc {
		w.waiting[i-1].lanes = w.merge(w.waiting[i-1].lanes, lanes)
		return
	}
	w.waiting = append(w.waiting, party{})
	for j := len(w.waiting) - 1; j > i; j-- {
		w.waiting[j] = w.waiting[j-1]
	}
	w.waiting[i] = party{pc, lanes}
}

// resume makes the earliest lanes active.
func (w *wave) resume() {
	if len(w.waiting) == 0 && !w.resumeStrand() {
		w.state = ended
		return
	}
	last := len(w.waiting) - 1
	w.pc = w.waiting[last].pc
	w.Activate(w.waiting[last].lanes)
	w.waiting = w.waiting[:last]
}

// meets reports whether other lanes wait at an op or before it.
func (w *wave) meets(pc int) bool { return len(w.waiting) > 0 && w.waiting[len(w.waiting)-1].pc <= pc }

// goTo moves all active lanes. In every iteration of every loop, it looks for a request to stop.
func (w *wave) goTo(pc int) {
	if pc < w.pc && w.execution.stop.Load() {
		w.state = paused
	}
	if w.meets(pc) {
		w.park(pc, w.Lanes)
		w.resume()
		return
	}
	w.pc = pc
}

func (w *wave) finish(*op) {
	w.freeList(w.Lanes)
	w.resume()
}

func (w *wave) jump(o *op) { w.goTo(o.Targets[0]) }

func (w *wave) branch(o *op) {
	truths, lanes := alu.Column[uint8](w.Frame, o.A), w.Lanes
	if span := truths[lanes[0] : int(lanes[len(lanes)-1])+1]; o.together || len(lanes) == 1 || len(span) == len(lanes) && allEqual(span) {
		w.goTo(o.ways[truths[lanes[0]&o.A.Mask]&1].pc)
		return
	}
	others := w.newList()[:len(lanes)]
	taken := partition(lanes, others, truths)
	switch {
	case taken == len(lanes):
		w.freeList(others)
		w.goTo(o.Targets[0])
	case taken == 0:
		w.freeList(lanes)
		w.Activate(others)
		w.goTo(o.Targets[1])
	default:
		w.park(o.Targets[1], others[:len(lanes)-taken])
		w.Activate(lanes[:taken])
		w.goTo(o.Targets[0])
	}
}

func allEqual(truths []uint8) bool { return bytes.Equal(truths[1:], truths[:len(truths)-1]) }

// partition keeps in the list the lanes that are true, and moves the rest to others. It does not branch on the data.
func partition(lanes, others []alu.Lane, truths *[alu.MaxLanes]uint8) (taken int) {
	yes, no := unsafe.Pointer(&lanes[0]), unsafe.Pointer(&others[:len(lanes)][0])
	_ = truths[0]
	for i, lane := range lanes {
		// Neither index can pass i.
		*(*alu.Lane)(unsafe.Add(yes, laneSize*taken)), *(*alu.Lane)(unsafe.Add(no, laneSize*(i-taken))) = lane, lane
		taken += int(truths[lane] & 1)
	}
	return taken
}

func (w *wave) choose(o *op) {
	if o.A.Uniform() {
		w.goTo(o.Targets[o.cases.find(w.Get(o.A, 0))])
		return
	}
	lists := slices.Grow(w.byCase[:0], len(o.Targets))[:len(o.Targets)]
	for _, lane := range w.Lanes {
		i := o.cases.find(w.Get(o.A, lane))
		if lists[i] == nil {
			lists[i] = w.newList()
		}
		lists[i] = append(lists[i], lane)
	}
	for i, lanes := range slices.Backward(lists) {
		if lanes != nil {
			w.park(o.Targets[i], lanes)
			lists[i] = nil
		}
	}
	w.byCase = lists
	w.finish(o)
	if w.execution.stop.Load() {
		w.state = paused
	}
}

// cases gives the successor of a switch for each value. A table spares the small values the map.
type cases struct {
	small [256]int32
	all   map[uint64]int
}

func newCases(all map[uint64]int) *cases {
	c := &cases{all: all}
	for value := range c.small {
		c.small[value] = int32(all[uint64(value)])
	}
	return c
}

func (c *cases) find(value uint64) int {
	if value < uint64(len(c.small)) {
		return int(c.small[value])
	}
	return c.all[value]
}
