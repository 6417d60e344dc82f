package mirror

import (
	"cmp"
	"fmt"
	"slices"

	"clscope/opencl/agent"
	"clscope/opencl/capture"
)

// Programs forget to name the blocks that a kernel finds through pointers, and drivers forgive that.
// So the other blocks of the context are captured too, if they are no larger than this together.
const maxUndeclared = 256 << 20

// reach is the memory that a dispatch can get at.
type reach struct {
	arguments   []capture.Argument
	allocations []capture.Allocation
	extents     []extent // one for each allocation
	// gated is set if the dispatch may wait for a user event, and so for commands that are yet to be enqueued.
	gated bool
}

// extent is where an allocation lies, and the objects that cover it.
type extent struct {
	space      *space
	start, end uint64
	objects    []*object
	blank
}

func (e extent) overlaps(other extent) bool {
	return e.space == other.space && e.start < other.end && other.start < e.end
}

// objectsOf returns the object of each argument, or nil, and then the declared blocks. It marks the arguments whose
// objects are gone. The lock is held.
func (p *process) objectsOf(k kernel) ([]*object, error) {
	objects := make([]*object, k.parameters)
	for i := range k.parameters {
		a, set := k.arguments[i]
		if objects[i] = a.object; a.pointer != 0 {
			objects[i] = p.blockAt(a.pointer)
		}
		if a.object != nil && a.object.references == 0 && (a.pointer == 0 || objects[i] == nil) {
			objects[i], k.arguments[i] = nil, argument{Argument: capture.Argument{Size: a.Size, Value: a.Value, Released: true}}
			continue
		}
		switch {
		case !set:
			return objects, fmt.Errorf("argument %d was not set by a call that clscope knows", i)
		case a.unusable != nil:
			return objects, fmt.Errorf("argument %d %w", i, a.unusable)
		case a.object != nil && a.object.unusable != nil:
			return objects, fmt.Errorf("argument %d %w", i, a.object.unusable)
		case a.pointer != 0 && objects[i] == nil:
			return objects, fmt.Errorf("argument %d points to memory that is not from clSVMAlloc, whose size is unknown", i)
		}
	}
	for _, pointer := range k.declared {
		objects = append(objects, p.blockAt(pointer))
	}
	return objects, nil
}

func isBlock(o *object) bool { return o != nil && o.copy.Kind == agent.CopySVM }

func (p *process) undeclaredBlocks(context uint64, named []*object) (blocks []*object) {
	if !slices.ContainsFunc(named, isBlock) {
		return nil
	}
	var total uint64
	for _, block := range p.blocks {
		if block.context == context && !slices.Contains(named, block) {
			blocks, total = append(blocks, block), total+block.size
		}
	}
	if total > maxUndeclared {
		return nil
	}
	slices.SortFunc(blocks, func(a, b *object) int { return cmp.Compare(a.start, b.start) })
	return blocks
}

// join merges the objects that overlap, in the order in which they first come.
func join(objects []*object) []extent {
	order := map[*space]int{}
	for _, o := range objects {
		if _, seen := order[o.space]; !seen {
			order[o.space] = len(order)
		}
	}
	slices.SortStableFunc(objects, func(a, b *object) int {
		return cmp.Or(cmp.Compare(order[a.space], order[b.space]), cmp.Compare(a.start, b.start), cmp.Compare(b.size, a.size))
	})
	var extents []extent
	for _, o := range objects {
		own := extent{space: o.space, start: o.start, end: o.end(), objects: []*object{o}}
		if len(extents) == 0 || !extents[len(extents)-1].overlaps(own) {
			extents = append(extents, own)
		} else if last := &extents[len(extents)-1]; own.end > last.end {
			last.end, last.objects = own.end, append(last.objects, o)
		}
	}
	return extents
}

func (r *reach) indexOf(o *object) int {
	return slices.IndexFunc(r.extents, extent{space: o.space, start: o.start, end: o.end()}.overlaps)
}

func (p *process) reachOf(k kernel) (*reach, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	named, err := p.objectsOf(k)
	if err != nil {
		return nil, err
	}
	all := slices.DeleteFunc(slices.Concat(named, p.undeclaredBlocks(k.context, named)), func(o *object) bool { return o == nil })
	r := &reach{extents: join(all), gated: len(p.userEvents) > 0}
	for i := range r.extents {
		e := &r.extents[i]
		a := capture.Allocation{Size: e.end - e.start, Undeclared: true}
		if e.blank = e.space.blankIn(e.start, e.end); !r.gated {
			a.Unwritten, a.Mapped = e.unwritten().moved(e.start, 0), e.mapped()
		}
		r.allocations = append(r.allocations, a)
	}
	for _, o := range all {
		if isBlock(o) {
			r.allocations[r.indexOf(o)].Address = r.extents[r.indexOf(o)].start
		}
	}
	for i, o := range named {
		a := k.arguments[uint64(i)]
		if o != nil {
			index := r.indexOf(o)
			r.allocations[index].Undeclared = false
			a.Memory = &capture.View{Allocation: index, Offset: o.start - r.extents[index].start, Size: o.size, Access: o.access, Image: o.image}
			if a.pointer != 0 {
				a.Memory.Pointer = a.pointer - o.start
			}
		}
		if uint64(i) < k.parameters {
			r.arguments = append(r.arguments, a.Argument)
		}
	}
	return r, nil
}

// copies returns the agent's part in filling a file.
func (r *reach) copies(sections []capture.Section) (copies []agent.Copy) {
	for i, e := range r.extents {
		for _, o := range e.objects {
			c := o.copy
			if c.Before = sections[i].Before + o.start - e.start; sections[i].After != 0 {
				c.After = sections[i].After + o.start - e.start
			}
			copies = append(copies, c)
		}
	}
	return copies
}
