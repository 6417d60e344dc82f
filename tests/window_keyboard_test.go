package tests

import (
	"image"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func (w window) command(letters string) {
	w.keys("ctrl+shift+p")
	w.submit(letters)
}

func TestWindowFindsPanesAndMenusByTheirNames(t *testing.T) {
	words := dispatching(t, "plain", "sums", "3")
	w := openWindow(t, pocl, projectFor(t, words[1], words[2:]...))
	w.command("next dispatch")
	w.awaitLog("the program stopped")
	w.command("pane threads")
	w.awaitCopy("sums, in dispatches")

	w.keys("F5")
	w.awaitLog("the program ended")
	w.command("session: 2")
	w.command("pane summaries")
	w.command("here sort by kernel")
	w.keys("Home")
	w.awaitCopy("sums\t1")

	// The debugger's layout had the details in a tab, which must have let go of them.
	w.click(image.Pt(1150, 172))
	w.keys("ctrl+a")
	w.awaitCopy("Global size: {64}")
}

func TestWindowRemembersItsDividers(t *testing.T) {
	settings := t.TempDir()
	env := pocl.with("XDG_CONFIG_HOME=" + settings)
	w := openWindow(t, env)
	const y, from, to = 500, 194, 400
	panel := w.screen().At(from-20, y)
	if w.screen().At(to-20, y) == panel {
		t.Fatal("the explorer is wide already")
	}
	w.do("mousemove", "194", "500", "sleep", "0.2", "mousedown", "1", "mousemove", "300", "500", "sleep", "0.2", "mousemove", "400", "500", "sleep", "0.2", "mouseup", "1")
	eventually(t, "the saved divider", func() bool {
		text, _ := os.ReadFile(filepath.Join(settings, "fyne", "clscope", "preferences.json"))
		return regexp.MustCompile(`"divider explorer":0\.3`).Match(text)
	})
	next := openWindow(t, env)
	eventually(t, "a wide explorer", func() bool { return next.screen().At(to-20, y) == panel })
}
