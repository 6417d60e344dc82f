package stream

import "encoding/binary"

// Brief is a call that succeeded, with no record between its entry and its return.
// A large trace is nearly all such calls, so they are read many at a time.
type Brief struct {
	Start    int64
	At       uint32
	Duration uint16
	Function uint8
	// The first bytes of its parameters. See SmallArguments.
	first, second uint8
}

// What Briefs may take of each function.
const (
	NotBrief = iota
	AnyArguments
	// SmallArguments takes only a call whose parameters begin with a pointer from the chunk's table and a
	// number below 128, which Arguments then returns.
	SmallArguments
)

// smallStep reads a varint of up to two bytes. The size is 0 for a longer one.
func smallStep(word uint64) (step int64, size uint) {
	switch {
	case word&0x80 == 0:
		return int64(word & 0x7f), 1
	case word&0x8000 == 0:
		return int64(word&0x7f | word>>1&0x3f80), 2
	}
	return 0, 0
}

// Briefs moves past the brief calls that follow the current record and end by a time, and fills `into` with
// them. It stops at anything else, and leaves that to Next.
func (c *Cursor) Briefs(into []Brief, until int64, takes *[256]uint8) []Brief {
	const wordSize = 8
	data, offset, now, count := c.unread, 0, c.Time, 0
	until = min(until, c.latestInChunk())
	for ; count < len(into) && offset+wordSize <= len(data); count++ {
		entry := binary.LittleEndian.Uint64(data[offset:])
		entrySize := int(uint8(entry >> 8))
		if Kind(entry) != Enter || offset+entrySize+wordSize > len(data) {
			break
		}
		leave := binary.LittleEndian.Uint64(data[offset+entrySize:])
		leaveSize := int(uint8(leave >> 8))
		gap, gapSize := smallStep(entry >> 16)
		duration, durationSize := smallStep(leave >> 16)
		body := entry >> (16 + 8*gapSize)
		function, first, second := uint8(body), uint8(body>>8), uint8(body>>16)
		if Kind(leave) != Leave || gapSize == 0 || durationSize == 0 || uint8(leave>>(16+8*durationSize)) != 0 ||
			entrySize <= shortHead+int(gapSize) || leaveSize <= shortHead+int(durationSize) ||
			offset+entrySize+leaveSize > len(data) || now+gap+duration > until ||
			takes[function] == NotBrief || (takes[function] == SmallArguments && (first-1 >= PointerSlots || second >= 0x80)) {
			break
		}
		into[count] = Brief{now + gap, c.next + uint32(offset), uint16(duration), function, first, second}
		now, offset = now+gap+duration, offset+entrySize+leaveSize
	}
	c.unread, c.next, c.Time = data[offset:], c.next+uint32(offset), now
	return into[:count]
}

// Arguments returns the first two parameters of a call that was taken for its SmallArguments.
func (c *Cursor) Arguments(b *Brief) (pointer, number uint64) {
	return binary.LittleEndian.Uint64(c.pointers[8*(int(b.first)-1):]), uint64(b.second)
}

// IsLike reports whether two calls have the same function, and parameters that begin alike.
func (b *Brief) IsLike(other *Brief) bool {
	return b.Function == other.Function && b.first == other.first && b.second == other.second
}

// AtEntry reports whether an entry record is known to come next.
func (c *Cursor) AtEntry() bool { return len(c.unread) > 0 && Kind(c.unread[0]) == Enter }
