package app

import (
	"maps"
	"testing"

	"clscope/profiler/source"
)

func TestMacrosComeFromOptionsAndSource(t *testing.T) {
	got := macrosOf(`-DSET -D SIZE=4 -DSIZE=8 -I inc -D 'SUM=a + b'`, []source.Text{
		{Content: "#define SIZE 2\n  # define TILE\t16 // wide\n#define TWICE(x) 2 * x\n#define WAYS 1\n#define SAME 3"},
		{Content: "#define WAYS 2\n#define SAME 3 /* again */\n// #define OFF 1\n"},
	})
	if want := (map[string]string{"SET": "1", "SIZE": "8", "SUM": "a + b", "TILE": "16", "SAME": "3"}); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
