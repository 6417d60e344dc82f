package hazard

import (
	"cmp"
	"fmt"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// unset follows values that were never set, and reports them only where they have an effect.
type unset struct {
	*Watch
	// origins are numbered from 1.
	origins []origin
	numbers map[originKey]uint32
	// stores holds the shadows of the allocations that have unwritten parts, from their first access.
	stores []shadow
	// read tells, for each allocation, whether the kernel may read it.
	read []bool
}

// origin is the first read of something that was never set.
type origin struct {
	originKey
	what     string
	workItem engine.WorkItem
	finding  *finding
}

type originKey struct {
	region *ssa.Region
	at     line
}

func newUnset(w *Watch) *unset {
	u := &unset{Watch: w, origins: []origin{{}}, numbers: map[originKey]uint32{}}
	u.stores, u.read = make([]shadow, len(w.dispatch.Allocations)), make([]bool, len(w.dispatch.Allocations))
	for _, b := range w.execution.Graph().Blocks {
		for _, v := range b.Values {
			if v.Op != ssa.Load && v.Op != ssa.Atomic {
				continue
			}
			if region := v.Access().Region; region == nil {
				fill(u.read, true)
			} else if region.Parameter >= 0 && w.dispatch.Arguments[region.Parameter].Memory != nil {
				u.read[w.dispatch.Arguments[region.Parameter].Memory.Allocation] = true
			}
		}
	}
	return u
}

func (u *unset) originOf(v *wave, lane alu.Lane, region *ssa.Region, at line, what func() string) uint32 {
	key := originKey{region, at}
	if u.numbers[key] == 0 {
		u.numbers[key] = uint32(len(u.origins))
		u.origins = append(u.origins, origin{originKey: key, what: what(), workItem: v.WorkItem(lane)})
	}
	return u.numbers[key]
}

func (u *unset) follow(v *wave, reaches []engine.Reach) {
	value := v.Value()
	result, args := v.Slots()
	if value != nil && value.Op == ssa.Undefined {
		u.undefine(v, result)
		return
	}
	if v.tainted > 0 {
		u.compute(v, value, result, args)
	}
	for i := range reaches {
		u.access(v, &reaches[i])
	}
}

func (u *unset) undefine(v *wave, result alu.Slot) {
	region := v.Value().Detail.(*ssa.Region)
	declared, what := lineOf(v.Site()), "the result of the call at "+otherPlace+" is not set"
	if region.Variable != nil && region.Variable.Scope != nil {
		declared, what = line{region.Variable.Scope.File, region.Variable.Line}, ""
	}
	number := u.originOf(v, v.Lanes()[0], region, declared, func() string {
		return cmp.Or(what, fmt.Sprintf("%s, declared at %s, has not been set", region.Name, otherPlace))
	})
	v.set(result, 0, taint{alu.UnsignedOf(result.Size).Ones(), number})
}

// compute deals with the operation's slots. Those of an access keep their taints until memory has had them.
func (u *unset) compute(v *wave, value *ssa.Value, result alu.Slot, args []alu.Slot) {
	switch {
	case value == nil:
		u.use(v, args, "decides a branch")
	case value.Op == ssa.Compute || value.Op == ssa.Phi || value.Op == ssa.Pick:
		if v.any(args...) {
			v.propagate(result, args)
			return
		}
	case value.Access() != nil:
		u.use(v, args[:2], "forms an address")
		if value.Op == ssa.Atomic {
			u.use(v, args[2:], "is given to an atomic function")
		}
	case value.Op == ssa.ImageRead:
		u.use(v, args, "forms the coordinates of an image")
	case value.Op == ssa.ImageWrite:
		u.use(v, args[5:], "forms the coordinates of an image")
		// The image may have no other channel than the first.
		u.use(v, args[1:2], "is written to an image")
	case value.Op == ssa.Print:
		u.use(v, args, "is printed")
	case value.Op == ssa.Collective && value.Detail.(*ssa.Collection).Pattern != ssa.Shuffle:
		u.use(v, args, "is combined with the rest of the group's")
	}
	v.define(result)
}

// use reports the lanes in which any of the slots is tainted.
func (u *unset) use(v *wave, slots []alu.Slot, effect string) {
	if !v.any(slots...) {
		return
	}
	for _, lane := range v.Lanes() {
		var merged taint
		for _, slot := range slots {
			merged = merged.or(v.get(slot, lane))
		}
		if merged.bits != 0 {
			u.blame(v, lane, merged.origin, 1, func() string { return effect })
		}
	}
}

// blame makes one finding of all that comes from one variable or buffer.
func (u *unset) blame(v *wave, lane alu.Lane, number uint32, count uint64, effect func() string) {
	o := &u.origins[number]
	if o.finding != nil {
		o.finding.Count += count
		return
	}
	key := findingKey{kind: Uninitialized, subject: u.nameOf(o.region)}
	if variable := o.region.Variable; variable != nil {
		key.other.number = variable.Line
	} else if o.region.Parameter < 0 {
		key.other = o.at
	}
	o.finding = u.report(key, count, func(f *finding) {
		other := o.at.by(o.workItem)
		f.Place, f.Other, f.region = lineOf(v.Site()).by(v.WorkItem(lane)), &other, o.region
		f.Message = fmt.Sprintf("an uninitialized value %s: %s", effect(), o.what)
	})
}
