package tests

import (
	"fmt"
	"image"
	"image/color"
	"os"
	"strings"
	"testing"

	"clscope/debugger/buffer"
)

// The dark theme's colour for a selected line.
var selectedLine = color.RGBA{0x2b, 0x41, 0x70, 0xff}

var firstVariable = image.Pt(1100, 108)

func (w window) awaitWorkItem(ids string) { w.awaitLog(`"work-item":[` + ids + `]`) }

func (w window) awaitVariables(lines ...string) {
	w.Helper()
	w.click(image.Pt(firstVariable.X, firstVariable.Y+2*19))
	eventually(w.T, fmt.Sprint(lines), func() bool {
		w.keys("ctrl+a", "ctrl+c")
		return strings.Contains(w.clipboard(), strings.Join(lines, "\n"))
	})
}

func TestWindowStopsInAKernelAfterAClickInTheGutter(t *testing.T) {
	words := dispatching(t, "plain", "sums", "3")
	path := projectFor(t, words[1], words[2:]...)
	w := openWindow(t, pocl.with("FYNE_THEME=dark"), path)
	w.keys("ctrl+l")
	w.submit(debuggedKernels)
	w.awaitSource("worked out on paper")
	w.keys("ctrl+f")
	w.submit("@store")
	line := w.find(selectedLine)
	w.click(image.Pt(line.X+8, line.Y))
	eventually(t, "the saved breakpoint", func() bool {
		text, _ := os.ReadFile(path)
		return strings.Contains(string(text), inKernel(t, "store"))
	})

	w.stopsAt("F5", inKernel(t, "store"))
	w.keys("F4")
	w.write("27")
	w.stopsAt("Return", inKernel(t, "store"))
	w.awaitVariables("i = 27", "sum = 84", "result = 267")
	w.stopsAt("shift+F10", inKernel(t, "odd"))
	w.awaitVariables("result = 268")
	w.keys("F3")
	w.submit("result")
	w.awaitCopy("251\t256\t263\t268")
	w.keys("Right")
	w.stopsAt("Return", inKernel(t, "store"))
	w.awaitWorkItem("28,0,0")
}

func openRelief(t *testing.T) window {
	t.Helper()
	env := pocl.with("FYNE_THEME=dark", "XDG_DATA_HOME="+t.TempDir())
	return openWindow(t, env, strings.TrimSpace(run(t, env, clscope, "sample", "relief").Stdout))
}

// This follows the walk-through at the top of the sample.
func TestWindowFindsTheSamplesFirstBug(t *testing.T) {
	w := openRelief(t)
	w.stopsAt("F8", "relief.cl:16")
	w.stopsAt("ctrl+F8", "relief.cl:22")
	w.stopsAt("F10", "relief.cl:23")
	w.stopsAt("F10", "relief.cl:24")
	w.stopsAt("F10", "relief.cl:25")
	w.keys("F12")
	w.click(w.find(buffer.NaNColour).Sub(image.Pt(0, 6)))
	w.stopsAt("Return", "relief.cl:24")
	w.awaitVariables("slope = 0", "uphill = {nan, nan}")

	w.keys("F2", "Up", "Up")
	w.write("slope += 1e-6f;")
	w.stopsAt("ctrl+t", "relief.cl:16")
	for _, line := range []int{17, 19, 20, 21, 22, 23} {
		w.stopsAt("F10", fmt.Sprint("relief.cl:", line))
	}
	w.awaitVariables("slope = 1e-06", "uphill = {0, 0}")
}

func TestWindowOpensTheDebuggerAtAFinding(t *testing.T) {
	w := openRelief(t)
	w.keys("ctrl+shift+r")
	w.awaitLog(`"findings":1,"live":false`)
	contains(t, w.awaitCopy("[out-of-bounds]"), "relief.cl:11: error: read of 4 bytes at ground[65536]")
	w.stopsAt("Return", "relief.cl:11")
	w.awaitWorkItem("0,255,0")
	w.awaitVariables("x = 0", "y = 256")
}

func TestWindowDebugsADispatchOfTheTimeline(t *testing.T) {
	words := dispatching(t, "plain", "running", "0", "4")
	w := openWindow(t, pocl.with("FYNE_THEME=dark"), projectFor(t, words[1], words[2:]...))
	w.keys("ctrl+r")
	w.awaitLog("exited with code 0")
	w.awaitLog("painted the timeline")
	w.keys("ctrl+f")
	w.submit("clEnqueueNDRangeKernel")
	w.keys("Return", "Return")
	w.stopsAt("shift+F8", inKernel(t, "running"))
	w.keys("ctrl+j")
	w.submit("out[63]")
	w.click(image.Pt(1100, 520))
	w.awaitCopy("out[63] = 125")
}
