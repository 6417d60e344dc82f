package engine

import (
	"unsafe"

	"clscope/debugger/engine/alu"
	"clscope/opencl/ir"
)

// view is an area in one wave.
type view struct {
	area *area
	// index is the area's.
	index int
	data  unsafe.Pointer
	// sizes holds the bytes that can be read, and those that can be written.
	sizes [2]uint64
	// If lanes have their own memory, or their groups do, a lane's lies owners[lane]*stride further on.
	owners *[alu.MaxLanes]alu.Lane
	stride uint64
	// start is the offset that the kernel's pointer has. No lane has written at or beyond written.
	start, written uint64
}

func (w *wave) viewOf(index int) view {
	a := &w.execution.areas[index]
	v := view{area: a, index: index, start: a.pointer - a.origin, sizes: [2]uint64{a.size, a.size * uint64(alu.Truth(a.writable))}}
	switch e := w.execution; {
	case a.size == 0:
	case a.Space == ir.Private:
		v.data, v.owners, v.stride = unsafe.Pointer(&w.private[a.offset]), alu.Column[alu.Lane](w.Frame, e.laneColumn), e.privateSize
	case a.Space != ir.Local:
		v.data = unsafe.Pointer(&e.stores[a.store][a.offset])
	case e.groupsPerWave == 1:
		v.data = unsafe.Pointer(&w.local[a.offset])
	default:
		v.data, v.owners, v.stride = unsafe.Pointer(&w.local[a.offset]), w.groupOf, e.localSize
	}
	return v
}

// clearOwn clears private and local memory. Kernels often declare far more than they use, which is then left alone.
func (w *wave) clearOwn() {
	const leastWorthSkipping = 256
	e := w.execution
	for _, memory := range []struct {
		space ir.Space
		bytes []byte
		share uint64
	}{{ir.Private, w.private, e.privateSize}, {ir.Local, w.local, e.localSize}} {
		var cost uint64
		for i := 0; i < len(w.views) && cost < memory.share; i++ {
			if v := &w.views[i]; v.area.Space == memory.space && v.written > 0 {
				cost += v.written + leastWorthSkipping
			}
		}
		if cost >= memory.share {
			clear(memory.bytes)
		}
		for i := 0; i < len(w.views) && cost > 0; i++ {
			if v := &w.views[i]; v.area.Space == memory.space && v.written > 0 {
				for at := v.area.offset; cost < memory.share && at < uint64(len(memory.bytes)); at += memory.share {
					clear(memory.bytes[at:][:min(v.written, v.area.size)])
				}
				v.written = 0
			}
		}
	}
}

// at returns a lane's byte, which must be in bounds.
func (v *view) at(offset uint64, lane alu.Lane) unsafe.Pointer {
	if v.owners != nil {
		offset += uint64(v.owners[lane]) * v.stride
	}
	return unsafe.Add(v.data, offset)
}

// memoryAt returns the bytes from a pointer to the end of its region.
func (w *wave) memoryAt(pointer uint64, lane alu.Lane) []byte {
	v := &w.views[w.execution.areaOf(pointer)]
	offset := pointer - v.area.origin
	if offset >= v.area.size {
		return nil
	}
	return unsafe.Slice((*byte)(v.at(offset, lane)), v.area.size-offset)
}

// window is a view as one access sees it. A lane's offset in it is index*scale + bias.
type window struct {
	*view
	// The whole access is in bounds at offsets below limit, and the component that is wanted lies part further on.
	scale, bias, limit, part uint64
}

// open sets a window on an access's region, or if that is not known on where the lane's pointer points.
func (w *wave) open(win *window, o *op, lane alu.Lane) {
	if o.area >= 0 {
		win.view = &w.views[o.area]
		win.bias = w.Word(o.B) + win.start
	} else {
		win.view = &w.views[w.execution.areaOf(w.Get(o.A, lane))]
		win.bias = -win.area.origin
	}
	win.scale, win.part, win.limit = o.scale, o.part, max(win.sizes[alu.Truth(o.writes)&1]+1, o.extent)-o.extent
}

func (w *wave) indexOf(o *op, lane alu.Lane) uint64 {
	if o.access.Index == alu.Int {
		return uint64(alu.Column[int32](w.Frame, o.A)[lane&o.A.Mask])
	}
	return w.Get(o.A, lane)
}

// offset returns a lane's offset in the window, after moving that if the lane's pointer points elsewhere.
func (w *wave) offset(win *window, o *op, lane alu.Lane) uint64 {
	index := w.indexOf(o, lane)
	if offset := index*win.scale + win.bias; offset < win.limit || o.area >= 0 {
		return offset
	}
	w.open(win, o, lane)
	return index + win.bias
}

// fits reports whether an op's own component is in bounds. It is then accessed, even if the rest of its vector is not.
func (win *window) fits(o *op, offset uint64) bool {
	start, size := offset+win.part, win.sizes[alu.Truth(o.writes)]
	return start < size && size-start >= uint64(o.size())
}

func (o *op) size() uint8 { return max(o.Result.Size, o.C.Size) }

// locate returns where a lane's access goes, or nil. It records a fault.
func (w *wave) locate(win *window, o *op, lane alu.Lane) unsafe.Pointer {
	offset := w.offset(win, o, lane)
	if offset >= win.limit && o.access.Reports {
		w.fault(o, lane, win.area, int64(offset))
	}
	if !win.fits(o, offset) {
		return nil
	}
	if o.writes {
		win.written = max(win.written, offset+win.part+uint64(o.size()))
	}
	return win.at(offset+win.part, lane)
}
