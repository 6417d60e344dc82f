package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

const (
	// The reserve is given up at the end of a run, so that its outcome can be written to a full disk.
	reserveFile = ".reserve"
	reserveSize = 32 << 10
)

// ErrExists is returned where a new session would replace something.
var ErrExists = errors.New("it exists already")

// Writer is a session in the hands of its run's owner.
type Writer struct {
	Dir Dir
	// Log is the session's log file. Its lock marks the session as live.
	Log *os.File
	// Job is the session that Dir is a rank of, or empty.
	Job Dir

	made []string // the folders that were not there before, innermost first
}

// Create makes a session, readable only by its owner, at a path that is free or an empty folder.
func Create(path string) (*Writer, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if entries, err := os.ReadDir(path); exists(path) && (len(entries) > 0 || errors.Is(err, unix.ENOTDIR)) {
		return nil, ErrExists
	}
	dir := Dir(path)
	var made []string
	for folder := path; !exists(folder); folder = filepath.Dir(folder) {
		made = append(made, folder)
	}
	if err := makePrivate(path); err != nil {
		return nil, err
	}
	// Of two runs that race for one folder, this step lets one through.
	log, err := os.OpenFile(dir.Path(LogFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, ErrExists
	} else if err != nil {
		return nil, err
	}
	_ = unix.Flock(int(log.Fd()), unix.LOCK_EX) // some network file systems have no locks, and a session works without
	w := &Writer{Dir: dir, Log: log, made: made}
	if err := errors.Join(os.Mkdir(dir.Path(StreamsDir), 0o700), os.Mkdir(dir.Path(TextsDir), 0o700)); err != nil {
		w.Discard()
		return nil, err
	}
	// A disk too full for the reserve is reported by the next write.
	_ = os.WriteFile(dir.Path(reserveFile), make([]byte, reserveSize), 0o600)
	return w, nil
}

func makePrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	} else if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	_ = os.Chmod(path, 0o700) // some network file systems have no modes
	return nil
}

// Reopen takes over a session that nobody is writing.
func Reopen(dir Dir) (*Writer, error) {
	if err := dir.checkChangeable(); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(dir.Path(LogFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	_ = unix.Flock(int(log.Fd()), unix.LOCK_EX) // as in Create
	return &Writer{Dir: dir, Log: log}, nil
}

// CreateIn makes a session in a folder of sessions, named after the time.
func CreateIn(parent string, now time.Time) (*Writer, error) {
	return underFreeName(filepath.Join(parent, now.Format("2006-01-02_15-04-05")), Create)
}

func underFreeName(path string, create func(string) (*Writer, error)) (*Writer, error) {
	w, err := create(path)
	for n := 2; errors.Is(err, ErrExists); n++ {
		w, err = create(fmt.Sprintf("%s_%d", path, n))
	}
	return w, err
}

// WriteManifest replaces the manifest atomically.
func (w *Writer) WriteManifest(m Manifest) error {
	m.Version = Version
	return w.writeJSON(w.Dir.Path(ManifestFile), m)
}

func (w *Writer) writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o600, renameio.WithTempDir(string(w.Dir)))
}

// Finish writes the last manifest, and lets go of the session.
func (w *Writer) Finish(m Manifest) error {
	_ = os.Remove(w.Dir.Path(reserveFile))
	return errors.Join(w.WriteManifest(m), w.Log.Close())
}

// Discard removes a session whose program never started.
func (w *Writer) Discard() {
	_ = w.Log.Close()
	entries, _ := os.ReadDir(string(w.Dir))
	for _, entry := range entries {
		_ = os.RemoveAll(w.Dir.Path(entry.Name()))
	}
	for _, folder := range w.made {
		_ = os.Remove(folder) // stays if another run has used it meanwhile
	}
	if w.Job != "" {
		w.Job.leaveIfEmpty()
	}
}
