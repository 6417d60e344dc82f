package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"clscope/debugger/check/hazard"
	"clscope/debugger/engine"
	"clscope/opencl/ir"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random programs")
	programs  = flag.Uint64("programs", 3, "how many random programs to compare with PoCL")
)

// generator writes functions that always end and have no undefined behaviour. Their variables start as a mixture of
// values that all work-items share and values that they do not, since the engine's analysis turns on that.
type generator struct {
	*rand.Rand
	// counters are those of the loops around the statement.
	counters  []string
	names     int
	functions int
	// tangled allows jumps into loops.
	tangled bool
}

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill replaces each E in a pattern by an expression, each C by a condition and each V by a variable.
func (g *generator) fill(pattern string, depth int) string {
	var out strings.Builder
	for _, c := range pattern {
		switch c {
		case 'E':
			out.WriteString(g.expression(depth))
		case 'C':
			out.WriteString(g.fill(g.oneOf("(E & 1)", "(E % 3 == 0)", "(E % 7 < E % 5)", "((int)E > 2)", "(E & 1 && E & 2)", "(!(E & 4) || E & 1)"), depth))
		case 'V':
			out.WriteString(g.oneOf("a", "b", "c", "d", "u", "v", "pair.x", "pair.y", "record.whole", "record.parts[1]", "record.vector.z"))
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

func (g *generator) expression(depth int) string {
	if depth <= 0 {
		if len(g.counters) > 0 && g.IntN(3) == 0 {
			return g.oneOf(g.counters...)
		}
		return "(uint)" + g.fill(g.oneOf("V", "V", "a", "u", "v", "n", "id", "get_group_id(0)", fmt.Sprint(g.IntN(9)), "*p"), 0)
	}
	return g.fill(g.oneOf("E", "E", "(E + E)", "(E - E)", "(E * E)", "(E ^ E)", "(E >> E)", "(E / (E | 1))", "(uint)((int)E / 4)", "(uint)((int)E % 8)",
		"(C ? E : E)", "(uint)C", "(uint)(char)E", "(uint)((long)(int)E * E >> 20)", "table[E % 4]", "in[E % 64]", "in[(int)(E % 8) + (int)n]", "min(E, E)"), depth-1)
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) block(depth int) string {
	var statements []string
	for range 1 + g.IntN(3) {
		statements = append(statements, g.statement(depth))
	}
	return "{\n" + strings.Join(statements, "\n") + "\n}"
}

func (g *generator) statement(depth int) string {
	switch choice := g.IntN(12); {
	case choice < 2 && depth > 0:
		return g.fill("if (C) ", g.IntN(2)) + g.block(depth-1) + g.oneOf("", " else "+g.block(depth-1))
	case choice < 5 && depth > 0:
		return g.loop(depth - 1)
	case choice == 5 && depth > 0:
		return fmt.Sprintf("switch (%s %% 5) { case 0: %s break; case 1: case 4: %s case 2: %s break; default: ; }",
			g.expression(1), g.block(depth-1), g.block(0), g.block(0))
	case choice == 6 && len(g.counters) > 0:
		return g.fill(g.oneOf("if (C) break;", "if (C) continue;", "if (C) { V = E; break; }", "if (C && C) return E;", "if (C && C) goto end;"), 0)
	case choice == 7 && g.functions > 0 && len(g.counters) == 0:
		return g.fill(fmt.Sprintf("{ uint t = leaf(E, &v); V ^= t + f%d(in, E %% 8, id); }", g.IntN(min(g.functions, 2))), 0)
	}
	return g.fill(g.oneOf("V = E;", "V += E;", "V ^= E;", "u += n;", "v++;", "table[E % 4] = E;", "*p += E;", "p = C ? &c : &table[E % 4];",
		"{ uint t = a; a = b; b = c; c = t; }", "{ uint t = u; u = v; v = t; }", "pair = pair.yx;", "{ Record t = record; t.whole++; record = t; }"), g.IntN(3))
}

func (g *generator) loop(depth int) string {
	counter, limit := g.name("i"), g.fill(g.oneOf("3", "n % 4", "E % 5"), 0)
	entry := ""
	g.counters = append(g.counters, counter)
	body := g.block(depth)
	if g.tangled && g.IntN(3) == 0 {
		label := g.name("inside")
		entry, body = g.fill("if (C) goto "+label+";", 0), fmt.Sprintf("{ %s %s: %s }", body, label, g.block(0))
	}
	g.counters = g.counters[:len(g.counters)-1]
	limit += g.fill(g.oneOf("", "", " && C", " && (C || C)"), 0)
	return fmt.Sprintf("{ uint %s = 0; %s for (; %[1]s < %[3]s; %[1]s++) %[4]s }", counter, entry, limit, body)
}

func (g *generator) function() string {
	defer func() { g.functions++ }()
	g.tangled = g.functions%8 == 7
	return fmt.Sprintf(`
__attribute__((noinline)) uint f%d(global const uint *in, uint n, uint id) {
uint a = id, b = n, c = 3, d = in[id %% 64], u = 1, v = n, table[4] = {1, n, id, 7}, *p = &table[0];
uint2 pair = (uint2)(n, id);
Record record = {{n}, (uint3)(1, 2, 3)};
%s
%s
end: return ((((((a * 31 + b) * 31 + c) * 31 + d) * 31 + u) * 31 + v) * 31 + pair.x) * 31 + pair.y + table[a %% 4] + record.whole + record.vector.z;
}
kernel void k%[1]d(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = f%[1]d(in, n, get_global_id(0)); }
`, g.functions, g.block(min(g.functions+1, 3)), g.block(2))
}

func TestRandomControlFlowAgreesWithPoCL(t *testing.T) {
	const functions, items, group = 24, 120, 12
	pocl := openDevice(t)
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		source := "typedef struct { union { uint whole; ushort parts[2]; }; uint3 vector; } Record;\n" +
			"uint leaf(uint x, uint *p) { if (x & 1) return ++*p; return x; }\n"
		calls := ""
		for i := range functions {
			source += g.function()
			calls += fmt.Sprintf("out[%d + get_global_id(0)] = f%d(in, n, get_global_id(0));\n", i*items, i)
		}
		// PoCL takes far longer over many kernels than over one.
		source += "kernel void every(global uint *out, global const uint *in, uint n) {\n" + calls + "}\n"
		in, n := tabulate(64, func(int) uint32 { return g.Uint32() }), g.Uint32N(8)
		want := decode[uint32](pocl.run(t, source, newLaunch("every", shape{items}, shape{group}, ints(functions*items), in, n))[0])
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			s := compile(t, source)
			for i := range functions {
				expect(t, s, newLaunch(fmt.Sprint("k", i), shape{items}, shape{group}, ints(items), in, n), want[i*items:][:items]...)
				expectNoFindings(t, s[0], newLaunch(fmt.Sprint("k", i), shape{items}, shape{group}, ints(items), in, n))
				alone := newLaunch(fmt.Sprint("k", i), shape{1}, shape{1}, ints(1), in, n).runOnce(t, s[0], engine.Options{})
				if got := decode[uint32](alone.memory[0])[0]; got != want[i*items] {
					t.Errorf("a single work-item of k%d gives %d, want %d", i, got, want[i*items])
				}
			}
			if t.Failed() {
				t.Log(source)
			}
		})
	}
}

func expectNoFindings(t *testing.T, program *engine.Program, l *launch) {
	kernel, err := program.Kernel(l.Kernel)
	must(t, err)
	watch, e, err := hazard.Start(kernel, &l.Dispatch, l.memory(), engine.Options{}, hazard.Checks{Races: true, Uninitialized: true, Barriers: true, Accesses: true, Division: true})
	must(t, err)
	_, err = e.Continue(t.Context())
	must(t, err)
	if findings := watch.Findings(func(_ ir.File, line int) string { return fmt.Sprint("line ", line) }); len(findings) > 0 {
		t.Errorf("false alarms in %s: %+v", l.Kernel, findings)
	}
}
