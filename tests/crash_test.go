package tests

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"clscope/session"
)

func crashText(t *testing.T, dir session.Dir) string {
	t.Helper()
	result := run(t, nil, clscope, "crash", string(dir))
	equal(t, result.Stderr, result.Code, 0)
	return result.Stdout
}

func crashOf(t *testing.T, env environment, words ...string) (profiled, string) {
	t.Helper()
	p := profileWith(t, env, nil, words...)
	if p.Crash == nil {
		t.Fatalf("no crash report; exit %d\n%s", p.Code, p.Stderr)
	}
	contains(t, p.Stderr, p.Crash.Summary)
	return p, crashText(t, p.dir)
}

// crashedThread cuts a report before its other threads.
func crashedThread(text string) string { return strings.Split(text, "\nSystem\n")[0] }

func TestCrashStacksAreAsGDBHasThem(t *testing.T) {
	at := func(name string) string { return mark(t, "crashes.c", name) }
	onEachBuild(t, []string{plainBuild, "gcc -O2", "clang -O2"}, func(t *testing.T, build string) {
		host := debuggee(t, "crashes.c", build)
		for scenario, want := range map[string]struct{ signal, address, call, summary string }{
			"in_own_code":      {"SIGSEGV", "0x10", "", "crashed in poke at " + at("poke")},
			"reraised":         {"SIGSEGV", "0x10", "", "crashed in poke at " + at("poke")},
			"in_driver":        {"SIGSEGV", "0x10", "clSetKernelArg", "crashed inside the PoCL driver during clSetKernelArg, called from " + at("driver")},
			"failed_assertion": {"SIGABRT", "", "", "crashed in __assert_fail (libc.so.6), called from failed_assertion at " + at("assert")},
			"wild_call":        {"SIGSEGV", "0x10", "", "crashed in 0x10, called from wild_call at " + at("call")},
		} {
			p, text := crashOf(t, pocl, host, scenario)
			equal(t, "summary", p.Crash.Summary, "The program "+want.summary+".")
			equal(t, "facts", [...]string{p.Crash.Signal, *p.Exit.Signal, p.Crash.FaultAddress, p.Crash.Call}, [...]string{want.signal, want.signal, want.address, want.call})
			commands := []string{"run", "backtrace"}
			if scenario == "reraised" {
				commands = []string{"run", "continue", "backtrace"}
			}
			same(t, scenario, sourceFrames(crashedThread(text)), sourceFrames(gdb(t, pocl, commands, host, scenario)))
		}
	})
}

func TestCrashReportTellsOfThreadsCallsCommandsAndTheSystem(t *testing.T) {
	host := debuggee(t, "crashes.c", plainBuild)
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		_, text := crashOf(t, runtime, host, "in_own_code")
		contains(t, text, mark(t, "crashes.c", "poke")+" (inlined)", mark(t, "crashes.c", "idle"), "kernel bump on queue 1", "a: buffer 1 (256 B); k: 1",
			"clCreateUserEvent(context 1", "  OS  ", "libOpenCL.so", "  Platform  ", "  Driver version  ", "OCL_ICD_VENDORS=")
	})
	_, text := crashOf(t, pocl, host, "in_driver")
	contains(t, text, "arg_index  1 (k)", "arg_value  0x10")
	same(t, "a frame of the stripped driver", matches(`#\d+ +(libpocl).so[\d.]+\+0x\w+ \(build id \w{40}\)`, crashedThread(text))[:1], []string{"libpocl"})
	_, text = crashOf(t, pocl, host, "in_kernel")
	contains(t, text, "The program crashed in a thread of the PoCL driver, in kernel stray.", "Fault address  0x20", "clFinish (OpenCL call)")
}

func TestCrashesInABuildAndWhileADriverLoads(t *testing.T) {
	host := debuggee(t, "crashes.c", plainBuild)
	p, text := crashOf(t, staged(t, "crash-in-build"), host, "in_build")
	equal(t, "call", p.Crash.Call, "clBuildProgram")
	contains(t, text, "inside the driver libtestA.so during clBuildProgram, called from fixture.h:", "Build options\n  -DFIXTURE\n", "Source being built\n  kernel void bump(")
	same(t, "frames", sourceFrames(crashedThread(text)), sourceFrames(gdb(t, staged(t, "crash-in-build"), []string{"run", "backtrace"}, host, "in_build")))
	_, text = crashOf(t, staged(t, "crash-at-load"), host, "in_build")
	contains(t, text, "inside the driver libtestA.so during clGetPlatformIDs", "crashed with SIGSEGV while")
}

