package hazard

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// operation is what the checks know of an access to memory or to an image before the run.
type operation struct {
	*ssa.Value
	// region is nil if only the run tells.
	region *ssa.Region
	// The components of a vector or a struct share a number, which rises with the place in the code. The first counts.
	number uint64
	counts bool
	// idle marks a component that is loaded with the rest of its vector, and never used.
	idle bool
	// copy numbers the asynchronous one that it is part of, from 1.
	copy               int
	class              class
	acquires, releases bool
	// polls is set for a volatile load that a loop waits on.
	polls   bool
	isBlock bool
	// These say which checks may need its addresses. followed is set if any but the first does, or its shadow.
	aligns, flagged, racing, followed bool
	// shadow is the area of private or local memory that it is known to go to, or -1.
	shadow int
}

// operations are those of a kernel.
type operations struct {
	all, byID, byNumber []*operation
	// signals is set if any can acquire something, and exchanges if any is a compare-and-exchange.
	signals, exchanges bool
	// uneven is set if the work-items of a group can pass different numbers of fences.
	uneven bool
}

func classify(g *ssa.Graph) operations {
	ops := operations{byID: make([]*operation, g.Values), byNumber: []*operation{nil}}
	used, guesses := make([]bool, g.Values), map[*ssa.Value]bool{}
	// Without a fence or a barrier nothing is published.
	orders := false
	for _, b := range g.Blocks {
		if b.Control != nil {
			used[b.Control.ID] = true
		}
		for _, v := range slices.Concat(b.Phis, b.Values) {
			for _, arg := range v.Args {
				used[arg.ID] = true
			}
			orders = orders || v.Op == ssa.Fence || v.Op == ssa.Barrier
			if meeting, _ := v.Detail.(ssa.Meeting); v.Op == ssa.Fence || meeting.Scope == ssa.SubGroup {
				ops.uneven = true
			} else if isExchange(v) {
				ops.exchanges = true
				markGuess(v.Args[3], guesses)
			}
			if v.Access() != nil || v.Op == ssa.ImageRead || v.Op == ssa.ImageWrite {
				ops.byID[v.ID] = &operation{Value: v}
				ops.all = append(ops.all, ops.byID[v.ID])
			}
		}
	}
	var previous *operation
	for _, op := range ops.all {
		op.describe(used[op.ID], guesses[op.Value], g.Waits)
		if op.counts = !op.idle && !op.continues(previous); op.counts {
			ops.byNumber = append(ops.byNumber, op)
		}
		if op.number, ops.signals = uint64(len(ops.byNumber)-1), ops.signals || op.acquires && orders; !op.idle {
			previous = op
		}
	}
	return ops
}

func (op *operation) describe(used, guess, anyWaits bool) {
	if op.Writes() {
		op.class = plainWrite
	}
	access := op.Access()
	if access == nil {
		op.region, _ = ssa.ConstantAddress(op.Args[0])
		return
	}
	op.region, op.copy, op.isBlock = access.Region, access.Copy, access.Block
	op.idle = access.Mirror || op.Op == ssa.Load && !used && access.Extent > int64(op.Size)
	op.polls = op.Op == ssa.Load && access.Volatile && waits(op.Block.Loop)
	if op.Op == ssa.Atomic || op.polls || guess {
		op.class |= atomicRead
	}
	op.acquires = used && op.Op == ssa.Atomic || op.polls
	op.releases = op.class == atomicWrite || op.class == plainWrite && access.Volatile && anyWaits
}

// continues reports whether an operation is a further component of the one before.
func (op *operation) continues(previous *operation) bool {
	return previous != nil && op.Site == previous.Site && op.Op == previous.Op && op.class == previous.class && op.region == previous.region &&
		op.Access() != nil && op.Access().Part > previous.Access().Part
}

func (op *operation) verb() string {
	switch {
	case op.copy > 0:
		return "asynchronous " + op.class.String()
	case op.Op == ssa.Load:
		return plainRead.String()
	}
	return op.class.String()
}

// addressAndData tells the arguments that say where an access goes from those that it stores.
func (op *operation) addressAndData(args []alu.Slot) (address, data []alu.Slot) {
	switch op.Op {
	case ssa.ImageRead:
		return args, nil
	case ssa.ImageWrite:
		return args[5:], args[1:5]
	default:
		return args[:2], args[2:]
	}
}

func isExchange(v *ssa.Value) bool {
	return v.Op == ssa.Atomic && v.Access().Combiner == ssa.CompareExchange
}

func isShared(space ir.Space) bool { return space != ir.Private && space != ir.Local }

func waits(l *ssa.Loop) bool { return l != nil && (l.Waits || waits(l.Parent)) }

// markGuess marks the loads that give a compare-and-exchange what to expect. It finds out if they were stale.
func markGuess(v *ssa.Value, guesses map[*ssa.Value]bool) {
	if guesses[v] {
		return
	}
	if guesses[v] = true; v.Op == ssa.Phi || v.Is(alu.Copy) {
		for _, arg := range v.Args {
			markGuess(arg, guesses)
		}
	}
}
