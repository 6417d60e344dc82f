package tests

import (
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"clscope/internal/testbed"
)

func TestTheWindowAdvisesComparesAndExportsAFileFromCodeXL(t *testing.T) {
	file, temporary := testbed.Root("testdata", "codexl", "blur.atp"), t.TempDir()
	w := openWindow(t, environment{"TMPDIR=" + temporary}, file)
	w.awaitLog("showed the advice")
	// The sixth line is the first item's link to its calls.
	w.keys("ctrl+h", "Down", "Down", "Down", "Down")
	w.awaitCopy("Never released: buffer 1 of 1048576 bytes")
	w.keys("Down", "Down", "Return", "Home")
	w.awaitCopy("clCreateBuffer")

	w.click(image.Pt(964, 119)) // the whole run
	w.do("mousemove", "850", "199", "mousedown", "1", "sleep", "0.2", "mousemove", "900", "199", "sleep", "0.2", "mousemove", "980", "199", "sleep", "0.2", "mouseup", "1")
	contains(t, w.awaitCopy("Range of"), "2 dispatches in 9.50 µs", "blur: 1 in 6.50 µs")

	w.keys("ctrl+m")
	w.awaitLog("showed the occupancy")
	w.awaitCopy("blur\t40\tVGPRs")

	saved := filepath.Join(t.TempDir(), "a.csv")
	w.keys("ctrl+g")
	w.write(saved)
	w.keys("Return")
	w.awaitLog("exported the session")
	contains(t, readText(t, saved), "sharpen__k2_Hawaii1")

	w.keys("ctrl+d")
	w.write(saved)
	w.keys("Return")
	w.awaitLog("showed the comparison")
	w.click(image.Pt(600, 186))
	w.keys("Home", "Down")
	w.awaitCopy("blur\tsame\t+0.0%")

	w.keys("ctrl+q")
	eventually(t, "the removal of what was imported", func() bool {
		left, _ := filepath.Glob(temporary + "/clscope-*")
		return len(left) == 0
	})
}

func TestTheWindowEditsBuildsAndSavesAKernel(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "k.cl"), "kernel void k(global int *a) {\n    local int t[100];\n    t[*a] = n; barrier(CLK_LOCAL_MEM_FENCE);\n    *a = t[7];\n}\n", 0o600)
	w := openWindow(t, nil, path)
	builds := func(count int) {
		eventually(t, "a build", func() bool {
			log, _ := os.ReadFile(w.log)
			return strings.Count(string(log), "showed the analysis") == count
		})
	}
	builds(1)
	w.click(image.Pt(300, 568)) // the error
	w.write("int n = a[1];")
	w.keys("ctrl+t")
	builds(2)
	w.click(image.Pt(800, 307))
	w.awaitCopy("Local memory (bytes)\t400\t400\t400")

	w.keys("ctrl+s")
	eventually(t, "the saved file", func() bool { return strings.Contains(readText(t, path), "[100];\nint n = a[1];    t[*a]") })
}
