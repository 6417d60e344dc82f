package ui

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/debugger/host"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

func (d *debugging) makeBreakpointList() {
	list := lines.NewView()
	d.breakpointList, list.Empty = list, "Click beside a line, or press Ctrl+B."
	flip := func(row int) {
		id := d.breakpoints[row].ID
		d.change(func(debugger *app.Debugger) error {
			return debugger.ChangeBreakpoint(id, func(b *app.Breakpoint) { b.Disabled = !b.Disabled })
		})
	}
	remove := func(row int) {
		id := d.breakpoints[row].ID
		d.change(func(debugger *app.Debugger) error { return debugger.DeleteBreakpoint(id) })
	}
	list.OnActivated = func(row int) { d.askBreakpoint(d.breakpoints[row]) }
	list.OnPressed = func(row, column int) bool {
		if column < 2 {
			flip(row)
		}
		return column < 2
	}
	list.OnClicked = func(row int) {
		if b := d.breakpoints[row]; len(b.Places) > 0 && b.Places[0].File != "" {
			d.window.showFrame(session.Frame{File: b.Places[0].File, Line: b.Places[0].Line})
		} else if file, line := b.Line(); line > 0 {
			d.window.showFrame(session.Frame{File: file, Line: line})
		}
	}
	list.OnKey = func(key fyne.KeyName, row int) {
		if action := map[fyne.KeyName]func(int){fyne.KeyDelete: remove, fyne.KeySpace: flip}[key]; action != nil {
			action(row)
		}
	}
	list.Menu = func(row int) []*fyne.MenuItem {
		return []*fyne.MenuItem{
			fyne.NewMenuItem("Edit…", func() { list.OnActivated(row) }), fyne.NewMenuItem("Enable or disable", func() { flip(row) }),
			fyne.NewMenuItem("Delete", func() { remove(row) }),
		}
	}
}

func (d *debugging) breaksOnErrors() bool {
	return slices.ContainsFunc(d.breakpoints, func(b app.Breakpoint) bool { return b.Location == host.OnErrors })
}

func breakpointName(b app.Breakpoint) string {
	if file, line := b.Line(); line > 0 {
		return fmt.Sprintf("%s:%d", filepath.Base(file), line)
	} else if b.Watch {
		return "changes of " + b.Location
	}
	return b.Location
}

func (d *debugging) setBreakpoints(breakpoints []app.Breakpoint) {
	before := d.breaksOnErrors()
	if d.breakpoints = breakpoints; d.breaksOnErrors() != before {
		d.window.setMenu()
	}
	var rows []lines.Row
	for _, b := range breakpoints {
		row := lines.TextRow("  "+breakpointName(b)+b.Remarks(), "")
		row.Spans = append(row.Spans, breakpointMark(b))
		rows = append(rows, row)
	}
	d.breakpointList.SetRows(rows)
	d.refreshSources()
}

// change edits the breakpoints, and saves them in the project.
func (d *debugging) change(edit func(*app.Debugger) error) {
	d.ask(func(debugger *app.Debugger) func() {
		err, breakpoints := edit(debugger), debugger.Breakpoints()
		return func() {
			if err != nil {
				d.window.fail("Cannot set the breakpoint", err)
			} else if debugger == d.debugger {
				d.setBreakpoints(breakpoints)
				d.save()
			}
		}
	})
}

// toggle deletes the breakpoint that matches, or else adds one at the location.
func (d *debugging) toggle(matches func(app.Breakpoint) bool, location string) {
	d.change(func(debugger *app.Debugger) (err error) {
		breakpoints := debugger.Breakpoints()
		if i := slices.IndexFunc(breakpoints, matches); i >= 0 {
			return debugger.DeleteBreakpoint(breakpoints[i].ID)
		}
		_, err = debugger.AddBreakpoint(app.Breakpoint{Breakpoint: host.Breakpoint{Location: location}})
		return err
	})
}

// askBreakpoint edits a breakpoint, or adds one if that has no ID.
func (d *debugging) askBreakpoint(b app.Breakpoint) {
	w, problem := d.window, newProblemLine()
	location, condition, skip := newEntry("blur.cl:12, a function or a kernel, clFinish or clEnqueue*"), newEntry("Always, or such as: i == 3, get_global_id(0) == 27, $dispatch == 5"), newEntry("0")
	location.SetText(b.Location)
	if condition.SetText(b.Condition); b.Skip > 0 {
		skip.SetText(fmt.Sprint(b.Skip))
	}
	read := func() bool {
		var err error
		b.Location, b.Condition = strings.TrimSpace(location.Text), strings.TrimSpace(condition.Text)
		if b.Skip, err = strconv.Atoi("0" + strings.TrimSpace(skip.Text)); err != nil {
			return problem.passes(w, errors.New("the hits to skip must be a number"))
		}
		return problem.passes(w, host.CheckBreakpoint(b.Breakpoint))
	}
	form := widget.NewForm(widget.NewFormItem("Stop at", location), widget.NewFormItem("Condition", condition), widget.NewFormItem("Hits to skip", skip))
	w.ask("Breakpoint", container.NewVBox(form, problem.Label), []*keyedEntry{location, condition, skip}, choice{label: "Cancel"}, choice{label: "Set", try: read, then: func() {
		w.arrange(true)
		d.bringUp(d.left, d.breakpointList)
		d.change(func(debugger *app.Debugger) (err error) {
			if b.ID != 0 {
				return debugger.ChangeBreakpoint(b.ID, func(old *app.Breakpoint) { old.Breakpoint = b.Breakpoint })
			}
			_, err = debugger.AddBreakpoint(b)
			return err
		})
	}})
	if b.Location != "" {
		look.Focus(condition)
	}
}
