package ui

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/profiler/analyzer"
	texts "clscope/profiler/source"
	"clscope/profiler/trace"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

const (
	targetsKey     = "targets"
	defaultTargets = "hawaii, gfx1030, ptx"
	newKernel      = "kernel void scale(global float *a, float factor) {\n    a[get_global_id(0)] *= factor;\n}\n"
)

// analyzerView edits a source beside what the compilers make of it.
type analyzerView struct {
	window *Window
	doc    *document
	// source has the text as it was opened or last saved. Its file's path is empty if it has none.
	source analyzer.Source
	path   string

	editor           *editor
	targets, options *keyedEntry
	messages         *lines.Fields
	state            look.Hint
	results          *analysisView
	building         latest
}

func (w *Window) askAnalyze() {
	path := newEntry("A .cl file; leave it empty to start a new one")
	start := func() string { return cmp.Or(w.typedPath(path.Text), w.target().Base) }
	w.ask("Kernel analyzer", withButtons(path, w.browse("", false, start, path.SetText)), []*keyedEntry{path}, choice{label: "Cancel"}, choice{label: "Open", then: func() {
		if typed := w.typedPath(path.Text); typed != "" {
			w.analyzeFile(typed)
		} else {
			w.analyze("new", "", analyzer.Source{Name: "new.cl", Text: newKernel, Directory: w.target().Base}, "")
		}
	}})
}

func (w *Window) analyzeFile(path string) {
	path, _ = filepath.Abs(path) // KernelFile tells of a failure
	source, err := app.KernelFile(path)
	if err != nil {
		w.fail("Cannot open the file", err)
		return
	}
	source.Name, source.Directory = filepath.Base(path), filepath.Dir(path)
	w.analyze(path, path, source, "")
}

func (s *sessionView) analyze(program *trace.Program, kernel string) {
	s.trace.RLock()
	source, err := app.KernelProgram(s.trace, program)
	s.trace.RUnlock()
	if err != nil {
		s.window.fail("Cannot analyze the program", err)
		return
	}
	s.window.analyze(fmt.Sprintf("%s/%d", s.trace.Dir, program.Number), "", source, kernel)
}

func (w *Window) analyze(key, path string, source analyzer.Source, kernel string) {
	var v *analyzerView
	w.documents.show("analyzer\x00"+key, false, func() *document {
		v = &analyzerView{
			window: w, source: source, path: path, editor: newEditor(source.Text), targets: newEntry("Chips, such as hawaii, gfx90a, ptx"),
			options: newEntry("Build options"), messages: lines.NewFields(), state: look.NewHint("", false),
		}
		v.results = newAnalysisView(v, kernel)
		v.doc = w.widen(&document{title: source.Name, icon: theme.MediaPlayIcon(), content: v.layOut(), closed: v.close, save: func() { v.save(func() {}) }, build: v.build, beforeClosing: v.afterSaving})
		v.build()
		return v.doc
	})
	w.documents.close(welcomeKey)
	if definition, found := texts.FindKernel(source.Text, kernel, -1); found && v != nil {
		v.editor.openAt(definition.Line)
	}
}

func (v *analyzerView) layOut() fyne.CanvasObject {
	v.targets.SetText(v.window.fyne.Preferences().StringWithFallback(targetsKey, defaultTargets))
	v.options.SetText(v.source.Options)
	v.targets.OnSubmitted, v.options.OnSubmitted = func(string) { v.build() }, func(string) { v.build() }
	moved := v.editor.OnCursorChanged
	v.editor.OnCursorChanged = func() {
		moved()
		v.results.follow(v.editor.CursorRow + 1)
	}
	v.editor.OnChanged = func(string) { v.state.Set("Changed since the last build; Ctrl+T builds") }
	var chips *widget.Button
	chips = look.FlatButton("", theme.ContentAddIcon(), func() { v.offerChips(chips) })
	build := widget.NewButtonWithIcon("Build", theme.MediaPlayIcon(), v.build)
	build.Importance = widget.HighImportance
	bar := withButtons(container.NewGridWithColumns(2, withButtons(v.targets, chips), v.options), build, look.FlatButton("Save", theme.DocumentSaveIcon(), func() { v.save(func() {}) }))
	left := above("analyzer's messages", 0.72, v.editor.content, container.NewBorder(look.PaneTitle("MESSAGES", v.state), nil, nil, nil, v.messages.View))
	all := beside("analyzer", 0.48, left, v.results.content)
	return container.NewBorder(look.On(look.Panel, container.NewPadded(bar)), nil, nil, nil, all)
}

func (v *analyzerView) close() {
	v.building.stop()
	v.results.driving.stop()
}

func (v *analyzerView) offerChips(under fyne.CanvasObject) {
	w := v.window
	w.inBackground("Asking clang for its chips…", func(ctx context.Context, _ func(float64)) func() {
		chips, err := w.app.Chips(ctx)
		return func() {
			if err != nil {
				w.fail("Cannot list the chips", err)
				return
			}
			menu := fyne.NewMenu("")
			for _, chip := range chips {
				menu.Items = append(menu.Items, fyne.NewMenuItem(chip.Name+"   "+strings.Join(chip.Aliases[:min(len(chip.Aliases), 4)], ", "), func() {
					v.targets.SetText(strings.Join(append(v.chosenTargets(), chip.Name), ", "))
					v.build()
				}))
			}
			widget.ShowPopUpMenuAtRelativePosition(menu, w.main.Canvas(), fyne.NewPos(0, under.Size().Height), under)
		}
	})
}

