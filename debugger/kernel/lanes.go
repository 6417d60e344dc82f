package kernel

import (
	"context"
	"errors"
	"fmt"
	"math"

	"clscope/debugger/buffer"
	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/expr"
)

// The limits of Lanes.
const (
	MaxLanes     = 1 << 24
	maxLaneBytes = 1 << 30
)

// Lanes is one expression in a box of work-items. It does not change, so any goroutine may use it.
type Lanes struct {
	// Origin is the global id of the first, from which the others follow with x running fastest.
	Origin, Size [3]uint64
	Dimensions   int
	// Type is nil if no work-item has a value. For a pointer it is an integer, the index of the element.
	Type *expr.Type
	// Problem is why the first that has none has none.
	Problem error

	data          []byte
	active, known []bool
}

// Count returns the number of work-items.
func (l *Lanes) Count() int { return len(l.active) }

// ID returns the global id of the one with an index.
func (l *Lanes) ID(index int) [3]uint64 {
	i := uint64(index)
	return [3]uint64{l.Origin[0] + i%l.Size[0], l.Origin[1] + i/l.Size[0]%l.Size[1], l.Origin[2] + i/l.Size[0]/l.Size[1]}
}

// Index is the inverse of ID, and -1 outside the box.
func (l *Lanes) Index(id [3]uint64) int {
	for i := range id {
		if id[i] -= l.Origin[i]; id[i] >= l.Size[i] {
			return -1
		}
	}
	return int(linear(id, l.Size))
}

// IsActive reports whether a work-item stands at the line.
func (l *Lanes) IsActive(index int) bool { return l.active[index] }

func (l *Lanes) bytes(index int) []byte { return l.data[int64(index)*l.Type.Size:][:l.Type.Size] }

// Text writes a work-item's value, or "-" if it has none.
func (l *Lanes) Text(index int, radix byte) string {
	if !l.known[index] {
		return "-"
	}
	value := expr.Held(l.Type, nil, l.bytes(index), nil)
	if scalar, isNumber := numberType(l.Type); isNumber && radix == 0 && !scalar.IsFloat() {
		radix = map[bool]byte{true: 'd', false: 'u'}[scalar.IsSigned()]
	}
	return expr.Format{Radix: radix}.Text(value)
}

// Number returns a work-item's value, or a vector's length, if it has either.
func (l *Lanes) Number(index int) (float64, bool) {
	if !l.known[index] || (!l.Type.IsScalar() && l.Type.Kind != expr.Vector) {
		return 0, false
	} else if l.Type.IsScalar() {
		x, err := expr.Held(l.Type, nil, l.bytes(index), nil).Float()
		return x, err == nil
	}
	length := 0.0
	scalar, _ := numberType(l.Type.Elem)
	for i := range l.Type.Len {
		length = math.Hypot(length, number(scalar, l.bytes(index)[i*l.Type.Elem.Size:]))
	}
	return length, true
}

func number(t alu.Type, data []byte) float64 {
	return buffer.Value(t, alu.Decode(data[:t.Size()]))
}

func (l *Lanes) set(index int, value expr.Value, step *engine.Step) error {
	if value.Err == nil && value.Type.Kind == expr.Pointer {
		address, err := value.Uint()
		if err != nil {
			return err
		}
		value = expr.Number(expr.LongType, nil, uint64(step.Locate(address).Offset/max(value.Type.Elem.Size, 1)))
	}
	data, err := value.Bytes()
	switch {
	case err != nil:
		return err
	case l.Type == nil && value.Type.Size*int64(l.Count()) > maxLaneBytes:
		return errors.New("the values would take more than 1 GiB")
	case l.Type == nil:
		l.Type, l.data = value.Type, make([]byte, value.Type.Size*int64(l.Count()))
	case l.Type.Size != value.Type.Size || l.Type.Kind != value.Type.Kind:
		return errors.New("the expression's type differs between work-items")
	}
	l.known[index] = copy(l.bytes(index), data) > 0
	return nil
}

// gather evaluates for each work-item of the cursor's group that is in the call.
func (l *Lanes) gather(c *cursor, in *scope, e expr.Expression) {
	_, count := c.step.Groups()
	in.step = c.step
	for lane := range alu.Lane(count) {
		index := l.Index(c.step.WorkItem(lane).Global)
		if l.active[index] = (item{c.step.Group(lane), lane}).isActive(c.step); !l.active[index] {
			if site, _ := c.where(lane); !leadsTo(in.site.Call, site.Call) {
				continue
			}
		}
		in.lane = lane
		if err := l.set(index, e(in), in.present()); l.Problem == nil {
			l.Problem = err
		}
	}
}

// Lanes evaluates an expression, as the selected frame means it, for the work-items of the group. With all set it does
// so for the whole dispatch, with each group at the same pass through the same line.
func (r *Replay) Lanes(ctx context.Context, expression string, all bool) (*Lanes, error) {
	in, selected := r.scope(), r.step.WorkItem(r.item.lane)
	e, err := expr.Parse(expression, in)
	if err != nil {
		return nil, err
	}
	l := &Lanes{Origin: r.File.Range.Offset, Size: r.File.Range.Global, Dimensions: r.File.Range.Dimensions}
	if !all {
		for i := range l.Origin {
			l.Origin[i], l.Size = selected.Global[i]-selected.Local[i], r.shapeOf(selected.Group)
		}
	}
	count := l.Size[0] * l.Size[1] * l.Size[2]
	if count > MaxLanes {
		return nil, fmt.Errorf("the dispatch has %d work-items, and at most %d can be shown at once", count, MaxLanes)
	}
	l.active, l.known = make([]bool, count), make([]bool, count)
	// What is wrong here is wrong everywhere, and is said before a long run.
	if _, unknown := errors.AsType[expr.UnknownName](e(in).Err); unknown || !all {
		l.gather(r.cursor, in, e)
	} else {
		err = r.gatherAll(ctx, l, in.site, e, r.dereferences(expression))
	}
	if err == nil && l.Type == nil {
		err = l.Problem
	}
	return l, err
}

func (r *Replay) gatherAll(ctx context.Context, l *Lanes, site *ssa.Site, e expr.Expression, exact bool) error {
	tick := r.tick
	p, err := r.pass(ctx)
	if err != nil {
		return errors.Join(err, r.seek(r.life, tick))
	}
	c := r.newCursor()
	defer c.close()
	var in *scope
	for segment := uint64(0); segment < r.segments() && err == nil; segment++ {
		if err = c.enter(ctx, segment, exact); err != nil {
			break
		} else if r.searched.Store(segment); in == nil {
			in = c.scopeAt(site)
		}
		passes := map[uint64]uint64{}
		err = c.run(ctx, endOfSegment, watcher{line: func(s *engine.Step) bool {
			if s.Value() != p.line {
				return false
			} else if passes[s.Group(0)]++; passes[s.Group(0)] != p.nth {
				return false
			}
			c.step = s
			l.gather(c, in, e)
			c.step = nil
			return r.isolated && !exact
		}})
		err = errors.Join(err, ctx.Err())
	}
	return err
}
