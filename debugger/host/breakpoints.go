package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"clscope/debugger/expr"
	"clscope/debugger/ptrace"
	"clscope/debugger/symbols"
	"clscope/opencl/api"
)

// Breakpoint is what the user asks for. It may stand for many addresses, or for none so far.
type Breakpoint struct {
	ID int
	// Location is as ParseLocation reads it. With Watch set, it is an expression whose changes stop the program.
	Location  string
	Watch     bool
	Condition string
	// Skip is how many hits of a run pass before the first stop.
	Skip     int
	Disabled bool
}

// CheckBreakpoint finds the mistakes that can be seen without a program.
func CheckBreakpoint(b Breakpoint) (err error) {
	if b.Watch {
		_, err = expr.Parse(b.Location, nil)
	} else {
		_, err = ParseLocation(b.Location)
	}
	if err == nil && b.Condition != "" {
		_, err = expr.Parse(b.Condition, nil)
	}
	if err == nil && b.Skip < 0 {
		err = errors.New("the number of hits to skip cannot be negative")
	}
	return err
}

// Status is what has become of a breakpoint in a run.
type Status struct {
	// Hits counts the passes at which the condition held.
	Hits int
	// Places are where it has been found. Pending says why it could not have stopped so far, or is empty.
	Places  []symbols.Location
	Pending string
}

type breakpoint struct {
	Breakpoint
	Status
	location  Location
	fileKnown bool
	// unknownName is what has kept the condition from being evaluated, if that has never been possible.
	unknownName string
	evaluated   bool
}

// site is a breakpoint at one address of one process.
type site struct {
	symbols.Site
	owner   *breakpoint
	mapping *mapping
	// condition is kept parsed, for the text in conditionText.
	condition     expr.Expression
	conditionText string
}

// SetBreakpoints replaces the breakpoints. Those that stay keep their hits. The program may be running.
// The error is that of a new watchpoint, which is then left out.
func (c *Controller) SetBreakpoints(wanted []Breakpoint) (err error) {
	old := c.breakpoints
	c.breakpoints = nil
	for _, w := range wanted {
		b := &breakpoint{Breakpoint: Breakpoint{Disabled: true}}
		if i := slices.IndexFunc(old, func(b *breakpoint) bool { return b.ID == w.ID && b.Location == w.Location }); i >= 0 {
			b = old[i]
			old = slices.Delete(old, i, i+1)
		}
		wasDisabled := b.Disabled
		switch b.Breakpoint = w; {
		case w.Disabled:
			c.unbind(b)
		case wasDisabled:
			if refused := c.bindEverywhere(b); refused != nil {
				err = cmp.Or(err, refused)
				continue
			}
		}
		c.breakpoints = append(c.breakpoints, b)
	}
	for _, b := range old {
		c.unbind(b)
	}
	return err
}

// Statuses returns the status of each breakpoint, by its ID. A watchpoint whose variable is gone has none.
func (c *Controller) Statuses() map[int]Status {
	statuses := map[int]Status{}
	for _, b := range c.breakpoints {
		status := b.Status
		if status.Places = slices.Clone(b.Places); len(b.Places) == 0 && !b.Watch && !b.Disabled {
			status.Pending = b.location.whyPending(b.fileKnown)
		} else if b.unknownName != "" && !b.evaluated && b.Condition != "" {
			status.Pending = "no caller so far has had a variable " + b.unknownName
		}
		statuses[b.ID] = status
	}
	return statuses
}

func (c *Controller) bindEverywhere(b *breakpoint) (err error) {
	if b.Watch {
		defer c.holdDriver()()
		return c.watchSelected(b)
	} else if b.location, err = ParseLocation(b.Location); err != nil {
		return err
	}
	for _, im := range c.images {
		im.bind(b, im.mappings)
	}
	return nil
}

func (im *image) bind(b *breakpoint, mappings []*mapping) {
	for _, m := range mappings {
		sites, known := b.location.sitesIn(im, m)
		b.fileKnown = b.fileKnown || known
		for _, s := range sites {
			if address := s.Address + m.bias; address >= m.low && address < m.high && im.process.AddTrap(address) == nil {
				im.sites[address] = append(im.sites[address], &site{Site: s, owner: b, mapping: m})
				if !slices.Contains(b.Places, s.Location) {
					b.Places = append(b.Places, s.Location)
				}
			}
		}
	}
}

