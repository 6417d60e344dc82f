package ui

import (
	"context"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"clscope/app"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

const (
	outputInterval = 100 * time.Millisecond
	noOutputYet    = "The program's output appears here."
)

// outputPane shows what a session's program has printed.
type outputPane struct {
	content fyne.CanvasObject
	title   look.Hint
	view    *lines.View
	dir     session.Dir
	reading latest
}

func newOutputPane() *outputPane {
	o := &outputPane{view: lines.NewView(), title: look.NewHint("", false)}
	o.content = container.NewBorder(look.PaneTitle("OUTPUT", o.title), nil, nil, nil, o.view)
	o.clear(noOutputYet)
	return o
}

func (o *outputPane) clear(message string) {
	o.reading.stop()
	o.dir, o.view.Empty = "", message
	o.title.Set("")
	o.view.SetText(nil)
}

func (o *outputPane) follow(dir session.Dir) {
	if dir == o.dir {
		return
	}
	output, err := app.OpenOutput(dir)
	if err != nil && !dir.IsSession() {
		o.clear(noOutputYet)
		return
	} else if err != nil {
		o.clear("This session has no output: a run from the command line prints to its terminal.")
		return
	}
	o.clear("The program has printed nothing.")
	o.dir = dir
	o.title.Set(dir.Name())
	o.reading.start(func(ctx context.Context) func() {
		defer output.Close()
		type state struct {
			lines   []string
			skipped bool
		}
		show := coalesced(func(s state) {
			if o.dir == dir {
				o.show(s.lines, s.skipped, output.Path)
			}
		})
		for live := true; live && ctx.Err() == nil; time.Sleep(outputInterval) {
			if live = dir.IsLive(); output.Poll() {
				show(state{output.Lines(), output.Skipped})
			}
		}
		return func() {}
	})
}

func (o *outputPane) show(text []string, skipped bool, path string) {
	atEnd := o.view.AtEnd()
	if o.view.SetText(text); atEnd {
		o.view.ScrollToEnd()
	}
	if skipped {
		o.title.Set("the last part; all of it is in " + path)
	}
}
