package shell

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"clscope/app"
	"clscope/debugger/expr"
	"clscope/debugger/host"
	"clscope/debugger/symbols"
	"clscope/profiler/summary"
	"clscope/session"
)

const (
	listLength     = 10
	callsListed    = 20
	objectsPerKind = 50
)

func (s *Shell) sourceLines(file string) ([]string, error) {
	source := app.HostSource(symbols.Location{File: s.Target.FindSource(file)})
	if text, edited := s.debugger.EditedSource(file); edited {
		source.Text = text
	}
	if source.Text == "" {
		return nil, errors.New(source.Origin)
	}
	return strings.Split(strings.TrimSuffix(source.Text, "\n"), "\n"), nil
}

func (s *Shell) showLine(frame session.Frame) {
	if frame.File == "" {
		return
	}
	s.listed = symbols.Location{File: frame.File, Line: frame.Line - listLength/2}
	if lines, _ := s.sourceLines(frame.File); frame.Line > 0 && frame.Line <= len(lines) { // list says why there is no source
		s.answer("%d\t%s", frame.Line, lines[frame.Line-1])
	}
}

func (s *Shell) list(argument string) error {
	length := listLength
	start, end, isRange := strings.Cut(argument, ",")
	if start != "" || s.listed.File == "" {
		location, err := s.complete(cmp.Or(strings.TrimSpace(start), "main"))
		if err != nil {
			return err
		} else if s.listed, err = s.place(location); err != nil {
			return err
		}
		if !isRange {
			s.listed.Line -= listLength / 2
		}
	}
	first := max(1, s.listed.Line)
	if isRange {
		last, err := number(end, first+listLength-1)
		if length = last - first + 1; err != nil {
			return err
		}
	}
	lines, err := s.sourceLines(s.listed.File)
	if err == nil && first > len(lines) {
		err = fmt.Errorf("%s has only %d lines", s.listed.File, len(lines))
	}
	for s.listed.Line = first; s.listed.Line < first+length && s.listed.Line <= len(lines); s.listed.Line++ {
		s.answer("%d\t%s", s.listed.Line, lines[s.listed.Line-1])
	}
	return err
}

// place finds a location's file, and keeps its line even where that has no code.
func (s *Shell) place(location string) (symbols.Location, error) {
	l, err := host.ParseLocation(location)
	if err != nil {
		return s.listed, err
	} else if l.Line > 0 {
		location = l.File + ":1"
	}
	found, err := s.debugger.Find(s.Target, location)
	if err == nil && found.File == "" {
		err = fmt.Errorf("%s has no source lines", location)
	}
	found.Line = cmp.Or(l.Line, found.Line)
	return found, err
}

func (s *Shell) backtrace(argument string) error {
	_, frames, err := s.debugger.Stack()
	if err != nil {
		return err
	}
	count, err := number(argument, len(frames))
	for _, line := range summary.StackLines(frames[:min(count, len(frames))]) {
		s.answer("%-3s %s", line.Name, line.Value)
	}
	return err
}

func (s *Shell) showFrame(err error) error {
	thread, _, stackErr := s.debugger.Stack()
	if err = cmp.Or(err, stackErr); err == nil {
		s.answer("#%-2d %s", thread.Frame.Level, thread.Frame)
		s.showLine(thread.Frame)
	}
	return err
}

func (s *Shell) frame(argument string) error {
	if argument == "" {
		return s.showFrame(nil)
	}
	level, err := number(argument, -1)
	if err == nil {
		err = s.debugger.SelectFrame(level)
	}
	return s.showFrame(err)
}

func climb(direction int) func(*Shell, string) error {
	return func(s *Shell, argument string) error {
		count, countErr := number(argument, 1)
		thread, frames, err := s.debugger.Stack()
		if err = cmp.Or(countErr, err); err != nil {
			return err
		}
		from := slices.Index(frames, thread.Frame)
		to := max(0, min(from+direction*min(count, len(frames)), len(frames)-1))
		if to == from && count > 0 {
			return errors.New("the stack ends here")
		}
		return s.showFrame(s.debugger.SelectFrame(frames[to].Level))
	}
}

