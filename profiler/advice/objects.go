package advice

import (
	"fmt"
	"slices"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/session"
)

// churnBuffers is how many buffers must have taken the place of released ones.
const churnBuffers = 10

// objects has the rules on making programs and buffers.
type objects struct {
	// The devices of each context and program, as text, by the object's number.
	contextDevices, programDevices map[uint32]*string
	builds                         map[buildKey]*builds

	unreplaced int64 // buffers that were released, less those created since
	churn      evidence
	freeing    int64  // time in those releases
	churned    uint64 // bytes
}

// buildKey is equal for builds that must give the same result.
type buildKey struct {
	process         *trace.Process
	function        *api.Function
	source, options session.TextID
	program         *trace.Program // where the source is not known
	devices         string
}

type builds struct {
	evidence
	first *trace.Program
}

func (a *Adviser) followObjects(r *trace.Return) {
	if r.Freed > 0 {
		a.unreplaced, a.freeing = a.unreplaced+1, a.freeing+r.Duration()
	}
	if r.Dropped.Kind == trace.ProgramObject {
		delete(a.programDevices, r.Dropped.Index)
	}
	call, p := r.Call, r.Thread.Process
	if call == nil {
		return
	}
	switch made := p.ObjectAt(call.Result, r.End); {
	case r.Build != nil:
		a.built(r)
	case r.Function.Returns == "cl_context":
		*entry(&a.contextDevices, made.Index) = fmt.Sprintf("%x %d", call.Pointee("devices"), call.Value("device_type"))
	case r.Function.Returns == "cl_program":
		*entry(&a.programDevices, made.Index) = *entry(&a.contextDevices, p.ObjectAt(call.Value("context"), r.End).Index)
	case a.unreplaced > 0 && (r.Function.Returns == "cl_mem" || r.Function.Returns == "pointer") && call.Value("context") != 0:
		a.unreplaced--
		a.note(&a.churn, siteOf(r), r.Duration())
		a.churned += call.Value("size")
	}
}

func (a *Adviser) built(r *trace.Return) {
	p := r.Thread.Process
	object := p.ObjectAt(r.Call.Value("program"), r.End)
	if object.Kind != trace.ProgramObject {
		return
	}
	program := a.trace.Programs[object.Index]
	key := buildKey{p, r.Function, program.Source, r.Build.Options, nil, *entry(&a.programDevices, object.Index)}
	if listed := r.Call.Pointee("device_list"); listed != nil {
		key.devices = fmt.Sprintf("%x 0", listed)
	}
	// Headers can differ where source and options do not.
	if program.Source == 0 || program.IsBinary() || r.Call.Value("num_input_headers") != 0 {
		key.program = program
	}
	if b := entry(&a.builds, key); b.first == nil {
		b.first = program
		a.note(&b.evidence, siteOf(r), 0)
	} else {
		a.note(&b.evidence, siteOf(r), r.Duration())
	}
}

func (a *Adviser) objectItems() (items []Item) {
	for _, b := range a.builds {
		if b.count < 2 {
			continue
		}
		name := fmt.Sprint("program ", b.first.Number)
		if kernels := b.first.Kernels; len(kernels) > 0 {
			name += " (with " + slices.Min(kernels) + ")"
		}
		items = append(items, b.item(RepeatedBuild,
			fmt.Sprintf("The source of %s was built %s with the same options for the same devices. The repeats took %s.", name, times(b.count), units.Duration(b.time)),
			"Build it once, and keep the program or its binary."))
	}
	if a.churn.count >= churnBuffers {
		item := a.churn.item(BufferChurn,
			fmt.Sprintf("Buffers are created in a loop: %s, %s in all, took the place of released ones.", units.Plural(a.churn.count, "buffer", "buffers"), units.Bytes(a.churned)),
			"Create them once, before the loop, and use them again. Drivers put much of the cost on a buffer's first use.")
		item.Time += a.freeing
		items = append(items, item)
	}
	return items
}
