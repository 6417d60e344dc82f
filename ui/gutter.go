package ui

import (
	"fmt"
	"regexp"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"clscope/app"
	"clscope/debugger/host"
	"clscope/debugger/symbols"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// addDebugging gives the view of a file its breakpoints, its current line and its values under the pointer.
func (s *sourceView) addDebugging(doc *document) {
	w, d := s.window, s.window.debug
	location := func(row int) string { return fmt.Sprintf("%s:%d", s.source.Path, row+1) }
	toggle := func(row int) { d.toggle(func(b app.Breakpoint) bool { return s.lineOf(b) == row+1 }, location(row)) }
	runTo := func(row int) { d.move(host.Move{Way: host.RunTo, Location: location(row)}) }
	runBackTo := func(row int) { d.move(host.Move{Way: host.RunTo, Location: location(row), Backward: true}) }
	atCursor := func(action func(row int)) func() {
		return func() {
			if row := s.view.Selected(); row >= 0 {
				action(row)
			}
		}
	}
	doc.toggleBreakpoint, doc.runToCursor, doc.shown = atCursor(toggle), atCursor(runTo), func() { w.arrange(true) }
	doc.runBackToCursor = atCursor(runBackTo)
	s.view.OnHover = s.hover
	s.view.OnPressed = func(row, column int) bool {
		inGutter := column < s.textColumn()-1
		if w.documents.activate(doc); inGutter {
			toggle(row)
		}
		return inGutter
	}
	s.view.Menu = func(row int) []*fyne.MenuItem {
		edited := app.Breakpoint{Breakpoint: host.Breakpoint{Location: location(row)}}
		if i := slices.IndexFunc(d.breakpoints, func(b app.Breakpoint) bool { return s.lineOf(b) == row+1 }); i >= 0 {
			edited = d.breakpoints[i]
		}
		items := []*fyne.MenuItem{
			fyne.NewMenuItem("Toggle breakpoint", func() { toggle(row) }), fyne.NewMenuItem("Condition and hit count…", func() { d.askBreakpoint(edited) }),
			fyne.NewMenuItem("Run to here", func() { runTo(row) }),
		}
		if d.state == stopped && d.kernelBar.content.Visible() {
			items = append(items, fyne.NewMenuItem("Run back to here", func() { runBackTo(row) }), fyne.NewMenuItem("Edit and re-run", d.editKernel))
		}
		return items
	}
}

// lineOf returns the line of this file on which a breakpoint stops, or 0.
func (s *sourceView) lineOf(b app.Breakpoint) int {
	for _, place := range b.Places {
		if place.Line > 0 && symbols.NamesFile(s.source.Path, place.File) {
			return place.Line
		}
	}
	if file, line := b.Line(); line > 0 && len(b.Places) == 0 && symbols.NamesFile(file, s.source.Path) {
		return line
	}
	return 0
}

// breakpointMark is hollow for a breakpoint that cannot stop the program as things stand.
func breakpointMark(b app.Breakpoint) lines.Span {
	mark := lines.Span{Text: "●", Colour: theme.ColorNameError}
	if b.Disabled || b.Pending != "" {
		mark.Text = "○"
	}
	if b.Condition != "" || b.Skip > 0 {
		mark.Colour = theme.ColorNameWarning
	}
	return mark
}

func (s *sourceView) isCurrent() bool {
	d := s.window.debug
	return d.state == stopped && d.file == s.source.Path
}

func (s *sourceView) mark(rows []lines.Row, firstLine int) {
	d := s.window.debug
	rowOf := func(line int) *lines.Row {
		if line >= firstLine && line < firstLine+len(rows) {
			return &rows[line-firstLine]
		}
		return &lines.Row{}
	}
	for _, b := range d.breakpoints {
		row := rowOf(s.lineOf(b))
		row.Spans = append(row.Spans, breakpointMark(b))
	}
	if frame := d.thread.Frame; s.isCurrent() {
		row := rowOf(frame.Line)
		if row.Background = look.Current; slices.ContainsFunc(d.frames[:slices.Index(d.frames, frame)], host.IsUsers) {
			row.Background = look.Caller
		}
		row.Spans = append(row.Spans, lines.Span{Text: "►", Column: 2, Colour: theme.ColorNameWarning})
	}
}

var (
	// path is a name with what leads to it, as in a.b[i]->c.
	path      = regexp.MustCompile(`(?:[\pL_]\w*(?:\[[\w +*-]*\])*(?:\.|->|::))*[\pL_]\w*$`)
	nameStart = regexp.MustCompile(`^\w+`)
)

func expressionAt(line string, column int) string {
	characters := []rune(lines.ExpandTabs(line, 0))
	if column < 0 || column >= len(characters) || !nameStart.MatchString(string(characters[column])) {
		return ""
	}
	return path.FindString(string(characters[:column]) + nameStart.FindString(string(characters[column:])))
}

func (s *sourceView) hover(row, column int) {
	expression := ""
	if row >= 0 && s.isCurrent() {
		expression = expressionAt(s.text[row], column-s.textColumn())
	}
	if expression == s.hovered {
		return
	}
	s.hovered = expression
	if s.view.SetTip(""); expression != "" {
		s.window.debug.ask(func(debugger *app.Debugger) func() {
			v, err := debugger.Evaluate(expression, 0)
			return func() {
				if err == nil && s.hovered == expression && s.isCurrent() {
					s.view.SetTip(fmt.Sprintf("%s %s = %s", v.Type, expression, v.Text))
				}
			}
		})
	}
}
