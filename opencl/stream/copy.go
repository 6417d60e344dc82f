package stream

import (
	"encoding/binary"
	"slices"
)

// Copier tells what must be written to a second file for it to follow a stream. After each write, a reader of that
// file sees whole records only. One goroutine may use it.
type Copier struct {
	file   *File
	header Header // as last written
	open   []copiedChunk
}

// Copy takes the writes of a Copier.
type Copy interface {
	// Grow makes the file at least that long.
	Grow(size int64) error
	Put(offset int64, data []byte) error
}

type copiedChunk struct {
	*Chunk
	copied ChunkHeader
}

// NewCopier takes over a file that has not been refreshed.
func NewCopier(file *File) *Copier { return &Copier{file: file} }

// Close closes the stream.
func (c *Copier) Close() error { return c.file.Close() }

// Update writes what is new.
func (c *Copier) Update(to Copy) error {
	if c.header == (Header{}) {
		c.header = c.file.Header
		c.header.Length = int64(c.header.FirstChunk)
		if err := to.Grow(c.header.Length); err != nil {
			return err
		} else if err := putFields(to, 0, c.header); err != nil {
			return err
		}
	}
	for _, chunk := range c.file.Refresh(false) {
		c.open = append(c.open, copiedChunk{Chunk: chunk})
	}
	// In the order of the file, a thread's chunk is complete before its successor appears.
	for i := range c.open {
		if err := c.open[i].update(to); err != nil {
			return err
		}
	}
	c.open = slices.DeleteFunc(c.open, func(chunk copiedChunk) bool { return chunk.index < chunk.Owner.settled })
	if c.header == c.file.Header {
		return nil
	}
	c.header = c.file.Header
	return putFields(to, 0, c.header)
}

func (c *copiedChunk) update(to Copy) error {
	if c.copied == c.ChunkHeader {
		return nil
	} else if err := to.Grow(c.Offset + int64(c.Size)); err != nil {
		return err
	}
	for _, part := range [][2]uint32{{max(c.copied.Committed, ChunkHeaderSize), c.Committed}, {chunkFieldsSize, ChunkHeaderSize}} {
		data, offset := make([]byte, part[1]-part[0]), c.Offset+int64(part[0])
		if _, err := c.Owner.File.file.ReadAt(data, offset); err != nil {
			return err
		} else if err := to.Put(offset, data); err != nil {
			return err
		}
	}
	c.copied = c.ChunkHeader
	return putFields(to, c.Offset, c.copied)
}

func putFields(to Copy, offset int64, fields any) error {
	data, _ := binary.Append(nil, binary.LittleEndian, fields) // their size is fixed
	return to.Put(offset, data)
}
