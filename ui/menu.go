package ui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"

	"clscope/app"
	"clscope/debugger/host"
	"clscope/ui/lines"
	"clscope/ui/look"
	"clscope/ui/timeline"
)

// item makes a menu entry. Its shortcut works whatever has the focus, but not under a dialog.
func (w *Window) item(label string, key fyne.KeyName, action func()) *fyne.MenuItem {
	item := fyne.NewMenuItem(label, func() {
		if len(w.dialogs) == 0 {
			action()
		}
	})
	if key != "" {
		item.Shortcut = &desktop.CustomShortcut{KeyName: key, Modifier: fyne.KeyModifierControl}
	}
	return item
}

// keyed makes a menu entry whose shortcut has other modifiers than Ctrl alone.
func (w *Window) keyed(label string, key fyne.KeyName, held fyne.KeyModifier, action func()) *fyne.MenuItem {
	item := w.item(label, "", action)
	item.Shortcut = &desktop.CustomShortcut{KeyName: key, Modifier: held}
	return item
}

func (w *Window) setMenu() {
	recent := fyne.NewMenuItem("Open recent", nil)
	recent.ChildMenu = fyne.NewMenu("")
	for _, path := range w.app.Recent() {
		recent.ChildMenu.Items = append(recent.ChildMenu.Items, w.item(path, "", func() { w.Open(path) }))
	}
	recent.Disabled = len(recent.ChildMenu.Items) == 0
	quit := w.item("Quit", fyne.KeyQ, w.quit)
	quit.IsQuit = true
	themeItem := func(label, choice string) *fyne.MenuItem {
		item := w.item(label, "", func() { w.setTheme(choice) })
		item.Checked = w.fyne.Preferences().StringWithFallback(themeKey, look.System) == choice
		return item
	}
	separator := fyne.NewMenuItemSeparator
	w.main.SetMainMenu(fyne.NewMainMenu(
		fyne.NewMenu("File",
			w.item("New project…", fyne.KeyN, w.askNewProject), w.item("Open…", fyne.KeyO, w.askOpen), recent, w.item("Open source file…", fyne.KeyL, w.askSource), separator(),
			w.item("Project settings", fyne.KeyComma, w.showSettings), w.item("Save", fyne.KeyS, w.save),
			w.item("Export the session…", fyne.KeyG, w.withSession(func(s *sessionView) { w.askExportSession(s.trace.Dir, s.path()) })), separator(),
			w.item("Close tab", fyne.KeyW, w.documents.closeActive), quit),
		fyne.NewMenu("View",
			w.keyed("Commands…", fyne.KeyP, controlShift, w.showPalette),
			w.item("Find", fyne.KeyF, func() { w.documents.send(func(d *document) func() { return d.find }) }),
			w.item("Find timeline rows", fyne.KeyP, func() { w.documents.send(func(d *document) func() { return d.findRows }) }),
			w.item("Source of the selection", fyne.KeyU, w.details.showSource), separator(),
			w.item("Next tab", fyne.KeyPageDown, func() { w.documents.cycle(1) }), w.item("Previous tab", fyne.KeyPageUp, func() { w.documents.cycle(-1) }),
			w.item("Move tab to the other side", fyne.KeyBackslash, w.documents.moveActive), separator(),
			w.item("Welcome", "", w.showWelcome), w.item("System information", fyne.KeyI, w.showSystem), separator(),
			themeItem("Light theme", look.Light), themeItem("Dark theme", look.Dark), themeItem("Follow the desktop", look.System)),
		fyne.NewMenu("Run",
			w.item("Profile", fyne.KeyR, w.profile), w.keyed("Check", fyne.KeyR, controlShift, w.check), w.item("Pause or resume recording", fyne.KeyE, w.togglePause), w.item("Stop", fyne.KeyPeriod, w.stop),
			separator(), w.item("Fetch the rest of the session from its server", "", w.withSession(w.fetch))),
		w.debugMenu(), w.kernelMenu(),
		fyne.NewMenu("Analyze",
			w.item("Kernel analyzer, for the selection or a file…", fyne.KeyK, w.details.analyze),
			w.item("Build in the analyzer, or re-run an edit", fyne.KeyT, func() { w.documents.send(func(d *document) func() { return d.build }) }), separator(),
			w.item("Advice", fyne.KeyH, w.withSession(func(s *sessionView) { s.advice.bringUp() })),
			w.item("Compare sessions…", fyne.KeyD, w.askCompare), separator(),
			w.item("Occupancy of the session", fyne.KeyM, w.withSession(func(s *sessionView) { s.showOccupancy(s.selection) })), w.item("Occupancy calculator", "", w.showCalculator)),
		fyne.NewMenu("Help", w.item("Mouse and keys", fyne.KeySlash, w.showKeys)),
	))
}

