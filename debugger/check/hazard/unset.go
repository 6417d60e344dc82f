package hazard

import (
	"cmp"
	"fmt"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// unset is a wave's part in following values that were never set. They are reported only where they have an effect.
type unset struct {
	// origins are numbered from firstOrigin.
	origins []origin
	numbers map[originKey]uint32
	// recent spares the lanes of one operation the map.
	recent uint32
	// own holds the shadows of private and local memory, by area.
	own []shadow
}

// spoilt is the origin of what another fault has made undefined. Nothing that follows from that is reported.
const spoilt, firstOrigin = 1, 2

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

func (v *wave) originOf(lane alu.Lane, region *ssa.Region, at line, what func() string) uint32 {
	key := originKey{region, at}
	if v.numbers == nil {
		v.numbers, v.origins = map[originKey]uint32{}, make([]origin, firstOrigin)
	}
	if v.origins[v.recent].originKey != key {
		v.recent = v.numbers[key]
	}
	if v.recent == 0 {
		v.recent = uint32(len(v.origins))
		v.numbers[key], v.origins = v.recent, append(v.origins, origin{originKey: key, what: what(), workItem: v.WorkItem(lane)})
	}
	return v.recent
}

func (v *wave) spoil(result alu.Slot, lane alu.Lane) {
	v.set(result, lane, taint{alu.UnsignedOf(result.Size).Ones(), spoilt})
}

func (v *wave) missed(s *engine.Step, lane alu.Lane) {
	result, _ := s.Slots()
	v.spoil(result, lane)
	s.Alert(true)
}

func (v *wave) undefine() {
	result, _ := v.Slots()
	region := v.Value().Detail.(*ssa.Region)
	declared, what := lineOf(v.Site()), "the result of the call at "+otherPlace+" is not set"
	if region.Variable != nil && region.Variable.Scope != nil {
		declared, what = line{region.Variable.Scope.File, region.Variable.Line}, ""
	}
	number := v.originOf(v.Lanes()[0], region, declared, func() string {
		return cmp.Or(what, fmt.Sprintf("%s, declared at %s, has not been set", region.Name, otherPlace))
	})
	v.set(result, 0, taint{alu.UnsignedOf(result.Size).Ones(), number})
}

// follow deals with the slots of an operation that is no access.
func (v *wave) follow() {
	if v.tainted == 0 {
		return
	}
	result, args := v.Slots()
	switch value := v.Value(); {
	case !v.any(args...):
	case value == nil:
		v.use(args, "decides a branch")
	case value.Op == ssa.Compute || value.Op == ssa.Phi || value.Op == ssa.Pick || value.Op == ssa.Texel:
		v.propagate(result, args)
		return
	case value.Op == ssa.Subscript:
		v.noteStrays(args)
	case value.Op == ssa.Print:
		v.use(args, "is printed")
	case value.Op == ssa.Barrier:
		v.use(args, "is given to "+value.Detail.(ssa.Meeting).Function)
	case value.Op == ssa.Collective && value.Detail.(*ssa.Collection).Pattern != ssa.Shuffle:
		v.use(args, "is combined with the rest of the group's")
	}
	v.define(result)
}

func (v *wave) useInAccess(op *operation, address, data []alu.Slot) {
	if op.Access() == nil {
		v.use(address, "forms the coordinates of an image")
		for component := range data {
			if v.Keeps(component) {
				v.use(data[component:][:1], "is written to an image")
			}
		}
	} else if v.use(address, "forms an address"); op.Op == ssa.Atomic {
		v.use(data, "is given to an atomic function")
	}
}

// use reports the lanes in which any of the slots is tainted.
func (v *wave) use(slots []alu.Slot, effect string) {
	if !v.any(slots...) {
		return
	}
	for _, lane := range v.Lanes() {
		if merged := v.merged(slots, lane); merged.bits != 0 {
			v.blame(lane, merged.origin, 1, func() string { return effect })
		}
	}
}

// blame makes one finding of all that comes from one variable or buffer.
func (v *wave) blame(lane alu.Lane, number uint32, count uint64, effect func() string) {
	if number == spoilt {
		return
	}
	o := &v.origins[number]
	if o.region.Space == ir.Local && v.hasDiverged(lane) {
		return
	} else if o.finding != nil {
		o.finding.Count += count
		v.pass(Uninitialized, lane)
		return
	}
	key := findingKey{kind: Uninitialized, region: o.region}
	if o.region.Variable == nil && o.region.Parameter < 0 {
		// A temporary has nothing but its line in common with those of other calls.
		key.other = o.at
	}
	o.finding = v.report(key, lane, count, func(f *finding) {
		f.Other, f.Message = new(o.at.by(o.workItem)), fmt.Sprintf("an uninitialized value %s: %s", effect(), o.what)
	})
}
