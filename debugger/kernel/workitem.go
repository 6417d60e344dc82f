package kernel

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"clscope/debugger/engine"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
)

// State says what a work-item is doing while its group stands at a line.
type State uint8

// The states.
const (
	// Active work-items are about to run the line.
	Active State = iota
	// Waiting ones have taken another path.
	Waiting
	Ended
)

// WorkItem is the selected work-item.
type WorkItem struct {
	engine.WorkItem
	State State
	Range capture.NDRange
	// Active counts the work-items of its group that are.
	Active int
}

// ID writes as many coordinates as the range has.
func ID(id [3]uint64, dimensions int) string {
	if dimensions == 1 {
		return fmt.Sprint(id[0])
	}
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(id[:dimensions]), "[]"), " ", ", ") + ")"
}

func (w WorkItem) String() string {
	n := w.Range.Dimensions
	return fmt.Sprintf("work-item %s [group %s, local %s]%s", ID(w.Global, n), ID(w.Group, n), ID(w.Local, n), [...]string{"", ", waiting on another path", ", ended"}[w.State])
}

// Parse returns the global id that a text names. That is up to three numbers, or the word group or local before such.
// A group or a local id that is left out is this work-item's own.
func (w WorkItem) Parse(text string) ([3]uint64, error) {
	ids := map[string]*[3]uint64{"global": &w.Global, "group": &w.Group, "local": &w.Local}
	id, count := &w.Global, 0
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t,()", r) }) {
		n, err := strconv.ParseUint(word, 10, 64)
		switch {
		case ids[word] != nil:
			id, count = ids[word], 0
		case err != nil || count == len(id):
			return w.Global, fmt.Errorf("a work-item is up to three numbers, after group or local unless they are its global id; not %q", text)
		default:
			id[count], count = n, count+1
			clear(id[count:])
		}
	}
	for i := 0; i < len(id) && id != &w.Global; i++ {
		if w.Local[i] >= w.Range.Local[i] || w.Group[i] >= w.Range.Global[i] {
			return w.Global, fmt.Errorf("there is no such work-item: a group has the size %s", ID(w.Range.Local, w.Range.Dimensions))
		}
		w.Global[i] = w.Range.Offset[i] + w.Group[i]*w.Range.Local[i] + w.Local[i]
	}
	return w.Global, nil
}

// WorkItem describes the selected work-item.
func (r *Replay) WorkItem() WorkItem {
	return WorkItem{r.step.WorkItem(r.item.lane), r.stateOf(r.item.lane), r.File.Range, len(r.step.Lanes())}
}

func (c *cursor) stateOf(lane uint16) State {
	if (item{c.step.Group(lane), lane}).isActive(c.step) {
		return Active
	} else if _, ended := c.where(lane); ended {
		return Ended
	}
	return Waiting
}

// pass is the Nth time that a group begins some code.
type pass struct {
	line *ssa.Value
	nth  uint64
}

// pass counts how often the present group has begun the present line.
func (r *Replay) pass(ctx context.Context) (p pass, err error) {
	p, tick := pass{r.step.Value(), 1}, r.tick
	if p.line.Block.Loop == nil && !r.graph.Loose {
		return p, nil
	} else if _, err = r.rewind(0); err != nil {
		return p, err
	}
	return p, r.run(ctx, tick, watcher{line: func(s *engine.Step) bool {
		if s.Value() == p.line && s.Group(0) == r.item.group {
			p.nth++
		}
		return false
	}})
}

// Select picks a work-item by its global id. In its own group nothing moves. Another group is run to the same pass
// through the same line, or as near to that as it comes.
func (r *Replay) Select(ctx context.Context, global [3]uint64) (Stop, error) {
	wanted, exists := r.itemAt(global)
	if n := r.File.Range; !exists {
		last := [3]uint64{n.Offset[0] + n.Global[0] - 1, n.Offset[1] + n.Global[1] - 1, n.Offset[2] + n.Global[2] - 1}
		return Stop{}, fmt.Errorf("there is no such work-item: global ids go from %s to %s", ID(n.Offset, n.Dimensions), ID(last, n.Dimensions))
	}
	return r.move(ctx, func() (stop Stop, err error) {
		if wanted.group != r.item.group {
			stop, err = r.samePlaceIn(ctx, wanted.group)
		}
		r.item = wanted
		return stop, err
	})
}

func (r *Replay) samePlaceIn(ctx context.Context, group uint64) (stop Stop, err error) {
	p, err := r.pass(ctx)
	if err == nil {
		err = r.enter(ctx, r.segmentOf(group), false)
	}
	if err != nil {
		return stop, err
	}
	var passes, nearest uint64
	err = r.run(ctx, endOfSegment, watcher{line: func(s *engine.Step) bool {
		switch {
		case s.Group(0) != group:
			return !r.graph.Waits && s.Group(0) > group
		case s.Value() == p.line:
			passes, nearest = passes+1, r.tick
		case nearest == 0:
			nearest = r.tick
		}
		return passes == p.nth
	}})
	if err != nil {
		return stop, err
	} else if line := r.sources.Places(p.line.Site.Location)[0].Line; passes == 0 {
		stop.Notes = []string{fmt.Sprintf("Its group never reaches line %d, so this is its first line.", line)}
	} else if passes < p.nth {
		stop.Notes = []string{fmt.Sprintf("Its group passes line %d fewer times, and this is the last.", line)}
	}
	return stop, r.seek(ctx, nearest)
}
