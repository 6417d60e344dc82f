package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/opencl/api"
	"clscope/profiler/describe"
	"clscope/profiler/trace"
	"clscope/session"
)

// Stop tells where and why the program has stopped.
type Stop struct {
	Reason      host.Reason
	Breakpoints []int
	// Headline gives the reason in a few words, and is empty at the end of a step. Notes add a line each.
	Headline string
	Notes    []string
	// Thread is the selected thread, with the selected frame.
	Thread host.Thread
	// FailedBuild has the source and the log of a build that has just failed.
	FailedBuild *Source
	Exit        session.Exit

	// WorkItem is set for a stop in a kernel. Entered is set at the first in each dispatch, and says where the values
	// come from. Verdict is set at the first at which it is known.
	WorkItem *kernel.WorkItem
	Entered  string
	Verdict  *Verdict
}

// Remarks returns what a console says of the stop, after its place.
func (s Stop) Remarks() []string {
	lines := slices.Clone(s.Notes)
	if s.Entered != "" && s.Verdict == nil {
		lines = append(lines, s.Entered+" `info dispatch` waits for the verdict against the device.")
	} else if s.Verdict != nil {
		lines = append(lines, strings.TrimSpace(s.Entered+" Verdict against the device: "+s.Verdict.String()+"."))
	}
	if s.FailedBuild != nil {
		lines = append(lines, s.FailedBuild.Builds)
	}
	return lines
}

func headline(reason host.Reason, breakpoints []int, watched bool) string {
	numbers := english.WordSeries(strings.Fields(strings.Trim(fmt.Sprint(breakpoints), "[]")), "and")
	switch {
	case reason == host.Paused:
		return "Paused"
	case reason == host.Crashed:
		return "Crashed"
	case reason != host.AtBreakpoint:
		return ""
	case watched:
		return "Watchpoint " + numbers
	}
	return "Breakpoint " + numbers
}

func (r *debugRun) describeStop(c *host.Controller, moved host.Stop) Stop {
	stop := Stop{Reason: moved.Reason, Breakpoints: moved.Breakpoints, Headline: headline(moved.Reason, moved.Breakpoints, moved.Change != nil)}
	if moved.Reason == host.Ended {
		return stop
	}
	stop.Thread, _, _ = c.Selection() // a process that is being killed has no thread
	note := func(format string, args ...any) { stop.Notes = append(stop.Notes, fmt.Sprintf(format, args...)) }
	if i := slices.IndexFunc(r.crashes, func(crash session.Crash) bool { return crash.PID == stop.Thread.PID }); i >= 0 && moved.Reason == host.Crashed {
		stop.Headline += " with " + r.crashes[i].Signal
		note("%s", r.crashes[i].Summary)
	}
	format := r.format(c, 0)
	switch {
	case moved.Change != nil:
		note("%s changed from %s to %s", moved.Change.Expression, format.Text(moved.Change.Old), format.Text(moved.Change.New))
	case moved.Returned != nil:
		note("Value returned: %s", format.Text(*moved.Returned))
	case moved.Call != nil:
		note("About to call %s", moved.Call.Function.Name)
		_ = r.history.read(stop.Thread.PID, func(_ *trace.Trace, d *describe.Describer, p *trace.Process) {
			stop.Notes[0] = "About to call " + d.Unreturned(p, moved.Call).String()
		}) // the name alone must do
	case moved.Failure != nil:
		note("%s failed with %s", moved.Failure.Function.Name, api.StatusName(moved.Failure.Status))
		r.describeFailure(&stop, moved.Failure.Function)
	}
	if moved.Problem != "" {
		note("%s", moved.Problem)
	}
	return stop
}

func (r *debugRun) describeFailure(stop *Stop, function *api.Function) {
	_ = r.history.read(stop.Thread.PID, func(t *trace.Trace, d *describe.Describer, p *trace.Process) {
		thread := p.ThreadWith(stop.Thread.ID)
		calls := d.LastCalls(1, func(id trace.CallID) bool {
			called, failed := t.Outline(id)
			return called == function && failed && t.ThreadOf(id) == thread
		})
		if len(calls) == 0 {
			return
		}
		stop.Notes = append(stop.Notes, d.Call(calls[0]).String())
		if program := d.ProgramOf(calls[0]); program != nil && len(program.Builds) > 0 && program.Builds[len(program.Builds)-1].Function == function.Name {
			stop.FailedBuild = new(ProgramSource(t, program, ""))
		}
	}) // the name and the status must do
}
