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

// window is the real clscope-gui on a display of its own.
type window struct {
	*testing.T
	display *testbed.Display
	id      string
	log     string
}

func openWindow(t *testing.T, env environment, arguments ...string) window {
	t.Helper()
	display, err := testbed.StartDisplay()
	must(t, err)
	state := t.TempDir()
	w := window{T: t, display: display, log: filepath.Join(state, "clscope", "clscope.log")}
	gui := display.Command(testbed.Root("bin", "clscope-gui"), arguments...)
	gui.Env, gui.Stderr = append(gui.Env, env.with("XDG_STATE_HOME="+state)...), t.Output()
	must(t, gui.Start())
	t.Cleanup(func() {
		_ = gui.Process.Kill()
		_ = gui.Wait()
		display.Close()
	})
	eventually(t, "the window", func() bool {
		id, _ := display.Command("xdotool", "search", "--onlyvisible", "--name", "clscope").Output()
		w.id = strings.TrimSpace(string(id))
		return w.id != ""
	})
	w.do("windowmove", "--sync", w.id, "0", "0", "windowfocus", "--sync", w.id)
	eventually(t, "the first frame", func() bool {
		r, g, b, _ := w.screen().At(testbed.ScreenWidth/2, testbed.ScreenHeight-10).RGBA()
		return r+g+b > 0
	})
	return w
}

func (w window) do(arguments ...string) string {
	w.Helper()
	output, err := w.display.Command("xdotool", arguments...).Output()
	must(w.T, err)
	return string(output)
}

func (w window) keys(keys ...string) { w.do(append([]string{"key", "--delay", "100"}, keys...)...) }

func (w window) write(text string) { w.do("type", "--delay", "20", text) }

func (w window) click(at image.Point) {
	w.do("mousemove", fmt.Sprint(at.X), fmt.Sprint(at.Y), "sleep", "0.2", "click", "1")
}

func (w window) screen() image.Image {
	screen, err := w.display.Screenshot()
	must(w.T, err)
	return screen
}

func (w window) awaitLog(text string) {
	w.Helper()
	eventually(w.T, text, func() bool {
		log, _ := os.ReadFile(w.log)
		return strings.Contains(string(log), text)
	})
}

func (w window) clipboard() string {
	output, _ := w.display.Command("timeout", "5", "xclip", "-out", "-selection", "clipboard").Output()
	return string(output)
}

// awaitCopy presses Ctrl+C until the clipboard has the text, and returns all that it has.
func (w window) awaitCopy(text string) (copied string) {
	w.Helper()
	defer func() { w.Logf("the clipboard has %q", copied) }()
	eventually(w.T, text+" on the clipboard", func() bool {
		w.keys("ctrl+c")
		copied = w.clipboard()
		return strings.Contains(copied, text)
	})
	return copied
}

// findBox returns a point inside the first patch of a colour that is several pixels wide.
func findBox(screen image.Image, colour color.RGBA) (image.Point, bool) {
	const width = 5
	for y := range screen.Bounds().Dy() {
		for x, run := 0, 0; x < screen.Bounds().Dx(); x++ {
			if run++; color.RGBAModel.Convert(screen.At(x, y)) != colour {
				run = 0
			} else if run == width {
				return image.Pt(x-width/2, y+6), true
			}
		}
	}
	return image.Point{}, false
}