func (v *analyzerView) chosenTargets() (targets []string) {
	for target := range strings.FieldsFuncSeq(v.targets.Text, func(r rune) bool { return r == ',' || r == ' ' }) {
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets
}

func (v *analyzerView) edited() analyzer.Source {
	source := v.source
	source.Text, source.Options = v.editor.Text, v.options.Text
	return source
}

func (v *analyzerView) build() {
	w, source, targets := v.window, v.edited(), v.chosenTargets()
	w.fyne.Preferences().SetString(targetsKey, cmp.Or(v.targets.Text, defaultTargets))
	v.state.Set("Building…")
	v.building.start(func(ctx context.Context) func() {
		builds, errs := w.app.Analyze(ctx, source, targets)
		return func() {
			builds = slices.DeleteFunc(builds, func(b *analyzer.Build) bool { return b == nil })
			v.showMessages(builds, errs)
			v.results.show(slices.DeleteFunc(builds, func(b *analyzer.Build) bool { return b.Failed }))
			v.state.Set("")
			w.app.Log.Info("showed the analysis")
		}
	})
}

func (v *analyzerView) showMessages(builds []*analyzer.Build, errs []error) {
	var fields []lines.Field
	var said []string
	isNew := func(text string) bool {
		said = append(said, text)
		return slices.Index(said, text) == len(said)-1
	}
	for _, err := range errs {
		if err != nil && isNew(err.Error()) {
			fields = append(fields, lines.Field{Value: v.window.app.Explain(err).Error(), Colour: theme.ColorNameError})
		}
	}
	for _, build := range builds {
		if isNew(build.Log) {
			fields = append(fields, v.logFields(build.Log, func(file string) bool { return file == v.source.Name }, true)...)
		}
		for _, warning := range build.Warnings {
			fields = append(fields, lines.Field{Value: build.Target + ": " + warning, Colour: theme.ColorNameWarning})
		}
		if build.Failed {
			fields = append(fields, lines.Field{Value: build.Target + ": the source does not build.", Colour: theme.ColorNameError})
		} else {
			fields = append(fields, lines.Field{Value: fmt.Sprintf("%s: built by %s.", build.Target, build.Compiler), Colour: look.Muted})
		}
	}
	v.messages.Set(fields)
	v.messages.ScrollToTop()
}

// logFields makes a link of each line of a log that names a place. With terse set, the quoted source is left out.
func (v *analyzerView) logFields(log string, own func(file string) bool, terse bool) (fields []lines.Field) {
	for line := range strings.Lines(log) {
		d, isPlace := analyzer.ReadDiagnostic(line, own)
		field := lines.Field{Value: strings.TrimRight(line, "\r\n"), Colour: map[string]fyne.ThemeColorName{"error": theme.ColorNameError, "warning": theme.ColorNameWarning}[d.Severity]}
		switch {
		case isPlace && d.File == "":
			field.Value, field.Follow = fmt.Sprintf("%d:%d: %s: %s", d.Line, d.Column, d.Severity, d.Message), func() { v.editor.goTo(d.Line) }
		case isPlace:
			field.Follow = func() { v.window.showFrame(session.Frame{File: d.File, Line: d.Line}) }
		case terse && !strings.Contains(line, "error: ") && !strings.Contains(line, "warning: "):
			continue
		}
		fields = append(fields, field)
	}
	return fields
}

func (v *analyzerView) afterSaving(proceed func()) {
	if v.editor.Text == string([]rune(v.source.Text)) || v.editor.Text == v.source.Text {
		proceed()
		return
	}
	v.window.ask("Unsaved changes", paragraph(v.source.Name+" has changes that are not saved."), nil,
		choice{label: "Cancel"}, choice{label: "Discard", then: proceed}, choice{label: "Save", then: func() { v.save(proceed) }})
}

// save asks for a path where the source has none, or where its file cannot be replaced without a loss.
func (v *analyzerView) save(then func()) {
	w, path, problem := v.window, newEntry("The path of a new file"), newProblemLine()
	saveTo := func(to string) error {
		before := &v.source.Text
		if to != v.path {
			before = nil
		}
		err := app.SaveKernel(to, before, v.editor.Text)
		if err == nil {
			v.path, v.source.Text = to, v.editor.Text
			w.status.say("Saved " + to + ".")
		}
		return err
	}
	if v.path != "" && problem.passes(w, saveTo(v.path)) {
		then()
		return
	}
	path.SetText(cmp.Or(v.path, filepath.Join(v.source.Directory, v.source.Name)))
	w.ask("Save as", container.NewVBox(path, problem.Label), []*keyedEntry{path}, choice{label: "Cancel"},
		choice{label: "Save", try: func() bool { return problem.passes(w, saveTo(w.typedPath(path.Text))) }, then: then})
}
