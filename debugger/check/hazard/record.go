package hazard

import (
	"math/bits"

	"clscope/debugger/engine"
)

// A record is one access. From the top it has the linear id of the group plus one, that within the group, the number of
// the operation, its class, two flags, and the time. Zero is no access.
type record = uint64

// class is a kind of access. Accesses of one class race with the same others, so two of them can stand for all.
type class uint8

const (
	plainRead class = iota
	plainWrite
	atomicRead
	atomicWrite
	classes
)

func (c class) writes() bool { return c&plainWrite != 0 }

func (c class) conflicts(other class) bool {
	return (c.writes() || other.writes()) && (c < atomicRead || other < atomicRead)
}

func (c class) String() string {
	return [...]string{"read", "write", "atomic read", "atomic update"}[c]
}

// layout places the parts of a record for one dispatch.
type layout struct {
	groupShift, itemShift, numberShift, classShift uint
	timeMask                                       uint64
	// copied marks an asynchronous copy. It makes the time seem later than that of any barrier.
	// updated marks a write whose work-item has read there too, at the same time.
	copied, updated record
	// wholeGroup is the local id that stands for the group. Its copies have those after it.
	wholeGroup uint64
	// kindBits are what the ids leave of 32.
	kindBits int
}

func (w *Watch) layOutRecords() error {
	const minTimeBits, classBits, flagBits = 12, 2, 2
	_, groups := w.execution.Progress()
	l, local := &w.layout, w.dispatch.Range.Local
	l.wholeGroup = local[0] * local[1] * local[2]
	itemBits := bits.Len64(groups) + bits.Len64(l.wholeGroup+uint64(w.execution.Graph().Copies))
	timeBits := 64 - itemBits - bits.Len(uint(len(w.byNumber))) - classBits - flagBits
	if timeBits < minTimeBits {
		return &engine.Unsupported{Construct: "the race check on so many work-items"}
	}
	l.groupShift, l.itemShift, l.kindBits = uint(64-bits.Len64(groups)), uint(64-itemBits), 32-itemBits
	l.classShift, l.numberShift = uint(timeBits+flagBits), uint(timeBits+flagBits+classBits)
	l.timeMask, l.copied, l.updated = 1<<timeBits-1, 1<<timeBits, 2<<timeBits
	w.published, w.globalMessages, w.allowance = publications{}, messages{}, allowanceFor(w.dispatch, !w.repeating)
	return nil
}

func (l *layout) identity(group, local uint64) record {
	return (group+1)<<l.groupShift | local<<l.itemShift
}

func (l *layout) groupIn(r record) uint64 { return r>>l.groupShift - 1 }

func (l *layout) localIn(r record) uint64 { return r & (1<<l.groupShift - 1) >> l.itemShift }

// kindOf leaves out the work-item.
func (l *layout) kindOf(r record) record { return r & (1<<l.itemShift - 1) }

func (l *layout) classIn(r record) class { return class(r>>l.classShift) % classes }

func (w *Watch) operationIn(r record) *operation { return w.byNumber[w.kindOf(r)>>w.numberShift] }

// workItemIn gives the first of its group for a copy.
func (w *Watch) workItemIn(r record) engine.WorkItem {
	if r&w.copied != 0 {
		return w.execution.WorkItem(w.groupIn(r), 0)
	}
	return w.execution.WorkItem(w.groupIn(r), w.localIn(r))
}

// subsume returns one record that races with all that two of one work-item do, or 0 if there is none.
func (l *layout) subsume(earlier, later record) record {
	switch a, b := l.classIn(earlier), l.classIn(later); {
	case a == b && earlier&l.updated == 0:
		return later
	case (earlier^later)&l.timeMask != 0 || a >= atomicRead || b >= atomicRead:
		return 0
	case b == plainWrite:
		return later | l.updated
	}
	return earlier | l.updated
}
