package tests

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"clscope/internal/testbed"
)

func TestStopsBeforeCallsShowObjectsAndHistory(t *testing.T) {
	at := func(name string) string { return mark(t, "calls.c", name) }
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		d := debugWith(t, runtime, []string{
			"break clSetKernelArg if arg_index == 1 && round == 1", "run", "print amount", "frame 0", "info args", "delete", "nextcall", "nextcall",
			"break clFin*", "continue", "backtrace", "info objects", "info calls 2", "print big", "print gone", "print r.queue", "next", "continue",
		}, "--", debuggee(t, "calls.c", plainBuild), "objects")
		contains(t, d.Stdout,
			at("set")+"\n", "About to call clSetKernelArg(kernel 1 (bump), arg_index: 1 (k), arg_size: 4, arg_value: 11)", "amount = 11\n", "arg_size = 4\n",
			"About to call clEnqueueNDRangeKernel(queue 1, kernel 1 (bump), work_dim: 1, global_work_offset: NULL, global_work_size: {64}, local_work_size: NULL, "+
				"num_events_in_wait_list: 0, event_wait_list: NULL, event: NULL)",
			"#0  clFinish (OpenCL call)\n#1  objects at", "created at "+at("big")+"\n    References: 2;", "image 4 (512 B) at", "sampler 1 at", "event 1 at",
			"Current arguments: a: buffer 1 (256 B); k: 12\n", "Current arguments: a: not set; k: not set\n", "arg_value: 12) = CL_SUCCESS  [thread",
			"<buffer 3 (1.0 MiB)>\n", "<buffer 2 (16 B), released>\n", "<queue 1>\n", at("result")+"\n", "result 33 1\n", "exited with code 0")
		equal(t, "the released buffer is listed", strings.Contains(d.Stdout, "buffer 2 (16 B) at"), false)
		equal(t, "dispatches in the session", readReport(t, d.dir).kernel("bump").Calls, 3)
	})
}

func TestStopsOnErrorsShowTheCallAndTheBuildLog(t *testing.T) {
	host := debuggee(t, "calls.c", plainBuild)
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		output := debugWith(t, runtime, []string{"catch error", "run", "continue", "continue"}, "--", host, "errors").Stdout
		same(t, "stops", stops(output), []string{mark(t, "calls.c", "index"), mark(t, "calls.c", "build")})
		contains(t, output, "clSetKernelArg(kernel 1 (bump), arg_index: 7, arg_size: 8, buffer 1 (256 B)) = CL_INVALID_ARG_INDEX", "Options: -DBROKEN", "undeclared identifier")
	})
	same(t, "stops", stops(debug(t, []string{"catch error if $status == CL_BUILD_PROGRAM_FAILURE", "run"}, host, "errors")), []string{mark(t, "calls.c", "build")})
}

func TestEachCallStopsOnceHoweverTheLoaderIsReached(t *testing.T) {
	output := debug(t, []string{"break cl*", "ignore 1 99999", "run", "info breakpoints"}, "clinfo")
	var calls int64
	for _, n := range profile(t, pocl, "clinfo").counts() {
		calls += n
	}
	same(t, "hits", matches(`hit (\d+) times`, output), []string{fmt.Sprint(calls)})
	contains(t, debugWith(t, pocl, []string{"break clGetDeviceInfo if typo", "run"}, "--", "clinfo").Stderr, "no caller so far has had a variable typo")
}

func TestPythonAndGoHostsGetCallsAndNativeStacks(t *testing.T) {
	contains(t, debug(t, []string{"break clEnqueueNDRangeKernel", "run", "backtrace"}, "/usr/bin/python3", testbed.Root("testdata", "arrays.py")),
		"(twice), work_dim: 1", "#1  _cl.cpython", "_PyEval_EvalFrameDefault in python3", "Py_BytesMain")
	host := filepath.Join(t.TempDir(), "gohost")
	must(t, exec.Command("go", "build", "-o", host, testbed.Root("testdata", "gohost")).Run())
	contains(t, debug(t, []string{"break clGetPlatformIDs", "ignore 1 500", "run", "backtrace", "delete", "continue"}, host),
		"#0  clGetPlatformIDs (OpenCL call)", "runtime.cgocall at", "main.main.func1 at "+testbed.Root("testdata", "gohost", "main.go")+":17", "exited with code 0")
}
