package capture

import (
	"bytes"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// From this size on, memory comes from the system in huge pages, and goes back at once.
const largeMemory = 256 << 10

// Memory is what a replay works on: the bytes of each allocation.
type Memory struct {
	Bytes  [][]byte
	mapped [][]byte
}

// NewMemory returns memory as the kernel found it. Only what the kernel may write is copied.
func (f *File) NewMemory(written []bool) (*Memory, error) { return f.newMemory(written, false) }

// NewSparseMemory is NewMemory for a run that will write little of it.
func (f *File) NewSparseMemory(written []bool) (*Memory, error) { return f.newMemory(written, true) }

func (f *File) newMemory(written []bool, sparse bool) (*Memory, error) {
	m := &Memory{Bytes: make([][]byte, len(f.Allocations))}
	for i, a := range f.Allocations {
		switch {
		case !written[i]:
			m.Bytes[i] = a.Before
		case a.Size < largeMemory:
			m.Bytes[i] = append([]byte{}, a.Before...)
		default:
			mapped, err := f.copyOf(i, sparse)
			if err != nil {
				m.Free()
				return nil, fmt.Errorf("there is no memory for a copy of %d bytes: %w", a.Size, err)
			}
			m.Bytes[i], m.mapped = mapped, append(m.mapped, mapped)
		}
	}
	return m, nil
}

const writable = unix.PROT_READ | unix.PROT_WRITE

// copyOf leaves the copying to page faults where few pages will be written. Those cost five times as much for each byte.
func (f *File) copyOf(index int, sparse bool) ([]byte, error) {
	a := f.Allocations[index]
	if sparse || a.changedLittle() {
		if mapped, err := f.mapAgain(f.Sections[index].Before, a.Size); err == nil {
			return mapped, nil
		}
	}
	mapped, err := unix.Mmap(-1, 0, int(a.Size), writable, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err == nil {
		_ = unix.Madvise(mapped, unix.MADV_HUGEPAGE) // it only saves time
		copy(mapped, a.Before)
		forget(a.Before)
	}
	return mapped, err
}

func (f *File) mapAgain(offset, size uint64) ([]byte, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return unix.Mmap(int(file.Fd()), int64(offset), int(size), writable, unix.MAP_PRIVATE|unix.MAP_NORESERVE)
}

// changedLittle judges by a sample of the pages that the device left.
func (a Allocation) changedLittle() bool {
	const samples = 64
	changed := 0
	for i := uint64(0); i < samples && a.After != nil; i++ {
		if at := (a.Size - pageSize) / samples * i; !bytes.Equal(a.Before[at:][:pageSize], a.After[at:][:pageSize]) {
			changed++
		}
	}
	return a.After != nil && changed <= samples/8
}

// Free ends the use of the bytes.
func (m *Memory) Free() {
	for _, mapped := range m.mapped {
		_ = unix.Munmap(mapped) // cannot fail for a whole mapping
	}
	*m = Memory{}
}
