package hazard

import (
	"fmt"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
)

func (v *wave) access(op *operation) {
	if op.isBlock {
		v.followBlock(op)
		return
	}
	defined := v.isAllDefined(op.shadow)
	followed := op.followed && !op.idle && (op.racing || !defined)
	if !followed && !op.aligns && v.tainted == 0 {
		return
	}
	result, args := v.Slots()
	reaches, taintedData := v.Reaches(), false
	if v.tainted > 0 {
		address, data := op.addressAndData(args)
		if v.useInAccess(op, address, data); v.any(address...) {
			v.noteStrays(address)
			reaches = v.withoutStrays(reaches, address)
		}
		taintedData = v.any(data...)
		v.define(result)
	}
	for i := range reaches {
		r := &reaches[i]
		if op.aligns {
			v.checkAlignment(r)
		}
		if op.idle {
			continue
		}
		if op.flagged {
			v.checkFlags(op, r)
		}
		if op.racing && (op.region != nil || v.mayRace(r)) {
			v.checkRaces(op, r)
		}
		if !defined || taintedData {
			v.followMemory(op, r, taintedData)
		}
	}
}

// withoutStrays leaves out the lanes whose address is undefined. Whatever they meet there is no second fault.
func (v *wave) withoutStrays(reaches []engine.Reach, address []alu.Slot) (kept []engine.Reach) {
	for _, r := range reaches {
		own := r
		own.Lanes, own.Offsets = nil, nil
		for i, lane := range r.Lanes {
			if v.merged(address, lane).bits == 0 {
				own.Lanes, own.Offsets = append(own.Lanes, lane), append(own.Offsets, r.Offsets[i])
			}
		}
		if len(own.Lanes) > 0 {
			kept = append(kept, own)
		}
	}
	return kept
}

// reportHere counts a fault at the wave's present line.
func (v *wave) reportHere(lane alu.Lane, kind string, region *ssa.Region, count uint64, message func() string) {
	v.report(findingKey{kind: kind, region: region, at: lineOf(v.Site())}, lane, count, func(f *finding) { f.Message = message() })
}

// checkAlignment takes every buffer and variable to start on a boundary that suits any type.
func (v *wave) checkAlignment(r *engine.Reach) {
	access := v.Value().Access()
	mask, base := uint64(access.Align-1), r.Pointer-uint64(access.Part)
	var all uint64
	for _, offset := range r.Offsets {
		all |= base + offset
	}
	for i := 0; all&mask != 0 && i < len(r.Offsets); i++ {
		if offset := r.Offsets[i]; (base+offset)&mask != 0 {
			v.reportHere(r.Lanes[i], Misaligned, r.Region, v.weight(), func() string {
				return fmt.Sprintf("access to %d bytes at byte %d of %s, but its type needs a multiple of %d",
					access.Extent, int64(offset)-access.Part, v.nameOf(r.Region), access.Align)
			})
		}
	}
}

// viewOf returns nil for what is no buffer or image of the host's.
func (w *Watch) viewOf(region *ssa.Region) *capture.View {
	if region == nil || region.Parameter < 0 {
		return nil
	}
	return w.dispatch.Arguments[region.Parameter].Memory
}

// forbids returns the kind of finding, if the flags of a buffer or an image forbid an access.
func (w *Watch) forbids(op *operation, r *engine.Reach) string {
	switch view := w.viewOf(r.Region); {
	case view == nil || !w.checks.Accesses:
	case view.Access == capture.ReadOnly && op.Writes():
		return ReadOnly
	case view.Access == capture.WriteOnly && !op.Writes():
		return WriteOnly
	}
	return ""
}

func (v *wave) checkFlags(op *operation, r *engine.Reach) {
	if kind := v.forbids(op, r); kind != "" {
		v.reportHere(r.Lanes[0], kind, r.Region, v.weight()*uint64(len(r.Lanes)), func() string {
			if kind == ReadOnly {
				return fmt.Sprintf("write to %s, but it was created with CL_MEM_READ_ONLY", v.element(r.Region, r.Offsets[0]))
			}
			return fmt.Sprintf("read of %s, but it was created with CL_MEM_WRITE_ONLY", v.element(r.Region, r.Offsets[0]))
		})
	}
}

// divide leaves a divisor that is undefined to the check for those.
func (v *wave) divide() {
	result, args := v.Slots()
	divisor, frame := args[1], v.Frame()
	var failed []alu.Lane
	if !divisor.Uniform() || frame.Get(divisor, 0) == 0 {
		for _, lane := range v.Lanes() {
			if frame.Get(divisor, lane) == 0 && v.get(divisor, lane).bits == 0 {
				failed = append(failed, lane)
			}
		}
	}
	v.follow()
	for _, lane := range failed {
		if v.spoil(result, lane); v.checks.Division {
			v.reportHere(lane, DivisionByZero, nil, 1, func() string { return "integer division by zero" })
		}
	}
}
