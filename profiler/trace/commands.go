package trace

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/stream"
)

// CommandKind says what a command does.
type CommandKind uint8

// The kinds of command. Those from Read to Migrate are transfers.
const (
	OtherCommand CommandKind = iota
	Dispatch
	Read
	Write
	Copy
	Fill
	Map
	Unmap
	Migrate
	Marker
	Barrier
	CommandBuffer
	NativeKernel
	commandKinds
)

var commandKindNames = [commandKinds]string{
	"other command", "kernel", "read", "write", "copy", "fill", "map", "unmap", "migrate", "marker", "barrier", "command buffer", "native kernel",
}

func (k CommandKind) String() string { return commandKindNames[k] }

// IsTransfer reports whether such a command moves or fills memory.
func (k CommandKind) IsTransfer() bool { return k >= Read && k <= Migrate }

var kindOfFunction = func() (kinds [api.FunctionLimit]CommandKind) {
	words := map[string]CommandKind{
		"NDRangeKernel": Dispatch, "Task": Dispatch, "Read": Read, "Write": Write, "Copy": Copy, "Memcpy": Copy, "Fill": Fill,
		"Memset": Fill, "Map": Map, "Unmap": Unmap, "Migrate": Migrate, "Marker": Marker, "Barrier": Barrier,
		"CommandBuffer": CommandBuffer, "NativeKernel": NativeKernel,
	}
	for _, f := range api.Functions {
		for word, kind := range words {
			if f.EnqueuesCommand() && strings.Contains(f.Name, word) {
				kinds[f.ID] = kind
			}
		}
	}
	return kinds
}()

// CommandState says what is known of a command's times.
type CommandState uint8

// The states. Only a timed command counts in totals of time.
const (
	NotEnqueued CommandState = iota // its call failed, or has not returned
	Pending                         // not seen to end, so far
	Timed
	Suspect     // the driver's times cannot be true
	Unavailable // the driver gave no times
	Aborted     // it ended with an error
)

// Command is the work that an enqueue call gave to a device. A command that is not timed has the span of
// no length at the end of its call.
type Command struct {
	Span
	Queued, Submitted int64
	Bytes             uint64
	Call              CallID
	State             CommandState

	queue  uint32
	group  uint32
	kernel uint32 // index plus one
	times  int64  // the place of the driver's own times
}

type pendingCommand struct {
	Command
	id       CommandID
	call     Span
	thread   *Thread
	function *api.Function
	site     SiteID
}

// wait says that one command has another's event in its wait list.
type wait struct{ waiter, awaited CommandID }

// Waiters returns up to limit of the commands that wait for one.
func (t *Trace) Waiters(id CommandID, limit int) (waiters []Event) {
	for i := uint32(0); i < t.waits.length && len(waiters) < limit; i++ {
		if w := t.waits.at(i); w.awaited == id {
			waiters = append(waiters, w.waiter.Event())
		}
	}
	return waiters
}

// CommandCount returns the number of enqueue calls, successful or not.
func (t *Trace) CommandCount() int { return int(t.commands.length) }

// Command returns a command.
func (t *Trace) Command(id CommandID) *Command { return t.commands.at(uint32(id)) }

// CommandOf returns the command that a call enqueued.
func (t *Trace) CommandOf(call CallID) (CommandID, bool) {
	i := CommandID(sort.Search(t.CommandCount(), func(i int) bool { return t.Command(CommandID(i)).Call >= call }))
	return i, int(i) < t.CommandCount() && t.Command(i).Call == call && t.Command(i).State != NotEnqueued
}

// QueueOf returns an enqueued command's queue.
func (t *Trace) QueueOf(c *Command) *Queue { return t.objects.queues[c.queue] }

// GroupOf returns the totals that an enqueued command counts in.
func (t *Trace) GroupOf(c *Command) *Group { return t.Totals.Groups[c.group] }

// KernelOf returns a dispatch's kernel, or nil.
func (t *Trace) KernelOf(c *Command) *Kernel {
	if c.kernel == 0 {
		return nil
	}
	return t.objects.kernels[c.kernel-1]
}