func TestCrashesOfOtherKindsAndPlaces(t *testing.T) {
	host := debuggee(t, "crashes.c", plainBuild)
	p, text := crashOf(t, nil, host, "overflow")
	contains(t, text, "overflowed its stack in descend", " frames left out")
	equal(t, "outermost frame", p.Crash.Frames[len(p.Crash.Frames)-1].Function, "main")

	_, text = crashOf(t, nil, debuggee(t, "classes.cpp", "gcc -O0 -g0"), "uncaught")
	contains(t, text, "SIGABRT", "std::terminate in libstdc++", "refuse in classes+0x")

	script := write(t, filepath.Join(t.TempDir(), "start"), "#!/bin/sh\n"+host+" plain\n"+host+" in_child\n", 0o755)
	p, _ = crashOf(t, pocl, script)
	contains(t, p.Crash.Summary, "(crashes) crashed in poke")
	equal(t, "later crashes", len(p.LaterCrashes), 1)

	d := debugWith(t, nil, []string{"run", "print value", "up", "print wild"}, "--", host, "plain")
	contains(t, d.Stdout, "Crashed with SIGSEGV, poke at", "value = 2\n", "wild = 0x10\n")
	equal(t, "signal under the debugger", *readReport(t, d.dir).Exit.Signal, "SIGSEGV")
	contains(t, crashText(t, d.dir), "crashed in poke", "  OS  ")
}

// The threads race for the driver's handler, which serves once, and with the return of the enqueue.
func TestAKernelThatFaultsOnManyThreadsIsAlwaysNamed(t *testing.T) {
	for range 20 {
		p, _ := crashOf(t, pocl.with("POCL_MAX_PTHREAD_COUNT=8"), dispatching(t, "plain", "wild", "3")[1:]...)
		contains(t, p.Crash.Summary, "in kernel wild")
	}
}

func TestHandledSignalsAreNoCrashes(t *testing.T) {
	host := debuggee(t, "crashes.c", plainBuild)
	p := profile(t, nil, host, "handled")
	equal(t, "crash", p.Crash, nil)
	contains(t, run(t, nil, clscope, "crash", string(p.dir)).Stderr, "has no crash report")
	equal(t, "under the debugger", debug(t, []string{"run"}, host, "handled"), "recovered\nThe program exited with code 0.\n")
}

func TestSanitizersBehaveAsTheyDoAlone(t *testing.T) {
	onEachBuild(t, []string{"gcc -fsanitize=address", "gcc -fsanitize=address -static-libasan -s"}, func(t *testing.T, build string) {
		host := debuggee(t, "crashes.c", build)
		script := write(t, filepath.Join(t.TempDir(), "start"), "#!/bin/sh\n"+host+" \"$1\"\nexit $?\n", 0o755)
		for scenario, report := range map[string]string{"plain": "AddressSanitizer: SEGV", "leak": "LeakSanitizer: detected memory leaks"} {
			for _, start := range []string{host, script} {
				p := profileWith(t, nil, nil, start, scenario)
				equal(t, scenario, p.Code, run(t, nil, start, scenario).Code)
				contains(t, p.Stderr, report)
			}
		}
		contains(t, debug(t, []string{"run"}, host, "leak"), "exited with code 0")
	})
}

func TestWithoutPtraceProfileWorksAndDebugSaysWhyNot(t *testing.T) {
	forbid, host, dir := debuggee(t, "no_ptrace.c", plainBuild), debuggee(t, "crashes.c", plainBuild), newSession(t)
	equal(t, "exit", run(t, pocl, forbid, clscope, "profile", "-o", string(dir), "--", host, "in_driver").Code, 139)
	equal(t, "call", readReport(t, dir).Crash.Call, "clSetKernelArg")
	contains(t, crashText(t, dir), "there are no stacks, because ptrace is not permitted", "arg_index  1 (k)")
	result := run(t, pocl, forbid, clscope, "debug", "-o", string(newSession(t)), "--batch", "-ex", "run", "--", host, "plain")
	equal(t, "exit", result.Code, 125)
	contains(t, result.Stderr, "Cannot debug: ptrace is not permitted", "SYS_PTRACE")
}

func TestReportsArePrivateAndHoldNoSecrets(t *testing.T) {
	p := profileWith(t, pocl.with("AMBIENT_TOKEN=hunter2"), []string{"-e", "OWN_TOKEN=hunter3"}, debuggee(t, "crashes.c", plainBuild), "in_driver")
	exported := p.dir.Path("exported.txt")
	equal(t, "exit", run(t, nil, clscope, "crash", "-o", exported, string(p.dir)).Code, 0)
	must(t, filepath.Walk(string(p.dir), func(path string, info fs.FileInfo, err error) error {
		text, _ := os.ReadFile(path)
		equal(t, "access of others to "+path, info.Mode()&0o077, 0)
		equal(t, "a secret in "+path, strings.Contains(string(text), "hunter") || strings.Contains(string(text), "AMBIENT"), false)
		if path == exported {
			contains(t, string(text), p.Crash.Summary, "OWN_TOKEN")
		}
		return err
	}))
}

func TestOwnCrashIsShownAtTheNextStart(t *testing.T) {
	state := environment{"XDG_STATE_HOME=" + t.TempDir()}
	victim := talkTo(t, state, clscope, "debug", "--", "true")
	victim.send(t, "info breakpoints")
	victim.expect(t, "No breakpoints.")
	must(t, victim.Process.Signal(syscall.SIGSEGV))
	victim.wait()
	paths := matches(`clscope itself crashed when it last ran. The report is in (\S+)`, run(t, state, clscope, "--version").Stderr)
	equal(t, "reports", len(paths), 1)
	report, err := os.ReadFile(strings.Join(paths, ""))
	must(t, err)
	contains(t, string(report), "SIGSEGV", "clscope/cmd/clscope/shell")
	equal(t, "the start after that", run(t, state, clscope, "--version").Stderr, "")
}
