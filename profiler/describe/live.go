package describe

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/stream"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// now is later than anything in a trace.
const now = math.MaxInt64

// Unreturned decodes a call of a 64-bit process that is not in the trace yet. The process may be nil.
func (d *Describer) Unreturned(process *trace.Process, call *stream.Call) Call {
	return decoded{call, d, process, trace.Span{Start: now, End: now}, 8}.describe()
}

// Open decodes a call in flight, after fill has had the chance to read what its pointers lead to.
func (d *Describer) Open(id trace.CallID, fill func(call *stream.Call, wordSize int)) Call {
	c, err := d.decode(id)
	if err != nil {
		return d.Call(id)
	}
	fill(c.Call, c.wordSize)
	return c.describe()
}

// ProgramOf returns the program that a call is about, or nil.
func (d *Describer) ProgramOf(id trace.CallID) *trace.Program {
	c, err := d.decode(id)
	if err != nil {
		return nil
	}
	return c.program()
}

// LastCalls returns up to limit of the newest calls that are wanted, oldest first.
func (d *Describer) LastCalls(limit int, wanted func(trace.CallID) bool) (calls []trace.CallID) {
	for id := d.trace.CallCount() - 1; id >= 0 && len(calls) < limit; id-- {
		if wanted(trace.CallID(id)) {
			calls = append(calls, trace.CallID(id))
		}
	}
	slices.Reverse(calls)
	return calls
}

// CallLine describes a call on one line, with its number, time and thread.
func (d *Describer) CallLine(id trace.CallID) string {
	t := d.trace
	line := fmt.Sprintf("%d  %s", id+1, d.Call(id))
	if t.Call(id).InFlight {
		line += ", " + inFlight
	}
	return fmt.Sprintf("%s  [thread %d, at %s]", line, t.ThreadOf(id).TID, units.Duration(t.Call(id).Start))
}

// CommandLine describes a command on one line.
func (d *Describer) CommandLine(id trace.CommandID) string {
	t := d.trace
	c := t.Command(id)
	group := t.GroupOf(c)
	parts := []string{fmt.Sprintf("%s on queue %d, from call %d", group.Name, t.QueueOf(c).Number, c.Call+1)}
	if group.Kind == trace.Dispatch {
		parts[0] = "kernel " + parts[0]
	}
	var fields []Field
	if call, err := d.decode(c.Call); err == nil {
		fields = call.commandFields(c, group.Kind)
	}
	if kernel := t.KernelOf(c); kernel != nil {
		fields = append(fields, d.kernelArguments(kernel, kernel.ArgumentsAt(id), t.Call(c.Call).Start)...)
	}
	for _, f := range fields {
		parts = append(parts, f.Name+": "+f.Value)
	}
	return strings.Join(parts, "; ")
}

// Handle names what a handle of a process stands for now, or returns "". The process may be nil.
func (d *Describer) Handle(process *trace.Process, handle uint64) string {
	object := process.ObjectAt(handle, now)
	if object.Kind > trace.DeviceObject && object.References <= 0 {
		return d.trace.ObjectName(object) + ", released"
	}
	return d.trace.ObjectName(object)
}

// Object describes a live object, with the stack of the call that created it.
func (d *Describer) Object(o trace.LiveObject) Details {
	t := d.trace
	details := Details{Title: t.ObjectName(o.Object), Subtitle: "Handle " + api.Pointer(o.Handle)}
	facts := []Field{field("References", fmt.Sprint(o.References))}
	maker := o.Maker()
	if maker.Kind != 0 {
		facts, details.Stack = append(facts, Field{"Created by", t.NameOf(maker), maker}), t.Stack(trace.CallID(maker.Index))
	}
	if command := t.CommandOfEvent(o.Object); command.Kind != 0 {
		state := "has ended"
		if t.Command(trace.CommandID(command.Index)).State == trace.Pending {
			state = "not seen to end"
		}
		facts = append(facts, Field{"Command", t.NameOf(command) + ", " + state, command})
	}
	if details.setKernel(t.Kernel(o.Object)); o.Kind == trace.ProgramObject {
		details.Program = t.Programs[o.Index]
		facts = append(facts, field("Kernels", strings.Join(details.Program.Kernels, ", ")))
		for _, build := range details.Program.Builds {
			facts = append(facts, field(build.Function, api.StatusName(build.Status)))
		}
	}
	details.add("Object", facts...)
	if details.Kernel != nil {
		details.add("Current arguments", d.kernelArguments(details.Kernel, details.Kernel.CurrentArguments(), now)...)
	} else if maker.Kind != 0 && o.Kind != trace.EventObject {
		details.add("Created with", slices.DeleteFunc(d.Call(trace.CallID(maker.Index)).Arguments, func(f Field) bool { return f.Name == "returned" })...)
	}
	return details
}
