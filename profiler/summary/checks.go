package summary

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"clscope/profiler/source"
	"clscope/profiler/trace"
	"clscope/session"
)

func checksNotices(dir session.Dir) (notices []session.Notice) {
	_, checksErr := dir.ReadChecks()
	_, profileErr := dir.ReadLineProfile()
	for _, err := range []error{checksErr, profileErr} {
		if err != nil {
			notices = append(notices, session.Notice{Cause: err.Error() + ".", Remedy: "If the session was copied, copy it again."})
		}
	}
	return notices
}

// crashLead sends the user to the checks where a kernel may be what has crashed.
func crashLead(t *trace.Trace) []session.Notice {
	crashes, _ := t.Dir.Crashes() // crashNotices tells of that
	checks, _ := t.Dir.ReadChecks()
	if len(crashes) == 0 || len(crashes[0].Kernels) == 0 || len(checks.Replays) > 0 {
		return nil
	}
	kernels := crashes[0].Kernels
	return []session.Notice{{
		Cause: fmt.Sprintf("%s %s had not been seen to end. An access out of bounds in a kernel can crash its program, then or later.",
			english.PluralWord(len(kernels), "Kernel", ""), english.WordSeries(kernels, "and")),
		Remedy: "A check finds such faults, even in a kernel that kills its program: clscope check -- " + commandLine(t.Manifest),
	}}
}

// Replays returns the table of verdicts.
func Replays(checks session.Checks) Table {
	t := Table{Title: "Replays", Columns: []Column{{Name: "Kernel"}, {Name: "Verdict"}, {"Dispatches", "count"}}}
	for _, r := range checks.Replays {
		t.Rows = append(t.Rows, Row{Cells: []Cell{{Text: r.Kernel}, {Text: string(r.Verdict)}, {humanize.Comma(r.Count), float64(r.Count)}}})
	}
	return t
}

func exampleText(dir session.Dir, e session.Example) string {
	if e.Capture != "" {
		return fmt.Sprintf("dispatch %d, kept as %s", e.Dispatch, dir.Path(e.Capture))
	}
	return fmt.Sprintf("dispatch %d", e.Dispatch)
}

func workItem(m session.Moment) string {
	return fmt.Sprintf("(%d, %d, %d)", m.WorkItem[0], m.WorkItem[1], m.WorkItem[2])
}

// maxQuoted bounds a quoted line, as generated source can be all on one.
const maxQuoted = 160

func sourceLines(dir session.Dir, place session.Place) []string {
	text, _ := dir.Source(place) // what is said of the lines stands without them
	return strings.Split(source.Normalize(text), "\n")
}

// lineText returns a line without its indentation, or "".
func lineText(lines []string, line, limit int) string {
	if line < 1 || line > len(lines) {
		return ""
	}
	return fmt.Sprintf("%.*s", limit, strings.Join(strings.Fields(lines[line-1]), " "))
}

func quoted(dir session.Dir, place session.Place) string {
	if text := lineText(sourceLines(dir, place), place.Line, maxQuoted); text != "" {
		return fmt.Sprintf("%5d | %s\n", place.Line, text)
	}
	return ""
}

// FindingText reads like a compiler's error, with notes on where it happened.
func FindingText(dir session.Dir, f session.Finding) string {
	text := fmt.Sprintf("%s\n%s%s: note: first in kernel %s, work-item %s, %s\n",
		f, quoted(dir, f.Place), f.Position, f.Kernel, workItem(f.Moment), exampleText(dir, f.Example))
	if f.Path == "" && f.Source != "" {
		text += fmt.Sprintf("%s: note: that source is kept as %s\n", f.Position, dir.Path(f.Source))
	}
	if f.Other != nil {
		what := "the other access is here"
		if f.Kind == "uninitialized" {
			what = "the value comes from here"
		}
		text += fmt.Sprintf("%s: note: %s, in work-item %s\n", f.Other.Position, what, workItem(*f.Other))
		if f.Other.Position != f.Position {
			text += quoted(dir, f.Other.Place)
		}
	}
	return Printable(text)
}

// ReplayText explains a verdict.
func ReplayText(dir session.Dir, r session.Replay) string {
	if r.Dispatch == 0 {
		return fmt.Sprintf("%s: %s: %s.", r.Kernel, r.Verdict, r.Reason)
	}
	return fmt.Sprintf("%s: %s: %s (%s).", r.Kernel, r.Verdict, r.Reason, exampleText(dir, r.Example))
}

// FindingsLine counts the findings, and says what may hide others.
func FindingsLine(checks session.Checks) string {
	line, skipped := "No findings", int64(0)
	if len(checks.Findings) > 0 {
		line = plural(int64(len(checks.Findings)), "finding", "findings")
	}
	if len(checks.Suppressed) > 0 {
		line += fmt.Sprintf(", and %d that the project suppresses", len(checks.Suppressed))
	}
	for _, r := range checks.Replays {
		if r.Verdict == session.Skipped {
			skipped += r.Count
		}
	}
	if skipped > 0 {
		line += "; " + plural(skipped, "dispatch was", "dispatches were") + " skipped"
	}
	return line + "."
}

func checksText(dir session.Dir) string {
	checks, _ := dir.ReadChecks() // Notices tells of that
	if len(checks.Replays)+len(checks.Findings) == 0 {
		return ""
	}
	var out strings.Builder
	table := Replays(checks)
	fmt.Fprintf(&out, "\n%s\n%s\n", table.Title, table.Text(len(table.Rows)))
	for _, r := range checks.Replays {
		if r.Reason != "" {
			fmt.Fprintln(&out, ReplayText(dir, r))
		}
	}
	for _, f := range checks.Findings {
		fmt.Fprintf(&out, "%s%s: note: %s in all\n", FindingText(dir, f), f.Position, plural(f.Count, "time", "times"))
	}
	for _, f := range checks.Suppressed {
		fmt.Fprintf(&out, "%s: suppressed: %s [%s]\n", f.Position, f.Message, f.Kind)
	}
	return out.String() + FindingsLine(checks) + "\n" + LineProfileText(dir, false)
}
