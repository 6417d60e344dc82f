package ui

import (
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"go.uber.org/zap"

	"clscope/app"
	"clscope/profiler/summary"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

func crashKey(dir session.Dir) string { return string(dir) + "/crash" }

func (w *Window) showCrash(dir session.Dir) {
	reports, err := app.OpenCrashReports(string(dir))
	if err != nil {
		w.fail("Cannot open the crash report", err)
		return
	}
	w.documents.close(crashKey(dir)) // the report grows once its process has gone
	w.documents.show(crashKey(dir), false, func() *document {
		list := lines.NewFields()
		list.Set(w.crashFields(reports))
		sentence := paragraph(reports.Crashes[0].Summary)
		sentence.TextStyle.Bold = true
		copyText := look.FlatButton("Copy", theme.ContentCopyIcon(), func() {
			w.fyne.Clipboard().SetContent(reports.Text())
			w.status.say("Copied the crash report.")
		})
		export := look.FlatButton("Export…", theme.DocumentSaveIcon(), func() { w.askExport(dir, reports) })
		buttons := container.NewHBox(copyText, export)
		if len(reports.Crashes[0].Kernels) > 0 && w.owns(dir) {
			lead := look.FlatButton("Check its kernels", theme.ConfirmIcon(), w.check)
			if dir.HasChecks() {
				lead = look.FlatButton("What the check found", theme.ConfirmIcon(), func() { w.showCheck(dir) })
			}
			buttons.Objects = slices.Insert(buttons.Objects, 0, fyne.CanvasObject(lead))
		}
		top := look.On(look.Notice, withButtons(sentence, container.NewVBox(buttons)))
		return &document{title: "Crash " + dir.Name(), icon: theme.ErrorIcon(), content: container.NewBorder(top, nil, nil, nil, container.NewPadded(list.View)), shown: func() { look.Focus(list.View) }}
	})
	w.app.Log.Info("showed a crash report", zap.String("session", string(dir)))
}

func (w *Window) crashFields(reports app.CrashReports) (fields []lines.Field) {
	for i, crash := range reports.Crashes {
		if i > 0 {
			fields = append(fields, lines.Field{Heading: true, Value: crash.Summary})
		}
		for _, section := range summary.CrashSections(reports.Manifest, crash) {
			fields = append(fields, lines.Field{Heading: true, Value: section.Title})
			for _, line := range section.Lines {
				field := lines.Field{Name: line.Name, Value: line.Value}
				if line.Frame != nil && filepath.IsAbs(line.Frame.File) {
					field.Follow = func() { w.showFrame(*line.Frame) }
				}
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func (w *Window) askExport(dir session.Dir, reports app.CrashReports) {
	w.askPath("Export crash report", "crash-"+dir.Name()+".txt", "One text file, for a bug tracker. It is sent nowhere. It has the command line, paths, and the source of a build that crashed.", reports.Export)
}

func (w *Window) showOwnCrash() {
	if notice := w.app.OwnCrash; notice != nil {
		w.app.Log.Warn(notice.Cause)
		show := func() {
			w.showSource(w.app.OwnCrashPath, func() app.Source { return app.OwnCrashSource(w.app.OwnCrashPath) })
		}
		w.ask("clscope crashed", container.NewVBox(paragraph(notice.Cause), paragraph(notice.Remedy)), nil, choice{label: "Close"}, choice{label: "Show the report", then: show})
	}
}
