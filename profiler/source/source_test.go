package source

import (
	"fmt"
	"testing"
)

func TestFindKernel(t *testing.T) {
	for text, want := range map[string]string{
		"kernel void f(global const float *restrict in, unsigned int n) {}":                  "{1 [{in float true} {n uint false}]}",
		"void f(int a, int b);\n/* f(int a, int b) {\n */ void\nf (int a,\r\n float4 b)\n{}": "{4 [{a int false} {b float4 false}]}",
		"void off(int a, int b) {}\nvoid g() { f(1, 2); }\nvoid f(uchar a, real b) {}":       "{3 [{a uchar false} {b real false}]}",
		"kernel __attribute__((reqd_work_group_size(8, 1, 1))) void f(int a, long b) {}":     "{1 [{a int false} {b long false}]}",
		"#if A\nvoid f(int a, float b) {}\n#else\nvoid f(int a, int b) {}\n#endif":           "{2 [{a int false} {  false}]}",
		"#if A\nvoid f(int a) {}\n#else\nvoid f(int a, int b) {}\n#endif":                    "{4 [{a int false} {b int false}]}",
		"void f(ARGUMENTS(2)) {}": "{1 []}",
		"void g() { f(1, 2); }":   "{0 []}",
	} {
		if definition, _ := FindKernel(text, "f", 2); fmt.Sprint(definition) != want {
			t.Errorf("%q: got %v, want %s", text, definition, want)
		}
	}
}

func TestFormat(t *testing.T) {
	one := []byte{0, 0, 0x80, 0x3f}
	for _, c := range []struct {
		ctype string
		data  []byte
		want  string
	}{
		{"float", one, "1"}, {"int", one, "1065353216"}, {"real", one, "1065353216 or 1"}, {"real", []byte{7, 0, 0, 0}, "7"},
		{"char3", []byte{1, 0xff, 3, 9}, "(1, -1, 3)"}, {"double", one, "1065353216 or 1"}, {"struct s", []byte{1, 2, 3}, "<01 02 03>"},
	} {
		if got := (Parameter{Type: c.ctype}).Format(c.data); got != c.want {
			t.Errorf("%s: got %q, want %q", c.ctype, got, c.want)
		}
	}
}
