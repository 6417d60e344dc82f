package codexl

import (
	"io"
	"os"
	"sort"
)

const (
	spoolChunk = 256 << 10
	// maxSpooled bounds the memory of all parts together, for a session with thousands of threads.
	maxSpooled = 32 << 20
)

// spool keeps many texts that grow side by side in one scratch file.
type spool struct {
	file  *os.File
	size  int64
	parts []*part
	held  int
	err   error
}

// part is one of those texts.
type part struct {
	pieces  []piece
	spooled int64
	tail    []byte
	lines   int
}

type piece struct {
	start, offset int64 // in the text, and in the file
}

func (s *spool) newPart() *part {
	s.parts = append(s.parts, new(part))
	return s.parts[len(s.parts)-1]
}

// add adds a line, and returns where in the text it starts.
func (s *spool) add(p *part, line []byte) int64 {
	start := p.spooled + int64(len(p.tail))
	p.tail, p.lines, s.held = append(append(p.tail, line...), '\n'), p.lines+1, s.held+len(line)+1
	if len(p.tail) >= spoolChunk {
		s.flush(p)
	} else if s.held > maxSpooled {
		for _, other := range s.parts {
			s.flush(other)
			other.tail = nil
		}
	}
	return start
}

func (s *spool) flush(p *part) {
	if len(p.tail) > 0 {
		s.put(p.tail, s.size)
		p.pieces, s.held = append(p.pieces, piece{p.spooled, s.size}), s.held-len(p.tail)
		p.spooled, s.size, p.tail = p.spooled+int64(len(p.tail)), s.size+int64(len(p.tail)), p.tail[:0]
	}
}

func (s *spool) put(data []byte, offset int64) {
	if s.err == nil {
		_, s.err = s.file.WriteAt(data, offset)
	}
}

// patch overwrites bytes within one line.
func (s *spool) patch(p *part, at int64, data []byte) {
	if at >= p.spooled {
		copy(p.tail[at-p.spooled:], data)
		return
	}
	in := p.pieces[sort.Search(len(p.pieces), func(i int) bool { return p.pieces[i].start > at })-1]
	s.put(data, in.offset+at-in.start)
}

func (s *spool) copyTo(w io.Writer, p *part) {
	for i, in := range p.pieces {
		end := p.spooled
		if i+1 < len(p.pieces) {
			end = p.pieces[i+1].start
		}
		// From a file itself to another, the kernel does the copying.
		if s.err == nil {
			_, s.err = s.file.Seek(in.offset, io.SeekStart)
		}
		if s.err == nil {
			_, s.err = io.CopyN(w, s.file, end-in.start)
		}
	}
	if s.err == nil {
		_, s.err = w.Write(p.tail)
	}
}

// ScratchFile returns a file that is gone once it is closed.
func ScratchFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, ".clscope-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
