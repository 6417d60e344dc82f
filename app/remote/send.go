package remote

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"clscope/opencl/capture"
	"clscope/opencl/stream"
	"clscope/session"
)

// PieceSize is the most data in one message, so that a slow connection still carries the others soon.
const PieceSize = 256 << 10

// Piece is a change to one file of a session.
type Piece struct {
	Path   string
	Offset int64
	Data   []byte
	// Size, if set, is what the file must grow to.
	Size int64
	// The pieces of a Draft are put aside, and replace the file with the Last of them.
	Draft, Last bool
}

// Sender tells how a session has changed. It leaves out the manifest. One goroutine may use it.
type Sender struct {
	dir     session.Dir
	send    func(Piece) error
	streams map[string]*stream.Copier
	tails   map[string]int64 // how much has been sent of the files that only grow
	whole   map[string]fs.FileInfo
}

// NewSender returns a sender that has sent nothing.
func NewSender(dir session.Dir, send func(Piece) error) *Sender {
	return &Sender{dir, send, map[string]*stream.Copier{}, map[string]int64{}, map[string]fs.FileInfo{}}
}

// Close releases the files.
func (s *Sender) Close() {
	for _, copier := range s.streams {
		_ = copier.Close()
	}
}

// Update sends what is new. What a file names comes before that file.
func (s *Sender) Update() error {
	results, err := fs.Glob(os.DirFS(string(s.dir)), "[^.]*.json")
	results = slices.DeleteFunc(results, func(name string) bool { return name == session.ManifestFile })
	for _, step := range []func() error{
		func() error { return s.sendFolder(session.TextsDir) }, s.sendStreams,
		func() error { return s.sendTail(session.OutputFile, session.OutputFile) },
		func() error { return s.sendTail(session.ErrorsFile, session.ErrorsFile) },
		func() error { return s.sendTail(session.LogFile, session.ServerLog) },
		func() error { return s.sendFolder(session.SourcesDir) },
		func() error { return s.sendFolder(session.CapturesDir) },
		func() error { return s.sendWhole(session.LoadedMark) },
	} {
		if err == nil {
			err = step()
		}
	}
	for _, path := range results {
		if err == nil {
			err = s.sendWhole(path)
		}
	}
	return err
}

type streamCopy struct {
	*Sender
	path string
}

func (c streamCopy) Grow(size int64) error { return c.send(Piece{Path: c.path, Size: size}) }

func (c streamCopy) Put(offset int64, data []byte) error {
	for part := range slices.Chunk(data, PieceSize) {
		if err := c.send(Piece{Path: c.path, Offset: offset, Data: part}); err != nil {
			return err
		}
		offset += int64(len(part))
	}
	return nil
}

func (s *Sender) sendStreams() error {
	names, err := s.dir.Streams()
	if err != nil {
		return err
	}
	for _, name := range names {
		if s.streams[name] == nil {
			file, err := stream.Open(s.dir, name)
			if errors.Is(err, stream.ErrNoHeader) || errors.Is(err, fs.ErrNotExist) {
				continue // its process is just making it
			} else if err != nil {
				return err
			}
			s.streams[name] = stream.NewCopier(file)
		}
		if err := s.streams[name].Update(streamCopy{s, filepath.Join(session.StreamsDir, name)}); err != nil {
			return err
		}
	}
	return nil
}

func ifThere(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s *Sender) sendTail(path, as string) error {
	info, err := os.Stat(s.dir.Path(path))
	if err != nil || info.Size() <= s.tails[path] {
		return ifThere(err)
	}
	file, err := os.Open(s.dir.Path(path))
	if err != nil {
		return err
	}
	defer file.Close()
	from := s.tails[path]
	s.tails[path] = info.Size()
	return s.sendRange(file, Piece{Path: as, Offset: from}, info.Size())
}

func (s *Sender) sendRange(file *os.File, piece Piece, end int64) error {
	for buffer := make([]byte, min(PieceSize, end-piece.Offset)); piece.Offset < end; piece.Offset += int64(len(piece.Data)) {
		n, err := file.ReadAt(buffer[:min(PieceSize, end-piece.Offset)], piece.Offset)
		if errors.Is(err, io.EOF) {
			return nil // it is being written again, and will be seen to have changed
		} else if piece.Data = buffer[:n]; err == nil {
			err = s.send(piece)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Sender) sendFolder(folder string) error {
	entries, err := os.ReadDir(s.dir.Path(folder))
	for _, entry := range entries {
		name := entry.Name()
		isDraft := folder == session.TextsDir && !strings.HasSuffix(name, session.TextSuffix) || folder == session.CapturesDir && strings.HasPrefix(name, capture.PendingPrefix)
		if err == nil && !isDraft {
			err = s.sendWhole(filepath.Join(folder, name))
		}
	}
	return ifThere(err)
}

func (s *Sender) sendWhole(path string) error {
	file, err := os.Open(s.dir.Path(path))
	if err != nil {
		return ifThere(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if sent := s.whole[path]; err != nil || sent != nil && os.SameFile(sent, info) && sent.Size() == info.Size() && sent.ModTime().Equal(info.ModTime()) {
		return err
	}
	s.whole[path] = info
	if err := s.sendRange(file, Piece{Path: path, Draft: true}, info.Size()); err != nil {
		return err
	}
	return s.send(Piece{Path: path, Size: info.Size(), Draft: true, Last: true})
}
