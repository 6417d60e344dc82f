package host

import (
	"slices"

	"clscope/debugger/ptrace"
	"clscope/debugger/symbols"
)

const (
	// maxInstructions bounds the single steps in search of a call, so that a long loop on one line ends in time.
	maxInstructions = 20_000
	skippedCallCost = 200
	// trappedFunctions is how many callers get traps on their statements, for an exception or a longjmp to land on.
	trappedFunctions = 16
)

// stepper takes one step of one thread, while the others run. It plants traps on the statements where the step can
// end. Single-stepping the whole line, as gdb does, was turned down: a loop on one line would take minutes.
type stepper struct {
	*Controller
	thread *ptrace.Thread
	image  *image
	// levels are the frame in which the step began and its callers, less those that have returned since.
	levels      []Frame
	forwardOnly bool
	hidden      int // at the place where it ends
}

func (s *stepper) ended(stop *Stop) *Stop {
	if stop != nil {
		return stop
	}
	return &Stop{Reason: Arrived, thread: s.thread, hidden: s.hidden}
}

// find tells which of the levels the thread is in, and how many inlined calls lie within that. It fails in a new call.
func (s *stepper) find(a *activation) (level, hidden int, found bool) {
	for hidden, place := range a.places {
		level := slices.IndexFunc(s.levels, func(f Frame) bool { return f.activation.CFA == a.CFA && f.instance.Is(place.Instance) })
		if level >= 0 {
			return level, hidden, true
		}
	}
	return 0, 0, false
}

// atNewLine reports whether the thread has come to the start of another line, in the same call or a caller.
func (s *stepper) atNewLine(a *activation) bool {
	level, hidden, found := s.find(a)
	if !found {
		return false
	}
	from, place := s.levels[level], a.places[hidden]
	returned := from.activation.CFA != s.levels[0].activation.CFA
	if returned {
		s.levels = s.levels[level:]
	}
	s.hidden = hidden
	switch {
	case !a.mapping.BeginsStatement(a.Address):
		return false
	case returned && a.Registers.PC() == from.activation.Registers.PC():
		return IsUsers(from.Frame)
	case s.forwardOnly && level == 0 && a.Registers.PC() <= from.activation.Registers.PC():
		return false
	}
	return (place.Line != from.Line || place.File != from.File) && (level == 0 || IsUsers(from.Frame))
}

func (s *stepper) statements() (addresses []uint64) {
	functions := 0
	for i, f := range s.levels {
		if a := f.activation; f.instance != nil && (i == 0 || IsUsers(f.Frame)) && functions < trappedFunctions {
			for _, address := range f.instance.Statements() {
				addresses = append(addresses, address+a.Bias)
			}
			if functions++; a.CFA != s.levels[0].activation.CFA {
				addresses = append(addresses, a.Registers.PC())
			}
		}
	}
	return addresses
}

func (s *stepper) over() *Stop {
	for {
		cfa, arrived := s.levels[0].activation.CFA, false
		stop := s.runTo(s.thread, s.statements(), func() verdict {
			a := s.image.innermost(s.thread)
			// After a return the traps are planted anew, for the caller's line.
			if arrived = s.atNewLine(a); arrived || s.levels[0].activation.CFA != cfa {
				return reached
			} else if a.CFA == cfa && !s.returnsTo(a.Registers.PC()) {
				return neverHere
			}
			return notYet
		})
		if stop != nil || arrived {
			return s.ended(stop)
		}
	}
}

func (s *stepper) returnsTo(address uint64) bool {
	return slices.ContainsFunc(s.levels, func(f Frame) bool {
		return f.activation.CFA != s.levels[0].activation.CFA && f.activation.Registers.PC() == address
	})
}

// into enters only the user's own functions. It passes through stubs and the templates of libraries to find them.
func (s *stepper) into() *Stop {
	if a := s.levels[0].activation; s.stop.thread == s.thread && s.stop.hidden > 0 && isUsers(a, s.stop.hidden-1) {
		s.hidden = s.stop.hidden - 1
		return s.ended(nil)
	}
	for budget := maxInstructions; budget > 0; budget-- {
		if stop := s.stepInstruction(s.thread); stop != nil {
			return stop
		}
		a := s.image.innermost(s.thread)
		if !a.mapping.InStub(a.Address) && !a.mapping.isLinker() && (a.Function == nil || symbols.IsSystem(a.mapping.Path)) {
			caller := a.caller()
			if caller == nil || a.CFA > s.levels[0].activation.CFA {
				break
			} else if stop := s.returnTo(caller, s.statements()...); stop != nil {
				return stop
			}
			a, budget = s.image.innermost(s.thread), budget-skippedCallCost
		}
		if s.atNewLine(a) {
			return s.ended(nil)
		} else if stop := s.enter(a); stop != nil {
			return stop
		}
	}
	return s.over()
}

func isUsers(a *activation, place int) bool { return IsUsers(a.frames(place)[0].Frame) }

// enter returns the stop if the thread has come into a function of the user's that it was not in before.
func (s *stepper) enter(a *activation) *Stop {
	_, inside, found := s.find(a)
	if a.Function == nil || (found && inside == 0) {
		return nil
	}
	outermost := len(a.places) - 1
	if function := a.places[outermost].Instance; !found && a.Address == function.Start() && isUsers(a, outermost) {
		site := function.Site()
		if s.hidden = site.Hidden; site.Address == a.Address {
			return s.ended(nil)
		}
		return s.ended(s.runTo(s.thread, []uint64{site.Address + a.Bias}, func() verdict { return reached }))
	} else if isUsers(a, 0) && a.mapping.BeginsStatement(a.Address) {
		s.hidden = 0
		return s.ended(nil)
	}
	return nil
}

// returnTo lets deeper calls of a recursion pass the same address. An exception or a longjmp may land on one of the
// other addresses instead.
func (s *stepper) returnTo(caller *activation, others ...uint64) *Stop {
	return s.runTo(s.thread, append(others, caller.Registers.PC()), func() verdict {
		registers := s.thread.Registers()
		return reachedIf(registers.SP() >= caller.Registers.SP())
	})
}

func (s *stepper) out() *Stop {
	left := s.levels[0]
	if left.Inlined {
		return s.ended(s.runTo(s.thread, s.statements(), func() verdict {
			level, hidden, found := s.find(s.image.innermost(s.thread))
			if s.hidden = hidden; found && level == 0 {
				return neverHere
			}
			return reachedIf(found)
		}))
	}
	if stop := s.returnTo(s.levels[1].activation); stop != nil {
		return stop
	}
	a := s.image.innermost(s.thread)
	_, s.hidden, _ = s.find(a)
	stop := s.ended(nil)
	if left.instance != nil && left.instance.KeepsConvention() {
		if result, known := a.Registers.Result(a.Memory, left.instance.Result()); known {
			stop.Returned = &result
		}
	}
	return stop
}
