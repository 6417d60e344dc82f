package tests

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// These stage failures of CodeXL's. docs/architecture.md has the rule that each stands for.

func TestTheWindowOutlivesADriverThatCrashesAndLoadsNone(t *testing.T) {
	w := openWindow(t, vendors(t, map[string]string{"faulty": testDriver(t, "A"), "pocl": poclLibrary(t)}).with("TEST_DRIVER_STAGE=crash-in-build"))
	w.keys("ctrl+i")
	w.awaitLog("crashed with SIGSEGV while building a test kernel")
	pid := strings.TrimSpace(w.do("getwindowpid", w.id))
	if _, err := strconv.Atoi(pid); err != nil {
		t.Fatal("the window is gone: ", pid)
	}
	mapped, err := os.ReadFile("/proc/" + pid + "/maps")
	must(t, err)
	contains(t, string(mapped), "clscope-gui")
	for _, library := range []string{"libOpenCL", "libtestA", "libpocl", "libclang"} {
		if strings.Contains(string(mapped), library) {
			t.Errorf("the window has loaded %s", library)
		}
	}
}

func TestAKernelBreakpointSparesTheProgramWhateverTheCompilerDoes(t *testing.T) {
	for name, action := range map[string]string{
		"crashes": "kill -SEGV $$", "closes its pipes": "exec <&- >&- 2>&-; exit 0", "writes nonsense": "echo 'define spir_kernel void @sums( {{{'; exit 0",
	} {
		t.Run(name, func(t *testing.T) {
			clang := write(t, filepath.Join(t.TempDir(), "clang"), "#!/bin/sh\ncase \"$*\" in *spir64*) "+action+";; esac\nexec clang-15 \"$@\"\n", 0o700)
			d := debugWith(t, pocl.with("CLSCOPE_CLANG="+clang), []string{"break " + inKernel(t, "add"), "run"}, dispatching(t, "plain", "sums", "3")...)
			contains(t, d.Stdout+d.Stderr, "kernel sums cannot be debugged", "device: 267 483\n", "exited with code 0")
		})
	}
}

func TestTheDriverGetsTheSourceAndOptionsUnchanged(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		words := []string{program(t, "transparency"), "source_and_options"}
		alone := run(t, runtime, words...).Stdout
		contains(t, alone, "source <kernel void bump", "-DFIXTURE", "result 3")
		built, _, _ := strings.Cut(alone, "result")
		d := debugWith(t, runtime, []string{"break bump if $dispatch == 1 && get_global_id(0) == 1", "run", "continue"}, append([]string{"--"}, words...)...)
		contains(t, d.Stdout, "work-item 1 ", built, "result 3")
		equal(t, "under a check", succeed(t, runtime, append([]string{"check", "-o", string(newSession(t)), "--"}, words...)...).Stdout, alone)
	})
}
