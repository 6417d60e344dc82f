package describe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// Details is all that is known of one event.
type Details struct {
	Title, Subtitle string
	// Warning says why the event's figures are missing or not to be trusted.
	Warning  string
	Sections []Section
	// Kernel is set for a dispatch and its enqueue call; Program for those, and for a call on a program.
	Kernel  *trace.Kernel
	Program *trace.Program
	// Stack is the host stack of the call behind the event, where call sites were recorded.
	Stack []trace.Frame
}

// Section is a titled list of fields.
type Section struct {
	Title  string
	Fields []Field
}

func (d *Details) add(title string, fields ...Field) {
	if fields = slices.DeleteFunc(fields, func(f Field) bool { return f.Value == "" }); len(fields) > 0 {
		d.Sections = append(d.Sections, Section{title, fields})
	}
}

func field(name, value string) Field { return Field{Name: name, Value: value} }

// Event describes an event.
func (d *Describer) Event(e trace.Event) Details {
	details := Details{Title: d.trace.NameOf(e)}
	switch e.Kind {
	case trace.CallEvent:
		d.describeCall(&details, trace.CallID(e.Index))
	case trace.CommandEvent:
		d.describeCommand(&details, trace.CommandID(e.Index))
	case trace.RangeEvent:
		r, _, thread := d.trace.Range(trace.RangeID(e.Index))
		details.Subtitle = "Range on " + ThreadName(thread)
		if r.Open {
			details.Warning = "The range has not ended."
		}
		details.add("Time", spanFields(r.Span)...)
	}
	return details
}

// ThreadName names a thread.
func ThreadName(thread *trace.Thread) string {
	if thread.TID == thread.Process.Header().PID {
		return fmt.Sprintf("main thread %d", thread.TID)
	} else if thread.Name == "" || strings.HasPrefix(thread.Process.Name, thread.Name) {
		return fmt.Sprintf("thread %d", thread.TID)
	}
	return fmt.Sprintf("thread %d (%s)", thread.TID, thread.Name)
}

// ProcessName names a process.
func ProcessName(p *trace.Process) string {
	if p.Rank >= 0 {
		return fmt.Sprintf("rank %d, %s (process %d on %s)", p.Rank, p.Name, p.Header().PID, p.Header().HostName())
	}
	return fmt.Sprintf("%s (process %d)", p.Name, p.Header().PID)
}

// OfRank returns the words that end the name of something in a parallel job, or "".
func OfRank(p *trace.Process) string {
	if p.Rank < 0 {
		return ""
	}
	return fmt.Sprintf(", rank %d", p.Rank)
}

func spanFields(span trace.Span) []Field {
	return []Field{field("Duration", units.Duration(span.Duration())), field("Start", units.Time(span.Start)), field("End", units.Time(span.End))}
}

func (d *Describer) describeCall(details *Details, id trace.CallID) {
	t := d.trace
	call, text := t.Call(id), d.Call(id)
	details.Subtitle, details.Stack = fmt.Sprintf("Call %s on %s", humanize.Comma(int64(id)+1), ThreadName(t.ThreadOf(id))), t.Stack(id)
	switch {
	case call.InFlight && t.Complete:
		details.Warning = "In flight: the trace ends before this call returned."
	case call.Failed:
		details.Warning = "Failed with " + text.Result + "."
	}
	outcome := []Field{field("Result", text.Result)}
	if call.Polls.Count > 0 {
		outcome = append(outcome, field("Identical polls", humanize.Comma(call.Polls.Count)), field("Time inside them", units.Duration(call.Polls.Total)))
	}
	if command, ok := t.CommandOf(id); ok {
		c := t.Command(command)
		outcome = append(outcome, Field{"Command", fmt.Sprintf("%s on queue %d", t.GroupOf(c).Name, t.QueueOf(c).Number), command.Event()})
		details.setKernel(t.KernelOf(c))
	} else if c, err := d.decode(id); err == nil {
		details.Program = c.program()
	}
	if call.InFlight {
		outcome = append(outcome, field("Start", units.Time(call.Start)), field("Until the end", units.Duration(call.Duration())))
	} else {
		outcome = append(outcome, spanFields(call.Span)...)
	}
	details.add("Call", outcome...)
	details.add("Arguments", text.Arguments...)
	details.add("Waits for", d.commandLinks(d.awaited(id))...)
}

