package tests

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"clscope/internal/testbed"
	"clscope/opencl/api"
	"clscope/session"
)

func succeed(t *testing.T, env environment, words ...string) testbed.Result {
	t.Helper()
	result := run(t, env, append([]string{clscope}, words...)...)
	if result.Code != 0 {
		t.Fatalf("%q: exit %d\n%s", words, result.Code, result.Stderr)
	}
	return result
}

func exported(t *testing.T, dir session.Dir, name string, flags ...string) (path, text string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	succeed(t, nil, append([]string{"export", "-o", path, string(dir)}, flags...)...)
	return path, readText(t, path)
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func sameJSON(t *testing.T, what string, got, want any) {
	t.Helper()
	a, _ := json.Marshal(got)
	b, _ := json.Marshal(want)
	equal(t, what, string(a), string(b))
}

func TestAnExportedTraceReadsBackAsTheSession(t *testing.T) {
	everyCall, objects, processes := []string{program(t, "every_call")}, program(t, "objects"), program(t, "processes")
	for _, f := range api.Functions {
		if f.ID < api.FirstExtension {
			everyCall = append(everyCall, f.Name)
		}
	}
	for name, words := range map[string][]string{
		"arguments": {objects, "arguments_of_every_kind"}, "transfers": {objects, "transfers"}, "builds": {objects, "builds"}, "reused handles": {objects, "reused_handles"},
		"threads": {processes, "threads"}, "processes with the same handles": {processes, "fork_first"}, "exec": {processes, "exec"},
		"every call": everyCall, "ranges": {program(t, "habits"), "thinks"}, "polls": {program(t, "habits"), "spins"}, "leaks": {program(t, "habits"), "leaks"},
	} {
		t.Run(name, func(t *testing.T) {
			p := profile(t, pocl, words...)
			path, _ := exported(t, p.dir, "run.atp", "--format", "atp")
			again := readReport(t, session.Dir(path))
			sameJSON(t, "calls", again.counts(), p.counts())
			equal(t, "processes", len(again.Processes), len(p.Processes))
			sameJSON(t, "kernels", again.Kernels, p.Kernels)
			sameJSON(t, "transfers", again.Transfers, p.Transfers)
			equal(t, "the peak of memory", again.PeakMemory, p.Report.PeakMemory)
			_, leaks := p.advice("leak")
			_, leaksAgain := again.advice("leak")
			equal(t, "leaks", leaksAgain, leaks)
		})
	}
}

func TestPerfettoGetsEveryEventOnRowsThatNest(t *testing.T) {
	p := profile(t, pocl, program(t, "habits"), "thinks")
	_, text := exported(t, p.dir, "run.json")
	var file struct {
		TraceEvents []struct {
			Ph, Cat, Name string
			Pid, Tid, ID  int
			Ts, Dur       float64
		}
	}
	must(t, json.Unmarshal([]byte(text), &file))
	counts, times, ends, flows := map[string]int64{}, map[string]int64{}, map[[2]int]float64{}, map[int]string{}
	for _, e := range file.TraceEvents {
		if counts[e.Name]++; e.Ph == "s" || e.Ph == "f" {
			flows[e.ID] += e.Ph
		} else if row := [2]int{e.Pid, e.Tid}; e.Ph == "X" {
			if times[e.Name] += int64(math.Round(1000 * e.Dur)); e.Ts < ends[row]-0.0005 {
				t.Errorf("%s at %v overlaps the event before it", e.Name, e.Ts)
			}
			ends[row] = e.Ts + e.Dur
		}
	}
	for _, total := range p.API {
		equal(t, total.Name, [2]int64{counts[total.Name], times[total.Name]}, [2]int64{total.Calls, total.Total})
	}
	equal(t, "the kernel", [2]int64{counts["heavy"], times["heavy"]}, [2]int64{12, p.Kernels[0].Total})
	equal(t, "ranges", counts["think"], 12)
	equal(t, "changes of memory", counts["device memory"], 2)
	equal(t, "links", fmt.Sprint(len(flows), flows[1]), "26sf")
}

func TestTheOldProfilersCommandLinesWork(t *testing.T) {
	dir, habits := t.TempDir(), program(t, "habits")
	at := func(name string) string { return filepath.Join(dir, name) }
	filter := write(t, at("filter.txt"), "\ufeffclSetKernelArg\r\nclSVMAllocAMD\r\n", 0o600)
	script := `test "$MODE" = "a b" && test -e filter.txt && "$0" tidy; exit 3`
	result := run(t, pocl, clscope, "-o", at("t.atp"), "-t", "-T", "-O", "-i", "100", "-F", filter, "-w", dir, "-e", "MODE=a b", "/bin/sh", "-c", script, habits)
	equal(t, "the program's exit code", result.Code, 3)
	equal(t, "standard output", result.Stdout, "")
	r := readReport(t, session.Dir(at("t.atp")))
	equal(t, "dispatches and left-out calls", [2]int64{r.kernel("heavy").Timed, r.calls("clSetKernelArg")}, [2]int64{20, 0})
	equal(t, "rows of occupancy", strings.Count(readText(t, at("t.occupancy")), ",heavy,"), 20)
	contains(t, readText(t, at("t.CLKernelSummary.html")), "<td>heavy</td><td>20</td>")

	must(t, os.Remove(at("t.CLAPISummary.html")))
	contains(t, succeed(t, nil, "-a", at("t.atp"), "-T").Stdout, "heavy", "clEnqueueNDRangeKernel")
	contains(t, readText(t, at("t.CLAPISummary.html")), "clBuildProgram")

	contains(t, succeed(t, pocl, "profile", "-p", "-c", "counters.txt", "-o", at("p.csv"), habits, "tidy", "-3").Stderr, "no hardware counters")
	reader := csv.NewReader(strings.NewReader(readText(t, at("p.csv"))))
	reader.Comment = '#'
	rows, err := reader.ReadAll()
	must(t, err)
	equal(t, "rows", len(rows), 21)
	equal(t, "columns", strings.Join(rows[0][:8], " "), "Method ExecutionOrder ThreadID CallIndex GlobalWorkSize WorkGroupSize Time LocalMemSize")
	equal(t, "sizes and local memory", strings.Join([]string{rows[20][1], rows[20][4], rows[20][5], rows[20][7]}, " "), "20 {  16384       1       1} {   64     1     1} 1024")

	result = run(t, nil, clscope, "--list")
	equal(t, "listing counters", result.Code, 125)
	contains(t, result.Stderr, "no hardware counters")
}

func TestACodeXLProjectRunsAndIsImported(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "blur.cxl"), readText(t, testbed.Root("testdata", "codexl", "blur.cxl")), 0o600)
	ours := strings.TrimSpace(succeed(t, nil, "import", path).Stdout)
	contains(t, readText(t, ours), "'kernels', '/opt/demo/more'")
	for _, project := range []string{path, ours} {
		result := run(t, nil, clscope, "profile", project)
		equal(t, project, fmt.Sprint(result.Code, " ", result.Stdout), "3 <fast(1)x>\n")
	}
	contains(t, run(t, nil, clscope, "import", path).Stderr, "exists already")
}

