package trace

const (
	blockBits = 14
	blockSize = 1 << blockBits
)

// column is an array that grows by blocks, so that growing never copies it or doubles its memory.
type column[T any] struct {
	blocks [][]T
	length uint32
}

func (c *column[T]) at(i uint32) *T { return &c.blocks[i>>blockBits][i&(blockSize-1)] }

// add returns the new element's index.
func (c *column[T]) add(value T) uint32 {
	if c.length&(blockSize-1) == 0 {
		c.addBlock()
	}
	last := &c.blocks[len(c.blocks)-1]
	*last = append(*last, value)
	c.length++
	return c.length - 1
}

// The first block starts empty, since most columns stay small.
func (c *column[T]) addBlock() {
	c.blocks = append(c.blocks, make([]T, 0, min(c.length, blockSize)))
}
