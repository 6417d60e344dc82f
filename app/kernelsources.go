package app

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"clscope/debugger/symbols"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
	"clscope/profiler/source"
)

// generatedSuffix ends the name under which a program's source is shown where no file of the user's has it.
// The name begins with that of the kernel, so a breakpoint in it means the same in the next run.
const generatedSuffix = ".generated.cl"

// IsGenerated reports whether a path is that of our copy of a program's source.
func IsGenerated(path string) bool { return strings.HasSuffix(path, generatedSuffix) }

// sourcePlaces says where the files of a run's kernels are looked for, and where copies go.
type sourcePlaces struct {
	folders []string
	// files are the scripts, and the kernel source files in the folders.
	files func() []source.File
	// search is quicker where one file has all of a text.
	search func(whole string) []source.File
	copies string
}

func (k *kernelFiles) places(copies string) sourcePlaces {
	return sourcePlaces{k.folders, sync.OnceValue(func() []source.File { return slices.AppendSeq(slices.Clone(k.scripts), source.Files(k.folders)) }), k.search, copies}
}

func (t Target) kernelFiles(a *App) sourcePlaces {
	return newKernelFiles(t, a.environmentWith(t.Environment)).places("")
}

// KernelSources lists the kernel source files in the target's folders.
func (a *App) KernelSources(target Target) (paths []string) {
	for _, file := range target.kernelFiles(a).files() {
		paths = append(paths, file.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// kernelSources relates one kernel's lines to the user's files. It is a kernel.Sources. Any goroutine may use it.
type kernelSources struct {
	sourcePlaces
	program capture.Program
	kernel  string
	macros  func() map[string]string

	mu      sync.Mutex
	origins *source.Origins
	// named are the files that the user has asked for by name, which are shown before others with the same text.
	named  map[string]bool
	places map[source.Mention][]symbols.Location
	// edits are the user's changes that are not on disk.
	edits []source.File
}

// eachText lets visit see and replace a program's texts, always in the same order.
func eachText(p *capture.Program, visit func(name string, content []byte) []byte) {
	p.Units = slices.Clone(p.Units)
	for i := range p.Units {
		unit := &p.Units[i]
		unit.Source, unit.Headers, unit.Files = visit(capture.UnitName(i), unit.Source), maps.Clone(unit.Headers), maps.Clone(unit.Files)
		for _, texts := range []map[string][]byte{unit.Headers, unit.Files} {
			for _, name := range slices.Sorted(maps.Keys(texts)) {
				texts[name] = visit(name, texts[name])
			}
		}
	}
}

func (p sourcePlaces) sourcesOf(program capture.Program, kernel string, edits []source.File) *kernelSources {
	var texts []source.Text
	eachText(&program, func(name string, content []byte) []byte {
		texts = append(texts, source.Text{Name: name, Content: string(content)})
		return content
	})
	s := &kernelSources{sourcePlaces: p, program: program, kernel: kernel, origins: source.NewOrigins(texts), named: map[string]bool{}, edits: edits}
	s.macros = sync.OnceValue(func() map[string]string { return macrosOf(program.Units[0].Options, s.origins.Texts()) })
	for _, edit := range edits {
		s.origins.Offer(edit)
		s.named[edit.Path] = true
	}
	offered := map[string]bool{}
	for _, text := range texts {
		if filepath.IsAbs(text.Name) {
			s.offerPath(filepath.Clean(text.Name))
			continue
		}
		for _, file := range p.search(source.Normalize(text.Content)) {
			if !offered[file.Path] {
				offered[file.Path] = true
				s.origins.Offer(file)
			}
		}
	}
	for _, unit := range program.Units {
		included := includeFolders(unit)
		if twin, found := source.Twin(included, unit.Source); found {
			s.origins.Offer(twin)
		}
		s.folders = slices.Concat(s.folders, included)
	}
	s.places = map[source.Mention][]symbols.Location{}
	return s
}

func (s *kernelSources) offerPath(path string) bool {
	text := HostSource(symbols.Location{File: path}).Text
	s.origins.Offer(source.File{Path: path, Text: text})
	return text != ""
}

// Consider implements kernel.Sources.
func (s *kernelSources) Consider(file string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range s.pathsFor(file) {
		if !s.named[path] && !IsGenerated(path) && s.offerPath(path) {
			s.named[path] = true
			clear(s.places)
		}
	}
}

// pathsFor returns the files that a name in a breakpoint can stand for.
func (p sourcePlaces) pathsFor(file string) (paths []string) {
	if filepath.IsAbs(file) {
		paths = []string{filepath.Clean(file)}
	} else if here, err := filepath.Abs(file); err == nil {
		paths = []string{here}
		for _, folder := range p.folders {
			paths = append(paths, filepath.Join(folder, file))
		}
		for _, known := range p.files() {
			if symbols.NamesFile(file, known.Path) {
				paths = append(paths, known.Path)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !isFile(path) })
}

// uses reports whether the program has text from a file of that name.
func (s *kernelSources) uses(file string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.pathsFor(file), s.origins.Uses) || slices.Contains(s.namesOfText(0), filepath.Base(file))
}

// namesOfText gives the names that a text has without a file, with that of its copy first.
func (s *kernelSources) namesOfText(index int) []string {
	name := s.origins.Texts()[index].Name
	if index == 0 {
		return []string{s.kernel + generatedSuffix, name}
	}
	return []string{strings.TrimSuffix(filepath.Base(name), ".cl") + generatedSuffix, name}
}

// copyOf writes a text where the user can open it. Programs that differ get different folders.
func (s *kernelSources) copyOf(index int) string {
	content := s.origins.Texts()[index].Content
	sum := sha256.Sum256([]byte(content))
	path := filepath.Join(s.copies, fmt.Sprintf("%x", sum[:4]), s.namesOfText(index)[0])
	if !isFile(path) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, []byte(content), 0o600) // whoever reads it is told what is wrong
	}
	return path
}

// Places implements kernel.Sources.
func (s *kernelSources) Places(at *ir.Location) []symbols.Location {
	function := at.Scope
	for function.Parent != nil {
		function = function.Parent
	}
	mention := source.Mention{Name: at.Scope.File.Name, Line: at.Line, Function: function.Function, FunctionLine: function.Line}
	if directory := at.Scope.File.Directory; filepath.IsAbs(directory) && !filepath.IsAbs(mention.Name) {
		mention.Name = filepath.Join(directory, mention.Name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.places[mention] == nil {
		s.places[mention] = s.locate(mention)
	}
	return s.places[mention]
}

func (s *kernelSources) locate(mention source.Mention) (places []symbols.Location) {
	add := func(path string, line int) {
		places = append(places, symbols.Location{Function: mention.Function, File: path, Line: line})
	}
	index, line, found := s.origins.Locate(mention)
	for _, preferred := range []bool{true, false} {
		for _, place := range found {
			if s.named[place.Path] == preferred {
				add(place.Path, place.Line)
			}
		}
	}
	if index >= 0 && len(found) == 0 {
		add(s.copyOf(index), line)
	}
	if index >= 0 {
		for _, name := range s.namesOfText(index) {
			add(name, line)
		}
	}
	// A #line may name a file that is not here.
	if index < 0 || len(found) == 0 {
		add(mention.Name, mention.Line)
	}
	return places
}

// Begins implements kernel.Sources.
func (s *kernelSources) Begins(function symbols.Location, line int) bool {
	if line >= function.Line {
		return true
	}
	lines := strings.Split(s.text(function.File), "\n")
	return function.Line <= len(lines) && !strings.Contains(strings.Join(lines[line-1:function.Line-1], "\n"), "}")
}

// text returns a file as the program has it.
func (s *kernelSources) text(path string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.edits, func(edit source.File) bool { return edit.Path == path }); i >= 0 {
		return s.edits[i].Text
	} else if slices.Contains(s.namesOfText(0), path) {
		return s.origins.Texts()[0].Content
	}
	return HostSource(symbols.Location{File: path}).Text
}

// Macro implements kernel.Sources.
func (s *kernelSources) Macro(name string) (text string, found bool) {
	text, found = s.macros()[name]
	return text, found
}

// usedFiles returns the paths of the files that the program is shown from.
func (s *kernelSources) usedFiles() (paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, places := range s.places {
		paths = append(paths, places[0].File)
	}
	for _, file := range s.origins.Files() {
		paths = append(paths, file.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// edited returns the program with some files changed, and all the changes so far.
func (s *kernelSources) edited(edits []source.File) (capture.Program, []source.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	program, all := s.program, slices.Clone(s.edits)
	for _, edit := range edits {
		all = append(slices.DeleteFunc(all, func(old source.File) bool { return old.Path == edit.Path }), edit)
		for index, text := range s.origins.Texts() {
			if IsGenerated(edit.Path) && filepath.Base(edit.Path) == s.namesOfText(index)[0] {
				s.origins.Offer(source.File{Path: edit.Path, Text: text.Content})
			}
		}
	}
	texts, err := s.origins.Edited(edits)
	if err == nil {
		eachText(&program, func(string, []byte) []byte {
			content := texts[0].Content
			texts = texts[1:]
			return []byte(content)
		})
	}
	return program, all, err
}
