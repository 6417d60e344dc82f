package trace

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize/english"
	"github.com/kballard/go-shellquote"

	"clscope/opencl/stream"
	"clscope/session"
)

// InFlight is a call that had not returned when the trace ended.
type InFlight struct {
	Thread   *Thread
	Function string
	Start    int64
}

// InFlight returns the calls that have not returned.
func (t *Trace) InFlight() (calls []InFlight) {
	for _, th := range t.loader.threads {
		for _, f := range th.reader.frames {
			calls = append(calls, InFlight{th, f.function.Name, f.start})
		}
	}
	return calls
}

// Notices says what the trace lacks, and why.
func (t *Trace) Notices() []session.Notice {
	notices := t.damageNotices()
	add := func(remedy, format string, args ...any) {
		notices = append(notices, session.Notice{Cause: fmt.Sprintf(format, args...), Remedy: remedy})
	}
	for _, p := range t.Processes {
		if errno := p.file.StopErrno; errno != 0 {
			notices = append(notices, RecordingStopped(t.Dir, int(p.file.PID), syscall.Errno(errno)))
		}
		if p.file.Flags&stream.FlagOutOfRoutes != 0 {
			add("Choose one platform for the run.", "Process %d used more than 8 implementations of one function; calls to the others are missing.", p.file.PID)
		}
	}
	count := func(state CommandState) string { return english.Plural(int(t.Totals.Commands[state]), "command", "") }
	if t.Totals.Commands[Suspect] > 0 {
		add("They are counted, but left out of the times. A newer driver may report true ones.", "The driver gave impossible times for %s.", count(Suspect))
	}
	if t.Totals.Commands[Unavailable] > 0 && t.Manifest.Imported == nil {
		add("They are counted, but left out of the times.", "The driver gave no times for %s.", count(Unavailable))
	}
	if t.Totals.Commands[Aborted] > 0 {
		add("Select one on the timeline to see its error.", "%s ended with an error.", count(Aborted))
	}
	if !t.Complete {
		return notices
	} else if t.Manifest.IsPartial() {
		return append(notices, LeftOnServer(t.Dir, *t.Manifest.Remote))
	}
	if t.Totals.Calls() == 0 && len(notices)+len(t.Manifest.Notices) == 0 && !t.Dir.HasCrash() && !t.Manifest.OfCapture && t.Manifest.Imported == nil {
		notices = append(notices, t.noCalls())
	}
	if t.Totals.Commands[Pending] > 0 {
		add("They are counted, but have no times. A clFinish before the end gives them theirs.", "The program did not wait for %s before it ended.", count(Pending))
	}
	if calls := t.InFlight(); len(calls) > 0 {
		var names []string
		for _, call := range calls[:min(len(calls), 4)] {
			names = append(names, fmt.Sprintf("%s on thread %d", call.Function, call.Thread.TID))
		}
		add("", "The trace ends with %s in flight: %s.", english.Plural(len(calls), "call", ""), strings.Join(names, ", "))
	}
	if t.IsJob() {
		notices = append(notices, t.rankNotices()...)
	} else if t.loader.manifestErr == nil && t.Manifest.Exit == nil && t.Manifest.Imported == nil {
		add("Every call that was recorded is here.", "clscope was killed before the program ended, so the exit status is unknown.")
	}
	return notices
}

func (t *Trace) noCalls() session.Notice {
	const cause = "The program made no OpenCL calls"
	switch m := t.Manifest; {
	case !t.Dir.AgentLoaded():
		return session.Notice{
			Cause:  cause + " that clscope saw: the agent did not attach.",
			Remedy: "It cannot enter a program that fails to start, is linked statically, or is set-user-ID.",
		}
	case len(t.Processes) > 0 && len(m.Gaps)+len(m.LeftOut) > 0:
		return session.Notice{Cause: cause + " that were to be recorded. The agent attached.", Remedy: "Choose more functions, or a longer time."}
	}
	return session.Notice{
		Cause:  cause + ". The agent attached.",
		Remedy: "Check that its arguments make it use OpenCL, that a script which starts it keeps the environment, and that it does not link the loader statically.",
	}
}

// LeftOnServer explains a session of which only a part has come from its server.
func LeftOnServer(dir session.Dir, remote session.Remote) session.Notice {
	return session.Notice{
		Cause:  fmt.Sprintf("The rest of this session is on %s, in %s, where the program may still be running.", remote.Host, remote.Session),
		Remedy: "Bring it here with: clscope fetch " + shellquote.Join(string(dir)),
	}
}

// RecordingStopped explains that a process's agent could write no more.
func RecordingStopped(dir session.Dir, pid int, cause error) session.Notice {
	return session.Notice{
		Cause:  fmt.Sprintf("Recording stopped early in process %d, which ran on: cannot write to %s: %v.", pid, dir, cause),
		Remedy: "The calls before that are kept. Free some disk space, raise the limit, or put the session elsewhere.",
	}
}

func (t *Trace) damageNotices() (notices []session.Notice) {
	add := func(format string, args ...any) {
		notices = append(notices, session.Notice{Cause: fmt.Sprintf(format, args...), Remedy: "What is readable is shown. If the session was copied, copy it again."})
	}
	if err := t.loader.manifestErr; err != nil {
		add("The session's description cannot be read: %v.", err)
	}
	for _, p := range t.Processes {
		if len(p.file.Damage) > 0 {
			add("%s is damaged: %s.", p.file.Path(), strings.Join(p.file.Damage, "; "))
		}
	}
	if t.loader.malformed > 0 {
		add("%s in the session %s damaged.", english.Plural(t.loader.malformed, "record", ""), english.PluralWord(t.loader.malformed, "is", "are"))
	}
	if t.Complete {
		for _, path := range slices.Sorted(maps.Keys(t.loader.unreadable)) {
			add("%s cannot be read: %v.", path, t.loader.unreadable[path])
		}
		for _, part := range t.parts() {
			for _, name := range part.Manifest.Streams {
				if path := part.Dir.Path(session.StreamsDir, name); t.loader.files[path] == nil && t.loader.unreadable[path] == nil {
					add("%s is missing.", path)
				}
			}
		}
	}
	return notices
}

// IsDamaged reports whether records are known to be lost.
func (t *Trace) IsDamaged() bool {
	return len(t.damageNotices()) > 0 || slices.ContainsFunc(t.Processes, func(p *Process) bool { return p.file.StopErrno != 0 || p.file.Flags != 0 })
}

// IsWhole reports whether the program came to an end of its own, and was recorded without a gap.
func (t *Trace) IsWhole() bool {
	m := t.Manifest
	if !t.Complete || len(m.Gaps) > 0 || len(t.InFlight()) > 0 || t.Dir.HasCrash() || t.IsDamaged() || t.lacksRanks() || m.IsPartial() {
		return false
	} else if m.Imported != nil {
		return !m.Imported.Cut
	}
	return m.Exit != nil && m.Exit.Signal == "" && !m.Exit.Stopped && !m.Exit.Detached
}
