package app

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLogLinesLeadToTheirPlaces(t *testing.T) {
	header := filepath.Join(t.TempDir(), "shapes.h")
	if err := os.WriteFile(header, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]LogLine{
		"error: /gone/tempfile_a1.cl:3:12: no": {"error: source:3:12: no", "", 3},
		"<kernel>:7:1: error: no":              {"source:7:1: error: no", "", 7},
		"<kernel>(9): error: no":               {"source(9): error: no", "", 9},
		`"/gone/OCL1.cl", line 4: error: no`:   {`"source", line 4: error: no`, "", 4},
		header + ":2:5: note: here":            {header + ":2:5: note: here", header, 2},
		"./gone.h:2:5: note: here":             {"./gone.h:2:5: note: here", "", 0},
		"1 error generated.":                   {"1 error generated.", "", 0},
	} {
		if got := ReadLogLine(text); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