func TestWindowFromNewProjectToASelectedKernel(t *testing.T) {
	dir := filepath.Dir(strings.TrimSpace(run(t, environment{"XDG_DATA_HOME=" + t.TempDir()}, clscope, "sample", "pipeline").Stdout))
	run(t, pocl, clscope, "profile", "-o", string(newSession(t)), filepath.Join(dir, "pipeline.clscope")) // fills PoCL's cache
	w := openWindow(t, pocl)

	w.keys("ctrl+n")
	w.write(filepath.Join(dir, "build", "pipeline"))
	w.keys("Tab", "Tab")
	w.write("2 '1024'")
	w.keys("Tab", "ctrl+a")
	w.write(filepath.Join(dir, "mine"))
	w.keys("Return")
	eventually(t, "the project's title", func() bool { return w.do("getwindowname", w.id) == "mine - clscope\n" })
	saved, err := os.ReadFile(filepath.Join(dir, "mine.clscope"))
	must(t, err)
	contains(t, string(saved), "executable = 'build/pipeline'", "arguments = ['2', '1024']")

	w.keys("ctrl+r")
	w.awaitLog("painted the timeline")
	equal(t, "dispatches", readReport(t, onlySession(t, filepath.Join(dir, "mine.sessions"))).kernel("sobel").Timed, 2)

	// The third group of commands, after the upload and the first kernel, has the timeline's third kernel colour.
	var at image.Point
	eventually(t, "a kernel on the timeline", func() (found bool) {
		at, found = findBox(w.screen(), color.RGBA{0xb9, 0xa0, 0xf5, 0xff})
		return found
	})
	w.click(at)
	contains(t, w.awaitCopy("blur_rows\nKernel on queue 1"), "Global size: {1024, 1024}", "sigma: 1.5")

	w.keys("bracketleft")
	contains(t, w.awaitCopy("clEnqueueNDRangeKernel\nCall "), "(blur_rows)", "Result: CL_SUCCESS")
	w.keys("bracketright", "period")
	w.awaitCopy("blur_columns\nKernel")

	w.keys("ctrl+f")
	w.write("sobel")
	w.keys("Return", "Escape")
	w.awaitCopy("sobel\nKernel")
	w.keys("ctrl+u")
	w.awaitCopy("kernel void sobel(")
}

func TestWindowReachesTheLastOfMillionsOfCalls(t *testing.T) {
	w := openWindow(t, nil, string(profile(t, pocl, program(t, "endings"), "many", "3000000").dir))
	w.awaitLog("painted the timeline")
	w.click(image.Pt(500, 500))
	w.keys("End")
	contains(t, w.awaitCopy("clEnqueueReadBuffer"), "3,000,014\t")
	w.keys("Up", "Up")
	contains(t, w.awaitCopy("clSetKernelArg"), "3,000,012\t", "arg_value: 2999999")
}

func TestWindowRunsNothingUntilAskedAndExplainsAFailure(t *testing.T) {
	dir := t.TempDir()
	w := openWindow(t, nil, write(t, filepath.Join(dir, "p.clscope"), "executable = './absent'\nbuild_command = 'touch built'\n", 0o644))
	if _, err := os.Stat(filepath.Join(dir, "built")); err == nil {
		t.Error("opening the project ran its build command")
	}
	w.keys("ctrl+r")
	w.awaitLog(dir + "/absent does not exist")
	// The dialog's first button copies its text.
	w.do("sleep", "0.5", "key", "shift+Tab", "sleep", "0.2", "key", "space")
	contains(t, w.awaitCopy("does not exist"), "correct the path")
}

func TestWindowStopsARun(t *testing.T) {
	dir := t.TempDir()
	w := openWindow(t, pocl, write(t, filepath.Join(dir, "p.clscope"), fmt.Sprintf("executable = %q\narguments = ['hang']\n", program(t, "endings")), 0o644))
	w.keys("ctrl+r")
	w.awaitLog("the agent attached")
	made := onlySession(t, filepath.Join(dir, "p.sessions"))
	eventually(t, "the program's output", func() bool {
		output, _ := os.ReadFile(made.Path("output.txt"))
		return string(output) == "hanging\n"
	})
	w.click(image.Pt(500, 622))
	w.awaitCopy("hanging")
	w.keys("ctrl+period")
	w.awaitLog("in flight: clWaitForEvents")
	equal(t, "timed", readReport(t, made).kernel("bump").Timed, 10)
}
