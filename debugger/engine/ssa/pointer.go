package ssa

import (
	"clscope/debugger/engine/alu"
	"clscope/opencl/ir"
)

// From the top, a pointer has a set bit, two bits of address space, the number of its region, and an offset. That starts
// from the middle of its range, so that it can go either way. An address in shared virtual memory has no top bit.
const (
	// SpaceShift brings down the top three bits.
	SpaceShift = 61
	// MaxRegions bounds the numbers of regions.
	MaxRegions = 1 << (SpaceShift - alu.OffsetBits)
)

// SpaceTag returns the top three bits of pointers into a space.
func SpaceTag(space ir.Space) uint64 { return 4 | uint64(space) }

// RegionPointer returns the pointer to the start of a region.
func RegionPointer(space ir.Space, number int) uint64 {
	return SpaceTag(space)<<SpaceShift | uint64(number)<<alu.OffsetBits | 1<<(alu.OffsetBits-1)
}

// RegionNumber returns the number of a pointer's region, if it has one.
func RegionNumber(pointer uint64) (number int, ok bool) {
	return int(pointer >> alu.OffsetBits % MaxRegions), int64(pointer) < 0
}
