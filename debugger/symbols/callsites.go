package symbols

import (
	"bytes"
	"debug/dwarf"
	"iter"

	"clscope/debugger/expr"
)

// What gcc wrote before DWARF 5 had call sites.
const (
	tagGNUCallSite       = dwarf.Tag(0x4109)
	attributeGNUValue    = dwarf.Attr(0x2111)
	attributeGNUTailCall = dwarf.Attr(0x2115)
)

func (e *entry) callSites() iter.Seq[*entry] {
	var walk func(e *entry, yield func(*entry) bool) bool
	walk = func(e *entry, yield func(*entry) bool) bool {
		if e.Tag == dwarf.TagCallSite || e.Tag == tagGNUCallSite {
			return yield(e)
		}
		for _, child := range e.children {
			if !walk(child, yield) {
				return false
			}
		}
		return true
	}
	return func(yield func(*entry) bool) { walk(e, yield) }
}

// either returns the first of two attributes that the entry itself has.
func (e *entry) either(a, b dwarf.Attr) any {
	if value := e.Val(a); value != nil {
		return value
	}
	return e.Val(b)
}

// entryValue recovers what a register held when the function was entered, from what the caller says it passed.
// After a tail call the caller's word would be about another call, so any doubt gives no value.
func (f *Frame) entryValue(register []byte) (uint64, error) {
	if f.Caller == nil || f.Function == nil || f.Function.host.makesTailCalls() {
		return 0, expr.ErrOptimisedOut
	}
	caller := f.Caller()
	if caller == nil || caller.Function == nil {
		return 0, expr.ErrOptimisedOut
	}
	for site := range caller.Function.host.callSites() {
		if site.either(dwarf.AttrCallReturnPC, dwarf.AttrLowpc) != caller.Address+1 || !site.calls(f.Function.host) {
			continue
		}
		for _, parameter := range site.children {
			location, _ := parameter.Val(dwarf.AttrLocation).([]byte)
			if value, given := parameter.either(dwarf.AttrCallValue, attributeGNUValue).([]byte); given && bytes.Equal(location, register) {
				return caller.compute(site.unit, value)
			}
		}
	}
	return 0, expr.ErrOptimisedOut
}

func (e *entry) makesTailCalls() bool {
	for site := range e.callSites() {
		if site.either(dwarf.AttrCallTailCall, attributeGNUTailCall) != nil {
			return true
		}
	}
	return false
}

// calls reports whether a call site is known to enter a function directly.
func (e *entry) calls(function *entry) bool {
	offset, known := e.either(dwarf.AttrCallOrigin, dwarf.AttrAbstractOrigin).(dwarf.Offset)
	if !known {
		return false
	}
	target, module := e.unit.info.entryAt(offset), function.unit.info.module
	return target == function || (target != nil && !target.isCode() && target.linkageName() == module.symbolAt(function.asFunction().Start()).Name)
}
