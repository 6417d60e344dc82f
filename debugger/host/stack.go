package host

import (
	"iter"
	"slices"
	"strings"

	"clscope/debugger/amd64"
	"clscope/debugger/ptrace"
	"clscope/debugger/symbols"
	"clscope/opencl/agent"
	"clscope/opencl/api"
	"clscope/session"
)

// Of a deep stack, as after runaway recursion, the two ends are kept.
const (
	innerFrames = 500
	outerFrames = 50
	maxDepth    = 2_000_000
)

// activation is one call that has a frame on the stack.
type activation struct {
	symbols.Frame
	image   *image
	mapping *mapping
	places  []symbols.Place
	rules   *symbols.Rules
	guessed bool // the rules are
	// interrupted is set where the program counter is that of the next instruction, and not a return address.
	interrupted bool
}

func (im *image) innermost(thread *ptrace.Thread) *activation {
	return im.activation(thread.Registers(), true)
}

func (im *image) activation(registers amd64.Registers, interrupted bool) *activation {
	a := &activation{image: im, interrupted: interrupted}
	pc := registers.PC()
	if !interrupted {
		pc-- // the return address may be on the next line, or past the function's end
	}
	if a.mapping = im.mappingAt(pc); a.mapping == nil {
		a.mapping, a.rules = &mapping{Module: symbols.FromImage("", nil)}, symbols.EntryRules
	} else if a.rules = a.mapping.Rules(pc - a.mapping.bias); a.rules == nil {
		a.rules = symbols.FramePointerRules
	}
	a.Frame, a.guessed = im.globalFrame(a.mapping, &a.Registers), a.rules == symbols.EntryRules || a.rules == symbols.FramePointerRules
	a.Registers, a.Address = registers, pc-a.mapping.bias
	a.CFA, a.places = a.rules.CFA(im.process, &registers), a.mapping.Places(a.Address)
	a.Function = a.places[0].Instance
	a.Caller = func() *symbols.Frame {
		if caller := a.caller(); caller != nil && !caller.interrupted {
			return &caller.Frame
		}
		return nil
	}
	return a
}

func (im *image) globalFrame(m *mapping, registers *amd64.Registers) symbols.Frame {
	return symbols.Frame{Memory: im.process, Bias: m.bias, ThreadBlock: func() (uint64, error) { return im.threadBlock(m, registers) }}
}

// caller returns nil at the end of the stack, and where going on would be making frames up.
func (a *activation) caller() *activation {
	registers, found := a.rules.Caller(a.Memory, &a.Registers, a.CFA)
	if !found || (a.guessed && a.image.mappingAt(registers.PC()) == nil) || (a.mapping.high == 0 && !a.interrupted) {
		return nil
	}
	// Only a signal handler and Go change stacks.
	if a.CFA <= a.Registers.SP() && !a.rules.InSignalReturn && (!a.guessed || a.CFA == a.Registers.SP()) {
		return nil
	}
	return a.image.activation(registers, a.rules.InSignalReturn)
}

// openCLFunction returns the function whose call the agent is recording in this frame, or nil.
func (a *activation) openCLFunction() *api.Function {
	name := a.places[len(a.places)-1].Function
	if rest, traced := strings.CutPrefix(name, agent.CallSymbolPrefix); traced && a.mapping.isAgent() {
		name, _, _ = strings.Cut(rest, ".")
	} else if !a.mapping.isLoader() || a.image.hasAgent() {
		return nil
	}
	return api.ByName(name)
}

// Frame is one level of a stack.
type Frame struct {
	session.Frame
	activation *activation
	instance   *symbols.Function
}

// IsUsers reports whether a frame is in the user's own source, rather than the system's or a driver's.
func IsUsers(f session.Frame) bool {
	return f.File != "" && !f.Driver && !symbols.IsSystem(f.Module) && !symbols.IsSystem(f.File)
}

// frames gives an activation's levels from its place with that index on.
func (a *activation) frames(from int) (frames []Frame) {
	physical := session.Frame{Driver: a.image.isDriver(a.mapping), Module: a.mapping.Path, BuildID: a.mapping.BuildID, Offset: a.Registers.PC() - a.mapping.bias}
	if function := a.openCLFunction(); function != nil {
		return []Frame{{session.Frame{Function: function.Name, OpenCL: true}, a, nil}}
	} else if a.rules.InSignalReturn {
		physical.Function, physical.BuildID = signalFrame, ""
		return []Frame{{physical, a, nil}}
	}
	for i, place := range a.places[from:] {
		f := Frame{physical, a, place.Instance}
		f.Function, f.File, f.Line, f.Inlined = place.Function, place.File, place.Line, from+i < len(a.places)-1
		frames = append(frames, f)
	}
	return frames
}

const signalFrame = "<signal handler called>"

// walk gives a thread's frames up to main, less the innermost inlined calls that are hidden. The agent's frames
// show as the OpenCL call that they serve, unless showAgent is set and the thread is in one.
func (im *image) walk(thread *ptrace.Thread, hidden int, showAgent bool) iter.Seq[Frame] {
	return im.walkFrom(im.innermost(thread), thread, hidden, showAgent)
}

func (im *image) walkFrom(first *activation, thread *ptrace.Thread, hidden int, showAgent bool) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		level := 0
		for a, depth := first, 0; a != nil && depth < maxDepth; a, depth, hidden = a.caller(), depth+1, 0 {
			if showAgent = showAgent && a.mapping.isAgent(); a.mapping.isAgent() && a.openCLFunction() == nil && !showAgent {
				continue
			}
			for _, f := range a.frames(min(hidden, len(a.places)-1)) {
				if f.Level, level = level, level+1; !yield(f) || (f.Function == "main" && !f.Inlined) || !thread.Is64Bit() {
					return
				}
			}
		}
	}
}

func bothEnds(all iter.Seq[Frame]) []Frame {
	var frames []Frame
	for f := range all {
		if frames = append(frames, f); len(frames) == innerFrames+2*outerFrames {
			frames = slices.Delete(frames, innerFrames, innerFrames+outerFrames)
		}
	}
	if len(frames) > innerFrames+outerFrames {
		frames = slices.Delete(frames, innerFrames, len(frames)-outerFrames)
	}
	return frames
}

// Plain returns the frames' descriptions alone.
func Plain(frames []Frame) []session.Frame {
	plain := make([]session.Frame, len(frames))
	for i, f := range frames {
		plain[i] = f.Frame
	}
	return plain
}

// ownFrame returns the index of the frame that the user is most likely to want: the first in their own source, or
// else the one that called OpenCL.
func ownFrame(frames []Frame) int {
	if i := slices.IndexFunc(frames, func(f Frame) bool { return IsUsers(f.Frame) }); i >= 0 {
		return i
	}
	return max(0, min(len(frames)-1, slices.IndexFunc(frames, func(f Frame) bool { return f.OpenCL })+1))
}
