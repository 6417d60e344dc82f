package summary

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"clscope/session"
)

// Section is a titled part of a crash report.
type Section struct {
	Title string
	Lines []Line
}

// Line is a line of a crash report. Its name may be empty.
type Line struct {
	session.Fact
	// Frame is set for a line of a stack.
	Frame *session.Frame
}

func crashNotices(dir session.Dir) (notices []session.Notice) {
	crashes, err := dir.Crashes()
	for _, crash := range crashes {
		notices = append(notices, session.Notice{Cause: crash.Summary, Remedy: "The whole report: clscope crash " + shellquote.Join(string(dir))})
	}
	if err != nil {
		notices = append(notices, session.Notice{Cause: fmt.Sprintf("The crash report %v.", err), Remedy: "If the session was copied, copy it again."})
	}
	return notices
}

func factLines(facts ...session.Fact) (lines []Line) {
	for _, fact := range facts {
		if fact.Value != "" {
			lines = append(lines, Line{Fact: fact})
		}
	}
	return lines
}

func plainLines(texts []string) (lines []Line) {
	for _, text := range texts {
		lines = append(lines, Line{Fact: session.Fact{Value: text}})
	}
	return lines
}

// StackLines returns a line for each frame, and one for any stretch that is left out.
func StackLines(frames []session.Frame) (lines []Line) {
	for i, frame := range frames {
		if i > 0 && frame.Level > frames[i-1].Level+1 {
			lines = append(lines, Line{Fact: session.Fact{Name: "...", Value: plural(int64(frame.Level-frames[i-1].Level-1), "frame", "frames") + " left out"}})
		}
		lines = append(lines, Line{session.Fact{Name: fmt.Sprint("#", frame.Level), Value: frame.String()}, &frame})
	}
	return lines
}

func threadSections(thread session.CrashThread, role string) []Section {
	title := fmt.Sprintf("Thread %d (%s)%s", thread.ID, thread.Name, role)
	stack := StackLines(thread.Frames)
	for i, line := range stack {
		// Whoever reads a report elsewhere needs that to look the frame up.
		if f := line.Frame; f != nil && f.File == "" && f.BuildID != "" && !f.OpenCL && !f.Inlined {
			stack[i].Value += " (build id " + f.BuildID + ")"
		}
	}
	return []Section{{title, stack}, {fmt.Sprintf("In flight on thread %d: %s", thread.ID, thread.Call), factLines(thread.Arguments...)}}
}

// CrashSections lays a report out, with what matters most first. The sentence on top is not among them.
func CrashSections(m session.Manifest, c session.Crash) []Section {
	fact := func(name, value string) session.Fact { return session.Fact{Name: name, Value: value} }
	all := []Section{{"Crash", factLines(
		fact("Signal", c.Signal), fact("Cause", c.Cause), fact("Fault address", c.FaultAddress), fact("No stacks", c.NoStacks),
		fact("Process", fmt.Sprint(c.PID, " ", c.Executable)), fact("Command", commandLine(m)), fact("Started", m.Started.Format(time.RFC3339)))}}
	if len(c.Threads) > 0 {
		role := ", which crashed"
		if c.NoStacks != "" {
			role = ""
		}
		all = append(all, threadSections(c.Threads[0], role)...)
	}
	system := factLines(c.System...)
	for _, variable := range environment(m) {
		system = append(system, factLines(fact("Environment", variable))...)
	}
	system = append(system, factLines(fact("Also set", strings.Join(m.Variables, ", ")))...)
	all = append(all, Section{"Commands not seen to end", plainLines(c.Running)}, Section{"Last calls", plainLines(c.LastCalls)}, Section{"System", system})
	if b := c.Build; b != nil {
		all = append(all, Section{"Build options", plainLines(strings.Split(b.Options, "\n"))},
			Section{"Source being built", plainLines(strings.Split(strings.TrimRight(b.Source, "\n"), "\n"))})
	}
	for _, thread := range c.Threads[min(1, len(c.Threads)):] {
		all = append(all, threadSections(thread, "")...)
	}
	return slices.DeleteFunc(all, func(s Section) bool { return len(s.Lines) == 0 || s.Lines[0] == Line{} && len(s.Lines) == 1 })
}

// CrashText returns the reports as one text, for a bug tracker.
func CrashText(m session.Manifest, crashes []session.Crash) string {
	var reports []string
	for _, crash := range crashes {
		var out strings.Builder
		out.WriteString(crash.Summary + "\n")
		for _, section := range CrashSections(m, crash) {
			width := 0
			for _, line := range section.Lines {
				if line.Name != "" {
					width = max(width, len(line.Name)+2)
				}
			}
			out.WriteString("\n" + section.Title + "\n")
			for _, line := range section.Lines {
				fmt.Fprintf(&out, "  %-*s%s\n", width, line.Name, line.Value)
			}
		}
		reports = append(reports, out.String())
	}
	return Printable(strings.Join(reports, "\n"))
}
