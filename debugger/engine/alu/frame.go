// Package alu holds the engine's pure operations. Each runs over many lanes at a time, on the slots of a Frame.
package alu

import "unsafe"

// Lane numbers a work-item among those that run together.
type Lane = uint16

const (
	// MaxLanes is the number of values of a Lane. Columns are typed as that long, so indexing them needs no check.
	MaxLanes = 1 << 16
	// BlockLanes is how many neighbouring lanes the fast loops take at a time.
	BlockLanes = 8
	// UniformSize is the room for a uniform slot, which the fast loops spread over a block.
	UniformSize = BlockLanes * 8
)

// Slot is where a value lies in a frame: a column with an element for each lane, or one element for them all.
type Slot struct {
	Offset uint32
	// Mask turns a lane into an index: all ones for a column, and zero for a uniform value.
	Mask Lane
	// Size is that of an element, in bytes.
	Size uint8
}

// Uniform reports whether all lanes share the value.
func (s Slot) Uniform() bool { return s.Mask == 0 }

// Operands are the slots of one operation. The result may share its slot with an argument of its size.
type Operands struct{ Result, A, B, C Slot }

// Kernel runs an operation on the frame's active lanes.
type Kernel func(*Frame, *Operands)

// kernels are the forms of an operation: for any slots and, if that is quicker, for uniform ones alone.
type kernels struct{ lanes, once Kernel }

// Frame is the memory of slots, and the lanes that are active. Copies share the memory.
type Frame struct {
	base unsafe.Pointer
	// Lanes are in rising order.
	Lanes []Lane
	// The lanes from first to end make whole blocks, and rest holds the others.
	first, end uintptr
	rest       []Lane
}

// NewFrame makes room for slots at offsets below size.
func NewFrame(size int) Frame {
	// The excess keeps any lane of any column within the allocation, and is never touched.
	return Frame{base: unsafe.Pointer(unsafe.SliceData(make([]uint64, size/8+1+MaxLanes)))}
}

// Bytes returns the start of the frame's memory.
func (f *Frame) Bytes(size int) []byte { return unsafe.Slice((*byte)(f.base), size) }

// Activate chooses the lanes, which must be in rising order.
func (f *Frame) Activate(lanes []Lane) {
	f.Lanes, f.rest, f.first, f.end = lanes, lanes, 0, 0
	if blocked := len(lanes) &^ (BlockLanes - 1); blocked > 0 && int(lanes[blocked-1]-lanes[0]) == blocked-1 {
		f.first = uintptr(lanes[0])
		f.end, f.rest = f.first+uintptr(blocked), lanes[blocked:]
	}
}

// Column returns the elements of a slot.
func Column[T any](f *Frame, s Slot) *[MaxLanes]T {
	column := (*[MaxLanes]T)(unsafe.Add(f.base, s.Offset))
	_ = column[0] // One check for nil here spares the loops theirs.
	return column
}

// Word returns a uniform slot of 8 bytes.
func (f *Frame) Word(s Slot) uint64 { return *(*uint64)(unsafe.Add(f.base, s.Offset)) }

// Get returns the bits of a slot in one lane.
func (f *Frame) Get(s Slot, lane Lane) uint64 {
	return Load(unsafe.Add(f.base, s.Offset+uint32(lane&s.Mask)*uint32(s.Size)), s.Size)
}

// Set stores the bits of a slot in one lane.
func (f *Frame) Set(s Slot, lane Lane, bits uint64) {
	Store(unsafe.Add(f.base, s.Offset+uint32(lane&s.Mask)*uint32(s.Size)), s.Size, bits)
}

// Load reads 1, 2, 4 or 8 bytes.
func Load(p unsafe.Pointer, size uint8) uint64 {
	switch size {
	case 4:
		return uint64(*(*uint32)(p))
	case 8:
		return *(*uint64)(p)
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

// Store writes 1, 2, 4 or 8 bytes.
func Store(p unsafe.Pointer, size uint8, bits uint64) {
	switch size {
	case 4:
		*(*uint32)(p) = uint32(bits)
	case 8:
		*(*uint64)(p) = bits
	case 2:
		*(*uint16)(p) = uint16(bits)
	default:
		*(*uint8)(p) = uint8(bits)
	}
}

// Decode returns the bits of 1, 2, 4 or 8 bytes.
func Decode(bytes []byte) uint64 { return Load(unsafe.Pointer(&bytes[0]), uint8(len(bytes))) }

// Encode fills 1, 2, 4 or 8 bytes.
func Encode(bytes []byte, bits uint64) { Store(unsafe.Pointer(&bytes[0]), uint8(len(bytes)), bits) }

// spread readies an argument for block, and returns the mask for its lanes.
func spread[T any](column *[MaxLanes]T, s Slot) uintptr {
	if s.Mask == 0 {
		x := column[0]
		column[1], column[2], column[3], column[4], column[5], column[6], column[7] = x, x, x, x, x, x, x
	}
	return uintptr(s.Mask)
}

func uniform[T any](f *Frame, s Slot) *T { return (*T)(unsafe.Add(f.base, s.Offset)) }

func block[T any](column *[MaxLanes]T, lane uintptr) *[BlockLanes]T {
	return (*[BlockLanes]T)(unsafe.Pointer(&column[Lane(lane)]))
}
