package ui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/debugger/kernel"
	"clscope/profiler/source"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// kernelEditor changes a file of the dispatch at hand, and replays its capture with that.
type kernelEditor struct {
	debug   *debugging
	path    string
	editor  *editor
	results *lines.Fields
	// saved is the text as the file has it.
	saved string
}

// editKernel opens the file of the selected kernel frame, or else of the innermost.
func (d *debugging) editKernel() {
	frame := d.thread.Frame
	if !frame.Kernel {
		frame = d.frames[0]
	}
	shown, key := sourceOf(d.debugger, d.window.target(), frame), "edit "+frame.File
	e := d.editors[key]
	d.window.documents.show(key, false, func() *document {
		e = &kernelEditor{debug: d, path: frame.File, editor: newEditor(shown.Text), results: lines.NewFields(), saved: d.window.target().FrameSource(frame).Text}
		d.editors[key] = e
		return d.heighten(&document{
			title: "Edit " + shown.Title, icon: theme.DocumentCreateIcon(), content: e.layOut(), build: e.rerun, save: func() { e.save() }, beforeClosing: e.beforeClosing,
			closed: func() { delete(d.editors, key) },
		}, func() {})
	})
	e.editor.openAt(frame.Line)
}

func (e *kernelEditor) layOut() fyne.CanvasObject {
	rerun, save := widget.NewButtonWithIcon("Re-run", theme.MediaReplayIcon(), e.rerun), look.FlatButton("Save to the file", theme.DocumentSaveIcon(), func() { e.save() })
	rerun.Importance = widget.HighImportance
	look.Show(save, !app.IsGenerated(e.path))
	hint := look.NewHint("Re-run (Ctrl+T) replays the same inputs with this text. The program is not affected.", false)
	e.results.Empty = "The outputs that change are listed here."
	split := above("re-run", 0.85, e.editor.content, e.results.View)
	return container.NewBorder(look.On(look.Panel, container.NewPadded(withButtons(hint.RichText, save, rerun))), nil, nil, nil, split)
}

func (e *kernelEditor) rerun() {
	d, edits := e.debug, []source.File{}
	for _, open := range d.editors {
		if open == e || open.editor.Text != open.saved {
			edits = append(edits, source.File{Path: open.path, Text: open.editor.Text})
		}
	}
	if d.state != stopped || !d.kernelBar.content.Visible() {
		e.showErrors(app.ErrNotInKernel)
		return
	}
	d.jump(func(debugger *app.Debugger) (app.Stop, error) {
		stop, changes, err := debugger.Rerun(edits)
		for _, change := range changes {
			stop.Notes = append(stop.Notes, change.String())
		}
		if err != nil {
			fyne.Do(func() { e.showErrors(err) })
			return stop, errShown
		}
		fyne.Do(func() { e.showChanges(changes) })
		return stop, nil
	})
}

func (e *kernelEditor) showErrors(err error) {
	var fields []lines.Field
	for text := range strings.Lines(err.Error()) {
		message := app.ReadLogLine(strings.TrimSpace(text))
		field := lines.Field{Value: strings.TrimPrefix(message.Text, e.path+":"), Colour: theme.ColorNameError}
		if message.File == e.path {
			field.Follow = func() { e.editor.goTo(message.Line) }
		}
		fields = append(fields, field)
	}
	e.results.Set(fields)
}

func (e *kernelEditor) showChanges(changes []kernel.Change) {
	var fields []lines.Field
	for _, change := range changes {
		fields = append(fields, lines.Field{Value: change.String(), Follow: func() { e.debug.showBuffer(change.Buffer, kernel.Edit) }})
	}
	e.results.Empty = "The kernel writes no buffer."
	e.results.Set(fields)
}

func (e *kernelEditor) save() bool {
	w := e.debug.window
	if err := app.SaveKernel(e.path, &e.saved, e.editor.Text); err != nil {
		w.fail("Cannot save the file", err)
		return false
	}
	e.saved = e.editor.Text
	w.status.say("Saved " + e.path)
	return true
}

func (e *kernelEditor) beforeClosing(proceed func()) {
	if w := e.debug.window; e.editor.Text == e.saved {
		proceed()
	} else if app.IsGenerated(e.path) {
		w.confirm("Close the editor", "The source is generated, so the changes have no file to go to.", "Discard them", proceed)
	} else {
		w.ask("Close the editor", paragraph(e.path+" has changes that are not saved."), nil, choice{label: "Cancel"}, choice{label: "Discard", then: proceed}, choice{label: "Save", try: e.save, then: proceed})
	}
}
