package app

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"clscope/debugger/host"
	"clscope/debugger/ptrace"
	"clscope/profiler/trace"
	"clscope/session"
)

func noProcess(pid int) *Failure {
	return fail(ExitOwnFailure, "Look its number up with ps or pgrep.", "There is no process %d.", pid)
}

// processTarget describes a running process, whose session goes where a command's would.
func processTarget(pid int) (Target, error) {
	words, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	if err != nil || len(words) == 0 || findInFile(fmt.Sprintf("/proc/%d/status", pid), `\nTgid:\s*(\d+)`) != fmt.Sprint(pid) {
		return Target{}, noProcess(pid)
	}
	command := strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00")
	if executable, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); err == nil {
		command[0] = executable
	}
	target, err := CommandTarget(command)
	target.WorkingDirectory, _ = os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)) // where that is refused, so is ptrace
	return target, err
}

func (r *Run) attachDebugger() (session.Exit, error) {
	if err := r.checkDebuggable(inspect(fmt.Sprintf("/proc/%d/exe", r.attachTo))); err != nil {
		return session.Exit{}, err
	}
	r.controller = host.New(host.Options{Debugging: true, Crashed: r.reportCrash})
	r.manifest.Environment = nil // ours is not the process's
	r.keep(session.Notice{Cause: "clscope attached to a running process, so its OpenCL calls were not recorded.", Remedy: "Start the program from clscope to record them."})
	exit, err := r.supervise(func(started func(*os.Process)) (host.Ending, error) {
		process, _ := os.FindProcess(r.attachTo) // never fails on Linux
		return r.controller.Attach(r.attachTo, func() { started(process) })
	}, r.options.Started)
	r.manifest.EndClock = trace.Now()
	if forbidden, ok := errors.AsType[host.ForbiddenError](err); ok {
		return exit, explainForbidden(forbidden, r.attachTo)
	}
	return exit, err
}

func (r *Run) checkDebuggable(program programFile) error {
	if r.manifest.Debugged && program.machine == elf.EM_386 {
		return fail(ExitCannotStart, "Build it for x86-64. Profile works on it as it is.", "%s is a 32-bit program, which cannot be debugged.", program.path)
	}
	return nil
}

const (
	ptraceScopeFile   = "/proc/sys/kernel/yama/ptrace_scope"
	ptraceScopeRemedy = "An administrator can allow it with: sysctl kernel.yama.ptrace_scope=0"
)

// explainForbidden finds out why a process, or with pid 0 one that we would start, cannot be traced.
func explainForbidden(forbidden host.ForbiddenError, pid int) *Failure {
	const cannot = "Cannot debug: ptrace is not permitted"
	status := "/proc/self/status"
	if pid != 0 {
		status = fmt.Sprintf("/proc/%d/status", pid)
	}
	scope, tracer := findInFile(ptraceScopeFile, `(\d)`), findInFile(status, `TracerPid:\s*([1-9]\d*)`)
	switch owner := findInFile(status, `\nUid:\s*\d+\s+(\d+)`); {
	case errors.Is(forbidden, ptrace.ErrArchitecture):
		return fail(ExitOwnFailure, "Profile works without it.", "Cannot debug on this machine: %v.", forbidden.Err)
	case errors.Is(forbidden, syscall.ESRCH):
		return noProcess(pid)
	case tracer != "":
		return fail(ExitOwnFailure, "End that debugger, tracer or run of clscope first.", "%s, since process %s is tracing it already.", cannot, tracer)
	case ptrace.Available() != nil:
	case owner != fmt.Sprint(os.Geteuid()) && os.Geteuid() != 0:
		return fail(ExitOwnFailure, "Run clscope as that user.", "%s, since process %d belongs to another user.", cannot, pid)
	case scope > "1" || (scope == "1" && pid != 0):
		return fail(ExitOwnFailure, ptraceScopeRemedy, "%s, since kernel.yama.ptrace_scope is %s.", cannot, scope)
	}
	return fail(ExitOwnFailure, "In a container, allow it with --cap-add=SYS_PTRACE. Profile works without it.", "%s here (%v), as in a sandbox.", cannot, forbidden.Err)
}
