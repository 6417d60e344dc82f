package hazard

import (
	"math"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
)

// An access is published by a fence and then an atomic write, of its own work-item or after a barrier of another in its
// group. It comes before those of a work-item that has acquired that variable: by using the result of an atomic on it,
// or on one that was written by who had acquired it, or by passing a barrier with one that has.

// variables is a set of atomic variables: those in local memory in the low half, and the others in the high one.
// Many share a bit, which errs towards silence.
type variables uint64

const (
	variableBits = 32
	// variableModulus is a prime, so that variables with a power of two between them get different bits.
	variableModulus = 31
)

// variableOf returns the bit of the one that a lane of that index accesses.
func variableOf(r *engine.Reach, i int) int {
	const wordSize, storeSpacing = 4, 11
	m, owner := memoryOf(r.Region.Space), r.Store
	if m == localMemory {
		owner = r.Area
	}
	return m*variableBits + int((addressOf(r, i)/wordSize+uint64(owner)*storeSpacing)%variableModulus)
}

// messages holds, for each variable of one memory, what is acquired by reading it.
type messages [variableBits]variables

// release says that what a work-item did before those times is published within its group, through those variables.
type release struct {
	times   [memories]uint64
	through variables
}

// publication is a release to other groups, which only global memory can carry.
type publication struct{ time, through uint32 }

// publications are by the top of a work-item's records. One page serves many.
type publications map[uint64]*[1 << publicationBits]publication

const publicationBits = 10

// covers reports whether a work-item has published what it did at a time through one of some variables.
func (p publications) covers(item, time uint64, acquired variables) bool {
	page := p[item>>publicationBits]
	if page == nil {
		return false
	}
	own := page[item%(1<<publicationBits)]
	return time < uint64(own.time) && own.through&uint32(acquired>>variableBits) != 0
}

func (p publications) add(item, time uint64, through variables) {
	page := p[item>>publicationBits]
	if page == nil {
		page = new([1 << publicationBits]publication)
		p[item>>publicationBits] = page
	}
	own := &page[item%(1<<publicationBits)]
	own.time, own.through = uint32(min(time, math.MaxUint32)), own.through|uint32(through>>variableBits)
}

// signal follows an operation through which work-items may tell each other something.
func (v *wave) signal(op *operation, r *engine.Reach) {
	global, told := memoryOf(r.Region.Space) == globalMemory, &v.localMessages
	if global {
		told = &v.globalMessages
	}
	for i, lane := range r.Lanes {
		bit := variableOf(r, i)
		message, variable := &told[bit%variableBits], variables(1)<<bit
		if op.acquires {
			v.acquired[lane] |= *message
		}
		if !op.releases {
			continue
		}
		*message |= variable | v.acquired[lane]
		own, synced := v.timesOf(lane), v.synced[globalMemory][lane]
		v.released[lane] = release{own, v.released[lane].through | variable}
		if global && own[globalMemory] > synced {
			v.published.add(v.stamps[globalMemory][lane]>>v.itemShift, own[globalMemory], variable)
		}
		if global && synced > 0 {
			v.published.add(v.identity(v.Group(lane), v.wholeGroup)>>v.itemShift, synced, variable)
		}
	}
}

// shareAcquired is for lanes that meet at a barrier.
func shareAcquired(acquired []variables) {
	var all variables
	for _, own := range acquired {
		all |= own
	}
	fill(acquired, all)
}

// signalled reports whether atomics put an earlier access before a lane's.
func (v *wave) signalled(earlier record, lane alu.Lane, m int) bool {
	time, group, acquired := earlier&v.timeMask, v.groupIn(earlier), v.acquired[lane]
	if group != v.Group(lane) {
		return v.published.covers(earlier>>v.itemShift, time, acquired) || v.published.covers(v.identity(group, v.wholeGroup)>>v.itemShift, time, acquired)
	}
	released := v.released[int(v.groupOf[lane])*v.volume+int(v.localIn(earlier))]
	return time < released.times[m] && released.through&acquired != 0
}
