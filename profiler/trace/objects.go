package trace

import (
	"encoding/binary"
	"fmt"
	"math"
	"sort"
	"strings"

	"github.com/dustin/go-humanize"

	"clscope/opencl/api"
	"clscope/opencl/stream"
)

// ObjectKind is the kind of an OpenCL object.
type ObjectKind uint8

// The kinds of object.
const (
	NoObject ObjectKind = iota
	PlatformObject
	DeviceObject
	ContextObject
	QueueObject
	MemoryObject
	SamplerObject
	ProgramObject
	KernelObject
	EventObject
	CommandBufferObject
	objectKinds
)

var objectKindOfType = map[string]ObjectKind{
	"cl_platform_id": PlatformObject, "cl_device_id": DeviceObject, "cl_context": ContextObject, "cl_mem": MemoryObject,
	"cl_sampler": SamplerObject, "cl_program": ProgramObject, "cl_event": EventObject, "cl_command_buffer_khr": CommandBufferObject,
}

var objectKindNames = [objectKinds]string{
	"", "platform", "device", "context", "queue", "buffer", "sampler", "program", "kernel", "event", "command buffer",
}

func (k ObjectKind) String() string { return objectKindNames[k] }

// Object is what a handle stood for from some time on. Drivers give a freed handle's address to later objects.
type Object struct {
	since int64
	Kind  ObjectKind
	// The fields of its maker lie apart, where they take no room.
	function uint8
	thread   uint16
	Index    uint32 // among the session's objects of its kind
	// References counts the program's own: one from the creation, and its retains less its releases.
	References int32
	maker      uint32 // the call that created it, plus one
}

// maker is a call that has created an object.
type maker struct {
	call     uint32 // plus one
	site     SiteID
	thread   uint16
	function uint8
}

func (t *Trace) newObject(kind ObjectKind, index uint32, now int64) Object {
	m := t.loader.maker
	return Object{now, kind, m.function, m.thread, index, 1, m.call}
}

// Creation says which function created an object, on which thread, and when it returned.
func (t *Trace) Creation(o Object) (function *api.Function, thread *Thread, time int64) {
	return api.ByID(api.FunctionID(o.function)), t.loader.threads[o.thread], o.since
}

// Maker returns the call that created the object, or the zero Event.
func (o Object) Maker() Event {
	if o.maker == 0 {
		return Event{}
	}
	return CallID(o.maker - 1).Event()
}

type objects struct {
	counts  [objectKinds]uint32
	queues  []*Queue
	kernels []*Kernel
	memory  column[memory]
	events  column[Event] // the command behind each event, if any
	// kernelEpoch changes whenever a handle may have come to mean another kernel.
	kernelEpoch uint64
}

type memory struct {
	size    uint64 // in pixels until an image's pixel size is known
	pixel   uint32
	context int32 // index, or -1
	parent  int32 // the memory that it is a view of, or -1
	// holds counts the program's hold on it, and that of each view.
	holds int32
}

// Device is a device on which a process has a queue.
type Device struct {
	Name, Platform, Version, Driver string
	Limits
	Queues  []*Queue
	Process *Process
	handle  uint64
	clock   deviceClock
}

// Limits are what a driver says of a device. Each is zero where it is not known.
type Limits struct {
	PlatformVersion                                       string
	Type, ComputeUnits, GroupSize, LocalBytes, FloatLanes uint64
}

// IsCPU reports whether the device is a processor like the host's.
func (l Limits) IsCPU() bool { return l.Type&cpuType != 0 }

var cpuType = uint64(api.Value("CL_DEVICE_TYPE_CPU"))

// Queue is a command queue.
type Queue struct {
	Number     int
	Device     *Device
	Context    *Context
	OutOfOrder bool
	// The handles are those that the program had.
	Handle, ContextHandle uint64
	// Lanes hold the timed commands; an out-of-order queue has as many as it ran at once.
	// Untimed holds the rest, at the times of their enqueue calls.
	Lanes, Untimed []*Track

	unplaced []CommandID
}

// Context sums up what was made and run in a context.
type Context struct {
	Number             int
	Process            *Process
	Queues             []*Queue
	Buffers            int64 // images too
	BufferBytes        uint64
	Kernels, Transfers Work
	others             Work
}

func (t *Trace) bind(p *Process, handle uint64, kind ObjectKind, now int64) Object {
	object := t.newObject(kind, t.objects.counts[kind], now)
	t.objects.counts[kind]++
	history := p.handles[handle]
	if t.mode == TotalsOnly {
		history = history[:0]
	}
	if p.handles[handle] = append(history, object); t.sites.length > 0 {
		p.creators[handle] = t.loader.maker.site
	}
	return object
}

