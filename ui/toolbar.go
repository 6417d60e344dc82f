package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/debugger/host"
	"clscope/ui/look"
)

type toolbar struct {
	window                         *Window
	content                        fyne.CanvasObject
	settings, profile, pause, stop *widget.Button
	debug, check                   *widget.Button
	steps                          []*widget.Button
	stepping                       *fyne.Container
}

func newToolbar(w *Window) *toolbar {
	t := &toolbar{
		window:   w,
		settings: look.FlatButton("Settings", theme.SettingsIcon(), w.showSettings),
		profile:  widget.NewButtonWithIcon("Profile", theme.MediaPlayIcon(), w.profile),
		pause:    look.FlatButton("", nil, w.togglePause),
		stop:     look.FlatButton("Stop", theme.MediaStopIcon(), w.stop),
	}
	t.check = widget.NewButtonWithIcon("Check", theme.ConfirmIcon(), w.check)
	t.profile.Importance = widget.HighImportance
	t.debug, t.stepping = widget.NewButtonWithIcon("", nil, w.debug.runOrPause), container.NewHBox(widget.NewSeparator())
	for _, step := range stepActions {
		t.steps = append(t.steps, look.FlatButton(step.label, step.icon(), func() { w.debug.move(host.Move{Way: step.way}) }))
		t.stepping.Add(t.steps[len(t.steps)-1])
	}
	switchTheme := func() { w.setTheme(map[bool]string{true: look.Light, false: look.Dark}[look.IsDark()]) }
	t.content = look.On(look.Panel, container.NewPadded(container.NewHBox(
		look.FlatButton("New", theme.DocumentCreateIcon(), w.askNewProject), look.FlatButton("Open", theme.FolderOpenIcon(), w.askOpen), t.settings,
		widget.NewSeparator(), t.profile, t.check, t.debug, t.pause, t.stop, t.stepping, layout.NewSpacer(),
		look.FlatButton("System", theme.ComputerIcon(), w.showSystem), look.FlatButton("Theme", theme.ColorPaletteIcon(), switchTheme),
	)))
	return t
}

func (t *toolbar) update() {
	w := t.window
	look.Enable(t.settings, w.project != nil)
	look.Enable(t.profile, w.project != nil && w.run == nil)
	look.Enable(t.check, !t.profile.Disabled())
	look.Enable(t.pause, w.run != nil)
	look.Enable(t.stop, w.run != nil || w.debug.state != idle)
	if t.pause.Text, t.pause.Icon = "Pause recording", theme.MediaPauseIcon(); w.run != nil && w.paused {
		t.pause.Text, t.pause.Icon = "Resume recording", theme.MediaRecordIcon()
	}
	t.pause.Refresh()

	state := w.debug.state
	t.debug.Text, t.debug.Icon = [...]string{idle: "Debug", running: "Pause", stopped: "Continue"}[state], theme.MediaFastForwardIcon()
	if state == running {
		t.debug.Icon = theme.MediaPauseIcon()
	}
	t.debug.Refresh()
	look.Enable(t.debug, state != idle || (w.project != nil && w.run == nil))
	look.Show(t.pause, state == idle)
	look.Show(t.stepping, state != idle)
	for _, button := range t.steps {
		look.Enable(button, state == stopped)
	}
}
