package tests

import (
	"strings"
	"testing"

	"clscope/internal/testbed"
)

func TestImportsPointOneWay(t *testing.T) {
	layers := map[string]int{"cmd": 6, "bench": 6, "conformance": 6, "ui": 5, "app": 4, "debugger": 3, "profiler": 3, "opencl": 2, "session": 1, "assets": 1, "internal": 1}
	top := func(path string) string { return strings.Split(path, "/")[1] }
	list := command(t, nil, "go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "./...")
	list.Dir = testbed.Root()
	listing, err := list.Output()
	must(t, err)
	contains(t, string(listing), "clscope/ui/timeline")
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		from := packages[0]
		for _, to := range packages[1:] {
			if strings.HasPrefix(to, "clscope/") && top(to) != top(from) && layers[top(to)] >= layers[top(from)] {
				t.Errorf("%s imports %s", from, to)
			}
			if strings.HasPrefix(to, "fyne.io/") && top(from) != "ui" && from != "clscope/cmd/clscope-gui" {
				t.Errorf("%s imports Fyne", from)
			}
		}
	}
}
