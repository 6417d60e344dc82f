package tests

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var (
	unoptimised = []string{plainBuild, "clang -O0", "gcc -O0 -gdwarf-4 -no-pie", "gcc -O0 -gdwarf-2 -gz"}
	// Without that flag gcc keeps a caller's values where only a look at the callee's code could show them to be safe.
	optimised = []string{"gcc -O2 -fno-ipa-ra", "clang -O2", "gcc -O2 -fno-ipa-ra -gdwarf-4", "gcc -Og -flto"}
)

func TestCValuesAreAsGDBHasThem(t *testing.T) {
	expressions := []string{
		"falling", "varying", "table", "list->next->at.y == 0 ? 1 : 2", "letter", "tiny", "huge", "wider", "extended", "yes", "colour", "access",
		"flags", "flags.offset * 2", "list->at", "list->real", "list->bits", "list[0].next->id", "shadowed",
		"calls", "counter", "own", "n", "text[1]", "*pointer@2", "pointer - falling", "pointer[-1]", "&falling[2] > pointer", "sizeof(struct node)",
		"sizeof falling", "(char)counter", "(unsigned char)tiny", "-7 / 2", "-7 % 2", "1u - 2", "-1 < 1u", "huge >> 60", "tiny << 2", "~n & 0xff",
		"n / 2.0", "(int)-2.9", "!nowhere && n", "GREEN + 1", "(enum colour)5", "*(float *)&list->bits", "((int *)opaque)[3]", "vector.s[1]", "'\\n' + 010",
	}
	onEachBuild(t, unoptimised, func(t *testing.T, build string) {
		commands := []string{"break " + mark(t, "values.c", "end"), "run"}
		for _, expression := range expressions {
			commands = append(commands, "print "+expression)
		}
		host := debuggee(t, "values.c", build)
		want := matches(`(?m)^\$\d+ = (.*)`, gdb(t, nil, commands, host))
		equal(t, "gdb's answers", len(want), len(expressions))
		for i := range want {
			want[i] = expressions[i] + " = " + want[i]
		}
		answers(t, commands[:2], want, host)
	})
}

func TestValuesThatGDBWritesOtherwise(t *testing.T) {
	onEachBuild(t, unoptimised[:2], func(t *testing.T, build string) {
		host, stop := debuggee(t, "values.c", build), []string{"break " + mark(t, "values.c", "inner"), "run"}
		answers(t, stop, []string{
			"vector = {1, 2.5, -3, 4}", "triple = {7, 8, 9}", "vector.w = 4", "vector.zx * 2 = {-6, 2}", "bytes = {1, 200, 0}", `name = "a \"b\"\n"`,
			"flags.level - 6 = -1", "straddling.across = 8152436061464415727", "z = {real = 1.5, imag = -2}", "shadowed = 3", "::shadowed = 1", `text == "hello" = 1`, "nowhere = 0x0", "*(cl_short2 *)&list->at = {5, 6}", "CL_INVALID_VALUE = -30",
			"*nowhere = <error: cannot access memory at 0x0>", "(size_t)&falling[1] - (size_t)falling = 4",
		}, host)
		contains(t, debug(t, append(stop, "print function", "print/x counter", "x/4dw falling", "x/s text", "x/2xb bytes", "x/fg table", "whatis table", "info args", "up", "info locals"), host),
			" <twice>\n", "counter = 0x2a\n", ":\t4\t3\t2\t1\n", ":\t\"hello\"\n", ":\t0x01\t0xc8\n", ":\t1.5\n", "type = double [2][3]\n", "n = 3\n", "last = {id = 2, next = 0x0, ")
	})
}

