package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"sort"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

// frameIndex is the sorted table in .eh_frame_hdr. It leads to one function's entry of .eh_frame, which in a driver's
// compiler has a hundred thousand.
type frameIndex struct {
	// Each row has where a function starts and where its entry is, both counted from base.
	rows []byte
	base uint64
}

const frameIndexRow = 8

// readFrameIndex gives no rows unless the table has the encodings that all linkers use.
func readFrameIndex(file *elf.File) *frameIndex {
	const name, headerSize = ".eh_frame_hdr", 12
	data := sectionData(file, name)
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte{1, 0x1b, 0x03, 0x3b}) {
		return &frameIndex{}
	}
	// A linker may leave room for entries that it has dropped.
	size := frameIndexRow * int(binary.LittleEndian.Uint32(data[headerSize-4:]))
	return &frameIndex{data[headerSize:min(headerSize+size, len(data))], file.Section(name).Addr}
}

func (x *frameIndex) address(at int) uint64 {
	return x.base + uint64(int32(binary.LittleEndian.Uint32(x.rows[at:])))
}

// entryAt returns the entry of the last function that starts at or before an address.
func (x *frameIndex) entryAt(frames *elf.Section, address uint64) frame.FrameDescriptionEntries {
	row := sort.Search(len(x.rows)/frameIndexRow, func(i int) bool { return x.address(i*frameIndexRow) > address }) - 1
	if row < 0 {
		return nil
	}
	place := x.address(row*frameIndexRow + 4)
	entry := frameRecord(frames, place)
	if len(entry) < 8 {
		return nil
	}
	// The second word is the distance back to the record that many entries share. The parser gets the two side by side.
	shared := frameRecord(frames, place+4-uint64(binary.LittleEndian.Uint32(entry[4:])))
	binary.LittleEndian.PutUint32(entry[4:], uint32(len(shared)+4))
	return parseFrames(append(shared, entry...), place-uint64(len(shared)))
}

// frameRecord reads the record at an address, with the length that it starts with.
func frameRecord(frames *elf.Section, address uint64) []byte {
	var length [4]byte
	offset := int64(address - frames.Addr)
	if _, err := frames.ReadAt(length[:], offset); err != nil {
		return nil
	}
	record, _ := io.ReadAll(io.NewSectionReader(frames, offset, 4+int64(binary.LittleEndian.Uint32(length[:])))) // the parser refuses a part
	return record
}
