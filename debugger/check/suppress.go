package check

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"clscope/session"
)

// Suppression marks findings as intended: those that agree with all that it gives. Its texts are patterns, as in a shell.
type Suppression struct {
	Kind   string `toml:"kind,omitempty"`
	Kernel string `toml:"kernel,omitempty"`
	// File is the end of a path, in whole names.
	File string `toml:"file,omitempty"`
	Line int    `toml:"line,omitempty"`
	// Name is that of the argument or variable.
	Name string `toml:"name,omitempty"`
	// Reason is for the reader.
	Reason string `toml:"reason,omitempty"`
}

// SuppressionOf returns one for a finding alone.
func SuppressionOf(f session.Finding) Suppression {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace
	return Suppression{Kind: f.Kind, Kernel: literal(f.Kernel), File: literal(path.Base(f.File)), Line: f.Line, Name: literal(f.Name)}
}

// Validate refuses a suppression that could never apply, or that would hide everything.
func (s Suppression) Validate() error {
	for _, pattern := range []string{s.Kind, s.Kernel, s.File, s.Name} {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("the pattern %q is malformed", pattern)
		}
	}
	switch {
	case s == Suppression{Reason: s.Reason}:
		return errors.New("a suppression needs a kind, a kernel, a file or a name")
	case s.Line < 0 || s.Line > 0 && s.File == "" && s.Kernel == "":
		return errors.New("a suppression's line counts from 1, and needs a file or a kernel")
	case !slices.ContainsFunc(kinds, func(kind string) bool { return matches(s.Kind, kind) }):
		return fmt.Errorf("no finding is of the kind %q; the kinds are %s", s.Kind, strings.Join(kinds, ", "))
	}
	return nil
}

func matches(pattern, text string) bool {
	matched, _ := path.Match(pattern, text) // Validate has refused those that are malformed
	return matched || pattern == ""
}

// covers takes either line of a race, since the order of its accesses is chance.
func (s Suppression) covers(f session.Finding) bool {
	return matches(s.Kind, f.Kind) && matches(s.Kernel, f.Kernel) && matches(s.Name, f.Name) &&
		(s.isAt(f.Place) || f.Other != nil && s.isAt(f.Other.Place))
}

func (s Suppression) isAt(place session.Place) bool {
	if s.Line != 0 && s.Line != place.Line {
		return false
	}
	for _, file := range []string{place.File, place.Path} {
		for more := true; more; _, file, more = strings.Cut(file, "/") {
			if matches(strings.TrimPrefix(s.File, "./"), file) {
				return true
			}
		}
	}
	return false
}
