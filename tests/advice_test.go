package tests

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"clscope/internal/testbed"
	"clscope/profiler/advice"
	"clscope/profiler/query"
	"clscope/profiler/trace"
	"clscope/session"
)

func (r report) advice(rule string) (items []advice.Item, text string) {
	for _, item := range r.Advice {
		if item.Rule == rule {
			items, text = append(items, item), text+item.Message+"\n"
		}
	}
	return items, text
}

func advised(t *testing.T, dir session.Dir) (*trace.Trace, *advice.Adviser) {
	t.Helper()
	loaded, err := trace.Open(dir, trace.Indexed)
	must(t, err)
	t.Cleanup(loaded.Close)
	adviser := advice.Watch(loaded)
	must(t, loaded.Refresh(t.Context(), nil))
	return loaded, adviser
}

func TestAWellWrittenProgramGetsNoAdvice(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		p := profile(t, runtime, program(t, "habits"), "tidy")
		if p.Advice == nil || len(p.Advice) > 0 {
			t.Errorf("advice: %+v", p.Advice)
		}
	})
}

func TestEachBadHabitGetsItsAdviceAndCalls(t *testing.T) {
	for _, c := range []struct {
		habit, rule, function string
		count                 int64 // 0 where that depends on the machine's speed
		words                 string
	}{
		{"fails", advice.FailedCall, "clSetKernelArg", 2, "CL_INVALID_ARG_INDEX"},
		{"outdated", advice.Deprecated, "clCreateCommandQueue", 1, "OpenCL 2.0"},
		{"blocks", advice.BlockingWrite, "clEnqueueWriteBuffer", 31, "31 blocking writes"},
		{"finishes_idly", advice.NeedlessSync, "clFinish", 11, "known to be empty"},
		{"finishes_each", advice.NeedlessSync, "clFinish", 40, "single kernel"},
		{"spins", advice.NeedlessSync, "clGetEventInfo", 0, "spins"},
		{"odd_groups", advice.WorkSize, "clEnqueueNDRangeKernel", 1, "heavy, {3}"},
		{"one_group", advice.WorkSize, "clEnqueueNDRangeKernel", 1, "1 of the 4 compute units"},
		{"thinks", advice.DeviceIdle, "clEnqueueNDRangeKernel", 0, "in the range think"},
		{"rebuilds", advice.RepeatedBuild, "clBuildProgram", 3, "3 times"},
		{"dribbles", advice.TinyTransfers, "clEnqueueWriteBuffer", 300, "16 B each"},
		{"fidgets", advice.TinyDispatches, "clEnqueueNDRangeKernel", 0, "of heavy"},
		{"churns", advice.BufferChurn, "clCreateBuffer", 20, "80 KiB"},
		{"takes_turns", advice.Overlap, "clEnqueueWriteBuffer", 42, "20 times"},
	} {
		t.Run(c.habit, func(t *testing.T) {
			p := profile(t, pocl.with("POCL_MAX_PTHREAD_COUNT=4"), program(t, "habits"), c.habit)
			items, text := p.advice(c.rule)
			if len(items) != 1 {
				t.Fatalf("advice: %+v", p.Advice)
			}
			contains(t, text, c.words)
			equal(t, "the first call", items[0].Calls[0].Function, c.function)
			if c.count != 0 {
				equal(t, "calls", items[0].Count, c.count)
			}
			// The window's advice is the same, and leads to the calls.
			loaded, adviser := advised(t, p.dir)
			all := adviser.Items()
			item := all[slices.IndexFunc(all, func(i advice.Item) bool { return i.Rule == c.rule })]
			equal(t, "the window's message", item.Message, items[0].Message)
			listed, _, err := query.Filter{Scope: query.Scope{Listed: &item.All}}.Calls(t.Context(), loaded, 0, nil)
			must(t, err)
			equal(t, "listed calls", int64(len(listed)), item.Count)
			equal(t, "the first listed", loaded.Call(listed[0]).End, item.Calls[0].Time)
		})
	}
}

func TestLeaksHaveSizeAndCreatorAndComeLargestFirst(t *testing.T) {
	p := profile(t, pocl, program(t, "habits"), "leaks")
	items, text := p.advice(advice.Leak)
	var sizes []uint64
	for _, item := range items {
		sizes = append(sizes, item.Bytes)
	}
	equal(t, "sizes", fmt.Sprint(sizes), "[123456 5000 777 0]")
	contains(t, text, "123456 bytes (121 KiB), created by clCreateBuffer", "777 bytes, created by clSVMAlloc", "3 events, created by clEnqueueMarkerWithWaitList")

	const held = 4<<20 + 123456 + 5000
	equal(t, "the peak, with a released buffer that its sub-buffer keeps", p.Report.PeakMemory, held+8192+1<<20)
	loaded := index(t, p.dir)
	equal(t, "held at the end", loaded.Processes[0].Memory.Highest(trace.Span{Start: loaded.End, End: loaded.End}), 123456+5000+777)
}

