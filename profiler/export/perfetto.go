package export

import (
	"encoding/json"
	"fmt"
	"strconv"

	"clscope/opencl/api"
	"clscope/profiler/codexl"
	"clscope/profiler/describe"
	"clscope/profiler/dispatch"
	"clscope/profiler/trace"
)

const (
	// Devices, queues and the rows of ranges get ids above those that Linux gives out.
	firstMadeUpID = 1 << 23
	// maxLanes bounds the rows of a queue whose commands overlap.
	maxLanes = 64
)

// perfettoWriter writes Chrome's JSON trace format, in which events may come in any order.
type perfettoWriter struct {
	*job
	line, argument []byte
	events, ids    int

	threads   map[*trace.Thread]*hostRow
	processes map[*trace.Process]*hostProcess
	devices   map[*trace.Device]int
	queues    map[*trace.Queue][]lane
	sizes     map[trace.CommandID][2][3]uint64
}

type row struct{ pid, tid int }

type hostRow struct {
	row
	ranges row
	open   []openRange
	// poll is the event of a last call that may yet turn out to begin a run, without its length.
	poll     []byte
	pollTime int64
}

type openRange struct {
	name  string
	start int64
}

type hostProcess struct {
	pid    int
	memory int64
}

// lane is a row on which no two commands overlap, as Perfetto wants.
type lane struct {
	row
	end int64
}

func (j *job) perfetto() error {
	w := &perfettoWriter{
		job: j, threads: map[*trace.Thread]*hostRow{}, processes: map[*trace.Process]*hostProcess{},
		devices: map[*trace.Device]int{}, queues: map[*trace.Queue][]lane{}, sizes: map[trace.CommandID][2][3]uint64{},
	}
	j.trace.Observe(trace.Observer{EveryCall: true, Returned: w.returned, Polled: w.polled, Ended: w.ended, RangeBegun: w.rangeBegun, RangeEnded: w.rangeEnded})
	j.put([]byte(`{"displayTimeUnit":"ns","traceEvents":[`))
	if err := j.read(); err != nil {
		return err
	}
	for _, call := range j.trace.InFlight() {
		w.emit(append(w.length(w.begin("X", call.Function, w.thread(call.Thread).row, call.Start), j.trace.End-call.Start), `,"cat":"call","args":{"result":"in flight"}`...))
	}
	for _, p := range j.trace.Processes {
		for _, th := range p.Threads {
			for w.endPoll(w.thread(th)); len(w.thread(th).open) > 0; {
				w.rangeEnded(th, j.trace.End)
			}
		}
	}
	j.put([]byte("\n]}\n"))
	return nil
}

func (w *perfettoWriter) emit(event []byte) {
	if w.events++; w.events > 1 {
		w.put([]byte{','})
	}
	event = append(event, '}')
	w.line = event
	w.put(event)
}

func appendString(line []byte, text []byte) []byte {
	for _, c := range text {
		if c < ' ' || c >= 0x7f || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(string(text)) // cannot fail for a string
			return append(line, quoted...)
		}
	}
	return append(append(append(line, '"'), text...), '"')
}

// appendTime writes microseconds, exactly.
func appendTime(line []byte, nanoseconds int64) []byte {
	fraction := nanoseconds % 1000
	return append(strconv.AppendInt(line, nanoseconds/1000, 10), '.', byte('0'+fraction/100), byte('0'+fraction/10%10), byte('0'+fraction%10))
}

func (w *perfettoWriter) begin(phase, name string, on row, time int64) []byte {
	line := appendString(append(append(append(w.line[:0], "\n{\"ph\":\""...), phase...), `","name":`...), []byte(name))
	line = strconv.AppendInt(append(strconv.AppendInt(append(line, `,"pid":`...), int64(on.pid), 10), `,"tid":`...), int64(on.tid), 10)
	return appendTime(append(line, `,"ts":`...), time)
}

func (w *perfettoWriter) length(line []byte, duration int64) []byte {
	return appendTime(append(line, `,"dur":`...), max(duration, 0))
}

func (w *perfettoWriter) name(what string, on row, name string) {
	w.emit(append(appendString(append(w.begin("M", what, on, 0), `,"args":{"name":`...), []byte(name)), '}'))
}

func (w *perfettoWriter) newID() int {
	w.ids++
	return firstMadeUpID + w.ids
}

func (w *perfettoWriter) thread(th *trace.Thread) *hostRow {
	if known := w.threads[th]; known != nil {
		return known
	}
	p := w.processes[th.Process]
	if p == nil {
		p = &hostProcess{pid: int(th.Process.Header().PID)}
		name := th.Process.Name
		if th.Process.Rank >= 0 {
			// Processes of two machines may have one number.
			p.pid, name = w.newID(), describe.ProcessName(th.Process)
		}
		w.processes[th.Process] = p
		w.name("process_name", row{p.pid, p.pid}, name)
	}
	r := &hostRow{row: row{p.pid, int(th.TID)}}
	w.threads[th] = r
	w.name("thread_name", r.row, describe.ThreadName(th))
	return r
}

