package app

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"go.uber.org/zap"

	"clscope/app/project"
	"clscope/assets"
)

const maxRecent = 10

// OpenProject reads a project file, or one of CodeXL's. It runs nothing.
func (a *App) OpenProject(path string) (*project.Project, error) {
	if IsCodeXLProject(path) {
		p, _, err := codeXLProject(path)
		return p, err
	}
	p, err := project.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fail(ExitOwnFailure, "Give the path of a "+project.Extension+" file. To profile a program without a project, put -- before its name.",
			"Cannot read the project %s: %v.", pathErr.Path, pathErr.Err)
	}
	return p, err
}

// CreateProject writes a new project file, adding the extension if the path lacks it.
func (a *App) CreateProject(path string, settings project.Settings) (*project.Project, error) {
	if filepath.Ext(path) != project.Extension {
		path += project.Extension
	}
	p, err := project.Create(path, settings)
	if errors.Is(err, fs.ErrExist) {
		return nil, fail(ExitOwnFailure, "Open it, or choose another name.", "%s exists already.", path)
	} else if errors.As(err, new(*fs.PathError)) {
		return nil, cannotWrite(path, err)
	}
	return p, err
}

func (a *App) recentPath() string { return filepath.Join(a.stateDir, "recent.json") }

// Recent returns the projects that were last opened in the window and still exist, newest first.
func (a *App) Recent() []string {
	var paths []string
	if data, err := os.ReadFile(a.recentPath()); err != nil || json.Unmarshal(data, &paths) != nil {
		return nil
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

// Remember puts a project first among the recent ones.
func (a *App) Remember(p *project.Project) {
	paths := slices.Insert(slices.DeleteFunc(a.Recent(), func(path string) bool { return path == p.Path }), 0, p.Path)
	data, err := json.Marshal(paths[:min(len(paths), maxRecent)])
	if err == nil {
		err = renameio.WriteFile(a.recentPath(), data, 0o600)
	}
	if err != nil {
		a.Log.Warn("cannot save the recent projects", zap.Error(err))
	}
}

// InstallSample copies a sample to the user's data folder, and returns its project file.
// Files that are there already stay as they are, since the user may have changed them.
func (a *App) InstallSample(name string) (string, error) {
	files, err := assets.SampleFiles(name)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(a.samplesDir, name)
	for _, file := range files {
		path := filepath.Join(dir, file.Path)
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
			err = renameio.WriteFile(path, file.Data, file.Mode)
		}
		if err != nil {
			return "", fail(ExitOwnFailure, "Set XDG_DATA_HOME to a folder that you can write to.", "Cannot copy the sample to %s: %v.", path, reason(err))
		}
	}
	return filepath.Join(dir, name+project.Extension), nil
}
