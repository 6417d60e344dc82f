package remote

import (
	"errors"
	"os"
	"path/filepath"

	"clscope/session"
)

const draftName = ".draft"

// Receiver writes pieces into a session, and nowhere else. One goroutine may use it.
type Receiver struct {
	root *os.Root
	// open is the file of the last piece, and name its path.
	open *os.File
	name string
}

// NewReceiver opens a session.
func NewReceiver(dir session.Dir) (*Receiver, error) {
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		return nil, err
	}
	return &Receiver{root: root}, ifThere(root.Remove(draftName))
}

// Close releases the files, and drops one that has come in part.
func (r *Receiver) Close() {
	_ = errors.Join(r.closeFile(), r.root.Remove(draftName), r.root.Close())
}

func (r *Receiver) closeFile() (err error) {
	if r.open != nil {
		err = r.open.Close()
	}
	r.open, r.name = nil, ""
	return err
}

// Take writes a piece.
func (r *Receiver) Take(piece Piece) (err error) {
	name := piece.Path
	if piece.Draft {
		name = draftName
	}
	if name != r.name {
		if err := errors.Join(r.closeFile(), r.root.MkdirAll(filepath.Dir(piece.Path), 0o700)); err != nil {
			return err
		} else if r.open, err = r.root.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
		r.name = name
	}
	if _, err := r.open.WriteAt(piece.Data, piece.Offset); err != nil {
		return err
	}
	if info, err := r.open.Stat(); err != nil {
		return err
	} else if info.Size() < piece.Size {
		if err := r.open.Truncate(piece.Size); err != nil {
			return err
		}
	}
	if !piece.Last {
		return nil
	} else if err := r.closeFile(); err != nil {
		return err
	}
	return r.root.Rename(draftName, piece.Path)
}