// ObjectAt returns what a handle stood for at a time.
func (p *Process) ObjectAt(handle uint64, time int64) Object {
	for ; p != nil; p = p.parent {
		history := p.handles[handle]
		if n := len(history); n > 0 && history[n-1].since <= time {
			return history[n-1]
		}
		if i := sort.Search(len(history), func(i int) bool { return history[i].since > time }); i > 0 {
			return history[i-1]
		}
		time = min(time, p.started)
	}
	return Object{}
}

// ObjectFrom returns the first object that a handle stood for from a time on.
func (p *Process) ObjectFrom(handle uint64, time int64) Object {
	history := p.handles[handle]
	if i := sort.Search(len(history), func(i int) bool { return history[i].since >= time }); i < len(history) {
		return history[i]
	}
	return Object{}
}

// latest returns the index of the object that a handle stands for now, if it is of that kind.
func (p *Process) latest(handle uint64, kind ObjectKind) (uint32, bool) {
	object := p.ObjectAt(handle, math.MaxInt64)
	return object.Index, object.Kind == kind
}

// ObjectName returns a name such as "buffer 3 (4.0 MiB)", or "" for no object.
func (t *Trace) ObjectName(o Object) string {
	name := fmt.Sprintf("%s %d", o.Kind, o.Index+1)
	switch o.Kind {
	case NoObject:
		return ""
	case KernelObject:
		return fmt.Sprintf("%s (%s)", name, t.objects.kernels[o.Index].Name)
	case MemoryObject:
		m := t.objects.memory.at(o.Index)
		if m.pixel != 0 {
			name = fmt.Sprintf("image %d", o.Index+1)
		}
		if m.size != 0 {
			return fmt.Sprintf("%s (%s)", name, humanize.IBytes(m.size))
		}
	default:
	}
	return name
}

// CommandOfEvent returns the command that an event object stands for, or the zero Event.
func (t *Trace) CommandOfEvent(o Object) Event {
	if o.Kind != EventObject || t.mode == TotalsOnly {
		return Event{}
	}
	return *t.objects.events.at(o.Index)
}

// addObjects follows a call that creates, lists or builds objects. Queues and kernels have records of their own.
func (t *Trace) addObjects(p *Process, f *frame, now int64) {
	call := &f.call
	var object Object
	if kind := objectKindOfType[call.Function.Returns]; kind != NoObject && call.Result != 0 {
		object = t.bind(p, call.Result, kind, now)
	}
	switch object.Kind {
	case ContextObject:
		t.addContext(p)
	case MemoryObject:
		t.addMemory(p, call, now)
	case ProgramObject:
		t.addProgram(p, f)
	case EventObject:
		t.addEvent(Event{})
	default:
	}
	if f.build != nil {
		t.loader.returned.Build = f.build
		f.build.Returned, f.build.Status, f.build.End = true, call.Status, now
	}
	for i, param := range call.Function.Params {
		if kind := objectKindOfType[param.Type]; kind != NoObject && param.Shape == api.OutArray {
			for _, handle := range p.words(call.Pointees[i]) {
				if _, known := p.latest(handle, kind); !known || strings.HasPrefix(call.Function.Name, "clCreate") {
					delete(p.devices, handle)
					t.bind(p, handle, kind, now)
				}
			}
		}
	}
}

func (p *Process) words(data []byte) []uint64 { return api.Numbers(data, int(p.file.WordSize)) }

// Word returns the first pointer or size in a call's memory, or 0.
func (p *Process) Word(data []byte) uint64 {
	var word [8]byte
	copy(word[:p.file.WordSize], data)
	return binary.LittleEndian.Uint64(word[:])
}

// Sizes returns the sizes of up to three dimensions in a call's memory. Those that are not there are 0.
func (p *Process) Sizes(data []byte) (sizes [3]uint64) {
	for i := range sizes {
		sizes[i] = p.Word(data[min(len(data), i*int(p.file.WordSize)):])
	}
	return sizes
}

func (t *Trace) addContext(p *Process) {
	t.Totals.Contexts = append(t.Totals.Contexts, &Context{Number: len(t.Totals.Contexts) + 1, Process: p})
}

