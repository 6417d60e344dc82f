package capture

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The identity of a capture's file.
const (
	Magic   = "CLSCAPT\x00"
	Version = 1
	Suffix  = ".capture"
	// PendingPrefix starts the name of a capture that has not been kept.
	PendingPrefix = "pending-"
)

// The device itself stores these marks into the header, so a file is valid whenever its program dies.
const (
	InputsMarkAt  = 12
	OutputsMarkAt = 16
)

// Mark says how far the device has come.
type Mark uint32

// The marks. Only the second of a file can say that it failed.
const (
	MarkPending Mark = iota
	MarkDone
	MarkFailed
)

// Limits of size.
const (
	MaxMemory = 64 << 30 // of all allocations together
	maxPart   = 1 << 30
)

const pageSize = 4096

type header struct {
	Magic               [8]byte
	Version             uint32
	Inputs, Outputs, _  Mark
	Source, Description part
}

// part locates a JSON text.
type part struct {
	Offset    uint64
	Size, Sum uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func partOf(offset int, text []byte) part {
	return part{uint64(offset), uint32(len(text)), checksum(text)}
}

// Section locates the contents of an allocation in the file. An After of 0 stands for none.
type Section struct {
	Before    uint64 `json:"before"`
	After     uint64 `json:"after,omitempty"`
	BeforeSum uint32 `json:"before_sum,omitempty"`
	AfterSum  uint32 `json:"after_sum,omitempty"`
}

type description struct {
	*Dispatch
	Sections []Section `json:"sections"`
	// Summed says that the sections have their checksums.
	Summed bool `json:"summed,omitempty"`
}

type sourcePart struct {
	Program Program `json:"program"`
	Device  Device  `json:"device"`
}

// Source is the part of a file that all dispatches of a program on a device share.
type Source struct {
	sourcePart
	text []byte
	part part
}

// NewSource encodes a sealed program.
func NewSource(program Program, device Device) (*Source, error) {
	s := &Source{sourcePart: sourcePart{program, device}}
	var err error
	if s.text, err = json.Marshal(s.sourcePart); len(s.text) > maxPart {
		err = errors.New("the program's source takes more than 1 GiB")
	}
	s.part = partOf(binary.Size(header{}), s.text)
	return s, err
}

// File is a dispatch whose memory lies in a mapped file. One goroutine uses it at a time.
type File struct {
	Dispatch
	Path     string
	Sections []Section
	Size     uint64
	// DeviceFinished says that the file has the device's results.
	DeviceFinished bool

	mapping []byte
}

// Create writes all of a file but its memory, for which it plans room. It plans room for the contents
// after the kernel only where written is set for the allocation.
func Create(path string, source *Source, dispatch Dispatch, written []bool, spare *Spare) (*File, error) {
	f := &File{Dispatch: dispatch, Path: path, Sections: make([]Section, len(dispatch.Allocations))}
	f.Program, f.Device = source.Program, source.Device
	if err := f.validate(); err != nil {
		return nil, err
	}
	bare, err := json.Marshal(description{Dispatch: &f.Dispatch})
	if err != nil {
		return nil, err
	}
	// The sections' places are part of the text that they follow.
	const sectionText = 64
	descriptionAt := binary.Size(header{}) + len(source.text)
	f.Size = uint64(descriptionAt + len(bare) + sectionText*len(f.Sections))
	place := func(size uint64) uint64 {
		offset := (f.Size + pageSize - 1) &^ (pageSize - 1)
		f.Size = offset + size
		return offset
	}
	// The inputs are needed first, so they get the room that a Spare has ready.
	for i, allocation := range f.Allocations {
		f.Sections[i].Before = place(allocation.Size)
	}
	for i, allocation := range f.Allocations {
		if written[i] {
			f.Sections[i].After = place(allocation.Size)
		}
	}
	text, err := json.Marshal(description{Dispatch: &f.Dispatch, Sections: f.Sections})
	if err != nil {
		return nil, err
	}
	head, _ := binary.Append(nil, binary.LittleEndian, header{Magic: [8]byte([]byte(Magic)), Version: Version, Source: source.part, Description: partOf(descriptionAt, text)})
	flags := os.O_CREATE | os.O_EXCL
	if spare.become(path, f.Size) {
		flags = 0
	}
	err = f.write(flags, func(file *os.File) error {
		return errors.Join(writeAt(file, head, 0), writeAt(file, source.text, source.part.Offset), writeAt(file, text, uint64(descriptionAt)))
	})
	if err != nil {
		_ = os.Remove(path) // it may not have come to be
		return nil, err
	}
	return f, nil
}

func writeAt(file *os.File, data []byte, offset uint64) error {
	_, err := file.WriteAt(data, int64(offset))
	return err
}

func (f *File) write(flags int, write func(*os.File) error) error {
	file, err := os.OpenFile(f.Path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// Map maps a file that the agent has brought to its size. The mapping follows what the device writes,
// while a write of ours would stay ours.
func (f *File) Map() error {
	// Opening a named pipe would wait for its writer.
	file, err := os.OpenFile(f.Path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() || info.Size() < int64(binary.Size(header{})) || uint64(info.Size()) < f.Size {
		return errCut
	}
	// One that was a Spare may be longer than planned.
	f.Size = cmp.Or(f.Size, uint64(info.Size()))
	if f.mapping, err = unix.Mmap(int(file.Fd()), 0, int(f.Size), writable, unix.MAP_PRIVATE|unix.MAP_NORESERVE); err != nil {
		return fmt.Errorf("mapping %s: %w", f.Path, err)
	}
	return nil
}

// Marks tells how far the device has come with a mapped file.
func (f *File) Marks() (inputs, outputs Mark) {
	at := func(offset int) Mark { return Mark(atomic.LoadUint32((*uint32)(unsafe.Pointer(&f.mapping[offset])))) }
	// The outputs are read first, so that they are never ahead of the inputs.
	outputs = at(OutputsMarkAt)
	return at(InputsMarkAt), outputs
}

// Attach gives the allocations their contents, as far as the marks say that they are there.
func (f *File) Attach() error {
	inputs, outputs := f.Marks()
	if inputs != MarkDone {
		return ErrNoInputs
	}
	f.DeviceFinished = outputs == MarkDone
	slice := func(offset, size uint64) []byte { return f.mapping[offset : offset+size : offset+size] }
	for i, section := range f.Sections {
		a := &f.Allocations[i]
		if a.Before = slice(section.Before, a.Size); section.After != 0 && f.DeviceFinished {
			a.After = slice(section.After, a.Size)
		}
	}
	return nil
}

// WriteResults stores a replay's memory in the place of the device's results, for the agent to hand out.
func (f *File) WriteResults(memory [][]byte) error {
	return f.write(0, func(file *os.File) (err error) {
		for i, section := range f.Sections {
			if section.After != 0 && err == nil {
				err = writeAt(file, memory[i], section.After)
			}
		}
		return err
	})
}

// Keep gives an attached file its checksums, the present description, and its lasting name.
func (f *File) Keep(path string) error {
	d := description{Dispatch: &f.Dispatch, Sections: make([]Section, len(f.Sections)), Summed: true}
	for i, a := range f.Allocations {
		d.Sections[i] = Section{Before: f.Sections[i].Before, BeforeSum: checksum(a.Before)}
		forget(a.Before)
		if a.After != nil {
			d.Sections[i].After, d.Sections[i].AfterSum = f.Sections[i].After, checksum(a.After)
			forget(a.After)
		}
	}
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	place, _ := binary.Append(nil, binary.LittleEndian, partOf(int(f.Size), text)) // its size is fixed
	err = f.write(0, func(file *os.File) error {
		if err := errors.Join(writeAt(file, text, f.Size), file.Truncate(int64(f.Size)+int64(len(text)))); err != nil {
			return err
		}
		return writeAt(file, place, uint64(unsafe.Offsetof(header{}.Description)))
	})
	if err == nil {
		err = os.Rename(f.Path, path)
	}
	if err == nil {
		f.Path = path
	}
	return err
}

// forget takes mapped pages out of our resident memory. They come back from the file when they are read.
func forget(mapped []byte) {
	const worthwhile = 1 << 20
	if len(mapped) >= worthwhile {
		_ = unix.Madvise(mapped, unix.MADV_DONTNEED) // it only saves memory
	}
}

// Close ends the use of the allocations' contents.
func (f *File) Close() {
	for i := range f.Allocations {
		f.Allocations[i].Before, f.Allocations[i].After = nil, nil
	}
	_ = unix.Munmap(f.mapping) // fails only if there is none
	f.mapping = nil
}
