package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"clscope/app/project"
	"clscope/internal/testbed"
	"clscope/profiler/advice"
	"clscope/session"
)

func TestACodeXLProjectKeepsItsBreakpoints(t *testing.T) {
	path := filepath.Join(t.TempDir(), "blur.clscope")
	contains(t, succeed(t, nil, "import", "-o", path, testbed.Root("testdata", "codexl", "blur.cxl")).Stderr, "are left out: Break on Memory Leaks.")
	p, err := project.Open(path)
	must(t, err)
	var breakpoints []string
	for _, b := range p.Breakpoints {
		breakpoints = append(breakpoints, fmt.Sprint(b.Location, " ", b.Disabled))
	}
	equal(t, "breakpoints", strings.Join(breakpoints, ", "), "clFinish false, blur true, blur.cl:12 false, host.c:45 false, OpenCL errors false")
}

func TestTheOldProfilersOptionFilesChooseKernelsAndRules(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	succeed(t, pocl, "-p", "-g", "-x", "5", "-s", ";", "-K", write(t, at("kernels.txt"), "blend\r\n", 0o600), "-o", at("k.csv"), program(t, "objects"), "arguments_of_every_kind")
	equal(t, "rows", fmt.Sprint(strings.Count(readText(t, at("k.csv")), "\nblend__k"), len(readReport(t, session.Dir(at("k.csv"))).Kernels)), "3 1")
	succeed(t, pocl, "-p", "-K", at("kernels.txt"), "-o", at("none.csv"), program(t, "habits"), "tidy")
	equal(t, "other kernels", len(readReport(t, session.Dir(at("none.csv"))).Kernels), 0)

	contains(t, succeed(t, pocl, "-t", "-T", "--sym", "-n", "-M", "3", "-o", at("t.atp"), program(t, "habits"), "leaks").Stderr, "["+advice.Leak)
	contains(t, readText(t, at("t.CLBestPractices.html")), "from buffer_of at habits.c:")
	succeed(t, pocl, "profile", "--call-sites", "--leave-out", "clSet*", "--env", "A=1", "--output", at("p.atp"), "--", program(t, "habits"), "tidy")
	contains(t, readText(t, at("p.atp")), "\nclCreateBuffer\t", "CLExcludedAPIs=clSet")
	rules := write(t, at("rules.txt"), "APITrace.APIRules.RefTracker=False\nAPITrace.APIRules.BlockingWrite=True\n", 0o600)
	contains(t, succeed(t, nil, "-T", "-a", at("t.atp"), "-R", rules).Stdout, "Advice\n  None.")
}