func TestAFailedExportOrImportLeavesNothingBehind(t *testing.T) {
	dir, temporary := t.TempDir(), t.TempDir()
	env, text := environment{"TMPDIR=" + temporary}, readText(t, testbed.Root("testdata", "codexl", "blur.atp"))
	good, bad := write(t, filepath.Join(dir, "good.atp"), text, 0o600), write(t, filepath.Join(dir, "bad.atp"), strings.Replace(text, "5000002000", "soon", 1), 0o600)
	for words, flags := range map[string][]string{
		"is being exported": {"-o", good, good}, "bad.atp, line 43": {"-o", good, bad}, "Cannot write": {"-o", filepath.Join(dir, "no", "a.csv"), good},
		"no space left": {"--format", "perfetto", "-o", "/dev/full", good}, "no format": {"--format", "pdf", "-o", good, good},
	} {
		result := run(t, env, append([]string{clscope, "export"}, flags...)...)
		equal(t, words, result.Code, 125)
		contains(t, result.Stderr, words)
	}
	succeed(t, env, "report", good)
	left, _ := filepath.Glob(temporary + "/*")
	beside, _ := os.ReadDir(dir)
	equal(t, "what is left", fmt.Sprint(left, len(beside), readText(t, good) == text), "[] 2 true")
}

func TestCompareSetsTheExitCode(t *testing.T) {
	habits := program(t, "habits")
	quick, slow := string(profile(t, pocl, habits, "tidy", "50").dir), string(profile(t, pocl, habits, "tidy", "2000").dir)
	compare := func(words ...string) testbed.Result {
		return run(t, nil, append([]string{clscope, "compare", "--only", "kernels"}, words...)...)
	}
	debugged := debugWith(t, pocl, []string{"run"}, "--", habits, "tidy", "50").dir
	contains(t, compare(quick, string(debugged)).Stderr, "ran under Debug or Check")
	result := compare("--threshold", "100%", "--json", quick, slow)
	equal(t, "slower", result.Code, 1)
	contains(t, result.Stderr, "heavy: +")
	var c struct {
		Kernels []struct {
			Change  int64 `json:"change_ns"`
			Verdict string
		}
	}
	must(t, json.Unmarshal([]byte(result.Stdout), &c))
	equal(t, "the change", c.Kernels[0].Change, readReport(t, session.Dir(slow)).Kernels[0].Total-readReport(t, session.Dir(quick)).Kernels[0].Total)
	equal(t, "faster", compare("--threshold", "0", slow, quick).Code, 0)
	equal(t, "the same", compare("--threshold", "0", slow, slow).Code, 0)
	result = compare(quick, slow)
	equal(t, "without a threshold", result.Code, 0)
	contains(t, result.Stdout, "heavy", "slower", "±", "read", "clFinish")
	result = compare("--threshold", "5", quick, testbed.Root("testdata", "codexl", "blur.occupancy"))
	equal(t, "without times", result.Code, 125)
	contains(t, result.Stderr, "do not both have times")
}
