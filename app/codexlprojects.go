package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"clscope/app/project"
	"clscope/debugger/host"
	"clscope/profiler/codexl"
	"clscope/session"
)

// IsCodeXLProject reports whether a path has the extension of one.
func IsCodeXLProject(path string) bool {
	return strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".cxl")
}

// codeXLProject gives a project that is not saved yet the path beside the file that it comes from.
func codeXLProject(path string) (p *project.Project, notices []session.Notice, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, nil, err
	}
	read, err := codexl.ReadProject(path)
	if err != nil {
		return nil, nil, err
	}
	if strings.Contains(read.Executable, `\`) {
		read.Arguments = strings.ReplaceAll(read.Arguments, `\`, `\\`) // on Windows a backslash guards nothing
	}
	arguments, err := shellquote.Split(read.Arguments)
	if err != nil {
		arguments = strings.Fields(read.Arguments) // a lone quote is a character like any other
	}
	p = &project.Project{Path: strings.TrimSuffix(path, filepath.Ext(path)) + project.Extension, Settings: project.Settings{
		Version: project.Version, Executable: read.Executable, Arguments: arguments, WorkingDirectory: read.WorkingDirectory, SourceFolders: read.SourceFolders, Environment: read.Environment,
	}}
	if read.Remote != "" {
		notices = append(notices, session.Notice{
			Cause: "The project was for the machine " + read.Remote + ", so its paths are that machine's.", Remedy: "To run it there through SSH, set the project's host.",
		})
	} else if _, err := os.Stat(project.Resolve(p.Dir(), p.Executable)); errors.Is(err, fs.ErrNotExist) {
		notices = append(notices, session.Notice{Cause: "The program " + p.Executable + " is not on this machine.", Remedy: "Change the project's executable."})
	}
	var leftOut []string
	for _, b := range read.Breakpoints {
		if location := codeXLLocation(b); host.CheckBreakpoint(host.Breakpoint{Location: location}) == nil {
			p.Breakpoints = append(p.Breakpoints, project.Breakpoint{Location: location, Disabled: b.Disabled})
		} else {
			leftOut = append(leftOut, b.Name)
		}
	}
	if leftOut != nil {
		notices = append(notices, session.Notice{Cause: "These breakpoints have no counterpart, and are left out: " + strings.Join(leftOut, ", ") + "."})
	}
	return p, notices, nil
}

// codeXLLocation returns "" for an event on which we cannot stop.
func codeXLLocation(b codexl.Breakpoint) string {
	switch name := strings.ToLower(b.Name); {
	case b.OnEvent && strings.Contains(name, "opencl") && strings.Contains(name, "error"):
		return host.OnErrors
	case b.OnEvent, b.Line <= 0 && strings.ContainsAny(name, `./\`):
		return ""
	case b.Line > 0:
		// The end of a path is enough, and holds on any machine.
		return fmt.Sprintf("%s:%d", b.Name[strings.LastIndexAny(b.Name, `/\`)+1:], b.Line)
	}
	return b.Name
}

// ImportProject writes a project for one of CodeXL's, beside that if destination is empty. The notice is empty
// unless the program is not on this machine or something is left out.
func (a *App) ImportProject(path, destination string) (*project.Project, session.Notice, error) {
	read, notices, err := codeXLProject(path)
	if err != nil {
		return nil, session.Notice{}, err
	}
	var notice session.Notice
	for _, next := range notices {
		notice = session.Notice{Cause: strings.TrimSpace(notice.Cause + " " + next.Cause), Remedy: cmp.Or(notice.Remedy, next.Remedy)}
	}
	settings, base := read.Settings, read.Dir()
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