func TestCPlusPlusValues(t *testing.T) {
	onEachBuild(t, unoptimised[:3], func(t *testing.T, build string) {
		host := debuggee(t, "classes.cpp", build)
		at := func(name string) []string { return []string{"break " + mark(t, "classes.cpp", name), "run"} }
		answers(t, at("end"), []string{
			`empty = ""`, `brief = "short"`, `lengthy = "` + strings.Repeat("z", 40) + `"`, `zeros = "a\x00b"`, `moved = "temporary"`, "brief[1] = 104 'h'",
			"none = {}", "numbers = {4, 3, 2, 1}", "many.size() = 100000", "many[99999] = 7", "many = {" + strings.Repeat("7, ", 200) + "...}",
			`words = {"one", "two"}`, `words[1] == "two" = 1`, "rows = {{1.5}, {2, 3}}", "bits[69] = true", "bits[68] = false", "fixed = {7, 8, 9}",
			"*owned = {x = 5, y = 6}", "*shared = 11", "total = 30", "total + 1 = 31", "geometry::made = 2", "geometry::Shape::count = 6",
			`shape = {<geometry::Left> = {<geometry::Named> = {name = "square"}, left = 10}, <geometry::Right> = {<geometry::Named> = {name = "square"}, ` +
				"right = 20}, points = {{x = 1, y = 2}, {x = 3.5, y = 4}}, unit = geometry::Unit::Foot}",
			"shape.unit == geometry::Unit::Foot = 1",
		}, host)
		answers(t, at("method"), []string{"sum = 9", "right = 20", `name = "square"`, "this->points[1].x = 3.5", "count = 6", "made = 2"}, host)
		answers(t, at("lambda"), []string{"total = 30", `brief = "short"`, "more = 7"}, host)
		contains(t, debug(t, []string{"break larger", "run", "print a", "continue", "print a", "finish"}, host),
			"geometry::larger<int> at", "a = 1\n", "geometry::larger<double> at", "a = 1.5\n", "Value returned: 1.5\n")
	})
}

// Both debuggers stop at the same instructions, so every value that we give must be gdb's.
func TestOptimisedValuesAreRightOrAbsent(t *testing.T) {
	names := []string{"count", "scale", "pair.low", "pair.high", "sum", "steps", "moving.low", "moving.high", "i", "bounded"}
	onEachBuild(t, optimised, func(t *testing.T, build string) {
		host := debuggee(t, "steps.c", build)
		// In the caller of each factorial, values must come through the callee's saved registers.
		look := []string{"print $pc"}
		for _, name := range names {
			look = append(look, "print "+name)
		}
		ours := slices.Concat([]string{"break mix", "run", "break factorial"}, look, times(3, slices.Concat([]string{"continue", "up"}, look)...),
			[]string{"delete", "break " + mark(t, "steps.c", "mixed"), "continue"}, look)
		theirs := slices.Clone(ours)
		for i, command := range theirs {
			if name, prints := strings.CutPrefix(command, "print "); prints {
				theirs[i] = fmt.Sprintf(`pipe output %[1]s | echo "%[2]s = $(cat)"`, name, strings.ReplaceAll(name, "$", `\$`))
			}
		}
		got, want := valuesByStop(debugWith(t, nil, ours, "--", host).Stdout), valuesByStop(gdb(t, nil, theirs, host))
		equal(t, "stops", len(got), len(want))
		given := 0
		for stop, values := range got[:min(len(got), len(want))] {
			for name, value := range values {
				if value == "<optimised out>" {
					continue
				} else if given++; value != want[stop][name] {
					t.Errorf("stop %d: %s is %s, and gdb has %q", stop, name, value, want[stop][name])
				}
			}
		}
		if given < 15 {
			t.Errorf("only %d values were given: %v", given, got)
		}
	})
}

func valuesByStop(output string) (stops []map[string]string) {
	for line := range strings.Lines(output) {
		if name, value, isValue := strings.Cut(strings.TrimSpace(line), " = "); name == "$pc" {
			stops = append(stops, map[string]string{})
		} else if isValue && len(stops) > 0 && !strings.ContainsAny(name, " \t") {
			stops[len(stops)-1][name] = value
		}
	}
	return stops
}

func TestSeparateDebugFilesAreUsedOnlyIfTheyMatch(t *testing.T) {
	dir := t.TempDir()
	host := dir + "/values"
	for _, words := range [][]string{
		{"objcopy", "--only-keep-debug", debuggee(t, "values.c", plainBuild), host + ".debug"},
		{"objcopy", "--strip-all", "--add-gnu-debuglink=" + host + ".debug", debuggee(t, "values.c", plainBuild), host},
	} {
		equal(t, "objcopy", run(t, nil, words...).Code, 0)
	}
	stop := []string{"break " + mark(t, "values.c", "end"), "run"}
	answers(t, stop, []string{"falling = {4, 3, 2, 1}"}, host)
	must(t, os.Remove(host+".debug"))
	run(t, nil, "objcopy", "--only-keep-debug", debuggee(t, "values.c", "clang -O0"), host+".debug")
	contains(t, debugWith(t, nil, stop, "--", host).Stderr, "Breakpoint 1 could not stop: no loaded code was built from values.c with -g")
}
