package ui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"clscope/app"
	"clscope/debugger/host"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// childPage is how many members or elements are added at a time.
const childPage = 100

// variableTree shows values that open into their parts. Its rows are made anew at each stop and each click, from the
// set of open paths, so those stay open from stop to stop.
type variableTree struct {
	debug *debugging
	view  *lines.View
	// roots is called on the UI goroutine, and what it returns off it.
	roots func() func(*app.Debugger) []app.Variable
	rows  []variableRow
	open  map[string]int64 // how many children each path shows
	// texts are what the paths show at this stop, and before what they showed at the last.
	texts, before map[string]string
}

type variableRow struct {
	app.Variable
	path  string
	depth int
	// more is set for the row that stands for the children not shown so far. Its path is their parent's.
	more bool
}

func newVariableTree(d *debugging, roots func() func(*app.Debugger) []app.Variable) *variableTree {
	t := &variableTree{debug: d, view: lines.NewView(), roots: roots, open: map[string]int64{}, texts: map[string]string{}}
	t.view.OnClicked, t.view.OnActivated = t.toggle, t.toggle
	return t
}

func (t *variableTree) toggle(i int) {
	switch row := t.rows[i]; {
	case row.more || (row.Children > 0 && t.open[row.path] == 0):
		t.open[row.path] += childPage
	case row.Children > 0:
		delete(t.open, row.path)
	default:
		return
	}
	t.reload()
}

func (t *variableTree) nextStop() { t.before, t.texts = t.texts, map[string]string{} }

func (t *variableTree) reload() {
	roots, open, scope := t.roots(), maps.Clone(t.open), t.debug.thread.Frame.Function
	t.debug.ask(func(debugger *app.Debugger) func() {
		var rows []variableRow
		var add func(v app.Variable, path string, depth int)
		add = func(v app.Variable, path string, depth int) {
			if rows = append(rows, variableRow{v, path, depth, false}); open[path] == 0 || v.Children == 0 {
				return
			}
			children, _ := debugger.Children(v, 0, open[path]) // none once the program has ended
			for i, child := range children {
				add(child, fmt.Sprint(path, "/", i), depth+1)
			}
			if rest := v.Children - int64(len(children)); rest > 0 {
				rows = append(rows, variableRow{app.Variable{Name: fmt.Sprintf("… %d more", rest)}, path, depth + 1, true})
			}
		}
		for _, v := range roots(debugger) {
			add(v, scope+"/"+v.Name, 0)
		}
		return func() { t.show(rows) }
	})
}

func (t *variableTree) show(rows []variableRow) {
	t.rows = rows
	var shown []lines.Row
	for _, row := range rows {
		marker, colour := "  ", fyne.ThemeColorName("")
		if row.Children > 0 {
			marker = map[bool]string{false: "► ", true: "▼ "}[t.open[row.path] > 0]
		}
		name := strings.Repeat("  ", row.depth) + marker + row.Name
		if row.more {
			shown = append(shown, lines.TextRow(name, theme.ColorNameHyperlink))
			continue
		}
		if before, seen := t.before[row.path]; strings.HasPrefix(row.Text, "<") {
			colour = look.Muted
		} else if seen && before != row.Text {
			colour = theme.ColorNameError
		}
		t.texts[row.path] = row.Text
		line := lines.Columns{{Width: max(10, len([]rune(name)))}, {Width: len([]rune(row.Text))}, {}}.Row(name, row.Text, row.Type)
		line.Spans[0].Colour, line.Spans[1].Colour, line.Spans[2].Colour = look.Builtin, colour, theme.ColorNameDisabled
		line.Copy = strings.Repeat("  ", row.depth) + row.Name + " = " + row.Text + "\n"
		shown = append(shown, line)
	}
	t.view.SetRows(shown)
}

// root returns the variable that a row is, or is a part of, and its index among those.
func (t *variableTree) root(row int) (v app.Variable, index int) {
	index = -1
	for _, r := range t.rows[:row+1] {
		if r.depth == 0 {
			v, index = r.Variable, index+1
		}
	}
	return v, index
}

