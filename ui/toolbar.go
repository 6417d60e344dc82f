package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/ui/look"
)

type toolbar struct {
	window                         *Window
	content                        fyne.CanvasObject
	settings, profile, pause, stop *widget.Button
}

func newToolbar(w *Window) *toolbar {
	t := &toolbar{
		window:   w,
		settings: look.FlatButton("Settings", theme.SettingsIcon(), w.showSettings),
		profile:  widget.NewButtonWithIcon("Profile", theme.MediaPlayIcon(), w.profile),
		pause:    look.FlatButton("", nil, w.togglePause),
		stop:     look.FlatButton("Stop", theme.MediaStopIcon(), w.stop),
	}
	t.profile.Importance = widget.HighImportance
	switchTheme := func() { w.setTheme(map[bool]string{true: look.Light, false: look.Dark}[look.IsDark()]) }
	t.content = look.On(look.Panel, container.NewPadded(container.NewHBox(
		look.FlatButton("New", theme.DocumentCreateIcon(), w.askNewProject), look.FlatButton("Open", theme.FolderOpenIcon(), w.askOpen), t.settings,
		widget.NewSeparator(), t.profile, t.pause, t.stop, layout.NewSpacer(),
		look.FlatButton("System", theme.ComputerIcon(), w.showSystem), look.FlatButton("Theme", theme.ColorPaletteIcon(), switchTheme),
	)))
	return t
}

func (t *toolbar) update() {
	w := t.window
	look.Enable(t.settings, w.project != nil)
	look.Enable(t.profile, w.project != nil && w.run == nil)
	look.Enable(t.pause, w.run != nil)
	look.Enable(t.stop, w.run != nil)
	if t.pause.Text, t.pause.Icon = "Pause recording", theme.MediaPauseIcon(); w.run != nil && w.paused {
		t.pause.Text, t.pause.Icon = "Resume recording", theme.MediaRecordIcon()
	}
	t.pause.Refresh()
}
