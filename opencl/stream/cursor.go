package stream

import (
	"encoding/binary"
)

const (
	shortHead = 2 // kind and size
	longHead  = 4 // kind, zero, and a 16-bit size
	// Reading ahead starts small, for a look at one call, and grows for a scan.
	minReadAhead = 512
	maxReadAhead = 128 << 10
)

// Cursor walks the records of one thread. One goroutine may use it, while none refreshes its file.
type Cursor struct {
	// The current record.
	Kind  Kind
	Time  int64
	Body  []byte // valid until the cursor moves
	Chunk *Chunk
	At    uint32 // its offset in the chunk

	// Broken is set where records were lost before the current one. The caller clears it.
	Broken bool
	// Latest is the last plausible time; a record after it counts as damage. Zero leaves times unchecked,
	// which is right after a Seek, where they are unknown.
	Latest int64

	next       uint32 // offset of the next record
	unread     []byte // what has been read from there on
	buffer     []byte
	readAhead  int
	passed     int64 // in earlier chunks
	pointers   [8 * PointerSlots]byte
	pointersAt uint32 // Committed of the chunk when they were read
}

// NewCursor returns a cursor before a thread's first record.
func NewCursor(thread *Thread, latest int64) *Cursor {
	c := &Cursor{Latest: latest, readAhead: maxReadAhead, Time: thread.Chunks[0].BaseTime}
	c.enter(thread.Chunks[0])
	return c
}

// Passed returns how many bytes of records a cursor that began at the first has moved past.
func (c *Cursor) Passed() int64 { return c.passed + int64(c.next) - ChunkHeaderSize }

func (c *Cursor) enter(chunk *Chunk) {
	c.Broken = c.Broken || (c.Latest != 0 && chunk.BaseTime != c.Time)
	c.Chunk, c.next, c.unread, c.Time, c.pointersAt = chunk, ChunkHeaderSize, nil, chunk.BaseTime, 0
}

// Seek puts the cursor before the record at that place.
func (c *Cursor) Seek(chunk *Chunk, at uint32) {
	if skip := int(at) - int(c.next); chunk == c.Chunk && skip >= 0 && skip <= len(c.unread) {
		c.unread = c.unread[skip:]
	} else {
		if chunk != c.Chunk {
			c.enter(chunk)
		}
		c.unread, c.readAhead = nil, minReadAhead
	}
	c.next, c.Broken = at, false
}

// Next moves to the next record, and reports whether there is one yet.
func (c *Cursor) Next() bool {
	// Most records are short and follow closely on the last.
	if data := c.unread; len(data) > shortHead {
		kind, size, step := Kind(data[0]), int(data[1]), data[shortHead]
		if kind-1 < kindLimit-1 && size > shortHead && size <= len(data) && step < 0x80 {
			c.Kind, c.Body, c.At = kind, data[shortHead+1:size], c.next
			c.Time += int64(step)
			c.next, c.unread = c.next+uint32(size), data[size:]
			return true
		}
	}
	return c.nextInGeneral()
}

func (c *Cursor) nextInGeneral() bool {
	for {
		if c.next >= c.Chunk.Committed {
			chunks := c.Chunk.Owner.Chunks
			if c.Chunk.index+1 == len(chunks) {
				c.buffer, c.unread = nil, nil
				return false
			}
			c.passed = c.Passed()
			c.enter(chunks[c.Chunk.index+1])
			continue
		}
		head, size := c.measure()
		if size > len(c.unread) && c.fill(size) {
			continue
		}
		if c.parse(head, size) {
			return true
		}
		if c.Latest != 0 {
			c.Chunk.Owner.File.damaged("bytes %d to %d are unreadable", c.Chunk.Offset+int64(c.next), c.Chunk.Offset+int64(c.Chunk.Committed))
		}
		c.next, c.unread, c.Broken = c.Chunk.Committed, nil, true
	}
}

// measure returns the next record's sizes, or else how much must be read to learn them.
func (c *Cursor) measure() (head, size int) {
	switch {
	case len(c.unread) < shortHead:
		return shortHead, shortHead
	case c.unread[1] != 0:
		return shortHead, int(c.unread[1])
	case len(c.unread) < longHead:
		return longHead, longHead
	}
	return longHead, int(binary.LittleEndian.Uint16(c.unread[shortHead:]))
}

func (c *Cursor) parse(head, size int) bool {
	if size <= head || size > len(c.unread) || Kind(c.unread[0])-1 >= kindLimit-1 {
		return false
	}
	step, used := binary.Uvarint(c.unread[head:size])
	if used <= 0 || (c.Latest != 0 && (c.Time < 0 || c.Time > c.latestInChunk() || step > uint64(c.latestInChunk()-c.Time))) {
		return false
	}
	c.Kind, c.Body, c.At = Kind(c.unread[0]), c.unread[head+used:size], c.next
	c.Time += int64(step)
	c.next, c.unread = c.next+uint32(size), c.unread[size:]
	return true
}

func (c *Cursor) latestInChunk() int64 {
	if chunks := c.Chunk.Owner.Chunks; c.Chunk.index+1 < len(chunks) {
		if next := chunks[c.Chunk.index+1].BaseTime; next >= c.Chunk.BaseTime {
			return min(next, c.Latest)
		}
	}
	return c.Latest
}

// fill reads on from the next record, and reports whether it got that many bytes.
func (c *Cursor) fill(needed int) bool {
	file := c.Chunk.Owner.File.file
	if c.pointersAt != c.Chunk.Committed {
		if _, err := file.ReadAt(c.pointers[:], c.Chunk.Offset+chunkFieldsSize); err != nil {
			return false
		}
		c.pointersAt = c.Chunk.Committed
	}
	size := min(max(needed, c.readAhead), int(c.Chunk.Committed-c.next))
	c.readAhead = min(c.readAhead*4, maxReadAhead)
	if cap(c.buffer) < size {
		c.buffer = make([]byte, size)
	}
	// What an error leaves unread is reported as damage.
	got, _ := file.ReadAt(c.buffer[:size], c.Chunk.Offset+int64(c.next))
	c.unread = c.buffer[:got]
	return got >= needed
}

// Fields reads the current record's body.
func (c *Cursor) Fields() Fields { return Fields{data: c.Body, pointers: &c.pointers} }