func (s *Shell) thread(argument string) error {
	if command, all := strings.CutPrefix(argument, "apply all "); all {
		return s.inEachThread(command)
	} else if argument != "" {
		n, err := number(argument, -1)
		if err = cmp.Or(err, s.debugger.SelectThread(n)); err != nil {
			return err
		}
	}
	thread, _, err := s.debugger.Stack()
	if err == nil {
		s.answer("%s", threadTitle(thread))
	}
	return s.showFrame(err)
}

func threadTitle(t host.Thread) string {
	return fmt.Sprintf("Thread %d (%s, id %d)", t.Number, t.Name, t.ID)
}

func (s *Shell) inEachThread(command string) error {
	selected, _, _ := s.debugger.Stack() // Threads fails likewise
	threads, err := s.debugger.Threads()
	for _, thread := range threads {
		s.answer("\n%s", threadTitle(thread))
		if err = s.debugger.SelectThread(thread.Number); err == nil {
			err = s.execute(command)
		}
		if err != nil {
			break
		}
	}
	return cmp.Or(err, s.debugger.SelectThread(selected.Number), s.debugger.SelectFrame(selected.Frame.Level))
}

func (s *Shell) listThreads(string) error {
	selected, _, _ := s.debugger.Stack() // Threads fails likewise
	threads, err := s.debugger.Threads()
	for _, thread := range threads {
		mark := " "
		if thread.ID == selected.ID {
			mark = "*"
		}
		s.answer("%s %s  %s", mark, threadTitle(thread), thread.Frame)
	}
	return err
}

func variables(arguments bool) func(*Shell, string) error {
	return func(s *Shell, _ string) error {
		all, err := s.debugger.Variables()
		all = slices.DeleteFunc(all, func(v app.Variable) bool { return v.IsArgument != arguments })
		for _, v := range all {
			s.answer("%s = %s", v.Name, v.Text)
		}
		if err == nil && len(all) == 0 {
			s.answer("None that the debug information tells of.")
		}
		return err
	}
}

// cutFormat takes the letters after a slash off the start of an argument.
func cutFormat(argument string) (letters, expression string) {
	if rest, given := strings.CutPrefix(argument, "/"); given {
		letters, argument, _ = strings.Cut(rest, " ")
	}
	return letters, strings.TrimSpace(argument)
}

func (s *Shell) print(argument string) error {
	letters, expression := cutFormat(argument)
	if len(letters) > 1 || strings.Trim(letters, expr.Radixes) != "" {
		return fmt.Errorf("print takes one of the formats %s, not %q", expr.Radixes, letters)
	}
	v, err := s.debugger.Evaluate(expression, (letters + "\x00")[0])
	if err == nil {
		s.answer("%s = %s", expression, v.Text)
	}
	return err
}

func (s *Shell) whatis(expression string) error {
	v, err := s.debugger.Evaluate(expression, 0)
	if err == nil {
		s.answer("type = %s", v.Type)
	}
	return err
}

func (s *Shell) listCalls(argument string) error {
	count, err := number(argument, callsListed)
	if err != nil {
		return err
	}
	lines, err := s.debugger.LastCalls(count)
	for _, line := range lines {
		s.answer("%s", line)
	}
	if err == nil && len(lines) == 0 {
		s.answer("No calls so far.")
	}
	return err
}

func (s *Shell) listObjects(name string) error {
	all, err := s.debugger.Objects()
	if err != nil {
		return err
	}
	var shown []app.Object
	perKind := map[string]int{}
	for _, o := range all {
		if name == "" || strings.HasPrefix(o.Name+" ", strings.TrimSuffix(name, "s")+" ") {
			if perKind[o.Kind.String()]++; perKind[o.Kind.String()] <= objectsPerKind {
				shown = append(shown, o)
			}
		}
	}
	described, err := s.debugger.DescribeObjects(shown)
	for i, details := range described {
		s.answer("%s at %#x, created at %s", details.Title, shown[i].Handle, details.Creator.Text)
		for _, section := range details.Sections {
			var fields []string
			for _, field := range section.Fields {
				fields = append(fields, field.Name+": "+field.Value)
			}
			s.answer("    %s", strings.TrimPrefix(section.Title+": ", "Object: ")+strings.Join(fields, "; "))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(perKind)) {
		if perKind[kind] > objectsPerKind {
			s.answer("%d more of the kind %s; name one to see it.", perKind[kind]-objectsPerKind, kind)
		}
	}
	if len(shown) == 0 {
		s.answer("No such objects.")
	}
	return err
}