func (d *debugging) makeVariableTrees() {
	d.variables, d.watched = newVariableTree(d, d.frameVariables), newVariableTree(d, d.watchValues)
	d.variables.view.Menu = func(row int) []*fyne.MenuItem {
		v, _ := d.variables.root(row)
		return append(d.valueMenu(v.Name), fyne.NewMenuItem("Watch "+v.Name, func() { d.addWatch(v.Name) }))
	}
	remove := func(row int) {
		if _, i := d.watched.root(row); i < len(d.watches) {
			d.setWatches(slices.Delete(slices.Clone(d.watches), i, i+1))
		}
	}
	d.watched.view.Menu = func(row int) []*fyne.MenuItem {
		v, _ := d.watched.root(row)
		return append(d.valueMenu(v.Name), fyne.NewMenuItem("Remove", func() { remove(row) }))
	}
	d.watched.view.OnKey = func(key fyne.KeyName, row int) {
		if key == fyne.KeyDelete {
			remove(row)
		}
	}
	d.newWatch = newEntry("Add a watch: a[i], *p@8, n,x")
	d.newWatch.OnSubmitted = func(text string) {
		d.newWatch.SetText("")
		d.addWatch(strings.TrimSpace(text))
	}
}

func (d *debugging) valueMenu(expression string) []*fyne.MenuItem {
	var items []*fyne.MenuItem
	if d.thread.Frame.Kernel {
		items = append(items, fyne.NewMenuItem("Show in all work-items", func() { d.lanes.show(expression) }), fyne.NewMenuItem("Who wrote this", func() {
			d.jump(func(debugger *app.Debugger) (app.Stop, error) { return debugger.WhoWrote(expression) })
		}))
	}
	return append(items,
		fyne.NewMenuItem("Show memory", func() { d.showMemory(expression) }),
		fyne.NewMenuItem("Stop when it changes", func() {
			d.change(func(debugger *app.Debugger) error {
				_, err := debugger.AddBreakpoint(app.Breakpoint{Breakpoint: host.Breakpoint{Location: expression, Watch: true}})
				return err
			})
		}),
	)
}

// showMemory opens a buffer in the viewer, and anything else in the pane for memory.
func (d *debugging) showMemory(expression string) {
	d.ask(func(debugger *app.Debugger) func() {
		if b, err := debugger.Buffer(expression); err == nil {
			return func() { d.showBuffer(b.Name, "") }
		}
		return func() { d.memory.show(expression) }
	})
}

func (d *debugging) focusWatch() {
	d.window.arrange(true)
	d.right.SelectIndex(0)
	d.newWatch.focus()
}

func (d *debugging) addWatch(expression string) {
	if expression != "" && !slices.Contains(d.watches, expression) {
		d.setWatches(append(slices.Clip(d.watches), expression))
	}
}

func (d *debugging) setWatches(watches []string) {
	d.watches = watches
	d.watched.reload()
	d.save()
}

func (d *debugging) frameVariables() func(*app.Debugger) []app.Variable {
	if d.variables.view.Empty = "The frame has no variables."; d.state != stopped {
		d.variables.view.Empty = notStopped
		return func(*app.Debugger) []app.Variable { return nil }
	}
	return func(debugger *app.Debugger) []app.Variable {
		all, _ := debugger.Variables() // none once the program has gone on
		arguments := slices.DeleteFunc(slices.Clone(all), func(v app.Variable) bool { return !v.IsArgument })
		return append(arguments, slices.DeleteFunc(all, func(v app.Variable) bool { return v.IsArgument })...)
	}
}

// cutRadix takes a comma and a format's letter off the end of an expression.
func cutRadix(text string) (expression string, radix byte) {
	if n := len(text); n > 2 && text[n-2] == ',' {
		return text[:n-2], text[n-1]
	}
	return text, 0
}

func (d *debugging) watchValues() func(*app.Debugger) []app.Variable {
	watches, evaluates := d.watches, d.state == stopped
	return func(debugger *app.Debugger) (values []app.Variable) {
		for _, watch := range watches {
			var v app.Variable
			if evaluates {
				var err error
				if v, err = debugger.Evaluate(cutRadix(watch)); err != nil {
					v.Text = "<" + err.Error() + ">"
				}
			}
			v.Name = watch
			values = append(values, v)
		}
		return values
	}
}
