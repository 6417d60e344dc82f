package mirror

import (
	"cmp"
	"slices"

	"clscope/opencl/agent"
	"clscope/opencl/capture"
)

// writer is a dispatch that may fill what nothing has written yet. Only its replay, which comes later, tells how much.
// A copy from such memory is one too.
type writer struct {
	wrote   spans
	settled bool
}

func (s *space) settle(w *writer) {
	for _, span := range w.wrote {
		s.written.add(span.Start, span.End)
	}
	w.settled, s.writers = true, slices.DeleteFunc(s.writers, func(other *writer) bool { return other == w })
}

// blank is what was unwritten when a dispatch was enqueued, as far as the replays had told by then.
type blank struct {
	gaps    spans
	earlier []*writer
	// own is set if the dispatch may write there itself.
	own *writer
}

func (s *space) blankIn(start, end uint64) (b blank) {
	if b.gaps = s.written.gaps(start, end); len(b.gaps) > 0 {
		b.earlier = slices.Clone(s.writers)
	}
	return b
}

// unwritten takes a writer that has not been replayed to have written all that it could.
func (b blank) unwritten() spans {
	rest := b.gaps
	for _, w := range b.earlier {
		rest = rest.without(w.wrote)
	}
	return rest
}

// markDispatched counts as written whatever a kernel may write, unless a replay is to tell more.
func (p *process) markDispatched(k kernel, r *reach, written []bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if written == nil {
		objects, _ := p.objectsOf(k) // as many as are known
		for _, o := range slices.Concat(objects, p.undeclaredBlocks(k.context, objects)) {
			o.markWritten(0, capture.MaxMemory)
		}
		return
	}
	for i := range r.extents {
		if e := &r.extents[i]; written[i] && len(e.gaps) > 0 {
			e.own = &writer{wrote: e.gaps}
			e.space.writers = append(e.space.writers, e.own)
		}
	}
}

// updateUnwritten adds what the replays of earlier dispatches have told since a capture was planned.
func (p *process) updateUnwritten(r *reach, allocations []capture.Allocation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, e := range r.extents {
		if !r.gated {
			allocations[i].Unwritten = e.unwritten().moved(e.start, 0)
		}
	}
}

// settle takes what a dispatch has left unwritten in each allocation. Nil stands for nothing.
func (p *process) settle(r *reach, left [][]capture.Span) {
	if r == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, e := range r.extents {
		if e.own == nil {
			continue
		} else if left != nil && len(left[i]) <= maxSpans {
			e.own.wrote = e.gaps.without(spans(left[i]).moved(0, e.start))
		}
		e.space.settle(e.own)
	}
	p.copies = slices.DeleteFunc(p.copies, (*copied).update)
}

// copied is a copy between buffers. It leaves unwritten what is unwritten in its source.
type copied struct {
	writer
	source         blank
	target         *space
	from, to, size uint64
}

// maxCopies bounds those that wait for replays. Further ones take their sources to be as written as they may be.
const maxCopies = 256

// update reports whether the copy is settled.
func (c *copied) update() bool {
	c.wrote = c.source.unwritten().gaps(c.from, c.from+c.size).moved(c.from, c.to)
	if !slices.ContainsFunc(c.source.earlier, func(w *writer) bool { return !w.settled }) {
		c.target.settle(&c.writer)
	}
	return c.settled
}

func (p *process) noteCopy(target *object, offset uint64, source *object, sourceOffset, size uint64) {
	c := &copied{target: target.space, from: source.start + sourceOffset, to: target.start + offset, size: size}
	if c.source = source.space.blankIn(c.from, c.from+size); c.update() {
		return
	} else if len(p.copies) == maxCopies {
		c.target.settle(&c.writer)
		return
	}
	p.copies, c.target.writers = append(p.copies, c), append(c.target.writers, &c.writer)
}

// noteWrite follows the commands by which the host fills memory.
func (p *process) noteWrite(c *agent.Call) {
	if c.Index("map_flags", "flags") >= 0 && c.Word("map_flags", "flags") == constant("CL_MAP_READ") {
		return
	}
	target := p.objects[c.Word("dst_buffer", "dst_image", "buffer", "image")]
	switch region := c.Words("region"); {
	case c.Name == "clEnqueueNativeKernel":
		for _, handle := range c.Words("mem_list") {
			p.objects[handle].markWritten(0, capture.MaxMemory)
		}
	case c.Index("dst_ptr", "svm_ptr") >= 0:
		if address := c.Word("dst_ptr", "svm_ptr"); p.blockAt(address) != nil {
			p.host.written.add(address, address+c.Word("size"))
		}
	case target == nil:
	case c.Name == "clEnqueueCopyBuffer" && p.objects[c.Word("src_buffer")] != nil && len(p.userEvents) == 0:
		p.noteCopy(target, c.Word("dst_offset"), p.objects[c.Word("src_buffer")], c.Word("src_offset"), c.Word("size"))
	case len(region) != 3:
		target.markWritten(c.Word("dst_offset", "offset"), c.Word("size"))
	case c.Name == "clEnqueueCopyImageToBuffer":
		if source := p.objects[c.Word("src_image")]; source != nil && source.image != nil {
			target.markWritten(c.Word("dst_offset"), region[0]*region[1]*region[2]*source.image.PixelSize)
		}
	default:
		target.markRegion(c, c.Words("dst_origin", "buffer_origin", "origin"), region)
	}
}

func (o *object) markRegion(c *agent.Call, origin, region []uint64) {
	if len(origin) != 3 {
		return
	}
	pixel, row := uint64(1), cmp.Or(c.Word("dst_row_pitch", "buffer_row_pitch"), region[0])
	slice := cmp.Or(c.Word("dst_slice_pitch", "buffer_slice_pitch"), row*region[1])
	if o.image != nil {
		pixel, row, slice = o.image.PixelSize, o.image.RowPitch, o.image.SlicePitch
	}
	start, width := origin[0]*pixel+origin[1]*row+origin[2]*slice, region[0]*pixel
	if region[1]*region[2] > maxSpans {
		o.markWritten(start, (region[2]-1)*slice+(region[1]-1)*row+width)
		return
	}
	for z := range region[2] {
		for y := range region[1] {
			o.markWritten(start+z*slice+y*row, width)
		}
	}
}
