package codexl

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"clscope/opencl/api"
	"clscope/profiler/dispatch"
	"clscope/profiler/trace"
)

// The widths of the fields of a timestamp line.
const (
	numberWidth, functionWidth, timeWidth           = 5, 45, 21
	typeWidth, commandWidth, countWidth             = 8, 40, 10
	handleWidth, bytesWidth, markerWidth, nameWidth = 25, 20, 20, 50
	// timeBase keeps times off 0, which means none.
	timeBase = 1_000_000_000
)

// TraceWriter writes an .atp file as a trace is read. A line is spooled when its call returns, with blanks for the
// device's times, which are filled in when they come.
type TraceWriter struct {
	trace   *trace.Trace
	spool   spool
	threads []*threadWriter
	byOwner map[*trace.Thread]*threadWriter
	last    *threadWriter
	tids    map[uint32]bool
	blanks  map[trace.CommandID]int64
	line    []byte
	// callers has the end of the line in the stack section, for each site.
	callers  map[trace.SiteID]string
	callerAt func(trace.SiteID) trace.Caller
}

type threadWriter struct {
	owner *trace.Thread
	tid   uint32
	parts [sectionCount]*part
	// poll is the line of a last call that may yet turn out to begin a run.
	poll    []byte
	pollEnd int64 // the place of its end time
}

// NewTraceWriter makes a writer the observer of a trace that has yet to be read. It spools in a folder.
func NewTraceWriter(t *trace.Trace, folder string) (*TraceWriter, error) {
	file, err := ScratchFile(folder)
	w := &TraceWriter{trace: t, spool: spool{file: file}, byOwner: map[*trace.Thread]*threadWriter{}, tids: map[uint32]bool{}, blanks: map[trace.CommandID]int64{}}
	w.callers, w.callerAt = map[trace.SiteID]string{}, t.Callers()
	t.Observe(trace.Observer{EveryCall: true, Returned: w.returned, Polled: w.polled, Ended: w.ended, RangeBegun: w.rangeBegun, RangeEnded: w.rangeEnded})
	return w, err
}

// Close gives up the spool.
func (w *TraceWriter) Close() { w.spool.file.Close() }

func (w *TraceWriter) thread(owner *trace.Thread) *threadWriter {
	if w.last != nil && w.last.owner == owner {
		return w.last
	}
	if w.last = w.byOwner[owner]; w.last == nil {
		w.last = &threadWriter{owner: owner, tid: owner.TID}
		// A thread keeps its id across an exec, and ids are used again.
		for w.tids[w.last.tid] {
			w.last.tid += 10_000_000
		}
		for i := range w.last.parts {
			w.last.parts[i] = w.spool.newPart()
		}
		w.byOwner[owner], w.tids[w.last.tid], w.threads = w.last, true, append(w.threads, w.last)
	}
	return w.last
}

const blanks = "                                                  "

// padded ends the field that began at start, always with a blank.
func padded(line []byte, start, width int) []byte {
	return append(line, blanks[:max(1, start+width-len(line))]...)
}

func textField(line []byte, text string, width int) []byte {
	return padded(append(line, text...), len(line), width)
}

func numberField(line []byte, value uint64, width int) []byte {
	return padded(strconv.AppendUint(line, value, 10), len(line), width)
}

func timeField(line []byte, time int64) []byte {
	return numberField(line, uint64(timeBase+time), timeWidth)
}

func (w *TraceWriter) returned(r *trace.Return) {
	th, wordSize := w.thread(r.Thread), int(r.Thread.Process.Header().WordSize)
	w.endPoll(th, "")
	line := w.line[:0]
	switch {
	case r.Function.ReturnsValue():
		line = appendPointer(line, r.Call.Result)
	case r.Status == 0 && r.Function.Returns != "void":
		line = append(line, "CL_SUCCESS"...)
	case r.Status != 0:
		line = append(line, api.StatusName(r.Status)...)
	}
	line = append(append(append(line, " = "...), r.Function.Name...), " ( "...)
	for i := range r.Function.Params {
		if i > 0 {
			line = append(line, ';')
		}
		line = AppendArgument(line, r.Call, i, wordSize)
	}
	isPoll := r.Function.Name == "clGetEventInfo"
	if isPoll {
		th.poll = append(th.poll, line...)
	} else {
		w.spool.add(th.parts[apiSection], append(line, " )"...))
	}
	if r.Site != 0 || th.parts[stackSection].lines > 0 {
		w.addCaller(th, r)
	}
	line = timeField(textField(numberField(line[:0], functionNumbers[r.Function.ID], numberWidth), r.Function.Name, functionWidth), r.Start)
	end, stamps := len(line), 0
	if line = timeField(line, r.End); r.Command != nil {
		line, stamps = w.appendCommand(line, r)
	}
	start := w.spool.add(th.parts[timeSection], line)
	if th.pollEnd, w.line = start+int64(end), line; r.Command != nil {
		w.blanks[r.CommandID] = start + int64(stamps)
	}
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), space) }

func (w *TraceWriter) addCaller(th *threadWriter, r *trace.Return) {
	text, known := w.callers[r.Site]
	if !known {
		if c := w.callerAt(r.Site); c != (trace.Caller{}) {
			text = strings.TrimSuffix(fmt.Sprintf("\t%s\t%d\t%s", cmp.Or(withoutSpaces(c.Function), noCaller), c.Line, withoutSpaces(c.File)), "\t")
		}
		w.callers[r.Site] = text
	}
	// Lines belong together by their position alone.
	stacks := th.parts[stackSection]
	for stacks.lines < th.parts[timeSection].lines {
		w.spool.add(stacks, []byte(noCaller))
	}
	w.spool.add(stacks, append(append(w.line[:0], r.Function.Name...), text...))
}

