package capture

import (
	"fmt"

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
func (f *File) NewMemory(written []bool) (*Memory, error) {
	m := &Memory{Bytes: make([][]byte, len(f.Allocations))}
	for i, a := range f.Allocations {
		switch {
		case !written[i]:
			m.Bytes[i] = a.Before
		case a.Size < largeMemory:
			m.Bytes[i] = append([]byte{}, a.Before...)
		default:
			bytes, err := unix.Mmap(-1, 0, int(a.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
			if err != nil {
				m.Free()
				return nil, fmt.Errorf("there is no memory for a copy of %d bytes: %w", a.Size, err)
			}
			_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // it only saves time
			copy(bytes, a.Before)
			forget(a.Before)
			m.Bytes[i], m.mapped = bytes, append(m.mapped, bytes)
		}
	}
	return m, nil
}

// Free ends the use of the bytes.
func (m *Memory) Free() {
	for _, bytes := range m.mapped {
		_ = unix.Munmap(bytes) // cannot fail for a whole mapping
	}
	*m = Memory{}
}
