package ui

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/app/project"
	"clscope/profiler/export"
	"clscope/session"
)

// inBackground shows the progress of work in the status bar, with a button to stop it.
func (w *Window) inBackground(text string, work func(ctx context.Context, progress func(float64)) (then func())) {
	var running latest
	var progress *task
	progress = w.status.begin(text, func() {
		running.stop()
		progress.end()
	})
	running.start(func(ctx context.Context) func() {
		then := work(ctx, coalesced(progress.advance))
		return func() {
			progress.end()
			then()
		}
	})
}

// openOther opens a kernel's source or a file of CodeXL's, and reports whether the path is one.
func (w *Window) openOther(path string) bool {
	switch {
	case strings.EqualFold(filepath.Ext(path), ".cl"):
		w.analyzeFile(path)
	case app.IsCodeXLProject(path):
		w.importProject(path)
	case app.IsCodeXLRun(path):
		w.inBackground("Reading "+filepath.Base(path)+"…", func(ctx context.Context, progress func(float64)) func() {
			dir, err := w.app.SessionAt(ctx, path, progress)
			return func() {
				if err != nil {
					w.fail("Cannot open the file", err)
					return
				}
				// A file of counters has no calls worth listing first.
				if w.openSession(string(dir), false); w.frontSession() != nil && !app.IsCodeXLTrace(path) {
					w.frontSession().tabs.SelectIndex(1)
				}
			}
		})
	default:
		return false
	}
	return true
}

// importProject opens the project that an earlier import has written, if there is one.
func (w *Window) importProject(path string) {
	ours, notice := strings.TrimSuffix(path, filepath.Ext(path))+project.Extension, session.Notice{}
	if _, err := os.Stat(ours); err != nil {
		if _, notice, err = w.app.ImportProject(path, ""); err != nil {
			w.fail("Cannot import the project", err)
			return
		}
	}
	w.Open(ours)
	w.status.say(strings.TrimSpace("The project is kept as " + filepath.Base(ours) + ". " + notice.Cause))
}

// frontSession returns the session in front, or else the one last opened, or nil.
func (w *Window) frontSession() *sessionView {
	for _, doc := range slices.Backward(append(slices.Clone(w.documents.open), w.documents.active)) {
		if doc != nil && doc.session != nil {
			return doc.session
		}
	}
	return nil
}

// withSession is for the actions of the menu that need a session.
func (w *Window) withSession(action func(*sessionView)) func() {
	return func() {
		if s := w.frontSession(); s != nil {
			action(s)
		} else {
			w.status.say("Open a session first.")
		}
	}
}

// path returns that of the session, or of the file that it was made from for as long as it is open.
func (s *sessionView) path() string {
	s.trace.RLock()
	defer s.trace.RUnlock()
	if imported := s.trace.Manifest.Imported; imported != nil && filepath.Base(imported.Path) == s.trace.Dir.Name() {
		return imported.Path
	}
	return string(s.trace.Dir)
}

func (w *Window) askExportSession(dir session.Dir, from string) {
	path, problem, suggested := newEntry(""), newProblemLine(), ""
	var descriptions []string
	for _, f := range export.Formats {
		descriptions = append(descriptions, strings.ToUpper(f.Description[:1])+f.Description[1:]+" ("+f.Extension+")")
	}
	format := widget.NewSelect(descriptions, nil)
	format.OnChanged = func(string) {
		if path.Text == suggested {
			suggested = from + export.Formats[format.SelectedIndex()].Extension
			path.SetText(suggested)
		}
	}
	format.SetSelectedIndex(0)
	form := widget.NewForm(widget.NewFormItem("File", path), widget.NewFormItem("Format", format))
	w.ask("Export", container.NewVBox(form, problem.Label), []*keyedEntry{path}, choice{label: "Cancel"}, choice{label: "Export", try: func() bool {
		if typed := w.typedPath(path.Text); typed == "" || typed == export.StandardOutput {
			return problem.passes(w, errors.New("name the file to write"))
		}
		return true
	}, then: func() {
		options := export.Options{Format: export.Formats[format.SelectedIndex()], Path: w.typedPath(path.Text)}
		// A name with another format's extension chooses that.
		if named, err := export.FormatOf("", options.Path); err == nil && named.Extension != options.Format.Extension {
			options.Format = named
		}
		if _, err := os.Stat(options.Path); err == nil {
			w.confirm("Export", options.Path+" exists already. Replace it?", "Replace", func() { w.export(dir, options) })
		} else {
			w.export(dir, options)
		}
	}})
}

func (w *Window) export(dir session.Dir, options export.Options) {
	w.inBackground("Writing "+filepath.Base(options.Path)+"…", func(ctx context.Context, progress func(float64)) func() {
		options.Progress = progress
		_, err := w.app.Export(ctx, dir, options) // the session's own view has its notices
		return func() {
			if err != nil {
				w.fail("Cannot export the session", err)
				return
			}
			w.status.say("Wrote " + options.Path + ".")
			w.app.Log.Info("exported the session")
		}
	})
}
