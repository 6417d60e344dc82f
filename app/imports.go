package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"clscope/profiler/codexl"
	"clscope/session"
)

// imports are the folders that hold sessions made from files, until this clscope ends.
type imports struct {
	sync.Mutex
	folders []string
}

func isRunFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && filepath.Base(path) != session.ManifestFile
}

// IsCodeXLRun reports whether a path is to be opened as a trace, counter file or occupancy file.
func IsCodeXLRun(path string) bool {
	return isRunFile(path) && (IsCodeXLTrace(path) || slices.Contains([]string{".atp", ".csv", ".tsv", ".txt", ".occupancy"}, strings.ToLower(filepath.Ext(strings.TrimSuffix(path, ".gz")))))
}

// IsCodeXLTrace reports whether a file starts as a trace does.
func IsCodeXLTrace(path string) bool {
	kind, _ := codexl.KindOf(path) // opening it tells of that
	return kind == codexl.Trace
}

// SessionAt returns the session at a path. From a file of CodeXL's it makes one, which lasts until RemoveImports.
// Progress may be nil.
func (a *App) SessionAt(ctx context.Context, path string, progress func(fraction float64)) (session.Dir, error) {
	if !isRunFile(path) {
		return sessionAt(path)
	}
	folder, err := os.MkdirTemp("", "clscope-import-")
	if err != nil {
		return "", fail(ExitOwnFailure, "Set TMPDIR to a folder that you can write to.", "Cannot make a session of %s: %v.", path, err)
	}
	a.imports.Lock()
	a.imports.folders = append(a.imports.folders, folder)
	a.imports.Unlock()
	return a.ImportRun(ctx, path, filepath.Join(folder, filepath.Base(path)), progress)
}

// RemoveImports removes the given sessions, or with none all, of those that SessionAt has made.
func (a *App) RemoveImports(dirs ...session.Dir) {
	a.imports.Lock()
	defer a.imports.Unlock()
	a.imports.folders = slices.DeleteFunc(a.imports.folders, func(folder string) bool {
		chosen := len(dirs) == 0 || slices.ContainsFunc(dirs, func(dir session.Dir) bool { return filepath.Dir(string(dir)) == folder })
		return chosen && os.RemoveAll(folder) == nil
	})
}

// ImportRun makes a session that stays from a file of CodeXL's. Progress may be nil.
func (a *App) ImportRun(ctx context.Context, path, destination string, progress func(fraction float64)) (session.Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	} else if _, err := os.Stat(path); err != nil || !isRunFile(path) {
		return "", fail(ExitOwnFailure, "Give a trace, counter file or occupancy file.", "%s is not a file that can be read.", path)
	}
	writer, err := session.Create(destination)
	if err != nil {
		return "", fail(ExitOwnFailure, "Give a folder that is new or empty.", "Cannot make the session %s: %v.", destination, reason(err))
	}
	if err := codexl.Import(ctx, path, writer, progress); err != nil {
		writer.Discard()
		if _, located := errors.AsType[*codexl.LineError](err); located {
			return "", fail(ExitOwnFailure, "Give a session's folder, or an .atp, .csv or .occupancy file from CodeXL. If it is one, mend that line or cut the file before it.", "%v.", err)
		}
		return "", err
	}
	return writer.Dir, nil
}
