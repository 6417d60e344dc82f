// Package session owns the layout of a session: the folder that holds everything from one run.
package session

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// The names inside a session folder. docs/formats.md says what each holds.
const (
	ManifestFile = "session.json"
	LogFile      = "clscope.log"
	OutputFile   = "output.txt"
	ErrorsFile   = "errors.txt"
	ServerLog    = "server.log"
	CrashFile    = "crash-%d.json"
	LoadedMark   = "agent-loaded"
	StreamsDir   = "streams"
	StreamSuffix = ".trace"
	TextsDir     = "texts"
	TextSuffix   = ".txt"
)

// Dir is the absolute path of a session folder.
type Dir string

// Path returns the path of a file in the session.
func (d Dir) Path(name ...string) string {
	return filepath.Join(append([]string{string(d)}, name...)...)
}

// Name returns the name by which users know the session.
func (d Dir) Name() string { return filepath.Base(string(d)) }

// Streams returns the names of the stream files, one for each process image.
func (d Dir) Streams() ([]string, error) {
	entries, err := os.ReadDir(d.Path(StreamsDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // archives and version control drop empty folders
	}
	var names []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), StreamSuffix) && entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// TextID numbers a source, a set of build options or a build log. Zero stands for none.
type TextID uint64

// TextPath returns the path of a stored text.
func (d Dir) TextPath(id TextID) string {
	return d.Path(TextsDir, fmt.Sprintf("%016x%s", id, TextSuffix))
}

// SaveText stores a text as the agent would. It returns 0 for one that is empty or cannot be written.
func (d Dir) SaveText(text []byte) TextID {
	hash := fnv.New64a()
	hash.Write(text)
	id := TextID(hash.Sum64())
	if len(text) == 0 {
		return 0
	} else if !exists(d.TextPath(id)) && os.WriteFile(d.TextPath(id), text, 0o600) != nil {
		_ = os.Remove(d.TextPath(id)) // a part would be taken for the whole
		return 0
	}
	return id
}

// Text reads a stored text.
func (d Dir) Text(id TextID) (string, error) {
	if id == 0 {
		return "", nil
	}
	text, err := os.ReadFile(d.TextPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		for _, r := range d.rankDirs() {
			if text, err := r.Dir.Text(id); err == nil {
				return text, nil
			}
		}
	}
	return string(text), err
}

// AgentLoaded reports whether any process of the run loaded the agent.
func (d Dir) AgentLoaded() bool { return exists(d.Path(LoadedMark)) || d.inAnyRank(Dir.AgentLoaded) }

// IsSession reports whether the folder is a session, be it a damaged one.
func (d Dir) IsSession() bool { return exists(d.Path(ManifestFile)) || exists(d.Path(LoadedMark)) }

// IsLive reports whether the run's owner or one of its processes may still write to the session.
// Each holds a lock, which the kernel drops however it dies.
func (d Dir) IsLive() bool {
	return isLocked(d.Path(LogFile)) || d.HasLiveStream() || d.inAnyRank(Dir.IsLive)
}

// HasLiveStream reports whether a process that has recorded something is still running.
func (d Dir) HasLiveStream() bool {
	names, _ := d.Streams()
	return slices.ContainsFunc(names, func(name string) bool { return isLocked(d.Path(StreamsDir, name)) })
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	// Writers hold exclusive locks, so readers that test at the same moment do not see each other.
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// List returns the sessions in a folder, by name.
func List(parent string) ([]Dir, error) {
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var dirs []Dir
	for _, entry := range entries {
		if dir := Dir(filepath.Join(parent, entry.Name())); dir.IsSession() {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

func (d Dir) checkChangeable() error {
	switch {
	case !d.IsSession():
		return fmt.Errorf("%s is not a session", d)
	case d.IsLive():
		return fmt.Errorf("%s is still being recorded; stop its program first", d.Name())
	}
	return nil
}

// Rename gives a finished session another name in the same folder. It replaces nothing.
func (d Dir) Rename(name string) (Dir, error) {
	if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
		return d, fmt.Errorf("%q cannot name a session: give a name without slashes", name)
	}
	renamed := Dir(filepath.Join(filepath.Dir(string(d)), name))
	if renamed == d {
		return d, nil
	}
	if err := d.checkChangeable(); err != nil {
		return d, err
	}
	if exists(string(renamed)) {
		return d, fmt.Errorf("%s exists already; choose another name", renamed)
	}
	if err := os.Rename(string(d), string(renamed)); err != nil {
		return d, err
	}
	return renamed, nil
}

// Delete removes a finished session.
func (d Dir) Delete() error {
	if err := d.checkChangeable(); err != nil {
		return err
	}
	return os.RemoveAll(string(d))
}
