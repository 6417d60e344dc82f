package app

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"clscope/app/project"
	"clscope/debugger/check"
	"clscope/profiler/source"
	"clscope/session"
)

// kernelFiles finds the user's files in the source that a program gave to its driver. Any goroutine may use it.
type kernelFiles struct {
	workingDirectory string
	folders          []string

	mu sync.Mutex
	// known are the files that the last search has read. If that was all, they serve until it is due again.
	known []source.File
	due   time.Time
}

func newKernelFiles(target Target, environment map[string]string) *kernelFiles {
	k := &kernelFiles{workingDirectory: target.workingDirectory(), folders: target.sourceFolders()}
	for _, argument := range target.Arguments {
		if filepath.Ext(argument) == ".cl" {
			k.folders = append(k.folders, filepath.Dir(project.Resolve(k.workingDirectory, argument)))
		}
	}
	k.folders = append(k.folders, k.workingDirectory)
	if executable, err := target.findExecutable(environment); err == nil {
		k.folders = append(k.folders, filepath.Dir(executable))
	}
	return k
}

// search returns the files that may be in a source. A program may build hundreds, and may write their files as it runs,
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
	k.known = nil
	for file := range source.Files(k.folders) {
		if k.known = append(k.known, file); isWhole(file) {
			return k.known
		}
	}
	k.due = time.Now().Add(rest * time.Since(start))
	return k.known
}

var lineDirective = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*line[ \t]+(\d+)(?:[ \t]+"([^"\n]*)")?.*\n`)

// positionAfter returns what a compiler calls the line that follows a text.
func positionAfter(text string) session.Position {
	position, from := session.Position{Line: 1}, 0
	for _, m := range lineDirective.FindAllStringSubmatchIndex(text, -1) {
		position.Line, _ = strconv.Atoi(text[m[2]:m[3]]) // the compiler has taken it
		if from = m[1]; m[4] >= 0 {
			position.File = text[m[4]:m[5]]
		}
	}
	position.Line += strings.Count(text[from:], "\n")
	return position
}

// parts returns the files that are the source or a part of it, the longest first.
func (k *kernelFiles) parts(given []byte) (parts []check.Part) {
	whole := source.Normalize(string(given))
	for _, file := range k.search(whole) {
		text := strings.TrimRight(file.Text, "\n")
		before, _, contained := strings.Cut(whole, text)
		if !contained || strings.TrimSpace(text) == "" {
			continue
		}
		part := check.Part{Name: file.Path, Path: file.Path, Text: []byte(file.Text), Lines: strings.Count(text, "\n") + 1, Start: positionAfter(before)}
		if relative, err := filepath.Rel(k.workingDirectory, file.Path); err == nil && filepath.IsLocal(relative) {
			part.Name = relative
		}
		parts = append(parts, part)
	}
	slices.SortStableFunc(parts, func(a, b check.Part) int { return cmp.Compare(len(b.Text), len(a.Text)) })
	return parts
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