func (t *Trace) addCommand(p *Process, f *frame, now int64) {
	call, kind := &f.call, kindOfFunction[f.function.ID]
	queue := t.queueAt(p, call.Queue, now)
	c := Command{Span: Span{now, now}, Call: f.id, State: Pending, queue: uint32(queue.Number - 1)}
	var group *Group
	if kind == Dispatch {
		name := "unknown kernel"
		var kernel *Kernel
		if kernel, c.kernel = t.kernelAt(p, call.Value("kernel")); kernel != nil {
			name = kernel.Name
			kernel.noteDispatch(f.command)
		}
		group = t.Totals.group(Dispatch, name, queue.Device.Name)
	} else {
		group, c.Bytes = t.Totals.group(kind, kind.String(), ""), t.bytesMoved(p, call, kind)
		if f.hasBytes && kind.IsTransfer() {
			c.Bytes = f.bytes
		}
	}
	c.group = group.Index
	for _, work := range workOf(group, queue) {
		work.Calls, work.Bytes = work.Calls+1, work.Bytes+c.Bytes
	}
	t.Totals.Commands[Pending]++
	p.pending[call.Command] = pendingCommand{c, f.command, Span{f.start, now}, t.loader.returned.Thread, f.function, f.site}
	t.loader.enqueued, t.loader.returned.Command, t.loader.returned.CommandID = c, &t.loader.enqueued, f.command
	if t.mode == Indexed {
		*t.Command(f.command) = c
		for _, handle := range p.words(call.Pointee("event_wait_list")) {
			if awaited := t.CommandOfEvent(p.ObjectAt(handle, f.start)); awaited.Kind != 0 {
				t.waits.add(wait{f.command, CommandID(awaited.Index)})
			}
		}
	}
	if handle := p.Word(call.Pointee("event")); handle != 0 {
		t.bind(p, handle, EventObject, now)
		t.addEvent(f.command.Event())
	}
}

func (t *Trace) addEvent(command Event) {
	if t.mode == Indexed {
		t.objects.events.add(command)
	}
}

// workOf returns the totals that a command of the group on the queue adds to.
func workOf(group *Group, queue *Queue) [2]*Work {
	switch {
	case group.Kind == Dispatch:
		return [2]*Work{&group.Work, &queue.Context.Kernels}
	case group.Kind.IsTransfer():
		return [2]*Work{&group.Work, &queue.Context.Transfers}
	}
	return [2]*Work{&group.Work, &queue.Context.others}
}

func (t *Trace) bytesMoved(p *Process, call *stream.Call, kind CommandKind) uint64 {
	if !kind.IsTransfer() {
		return 0
	}
	bytes := call.Value("size")
	if region := p.words(call.Pointee("region")); len(region) == 3 {
		pixel := t.memoryAt(p, call.Value("image", "src_image", "dst_image")).pixel
		bytes = region[0] * region[1] * region[2] * uint64(max(1, pixel))
	}
	switch kind {
	case Map:
		p.mappings[cmp.Or(call.Result, call.Value("svm_ptr"))] = bytes
	case Unmap:
		bytes = p.mappings[call.Value("mapped_ptr", "svm_ptr")]
	case Migrate:
		for _, size := range p.words(call.Pointee("sizes")) {
			bytes += size
		}
		for _, handle := range p.words(call.Pointee("mem_objects")) {
			bytes += t.memoryAt(p, handle).size
		}
	default:
	}
	return bytes
}

// DeviceTimes is what the driver said of a command.
type DeviceTimes struct {
	State  int32     // its last execution status
	Status int32     // of asking for the times
	Stamps [4]uint64 // queued, submitted, start and end, on the device's clock
}

func readDeviceTimes(fields *stream.Fields) (number uint64, times DeviceTimes) {
	number, times.State, times.Status = fields.Number(), fields.Status(), fields.Status()
	stamp := uint64(0)
	for i := range times.Stamps {
		stamp += fields.Number()
		times.Stamps[i] = stamp
	}
	return number, times
}

