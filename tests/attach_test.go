package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"clscope/internal/testbed"
	"clscope/opencl/api"
	"clscope/profiler/summary"
)

// expectSimple checks the scenario "simple", run so many times over.
func expectSimple(t *testing.T, p profiled, times int64) {
	t.Helper()
	for name, calls := range map[string]int64{"clGetPlatformIDs": 1, "clSetKernelArg": 2, "clEnqueueNDRangeKernel": 3, "clEnqueueReadBuffer": 1} {
		equal(t, name, p.calls(name), calls*times)
	}
	equal(t, "functions", len(p.API), 11)
	equal(t, "dispatches", p.kernel("bump").Calls, 3*times)
	equal(t, "processes", int64(len(p.Processes)), times)
}

func systemLoader(t *testing.T) string {
	t.Helper()
	path, err := exec.Command("cc", "-print-file-name=libOpenCL.so.1").Output()
	must(t, err)
	return strings.TrimSpace(string(path))
}

func oldLoader(t *testing.T) string {
	t.Helper()
	return library(t, "old/libOpenCL.so.1", "loader", "-Wl,-soname,libOpenCL.so.1")
}

func poclLibrary(t *testing.T) string {
	t.Helper()
	name, err := os.ReadFile("/etc/OpenCL/vendors/pocl.icd")
	must(t, err)
	return strings.TrimSpace(string(name))
}

func TestLinkedProgramIsRecordedOnce(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		p := profile(t, runtime, program(t, "processes"), "simple")
		equal(t, "output", p.Stdout, "result 3\n")
		expectSimple(t, p, 1)
	})
}

func TestOpenedLoaders(t *testing.T) {
	loader, err := os.ReadFile(systemLoader(t))
	must(t, err)
	renamed := write(t, filepath.Join(t.TempDir(), "libOpenCL-1a2b3c.so"), strings.ReplaceAll(string(loader), "libOpenCL.so.1", "libRenamed.so1"), 0o755)
	opener, env := compile(t, "opener", "opener"), pocl.with("TEST_LOADER_DRIVER="+poclLibrary(t))
	for name, arguments := range map[string][]string{
		"so": {"libOpenCL.so"}, "so.1": {"libOpenCL.so.1"}, "global": {"libOpenCL.so.1", "global"}, "full path": {systemLoader(t)},
		"renamed": {renamed}, "without layers": {oldLoader(t)}, "without layers, global": {oldLoader(t), "global"},
	} {
		t.Run(name, func(t *testing.T) {
			words := append([]string{opener}, arguments...)
			p := profile(t, env, words...)
			equal(t, "output", p.Stdout, run(t, env, words...).Stdout)
			equal(t, "clGetPlatformIDs", p.calls("clGetPlatformIDs"), 2)
			equal(t, "clGetPlatformInfo", p.calls("clGetPlatformInfo"), 2)
			equal(t, "functions", len(p.API), 2)
		})
	}
}

func TestLinkedLoaderWithoutLayers(t *testing.T) {
	loader := oldLoader(t)
	host := compile(t, "on-old-loader", "processes", loader, "-Wl,-rpath,"+filepath.Dir(loader))
	p := profile(t, environment{"TEST_LOADER_DRIVER=" + poclLibrary(t)}, host, "simple")
	expectSimple(t, p, 1)
	equal(t, "timed", p.kernel("bump").Timed, 3)
}

func TestEitherWayOfAttachingSufficesAlone(t *testing.T) {
	for _, variable := range []string{"LD_PRELOAD", "OPENCL_LAYERS"} {
		p := profile(t, pocl, "env", "-u", variable, program(t, "processes"), "simple")
		expectSimple(t, p, 1)
		equal(t, "timed without "+variable, p.kernel("bump").Timed, 3)
	}
}

func TestLayerCatchesWhatThePreloadMisses(t *testing.T) {
	p := profile(t, pocl.with("BY_VERSION=1"), compile(t, "opener", "opener"), "libOpenCL.so.1")
	equal(t, "calls", fmt.Sprint(p.counts()), "map[clGetPlatformIDs:2 clGetPlatformInfo:2]")
}

func TestUsersLayerAndPreloadKeepWorking(t *testing.T) {
	layer, preload := library(t, "layer.so", "interposer"), library(t, "preload.so", "interposer", "-DclInitLayer=unused", "-DclGetLayerInfo=unused2")
	p := profile(t, pocl.with("OPENCL_LAYERS="+layer, "LD_PRELOAD="+preload), program(t, "endings"), "wait_and_die", "finish", "return")
	equal(t, "output", p.Stdout, "the preload saw clFinish\nthe layer saw clFinish\n")
	equal(t, "clFinish", p.calls("clFinish"), 1)
}

func TestProfilingUnderAnotherProfileRecordsOnce(t *testing.T) {
	inner := newSession(t)
	outer := profile(t, pocl, clscope, "profile", "-o", string(inner), "--", program(t, "processes"), "simple")
	expectSimple(t, profiled{report: readReport(t, inner)}, 1)
	equal(t, "calls in the outer session", len(outer.API), 0)
}

func TestSeveralProcessesShareASession(t *testing.T) {
	host := program(t, "processes")
	script := write(t, filepath.Join(t.TempDir(), "both.sh"), "#!/bin/sh\ncd /\n\"$1\" simple &\n\"$1\" simple\nwait\n", 0o755)
	for name, words := range map[string][]string{"script": {script, host}, "fork": {host, "fork_first"}, "exec": {host, "exec"}} {
		t.Run(name, func(t *testing.T) {
			p := profile(t, pocl, words...)
			expectSimple(t, p, 2)
			for _, process := range index(t, p.dir).Processes {
				equal(t, "commands in the process's own row", process.Devices[0].Queues[0].Lanes[0].Len(), 4)
			}
		})
	}
}

