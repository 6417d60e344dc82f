package expr

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"clscope/internal/testbed"
)

// variables is a scope whose memory cannot be read.
type variables map[string]Value

func (variables) Read(uint64, []byte) error          { return errors.New("no memory") }
func (variables) Type(string) *Type                  { return nil }
func (variables) Call(string, []Value) (Value, bool) { return Value{}, false }

func (v variables) Lookup(name string) (Value, bool) {
	value, found := v[name]
	return value, found
}

// arithmeticText draws an expression whose behaviour C defines, given -fwrapv.
func arithmeticText(t *rapid.T, depth int) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	if depth == 0 {
		return pick("0", "1", "7", "200", "0x7fffffff", "0x80000000", "2147483648", "3u", "5L", "0xffffffffffffffffUL", "017", "'a'", `'\377'`)
	}
	inner := func() string { return arithmeticText(t, rapid.IntRange(0, depth-1).Draw(t, "depth")) }
	switch pick("binary", "binary", "unary", "cast", "shift", "divide", "float") {
	case "unary":
		return pick("- ", "~", "!", "+ ") + "(" + inner() + ")"
	case "cast":
		return "(" + pick("char", "unsigned char", "short", "unsigned short", "unsigned", "long", "_Bool", "uint16_t") + ")(" + inner() + ")"
	case "shift":
		return "((" + inner() + ") " + pick("<<", ">>") + " " + pick("1", "7L", "31u") + ")"
	case "divide":
		return "(" + inner() + ") " + pick("/", "%") + " " + pick("3", "7u", "-5", "-9L")
	case "float":
		return "(long)((short)(" + inner() + ") " + pick("*", "/", "+", "<") + " " + pick("0.1f", "2.5", "1e3f", "0x1p-2") + ")"
	}
	return inner() + " " + pick("+", "-", "*", "&", "|", "^", "<", ">=", "==", "!=", "&&", "||") + " " + inner()
}

func TestArithmeticIsTheCompilers(t *testing.T) {
	generator := rapid.Custom(func(t *rapid.T) string { return arithmeticText(t, 4) })
	var texts []string
	source := "#include <stdint.h>\n#include <stdio.h>\nint main(void) {\n"
	for seed := range 1500 {
		texts = append(texts, generator.Example(seed))
		source += fmt.Sprintf("printf(\"%%ld %%zu\\n\", (long)(%[1]s), sizeof(+(%[1]s)));\n", texts[seed])
	}
	program := filepath.Join(t.TempDir(), "oracle")
	if err := os.WriteFile(program+".c", []byte(source+"}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("sh", "-c", `cc -w -fwrapv -o "$0" "$0.c" && "$0"`, program).CombinedOutput()
	if err != nil {
		t.Fatal(err, string(output))
	}
	for i, want := range strings.Split(strings.TrimSpace(string(output)), "\n") {
		show := func(form string) string { return Format{}.Text(Evaluate(fmt.Sprintf(form, texts[i]), variables{})) }
		if got := show("(long)(%s)") + " " + show("sizeof(+(%s))"); got != want {
			t.Errorf("%s: got %s, want %s", texts[i], got, want)
		}
	}
}

func oddScope() variables {
	node := &Type{Kind: Struct, Name: "node", Size: 16}
	node.Layout = func() *Layout {
		return &Layout{Members: []Member{{Name: "a", Type: IntType, Bits: 5, BitOffset: 3}, {Name: "p", Type: PointerTo(node), BitOffset: 64}}}
	}
	data, missing := []byte("0123456789abcdef"), []bool{7: false, 8: true}
	return variables{
		"s": Held(node, nil, data, missing), "p": Number(PointerTo(node), variables{}, 8), "a": At(ArrayOf(CharType, 4), variables{}, 8),
		"v": Held(VectorOf(FloatType, 3), nil, data, nil), "gone": Failed(IntType, ErrOptimisedOut),
	}
}

func TestWhatIsMissingStaysWithItsPart(t *testing.T) {
	for text, want := range map[string]string{
		"s": "{a = 6, p = <optimised out>}", "gone + 1": "<optimised out>", "0 && gone": "0", "sizeof gone": "4", "p->a": "<error: no memory>",
		"v.w": "<error: float3 has no component w>", "v.xy == v.yy": "{0, -1}", "-0.0": "-0", "1.0f / 0": "inf", "isnan(0.0 / 0)": "1", "0.1f": "0.1",
	} {
		if got := (Format{}).Text(Evaluate(text, oddScope())); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNoTextMakesItPanic(t *testing.T) {
	tokens := strings.Fields(`s p a v gone xy lo 0 -1 2.5 "x" 'x' ( ) [ ] . -> * & + - / % << @ ? : , ! ~ == sizeof int void float4 (char*) size() isnan(`)
	testbed.Check(t, func(t *rapid.T) {
		for range 50 {
			value := Evaluate(strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 1, 6).Draw(t, "tokens"), " "), oddScope())
			if text := (Format{}).Text(value); text == "" {
				t.Fatal("a value has no text")
			}
		}
	})
}
