package tests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
)

// generator writes kernels whose results the specification fixes to the bit.
type generator struct {
	*rand.Rand
	// Statements and expressions work on vectors of one width, of which variables holds those of type uint.
	width     string
	variables []string
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// fill replaces W with the width, and each $ with an expression of type uintW.
func (g *generator) fill(pattern string, depth int) string {
	parts := strings.Split(strings.ReplaceAll(pattern, "W", g.width), "$")
	for i := range len(parts) - 1 {
		parts[i] += g.expression(depth)
	}
	return strings.Join(parts, "")
}

func (g *generator) expression(depth int) string {
	if depth == 0 || g.IntN(8) == 0 {
		return pick(g, pick(g, g.variables...), pick(g, g.variables...), fmt.Sprintf("((uint%s)%du)", g.width, pick(g, 0, 1, 31, 255, 1<<31, g.Uint32())))
	}
	integer := pick(g, "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong")
	operand := "convert_" + integer + "W" + pick(g, "", "_sat") + "(as_intW($))"
	unsigned := "convert_" + pick(g, "uchar", "ushort", "uint", "ulong") + "W($)"
	number := "convert_" + pick(g, "float", "double") + "W" + pick(g, "", "_rtz", "_rtp", "_rtn") + "(as_intW($))"
	return g.fill(pick(g,
		"($ "+pick(g, "+", "-", "*", "&", "|", "^", "<<", ">>")+" $)",
		"($ "+pick(g, "/", "%")+" ($ | 1u))",
		"as_uintW(as_intW($) >> as_intW($))",
		"as_uintW("+"$ "+pick(g, "<", "==", ">=")+" $)",
		"select($, $, $)", "bitselect($, $, $)",
		"convert_uintW("+pick(g, "clz", "popcount", "abs")+"("+unsigned+"))",
		"convert_uintW("+pick(g, "add_sat", "sub_sat", "hadd", "rhadd", "min", "max", "mul_hi", "rotate")+"("+operand+", "+operand+"))",
		"convert_uintW_sat"+pick(g, "", "_rte", "_rtp")+"("+pick(g, "fabs", "floor", "rint", "trunc")+"("+number+" * 0.375f "+pick(g, "+", "-", "*")+" "+number+"))",
	), depth-1)
}

func (g *generator) scalar() string {
	if g.width == "" {
		return g.expression(2)
	}
	return "(" + g.expression(2) + ").s" + pick(g, "0", "1")
}

// block writes statements. Only one that the whole group reaches may have a barrier.
func (g *generator) block(depth int, whole bool) (text string) {
	for range 2 + g.IntN(3) {
		target, counter := pick(g, g.variables...), fmt.Sprintf("n%d", depth)
		switch kind := g.IntN(9); {
		case kind == 0 && depth > 0:
			text += fmt.Sprintf("if (%s & 1) {\n%s} else {\n%s}\n", g.scalar(), g.block(depth-1, false), g.block(depth-1, false))
		case kind == 1 && depth > 0:
			text += fmt.Sprintf("for (uint %s = %s %% 5; %[1]s-- > 0;) {\n%[3]sif (%s %% 3 == 0) %s;\n%s}\n",
				counter, g.scalar(), g.block(depth-1, false), g.scalar(), pick(g, "break", "continue"), g.block(0, false))
		case kind == 2 && depth > 0:
			text += fmt.Sprintf("switch (%s %% 4) {\ncase 0: %scase 1: %sbreak;\ndefault: %s}\n", g.scalar(), g.block(0, false), g.block(depth-1, false), g.block(0, false))
		case kind == 3:
			text += fmt.Sprintf("own[%s %% 4] = %s;\n%s ^= own[%s %% 4];\n", g.scalar(), g.expression(2), target, g.scalar())
		case kind == 4 && whole:
			text += fmt.Sprintf("shared[get_local_id(0)] = %s;\nbarrier(CLK_LOCAL_MEM_FENCE);\n%s += shared[%s %% get_local_size(0)];\nbarrier(CLK_LOCAL_MEM_FENCE);\n",
				g.expression(2), target, g.scalar())
		default:
			text += fmt.Sprintf("%s += %s;\n", target, g.expression(3))
		}
	}
	return text
}

func (g *generator) kernel() string {
	g.width, g.variables = pick(g, "", "", "2", "3", "4", "8"), []string{"a", "b", "c"}
	result := "r"
	if g.width != "" {
		result = "r.s0 + 3 * r.s1"
	}
	return strings.ReplaceAll("local uintW shared[64];\n{\n#pragma OPENCL FP_CONTRACT OFF\nuintW a = in[i] * 2654435761u, b = a >> 7, c = i, own[4] = {a, b, c, a};\n", "W", g.width) +
		g.block(2, true) + g.block(2, true) + fmt.Sprintf("uint%s r = a ^ (b * 5) ^ (c * 11);\nout[i] = %s;\n}", g.width, result)
}

// CLSCOPE_TEST_KERNELS raises the number of seeds.
func TestGeneratedKernelsMatchPoCL(t *testing.T) {
	seeds, err := strconv.ParseUint(os.Getenv("CLSCOPE_TEST_KERNELS"), 10, 64)
	if err != nil {
		seeds = 16
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
			body, local := g.kernel(), pick(g, 1, 5, 16, 64)
			if checked := check(t, pocl, kernelFile(t, body, "", 3*local, local, 1024, 1)...); checked.Code != 0 || checked.verdicts() != "map[match:1]" {
				t.Errorf("%s\nin groups of %d:\n%s", checked.Stderr, local, body)
			}
		})
	}
}