func (t *Trace) addMemory(p *Process, call *stream.Call, now int64) {
	m, viewed := memory{size: call.Value("size"), context: -1, parent: -1, holds: 1}, call.Value("buffer")
	if description := p.words(call.Pointee("image_desc")); len(description) > 0 {
		viewed = description[len(description)-1]
	}
	if index, ok := p.latest(viewed, MemoryObject); ok && index < t.objects.memory.length {
		m.parent = int32(index)
		t.objects.memory.at(index).holds++
	}
	if region := p.words(call.Pointee("buffer_create_info")); len(region) == 2 {
		m.size = region[1]
	} else if call.Function.Index("image_format") >= 0 {
		m.size = imagePixels(p.words(call.Pointee("image_desc")), call)
	}
	// A sub-buffer names no context, and takes no memory of its own.
	if index, ok := p.latest(call.Value("context"), ContextObject); ok {
		context := t.Totals.Contexts[index]
		m.context, context.Buffers, context.BufferBytes = int32(index), context.Buffers+1, context.BufferBytes+call.Value("size")
	}
	if t.objects.memory.add(m); m.parent < 0 {
		t.changeMemory(p, int64(call.Value("size")), now)
	}
}

// imagePixels takes only the sizes that count for the image's type; the others may hold anything.
func imagePixels(description []uint64, call *stream.Call) uint64 {
	if len(description) < 5 {
		return call.Value("image_width") * call.Value("image_height") * max(1, call.Value("image_depth"))
	}
	pixels, kind := description[1], api.EnumerantName(int64(uint32(description[0])))
	if !strings.Contains(kind, "1D") {
		pixels *= description[2]
	}
	if strings.Contains(kind, "3D") {
		pixels *= description[3]
	}
	if strings.HasSuffix(kind, "ARRAY") {
		pixels *= description[4]
	}
	return pixels
}

func (t *Trace) memoryAt(p *Process, handle uint64) *memory {
	if index, ok := p.latest(handle, MemoryObject); ok {
		return t.objects.memory.at(index)
	}
	return &memory{context: -1, parent: -1}
}

func (t *Trace) describeImage(p *Process, handle, pixel uint64, now int64) {
	m := t.memoryAt(p, handle)
	m.pixel, m.size = uint32(pixel), m.size*pixel
	if m.context >= 0 {
		t.Totals.Contexts[m.context].BufferBytes += m.size
	}
	if m.parent < 0 {
		t.changeMemory(p, int64(m.size), now)
	}
}

func (t *Trace) describeQueue(p *Process, fields *stream.Fields, now int64) {
	handle, context, deviceHandle, outOfOrder := fields.Number(), fields.Number(), fields.Number(), fields.Number() != 0
	device := Device{Platform: string(fields.Bytes()), Name: string(fields.Bytes()), Version: string(fields.Bytes()), Driver: string(fields.Bytes())}
	if device.handle = deviceHandle; fields.More() {
		device.Limits = Limits{string(fields.Bytes()), fields.Number(), fields.Number(), fields.Number(), fields.Number(), fields.Number()}
	}
	t.addQueue(p, handle, context, t.deviceAt(p, deviceHandle, device), now).OutOfOrder = outOfOrder
}

func (t *Trace) deviceAt(p *Process, handle uint64, description Device) *Device {
	if p.devices[handle] == nil {
		description.Process = p
		p.devices[handle], p.Devices = &description, append(p.Devices, &description)
	}
	return p.devices[handle]
}

func (t *Trace) addQueue(p *Process, handle, contextHandle uint64, device *Device, now int64) *Queue {
	index, ok := p.latest(contextHandle, ContextObject)
	if !ok {
		// The call at hand did not create it.
		queueMaker := t.loader.maker
		t.loader.maker.call = 0
		index, t.loader.maker = t.bind(p, contextHandle, ContextObject, now).Index, queueMaker
		t.addContext(p)
	}
	q := &Queue{Number: int(t.bind(p, handle, QueueObject, now).Index) + 1, Device: device, Context: t.Totals.Contexts[index], Handle: handle, ContextHandle: contextHandle}
	t.objects.queues, device.Queues, q.Context.Queues = append(t.objects.queues, q), append(device.Queues, q), append(q.Context.Queues, q)
	return q
}

// queueAt gives a forked child its own copy of an inherited queue, and makes one up where the record is lost.
func (t *Trace) queueAt(p *Process, handle uint64, now int64) *Queue {
	index, ok := p.latest(handle, QueueObject)
	if !ok {
		return t.addQueue(p, handle, math.MaxUint64, t.deviceAt(p, 0, Device{Name: "unknown device"}), now)
	}
	q := t.objects.queues[index]
	if q.Device.Process == p {
		return q
	}
	device := Device{Name: q.Device.Name, Platform: q.Device.Platform, Version: q.Device.Version, Driver: q.Device.Driver, Limits: q.Device.Limits, handle: q.Device.handle}
	own := t.addQueue(p, handle, math.MaxUint64, t.deviceAt(p, math.MaxUint64-uint64(index), device), now)
	own.OutOfOrder = q.OutOfOrder
	return own
}
