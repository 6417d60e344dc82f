package app

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"clscope/app/project"
	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/profiler/trace"
	"clscope/session"
)

// Repeat is a way to come to one of a session's dispatches again, under the debugger.
type Repeat struct {
	Breakpoint Breakpoint
	// Target is the session's program, for where its project is not at hand, and Command that as a shell has it.
	Target  Target
	Command string
	Dir     session.Dir
}

func recordedTarget(m session.Manifest) Target {
	return Target{Settings: project.Settings{Executable: m.Executable, Arguments: m.Arguments, SourceFolders: m.SourceFolders}, Base: m.WorkingDirectory}
}

// RepeatDispatch counts the dispatches of the same kernel up to a dispatch, or to its enqueue call. It takes the trace's
// read lock itself.
func RepeatDispatch(t *trace.Trace, e trace.Event) (Repeat, error) {
	t.RLock()
	defer t.RUnlock()
	id, found := trace.CommandID(e.Index), e.Kind == trace.CommandEvent
	if e.Kind == trace.CallEvent {
		id, found = t.CommandOf(trace.CallID(e.Index))
	}
	m := t.Manifest
	switch {
	case !found || t.KernelOf(t.Command(id)) == nil || !filepath.IsAbs(m.Executable):
		return Repeat{}, errors.New("this is not a dispatch of a program that can be run again")
	case m.Remote != nil || m.Job != nil:
		return Repeat{}, fail(ExitOwnFailure, "Run it with clscope check --dispatch N or --keep, and debug the capture that this keeps.", "The program ran on a server or as a parallel job, so it cannot be run again here.")
	case len(m.Gaps) > 0 && t.Relative(m.Gaps[0].StartClock) < t.Command(id).Start:
		return Repeat{}, fail(ExitOwnFailure, "Profile the whole run, or set a breakpoint on the kernel.", "Recording was off for a part of the run, so it is not known which of its kernel's dispatches this is.")
	}
	name, enqueued, nth := t.KernelOf(t.Command(id)).Name, t.SpanOf(t.Command(id).Call.Event()).Start, 0
	for other := range trace.CommandID(t.CommandCount()) {
		c := t.Command(other)
		if k := t.KernelOf(c); k != nil && k.Name == name && t.SpanOf(c.Call.Event()).Start <= enqueued {
			nth++
		}
	}
	target := recordedTarget(m)
	target.SessionsDir = filepath.Dir(string(t.Dir))
	return Repeat{
		Breakpoint: Breakpoint{Breakpoint: host.Breakpoint{Location: name, Condition: fmt.Sprintf("%s == %d", kernel.DispatchVariable, nth)}, Temporary: true},
		Target:     target,
		Command:    shellquote.Join(append([]string{m.Executable}, m.Arguments...)...), Dir: t.Dir,
	}, nil
}
