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
	switch {
	case o.Value.Op == ssa.Atomic:
		return update[T, I]
	case o.writes:
		return store[T, I]
	case o.once == 1 && o.area >= 0:
		return loadOnce[T, I]
	}
	return load[T, I]
}

func loadOnce[T word, I index](w *wave, o *op) {
	v := &w.views[o.area]
	offset := uint64(alu.Column[I](w.Frame, o.A)[0])*o.access.Scale + alu.Column[uint64](w.Frame, o.B)[0] + v.area.pointer - v.area.origin
	if offset >= v.sizes[0] || v.sizes[0]-offset < uint64(o.access.Extent) {
		load[T, I](w, o)
		return
	}
	alu.Column[T](w.Frame, o.Result)[0] = *(*T)(unsafe.Add(v.data, offset+uint64(o.access.Part)))
}

// load gives 0 to a lane that is out of bounds.
func load[T word, I index](w *wave, o *op) {
	var win window
	results, indices, lanes := alu.Column[T](w.Frame, o.Result), alu.Column[I](w.Frame, o.A), w.lanesOf(o)
	for w.open(&win, o, lanes[0]); ; lanes = lanes[1:] {
		if lanes = lanes[gather(&win, results, indices, uintptr(o.A.Mask), lanes):]; len(lanes) == 0 {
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
		if lanes = lanes[scatter(&win, values, indices, uintptr(o.C.Mask), uintptr(o.A.Mask), lanes):]; len(lanes) == 0 {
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

func scatter[T word, I index](win *window, values *[alu.MaxLanes]T, indices *[alu.MaxLanes]I, valueMask, mask uintptr, lanes []alu.Lane) int {
	scale, bias, limit := win.scale, win.bias, win.limit
	if _, _ = values[0], indices[0]; limit == 0 {
		return 0
	}
	data := unsafe.Add(win.data, win.part)
	if owners, stride := win.owners, win.stride; owners != nil {
		for n, lane := range lanes {
			offset := uint64(indices[uintptr(lane)&mask])*scale + bias
			if offset >= limit {
				return n
			}
			*(*T)(unsafe.Add(data, offset+uint64(owners[lane])*stride)) = values[uintptr(lane)&valueMask]
		}
		return len(lanes)
	}
	for n, lane := range lanes {
		offset := uint64(indices[uintptr(lane)&mask])*scale + bias
		if offset >= limit {
			return n
		}
		*(*T)(unsafe.Add(data, offset)) = values[uintptr(lane)&valueMask]
	}
	return len(lanes)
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
			p = (*T)(win.at(offset, lane))
		} else if p = (*T)(w.locate(&win, o, lane)); p == nil {
			results[lane] = 0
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
