package app

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"clscope/debugger/symbols"
	"clscope/opencl/capture"
	"clscope/profiler/describe"
	"clscope/profiler/source"
	"clscope/profiler/trace"
	"clscope/session"
)

// maxHostSource is the size of the largest host source file that is shown.
const maxHostSource = 16 << 20

// Source is a text to show, and the line to show it at.
type Source struct {
	Title string
	// Origin says where the text comes from, or why there is none.
	Origin string
	// Path is set for a file in which breakpoints can be set.
	Path string
	Text string
	Line int // from 1; 0 for none
	// Builds has the options and logs of a program's builds.
	Builds string
}

// ProgramSource returns a program's source, at a kernel if that is not empty. It searches the user's folders,
// so it can take a moment, and takes the trace's read lock itself.
func ProgramSource(t *trace.Trace, program *trace.Program, kernel string) Source {
	t.RLock()
	m := t.Manifest
	folders := slices.DeleteFunc(append(slices.Clone(m.SourceFolders), m.WorkingDirectory, filepath.Dir(m.Executable)), func(f string) bool { return !filepath.IsAbs(f) })
	s := Source{Builds: buildsText(t, program)}
	if holder, definition, found := describe.FindKernel(t, program, kernel, -1); found {
		if holder != program {
			s.Builds = buildsText(t, holder) + "\n\n" + s.Builds
		}
		program, s.Line = holder, definition.Line
	}
	for _, build := range program.Builds {
		folders = append(folders, includeFolders(capture.Unit{Options: readText(t.Dir.Text(build.Options)), Directory: m.WorkingDirectory})...)
	}
	s.Title = fmt.Sprintf("program %d", program.Number)
	textID, origin := program.Source, program.Origin
	t.RUnlock()

	text, err := t.Dir.Text(textID)
	switch s.Text = source.Normalize(text); {
	case err != nil:
		s.Origin = fmt.Sprintf("The recorded source cannot be read: %v.", err)
	case textID != 0:
		what := "The source that the program gave to the driver"
		if program.IsBinary() {
			what = "The source from which the program's binary was built"
		}
		s.Origin = what + "."
		if file, found := source.Search(folders, func(text string) bool { return text == s.Text }); found {
			s.Title, s.Origin = filepath.Base(file.Path), what+", which is the same as "+file.Path
		}
	default:
		s.Origin = fmt.Sprintf("This program was made from %s, so the driver saw no source.", origin)
		s.borrowFile(folders, kernel)
	}
	return s
}

// borrowFile shows a file that defines the kernel, for a program that came without source.
func (s *Source) borrowFile(folders []string, kernel string) {
	file, found := source.Search(folders, func(text string) bool {
		definition, defines := source.FindKernel(text, kernel, -1)
		s.Line = definition.Line
		return defines
	})
	if found {
		s.Title, s.Text = filepath.Base(file.Path), file.Text
		s.Origin += " This file defines a kernel of that name, but may differ from what ran: " + file.Path
	} else {
		s.Origin += " If it caches binaries, turn the cache off and profile again, or add its source folder to the project."
	}
}

// readText puts the error in place of a text that cannot be read.
func readText(text string, err error) string {
	if err != nil {
		return "(" + err.Error() + ")"
	}
	return text
}

// HostSources lists the user's own files that the target's executable was built from.
func (a *App) HostSources(target Target) (paths []string) {
	executable, err := target.findExecutable(a.environmentWith(target.Environment))
	if err != nil || symbols.IsSystem(executable) {
		return nil
	}
	module := symbols.Open(executable, executable)
	defer module.Close()
	for _, path := range module.Sources() {
		if path = target.FindSource(path); isFile(path) {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(filepath.Base(a), filepath.Base(b)), cmp.Compare(a, b))
	})
	return slices.Compact(paths)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// FindSource looks in the target's folders for a file that is no longer where the program was built from it.
func (t Target) FindSource(path string) string {
	for rest := path; rest != "" && !isFile(path) && t.Base != ""; _, rest, _ = strings.Cut(rest, "/") {
		for _, folder := range append(t.sourceFolders(), t.Base) {
			if moved := filepath.Join(folder, rest); isFile(moved) {
				return moved
			}
		}
	}
	return path
}

// FrameSource reads a frame's file, and warns if that is newer than the code.
func (t Target) FrameSource(frame session.Frame) Source {
	s := HostSource(symbols.Location{File: t.FindSource(frame.File), Line: frame.Line})
	file, fileErr := os.Stat(s.Path)
	if module, err := os.Stat(frame.Module); err == nil && fileErr == nil && file.ModTime().After(module.ModTime().Add(time.Second)) && !symbols.IsSystem(s.Path) {
		s.Origin += " has changed since " + filepath.Base(frame.Module) + " was built, so its lines may be off."
	}
	return s
}

// HostSource reads a source file.
func HostSource(location symbols.Location) Source {
	s := Source{Title: filepath.Base(location.File), Origin: location.File, Path: location.File, Line: location.Line}
	if info, err := os.Stat(location.File); err == nil && (!info.Mode().IsRegular() || info.Size() > maxHostSource) {
		s.Origin = location.File + " is not a text file of at most 16 MiB."
	} else if text, err := os.ReadFile(location.File); err != nil {
		s.Origin = fmt.Sprintf("Cannot read %s: %v. The program was built from a file at that path.", location.File, reason(err))
	} else {
		s.Text = source.Normalize(string(text))
	}
	if IsGenerated(s.Path) && s.Text != "" {
		s.Origin = "The source that the program gave to the driver. No file of yours has it. Its breakpoints last from run to run."
	}
	return s
}
