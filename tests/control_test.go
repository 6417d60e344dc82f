package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"clscope/app"
	"clscope/internal/testbed"
	"clscope/profiler/describe"
	"clscope/profiler/trace"
)

func TestSessionFillsWhileTheProgramRuns(t *testing.T) {
	r := start(t, pocl, nil, program(t, "endings"), "rounds")
	r.expect(t, "ready")
	live := index(t, r.dir)
	for round := int64(1); round <= 40; round++ {
		r.round(t)
		must(t, live.Refresh(t.Context(), nil))
		equal(t, "timed so far", live.Totals.Commands[trace.Timed], 10*round)
	}
	equal(t, "complete", live.Complete, false)
	must(t, r.input.Close())
	r.wait()
	must(t, live.Refresh(t.Context(), nil))
	equal(t, "complete", live.Complete, true)
	equal(t, "the calls, followed and read afresh", callLines(live), callLines(index(t, r.dir)))
}

func TestFollowingBusyThreadsLosesNothing(t *testing.T) {
	r := start(t, pocl, nil, program(t, "processes"), "threads")
	eventually(t, "the streams", func() bool {
		names, _ := r.dir.Streams()
		return len(names) > 0
	})
	live := index(t, r.dir)
	for !live.Complete {
		must(t, live.Refresh(t.Context(), nil))
	}
	equal(t, "exit", r.wait(), 0)
	equal(t, "calls", live.Totals.Calls(), index(t, r.dir).Totals.Calls())
	equal(t, "timed", live.Totals.Commands[trace.Timed], 400)
	equal(t, "notices", fmt.Sprint(live.Notices()), "[]")
}

func TestChosenFunctions(t *testing.T) {
	host := program(t, "processes")
	only := profileWith(t, pocl, []string{"--functions", "clEnqueue*,clBuildProgram", "--leave-out", "*Read*"}, host, "simple")
	equal(t, "calls", fmt.Sprint(only.counts()), "map[clBuildProgram:1 clEnqueueNDRangeKernel:3]")
	equal(t, "timed, and named though its creation was left out", only.kernel("bump").Timed, 3)
	contains(t, detailLines(index(t, only.dir), trace.CommandID(0).Event()), "/k = not recorded")

	mistake := run(t, pocl, clscope, "profile", "--functions", "clFinnish", "--", host, "simple")
	equal(t, "exit", mistake.Code, 125)
	contains(t, mistake.Stderr, `"clFinnish" matches no OpenCL function`)
}

func TestDelayAndDuration(t *testing.T) {
	p := profileWith(t, staged(t, ""), []string{"--delay", "500ms", "--duration", "500ms"}, program(t, "endings"), "steady")
	tr := index(t, p.dir)
	if k := p.kernel("bump"); k.Calls == 0 || k.Calls > 100 || k.Timed != k.Calls {
		t.Fatalf("%+v", k)
	}
	first, last := tr.Call(0).Start, tr.Call(trace.CallID(tr.CallCount()-1)).Start
	if first < 500e6 || last > 1050e6 {
		t.Errorf("calls from %d to %d ns", first, last)
	}
	equal(t, "clCreateKernel", p.calls("clCreateKernel"), 0)
}

func TestPauseAndResume(t *testing.T) {
	r := start(t, pocl, []string{"--paused"}, program(t, "endings"), "rounds")
	r.expect(t, "ready")
	for _, verb := range []string{"pause", "resume", "pause", "pause", "resume"} {
		equal(t, verb, run(t, nil, clscope, verb, string(r.dir)).Code, 0)
		r.round(t)
	}
	must(t, r.input.Close())
	r.expect(t, "result 50")
	r.wait()
	equal(t, "timed", readReport(t, r.dir).kernel("bump").Timed, 20)
	equal(t, "gaps", len(index(t, r.dir).Gaps()), 2)
	contains(t, run(t, nil, clscope, "pause", string(r.dir)).Stderr, "No run is recording")
}

func TestRecordingResumesWhenItsOwnerDies(t *testing.T) {
	r := start(t, pocl, []string{"--paused"}, program(t, "endings"), "rounds")
	r.expect(t, "ready")
	must(t, r.Process.Kill())
	r.wait()
	eventually(t, "a recorded round", func() bool {
		r.round(t)
		return readReport(t, r.dir).kernel("bump").Timed > 0
	})
}

func TestIdenticalPollsCollapse(t *testing.T) {
	p := profile(t, pocl, program(t, "objects"), "polls")
	equal(t, "clGetEventInfo", p.calls("clGetEventInfo"), 1000000)
	if size := testbed.FolderSize(string(p.dir)); size > 64<<10 {
		t.Errorf("the session has %d bytes", size)
	}
	tr := index(t, p.dir)
	last := trace.CallID(tr.CallCount() - 1)
	contains(t, detailLines(tr, (last-2).Event()), "Identical polls = 600,000", "CL_SUBMITTED")
	contains(t, detailLines(tr, last.Event()), "Identical polls = 400,000", "CL_COMPLETE")
}

func TestRangesNest(t *testing.T) {
	equal(t, "exit when untraced", run(t, pocl, program(t, "objects"), "ranges").Code, 0)
	tr := index(t, profile(t, pocl, program(t, "objects"), "ranges").dir)
	thread := tr.Processes[0].Threads[0]
	outer, inner := thread.Ranges[0], thread.Ranges[1]
	equal(t, "ranges", fmt.Sprint(outer.Len(), tr.NameOf(outer.At(0)), inner.Len(), tr.NameOf(inner.At(2))), "1outer3inner")
	equal(t, "the open one", tr.NameOf(thread.OpenRanges[0].Event()), "never ended")
	if around, call := tr.SpanOf(inner.At(2)), tr.Call(trace.CallID(tr.CallCount()-1)); around.Start > call.Start || around.End < call.End {
		t.Errorf("range %v, call %v", around, call.Span)
	}
}

func TestMarkerHeaderSuitsOldCAndCpp(t *testing.T) {
	for _, language := range [][]string{{"cc", "-xc", "-std=c89"}, {"c++", "-xc++", "-std=c++11"}} {
		result := run(t, nil, append(language, "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", testbed.Root("include", "clscope_markers.h"))...)
		equal(t, language[2], result.Stderr, "")
	}
}

func TestCallSitesLeadToSourceLines(t *testing.T) {
	host := filepath.Join(t.TempDir(), "objects")
	must(t, testbed.Compile(host, "testdata/objects.c", "-lOpenCL"))
	tr := index(t, profileWith(t, pocl, []string{"--call-sites"}, host, "ranges").dir)
	stack := describe.New(tr).Event(trace.CallID(tr.CallCount() - 1).Event()).Stack
	sites := new(app.App).CallSites(stack)
	source := app.HostSource(sites[0].Location)
	contains(t, strings.Split(source.Text, "\n")[source.Line-1], "// the call site")
	equal(t, "functions", sites[0].Function+" "+sites[len(sites)-1].Function, "ranges main")

	must(t, os.Truncate(host, 100))
	contains(t, new(app.App).CallSites(stack)[0].Text, "rebuilt since the run")
}
