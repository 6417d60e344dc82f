package ui

import (
	"context"
	"path/filepath"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"clscope/app/project"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// sourceList lists the project's kernel files, and those that its executable was built from.
type sourceList struct {
	window  *Window
	content fyne.CanvasObject
	view    *lines.View
	empty   look.Hint
	paths   []string
	reading latest
}

func newSourceList(w *Window) *sourceList {
	s := &sourceList{window: w, view: lines.NewView(), empty: look.NewHint("A project's source files are listed here.", true)}
	s.view.OnClicked = func(row int) { w.showFrame(session.Frame{File: s.paths[row]}) }
	s.view.OnActivated = s.view.OnClicked
	s.content = container.NewBorder(look.PaneTitle("SOURCE FILES"), nil, nil, nil, container.NewStack(s.view, s.empty.RichText))
	return s
}

func (s *sourceList) reload() {
	target := s.window.target()
	s.reading.start(func(context.Context) func() {
		paths := append(s.window.app.KernelSources(target), s.window.app.HostSources(target)...)
		var names []string
		for i, path := range paths {
			name := filepath.Base(path)
			if (i > 0 && filepath.Base(paths[i-1]) == name) || (i+1 < len(paths) && filepath.Base(paths[i+1]) == name) {
				name += " in " + filepath.Base(filepath.Dir(path))
			}
			names = append(names, name)
		}
		return func() {
			s.paths = paths
			s.view.SetText(names)
			s.empty.Set("None found. Build with -g, or open one with Ctrl+L.")
			look.Show(s.empty.RichText, len(paths) == 0)
		}
	})
}

func (w *Window) askSource() {
	path := newEntry("A kernel file, or one of the host program")
	typed := func() string {
		file, _ := filepath.Abs(project.Resolve(w.target().Base, w.typedPath(path.Text))) // a bad path is explained in its tab
		return file
	}
	w.ask("Open source file", withButtons(path, w.browse("", false, typed, path.SetText)), []*keyedEntry{path}, choice{label: "Cancel"}, choice{
		label: "Open", try: func() bool { return w.typedPath(path.Text) != "" }, then: func() { w.showFrame(session.Frame{File: typed()}) },
	})
}