func (d *Details) setKernel(kernel *trace.Kernel) {
	if d.Kernel = kernel; kernel != nil {
		d.Program = kernel.Program
	}
}

func (c decoded) program() *trace.Program {
	object := c.process.ObjectAt(c.Value("program"), c.span.Start)
	if c.Function.Returns == "cl_program" {
		object = c.process.ObjectAt(c.Result, c.span.End)
	}
	if object.Kind != trace.ProgramObject {
		return nil
	}
	return c.describer.trace.Programs[object.Index]
}

// maxAwaited bounds the links shown for one wait list.
const maxAwaited = 32

// awaited returns the commands whose events a call waits for.
func (d *Describer) awaited(id trace.CallID) (commands []trace.Event) {
	c, err := d.decode(id)
	if err != nil {
		return nil
	}
	for _, handle := range api.Numbers(c.Pointee("event_wait_list", "event_list"), c.wordSize) {
		if e := d.trace.CommandOfEvent(c.process.ObjectAt(handle, c.span.Start)); e.Kind != 0 && len(commands) < maxAwaited {
			commands = append(commands, e)
		}
	}
	return commands
}

// Links returns the events that lead to an event, and those that it leads to. The link between an enqueue
// call and its command comes first.
func (d *Describer) Links(e trace.Event) (before, after []trace.Event) {
	switch t := d.trace; e.Kind {
	case trace.CallEvent:
		if command, ok := t.CommandOf(trace.CallID(e.Index)); ok {
			return nil, []trace.Event{command.Event()}
		}
		return d.awaited(trace.CallID(e.Index)), nil
	case trace.CommandEvent:
		call := t.Command(trace.CommandID(e.Index)).Call
		return append([]trace.Event{call.Event()}, d.awaited(call)...), t.Waiters(trace.CommandID(e.Index), maxAwaited)
	default:
		return nil, nil
	}
}

func (d *Describer) commandLinks(commands []trace.Event) (fields []Field) {
	for _, e := range commands {
		queue := d.trace.QueueOf(d.trace.Command(trace.CommandID(e.Index)))
		fields = append(fields, Field{fmt.Sprintf("Queue %d", queue.Number), d.trace.NameOf(e), e})
	}
	return fields
}

func (d *Describer) describeCommand(details *Details, id trace.CommandID) {
	t := d.trace
	c := t.Command(id)
	queue, kind := t.QueueOf(c), t.GroupOf(c).Kind
	details.Subtitle, details.Stack = fmt.Sprintf("Command on queue %d, %s", queue.Number, queue.Device.Name), t.Stack(c.Call)
	if kind == trace.Dispatch {
		details.Subtitle = "Kernel" + strings.TrimPrefix(details.Subtitle, "Command")
	}
	details.setKernel(t.KernelOf(c))

	facts := []Field{{"Enqueued by", t.NameOf(c.Call.Event()), c.Call.Event()}}
	if c.State == trace.Timed {
		facts = append(facts, field("Duration", units.Duration(c.Duration())))
	}
	call, err := d.decode(c.Call)
	if err == nil {
		facts = append(facts, call.commandFields(c, kind)...)
	}
	details.add("Command", facts...)
	if details.Kernel != nil {
		details.add("Kernel arguments", d.kernelArguments(details.Kernel, details.Kernel.ArgumentsAt(id), t.Call(c.Call).Start)...)
	}
	d.describeTimes(details, c)
	var figures []Field
	for _, f := range d.reader.Figures(c) {
		figures = append(figures, field(f.Name, strconv.FormatFloat(f.Value, 'f', -1, 64)))
	}
	details.add("From the file", figures...)
	details.add("Waits for", d.commandLinks(d.awaited(c.Call))...)
	details.add("Awaited by", d.commandLinks(t.Waiters(id, maxAwaited))...)
}

