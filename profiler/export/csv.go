package export

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"clscope/opencl/api"
	"clscope/profiler/codexl"
	"clscope/profiler/dispatch"
	"clscope/profiler/trace"
)

// csvRow is a row being put together.
type csvRow struct {
	*job
	line []byte
}

func (r *csvRow) text(texts ...string) *csvRow {
	for _, text := range texts {
		r.line = utf8.AppendRune(append(r.line, codexl.Cell(text, r.Separator)...), r.Separator)
	}
	return r
}

func (r *csvRow) numbers(values ...int64) *csvRow {
	for _, value := range values {
		r.line = utf8.AppendRune(strconv.AppendInt(r.line, value, 10), r.Separator)
	}
	return r
}

func (r *csvRow) end() {
	r.put(append(r.line[:len(r.line)-utf8.RuneLen(r.Separator)], '\n'))
	r.line = r.line[:0]
}

func sizesText(sizes [3]uint64) string {
	var parts []string
	for _, size := range sizes {
		if size != 0 {
			parts = append(parts, strconv.FormatUint(size, 10))
		}
	}
	return strings.Join(parts, " x ")
}

// calls writes each call when it returns. The repeats of a poll follow it as one row.
func (j *job) calls() error {
	row, arguments := &csvRow{job: j}, []byte(nil)
	row.text("Function", "Process", "Thread", "Start (ns)", "Duration (ns)", "Calls", "Result", "Arguments").end()
	begin := func(function string, th *trace.Thread, span trace.Span, count int64) *csvRow {
		return row.text(function).numbers(int64(th.Process.Header().PID), int64(th.TID), span.Start, span.Duration(), count)
	}
	lastEnd := map[*trace.Thread]int64{}
	j.trace.Observe(trace.Observer{EveryCall: true, Returned: func(r *trace.Return) {
		arguments = arguments[:0]
		for i := range r.Function.Params {
			arguments = append(append(append(arguments, ' '), r.Function.Params[i].Name...), ':')
			arguments = codexl.AppendArgument(arguments, r.Call, i, int(r.Thread.Process.Header().WordSize))
		}
		begin(r.Function.Name, r.Thread, r.Span, 1).text(resultText(r), strings.TrimPrefix(string(arguments), " ")).end()
		if r.Function.Name == "clGetEventInfo" {
			lastEnd[r.Thread] = r.End
		}
	}, Polled: func(th *trace.Thread, _ trace.CallID, _ trace.SiteID, run trace.PollRun, span trace.Span) {
		begin("clGetEventInfo", th, trace.Span{Start: lastEnd[th], End: span.End}, run.Count-1).text("CL_SUCCESS", "as before").end()
	}})
	return j.read()
}

// commands writes each command when it has ended.
func (j *job) commands() error {
	row, sizes := &csvRow{job: j}, map[trace.CommandID][2][3]uint64{}
	row.text("Command", "Kind", "Device", "Global size", "Local size", "Number", "Queue", "Thread", "Bytes", "Queued (ns)", "Submitted (ns)", "Start (ns)", "Duration (ns)").end()
	j.trace.Observe(trace.Observer{Returned: func(r *trace.Return) {
		if r.Command != nil && j.trace.GroupOf(r.Command).Kind == trace.Dispatch {
			global, local := dispatch.Sizes(r)
			sizes[r.CommandID] = [2][3]uint64{global, local}
		}
	}, Ended: func(e *trace.Ended) {
		group, queue := j.trace.GroupOf(&e.Command), j.trace.QueueOf(&e.Command)
		row.text(group.Name, group.Kind.String(), queue.Device.Name, sizesText(sizes[e.ID][0]), sizesText(sizes[e.ID][1]))
		delete(sizes, e.ID)
		if row.numbers(int64(e.ID)+1, int64(queue.Number), int64(e.Thread.TID), int64(e.Bytes)); e.State == trace.Timed {
			row.numbers(e.Queued, e.Submitted, e.Start, e.Duration()).end()
		} else {
			row.text("", "", "", "").end()
		}
	}})
	return j.read()
}

func (j *job) summary() error {
	if err := j.read(); err != nil {
		return err
	}
	row, totals := &csvRow{job: j}, &j.trace.Totals
	row.text("Name", "Kind", "Device", "Calls", "Errors", "Bytes", "Timed", "Total (ns)", "Min (ns)", "Max (ns)", "Deviation (ns)").end()
	end := func(d trace.Durations) { row.numbers(d.Timed, d.Total, d.Min, d.Max, int64(d.Deviation())).end() }
	for _, g := range totals.Groups {
		row.text(g.Name, g.Kind.String(), g.Device).numbers(g.Calls, 0, int64(g.Bytes))
		end(g.Durations)
	}
	for _, f := range api.Functions {
		if total := totals.API[f.ID]; total.Calls > 0 {
			row.text(f.Name, "call", "").numbers(total.Calls, total.Errors, 0)
			end(total.Durations)
		}
	}
	return nil
}