func (c *Controller) unbind(b *breakpoint) {
	for _, im := range c.images {
		for address, sites := range im.sites {
			im.sites[address] = slices.DeleteFunc(sites, func(s *site) bool {
				if s.owner == b {
					im.process.RemoveTrap(address)
				}
				return s.owner == b
			})
		}
		c.unwatch(im, b)
	}
}

// refresh follows the libraries that a process has loaded and unloaded.
func (c *Controller) refresh(im *image) {
	added, removed := im.readMappings()
	if !c.options.Debugging {
		return
	}
	for _, m := range removed {
		im.process.ForgetTraps(m.low, m.high)
		for address := range im.sites {
			if address >= m.low && address < m.high {
				delete(im.sites, address)
			}
		}
	}
	for _, m := range added {
		if im.process.OfferSpareCode(m.low, m.bias+m.CodeEnd(m.low-m.bias, m.high-m.bias), m.high); !m.isLinker() {
			continue
		} else if address, found := m.Symbol("_dl_debug_state"); found && im.process.AddTrap(address+m.bias) == nil {
			im.linkerTrap = address + m.bias
			if address, found := m.Symbol("_r_debug"); found {
				im.linkerRecord = address + m.bias
			}
		}
	}
	for _, b := range append(slices.Clip(c.breakpoints), c.temporary...) {
		if !b.Disabled && !b.Watch {
			im.bind(b, added)
		}
	}
}

// arrive deals with a thread's arrival at an address, and returns the stop if a breakpoint there calls for one.
func (c *Controller) arrive(thread *ptrace.Thread) (stop *Stop) {
	im := c.images[thread.Process]
	if thread.Seen(); thread.PC() == im.linkerTrap && !im.linkerBegins() {
		c.refresh(im)
	}
	for _, s := range im.sites[thread.PC()] {
		stops, problem := s.owner.hit(func() expr.Value { return s.evaluate(im, thread) })
		if !stops {
			continue
		} else if stop == nil {
			stop = s.stop(im, thread)
		}
		stop.add(s.owner, problem)
	}
	return stop
}

// hit counts a pass. A condition that cannot be evaluated stops the program, lest the user wait for nothing.
func (b *breakpoint) hit(condition func() expr.Value) (stops bool, problem string) {
	if b.Condition != "" {
		holds, err := condition().IsTrue()
		// An OpenCL function has many callers, of which the condition may be about one.
		if name, unknown := errors.AsType[expr.UnknownName](err); unknown && (b.location.Calls != nil || b.location.OnErrors) {
			b.unknownName = string(name)
			return false, ""
		} else if b.evaluated = true; err != nil {
			b.Hits++
			return true, fmt.Sprintf("The condition %s cannot be evaluated: %v.", b.Condition, err)
		} else if !holds {
			return false, ""
		}
	}
	b.Hits++
	return b.Hits > b.Skip, ""
}

func (s *site) stop(im *image, thread *ptrace.Thread) *Stop {
	stop := &Stop{Reason: Arrived, thread: thread, hidden: s.Hidden}
	switch l := s.owner.location; {
	case l.OnErrors:
		stop.Failure = im.innermost(thread).readFailure()
	case l.Calls != nil:
		stop.Call = im.innermost(thread).readCall(api.ByName(s.Function))
	default:
		stop.shown = s.Location
	}
	return stop
}

// At an OpenCL call, a condition sees the call's arguments, and behind them the variables of the user's frame.
func (s *site) evaluate(im *image, thread *ptrace.Thread) expr.Value {
	var in *scope
	if l := s.owner.location; l.OnErrors || l.Calls != nil {
		frames := im.upToOwnFrame(thread)
		in = frames[ownFrame(frames)].scope()
		in.extra, in.extraFirst = s.stop(im, thread).variables(), true
	} else {
		a := im.innermost(thread)
		in = &scope{activation: a, instance: a.places[s.Hidden].Instance}
	}
	if text := s.owner.Condition; s.conditionText != text {
		condition, err := expr.Parse(text, in)
		if err != nil {
			return expr.Failed(expr.VoidType, err)
		}
		s.condition, s.conditionText = condition, text
	}
	return s.condition(in)
}

// upToOwnFrame returns at least one frame.
func (im *image) upToOwnFrame(thread *ptrace.Thread) (frames []Frame) {
	for f := range im.walk(thread, 0, true) {
		if frames = append(frames, f); IsUsers(f.Frame) || len(frames) == innerFrames {
			break
		}
	}
	return frames
}
