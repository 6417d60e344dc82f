package engine

import (
	"unsafe"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// window is an area as one access sees it. A lane's offset in it is index*scale + bias.
type window struct {
	area        *area
	scale, bias uint64
	// The whole access is in bounds at offsets below limit, and the part that is wanted is then at data + offset.
	limit uint64
	data  unsafe.Pointer
	// If lanes have their own memory, or their groups do, a lane's lies owners[lane]*stride further on.
	owners *[alu.MaxLanes]alu.Lane
	stride uint64
}

// memoryOf returns the memory from an area's start, and how the lanes share it.
func (w *wave) memoryOf(a *area) (memory []byte, owners *[alu.MaxLanes]alu.Lane, stride uint64) {
	switch e := w.execution; {
	case a.size == 0:
		return nil, nil, 0
	case a.Space == ir.Private:
		return w.private[a.offset:], alu.Column[alu.Lane](w.Frame, e.laneColumn), e.privateSize
	case a.Space != ir.Local:
		return e.stores[a.store][a.offset:], nil, 0
	case e.groupsPerWave == 1:
		return w.local[a.offset:], nil, 0
	default:
		return w.local[a.offset:], w.groupOf, e.localSize
	}
}

// bytesOf returns an area as a lane sees it.
func (w *wave) bytesOf(a *area, lane alu.Lane) []byte {
	memory, owners, stride := w.memoryOf(a)
	if owners != nil {
		memory = memory[uint64(owners[lane])*stride:]
	}
	return memory[:a.size]
}

// open sets a window on an access's region, or if that is not known on where the lane's pointer points.
func (w *wave) open(win *window, o *op, lane alu.Lane) {
	if o.area >= 0 {
		a := &w.execution.areas[o.area]
		*win = window{area: a, scale: o.access.Scale, bias: alu.Column[uint64](w.Frame, o.B)[0] + a.pointer - a.origin}
	} else {
		a := w.execution.areaOf(w.Get(o.A, lane))
		*win = window{area: a, scale: 1, bias: -a.origin}
	}
	if extent := uint64(o.access.Extent); extent <= win.area.size && (win.area.writable || !o.writes) {
		memory, owners, stride := w.memoryOf(win.area)
		win.limit, win.data = win.area.size-extent+1, unsafe.Pointer(&memory[o.access.Part])
		win.owners, win.stride = owners, stride
	}
}

// offset returns a lane's offset in the window, after moving that if the lane's pointer points elsewhere.
func (w *wave) offset(win *window, o *op, lane alu.Lane) uint64 {
	index := w.Get(o.A, lane)
	if o.access.Index == alu.Int {
		index = uint64(int32(index))
	}
	if offset := index*win.scale + win.bias; offset < win.limit || o.area >= 0 {
		return offset
	}
	w.open(win, o, lane)
	return index + win.bias
}

// locate returns where a lane's access goes. If that is out of bounds, it records the fault and returns nil.
func (w *wave) locate(win *window, o *op, lane alu.Lane) unsafe.Pointer {
	offset := w.offset(win, o, lane)
	if offset >= win.limit {
		if o.access.Reports {
			w.fault(o, lane, win.area, int64(offset))
		}
		return nil
	}
	if win.owners != nil {
		offset += uint64(win.owners[lane]) * win.stride
	}
	return unsafe.Add(win.data, offset)
}

type (
	word interface {
		uint8 | uint16 | uint32 | uint64
	}
	index interface{ int32 | uint32 | uint64 }
)

// transfer chooses the code of a load or a store.
func transfer(o *op) func(*wave, *op) {
	switch max(o.Result.Size, o.C.Size) {
	case 1:
		return transferOf[uint8](o)
	case 2:
		return transferOf[uint16](o)
	case 4:
		return transferOf[uint32](o)
	}
	return transferOf[uint64](o)
}

func transferOf[T word](o *op) func(*wave, *op) {
	choices := map[alu.Type][2]func(*wave, *op){
		alu.Int: {load[T, int32], store[T, int32]}, alu.UInt: {load[T, uint32], store[T, uint32]}, alu.ULong: {load[T, uint64], store[T, uint64]},
	}
	return choices[o.access.Index][alu.Truth(o.Value.Op == ssa.Store)]
}

// load gives 0 to a lane that is out of bounds.
func load[T word, I index](w *wave, o *op) {
	var win window
	results, indices, lanes := alu.Column[T](w.Frame, o.Result), alu.Column[I](w.Frame, o.A), w.lanesOf(o)
	for w.open(&win, o, lanes[0]); ; lanes = lanes[1:] {
		if lanes = lanes[gather(&win, results, indices, o.A.Mask, lanes):]; len(lanes) == 0 {
			return
		}
		p := (*T)(w.locate(&win, o, lanes[0]))
		if results[lanes[0]] = 0; p != nil {
			results[lanes[0]] = *p
		}
	}
}

// store leaves out a lane that is out of bounds.
func store[T word, I index](w *wave, o *op) {
	var win window
	values, indices, lanes := alu.Column[T](w.Frame, o.C), alu.Column[I](w.Frame, o.A), w.lanesOf(o)
	w.open(&win, o, lanes[0])
	for w.changed = w.changed || win.area.Space != ir.Private; ; lanes = lanes[1:] {
		if lanes = lanes[scatter(&win, values, indices, o.C.Mask, o.A.Mask, lanes):]; len(lanes) == 0 {
			return
		}
		if p := (*T)(w.locate(&win, o, lanes[0])); p != nil {
			*p = values[lanes[0]&o.C.Mask]
		}
	}
}

// gather and scatter stop at the first lane that is outside the window, and return how many they have served.
// With no call in them, their loops keep everything in the processor's registers.
func gather[T word, I index](win *window, results *[alu.MaxLanes]T, indices *[alu.MaxLanes]I, mask alu.Lane, lanes []alu.Lane) int {
	data, scale, bias, limit := win.data, win.scale, win.bias, win.limit
	_, _ = results[0], indices[0]
	if owners, stride := win.owners, win.stride; owners != nil {
		for n, lane := range lanes {
			offset := uint64(indices[lane&mask])*scale + bias
			if offset >= limit {
				return n
			}
			results[lane] = *(*T)(unsafe.Add(data, offset+uint64(owners[lane])*stride))
		}
		return len(lanes)
	}
	for n, lane := range lanes {
		offset := uint64(indices[lane&mask])*scale + bias
		if offset >= limit {
			return n
		}
		results[lane] = *(*T)(unsafe.Add(data, offset))
	}
	return len(lanes)
}

func scatter[T word, I index](win *window, values *[alu.MaxLanes]T, indices *[alu.MaxLanes]I, valueMask, mask alu.Lane, lanes []alu.Lane) int {
	data, scale, bias, limit := win.data, win.scale, win.bias, win.limit
	_, _ = values[0], indices[0]
	if owners, stride := win.owners, win.stride; owners != nil {
		for n, lane := range lanes {
			offset := uint64(indices[lane&mask])*scale + bias
			if offset >= limit {
				return n
			}
			*(*T)(unsafe.Add(data, offset+uint64(owners[lane])*stride)) = values[lane&valueMask]
		}
		return len(lanes)
	}
	for n, lane := range lanes {
		offset := uint64(indices[lane&mask])*scale + bias
		if offset >= limit {
			return n
		}
		*(*T)(unsafe.Add(data, offset)) = values[lane&valueMask]
	}
	return len(lanes)
}
