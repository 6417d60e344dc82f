package trace

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	blockBits     = 14
	blockSize     = 1 << blockBits
	maxSlabBlocks = 256
)

// column is an array that grows by blocks, so that growing never copies it or doubles its memory.
type column[T any] struct {
	blocks [][]T
	length uint32
	spare  []T // blocks are cut from slabs, which are untouched until then
}

func (c *column[T]) at(i uint32) *T { return &c.blocks[i>>blockBits][i&(blockSize-1)] }

// add returns the new element's index.
func (c *column[T]) add(value T) uint32 {
	c.extend(1)[0] = value
	return c.length - 1
}

// extend adds up to so many elements, and returns them to be filled.
func (c *column[T]) extend(most int) []T {
	used := int(c.length & (blockSize - 1))
	if used == 0 {
		c.addBlock()
	}
	count, last := min(most, blockSize-used), &c.blocks[len(c.blocks)-1]
	if len(*last) < used+count {
		*last = append(*last, make([]T, used+count-len(*last))...)
	}
	c.length += uint32(count)
	return (*last)[used : used+count]
}

// The first block starts empty, since most columns stay small.
func (c *column[T]) addBlock() {
	if len(c.spare) == 0 && c.length > 0 {
		c.spare = make([]T, min(c.length/blockSize/4+1, maxSlabBlocks)*blockSize)
		// Faulting in small pages would take longer than reading the calls. The advice may be refused.
		memory := unsafe.Slice((*byte)(unsafe.Pointer(&c.spare[0])), uintptr(len(c.spare))*unsafe.Sizeof(c.spare[0]))
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	}
	size := min(len(c.spare), blockSize)
	c.blocks, c.spare = append(c.blocks, c.spare[:size:size]), c.spare[size:]
}
