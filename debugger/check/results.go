package check

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"clscope/opencl/capture"
	"clscope/opencl/mirror"
	"clscope/session"
)

// Captures that nobody asked for are kept within these bounds, though the first is kept whatever its size.
const (
	maxKeptBytes = 1 << 30
	maxKeptFiles = 100
)

type replayKey struct {
	kernel  string
	verdict session.Verdict
	// Skipped dispatches are told apart by their reasons, of which the others have one each.
	reason string
}

// outcome is what one dispatch has shown.
type outcome struct {
	verdict  session.Verdict
	reason   string
	findings []session.Finding
	cost     *cost
	// lead tells the user what to try next.
	lead session.Notice
	// telling marks a verdict for which the capture is worth keeping.
	telling bool
	arithmetic
}

func skipped(cause error) outcome { return outcome{verdict: session.Skipped, reason: cause.Error()} }

// Results returns what has been found so far.
func (c *Checker) Results() session.Checks {
	c.mu.Lock()
	defer c.mu.Unlock()
	return session.Checks{Replays: slices.Clone(c.results.Replays), Findings: slices.Clone(c.results.Findings), Suppressed: slices.Clone(c.results.Suppressed)}
}

func keyOf(kernel string, o outcome) replayKey {
	if o.verdict == session.Skipped {
		return replayKey{kernel, o.verdict, o.reason}
	}
	return replayKey{kernel: kernel, verdict: o.verdict}
}

func (c *Checker) showsSomethingNew(kernel string, o outcome) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i, seen := c.replays[keyOf(kernel, o)]; o.telling && (!seen || c.results.Replays[i].Capture == "") {
		return true
	}
	return slices.ContainsFunc(o.findings, func(f session.Finding) bool {
		_, seen := c.findings[keyOfFinding(f)]
		return !seen && !c.isSuppressed(f)
	})
}

func (c *Checker) isSuppressed(f session.Finding) bool {
	return slices.ContainsFunc(c.options.Suppressions, func(s Suppression) bool { return s.covers(f) })
}

// keep returns the capture's path from the session's folder, or "" if it is not kept.
func (c *Checker) keep(file *capture.File, o outcome) string {
	fits := c.keptFiles == 0 || (c.keptFiles < maxKeptFiles && c.keptBytes+file.Size <= maxKeptBytes)
	if !c.options.keepsAll() && (!fits || !c.showsSomethingNew(file.Kernel, o)) {
		return ""
	}
	name := strings.Map(func(r rune) rune {
		if r == os.PathSeparator || r <= ' ' {
			return '_'
		}
		return r
	}, file.Kernel)
	path := filepath.Join(session.CapturesDir, fmt.Sprintf("%d-%.50s%s", file.Number, name, capture.Suffix))
	if err := file.Keep(c.host.Session.Path(path)); err != nil {
		c.host.Notify(session.Notice{Cause: fmt.Sprintf("The capture of dispatch %d cannot be kept: %v.", file.Number, err)})
		return ""
	}
	c.keptFiles, c.keptBytes = c.keptFiles+1, c.keptBytes+file.Size
	return path
}

// record counts an outcome, and tells of what is new in it.
func (c *Checker) record(kernel string, example session.Example, o outcome) {
	var news session.Checks
	c.mu.Lock()
	if i, seen := c.replays[keyOf(kernel, o)]; !seen {
		c.replays[keyOf(kernel, o)] = len(c.results.Replays)
		news.Replays = []session.Replay{{Kernel: kernel, Verdict: o.verdict, Count: 1, Reason: o.reason, Example: example}}
	} else if r := &c.results.Replays[i]; r.Capture == "" && example.Capture != "" {
		r.Count, r.Reason, r.Example = r.Count+1, o.reason, example
	} else {
		r.Count++
	}
	c.results.Replays = append(c.results.Replays, news.Replays...)
	news.Findings = c.addFindings(o.findings, example)
	c.mu.Unlock()
	if len(news.Replays)+len(news.Findings) > 0 {
		c.host.News(news)
	}
	if o.lead.Cause != "" {
		c.host.Notify(o.lead)
	}
}

func (c *Checker) recordFindings(findings []session.Finding, example session.Example) {
	c.mu.Lock()
	fresh := c.addFindings(findings, example)
	c.mu.Unlock()
	if len(fresh) > 0 {
		c.host.News(session.Checks{Findings: fresh})
	}
}

// addFindings returns those that are new, and not suppressed. The lock is held.
func (c *Checker) addFindings(findings []session.Finding, example session.Example) (fresh []session.Finding) {
	for _, f := range findings {
		key := keyOfFinding(f)
		if known, seen := c.findings[key]; seen {
			(*known.list)[known.index].Count += f.Count
			continue
		}
		list := &c.results.Suppressed
		if f.Example = example; !c.isSuppressed(f) {
			list, fresh = &c.results.Findings, append(fresh, f)
		}
		c.findings[key], *list = listed{list, len(*list)}, append(*list, f)
	}
	return fresh
}

// listed is where a finding is among the results.
type listed struct {
	list  *[]session.Finding
	index int
}

// Skipped implements mirror.Client.
func (c *Checker) Skipped(number uint64, kernel string, cause error) {
	c.record(kernel, session.Example{Dispatch: number}, skipped(cause))
	if errors.Is(cause, mirror.ErrUnknownBinary) {
		c.host.Notify(session.Notice{
			Cause:  "The program loads binaries whose source is unknown, so their kernels are not checked.",
			Remedy: "Run it with --refuse-binaries: most programs then build from source.",
		})
	}
}

// Unmet tells of each choice of the user's that no dispatch has met.
func (c *Checker) Unmet() (notices []session.Notice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.seen) == 0 {
		return []session.Notice{{Cause: "There was no dispatch to check."}}
	}
	for _, kernel := range c.options.Kernels {
		if !c.seen[kernel] {
			notices = append(notices, session.Notice{
				Cause:  fmt.Sprintf("No kernel named %q was dispatched.", kernel),
				Remedy: fmt.Sprintf("These were: %.1000s.", strings.Join(slices.Sorted(maps.Keys(c.seen)), ", ")),
			})
		}
	}
	if len(notices)+len(c.results.Replays) == 0 {
		notices = append(notices, session.Notice{Cause: fmt.Sprintf("None of the chosen dispatches took place; the last has the number %d.", c.lastNumber)})
	}
	return notices
}
