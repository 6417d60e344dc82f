package host

import (
	"errors"

	"clscope/debugger/ptrace"
)

// Way is a way to let the program run.
type Way uint8

// The ways.
const (
	Continue Way = iota
	StepOver
	StepInto
	StepOut
	// Until goes to the location, or out of the selected frame. Without one it steps over, and out of a loop.
	Until
	RunTo // the location
	NextCall
	// NextDispatch goes to the first line of the next kernel, and ToNaN to the next line in one that stores a NaN or
	// an infinity. To the host both are Continue.
	NextDispatch
	ToNaN
)

// Move says how far the program is to run.
type Move struct {
	Way      Way
	Location string
	// Backward is for kernels alone.
	Backward bool
}

// Resume runs the program until it stops again. Other calls of Do are served meanwhile.
func (c *Controller) Resume(move Move) (Stop, error) {
	if c.moving {
		return Stop{}, errors.New("the program is running already")
	}
	c.LetDriverRun(false)
	run, err := c.plan(move)
	if err != nil {
		return Stop{}, err
	}
	if move.Way == NextCall {
		move.Location = everyCall
	}
	if move.Location != "" {
		b := &breakpoint{Breakpoint: Breakpoint{Location: move.Location}}
		if err := c.bindEverywhere(b); err != nil {
			return Stop{}, err
		} else if len(b.Places) == 0 && c.stop != nil && move.Way != NextCall {
			return Stop{}, errors.New(b.location.whyPending(b.fileKnown))
		}
		c.temporary = []*breakpoint{b}
		defer func() {
			c.unbind(b)
			c.temporary = nil
		}()
	}
	c.moving = true
	defer func() { c.moving = false }()
	return c.halt(run()), nil
}

func (c *Controller) plan(move Move) (run func() *Stop, err error) {
	free := func() *Stop { return c.advance(nil) }
	if move.Way == Continue || move.Way >= RunTo || (c.stop != nil && c.stop.Reason == Crashed) {
		return free, nil
	} else if err := c.checkStopped(); err != nil {
		return nil, err
	}
	s := &stepper{Controller: c, thread: c.thread, image: c.images[c.thread.Process]}
	if move.Way == StepOut || move.Location != "" {
		if s.levels = c.frames[c.frame:]; len(s.levels) > 1 {
			return s.out, nil
		} else if move.Way == Until {
			return free, nil
		}
		return nil, errors.New("the selected frame is the outermost; use continue")
	}
	// Steps are taken where the thread is, whichever caller is selected.
	from := min(c.frame, ownFrame(c.frames))
	for from < len(c.frames) && c.frames[from].instance == nil {
		from++
	}
	if s.levels = c.frames[from:]; len(s.levels) == 0 {
		return nil, errors.New("no frame of this thread has source lines to step by; build with -g, or use finish or continue")
	}
	if s.forwardOnly = move.Way == Until; move.Way == StepInto && from == 0 {
		return s.into, nil
	}
	return s.over, nil
}

// verdict is what a step makes of one of its traps.
type verdict uint8

const (
	notYet verdict = iota
	reached
	// neverHere takes the trap out, which lets a loop run at full speed.
	neverHere
)

func reachedIf(holds bool) verdict {
	if holds {
		return reached
	}
	return notYet
}

// runTo plants traps for the thread, and runs until it reaches one at which it is to stop.
func (c *Controller) runTo(thread *ptrace.Thread, addresses []uint64, judge func() verdict) *Stop {
	p, im, planted := thread.Process, c.images[thread.Process], map[uint64]bool{}
	for _, address := range addresses {
		planted[address] = planted[address] || p.AddTrap(address) == nil
	}
	stop := c.advance(&goal{thread, func() bool {
		if !planted[thread.PC()] {
			return false
		}
		v := judge()
		if v == neverHere {
			p.RemoveTrap(thread.PC())
			planted[thread.PC()] = false
		}
		return v == reached
	}})
	for address := range planted {
		if planted[address] && c.images[p] == im {
			p.RemoveTrap(address)
		}
	}
	return stop
}

func (c *Controller) stepInstruction(thread *ptrace.Thread) *Stop {
	thread.Stepping = true
	defer func() { thread.Stepping = false }()
	return c.advance(&goal{thread, func() bool { return true }})
}
