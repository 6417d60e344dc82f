// Package project reads and writes project files.
package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"

	"clscope/debugger/check"
)

const (
	// Extension ends the name of a project file.
	Extension = ".clscope"
	// Version is the version of the format.
	Version = 1
	// MaxSize is the size of the largest project file that is read.
	MaxSize = 1 << 20
)

// Settings are what a project file holds. Relative paths start from the file's folder.
type Settings struct {
	Version          int                 `toml:"version"`
	Executable       string              `toml:"executable"`
	Arguments        []string            `toml:"arguments,omitempty"`
	WorkingDirectory string              `toml:"working_directory,omitempty"`
	SourceFolders    []string            `toml:"source_folders,omitempty"`
	BuildCommand     string              `toml:"build_command,omitempty"`
	Platform         string              `toml:"platform,omitempty"`
	Host             string              `toml:"host,omitempty"`
	HostFolder       string              `toml:"host_folder,omitempty"`
	Environment      map[string]string   `toml:"environment,omitempty"`
	Recording        Recording           `toml:"recording,omitempty"`
	Watches          []string            `toml:"watches,omitempty"`
	Wavefront        int                 `toml:"wavefront,omitempty"`
	Breakpoints      []Breakpoint        `toml:"breakpoints,omitempty"`
	Suppressions     []check.Suppression `toml:"suppressions,omitempty"`
}

// Breakpoint is a saved breakpoint.
type Breakpoint struct {
	Location  string `toml:"location"`
	Condition string `toml:"condition,omitempty"`
	// Skip is how many hits pass before the first stop.
	Skip     int  `toml:"skip,omitempty"`
	Disabled bool `toml:"disabled,omitempty"`
}

// Project is a project file.
type Project struct {
	Path string // absolute
	Settings

	saved []byte // the file as it was last read or written
}

// ErrChanged is returned by Save where it would overwrite someone else's change.
var ErrChanged = errors.New("the file has changed on disk since it was opened")

// Name returns the file's name without its extension.
func (p *Project) Name() string {
	return strings.TrimSuffix(filepath.Base(p.Path), filepath.Ext(p.Path))
}

// Dir returns the file's folder.
func (p *Project) Dir() string { return filepath.Dir(p.Path) }

// SessionsDir returns the folder of the project's sessions.
func (p *Project) SessionsDir() string { return filepath.Join(p.Dir(), p.Name()+".sessions") }

// Resolve makes a path absolute, starting from base if it is relative.
func Resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// Portable makes a path relative to the project, unless the two share nothing below the root, as with /usr/bin.
func (p *Project) Portable(path string) string {
	top := func(path string) string { return strings.SplitN(filepath.Clean(path), "/", 3)[1] }
	if !filepath.IsAbs(path) || top(path) != top(p.Path) {
		return path
	}
	relative, err := filepath.Rel(p.Dir(), path)
	if err != nil {
		return path
	}
	return relative
}

// Open reads a project file. It runs nothing.
func Open(path string) (*Project, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	settings, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	return &Project{path, settings, data}, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB for a project file", path)
	}
	return data, err
}

// Create writes a new project file. It replaces nothing.
func Create(path string, settings Settings) (*Project, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	p := &Project{Path: path}
	if err := p.Save(settings); errors.Is(err, ErrChanged) {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrExist)
	} else if err != nil {
		return nil, err
	}
	return p, nil
}

// Save writes the settings atomically, keeping the file's comments.
func (p *Project) Save(settings Settings) error {
	if present, err := readFile(p.Path); err == nil && (p.saved == nil || !bytes.Equal(present, p.saved)) {
		return ErrChanged
	}
	return p.Overwrite(settings)
}

// Overwrite saves whatever the file holds now.
func (p *Project) Overwrite(settings Settings) error {
	if _, err := settings.check(); err != nil {
		return err
	}
	settings.Version = Version
	// The paths of a server mean nothing here.
	if settings.Host == "" {
		settings.Executable, settings.WorkingDirectory = p.Portable(settings.Executable), p.Portable(settings.WorkingDirectory)
		folders := settings.SourceFolders
		settings.SourceFolders = nil
		for _, folder := range folders {
			settings.SourceFolders = append(settings.SourceFolders, p.Portable(folder))
		}
	}
	data, err := toml.Marshal(settings)
	if err != nil {
		return err
	}
	data = withComments(data, p.saved)
	target := p.Path
	if linked, err := filepath.EvalSymlinks(target); err == nil {
		target = linked
	}
	if err := renameio.WriteFile(target, data, 0o644, renameio.WithTempDir(filepath.Dir(target))); err != nil {
		return err
	}
	p.Settings, p.saved = settings, data
	return nil
}
