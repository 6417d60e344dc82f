package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// The names that a check adds to a session folder.
const (
	ChecksFile  = "checks.json"
	CapturesDir = "captures"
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

// Finding is one fault in a kernel, however often it happened.
type Finding struct {
	Kind     string    `json:"kind"`
	Kernel   string    `json:"kernel"`
	File     string    `json:"file"`
	Line     int       `json:"line"`
	WorkItem [3]uint64 `json:"work_item"`
	Count    int64     `json:"count"`
	Message  string    `json:"message"`
	Example
}

// String reads like a compiler's error.
func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: error: %s [%s]", f.File, f.Line, f.Message, f.Kind)
}

// WriteChecks replaces the results of the checks atomically.
func (w *Writer) WriteChecks(checks Checks) error { return w.writeJSON(w.Dir.Path(ChecksFile), checks) }

// ReadChecks returns nothing for a run that checked nothing.
func (d Dir) ReadChecks() (checks Checks, err error) {
	data, err := os.ReadFile(d.Path(ChecksFile))
	if errors.Is(err, fs.ErrNotExist) {
		return checks, nil
	} else if err == nil {
		err = json.Unmarshal(data, &checks)
	}
	return checks, err
}
