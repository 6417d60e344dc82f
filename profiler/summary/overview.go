package summary

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/kballard/go-shellquote"

	"clscope/profiler/describe"
	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/session"
)

var plural = units.Plural

// Headline sums up a trace in one line.
func Headline(t *trace.Trace) string { return HeadlineOf(&t.Totals) }

// HeadlineOf sums up totals in one line.
func HeadlineOf(totals *trace.Totals) string {
	var failed int64
	for _, total := range totals.API {
		failed += total.Errors
	}
	line := plural(totals.Calls(), "call", "calls")
	if failed > 0 {
		line += " (" + humanize.Comma(failed) + " failed)"
	}
	return line + ", " + workLine(totals, isDispatch, "dispatch", "dispatches") + ", " + workLine(totals, trace.CommandKind.IsTransfer, "transfer", "transfers")
}

func workLine(totals *trace.Totals, wanted func(trace.CommandKind) bool, one, many string) string {
	var calls int64
	found, whole := groups(totals, wanted)
	for _, group := range found {
		calls += group.Calls
	}
	if whole == 0 {
		return plural(calls, one, many)
	}
	return plural(calls, one, many) + " in " + units.Duration(whole)
}

// Outcome says how a run ended.
func Outcome(t *trace.Trace) string {
	switch m := t.Manifest; {
	case m.Imported != nil:
		return "was recorded by " + m.Imported.Producer
	case m.OfCapture:
		return "was not run, as its capture was replayed"
	case m.Exit != nil:
		return fmt.Sprintf("%s after %s", m.Exit, units.Duration(t.Relative(m.EndClock)))
	case t.Complete && m.IsPartial():
		return "was last seen running on " + m.Remote.Host
	case t.Complete:
		return "ended unobserved"
	}
	return "is running"
}

// Overview describes the run, its machine and its devices.
func Overview(t *trace.Trace) (fields []describe.Field) {
	add := func(name, value string) {
		if value != "" {
			fields = append(fields, describe.Field{Name: name, Value: value})
		}
	}
	m := t.Manifest
	if m.Imported != nil {
		add("File", m.Imported.Path)
		add("Command", strings.TrimSpace(m.Executable+" "+strings.Join(m.Arguments, " ")))
		add("Working directory", m.WorkingDirectory)
		add("Machine", m.System.OS)
	} else if add("Session", string(t.Dir)); m.Executable != "" {
		add("Command", commandLine(m))
		add("Working directory", m.WorkingDirectory)
		add("Started", m.Started.Local().Format(time.DateTime))
		add("Machine", strings.Join([]string{m.System.Host, m.System.OS, "Linux " + m.System.Kernel, m.System.CPU}, ", "))
	}
	if m.Rank != nil && m.Job != nil {
		add("Job", fmt.Sprintf("%s, rank %d of %d", m.Job.ID, *m.Rank, m.Job.Size))
	} else if m.Job != nil {
		add("Job", fmt.Sprintf("%s, %d ranks", m.Job.ID, m.Job.Size))
	}
	add("Outcome", "The program "+Outcome(t))
	add("Recorded", Headline(t))
	if t.Totals.PeakMemory > 0 {
		add("Device memory", units.Bytes(uint64(t.Totals.PeakMemory))+" at the peak")
	}
	if len(m.LeftOut) > maxListed {
		add("Left out", plural(int64(len(m.LeftOut)), "function", "functions"))
	} else {
		add("Left out", strings.Join(m.LeftOut, ", "))
	}
	for _, gap := range t.Gaps() {
		if gap.Duration() > 0 {
			add("Not recording", fmt.Sprintf("from %s to %s", units.Duration(gap.Start), units.Duration(gap.End)))
		}
	}
	var devices []string
	for i, p := range t.Processes {
		if len(t.Processes) > 1 && i < maxListed {
			add(fmt.Sprintf("Process %d", p.Header().PID), shellquote.Join(p.Header().Arguments()...)+describe.OfRank(p))
		}
		for _, d := range p.Devices {
			devices = append(devices, strings.TrimSuffix(fmt.Sprintf("%s (%s, driver %s)", d.Name, d.Platform, d.Driver), " (, driver )"))
		}
	}
	if len(t.Processes) > maxListed {
		add("Processes", fmt.Sprintf("%d in all", len(t.Processes)))
	}
	slices.Sort(devices)
	for _, device := range slices.Compact(devices) {
		add("Device", device)
	}
	for _, variable := range environment(m) {
		add("Environment", variable)
	}
	return fields
}

func commandLine(m session.Manifest) string {
	return shellquote.Join(append([]string{m.Executable}, m.Arguments...)...)
}

func environment(m session.Manifest) (variables []string) {
	for _, name := range slices.Sorted(maps.Keys(m.Environment)) {
		variables = append(variables, name+"="+m.Environment[name])
	}
	return variables
}

const maxListed = 12
