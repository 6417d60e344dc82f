package summary

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"clscope/session"
)

func checksNotices(dir session.Dir) []session.Notice {
	if _, err := dir.ReadChecks(); err != nil {
		return []session.Notice{{Cause: fmt.Sprintf("%s cannot be read: %v.", dir.Path(session.ChecksFile), err)}}
	}
	return nil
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

// FindingText reads like a compiler's error, with a note on where it happened.
func FindingText(dir session.Dir, f session.Finding) string {
	return Printable(fmt.Sprintf("%s\n%s:%d: note: first in kernel %s, work-item (%d, %d, %d), %s\n",
		f, f.File, f.Line, f.Kernel, f.WorkItem[0], f.WorkItem[1], f.WorkItem[2], exampleText(dir, f.Example)))
}

// ReplayText explains a verdict.
func ReplayText(dir session.Dir, r session.Replay) string {
	if r.Dispatch == 0 {
		return fmt.Sprintf("%s: %s: %s.", r.Kernel, r.Verdict, r.Reason)
	}
	return fmt.Sprintf("%s: %s: %s (%s).", r.Kernel, r.Verdict, r.Reason, exampleText(dir, r.Example))
}

// FindingsLine counts the findings and their repeats.
func FindingsLine(checks session.Checks) string {
	var count int64
	for _, f := range checks.Findings {
		count += f.Count
	}
	if count == 0 {
		return "No findings."
	}
	return fmt.Sprintf("%s, from %s.", plural(int64(len(checks.Findings)), "finding", "findings"), plural(count, "access", "accesses"))
}

func checksText(dir session.Dir) string {
	checks, _ := dir.ReadChecks() // Notices tells of that
	if len(checks.Replays) == 0 {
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
		fmt.Fprintf(&out, "%s%s:%d: note: %s in all\n", FindingText(dir, f), f.File, f.Line, plural(f.Count, "time", "times"))
	}
	return out.String() + FindingsLine(checks) + "\n"
}