// save saves the source in front, or else the project.
func (w *Window) save() {
	if doc := w.documents.active; doc != nil && doc.save != nil {
		doc.save()
	} else {
		w.saveSettings(func() {})
	}
}

func (w *Window) debugMenu() *fyne.Menu {
	d, item, separator := w.debug, w.keyed, fyne.NewMenuItemSeparator
	items := []*fyne.MenuItem{
		item("Debug, or continue", fyne.KeyF5, 0, func() { d.move(host.Move{}) }), item("Pause", fyne.KeyF6, 0, d.pause),
		item("Stop", fyne.KeyF5, fyne.KeyModifierShift, w.stop), w.item("Attach to a process…", "", d.askAttach), separator(),
	}
	for _, step := range stepActions {
		items = append(items, item(step.label, step.key, step.held, func() { d.move(host.Move{Way: step.way}) }))
	}
	onErrors := w.item("Break on OpenCL errors", "", func() { d.toggle(func(b app.Breakpoint) bool { return b.Location == host.OnErrors }, host.OnErrors) })
	onErrors.Checked = d.breaksOnErrors()
	return fyne.NewMenu("Debug", append(items,
		item("Run to cursor", fyne.KeyF10, fyne.KeyModifierControl, func() { w.documents.send(func(d *document) func() { return d.runToCursor }) }), separator(),
		item("Toggle breakpoint", fyne.KeyF9, 0, func() { w.documents.send(func(d *document) func() { return d.toggleBreakpoint }) }),
		w.item("Add breakpoint…", fyne.KeyB, func() { d.askBreakpoint(app.Breakpoint{}) }), onErrors, w.item("Add watch", fyne.KeyJ, d.focusWatch))...)
}

func keysOf(item *fyne.MenuItem) string {
	shortcut, ok := item.Shortcut.(*desktop.CustomShortcut)
	if !ok {
		return ""
	}
	held := map[fyne.KeyModifier]string{fyne.KeyModifierControl: "Ctrl+", fyne.KeyModifierShift: "Shift+", controlShift: "Ctrl+Shift+"}[shortcut.Modifier]
	return held + strings.NewReplacer("Next", "PageDown", "Prior", "PageUp").Replace(string(shortcut.KeyName))
}

func (w *Window) showKeys() {
	w.documents.show("keys", false, func() *document {
		fields := []lines.Field{{Heading: true, Value: "Timeline"}}
		for _, binding := range timeline.Bindings {
			fields = append(fields, lines.Field{Name: binding.Input, Value: binding.Action})
		}
		fields = append(fields, lines.Field{Heading: true, Value: "Anywhere"},
			lines.Field{Name: "Tab, Shift+Tab", Value: "The next or previous control"}, lines.Field{Name: "Menu key", Value: "A list's context menu"})
		for _, menu := range w.main.MainMenu().Items {
			for _, item := range menu.Items {
				if keys := keysOf(item); keys != "" {
					fields = append(fields, lines.Field{Name: keys, Value: item.Label})
				}
			}
		}
		list := lines.NewFields()
		list.Set(fields)
		return &document{title: "Mouse and keys", icon: theme.HelpIcon(), content: container.NewPadded(list.View)}
	})
}
