// Package ui is clscope's window. Its state belongs to the UI goroutine; slow work runs elsewhere and reports
// back through fyne.Do.
package ui

import (
	"errors"
	"fmt"
	"os"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"clscope/app"
	"clscope/app/project"
	"clscope/assets"
	"clscope/session"
	"clscope/ui/look"
)

// The keys of what is remembered between starts.
const (
	themeKey  = "theme"
	widthKey  = "width"
	heightKey = "height"
)

// Window is the IDE.
type Window struct {
	app  *app.App
	fyne fyne.App
	main fyne.Window

	project  *project.Project // nil until one is open
	settings *settingsPage    // nil while that page is closed
	run      *app.Run         // nil unless a program is being profiled or debugged
	checking *app.Check       // set if that run is a check
	paused   bool             // its recording
	onEnded  func()           // what to do once that run has ended
	dialogs  []*keyedButton   // the main button of each that is open
	// previousSession is the one that was in front before the present one.
	previousSession session.Dir

	toolbar   *toolbar
	explorer  *explorer
	documents *documents
	details   *detailsPane
	output    *outputPane
	status    *statusBar
	debug     *debugging
	// middle holds one of the two arrangements of the panes.
	middle      *fyne.Container
	debugLayout bool
	sources     map[string]*sourceView // those that are open, by their keys
	checks      map[session.Dir]*checkView

	loadingSource latest
}

// New builds the window.
func New(a *app.App, f fyne.App) *Window {
	preferences := f.Preferences()
	f.Settings().SetTheme(look.Theme(preferences.StringWithFallback(themeKey, look.System)))
	f.SetIcon(fyne.NewStaticResource("clscope.png", assets.Icon))
	w := &Window{app: a, fyne: f, main: f.NewWindow("clscope"), middle: container.NewStack(), sources: map[string]*sourceView{}, checks: map[session.Dir]*checkView{}}
	w.status, w.output, w.details = newStatusBar(), newOutputPane(), newDetailsPane(w)
	w.debug = newDebugging(w)
	w.toolbar, w.explorer, w.documents = newToolbar(w), newExplorer(w), newDocuments(w.showWelcome)

	w.arrange(false)
	all := beside("explorer", 0.15, w.explorer.content, w.middle)
	w.main.SetContent(container.New(modest{}, container.NewBorder(w.toolbar.content, w.status.content, nil, nil, all)))
	w.main.SetPadded(false)
	w.main.SetMaster()
	// A click beside a dialog takes the focus from it.
	w.main.Canvas().SetOnTypedKey(func(e *fyne.KeyEvent) {
		if len(w.dialogs) > 0 {
			w.dialogs[len(w.dialogs)-1].TypedKey(e)
		}
	})
	w.main.SetCloseIntercept(w.quit)
	w.main.SetOnDropped(func(_ fyne.Position, dropped []fyne.URI) {
		for _, uri := range dropped {
			w.Open(uri.Path())
		}
	})
	w.main.Resize(fyne.NewSize(float32(preferences.FloatWithFallback(widthKey, 1280)), float32(preferences.FloatWithFallback(heightKey, 720))))
	w.setMenu()
	w.stateChanged()
	return w
}

// arrange lays the panes out for looking at sessions, or for debugging.
func (w *Window) arrange(debugging bool) {
	if debugging == w.debugLayout && len(w.middle.Objects) > 0 {
		return
	}
	w.debugLayout = debugging
	all := beside("details", 0.73, above("output", 0.84, w.documents.content, w.output.content), w.details.content)
	if debugging {
		lower, right := w.debug.layOut()
		all = beside("variables", 0.68, above("debugger", 0.7, container.NewBorder(w.debug.kernelBar.content, w.debug.banner, nil, nil, w.documents.content), lower), right)
	}
	w.output.view.Show() // a tab may have hidden them
	w.details.content.Show()
	w.middle.Objects = []fyne.CanvasObject{all}
	w.middle.Refresh()
}

// Run shows the window, with a project or session if the path is not empty, until the user quits.
func (w *Window) Run(path string) {
	if path != "" {
		w.Open(path)
	}
	if len(w.documents.open) == 0 {
		w.showWelcome()
	}
	w.fyne.Lifecycle().SetOnStarted(func() {
		w.catchFunctionKeys()
		w.showOwnCrash()
	})
	w.main.ShowAndRun()
}

// Open opens a project, a session, a capture, a kernel's source or a file of CodeXL's. It runs nothing.
func (w *Window) Open(path string) {
	switch {
	case app.IsSession(path):
		w.openSession(path, false)
		return
	case app.IsCapture(path):
		w.debug.openCapture(path, nil)
		return
	case w.openOther(path):
		return
	}
	p, err := w.app.OpenProject(path)
	if err != nil {
		w.fail("Cannot open the project", err)
		return
	}
	w.afterSaving(func() { w.setProject(p) })
}

func (w *Window) setProject(p *project.Project) {
	if w.debug.endCapture(); w.debug.state != idle {
		w.fail("Cannot open the project", errors.New("a program is being debugged; stop it first"))
		return
	}
	w.documents.close(settingsKey)
	w.documents.close(welcomeKey)
	w.project = p
	w.app.Remember(p)
	w.main.SetTitle(p.Name() + " - clscope")
	w.debug.load(p)
	w.setMenu()
	w.explorer.reload()
	w.showSettings()
	w.stateChanged()
	w.status.say("Click Profile, Check or Debug to run " + p.Executable + ".")
}

// stateChanged enables what can be done now.
func (w *Window) stateChanged() {
	w.toolbar.update()
	w.explorer.update()
}

// fail tells of an error in the window, on standard error and in the log.
func (w *Window) fail(title string, err error) {
	failure := w.app.Explain(err)
	fmt.Fprintln(os.Stderr, "clscope:", failure)
	w.status.say(failure.Cause)
	w.showFailure(title, failure)
}

func (w *Window) setTheme(choice string) {
	w.fyne.Preferences().SetString(themeKey, choice)
	w.fyne.Settings().SetTheme(look.Theme(choice))
	w.setMenu()
}

func (w *Window) quit() {
	leave := func() {
		size := w.main.Canvas().Size()
		w.fyne.Preferences().SetFloat(widthKey, float64(size.Width))
		w.fyne.Preferences().SetFloat(heightKey, float64(size.Height))
		w.fyne.Quit()
	}
	w.documents.beforeClosingAll(func() {
		if w.run == nil {
			leave()
			return
		}
		w.confirm("Quit", "The program is still running. Stop it and quit? What has been recorded is kept.", "Stop and quit", func() {
			if w.onEnded = leave; w.run == nil {
				leave()
			}
			w.stop()
		})
	})
}
