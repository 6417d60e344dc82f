package capture

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// maxSpare bounds what is wasted where no capture comes.
	maxSpare = 128 << 20
	// On a disk with less room than this, the program and the captures get all of it.
	leastFreeForSpare = 1 << 30
)

// Spare is room for the next capture, made in the background: a file's pages take longer to make than to fill.
// It has no name, so it never outlasts clscope. It only saves time, so its failures are not told. Any goroutine may use it.
type Spare struct {
	// Dir is where the captures are.
	Dir string

	mu           sync.Mutex
	file         *os.File
	size, wanted uint64
	growing      bool
}

// Expect has room made for an allocation.
func (s *Spare) Expect(size uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wanted += min(size, maxSpare-s.wanted); !s.growing {
		s.growing = true
		go s.grow()
	}
}

// grow does its slow part without the lock, so that a capture never waits for it.
func (s *Spare) grow() {
	for page := s.nextPage(); page != nil; page = s.nextPage() {
		_ = unix.Madvise(page, unix.MADV_HUGEPAGE)
		_ = unix.Madvise(page, unix.MADV_POPULATE_WRITE)
		_ = unix.Munmap(page)
	}
}

// nextPage returns nil where the growing ends.
func (s *Spare) nextPage() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	page, err := s.extend()
	s.growing = err == nil
	return page
}

func (s *Spare) extend() (page []byte, err error) {
	// The last page is for the description that the contents follow.
	if free, _ := FreeSpace(s.Dir); s.wanted < hugePage || s.size > s.wanted || free < leastFreeForSpare {
		return nil, errors.New("no more room is to be made")
	} else if s.file == nil {
		if s.file, err = os.OpenFile(s.Dir, unix.O_TMPFILE|os.O_RDWR, 0o600); err != nil {
			return nil, err
		}
	}
	if err := unix.Fallocate(int(s.file.Fd()), 0, int64(s.size), hugePage); err != nil {
		return nil, err
	}
	s.size += hugePage
	return unix.Mmap(int(s.file.Fd()), int64(s.size-hugePage), hugePage, writable, unix.MAP_SHARED)
}

// become makes the spare the file at a path, unless it is far too large for that. It is all zeros, and of any length.
func (s *Spare) become(path string, size uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil || size < s.size/4 {
		return false
	}
	defer s.drop()
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprintf("/proc/self/fd/%d", s.file.Fd()), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW) == nil
}

func (s *Spare) drop() {
	_ = s.file.Close() // there may be none
	s.file, s.size, s.wanted = nil, 0, 0
}

// Close gives the room back.
func (s *Spare) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop()
}

// FreeSpace returns how many bytes a folder's file system has left, if it tells.
func FreeSpace(dir string) (free uint64, known bool) {
	var disk unix.Statfs_t
	known = unix.Statfs(dir, &disk) == nil && disk.Blocks != 0
	return disk.Bavail * uint64(disk.Bsize), known
}
