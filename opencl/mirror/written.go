package mirror

import (
	"cmp"
	"slices"
	"sort"

	"clscope/opencl/agent"
	"clscope/opencl/capture"
)

// maxSpans bounds a set of spans. Past it the gaps count as written, which can hide a fault but not invent one.
const maxSpans = 4096

// spans are in order, and neither overlap nor touch.
type spans []capture.Span

// touching returns the range of the spans that overlap or touch the bytes.
func (s spans) touching(start, end uint64) (first, after int) {
	return sort.Search(len(s), func(i int) bool { return s[i].End >= start }), sort.Search(len(s), func(i int) bool { return s[i].Start > end })
}

func (s *spans) add(start, end uint64) {
	if start >= end {
		return
	}
	first, after := s.touching(start, end)
	if len(*s) >= maxSpans {
		first, after = 0, len(*s)
	}
	if first < after {
		start, end = min(start, (*s)[first].Start), max(end, (*s)[after-1].End)
	}
	*s = slices.Replace(*s, first, after, capture.Span{Start: start, End: end})
}

func (s *spans) remove(start, end uint64) {
	first, after := s.touching(start, end)
	if first == after || start >= end {
		return
	}
	rest := []capture.Span{{Start: (*s)[first].Start, End: start}, {Start: end, End: (*s)[after-1].End}}
	*s = slices.Replace(*s, first, after, slices.DeleteFunc(rest, func(span capture.Span) bool { return span.Start >= span.End })...)
}

// gaps returns what the spans leave out of some bytes, counted from their start.
func (s spans) gaps(start, end uint64) (gaps []capture.Span) {
	first, after := s.touching(start, end)
	at := start
	for _, span := range append(slices.Clone(s[first:after]), capture.Span{Start: end, End: end}) {
		if span.Start > at {
			gaps = append(gaps, capture.Span{Start: at - start, End: span.Start - start})
		}
		at = max(at, span.End)
	}
	return gaps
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
