package stream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"clscope/session"
)

// ErrNoHeader is returned for a file that does not start as a stream does. A live one may do so later.
var ErrNoHeader = errors.New("its header is missing or damaged")

// File is an open stream. It is read with pread, never mapped: its pages then cost the reader no memory,
// and a file that is cut meanwhile cannot raise SIGBUS.
type File struct {
	Header
	Name string
	// Shift, set before the first Refresh, is added to the times of records. The header keeps its own.
	Shift int64
	// Damage describes what could not be read.
	Damage []string

	file    *os.File
	size    int64
	next    int64 // offset of the first chunk not yet seen
	threads map[uint32]*Thread
}

// Thread is the chain of chunks that one thread wrote.
type Thread struct {
	File    *File
	Chunks  []*Chunk
	settled int // chunks before this one can grow no more
}

// Chunk is one piece of a thread's records.
type Chunk struct {
	ChunkHeader
	Offset int64
	Owner  *Thread
	index  int // among its owner's chunks
}

// Open reads a stream's header. Refresh finds its chunks.
func Open(dir session.Dir, name string) (*File, error) {
	file, err := os.Open(dir.Path(session.StreamsDir, name))
	if err != nil {
		return nil, err
	}
	f := &File{Name: name, file: file, threads: map[uint32]*Thread{}}
	err = f.readAt(0, &f.Header)
	switch {
	case err != nil || string(f.Magic[:]) != Magic:
		err = ErrNoHeader
	case f.Version > Version:
		err = session.VersionError{Path: file.Name(), Version: int(f.Version)}
	case f.WordSize != 4 && f.WordSize != 8, f.FirstChunk == 0 || f.FirstChunk%ChunkAlign != 0:
		err = ErrNoHeader
	default:
		f.next = int64(f.FirstChunk)
		return f, nil
	}
	return nil, errors.Join(err, file.Close())
}

// Path returns the file's path.
func (f *File) Path() string { return f.file.Name() }

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Arguments returns the process's command line, cut to the header's room.
func (h *Header) Arguments() []string {
	return strings.Split(strings.TrimRight(string(h.Command[:]), "\x00"), "\x00")
}

// HostName returns the name of the machine that the process ran on.
func (h *Header) HostName() string { return unix.ByteSliceToString(h.Host[:]) }

// ThreadName returns the name that the thread had when it began the chunk.
func (h *ChunkHeader) ThreadName() string { return unix.ByteSliceToString(h.Name[:]) }

func (f *File) readAt(offset int64, into any) error {
	return binary.Read(io.NewSectionReader(f.file, offset, HeaderSize), binary.LittleEndian, into)
}

// maxDamage bounds the list for a file that is all noise.
const maxDamage = 8

func (f *File) damaged(format string, args ...any) {
	if len(f.Damage) < maxDamage {
		f.Damage = append(f.Damage, fmt.Sprintf(format, args...))
	}
}

// Refresh catches up with the writer, and returns the chunks that are new. With final set, the file is known
// to be complete, so whatever is missing counts as damage.
func (f *File) Refresh(final bool) []*Chunk {
	var header Header
	if f.readAt(0, &header) == nil && header.WordSize == f.WordSize {
		f.Header = header
	}
	if info, err := f.file.Stat(); err == nil {
		f.size = info.Size()
	}
	end := min(f.size, f.Length)
	if final {
		end = f.size
		if f.size < f.Length {
			f.damaged("it is cut short, at %d of %d bytes", f.size, f.Length)
		}
	}
	added := f.discover(end)
	// A chunk is complete once its successor exists, so headers are read again after the search.
	for _, thread := range f.threads {
		for _, chunk := range thread.Chunks[thread.settled:] {
			if again, ok := f.chunkAt(chunk.Offset); ok && again.Size == chunk.Size && again.Committed >= chunk.Committed {
				chunk.ChunkHeader = again
			}
		}
		thread.settled = len(thread.Chunks) - 1
	}
	return added
}

func (f *File) chunkAt(offset int64) (h ChunkHeader, ok bool) {
	ok = f.readAt(offset, &h) == nil && h.Magic == ChunkMagic && h.Size%ChunkAlign == 0 && h.Size <= MaxChunk &&
		h.Committed >= ChunkHeaderSize && h.Committed <= h.Size
	if h.BaseTime, h.PollsEnd = h.BaseTime+f.Shift, h.PollsEnd+f.Shift; h.PollEntered != 0 {
		h.PollEntered += f.Shift
	}
	return h, ok
}

func (f *File) discover(end int64) (added []*Chunk) {
	lostFrom := int64(-1)
	for f.next+ChunkHeaderSize <= end {
		header, ok := f.chunkAt(f.next)
		if !ok {
			// Past Length lies at most a chunk that was reserved and never used.
			if lostFrom < 0 && f.next < f.Length {
				lostFrom = f.next
			}
			f.next += ChunkAlign
			continue
		}
		if lostFrom >= 0 {
			f.damaged("bytes %d to %d are unreadable", lostFrom, f.next)
			lostFrom = -1
		}
		thread := f.threads[header.Thread]
		if thread == nil {
			thread = &Thread{File: f}
			f.threads[header.Thread] = thread
		}
		chunk := &Chunk{header, f.next, thread, len(thread.Chunks)}
		thread.Chunks, added = append(thread.Chunks, chunk), append(added, chunk)
		f.next += int64(header.Size)
	}
	if lostFrom >= 0 {
		f.damaged("bytes %d to %d are unreadable", lostFrom, f.next)
	}
	return added
}
