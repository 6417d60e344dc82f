package source

import (
	"fmt"
	"strings"
	"testing"
)

const (
	helper     = "int half_of(int x) {\n    return x / 2; // }\n}\n"
	mainKernel = "kernel void k(global int *a) {\n    a[0] = half_of(a[1]);\n}\n"
)

func TestLinesAreFoundInTheUsersFiles(t *testing.T) {
	whole, other := File{"/k.cl", "\n" + helper + mainKernel}, File{"/other.cl", helper + "kernel void other(void) {}\n"}
	script := File{"/run.py", "import x\nsource = '''" + mainKernel + "'''\n"}
	prelude := "int zero(void) {\n    int z = 0;\n    return z;\n}\n"
	for name, c := range map[string]struct {
		source  string
		files   []File
		mention Mention
		want    string
	}{
		"joined":                  {prelude + whole.Text, []File{whole}, Mention{"p", 10, "k", 9}, "10 [{/k.cl 6}]"},
		"saved on Windows":        {"\ufeff" + strings.ReplaceAll(whole.Text, "\n", "\r\n"), []File{whole}, Mention{"p", 6, "k", 5}, "6 [{/k.cl 6}]"},
		"renumbered":              {prelude + "#line 1\n" + whole.Text, []File{whole}, Mention{"p", 3, "half_of", 2}, "8 [{/k.cl 3}]"},
		"before the renumbering":  {prelude + "#line 1\n" + whole.Text, []File{whole}, Mention{"p", 3, "zero", 1}, "3 []"},
		"renamed":                 {"# 20 \"x.cl\"\n" + whole.Text, []File{whole}, Mention{"x.cl", 25, "k", 24}, "7 [{/k.cl 6}]"},
		"a helper of two files":   {whole.Text, []File{other, whole}, Mention{"p", 3, "half_of", 2}, "3 [{/k.cl 3}]"},
		"in a string":             {helper + mainKernel + "int more;\n", []File{script}, Mention{"p", 5, "k", 4}, "5 [{/run.py 3}]"},
		"in an unknown function":  {helper + mainKernel + "int more;\n", []File{script}, Mention{Name: "p", Line: 5}, "5 [{/run.py 3}]"},
		"changed since":           {helper + strings.Replace(mainKernel, "a[1]", "a[2]", 1), []File{whole}, Mention{"p", 5, "k", 4}, "5 []"},
		"beside what has changed": {helper + strings.Replace(mainKernel, "a[1]", "a[2]", 1), []File{whole}, Mention{"p", 2, "half_of", 1}, "2 [{/k.cl 3}]"},
	} {
		o := NewOrigins([]Text{{"p", c.source}})
		for _, file := range c.files {
			o.Offer(file)
		}
		if _, line, places := o.Locate(c.mention); fmt.Sprint(line, places) != c.want {
			t.Errorf("%s: got %d %v, want %s", name, line, places, c.want)
		}
	}
}

func TestAnEditGoesWhereItsFileIs(t *testing.T) {
	for _, file := range []File{{"/k.cl", mainKernel}, {"/run.py", "source = '''" + mainKernel + "'''\n"}} {
		o := NewOrigins([]Text{{"p", helper + mainKernel + "int more;\n"}})
		o.Offer(file)
		o.Locate(Mention{"p", 5, "k", 4})
		change := strings.NewReplacer("a[0] =", "a[3] +=").Replace
		texts, err := o.Edited([]File{{file.Path, change(file.Text)}})
		if err != nil || texts[0].Content != helper+change(mainKernel)+"int more;\n" {
			t.Errorf("%s: got %q, %v", file.Path, texts, err)
		}
		if _, err := o.Edited([]File{{"/else.cl", ""}}); err == nil {
			t.Error("a file that is no part of the program was taken")
		}
	}
}
