package ui

// #cgo LDFLAGS: -lX11
// #include <X11/Xlib.h>
import "C"

import (
	"fmt"
	"log"
	"os"
	"strings"

	"clscope/app"
	"clscope/session"
	_ "clscope/ui/quiet" // until CaptureFyneLog
)

// CheckDisplay explains a missing display, at which Fyne would panic.
func CheckDisplay(a *app.App) error {
	// The connection stays open: a server that loses its last client resets itself, and would refuse Fyne meanwhile.
	if C.XOpenDisplay(nil) != nil {
		return nil
	}
	cause := "There is no display: DISPLAY is not set."
	if name := a.Getenv("DISPLAY"); name != "" {
		cause = fmt.Sprintf("There is no display: cannot connect to DISPLAY=%s.", name)
	}
	remedy := "Start clscope-gui from a desktop or over ssh -X, or use `clscope profile` and `clscope report`, which need none."
	return &app.Failure{Notice: session.Notice{Cause: cause, Remedy: remedy}, ExitCode: app.ExitOwnFailure}
}

// fyneLog takes what Fyne writes to the standard logger: a line for an error, and then one for its cause.
type fyneLog struct {
	app   *app.App
	fatal bool
}

// CaptureFyneLog moves Fyne's remarks to our log, and explains the one after which it exits.
func CaptureFyneLog(a *app.App) {
	log.SetFlags(0)
	log.SetOutput(&fyneLog{app: a})
}

func (l *fyneLog) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	l.app.Log.Info(text)
	if cause, found := strings.CutPrefix(text, "Cause: "); found && l.fatal {
		fmt.Fprintln(os.Stderr, "clscope:", l.app.Explain(&app.Failure{Notice: session.Notice{
			Cause:  "Cannot open a window on the display: " + cause + ".",
			Remedy: "The window needs OpenGL 2.1; the package libgl1-mesa-dri provides it in software.",
		}}))
		os.Exit(app.ExitOwnFailure)
	}
	l.fatal = strings.Contains(text, "window creation error")
	return len(line), nil
}
