package tests

import (
	"fmt"
	"testing"

	"clscope/profiler/trace"
	"clscope/session"
)

func pending(t *testing.T, dir session.Dir) int64 {
	t.Helper()
	return index(t, dir).Totals.Commands[trace.Pending]
}

func TestCommandsLieBetweenTheirEnqueueAndTheWait(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		tr := index(t, profile(t, runtime, program(t, "objects"), "reused_handles").dir)
		for id := range trace.CommandID(tr.CommandCount()) {
			c := tr.Command(id)
			if c.State == trace.Suspect && runtime[0] == rusticl[0] {
				continue // in Mesa 22 its times are constants
			}
			enqueue, next := tr.Call(c.Call), tr.Call(c.Call+2) // the call after the clFinish
			if c.State != trace.Timed || enqueue.Start > c.Queued || c.Queued > c.Submitted || c.Submitted > c.Start || c.End > next.Start {
				t.Errorf("command %+v, enqueued at %d and waited for by %d", c, enqueue.Start, next.Start)
			}
		}
	})
}

func TestBadTimesAreMarkedAndLeftOut(t *testing.T) {
	for stage, warning := range map[string]string{
		"zero": "cannot be true", "backwards": "cannot be true", "too-long": "cannot be true",
		"unavailable": "CL_PROFILING_INFO_NOT_AVAILABLE", "aborted": "CL_OUT_OF_RESOURCES",
	} {
		t.Run(stage, func(t *testing.T) {
			p := profile(t, staged(t, stage), program(t, "staged"), "dispatches", "10", "0")
			k := p.kernel("bump")
			equal(t, "calls, timed and total", [3]int64{k.Calls, k.Timed, k.Total}, [3]int64{10, 5, 5 * 200000})
			contains(t, p.Stderr, "5 commands")
			tr := index(t, p.dir)
			contains(t, detailLines(tr, trace.CommandID(1).Event()), warning)
			equal(t, "marks on the timeline", tr.Processes[0].Devices[0].Queues[0].Untimed[0].Len(), 5)
		})
	}
}

func TestCommandsThatAreReportedLateStillGetTheirTimes(t *testing.T) {
	equal(t, "timed", profile(t, staged(t, "lagging"), program(t, "staged"), "dispatches", "100", "0").kernel("bump").Timed, 100)
}

// The test driver runs a command inside its enqueue call, which is where the fit must put it.
func expectInsideTheirCalls(t *testing.T, tr *trace.Trace) {
	t.Helper()
	const tolerance = 80_000 // of drift, before there is enough to estimate it
	for id := range trace.CommandID(tr.CommandCount()) {
		c := tr.Command(id)
		if call := tr.Call(c.Call); c.State != trace.Timed || c.Start < call.Start || c.End > call.End+tolerance {
			t.Errorf("command %d is at %v, and its call at %v", id, c.Span, call.Span)
		}
	}
}

func TestDeviceClocksThatDriftOrJump(t *testing.T) {
	for _, stage := range []string{"drift", "jump"} {
		t.Run(stage, func(t *testing.T) {
			expectInsideTheirCalls(t, index(t, profile(t, staged(t, stage), program(t, "staged"), "dispatches", "100", "8000").dir))
		})
	}
}

func TestEachDeviceOfAContextHasItsOwnClockAndTotals(t *testing.T) {
	p := profile(t, staged(t, ""), program(t, "staged"), "two_devices")
	equal(t, "first", fmt.Sprint(p.Kernels[0].Name, " ", p.Kernels[0].Device, " ", p.Kernels[0].Calls, p.Kernels[0].Timed, p.Kernels[0].Total), "bump Test A1 3 3 600000")
	equal(t, "second", fmt.Sprint(p.Kernels[1].Name, " ", p.Kernels[1].Device, " ", p.Kernels[1].Calls, p.Kernels[1].Timed, p.Kernels[1].Total), "bump Test A0 2 2 400000")
	expectInsideTheirCalls(t, index(t, p.dir))
}
