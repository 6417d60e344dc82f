package ui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/session"
	"clscope/ui/look"
)

// explorer lists the project's sessions and source files.
type explorer struct {
	window   *Window
	content  fyne.CanvasObject
	project  *widget.Button
	empty    look.Hint
	list     *widget.List
	actions  []*widget.Button
	sessions []session.Dir
	entries  []explorerEntry
	sources  *sourceList
	selected session.Dir
}

// explorerEntry is a session, or under it its crash report or what its check has found.
type explorerEntry struct {
	dir          session.Dir
	crash, check bool
}

func (e *explorer) open(entry explorerEntry) {
	switch {
	case entry.crash:
		e.window.showCrash(entry.dir)
	case entry.check:
		e.window.showCheck(entry.dir)
	default:
		e.window.openSession(string(entry.dir), false)
	}
}

// commands opens each session, report and source file that is listed.
func (e *explorer) commands() (all []command) {
	for _, entry := range e.entries {
		kind := "Session"
		if entry.crash {
			kind = "Crash report"
		} else if entry.check {
			kind = "Check results"
		}
		all = append(all, command{label: kind + ": " + entry.dir.Name(), run: func() { e.open(entry) }})
	}
	for row, path := range e.sources.paths {
		all = append(all, command{label: "Source: " + filepath.Base(path), run: func() { e.sources.view.OnActivated(row) }})
	}
	return all
}

// sessionRow is an entry of the list, which also answers the right button.
type sessionRow struct {
	widget.Label
	explorer *explorer
	explorerEntry
}

func (r *sessionRow) Tapped(*fyne.PointEvent) { r.explorer.open(r.explorerEntry) }

func (r *sessionRow) TappedSecondary(e *fyne.PointEvent) {
	w := r.explorer.window
	widget.ShowPopUpMenuAtPosition(fyne.NewMenu("",
		fyne.NewMenuItem("Open", func() { r.Tapped(nil) }),
		fyne.NewMenuItem("Open side by side", func() { w.openSession(string(r.dir), true) }),
		fyne.NewMenuItem("Export…", func() { w.askExportSession(r.dir, string(r.dir)) }),
		fyne.NewMenuItem("Rename…", func() { r.explorer.askRename(r.dir) }),
		fyne.NewMenuItem("Delete…", func() { r.explorer.askDelete(r.dir) }),
	), w.main.Canvas(), e.AbsolutePosition)
}

func newExplorer(w *Window) *explorer {
	e := &explorer{window: w, project: look.FlatButton("", theme.SettingsIcon(), w.showSettings), empty: look.NewHint("", true)}
	e.project.Alignment = widget.ButtonAlignLeading
	e.list = widget.NewList(
		func() int { return len(e.entries) },
		func() fyne.CanvasObject {
			row := &sessionRow{explorer: e}
			row.Truncation = fyne.TextTruncateEllipsis
			row.ExtendBaseWidget(row)
			return row
		},
		func(i widget.ListItemID, object fyne.CanvasObject) {
			if row, ok := object.(*sessionRow); ok {
				row.explorerEntry = e.entries[i]
				if row.Text, row.Importance = row.dir.Name(), widget.MediumImportance; row.crash {
					row.Text, row.Importance = "    Crash report", widget.DangerImportance
				} else if row.check {
					row.Text = "    Check results"
				}
				row.Refresh()
			}
		})
	e.list.HideSeparators = true
	e.list.OnSelected = func(i widget.ListItemID) {
		if e.entries[i] != (explorerEntry{dir: e.selected}) {
			e.open(e.entries[i])
		}
	}
	e.actions = []*widget.Button{
		look.FlatButton("Side by side", theme.GridIcon(), e.openBeside),
		look.FlatButton("Compare", theme.ListIcon(), e.compare),
		look.FlatButton("Rename", theme.DocumentCreateIcon(), func() { e.askRename(e.selected) }),
		look.FlatButton("Delete", theme.DeleteIcon(), func() { e.askDelete(e.selected) }),
	}
	actions := container.NewVBox(widget.NewSeparator())
	for _, button := range e.actions {
		button.Alignment = widget.ButtonAlignLeading
		actions.Add(button)
	}
	top := container.NewVBox(look.PaneTitle("PROJECT"), container.NewHScroll(e.project))
	e.sources = newSourceList(w)
	lists := above("sessions", 0.62, container.NewBorder(look.PaneTitle("SESSIONS"), actions, nil, nil, container.NewStack(e.list, e.empty.RichText)), e.sources.content)
	e.content = look.On(look.Panel, container.NewBorder(top, nil, nil, nil, lists))
	return e
}