var commandLabels = []struct{ param, label string }{
	{"global_work_size", "Global size"}, {"local_work_size", "Local size"}, {"global_work_offset", "Offset"},
	{"buffer", "Buffer"}, {"image", "Image"}, {"memobj", "Memory"}, {"src_buffer", "From"}, {"src_image", "From"},
	{"dst_buffer", "To"}, {"dst_image", "To"}, {"region", "Region"},
}

func (c decoded) commandFields(command *trace.Command, kind trace.CommandKind) (fields []Field) {
	for _, entry := range commandLabels {
		switch i := c.Function.Index(entry.param); {
		case i >= 0 && c.Values[i] != 0:
			fields = append(fields, field(entry.label, c.argument(i)))
		case i >= 0 && entry.param == "local_work_size":
			fields = append(fields, field(entry.label, "left to the driver"))
		}
	}
	if kind.IsTransfer() {
		fields = append(fields, field("Bytes", api.Size(command.Bytes)))
		if command.Duration() > 0 {
			fields = append(fields, field("Bandwidth", units.Decimal(units.GigabytesPerSecond(command.Bytes, command.Duration()), 2)+" GB/s"))
		}
	}
	return fields
}

// kernelArguments gives the values that some calls have set, as they stand at a time.
func (d *Describer) kernelArguments(kernel *trace.Kernel, setters []trace.Event, time int64) (fields []Field) {
	t, parameters := d.trace, d.definition(kernel).Parameters
	for i, setter := range setters {
		f := Field{Name: fmt.Sprint(i), Value: "not recorded"}
		if t.RecordedThroughout("clSetKernelArg", trace.Span{End: time}) {
			f.Value = "not set"
		}
		if i < len(parameters) && parameters[i].Name != "" {
			f.Name = parameters[i].Name
		}
		if setter.Kind != 0 {
			if c, err := d.decode(trace.CallID(setter.Index)); err == nil {
				f.Value, f.Link = c.kernelArgument(), setter
				if !t.RecordedThroughout(c.Function.Name, trace.Span{Start: c.span.Start, End: time}) {
					f.Value += ", unless set again while recording was off"
				}
			}
		}
		fields = append(fields, f)
	}
	return fields
}

func (d *Describer) describeTimes(details *Details, c *trace.Command) {
	if c.State == trace.Timed {
		details.add("Time on the host's clock", field("Queued", units.Time(c.Queued)), field("Submitted", units.Time(c.Submitted)),
			field("Start", units.Time(c.Start)), field("End", units.Time(c.End)), field("Wait to start", units.Duration(c.Start-c.Queued)))
		return
	}
	times, err := d.reader.DeviceTimes(c)
	switch {
	case c.State == trace.Pending && d.trace.Complete:
		details.Warning = "No times: the program ended without waiting for this command."
	case c.State == trace.Pending:
		details.Warning = "No times yet: the program has not waited for this command."
	case err != nil:
		details.Warning = "No times: " + err.Error() + "."
	case c.State == trace.Aborted:
		details.Warning = "The command ended with " + api.StatusName(times.State) + "."
	case c.State == trace.Unavailable && d.trace.Manifest.Imported != nil:
		details.Warning = "No times: the file has none."
	case c.State == trace.Unavailable:
		details.Warning = "No times: the driver answered " + api.StatusName(times.Status) + "."
	default:
		details.Warning = "The driver's times cannot be true, so they are left out of totals."
		var raw []Field
		for i, name := range []string{"Queued", "Submitted", "Start", "End"} {
			raw = append(raw, field(name, fmt.Sprint(times.Stamps[i])))
		}
		details.add("What the driver reported", raw...)
	}
}