func TestForkedChildUsesItsParentsObjects(t *testing.T) {
	p := profile(t, staged(t, ""), program(t, "processes"), "fork_later")
	equal(t, "timed", p.kernel("bump").Timed, 7)
	processes := index(t, p.dir).Processes
	equal(t, "the parent's commands", processes[0].Devices[0].Queues[0].Lanes[0].Len(), 5)
	equal(t, "the child's commands", processes[1].Devices[0].Queues[0].Lanes[0].Len(), 2)
}

func TestThreads(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		p := profile(t, runtime, program(t, "processes"), "threads")
		equal(t, "clSetKernelArg", p.calls("clSetKernelArg"), 2+8*20002)
		equal(t, "dispatches", p.kernel("bump").Calls, 400)
		equal(t, "threads", p.Processes[0].Threads, 9)
		equal(t, "commands not seen to end", pending(t, p.dir), 0)
	})
}

func TestShortThreadsTakeLittleRoom(t *testing.T) {
	p := profile(t, pocl, program(t, "processes"), "short_threads")
	equal(t, "clFlush", p.calls("clFlush"), 500)
	if size := testbed.FolderSize(string(p.dir)); size > 510*4096 {
		t.Errorf("the session has %d bytes", size)
	}
}

func TestProcessEndsWithItsLastThread(t *testing.T) {
	expectSimple(t, profile(t, staged(t, ""), program(t, "processes"), "main_thread_exits"), 1)
}

func TestGoProgram(t *testing.T) {
	host := filepath.Join(t.TempDir(), "gohost")
	build := exec.Command("go", "build", "-o", host, testbed.Root("testdata", "gohost"))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	equal(t, "clGetPlatformIDs", profile(t, pocl, host).calls("clGetPlatformIDs"), 10000)
}

func Test32BitProgram(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only x86-64 runs 32-bit programs")
	}
	loader := library(t, "32/libOpenCL.so.1", "loader", "-m32", "-Wl,-soname,libOpenCL.so.1")
	host := compile(t, "32/host", "processes", "-m32", loader, "-Wl,-rpath,"+filepath.Dir(loader))
	p := profile(t, environment{"TEST_LOADER_DRIVER=" + library(t, "32/driver.so", "driver", "-m32")}, "sh", "-c", host+" simple")
	expectSimple(t, p, 1)
	equal(t, "kernel time", p.kernel("bump").Total, 600000)
	contains(t, callLines(index(t, p.dir)), "arg_index: 0 (a), arg_size: 4, buffer 1 (256 B)", "global_work_size: {64}")
	if strings.Contains(p.Stderr, "ld.so") {
		t.Error(p.Stderr)
	}
}

func TestSanitizedProgram(t *testing.T) {
	host := compile(t, "sanitized", "processes", "-fsanitize=address", "-lOpenCL")
	expectSimple(t, profile(t, staged(t, "").with("ASAN_OPTIONS=detect_leaks=0"), host, "simple"), 1)
	// The test driver frees nothing, which LeakSanitizer must still be able to tell.
	contains(t, profileWith(t, staged(t, ""), nil, host, "simple").Stderr, "LeakSanitizer: detected memory leaks")
}

func TestExtensionFunctionsReachTheirOwnPlatform(t *testing.T) {
	p := profile(t, vendors(t, map[string]string{"a": testDriver(t, "A"), "b": testDriver(t, "B")}), program(t, "staged"), "platforms")
	contains(t, p.Stdout, "Test A A A\n", "Test B B B\n")
	equal(t, "clEnqueueMemcpyINTEL", p.calls("clEnqueueMemcpyINTEL"), 2)
	equal(t, "copies", p.Transfers[0], summary.TransferTotal{Kind: "copy", Calls: 2, Timed: 2, Bytes: 2, Total: 400000})
}

func TestCommandBuffer(t *testing.T) {
	p := profile(t, pocl, program(t, "objects"), "command_buffer")
	equal(t, "output", p.Stdout, "result 1\n")
	contains(t, callLines(index(t, p.dir)), "clCommandNDRangeKernelKHR(command_buffer: command buffer 1", "kernel 1 (bump)", "clEnqueueCommandBufferKHR(")
	equal(t, "commands not seen to end", pending(t, p.dir), 0)
}

func TestNewerDispatchEntriesPassThrough(t *testing.T) {
	loader := library(t, "newer.so", "loader", "-DNEWER")
	p := profile(t, nil, "/usr/bin/python3", "-c", "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).clFromTheFuture(*map(ctypes.c_long, range(1, 11))))", loader)
	equal(t, "the sum of its arguments", p.Stdout, "55\n")
}

func TestEveryFunctionOfTheDispatchTableIsRecorded(t *testing.T) {
	words := []string{program(t, "every_call")}
	for _, f := range api.Functions {
		if f.ID < api.FirstExtension {
			words = append(words, f.Name)
		}
	}
	equal(t, "functions of OpenCL 3.0 on Linux", len(words)-1, 133)
	p := profile(t, staged(t, ""), words...)
	equal(t, "functions that the loader lacks", p.Stdout, "")
	for _, name := range words[2:] {
		equal(t, name, p.calls(name), 1)
	}
	equal(t, "notices", len(p.Notices), 0)
	if text := callLines(index(t, p.dir)); strings.Contains(text, "unreadable") {
		t.Error(text)
	}
}
