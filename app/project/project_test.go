package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"clscope/internal/testbed"
)

const example = `# The blur benchmark.
version = 1
executable = "build/blur" # from make
arguments = [
  "--size", # pixels
  "512",
]

[environment]
# Faster.
BLUR_MODE = "fast"
`

func open(t *testing.T, text string) (*Project, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "blur.clscope")
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
	return Open(path)
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	want := Settings{Version: 1, Executable: "build/blur", Arguments: []string{"--size", "512"}, Environment: map[string]string{"BLUR_MODE": "fast"}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(example)
	for name, text := range map[string]string{
		"clean": example, "CRLF": strings.ReplaceAll(example, "\n", "\r\n"), "byte-order mark": "\ufeff" + example,
		"UTF-16": utf16, "no last line end": strings.TrimSpace(example),
	} {
		if p, err := open(t, text); err != nil || !reflect.DeepEqual(p.Settings, want) {
			t.Errorf("%s: %+v, %v", name, p, err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const start = "\ufeffversion = 1\r\nexecutable = 'a'\r\n"
	for text, want := range map[string]string{
		start + "arguments = ['a'\nplatform = 1":  "line 4",
		start + "\nargumnets = []":                `line 4: there is no setting "argumnets"`,
		start + "arguments = [\n'a',\n5]":         "line 5: arguments must be a list",
		start + "executable = 'b'":                "line 3",
		start + "[environment]\nN = 5":            "line 4: the value of environment.N must be in quotes",
		start + "[environment]\n'A=B' = 'c'":      `line 4: "A=B" cannot name`,
		start + "[recording]\n\ndelay = 'soon'":   `line 5: the delay "soon"`,
		start + "recording = {leave_out = ['x']}": `line 3: "x" matches no OpenCL function`,
		"\nversion = 2\nnovelty = true":           "line 2: version 2 is newer",
		"version = 1\n\nexecutable = ''":          "line 3: the project names no executable",
		"":                                        "names no executable",
		strings.Repeat("#\n", MaxSize):            "limit of 1 MiB",
		start + "a = " + strings.Repeat("[", 5e5): "line 3",
	} {
		if _, err := open(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "blur.clscope") {
			t.Errorf("%.60q: got %.200v, want %s", text, err, want)
		}
	}
}

func TestSavingKeepsCommentsModeAndRelativePaths(t *testing.T) {
	p, err := open(t, example)
	if err != nil {
		t.Fatal(err)
	}
	settings := p.Settings
	settings.Executable, settings.SourceFolders, settings.Environment = p.Dir()+"/bin/new", []string{p.Dir() + "/../kernels", "/usr/share/k"}, nil
	if err := p.Save(settings); err != nil {
		t.Fatal(err)
	}
	const want = `# The blur benchmark.
version = 1
executable = 'bin/new' # from make
# pixels
arguments = ['--size', '512']
source_folders = ['../kernels', '/usr/share/k']
# Faster.
`
	text, _ := os.ReadFile(p.Path)
	if info, _ := os.Stat(p.Path); string(text) != want || info.Mode() != 0o640 {
		t.Errorf("mode %v:\n%s", info.Mode(), text)
	}
}

func TestNothingIsOverwrittenUnasked(t *testing.T) {
	p, err := open(t, example)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Create(p.Path, Settings{Executable: "other"}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Create: %v", err)
	}
	const edited = "executable = 'edited'\n"
	if err := os.WriteFile(p.Path, []byte(edited), 0o640); err != nil {
		t.Fatal(err)
	}
	err = p.Save(p.Settings)
	if text, _ := os.ReadFile(p.Path); !errors.Is(err, ErrChanged) || string(text) != edited {
		t.Errorf("Save: %v, leaving %q", err, text)
	}
}

func TestAnyTextSurvivesSaving(t *testing.T) {
	p, err := open(t, example)
	if err != nil {
		t.Fatal(err)
	}
	testbed.Check(t, func(t *rapid.T) {
		settings := Settings{
			Executable: "a", BuildCommand: rapid.String().Draw(t, "command"), Arguments: rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "arguments"),
			Environment: rapid.MapOfN(rapid.StringMatching(`[^=\x00]+`), rapid.String(), 1, 3).Draw(t, "environment"),
		}
		if err := p.Save(settings); err != nil {
			t.Fatal(err)
		}
		if read, err := Open(p.Path); err != nil || !reflect.DeepEqual(read.Settings, p.Settings) {
			t.Fatalf("saved %+v, read %+v, %v", p.Settings, read, err)
		}
	})
}
