package hazard

import (
	"fmt"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/opencl/capture"
)

func (w *Watch) checkAccess(v *wave, reaches []engine.Reach) {
	for i := range reaches {
		r := &reaches[i]
		if w.checks.Accesses && v.Value().Access().Reports {
			w.checkAlignment(v, r)
			w.checkFlags(v, r)
		}
		if w.races != nil && r.Changes {
			w.races.access(v, r)
		}
	}
}

// reportAt counts a fault at the wave's present line.
func (w *Watch) reportAt(v *wave, lane alu.Lane, kind, subject string, count uint64, message func() string) {
	at := lineOf(v.Site())
	w.report(findingKey{kind: kind, subject: subject, at: at}, count, func(f *finding) { f.Place, f.Message = at.by(v.WorkItem(lane)), message() })
}

// checkAlignment takes every buffer and variable to start on a boundary that suits any type.
func (w *Watch) checkAlignment(v *wave, r *engine.Reach) {
	access := v.Value().Access()
	mask, base := uint64(max(access.Align, 1)-1), r.Pointer-uint64(access.Part)
	var all uint64
	for _, offset := range r.Offsets {
		all |= base + offset
	}
	for i := 0; all&mask != 0 && i < len(r.Offsets); i++ {
		if offset := r.Offsets[i]; (base+offset)&mask != 0 {
			w.reportAt(v, r.Lanes[i], Misaligned, w.nameOf(r.Region), v.weight(), func() string {
				return fmt.Sprintf("access to %d bytes at byte %d of %s, but its type needs a multiple of %d",
					access.Extent, int64(offset)-access.Part, w.nameOf(r.Region), access.Align)
			})
		}
	}
}

func (w *Watch) checkFlags(v *wave, r *engine.Reach) {
	if r.Region.Parameter < 0 || w.dispatch.Arguments[r.Region.Parameter].Memory == nil {
		return
	}
	var kind, text string
	switch flags, writes := w.dispatch.Arguments[r.Region.Parameter].Memory.Access, v.Value().Writes(); {
	case flags == capture.ReadOnly && writes:
		kind, text = ReadOnly, "write to %s, but the buffer was created with CL_MEM_READ_ONLY"
	case flags == capture.WriteOnly && !writes:
		kind, text = WriteOnly, "read of %s, but the buffer was created with CL_MEM_WRITE_ONLY"
	default:
		return
	}
	w.reportAt(v, r.Lanes[0], kind, w.nameOf(r.Region), v.weight()*uint64(len(r.Lanes)), func() string {
		return fmt.Sprintf(text, w.element(r.Region, r.Offsets[0]))
	})
}

// checkDivision leaves a divisor that was never set to the check for those.
func (w *Watch) checkDivision(v *wave) {
	_, args := v.Slots()
	divisor, frame := args[1], v.Frame()
	if divisor.Uniform() && frame.Get(divisor, 0) != 0 {
		return
	}
	for _, lane := range v.Lanes() {
		if frame.Get(divisor, lane) == 0 && v.get(divisor, lane).bits == 0 {
			w.reportAt(v, lane, DivisionByZero, "", 1, func() string { return "integer division by zero" })
		}
	}
}