// reload lists the sessions again.
func (e *explorer) reload() {
	if w := e.window; w.project != nil {
		var err error
		if e.sessions, err = w.app.Sessions(w.project); err != nil {
			w.status.say(w.app.Explain(err).Cause)
		}
		e.sources.reload()
	}
	e.entries = nil
	for _, dir := range e.sessions {
		if e.entries = append(e.entries, explorerEntry{dir: dir}); dir.HasCrash() {
			e.entries = append(e.entries, explorerEntry{dir: dir, crash: true})
		}
		if dir.HasChecks() {
			e.entries = append(e.entries, explorerEntry{dir: dir, check: true})
		}
	}
	e.list.Refresh()
	e.mark(e.selected)
}

// mark shows which session is in front.
func (e *explorer) mark(dir session.Dir) {
	e.selected = dir
	if i := slices.Index(e.entries, explorerEntry{dir: dir}); i >= 0 {
		e.list.Select(i)
	} else {
		e.list.UnselectAll()
	}
	e.update()
}

func (e *explorer) update() {
	p := e.window.project
	if look.Enable(e.project, p != nil); p == nil {
		e.project.SetText("No project")
		e.empty.Set("A project's runs are listed here.")
	} else {
		e.project.SetText(p.Name())
		e.empty.Set("None yet. Click Profile to record one.")
	}
	look.Show(e.empty.RichText, len(e.sessions) == 0)
	for _, button := range e.actions {
		look.Enable(button, slices.Contains(e.sessions, e.selected))
	}
}

// other returns the session that was shown before the selected one, or else the next in the list.
func (e *explorer) other() session.Dir {
	if previous := e.window.previousSession; previous != e.selected && e.window.documents.withKey(string(previous)) != nil {
		return previous
	}
	return e.sessions[(slices.Index(e.sessions, e.selected)+1)%len(e.sessions)]
}

func (e *explorer) openBeside() {
	chosen := e.selected
	e.window.openSession(string(e.other()), false)
	e.window.openSession(string(chosen), true)
}

// pair returns the selected session and the other, in the order in which they were recorded.
func (e *explorer) pair() (older, newer session.Dir, found bool) {
	if len(e.sessions) < 2 || !slices.Contains(e.sessions, e.selected) {
		return "", "", false
	} else if slices.Index(e.sessions, e.other()) < slices.Index(e.sessions, e.selected) {
		return e.selected, e.other(), true
	}
	return e.other(), e.selected, true
}

func (e *explorer) compare() {
	if older, newer, found := e.pair(); found {
		e.window.compare(string(older), string(newer))
	} else {
		e.window.askCompare()
	}
}

func (w *Window) closeReports(dir session.Dir) {
	w.documents.close(crashKey(dir))
	w.documents.close(checkKey(dir))
}

func (e *explorer) askRename(dir session.Dir) {
	w, name, problem := e.window, newEntry(""), newProblemLine()
	name.SetText(dir.Name())
	rename := func() bool {
		renamed, err := dir.Rename(strings.TrimSpace(name.Text))
		if err == nil && renamed != dir {
			w.closeReports(dir)
			wasOpen := w.documents.close(string(dir))
			if e.reload(); wasOpen {
				w.openSession(string(renamed), false)
			}
		}
		return problem.passes(w, err)
	}
	w.ask("Rename session", container.NewVBox(name, problem.Label), []*keyedEntry{name}, choice{label: "Cancel"}, choice{label: "Rename", try: rename})
}

func (e *explorer) askDelete(dir session.Dir) {
	w := e.window
	w.confirm("Delete session", fmt.Sprintf("Delete %s? This cannot be undone.", dir), "Delete", func() {
		if err := dir.Delete(); err != nil {
			w.fail("Cannot delete the session", err)
			return
		}
		w.closeReports(dir)
		if w.documents.close(string(dir)); len(w.documents.open) == 0 {
			w.showSettings()
		}
		e.reload()
	})
}