func TestNothingIsALeakWhereReleasesMayBeMissing(t *testing.T) {
	habits := program(t, "habits")
	for name, p := range map[string]profiled{
		"killed":   profileWith(t, pocl, nil, habits, "leaks_and_dies"),
		"left out": profileWith(t, pocl, []string{"--leave-out", "clRelease*"}, habits, "tidy"),
	} {
		if items, text := p.advice(advice.Leak); len(items) > 0 || p.calls("clCreateBuffer") == 0 {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestTheWallTimeIsAccountedFor(t *testing.T) {
	p := profile(t, pocl, program(t, "habits"), "thinks")
	loaded := index(t, p.dir)
	equal(t, "wall time", p.Time.Wall, loaded.Relative(loaded.Manifest.EndClock))
	// One in-order queue runs nothing side by side, though fitting the clocks may shift a command a little.
	near := func(what string, got, want int64) {
		if got > want || got < want-want/20-20_000 {
			t.Errorf("%s: got %d, want %d", what, got, want)
		}
	}
	near("kernels", p.Time.Kernel, p.kernel("heavy").Total)
	near("transfers", p.Time.Transfer, p.Transfers[0].Total+p.Transfers[1].Total)
	equal(t, "builds", p.Time.Build, loaded.Programs[0].Builds[0].Duration())
	var thinking int64
	for id := range loaded.Count(trace.RangeEvent) {
		thinking += loaded.SpanOf(trace.RangeID(id).Event()).Duration()
	}
	i := slices.IndexFunc(p.Time.Host, func(a advice.Activity) bool { return strings.HasSuffix(a.Name, "range think") })
	near("thinking", p.Time.Host[i].Time, thinking)
}

func TestHistogramsAndRangesAgreeWithTheEvents(t *testing.T) {
	p := profile(t, pocl, program(t, "habits"), "tidy")
	loaded := index(t, p.dir)
	var spans []trace.Span
	for id := range trace.CommandID(loaded.CommandCount()) {
		if c := loaded.Command(id); loaded.GroupOf(c).Kind == trace.Dispatch {
			spans = append(spans, c.Span)
		}
	}
	for _, bar := range p.Kernels[0].Histogram {
		inside := slices.DeleteFunc(slices.Clone(spans), func(s trace.Span) bool { return s.Duration() < bar.From || s.Duration() >= bar.To })
		equal(t, fmt.Sprint("the bar from ", bar.From), bar.Count, int64(len(inside)))
	}
	within := func(from, to int64) (r report) {
		result := run(t, nil, clscope, "report", "--json", "--from", fmt.Sprint(from, "ns"), "--to", fmt.Sprint(to, "ns"), string(p.dir))
		must(t, json.Unmarshal([]byte(result.Stdout), &r))
		return r
	}
	part := within(spans[3].End-100, spans[5].Start+200).kernel("heavy")
	equal(t, "dispatches in the range", part.Calls, 3)
	equal(t, "their time inside it", part.Total, 100+spans[4].Duration()+200)
	if whole := within(0, loaded.End); !reflect.DeepEqual(whole.API, p.API) || !reflect.DeepEqual(whole.Transfers, p.Transfers) {
		t.Errorf("the whole run as a range: %+v, want %+v", whole.API, p.API)
	}
}

func TestAdviceNamesTheLinesOfItsCallsWhereSitesWereRecorded(t *testing.T) {
	p := profileWith(t, pocl, []string{"--call-sites"}, program(t, "habits"), "leaks")
	path, _ := exported(t, p.dir, "run.atp")
	lines := strings.Split(readText(t, testbed.Root("testdata", "habits.c")), "\n")
	for _, r := range []report{p.report, readReport(t, session.Dir(path))} {
		items, _ := r.advice(advice.Leak)
		equal(t, "leaks", len(items), 4)
		for _, item := range items {
			call := item.Calls[0]
			contains(t, lines[call.Caller.Line-1], call.Function+"(")
			contains(t, item.Message, fmt.Sprintf("called from %s at habits.c:%d.", call.Caller.Function, call.Caller.Line))
		}
	}
	contains(t, succeed(t, nil, "report", string(profileWith(t, pocl, []string{"--call-sites"}, program(t, "habits"), "fails").dir)).Stdout, " ms, from fails at habits.c:")
}

func TestAFailedBuildIsToldWithItsFirstError(t *testing.T) {
	p := profile(t, pocl, program(t, "objects"), "builds")
	_, text := p.advice(advice.FailedCall)
	contains(t, text, "CL_BUILD_PROGRAM_FAILURE once. The log says: error:", "undeclared identifier 'nonsense'")
	contains(t, p.Stderr, "clBuildProgram failed for program 2: error:", "undeclared identifier 'nonsense'")
}
