package ui

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/ui/look"
)

// statusBar shows the newest task with its progress and a way to stop it, or else the last message.
type statusBar struct {
	content  fyne.CanvasObject
	text     look.Hint
	progress *widget.ProgressBar
	controls *fyne.Container
	message  string
	tasks    []*task
}

// task is something that takes a while.
type task struct {
	bar      *statusBar
	text     string
	fraction float64
	label    string // on the bar, in place of a percentage
	stop     func()
}

func newStatusBar() *statusBar {
	s := &statusBar{text: look.NewHint("", false), progress: widget.NewProgressBar()}
	stop := look.FlatButton("Stop", theme.MediaStopIcon(), func() { s.tasks[len(s.tasks)-1].stop() })
	s.controls = container.NewHBox(look.Width(160, s.progress), stop)
	s.content = look.On(look.Panel, container.NewBorder(nil, nil, nil, s.controls, s.text.RichText))
	s.update()
	return s
}

func (s *statusBar) say(message string) {
	s.message, _, _ = strings.Cut(message, "\n")
	s.update()
}

func (s *statusBar) begin(text string, stop func()) *task {
	t := &task{bar: s, text: text, stop: stop}
	s.tasks = append(s.tasks, t)
	s.update()
	return t
}

func (s *statusBar) update() {
	if look.Show(s.controls, len(s.tasks) > 0); len(s.tasks) == 0 {
		s.text.Set(s.message)
		return
	}
	t := s.tasks[len(s.tasks)-1]
	s.text.Set(t.text)
	if s.progress.TextFormatter = nil; t.label != "" {
		s.progress.TextFormatter = func() string { return t.label }
	}
	s.progress.SetValue(t.fraction)
}

func (t *task) advance(fraction float64) {
	t.fraction = fraction
	t.bar.update()
}

// end may be called more than once.
func (t *task) end() {
	t.bar.tasks = slices.DeleteFunc(t.bar.tasks, func(other *task) bool { return other == t })
	t.bar.update()
}