func (w *perfettoWriter) returned(r *trace.Return) {
	th, p := w.thread(r.Thread), r.Thread.Process
	w.endPoll(th)
	line := append(w.begin("X", r.Function.Name, th.row, r.Start), `,"cat":"call","args":{`...)
	for i := range r.Function.Params {
		w.argument = codexl.AppendArgument(w.argument[:0], r.Call, i, int(p.Header().WordSize))
		line = append(appendString(append(append(append(line, '"'), r.Function.Params[i].Name...), `":`...), w.argument), ',')
	}
	line = append(append(append(line, `"result":"`...), resultText(r)...), `"}`...)
	if r.Function.Name == "clGetEventInfo" {
		th.poll, th.pollTime = append(th.poll, line...), r.Duration()
		return
	}
	if w.emit(w.length(line, r.Duration())); r.Command != nil {
		w.flow("s", r.CommandID, th.row, r.Start)
		if w.trace.GroupOf(r.Command).Kind == trace.Dispatch {
			global, local := dispatch.Sizes(r)
			w.sizes[r.CommandID] = [2][3]uint64{global, local}
		}
	}
	if host := w.processes[p]; host.memory != p.HeldMemory() {
		host.memory = p.HeldMemory()
		w.emit(fmt.Appendf(w.begin("C", "device memory", th.row, r.End), `,"args":{"bytes":%d}`, host.memory))
	}
}

func resultText(r *trace.Return) string {
	switch {
	case r.Status == 0 && r.Function.ReturnsValue():
		return api.Pointer(r.Call.Result)
	case r.Status == 0:
		return "CL_SUCCESS"
	}
	return api.StatusName(r.Status)
}

func (w *perfettoWriter) endPoll(th *hostRow) {
	if len(th.poll) > 0 {
		w.emit(w.length(append(w.line[:0], th.poll...), th.pollTime))
		th.poll = th.poll[:0]
	}
}

func (w *perfettoWriter) polled(owner *trace.Thread, _ trace.CallID, _ trace.SiteID, run trace.PollRun, span trace.Span) {
	if th := w.thread(owner); len(th.poll) > 0 {
		th.poll, th.pollTime = fmt.Appendf(th.poll[:len(th.poll)-1], `,"polls":%d}`, run.Count), span.Duration()
	}
}

func (w *perfettoWriter) flow(phase string, id trace.CommandID, on row, time int64) {
	w.emit(strconv.AppendUint(append(w.begin(phase, "enqueue", on, time), `,"cat":"enqueue","bp":"e","id":`...), uint64(id)+1, 10))
}

func (w *perfettoWriter) laneFor(queue *trace.Queue, span trace.Span) row {
	lanes := w.queues[queue]
	for i := range lanes {
		if l := &lanes[i]; l.end <= span.Start || i == maxLanes-1 {
			l.end = span.End
			return l.row
		}
	}
	pid := w.devices[queue.Device]
	if pid == 0 {
		pid = w.newID()
		w.devices[queue.Device] = pid
		w.name("process_name", row{pid, pid}, "Device: "+queue.Device.Name+describe.OfRank(queue.Context.Process))
	}
	added := lane{row{pid, w.newID()}, span.End}
	w.queues[queue] = append(lanes, added)
	w.name("thread_name", added.row, fmt.Sprint("queue ", queue.Number))
	return added.row
}

func (w *perfettoWriter) ended(e *trace.Ended) {
	group, on := w.trace.GroupOf(&e.Command), w.laneFor(w.trace.QueueOf(&e.Command), e.Span)
	line := w.length(w.begin("X", group.Name, on, e.Start), e.Duration())
	if sizes, isDispatch := w.sizes[e.ID]; isDispatch {
		delete(w.sizes, e.ID)
		line = append(append(append(append(append(line, `,"cat":"kernel","args":{"global":"`...), sizesText(sizes[0])...), `","local":"`...), sizesText(sizes[1])...), '"')
	} else {
		line = strconv.AppendUint(append(line, `,"cat":"command","args":{"bytes":`...), e.Bytes, 10)
	}
	if e.State == trace.Timed {
		line = appendTime(append(line, `,"waited_us":`...), e.Start-e.Queued)
	} else {
		line = append(line, `,"times":"none"`...)
	}
	w.emit(append(line, '}'))
	w.flow("f", e.ID, on, e.Start)
}

func (w *perfettoWriter) rangeBegun(owner *trace.Thread, name []byte, time int64) {
	th := w.thread(owner)
	if th.ranges.tid == 0 {
		th.ranges = row{th.pid, w.newID()}
		w.name("thread_name", th.ranges, fmt.Sprint("ranges of ", th.tid))
	}
	th.open = append(th.open, openRange{string(name), time})
}

func (w *perfettoWriter) rangeEnded(owner *trace.Thread, time int64) {
	if th := w.thread(owner); len(th.open) > 0 {
		r := th.open[len(th.open)-1]
		th.open = th.open[:len(th.open)-1]
		w.emit(append(w.length(w.begin("X", r.name, th.ranges, r.start), time-r.start), `,"cat":"range"`...))
	}
}