func (t *Trace) addTimes(p *Process, fields *stream.Fields, now, place int64) {
	number, times := readDeviceTimes(fields)
	pending, ok := p.pending[number]
	if !ok || fields.Malformed {
		return // another thread wrote them first
	}
	delete(p.pending, number)
	c, queue := &pending.Command, t.objects.queues[pending.queue]
	c.times = place
	switch {
	case times.State != 0:
		c.State = Aborted
	case times.Status != 0:
		c.State = Unavailable
	case t.Manifest.Imported != nil && !t.onHostClock(times.Stamps), t.Manifest.Imported == nil && !plausible(times.Stamps, now-pending.call.Start):
		c.State = Suspect
	default:
		host := t.hostTimes(queue.Device, times.Stamps, pending.call, now)
		c.State, c.Queued, c.Submitted, c.Span = Timed, host[0], host[1], Span{host[2], host[3]}
		t.End = max(t.End, c.End)
		t.Totals.addTimed(t.GroupOf(c), queue, c, pending.id)
	}
	t.Totals.Commands[Pending]--
	t.Totals.Commands[c.State]++
	t.settle(pending)
}

func (t *Trace) onHostClock(stamps [4]uint64) bool {
	return stamps[2] >= uint64(t.origin) && stamps[3] >= stamps[2] && stamps[3]-uint64(t.origin) <= maxTime/2
}

func (t *Trace) hostTimes(device *Device, stamps [4]uint64, call Span, now int64) (host [4]int64) {
	if t.Manifest.Imported == nil {
		return device.clock.toHost(stamps, call, now)
	}
	for i, stamp := range stamps {
		host[i] = t.Relative(int64(min(stamp, stamps[3])))
	}
	return host
}

// EarliestStart returns a time before which no command that has yet to end can have started.
func (t *Trace) EarliestStart(now int64) int64 {
	for _, p := range t.Processes {
		for _, pending := range p.pending {
			now = min(now, pending.call.Start)
		}
	}
	for _, th := range t.loader.threads {
		for i := range th.reader.frames {
			if f := &th.reader.frames[i]; f.role == enqueues {
				now = min(now, f.start)
			}
		}
	}
	return now
}

func (t *Trace) settle(pending pendingCommand) {
	if t.observer.Ended != nil {
		t.loader.ended = Ended{pending.Command, pending.id, pending.thread, pending.function, pending.call, pending.site}
		t.observer.Ended(&t.loader.ended)
	}
	if t.mode == TotalsOnly {
		return
	}
	*t.Command(pending.id) = pending.Command
	queue := t.objects.queues[pending.queue]
	if len(queue.unplaced) == 0 {
		t.loader.staleQueues = append(t.loader.staleQueues, queue)
	}
	queue.unplaced = append(queue.unplaced, pending.id)
}

func (t *Trace) finishCommands(p *Process) {
	for _, number := range slices.Sorted(maps.Keys(p.pending)) {
		t.settle(p.pending[number])
	}
	p.pending = nil
}

// placeCommands puts settled commands on their queues' tracks.
func (t *Trace) placeCommands() {
	for _, queue := range t.loader.staleQueues {
		slices.SortStableFunc(queue.unplaced, func(a, b CommandID) int { return cmp.Compare(t.Command(a).Start, t.Command(b).Start) })
		for _, id := range queue.unplaced {
			c := t.Command(id)
			t.laneFor(queue, c).add(uint32(id), c.Start, c.End)
		}
		queue.unplaced = nil
	}
	t.loader.staleQueues = nil
}

func (t *Trace) laneFor(queue *Queue, c *Command) *Track {
	if c.State != Timed {
		return t.trackAt(&queue.Untimed, 0, CommandEvent)
	}
	depth := 0
	for queue.OutOfOrder && depth < len(queue.Lanes) && queue.Lanes[depth].lastNode.End > c.Start {
		depth++
	}
	return t.trackAt(&queue.Lanes, depth, CommandEvent)
}
