package ir_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/opencl/ir"
)

const source = `typedef struct Node { char tag; float3 v; global struct Node *next; short grid[2][3]; } Node;
enum Side { left = -1, right = 4 };
constant float table[2] = {1.5f, -0.1f};
kernel __attribute__((reqd_work_group_size(8, 2, 1))) void k(global const Node *nodes, local int *scratch, enum Side side) {
    Node n = nodes[0];
    switch (n.tag) { case 1: n.v.y = table[side]; break; case -2: printf("a\"\n"); }
#line 40 "other.cl"
    *scratch = n.tag && n.v.y > 0;
}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// compiled returns the source's IR from each clang, by version.
func compiled(t testing.TB) map[int]string {
	compilers := clang.Installed(os.Getenv("PATH"))
	if len(compilers) == 0 {
		compilers = append(compilers, must(clang.Find("", os.Getenv("PATH"))))
	}
	texts, program := map[int]string{}, capture.Program{Units: []capture.Unit{{Source: []byte(source), Options: "-cl-std=CL2.0"}}}
	for _, compiler := range compilers {
		texts[compiler.Version] = string(must(compiler.Compile(t.Context(), program, capture.GenericDevice())).IR)
	}
	return texts
}

func spell(t *ir.SourceType) string {
	switch t.Kind {
	case ir.SourcePointer:
		return fmt.Sprintf("%s *%s", t.Space, t.Element.Underlying().Name)
	case ir.SourceArray, ir.SourceVector:
		return fmt.Sprintf("%dx%s/%d", t.Length, spell(t.Element), t.Size)
	case ir.SourceAlias:
		return spell(t.Underlying())
	case ir.SourceStruct, ir.SourceEnum:
		var members []string
		for _, m := range t.Members {
			members = append(members, strings.TrimSpace(fmt.Sprintf("%s@%d %s", m.Name, m.Value, spell(m.Type))))
		}
		return fmt.Sprintf("{%s}/%d", strings.Join(members, ", "), t.Size)
	default:
		return t.Name
	}
}

func TestEveryClangReadsAlike(t *testing.T) {
	for version, text := range compiled(t) {
		m := must(ir.Parse(text))
		f := must(m.Function("k"))
		got := []string{fmt.Sprint(m.Kernels(), f.Parameters[1].Type.Space)}
		if body := must(m.Function("__clang_ocl_kern_imp_k")); body != nil {
			f = body
		}
		for _, block := range f.Blocks {
			for _, in := range block.Instructions {
				switch {
				case in.Opcode == ir.Declare:
					got = append(got, fmt.Sprintf("%d %s:%d %s", in.Variable.Parameter, in.Variable.Name, in.Variable.Line, spell(in.Variable.Type)))
				case in.Opcode == "alloca" && in.Element.Kind == ir.Struct:
					got = append(got, fmt.Sprint("alloca ", in.Element.Size, in.Element.Align))
				case in.Opcode == "switch":
					got = append(got, fmt.Sprintf("switch %d %#x to %d blocks", in.Operands[1].Bits, in.Operands[2].Bits, len(in.Blocks)))
				case in.Opcode == "fcmp":
					got = append(got, fmt.Sprintf("%s in %s %s:%d", in.Predicate, in.Location.Scope.Function, in.Location.Scope.File.Name, in.Location.Line))
				case in.Opcode == "phi":
					got = append(got, fmt.Sprint("phi after ", f.Blocks[in.Blocks[0]].Terminator().Opcode))
				}
			}
		}
		table := must(m.Global("table"))
		got = append(got, fmt.Sprint(table.Space, " ", table.Variable.Name, " ", math.Float32frombits(uint32(table.Initial.Elements[1].Bits))), must(m.Global(".str")).Initial.Text)
		want := []string{
			"[k] local", "alloca 64 16", "1 nodes:4 global *Node", "2 scratch:4 local *int", "3 side:4 {left@-1, right@4}/4",
			"0 n:5 {tag@0 char, v@16 3xfloat/16, next@32 global *Node, grid@40 2x3xshort/6/12}/64", "switch 1 0xfffffffe to 3 blocks",
			"ogt in k other.cl:40", "phi after br", "constant table -0.1", "a\"\n\x00",
		}
		if !slices.Equal(got, want) {
			t.Errorf("clang %d:\ngot  %q\nwant %q", version, got, want)
		}
	}
}

func TestOnlyWhatIsAskedForIsRead(t *testing.T) {
	m := must(ir.Parse("define void @bad() {\n  %1 = add nonsense\n}\ndefine void @good() {\n  ret void\n}\n"))
	if f := must(m.Function("good")); len(f.Blocks) != 1 || must(m.Function("absent")) != nil {
		t.Errorf("read %+v", f)
	}
	if _, err := m.Function("bad"); err == nil {
		t.Error("nonsense was read")
	}
}

// readAll returns the first error.
func readAll(text string) error {
	m, err := ir.Parse(text)
	if err != nil {
		return err
	}
	for _, name := range m.Globals() {
		_, failure := m.Global(name)
		err = errors.Join(err, failure)
	}
	for _, name := range append([]string{"f", "__clang_ocl_kern_imp_k"}, m.Kernels()...) {
		_, failure := m.Function(name)
		err = errors.Join(err, failure)
	}
	return err
}

func TestBadInputIsNamed(t *testing.T) {
	function := func(body string) string { return "define void @f() {\n" + body + "\n}\n" }
	for text, want := range map[string]string{
		"BC\xc0\xde":                                      "bitcode",
		"define void @f() {\n  ret void":                  "a function with no end",
		function("br label %9"):                           "an undefined block",
		function("ret i32 %x"):                            "an undefined value",
		function("%1 = add i32 1, 2"):                     "terminator",
		"%a = type { %a }\n@g = global %a undef":          "nesting deeper than 1000",
		"@g = global " + strings.Repeat("[1 x ", 100_000): "nesting deeper than 1000",
		"@g = global [99999999 x [99999999 x i64]] undef": "a type of more than",
		"@g = global [2 x i32] [i32 1]":                   "does not fit its type",
		"@g = global i8 0, !dbg !0\n!0 = !E(var: !1)\n!1 = !V(name: \"g\", type: !2)\n!2 = !T(tag: DW_TAG_typedef, baseType: !2)": "nesting deeper",
	} {
		if err := readAll(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: the error is %v, want %q", text, err, want)
		}
	}
}

// FuzzRead looks for panics and hangs.
func FuzzRead(f *testing.F) {
	for _, text := range compiled(f) {
		f.Add(text)
	}
	f.Fuzz(func(_ *testing.T, text string) { _ = readAll(text) })
}
