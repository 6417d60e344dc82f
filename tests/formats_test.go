package tests

import (
	"fmt"
	"testing"

	"clscope/app"
	"clscope/app/project"
	"clscope/internal/testbed"
	"clscope/profiler/trace"
	"clscope/session"
)

// testdata/version1 is never made again: it stands for what users have stored.
func TestVersion1StillOpens(t *testing.T) {
	p, err := project.Open(testbed.Root("testdata", "version1", "example.clscope"))
	must(t, err)
	equal(t, "the project", fmt.Sprint(p.Executable, p.SourceFolders, p.BuildCommand, p.Platform, p.Environment, p.Recording),
		"sh[kernels]truepoclmap[MODE:fast] {[cl*] [clGetProgramInfo] 0s 1h false false}")

	dir := session.Dir(testbed.Root("testdata", "version1", "session"))
	r, tr := readReport(t, dir), index(t, dir)
	equal(t, "notices", r.notices(), "[]")
	equal(t, "processes", len(r.Processes), 6)
	equal(t, "calls", tr.Totals.Calls(), 1_000_114)
	equal(t, "timed commands", tr.Totals.Commands[trace.Timed], 16)
	equal(t, "ranges", tr.Count(trace.RangeEvent), 5)
	contains(t, detailLines(tr, trace.CommandID(0).Event()), "blend", "/tint = (1, 2, 3, 4.5)", "Global size = {8, 4}")
	contains(t, callLines(tr), "image 5 (512 B)", "CL_BUILD_PROGRAM_FAILURE")
	contains(t, app.ProgramSource(tr, tr.Programs[3], "").Builds, "-DBROKEN=1", "undeclared identifier")
}
