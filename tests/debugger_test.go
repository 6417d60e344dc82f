package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"clscope/internal/testbed"
	"clscope/session"
)

// debuggee builds a file of testdata/debug. A build is a compiler with its flags, such as "clang -O2".
func debuggee(t *testing.T, source, build string) string {
	t.Helper()
	words := strings.Fields(build)
	if strings.HasSuffix(source, ".cpp") {
		words[0] = map[string]string{"gcc": "g++", "clang": "clang++"}[words[0]]
	}
	name := filepath.Join(strings.ReplaceAll(build, " ", ""), strings.TrimSuffix(source, filepath.Ext(source)))
	return compileWith(t, words[0], name, "debug/"+source, append(words[1:], "-Wl,--as-needed", "-lOpenCL")...)
}

const plainBuild = "gcc -O0"

func onEachBuild(t *testing.T, builds []string, test func(t *testing.T, build string)) {
	t.Helper()
	for _, build := range builds {
		t.Run(build, func(t *testing.T) { test(t, build) })
	}
}

// mark returns FILE:LINE for the line of a file in testdata/debug that ends in @NAME.
func mark(t *testing.T, source, name string) string {
	t.Helper()
	text, err := os.ReadFile(testbed.Root("testdata", "debug", source))
	must(t, err)
	before, _, found := strings.Cut(string(text), "// @"+name+"\n")
	if !found {
		t.Fatalf("%s has no mark %s", source, name)
	}
	return fmt.Sprintf("%s:%d", source, strings.Count(before, "\n")+1)
}

func withCommands(commands []string) (flags []string) {
	for _, command := range commands {
		flags = append(flags, "-ex", command)
	}
	return flags
}

type debugged struct {
	testbed.Result
	dir session.Dir
}

func debugWith(t *testing.T, env environment, commands []string, target ...string) debugged {
	t.Helper()
	dir := newSession(t)
	return debugged{run(t, env, slices.Concat([]string{clscope, "debug", "-o", string(dir), "--batch"}, withCommands(commands), target)...), dir}
}

// debug expects every command to succeed, and returns the answers.
func debug(t *testing.T, commands []string, words ...string) string {
	t.Helper()
	d := debugWith(t, pocl, commands, append([]string{"--"}, words...)...)
	if d.Code != 0 || strings.Count(d.Stderr, "clscope:") != strings.Count(d.Stderr, "clscope: The session is in") {
		t.Fatalf("exit %d\n%s%s", d.Code, d.Stdout, d.Stderr)
	}
	return d.Stdout
}

func gdb(t *testing.T, env environment, commands []string, words ...string) string {
	t.Helper()
	settings := []string{"set print repeats unlimited", "set print frame-arguments none", "set print frame-info source-and-location", "set auto-load off"}
	return run(t, env, slices.Concat([]string{"gdb", "-nx", "-batch"}, withCommands(append(settings, commands...)), []string{"--args"}, words)...).Stdout
}

func matches(pattern, text string) (found []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(m[1:], " "))
	}
	return found
}

// stops returns the FILE:LINE of each stop in an output.
func stops(output string) []string {
	return matches(`(?m)^[^#\n]* at \S*/([\w.]+:\d+)(?: \(inlined\))?(?:, work-item .*)?$`, output)
}

// sourceFrames returns the function and FILE:LINE of each frame of a backtrace, ours or gdb's, that is in testdata.
func sourceFrames(output string) []string {
	return matches(`(?m)^ *#\d+ +(?:0x\w+ in )?([\w:]+).* at \S*/testdata/\S*?([\w.]+:\d+)`, output)
}

func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) || len(want) == 0 {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func times(n int, commands ...string) []string { return slices.Repeat(commands, n) }

// answers checks lines of the form EXPRESSION = VALUE by printing each expression at a stop.
func answers(t *testing.T, setUp []string, lines []string, words ...string) {
	t.Helper()
	commands, wanted := slices.Clone(setUp), []string(nil)
	for _, line := range lines {
		expression, _, _ := strings.Cut(line, " = ")
		commands, wanted = append(commands, "print "+expression), append(wanted, "\n"+line+"\n")
	}
	contains(t, debug(t, commands, words...), wanted...)
}
