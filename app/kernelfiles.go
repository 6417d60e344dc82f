package app

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"clscope/app/project"
	"clscope/debugger/check"
	"clscope/debugger/symbols"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/profiler/source"
	"clscope/session"
)

// kernelFiles finds the user's files in the source that a program gave to its driver. Any goroutine may use it.
type kernelFiles struct {
	workingDirectory string
	folders          []string
	// scripts are the program's own, which may have kernels in their strings.
	scripts []source.File

	mu sync.Mutex
	// known are the files that the last search has read. If that was all, they serve until it is due again.
	known []source.File
	due   time.Time
}

func newKernelFiles(target Target, environment map[string]string) *kernelFiles {
	k := &kernelFiles{workingDirectory: target.workingDirectory(), folders: target.sourceFolders()}
	for _, argument := range append([]string{target.resolve(target.Executable)}, target.Arguments...) {
		switch path := project.Resolve(k.workingDirectory, argument); filepath.Ext(argument) {
		case ".cl":
			k.folders = append(k.folders, filepath.Dir(path))
		case ".py":
			k.scripts = append(k.scripts, source.File{Path: path, Text: HostSource(symbols.Location{File: path}).Text})
		}
	}
	k.folders = append(k.folders, k.workingDirectory)
	if executable, err := target.findExecutable(environment); err == nil {
		k.folders = append(k.folders, filepath.Dir(executable))
	}
	return k
}

// search returns the scripts, and the files that may be in a source. A program may build hundreds, and may write their files as it runs,
// so the folders are searched again, but for a small share of the time.
func (k *kernelFiles) search(whole string) []source.File {
	const rest = 50
	k.mu.Lock()
	defer k.mu.Unlock()
	isWhole := func(file source.File) bool { return file.Text == whole }
	if time.Now().Before(k.due) || slices.ContainsFunc(k.known, isWhole) {
		return k.known
	}
	start := time.Now()
	k.known = slices.Clone(k.scripts)
	for file := range source.Files(k.folders) {
		if k.known = append(k.known, file); isWhole(file) {
			return k.known
		}
	}
	k.due = time.Now().Add(rest * time.Since(start))
	return k.known
}

// includeFolders returns those of a build's -I options and included files, where an installed program often keeps its kernels too.
func includeFolders(unit capture.Unit) (folders []string) {
	options, _ := clang.ReadOptions(unit, capture.Device{}) // the paths before a bad option must do
	for _, argument := range options.Arguments() {
		if folder, is := strings.CutPrefix(argument, "-I"); is {
			folders = append(folders, folder)
		}
	}
	return append(folders, headerFolders(unit)...)
}

func headerFolders(unit capture.Unit) (folders []string) {
	for _, included := range slices.Sorted(maps.Keys(unit.Files)) {
		if folder := filepath.Dir(included); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// origins names a file as a compiler would.
func (k *kernelFiles) origins(name string, unit capture.Unit) check.Locator {
	o, texts := source.NewOrigins([]source.Text{{Name: name, Content: string(unit.Source)}}), map[string][]byte{}
	files := slices.Clip(k.search(source.Normalize(string(unit.Source))))
	if twin, found := source.Twin(includeFolders(unit), unit.Source); found {
		files = append(files, twin)
	}
	for _, file := range files {
		o.Offer(file)
	}
	return func(compiled session.Position) (session.Place, []byte, bool) {
		_, _, places := o.Locate(source.Mention{Name: compiled.File, Line: compiled.Line})
		if len(places) == 0 {
			return session.Place{}, nil, false
		}
		path := places[0].Path
		place := session.Place{Position: session.Position{File: path, Line: places[0].Line}, Path: path}
		if relative, err := filepath.Rel(k.workingDirectory, path); err == nil && filepath.IsLocal(relative) {
			place.File = relative
		}
		if texts[path] == nil {
			texts[path] = []byte(files[slices.IndexFunc(files, func(f source.File) bool { return f.Path == path })].Text)
		}
		return place, texts[path], true
	}
}

// PlaceSource returns the file of a finding or of a line profile as it was compiled, at the place's line.
func PlaceSource(dir session.Dir, place session.Place) Source {
	s := Source{Title: filepath.Base(place.File), Origin: cmp.Or(place.Path, "The source that the program gave to the driver."), Path: place.Path, Line: place.Line}
	text, err := dir.Source(place)
	if s.Text = source.Normalize(text); err != nil {
		s.Origin = fmt.Sprintf("The source cannot be shown: %v.", err)
	}
	return s
}
