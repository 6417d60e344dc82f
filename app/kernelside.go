package app

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"clscope/debugger/check"
	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/opencl/clang"
	"clscope/profiler/source"
)

// kernelSide is what the dispatches of one run, or a stored one, have in common. Any goroutine may use it.
type kernelSide struct {
	breakpoints kernel.Breakpoints
	places      sourcePlaces
	compiler    *clang.Compiler
	// noCompiler is set instead of compiler.
	noCompiler error

	lock sync.Mutex
	// candidates are the breakpoints that the host's code does not account for, and names those on any function.
	candidates []host.Breakpoint
	names      []string
	// troubles says, by location, why a breakpoint has not been found in a kernel.
	troubles map[string]trouble
	// habits has the last verdict that agreed with each device, and groups the sizes that drivers have chosen.
	habits map[string]check.Judgement
	groups map[string][3]uint64
}

// trouble is replaced only by one of a higher rank.
type trouble struct {
	rank int
	text string
}

func (a *App) newKernelSide(places sourcePlaces) *kernelSide {
	s := &kernelSide{places: places, troubles: map[string]trouble{}, habits: map[string]check.Judgement{}, groups: map[string][3]uint64{}}
	s.compiler, s.noCompiler = a.findClang()
	return s
}

var kernelWords = regexp.MustCompile(`\bget_(global|local|group)_\w+\(|\$dispatch\b`)

// isForHost reports whether the host's code can have a breakpoint.
func (b Breakpoint) isForHost() bool { return !b.InKernel && !kernelWords.MatchString(b.Condition) }

// setBreakpoints takes all breakpoints, with what the host has made of them, and maybe a place to run to.
func (s *kernelSide) setBreakpoints(all []Breakpoint, goal string) {
	if goal != "" {
		all = append(slices.Clip(all), Breakpoint{Breakpoint: host.Breakpoint{Location: goal}})
	}
	var wanted, candidates []host.Breakpoint
	var names []string
	for _, b := range all {
		l, _ := host.ParseLocation(b.Location) // it has been checked
		if (b.Watch && !b.InKernel) || (!b.Watch && (l.OnErrors || l.Calls != nil)) {
			continue
		} else if wanted = append(wanted, b.Breakpoint); b.Watch || b.Disabled {
			continue
		}
		// A line of the host's that has no code may be in a string.
		if places := b.inHost.Places; len(places) == 0 || (l.Line > 0 && places[0].Line != l.Line) {
			candidates = append(candidates, b.Breakpoint)
		}
		names = append(names, l.Function)
	}
	s.breakpoints.Set(wanted)
	s.lock.Lock()
	defer s.lock.Unlock()
	s.candidates, s.names = candidates, names
}

// expects reports whether any kernel may have to stop.
func (s *kernelSide) expects() bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	return len(s.candidates) > 0
}

func (s *kernelSide) mayStopIn(name string) bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	return len(s.candidates) > 0 || slices.Contains(s.names, name)
}

// unbound returns the candidates that no kernel has had so far.
func (s *kernelSide) unbound() []host.Breakpoint {
	statuses := s.breakpoints.Statuses()
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.DeleteFunc(slices.Clone(s.candidates), func(b host.Breakpoint) bool { return len(statuses[b.ID].Places) > 0 })
}

func (s *kernelSide) noteTrouble(location string, t trouble) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if t.rank > s.troubles[location].rank {
		s.troubles[location] = t
	}
}

// noteUse finds out why breakpoints are not in a program.
func (s *kernelSide) noteUse(sources *kernelSources) {
	for _, b := range s.unbound() {
		l, _ := host.ParseLocation(b.Location) // it has been checked
		s.lock.Lock()
		known := s.troubles[b.Location].rank
		s.lock.Unlock()
		switch name := filepath.Base(l.File); {
		case l.Line == 0 || known >= 3:
		case sources.uses(l.File):
			s.noteTrouble(b.Location, trouble{3, fmt.Sprintf("no kernel that has run has code on line %d of %s; it may be left out by #if, or never be called", l.Line, name)})
		case known > 0 || !source.IsKernelFile(l.File):
		case len(s.places.pathsFor(l.File)) > 0:
			s.noteTrouble(b.Location, trouble{1, fmt.Sprintf("no kernel that has run was built from %s as it is on disk; the program may have an older copy, or change the text", name)})
		default:
			s.noteTrouble(b.Location, trouble{1, fmt.Sprintf("there is no file %s in the source folders, the working directory or the program's folder", l.File)})
		}
	}
}

// blame reports whether a breakpoint may be in a kernel that cannot be debugged, and notes that.
func (s *kernelSide) blame(name, text string) bool {
	unbound := s.unbound()
	for _, b := range unbound {
		s.noteTrouble(b.Location, trouble{2, "the " + text})
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	return len(unbound) > 0 || slices.Contains(s.names, name)
}

// status adds what has become of a breakpoint in kernels to what has in the host.
func (s *kernelSide) status(b Breakpoint, inKernels host.Status) host.Status {
	inHost := b.inHost
	status := host.Status{Hits: inHost.Hits + inKernels.Hits, Places: append(inKernels.Places, inHost.Places...), Pending: inHost.Pending}
	l, _ := host.ParseLocation(b.Location) // it has been checked
	if len(inKernels.Places) > 0 {
		status.Pending = ""
	}
	if len(status.Places) > 0 || b.Watch || b.Disabled || l.OnErrors || l.Calls != nil {
		return status
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	onlyKernel := source.IsKernelFile(l.File) || !b.isForHost() || inHost.Pending == ""
	switch trouble := s.troubles[b.Location].text; {
	case s.noCompiler != nil && onlyKernel:
		status.Pending = fmt.Sprintf("%v; install the package clang", clang.ErrMissing)
	case trouble != "" && (onlyKernel || s.troubles[b.Location].rank == 3):
		status.Pending = trouble
	case trouble != "":
		status.Pending += ", and " + trouble
	case onlyKernel:
		status.Pending = "no kernel that has it has run"
	case l.Line == 0:
		status.Pending += ", nor has a kernel that has run"
	case strings.HasPrefix(status.Pending, "no loaded code"):
		status.Pending += ", nor is it in a kernel that has run"
	}
	return status
}
