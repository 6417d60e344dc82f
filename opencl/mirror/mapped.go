package mirror

import (
	"slices"

	"clscope/opencl/agent"
	"clscope/opencl/capture"
)

// mapping is a part of an object that the host has mapped, and whose unmapping it has not yet enqueued.
type mapping struct {
	capture.Mapping
	object  *object
	pointer uint64
}

func (p *process) noteMapping(c *agent.Call) {
	switch c.Name {
	case "clEnqueueMapBuffer":
		p.objects[c.Word("buffer")].markMapped(c.Result, c.Word("offset"), c.Word("size"), c.Word("map_flags"))
	case "clEnqueueMapImage":
		p.objects[c.Word("image")].markMapped(c.Result, 0, capture.MaxMemory, c.Word("map_flags"))
	case "clEnqueueSVMMap":
		if pointer, block := c.Word("svm_ptr"), p.blockAt(c.Word("svm_ptr")); block != nil && !block.fineGrained {
			block.markMapped(pointer, pointer-block.start, c.Word("size"), c.Word("flags"))
		}
	case "clEnqueueUnmapMemObject":
		p.objects[c.Word("memobj")].markUnmapped(c.Word("mapped_ptr"))
	case "clEnqueueSVMUnmap":
		p.blockAt(c.Word("svm_ptr")).markUnmapped(c.Word("svm_ptr"))
	}
}

// maxMappings bounds those of a space, for programs that map again and again, and never unmap.
const maxMappings = 256

func (o *object) markMapped(pointer, offset, size, flags uint64) {
	if o != nil && offset < o.size && len(o.space.mappings) < maxMappings {
		span := capture.Span{Start: o.start + offset, End: o.start + offset + min(size, o.size-offset)}
		o.space.mappings = append(o.space.mappings, mapping{capture.Mapping{Span: span, ForWriting: flags != constant("CL_MAP_READ")}, o, pointer})
	}
}

func (o *object) markUnmapped(pointer uint64) {
	if o == nil {
		return
	}
	// Of several at one address, the first is taken to end.
	if i := slices.IndexFunc(o.space.mappings, func(m mapping) bool { return m.object == o && m.pointer == pointer }); i >= 0 {
		o.space.mappings = slices.Delete(o.space.mappings, i, i+1)
	}
}

func (e extent) mapped() (mapped []capture.Mapping) {
	for _, m := range e.space.mappings {
		if m.Start < e.end && e.start < m.End {
			m.Start, m.End = max(m.Start, e.start)-e.start, min(m.End, e.end)-e.start
			mapped = append(mapped, m.Mapping)
		}
	}
	return mapped
}
