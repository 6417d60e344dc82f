package session

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The names that a check adds to a session folder.
const (
	ChecksFile      = "checks.json"
	LineProfileFile = "line-profile.json"
	CapturesDir     = "captures"
	SourcesDir      = "sources"
)

// Verdict says how a replay compares with the device.
type Verdict string

// The verdicts. docs/check.md defines them.
const (
	Match          Verdict = "match"
	Close          Verdict = "close"
	OrderDependent Verdict = "order-dependent"
	Differs        Verdict = "differs"
	Unverified     Verdict = "unverified"
	Skipped        Verdict = "skipped"
)

// Checks is what the replays of a run have shown.
type Checks struct {
	Replays  []Replay  `json:"replays,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Suppressed are the findings that the project says are intended.
	Suppressed []Finding `json:"suppressed,omitempty"`
}

// Example is the first dispatch that an entry stands for.
type Example struct {
	Dispatch uint64 `json:"dispatch,omitempty"`
	// Capture is its file, from the session's folder, if that was kept.
	Capture string `json:"capture,omitempty"`
}

// Replay counts the dispatches of a kernel that got one verdict.
type Replay struct {
	Kernel  string  `json:"kernel"`
	Verdict Verdict `json:"verdict"`
	Count   int64   `json:"count"`
	Reason  string  `json:"reason"`
	Example
}

// Position is a line of a file.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Place is a line of a kernel, named as a compiler would name it for the user.
type Place struct {
	Position
	// Path is the user's own file, if there is one.
	Path string `json:"path,omitempty"`
	// Source is a copy of the file as it was compiled, from the session's folder.
	Source string `json:"source,omitempty"`
}

// Moment is a line as one work-item ran it.
type Moment struct {
	Place
	// Compiled is the line as the capture's debug information knows it.
	Compiled Position  `json:"compiled"`
	WorkItem [3]uint64 `json:"work_item"`
}

// Finding is one fault in a kernel, however often it happened. All but its count is of the first time.
type Finding struct {
	Kind   string `json:"kind"`
	Kernel string `json:"kernel"`
	Moment
	// Name is that of the argument or variable, if the fault concerns one.
	Name    string `json:"name,omitempty"`
	Count   int64  `json:"count"`
	Message string `json:"message"`
	// Other is the other access of a race, or where an uninitialised value came from.
	Other *Moment `json:"other,omitempty"`
	// Instant lets the kernel debugger find the first time again. Only the checks read it.
	Instant string `json:"instant,omitempty"`
	Example
}

// String reads like a compiler's error.
func (f Finding) String() string {
	return fmt.Sprintf("%s: error: %s [%s]", f.Position, f.Message, f.Kind)
}

// WriteChecks replaces the results of the checks atomically.
func (w *Writer) WriteChecks(checks Checks) error { return w.writeJSON(w.Dir.Path(ChecksFile), checks) }

// HasChecks reports whether the run was a check.
func (d Dir) HasChecks() bool { return exists(d.Path(ChecksFile)) || d.inAnyRank(Dir.HasChecks) }

// ReadChecks returns nothing for a run that checked nothing.
func (d Dir) ReadChecks() (checks Checks, err error) {
	if err = d.readOptional(ChecksFile, &checks); err == nil {
		err = d.addChecksOfRanks(&checks)
	}
	return checks, err
}

func (d Dir) readOptional(name string, value any) error {
	data, err := os.ReadFile(d.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", d.Path(name), err)
	}
	return nil
}

// KeepSource copies a kernel's file into the session, and returns its path from the session's folder.
func (d Dir) KeepSource(name, text string) (string, error) {
	sum := sha256.Sum256([]byte(text))
	path := filepath.Join(SourcesDir, fmt.Sprintf("%x-%.50s", sum[:6], strings.Trim(filepath.Base(name), "/")))
	if err := os.MkdirAll(d.Path(SourcesDir), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(d.Path(path), []byte(text), 0o600)
}

// Source reads the copy of a place's file.
func (d Dir) Source(place Place) (string, error) {
	if place.Source == "" {
		return "", fmt.Errorf("the program's source names %s, but does not hold it", place.File)
	}
	// A session may come from anyone, and must not lead out of its folder.
	file, err := os.OpenInRoot(string(d), place.Source)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	return string(text), err
}
