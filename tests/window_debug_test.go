package tests

import (
	"fmt"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"clscope/internal/testbed"
)

// The dark theme's colour for the current line.
var currentLine = color.RGBA{0x4d, 0x44, 0x20, 0xff}

func projectFor(t *testing.T, executable string, arguments ...string) string {
	t.Helper()
	text := fmt.Sprintf("executable = %q\narguments = %s\n", executable, strings.ReplaceAll(fmt.Sprintf("%q", arguments), `" "`, `", "`))
	return write(t, filepath.Join(t.TempDir(), "p.clscope"), text, 0o644)
}

// stopsAt presses a key, and waits for one more stop, which must be at the place.
func (w window) stopsAt(key, place string) {
	w.Helper()
	all := func() []string {
		log, _ := os.ReadFile(w.log)
		return matches(`"the program stopped".*"at":"([^"]*)"`, string(log))
	}
	before := len(all())
	w.keys(key)
	eventually(w.T, "a stop at "+place, func() bool { return len(all()) > before })
	equal(w.T, key, all()[before], place)
}

func (w window) find(colour color.RGBA) (at image.Point) {
	w.Helper()
	eventually(w.T, fmt.Sprint("the colour ", colour), func() (found bool) {
		at, found = findBox(w.screen(), colour)
		return found
	})
	return at
}

func TestWindowDebugsWithFunctionKeysWhateverHasTheFocus(t *testing.T) {
	at := func(name string) string { return mark(t, "steps.c", name) }
	path := projectFor(t, debuggee(t, "steps.c", plainBuild))
	w := openWindow(t, environment{"FYNE_THEME=dark"}, path)
	w.keys("ctrl+l")
	w.submit(testbed.Root("testdata", "debug", "steps.c"))
	w.awaitSource("#include <setjmp.h>")
	w.keys("ctrl+f")
	w.submit("@recurse")
	w.keys("F9")
	eventually(t, "the saved breakpoint", func() bool {
		text, _ := os.ReadFile(path)
		return strings.Contains(string(text), at("recurse"))
	})

	w.stopsAt("F5", at("recurse"))
	w.keys("ctrl+j")
	w.submit("n * 100")
	w.stopsAt("F11", at("factorial"))
	w.stopsAt("F10", at("recurse"))
	line := w.find(currentLine)
	w.click(image.Pt(line.X+10, line.Y))
	w.stopsAt("F10", at("product"))
	w.click(image.Pt(1100, 520))
	w.awaitCopy("n * 100 = 200")
	w.click(image.Pt(1100, 128))
	w.awaitCopy("rest = 1")
	w.stopsAt("shift+F11", at("recurse"))
	w.keys("F5")
	w.awaitLog("exited with code 0")
}

// awaitSource waits until a source view with the text has the focus.
func (w window) awaitSource(text string) {
	w.Helper()
	eventually(w.T, text, func() bool {
		w.keys("ctrl+a", "ctrl+c", "Home")
		return strings.Contains(w.clipboard(), text)
	})
}

func TestWindowShowsACrashWhoseFramesLeadToSource(t *testing.T) {
	w := openWindow(t, pocl, projectFor(t, debuggee(t, "crashes.c", plainBuild), "plain"))
	w.keys("ctrl+r")
	w.awaitLog("showed a crash report")
	w.keys("ctrl+a")
	rows := strings.Split(w.awaitCopy("stumble at"), "\n")
	w.keys("Home")
	for i := 0; !strings.Contains(rows[i], "poke at"); i++ {
		w.keys("Down")
	}
	w.keys("Down", "Return")
	w.awaitCopy("// @")
}

func (w window) submit(text string) {
	w.write(text)
	w.keys("Return")
}
