package app

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"clscope/app/project"
)

// Target is a program to run, with all that the user chose for it.
type Target struct {
	project.Settings
	// Base is the folder from which the settings' relative paths start, and in which the build command runs.
	Base string
	// SessionsDir gets the run's session, unless a path is given for that.
	SessionsDir string
	// Project is nil for a command line. With one, a bare name can stand for a file in Base, as it cannot in a shell.
	Project *project.Project
}

// ProjectTarget returns a project's program.
func ProjectTarget(p *project.Project) Target {
	return Target{p.Settings, p.Dir(), p.SessionsDir(), p}
}

// CommandTarget returns the program of a command line, as a shell in the current folder would find it.
func CommandTarget(command []string) (Target, error) {
	base, err := os.Getwd()
	if err != nil {
		return Target{}, fail(ExitOwnFailure, "Change to a folder that exists.", "The current folder cannot be found: %v.", reason(err))
	}
	return TargetIn(base, command), nil
}

// TargetIn returns the program of a command line that is given in a folder.
func TargetIn(base string, command []string) Target {
	settings := project.Settings{Executable: command[0], Arguments: command[1:]}
	return Target{Settings: settings, Base: base, SessionsDir: filepath.Join(base, filepath.Base(command[0])+".sessions")}
}

func (t Target) resolve(path string) string { return project.Resolve(t.Base, path) }

func (t Target) workingDirectory() string { return t.resolve(cmp.Or(t.WorkingDirectory, ".")) }

func (t Target) sourceFolders() (folders []string) {
	for _, folder := range t.SourceFolders {
		folders = append(folders, t.resolve(folder))
	}
	return folders
}

// findExecutable returns the program's absolute path, which need not exist if the user gave a path.
func (t Target) findExecutable(environment map[string]string) (string, error) {
	if strings.Contains(t.Executable, "/") {
		return t.resolve(t.Executable), nil
	}
	folders := filepath.SplitList(environment["PATH"])
	if t.Project != nil {
		folders = slices.Insert(folders, 0, t.Base)
	}
	if path, found := t.searchFolders(t.Executable, folders); found {
		return path, nil
	}
	remedy := "Give the program's path, or build or install it."
	if _, here := t.searchFolders(t.Executable, []string{t.Base}); here {
		remedy = "To run the file in this folder, write ./" + t.Executable
	}
	return "", fail(ExitNotFound, remedy, "The program %s was not found in any of %s.", t.Executable, strings.Join(folders, ":"))
}

// searchFolders prefers an executable file, as a shell does, and else gives one that can be explained.
func (t Target) searchFolders(name string, folders []string) (path string, found bool) {
	for _, folder := range folders {
		candidate := filepath.Join(t.resolve(folder), name)
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() {
			if info.Mode()&0o111 != 0 {
				return candidate, true
			}
			path = cmp.Or(path, candidate)
		}
	}
	return path, path != ""
}
