package ui

// #cgo LDFLAGS: -lX11
// #include <X11/Xlib.h>
import "C"

import (
	"fmt"

	"clscope/app"
	"clscope/session"
)

// CheckDisplay explains a missing display, at which Fyne would panic.
func CheckDisplay(a *app.App) error {
	if display := C.XOpenDisplay(nil); display != nil {
		C.XCloseDisplay(display)
		return nil
	}
	cause := "There is no display: DISPLAY is not set."
	if name := a.Getenv("DISPLAY"); name != "" {
		cause = fmt.Sprintf("There is no display: cannot connect to DISPLAY=%s.", name)
	}
	remedy := "Start clscope-gui from a desktop or over ssh -X, or use `clscope profile` and `clscope report`, which need none."
	return &app.Failure{Notice: session.Notice{Cause: cause, Remedy: remedy}, ExitCode: app.ExitOwnFailure}
}
