package app

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"clscope/debugger/engine"
	"clscope/debugger/symbols"
	"clscope/opencl/clang"
	"clscope/opencl/ir"
)

// inUsersTerms names the user's own file where the engine refuses something.
func (s *kernelSources) inUsersTerms(err error) error {
	unsupported, ok := errors.AsType[*engine.Unsupported](err)
	if !ok || unsupported.Line == 0 {
		return err
	}
	named, place := *unsupported, s.placeOf(unsupported.File, unsupported.Line)
	named.File.Name, named.Line = filepath.Base(place.File), place.Line
	return &named
}

var unitPlace = regexp.MustCompile(`\b(program(?:-\d+)?\.cl):(\d+)`)

// withUsersPlaces puts the user's files and lines into a text that names lines of a program's source.
func (s *kernelSources) withUsersPlaces(text string) string {
	return unitPlace.ReplaceAllStringFunc(text, func(found string) string {
		name, number, _ := strings.Cut(found, ":")
		line, _ := strconv.Atoi(number) // it is all digits
		place := s.placeOf(ir.File{Name: name}, line)
		return fmt.Sprintf("%s:%d", place.File, place.Line)
	})
}

var ownInclusion = regexp.MustCompile(`In file included from <built-in>.*\n`)

// explainCompiling gives all of clang's messages, with the user's own files and lines.
func (s *kernelSources) explainCompiling(err error) error {
	refusal, ok := errors.AsType[*clang.SourceError](err)
	if !ok {
		return err
	}
	log := ownInclusion.ReplaceAllString(strings.TrimSpace(refusal.Log), "")
	return errors.New("clang cannot compile the kernel:\n" + s.withUsersPlaces(log))
}

func (s *kernelSources) placeOf(file ir.File, line int) symbols.Location {
	return s.Places(&ir.Location{Line: line, Scope: &ir.Scope{File: file}})[0]
}