func (w *TraceWriter) appendCommand(line []byte, r *trace.Return) (_ []byte, stamps int) {
	kind, queue, group := commandTypes[r.Function.ID], w.trace.QueueOf(r.Command), w.trace.GroupOf(r.Command)
	value, _ := api.Lookup(kind)
	line = textField(numberField(line, uint64(value), typeWidth), kind, commandWidth)
	stamps = len(line)
	for range 4 {
		line = numberField(line, 0, timeWidth)
	}
	line = numberField(line, uint64(queue.Number-1), countWidth)
	line = numberField(padded(appendPointer(line, queue.Handle), len(line), handleWidth), uint64(queue.Context.Number-1), countWidth)
	line = textField(padded(appendPointer(line, queue.ContextHandle), len(line), handleWidth), cmp.Or(rowName(queue.Device.Name), "_"), deviceWidth)
	switch {
	case group.Kind == trace.Dispatch:
		global, local := dispatch.Sizes(r)
		line = append(append(padded(appendPointer(line, r.Call.Value("kernel")), len(line), handleWidth), cmp.Or(rowName(group.Name), "_")...), ' ')
		line = appendSizes(append(appendSizes(line, global), ' '), local)
	case group.Kind == trace.NativeKernel:
		line = appendPointer(line, r.Call.Value("user_func"))
	case group.Kind.IsTransfer() && group.Kind != trace.Unmap && group.Kind != trace.Migrate:
		line = numberField(line, r.Command.Bytes, bytesWidth)
	}
	return line, stamps
}

func appendSizes(line []byte, sizes [3]uint64) []byte {
	used := len(sizes)
	for used > 0 && sizes[used-1] == 0 {
		used--
	}
	if used == 0 {
		return append(line, "{NULL}"...)
	}
	return appendList(line, "{}", sizes[:used], appendDecimal)
}

func (w *TraceWriter) endPoll(th *threadWriter, comment string) {
	if len(th.poll) > 0 {
		w.spool.add(th.parts[apiSection], append(append(th.poll, comment...), " )"...))
		th.poll = th.poll[:0]
	}
}

func (w *TraceWriter) polled(owner *trace.Thread, _ trace.CallID, _ trace.SiteID, run trace.PollRun, span trace.Span) {
	if th := w.thread(owner); len(th.poll) > 0 {
		w.spool.patch(th.parts[timeSection], th.pollEnd, timeField(w.line[:0], span.End))
		w.endPoll(th, fmt.Sprintf(" /*%d consecutive calls*/", run.Count))
	}
}

func (w *TraceWriter) ended(e *trace.Ended) {
	if at, found := w.blanks[e.ID]; found && e.State == trace.Timed {
		w.spool.patch(w.thread(e.Thread).parts[timeSection], at, timeField(timeField(timeField(timeField(w.line[:0], e.Queued), e.Submitted), e.Start), e.End))
	}
	delete(w.blanks, e.ID)
}

func (w *TraceWriter) rangeBegun(owner *trace.Thread, name []byte, time int64) {
	encoded := cmp.Or(withoutSpaces(string(name)), space)
	line := timeField(textField(textField(w.line[:0], "clBeginPerfMarker", markerWidth), encoded, nameWidth), time)
	w.spool.add(w.thread(owner).parts[markerSection], append(line, noGroup...))
}

func (w *TraceWriter) rangeEnded(owner *trace.Thread, time int64) {
	w.spool.add(w.thread(owner).parts[markerSection], timeField(textField(w.line[:0], "clEndPerfMarker", markerWidth), time))
}

// processLines tells our own reader which threads belong together, as handles mean nothing outside their process.
func (w *TraceWriter) processLines() (lines []string) {
	threads := map[*trace.Process][]string{}
	for _, th := range w.threads {
		threads[th.owner.Process] = append(threads[th.owner.Process], fmt.Sprint(th.tid))
	}
	for _, p := range w.trace.Processes {
		if len(threads) > 1 && threads[p] != nil {
			lines = append(lines, oneLine.Replace(fmt.Sprintf("%s=%d %s %s", processKey, p.Header().PID, strings.Join(threads[p], ","), p.Name)))
		}
	}
	return lines
}

// Write writes the file, once the trace has been read. Where the run had no end of its own, cut says so.
func (w *TraceWriter) Write(out io.Writer, cut bool) error {
	header := append([]string{"TraceFileVersion=3.2"}, headerLines(w.trace, " = ")...)
	if header = append(header, "UserTimer=False", "CLExcludedAPIs="+strings.Join(w.trace.Manifest.LeftOut, ",")); cut {
		header = append(header, "RunWasCut=True")
	}
	header = append(header, w.processLines()...)
	text := func(format string, args ...any) {
		if w.spool.err == nil {
			_, w.spool.err = fmt.Fprintf(out, format, args...)
		}
	}
	text("%s\n", strings.Join(header, "\n"))
	for s, title := range []string{apiSection: "ocl API Trace Output", timeSection: "ocl Timestamp Output", stackSection: "ocl Stack Trace Output", markerSection: "Perfmarker Output"} {
		if section(s) <= timeSection || slices.ContainsFunc(w.threads, func(th *threadWriter) bool { return th.parts[s].lines > 0 }) {
			text("=====%s=====\n", title)
		}
		for _, th := range w.threads {
			if w.endPoll(th, ""); th.parts[s].lines > 0 {
				text("%d\n%d\n", th.tid, th.parts[s].lines)
				w.spool.copyTo(out, th.parts[s])
			}
		}
	}
	return w.spool.err
}
