package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"clscope/app/project"
	"clscope/profiler/advice"
	"clscope/profiler/codexl"
	"clscope/profiler/export"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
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
	return isRunFile(path) && (IsCodeXLTrace(path) || slices.Contains([]string{".atp", ".csv", ".tsv", ".txt", ".occupancy"}, strings.ToLower(filepath.Ext(path))))
}

// IsCodeXLTrace reports whether a file starts as a trace does.
func IsCodeXLTrace(path string) bool {
	kind, _ := codexl.KindOf(path) // opening it tells of that
	return kind == codexl.Trace
}

// IsCodeXLProject reports whether a path has the extension of one.
func IsCodeXLProject(path string) bool {
	return strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".cxl")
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

// codeXLProject gives a project that is not saved yet the path beside the file that it comes from.
func codeXLProject(path string) (p *project.Project, remote string, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, "", err
	}
	read, err := codexl.ReadProject(path)
	if err != nil {
		return nil, "", err
	}
	if strings.Contains(read.Executable, `\`) {
		read.Arguments = strings.ReplaceAll(read.Arguments, `\`, `\\`) // on Windows a backslash guards nothing
	}
	arguments, err := shellquote.Split(read.Arguments)
	if err != nil {
		arguments = strings.Fields(read.Arguments) // a lone quote is a character like any other
	}
	return &project.Project{Path: strings.TrimSuffix(path, filepath.Ext(path)) + project.Extension, Settings: project.Settings{
		Version: project.Version, Executable: read.Executable, Arguments: arguments, WorkingDirectory: read.WorkingDirectory, SourceFolders: read.SourceFolders, Environment: read.Environment,
	}}, read.Remote, nil
}

// ImportProject writes a project for one of CodeXL's, beside that if destination is empty. The notice is empty
// unless the program is not on this machine.
func (a *App) ImportProject(path, destination string) (*project.Project, session.Notice, error) {
	read, remote, err := codeXLProject(path)
	if err != nil {
		return nil, session.Notice{}, err
	}
	var notice session.Notice
	settings, base := read.Settings, read.Dir()
	if remote != "" {
		notice = session.Notice{Cause: "The project was for the machine " + remote + ", so its paths are that machine's.", Remedy: "Use it there, or change them."}
	} else if _, err := os.Stat(project.Resolve(base, settings.Executable)); errors.Is(err, fs.ErrNotExist) {
		notice = session.Notice{Cause: "The program " + settings.Executable + " is not on this machine.", Remedy: "Change the project's executable."}
	}
	if destination == "" {
		destination = read.Path
	} else {
		settings.Executable, settings.WorkingDirectory = project.Resolve(base, settings.Executable), project.Resolve(base, settings.WorkingDirectory)
		for i, folder := range settings.SourceFolders {
			settings.SourceFolders[i] = project.Resolve(base, folder)
		}
	}
	p, err := a.CreateProject(destination, settings)
	return p, notice, err
}

// Export writes a session in another tool's format, and returns what the session has to tell.
func (a *App) Export(ctx context.Context, dir session.Dir, options export.Options) ([]session.Notice, error) {
	t, err := trace.Open(dir, trace.TotalsOnly)
	if err != nil {
		return nil, explainVersion(err)
	}
	defer t.Close()
	if imported := t.Manifest.Imported; imported != nil {
		from, _ := os.Stat(imported.Path)
		if to, err := os.Stat(options.Path); err == nil && os.SameFile(from, to) {
			return nil, fail(ExitOwnFailure, "Choose another name.", "%s is the file that is being exported.", options.Path)
		} else if imported.NoCalls && (options.Format.Name == "atp" || options.Format.Name == "csv-calls") {
			return nil, fail(ExitOwnFailure, "Choose another format.", "%s has no calls to write.", imported.Path)
		}
	}
	options.Registers = a.registers(ctx, t)
	if err := export.Write(ctx, t, options); errors.As(err, new(*fs.PathError)) || errors.As(err, new(*os.LinkError)) {
		return nil, fail(ExitOwnFailure, "Choose a folder that exists, has room, and that you can write to.", "Cannot write %s: %v.", options.Path, reason(err))
	} else if err != nil {
		return nil, explainVersion(err)
	}
	notices := summary.Notices(t)
	if !t.Complete {
		notices = append(notices, session.Notice{Cause: "The session is still being recorded, so the file has only what was there."})
	}
	return notices, nil
}

// Advise reads a session for its totals and advice. The caller closes the trace. Progress may be nil.
func (a *App) Advise(ctx context.Context, dir session.Dir, progress func(fraction float64)) (*trace.Trace, *advice.Adviser, error) {
	t, err := a.OpenSession(string(dir), trace.TotalsOnly)
	if err != nil {
		return nil, nil, err
	}
	adviser := advice.Watch(t)
	return t, adviser, a.Read(ctx, t, progress)
}
