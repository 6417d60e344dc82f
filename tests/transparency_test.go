package tests

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"clscope/internal/testbed"
)

func TestProgramCannotTellThatItIsTraced(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		for _, scenario := range []string{"queues", "references", "mistakes", "surroundings", "handled_signal"} {
			t.Run(scenario, func(t *testing.T) {
				alone := run(t, runtime, program(t, "transparency"), scenario)
				equal(t, "exit when alone", alone.Code, 0)
				equal(t, "output", profile(t, runtime, program(t, "transparency"), scenario).Stdout, alone.Stdout)
			})
		}
	})
}

func TestProgramKeepsItsStreams(t *testing.T) {
	c := command(t, nil, clscope, "profile", "-q", "-o", string(newSession(t)), "-w", "/usr", "-e", "GREETING=a b=c", "--", "sh", "-c", `cat; echo "$0 $PWD $GREETING"; echo oops >&2; exit 42`)
	c.Stdin = strings.NewReader("typed\n")
	result, err := testbed.Run(c)
	must(t, err)
	equal(t, "output", result.Stdout, "typed\nsh /usr a b=c\n")
	equal(t, "exit", result.Code, 42)
	contains(t, result.Stderr, "oops\n")
}

// countWithLtrace counts the calls that enter the loader, by breakpoints and with no help from clscope.
func countWithLtrace(t *testing.T, env environment, words []string) map[string]int64 {
	t.Helper()
	listing := filepath.Join(t.TempDir(), "calls")
	run(t, env, append([]string{"ltrace", "-f", "-L", "-x", "cl*@libOpenCL.so*", "-o", listing}, words...)...)
	text, err := os.ReadFile(listing)
	must(t, err)
	counts := map[string]int64{}
	for _, m := range regexp.MustCompile(`(cl\w+)@libOpenCL[.\w]*\(`).FindAllSubmatch(text, -1) {
		counts[string(m[1])]++
	}
	return counts
}

func TestRealPrograms(t *testing.T) {
	timing := regexp.MustCompile(`[\d.]+ us|CL_DEVICE_GLOBAL_MEM_SIZE.*|Global memory size.*`)
	env := pocl.with("PYOPENCL_NO_CACHE=1")
	for name, c := range map[string]struct {
		words  []string
		kernel string
	}{
		"clinfo":   {[]string{"clinfo"}, ""},
		"clpeak":   {[]string{"clpeak", "--kernel-latency"}, "global_bandwidth_v1_local_offset"},
		"clblast":  {[]string{"clblast_test_xaxpy"}, "Xaxpy"},
		"pyopencl": {[]string{"/usr/bin/python3", testbed.Root("testdata", "arrays.py")}, "twice"},
	} {
		t.Run(name, func(t *testing.T) {
			alone, p := run(t, env, c.words...), profileWith(t, env, nil, c.words...)
			equal(t, "output", timing.ReplaceAllString(p.Stdout, ""), timing.ReplaceAllString(alone.Stdout, ""))
			equal(t, "exit", p.Code, alone.Code)
			if independent := countWithLtrace(t, env, c.words); len(independent) == 0 || !maps.Equal(p.counts(), independent) {
				t.Errorf("clscope counts %v\nltrace counts  %v", p.counts(), independent)
			}
			if k := p.kernel(c.kernel); c.kernel != "" && (k.Calls == 0 || k.Timed != k.Calls) {
				t.Errorf("%s: %+v", c.kernel, k)
			}
			equal(t, "notices", p.notices(), "[]")
		})
	}
}

func TestDurationsAreTheDriversOwn(t *testing.T) {
	for _, order := range [][]string{nil, {"out-of-order"}} {
		p := profile(t, pocl, append([]string{program(t, "objects"), "own_profiling"}, order...)...)
		equal(t, "total", strconv.FormatInt(p.kernel("bump").Total, 10)+"\n", p.Stdout)
	}
}
