package tests

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestNoHitIsLostOrCountedTwiceAmongThreadsAndSignals(t *testing.T) {
	host := debuggee(t, "lively.c", plainBuild)
	contains(t, debug(t, []string{"break visit if who == 2", "ignore 1 9999", "break visit", "ignore 2 9999", "run", "info breakpoints"}, host, "threads"),
		"visits 1000\n", "hit 250 times", "hit 1,000 times")
	// Each step must stay in its thread, though the others pass the same traps.
	output := debug(t, []string{"tbreak visit if who == 1", "run", "step 90", "thread"}, host, "threads")
	threads := matches(`(?m)^(?:Breakpoint 1, )?thread (\d+), `, output)
	equal(t, "stops", len(threads), 91)
	equal(t, "threads", len(slices.Compact(threads)), 1)
	contains(t, debug(t, []string{"break visit", "ignore 1 249", "run", "print who", "continue"}, host, "main_ends_first"), "who = 3\n", "exited with code 0")
}

func TestAllThreadsStopTogether(t *testing.T) {
	output := debug(t, []string{"break visit", "run", "print spins", "thread apply all backtrace", "print spins", "thread 2", "info threads"},
		debuggee(t, "lively.c", plainBuild), "spinning")
	spins := matches(`spins = (\d+)`, output)
	equal(t, "the other thread's count", spins[1], spins[0])
	contains(t, output, "Thread 2 (lively", "spin at", mark(t, "lively.c", "spin"))
}

func TestChildrenRunUnharmedAndBreakpointsOutliveAnExec(t *testing.T) {
	host, commands := debuggee(t, "lively.c", plainBuild), []string{"break visit", "run", "print who", "continue", "print who", "continue"}
	script := write(t, filepath.Join(t.TempDir(), "start"), "#!/bin/sh\n"+host+" children\necho after $?\n", 0o755)
	for _, words := range [][]string{{host, "children"}, {script}} {
		output := debug(t, commands, words...)
		same(t, "visits", matches(`who = (\d+)`, output), []string{"12", "13"})
		contains(t, output, "children 3 4 5\n", "exited with code 0")
	}
}

func TestBreakpointsWaitForTheirLibrary(t *testing.T) {
	plugin := library(t, "plugin.so", "debug/plugin", "-O0")
	output := debug(t, []string{"break " + mark(t, "plugin.c", "plugin"), "start", "info breakpoints", "continue", "print plugin_own", "print plugin_calls",
		"continue", "print amount", "backtrace", "continue"}, debuggee(t, "lively.c", plainBuild), "plugin", plugin)
	contains(t, output, "pending: no loaded code was built from plugin.c", "plugin_own = 6\n", "plugin_calls = 101\n", "amount = 2\n", "#2  main at", "worked 9\n")
}

func stateOf(pid int) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return strings.Join(matches(`State:\s*(\w)`, string(status)), "")
}

// awaitLine reads up to a line that has the text.
func (r running) awaitLine(t *testing.T, text string) string {
	t.Helper()
	for {
		line, err := r.output.ReadString('\n')
		if must(t, err); strings.Contains(line, text) {
			return line
		}
	}
}

func (r running) send(t *testing.T, lines ...string) {
	t.Helper()
	_, err := io.WriteString(r.input, strings.Join(lines, "\n")+"\n")
	must(t, err)
}

func TestAttachingLeavesTheProcessRunningHoweverWeEnd(t *testing.T) {
	for _, ending := range []syscall.Signal{0, syscall.SIGTERM, syscall.SIGKILL} {
		program := talkTo(t, nil, debuggee(t, "lively.c", plainBuild), "spinning")
		program.expect(t, "spinning")
		debugger := talkTo(t, nil, clscope, "debug", "-o", string(newSession(t)), "--pid", fmt.Sprint(program.Process.Pid))
		debugger.awaitLine(t, "Paused, spinning at")
		debugger.send(t, "break visit", "continue", "print who")
		program.send(t, "")
		debugger.awaitLine(t, "who = 2")
		equal(t, "state", stateOf(program.Process.Pid), "t")
		contains(t, run(t, nil, clscope, "debug", "-o", string(newSession(t)), "-p", fmt.Sprint(program.Process.Pid)).Stderr, "is tracing it already")
		if ending == 0 {
			debugger.send(t, "quit")
		}
		must(t, debugger.Process.Signal(ending))
		debugger.wait()
		program.send(t, "", "")
		must(t, program.input.Close())
		program.expect(t, "done")
		equal(t, "exit", program.wait(), 0)
	}
	contains(t, run(t, nil, clscope, "debug", "-p", "99999999").Stderr, "There is no process 99999999.")
}

func TestInterruptPausesAndBatchEndsTheProgram(t *testing.T) {
	dir := newSession(t)
	debugger := talkTo(t, pocl, clscope, "debug", "-o", string(dir), "--batch", "-ex", "run", "-ex", "backtrace", "--", program(t, "endings"), "hang")
	debugger.expect(t, "hanging")
	eventually(t, "the call", func() bool { return len(readReport(t, dir).InFlight) > 0 })
	must(t, debugger.Process.Signal(syscall.SIGINT))
	debugger.awaitLine(t, "Paused, hang at")
	debugger.awaitLine(t, "clWaitForEvents (OpenCL call)")
	equal(t, "exit", debugger.wait(), 0)
	report := readReport(t, dir)
	equal(t, "state", stateOf(int(report.Processes[0].PID)), "")
	equal(t, "crash", report.Crash, nil)
}

func TestJobControlWorksUnderTheWatch(t *testing.T) {
	r := start(t, pocl, nil, program(t, "endings"), "rounds")
	r.expect(t, "ready")
	pid := int(readReport(t, r.dir).Processes[0].PID)
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	eventually(t, "the stop", func() bool { return strings.EqualFold(stateOf(pid), "t") })
	r.send(t, "")
	equal(t, "calls while stopped", readReport(t, r.dir).calls("clFinish"), 0)
	must(t, syscall.Kill(pid, syscall.SIGCONT))
	r.expect(t, "done")
	must(t, r.input.Close())
	equal(t, "exit", r.wait(), 0)
}

func TestBreakpointsAreSavedInTheProject(t *testing.T) {
	dir := t.TempDir()
	path := write(t, filepath.Join(dir, "p.clscope"), fmt.Sprintf("executable = %q\n# First.\n[[breakpoints]]\nlocation = \"clamp\"\ndisabled = true\n"+
		"# Second.\n[[breakpoints]]\nlocation = \"order\"\n", debuggee(t, "steps.c", plainBuild)), 0o644)
	bounded := mark(t, "steps.c", "bounded")
	equal(t, "exit", debugWith(t, nil, []string{"break " + bounded + " if i > 0", "ignore 3 1", "save"}, path).Code, 0)
	d := debugWith(t, nil, []string{"run", "print i", "continue"}, path)
	same(t, "stops", stops(d.Stdout), []string{bounded, mark(t, "steps.c", "order")})
	contains(t, d.Stdout, "i = 2\n")
	text, err := os.ReadFile(path)
	must(t, err)
	contains(t, string(text), "# First.\n[[breakpoints]]\nlocation = 'clamp'", "# Second.\n[[breakpoints]]\nlocation = 'order'")
	write(t, path, "executable = 'a'\n[[breakpoints]]\nlocation = 'f'\n[[breakpoints]]\nlocation = 'g'\ncondition = '1 +'\n", 0o644)
	contains(t, debugWith(t, nil, nil, path).Stderr, "line 4: the expression ends where a value should follow")
}
