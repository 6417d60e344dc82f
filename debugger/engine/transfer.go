package engine

import (
	"unsafe"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

type (
	word interface {
		uint8 | uint16 | uint32 | uint64
	}
	index interface{ int32 | uint32 | uint64 }
)

// transfer chooses the code of a load, a store or an atomic.
func transfer(o *op) func(*wave, *op) {
	return map[uint8]func(*op) func(*wave, *op){1: ofWord[uint8], 2: ofWord[uint16], 4: ofWord[uint32], 8: ofWord[uint64]}[o.size()](o)
}

func ofWord[T word](o *op) func(*wave, *op) {
	return map[alu.Type]func(*op) func(*wave, *op){alu.Int: ofIndex[T, int32], alu.UInt: ofIndex[T, uint32], alu.ULong: ofIndex[T, uint64]}[o.access.Index](o)
}

func ofIndex[T word, I index](o *op) func(*wave, *op) {
	switch known := o.area >= 0; {
	case o.Value.Op == ssa.Atomic:
		return update[T, I]
	case o.access.Block:
		return storeBlock
	case o.writes && known:
		return storeFew[T, I]
	case o.writes:
		return func(w *wave, o *op) { store[T, I](w, o, w.lanesOf(o)) }
	case known && o.once == 1:
		return loadOnce[T, I]
	case known:
		return loadFew[T, I]
	}
	return func(w *wave, o *op) { load[T, I](w, o, w.lanesOf(o)) }
}

// fewLanes are not worth the opening of a window.
const fewLanes = 2

// offsetOf returns that of an index in a known region, and whether the whole access lies within so many bytes.
func (w *wave) offsetOf(o *op, v *view, index, size uint64) (uint64, bool) {
	offset := index*o.scale + w.Word(o.B) + v.start
	return offset, offset < size && size-offset >= o.extent
}

func loadOnce[T word, I index](w *wave, o *op) {
	v := &w.views[o.area]
	if offset, inside := w.offsetOf(o, v, uint64(alu.Column[I](w.Frame, o.A)[0]), v.sizes[0]); inside {
		alu.Column[T](w.Frame, o.Result)[0] = *(*T)(unsafe.Add(v.data, offset+o.part))
	} else {
		load[T, I](w, o, w.lanesOf(o))
	}
}

func loadFew[T word, I index](w *wave, o *op) {
	v, lanes := &w.views[o.area], w.Lanes
	for ; len(lanes) > 0; lanes = lanes[1:] {
		offset, inside := w.offsetOf(o, v, uint64(alu.Column[I](w.Frame, o.A)[lanes[0]&o.A.Mask]), v.sizes[0])
		if !inside || len(lanes) > fewLanes {
			load[T, I](w, o, lanes)
			return
		}
		alu.Column[T](w.Frame, o.Result)[lanes[0]] = *(*T)(v.at(offset+o.part, lanes[0]))
	}
}

func storeFew[T word, I index](w *wave, o *op) {
	v := &w.views[o.area]
	for lanes := w.lanesOf(o); len(lanes) > 0; lanes = lanes[1:] {
		offset, inside := w.offsetOf(o, v, uint64(alu.Column[I](w.Frame, o.A)[lanes[0]&o.A.Mask]), v.sizes[1])
		if !inside || len(lanes) > fewLanes {
			store[T, I](w, o, lanes)
			return
		}
		*(*T)(v.at(offset+o.part, lanes[0])) = alu.Column[T](w.Frame, o.C)[lanes[0]&o.C.Mask]
		v.written, w.changed = max(v.written, offset+o.extent), w.changed || v.area.Space != ir.Private
	}
}

// storeBlock copies or fills as much of each lane's block as is in bounds.
func storeBlock(w *wave, o *op) {
	var win window
	w.open(&win, o, w.lanesOf(o)[0])
	for _, lane := range w.lanesOf(o) {
		offset, size := w.offset(&win, o, lane), o.extent
		if offset >= win.limit {
			w.fault(o, lane, win.area, int64(offset))
			if size = win.sizes[1] - min(offset, win.sizes[1]); size == 0 {
				continue
			}
		}
		block := unsafe.Slice((*byte)(win.at(offset, lane)), size)
		clear(block[copy(block, w.memoryAt(w.Get(o.C, lane), lane)):])
		win.written, w.changed = max(win.written, offset+size), w.changed || win.area.Space != ir.Private
	}
}

// load gives 0 to a lane that is out of bounds.
func load[T word, I index](w *wave, o *op, lanes []alu.Lane) {
	var win window
	results, indices := alu.Column[T](w.Frame, o.Result), alu.Column[I](w.Frame, o.A)
	for w.open(&win, o, lanes[0]); ; lanes = lanes[1:] {
		if lanes = lanes[gather(&win, results, indices, uintptr(o.A.Mask), lanes):]; len(lanes) == 0 {
			return
		}
		p := (*T)(w.locate(&win, o, lanes[0]))
		if results[lanes[0]] = 0; p != nil {
			results[lanes[0]] = *p
		} else {
			w.announceMiss(o, lanes[0])
		}
	}
}

// store leaves out a lane that is out of bounds.
func store[T word, I index](w *wave, o *op, lanes []alu.Lane) {
	var win window
	values, indices := alu.Column[T](w.Frame, o.C), alu.Column[I](w.Frame, o.A)
	w.open(&win, o, lanes[0])
	for w.changed = w.changed || win.area.Space != ir.Private; ; lanes = lanes[1:] {
		served, bound := scatter(&win, values, indices, uintptr(o.C.Mask), uintptr(o.A.Mask), lanes)
		if win.written, lanes = max(win.written, bound+o.extent), lanes[served:]; len(lanes) == 0 {
			return
		}
		if p := (*T)(w.locate(&win, o, lanes[0])); p != nil {
			*p = values[lanes[0]&o.C.Mask]
		}
	}
}

// gather and scatter stop at the first lane that is outside the window, and return how many they have served.
// With no call in them, their loops keep everything in the processor's registers.
func gather[T word, I index](win *window, results *[alu.MaxLanes]T, indices *[alu.MaxLanes]I, mask uintptr, lanes []alu.Lane) int {
	scale, bias, limit := win.scale, win.bias, win.limit
	if _, _ = results[0], indices[0]; limit == 0 {
		return 0
	}
	data := unsafe.Add(win.data, win.part)
	if owners, stride := win.owners, win.stride; owners != nil {
		for n, lane := range lanes {
			offset := uint64(indices[uintptr(lane)&mask])*scale + bias
			if offset >= limit {
				return n
			}
			results[lane] = *(*T)(unsafe.Add(data, offset+uint64(owners[lane])*stride))
		}
		return len(lanes)
	}
	for n, lane := range lanes {
		offset := uint64(indices[uintptr(lane)&mask])*scale + bias
		if offset >= limit {
			return n
		}
		results[lane] = *(*T)(unsafe.Add(data, offset))
	}
	return len(lanes)
}

// No offset that scatter has served is above its bound.
func scatter[T word, I index](win *window, values *[alu.MaxLanes]T, indices *[alu.MaxLanes]I, valueMask, mask uintptr, lanes []alu.Lane) (served int, bound uint64) {
	scale, bias, limit := win.scale, win.bias, win.limit
	if _, _ = values[0], indices[0]; limit == 0 {
		return 0, 0
	}
	data := unsafe.Add(win.data, win.part)
	if owners, stride := win.owners, win.stride; owners != nil {
		for n, lane := range lanes {
			offset := uint64(indices[uintptr(lane)&mask])*scale + bias
			if offset >= limit {
				return n, bound
			}
			*(*T)(unsafe.Add(data, offset+uint64(owners[lane])*stride)) = values[uintptr(lane)&valueMask]
			bound |= offset
		}
		return len(lanes), bound
	}
	for n, lane := range lanes {
		offset := uint64(indices[uintptr(lane)&mask])*scale + bias
		if offset >= limit {
			return n, bound
		}
		*(*T)(unsafe.Add(data, offset)) = values[uintptr(lane)&valueMask]
		bound |= offset
	}
	return len(lanes), bound
}

// update serves an atomic's lanes in order. One lock for them all costs less than a locked instruction for each.
func update[T word, I index](w *wave, o *op) {
	if o.access.Space != ir.Local && len(w.execution.workers) > 1 {
		w.execution.atomics.Lock()
		defer w.execution.atomics.Unlock()
	}
	var win window
	w.open(&win, o, w.Lanes[0])
	results, indices := alu.Column[T](w.Frame, o.Result), alu.Column[I](w.Frame, o.A)
	operands, expectations := alu.Column[T](w.Frame, o.C), alu.Column[T](w.Frame, o.args[3])
	var differences T
	for _, lane := range w.Lanes {
		var p *T
		if offset := uint64(indices[lane&o.A.Mask])*win.scale + win.bias; offset < win.limit {
			p, win.written = (*T)(win.at(offset, lane)), max(win.written, offset+o.extent)
		} else if p = (*T)(w.locate(&win, o, lane)); p == nil {
			results[lane] = 0
			w.announceMiss(o, lane)
			continue
		}
		old, updated := *p, operands[lane&o.C.Mask]
		switch access := o.access; {
		case access.Combiner == ssa.Sum && !access.Type.IsFloat():
			updated += old
		case access.Combiner != ssa.CompareExchange:
			updated = T(combine(access.Combiner, access.Type, uint64(old), uint64(updated)))
		case old != expectations[lane&o.args[3].Mask]:
			updated = old
		}
		if results[lane] = old; o.writes {
			*p, differences = updated, differences|(old^updated)
		}
	}
	w.changed = w.changed || differences != 0
}

// fence orders this worker's plain accesses for the others.
func (w *wave) fence(*op) { w.execution.fences.Add(1) }
