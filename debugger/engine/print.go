package engine

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/format"
	"clscope/debugger/engine/ssa"
)

// MaxOutput bounds what a dispatch prints. Beyond it printf fails, as it does when a device's buffer is full.
const MaxOutput = 64 << 20

// printed is the text of one call of printf.
type printed struct {
	group uint64
	lane  alu.Lane
	text  string
}

// stringAt reads up to a zero or the end of the region.
func (w *wave) stringAt(pointer uint64, lane alu.Lane) string {
	text, _, _ := bytes.Cut(w.memoryAt(pointer, lane), []byte{0})
	return string(text)
}

func (w *wave) print(o *op) {
	// What it takes to keep a call counts as well.
	const overhead = 32
	var parsed *format.Format
	descriptions := o.Value.Detail.([]ssa.Printed)
	args := make([]format.Argument, len(descriptions))
	for _, lane := range w.Lanes {
		if parsed == nil || !o.A.Uniform() {
			parsed = format.Parse(w.stringAt(w.Get(o.A, lane), lane))
		}
		slots := o.args[1:]
		for i, description := range descriptions {
			args[i] = format.Argument{Type: description.Type, Components: args[i].Components[:0]}
			for _, slot := range slots[:description.Components] {
				args[i].Components = append(args[i].Components, w.Get(slot, lane))
			}
			slots = slots[description.Components:]
		}
		status := uint64(math.MaxUint32)
		if w.execution.printed.Load() < MaxOutput {
			text, complete := parsed.Print(args, func(pointer uint64) string { return w.stringAt(pointer, lane) })
			w.execution.printed.Add(uint64(len(text)) + overhead)
			if w.output = append(w.output, printed{w.group(lane), lane, text}); complete {
				status = 0
			}
		}
		w.Set(o.Result, lane, status)
	}
}

// byLane keeps together what each work-item printed, so that a line that it prints in parts stays whole.
func byLane(output []printed) []printed {
	return slices.SortedStableFunc(slices.Values(output), func(a, b printed) int { return cmp.Compare(a.lane, b.lane) })
}

// flushOutput is for a barrier or the end, before which all that was printed so far belongs.
func (w *wave) flushOutput() {
	if len(w.output) > 0 {
		w.worker.output, w.output = append(w.worker.output, byLane(w.output)...), nil
	}
}

func (e *Execution) output() (text []byte) {
	var all []printed
	for _, k := range e.workers {
		all = append(all, k.output...)
		for _, w := range k.waves {
			all = append(all, byLane(w.output)...)
		}
	}
	slices.SortStableFunc(all, func(a, b printed) int { return cmp.Compare(a.group, b.group) })
	for _, p := range all {
		text = append(text, p.text...)
	}
	return text
}
