package capture

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func grownSpare(t *testing.T, size uint64) *Spare {
	t.Helper()
	s := &Spare{Dir: t.TempDir()}
	t.Cleanup(s.Close)
	s.Expect(size)
	for growing := true; growing; time.Sleep(time.Millisecond) {
		s.mu.Lock()
		growing = s.growing
		s.mu.Unlock()
	}
	if s.file == nil {
		t.Skip("this file system has no room, or no files without names")
	}
	return s
}

func lengthOf(t *testing.T, path string) uint64 {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return uint64(info.Size())
}

func createIn(t *testing.T, s *Spare, name string, bytes uint64) *File {
	t.Helper()
	d := example()
	d.Allocations = []Allocation{{Size: bytes}, {Size: 5}}
	source, err := NewSource(d.Program, d.Device)
	must(t, err)
	f, err := Create(filepath.Join(s.Dir, name), source, d, []bool{false, false}, s)
	must(t, err)
	return f
}

func TestASpareServesOneCaptureAndAddsNothingToIt(t *testing.T) {
	s := grownSpare(t, 8<<20)
	if small := createIn(t, s, "small", 3); lengthOf(t, small.Path) > small.Size {
		t.Error("a small capture has taken the spare")
	}
	f := createIn(t, s, "large", 4<<20)
	if next := createIn(t, s, "next", 4<<20); lengthOf(t, f.Path) < 8<<20 || lengthOf(t, next.Path) > next.Size {
		t.Fatal("the spare has not gone to the first large capture alone")
	}
	must(t, f.write(0, func(file *os.File) error { return writeAt(file, []byte{byte(MarkDone)}, InputsMarkAt) }))
	must(t, f.Map())
	defer f.Close()
	must(t, f.Attach())
	must(t, f.Keep(f.Path+Suffix))
	kept, err := Open(f.Path)
	must(t, err)
	defer kept.Close()
	if kept.Size > 4<<20+4*pageSize {
		t.Errorf("a capture of 4 MiB takes %d bytes", kept.Size)
	}
}

func TestASpareIsBoundedAndHasNoName(t *testing.T) {
	s := grownSpare(t, 1<<64-1)
	entries, err := os.ReadDir(s.Dir)
	if must(t, err); len(entries) > 0 || s.size < maxSpare || s.size > maxSpare+hugePage {
		t.Errorf("it has %d bytes, and its folder %v", s.size, entries)
	}
}
