package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"clscope/opencl/capture"
	"clscope/session"
)

// check runs `clscope check`, whose target is among the words.
func check(t *testing.T, env environment, words ...string) profiled {
	t.Helper()
	dir := newSession(t)
	result := run(t, env, slices.Concat([]string{clscope, "check", "-o", string(dir)}, words)...)
	if !dir.IsSession() {
		t.Fatalf("no session; exit %d\n%s", result.Code, result.Stderr)
	}
	return profiled{result, readReport(t, dir), dir}
}

func scenario(t *testing.T, words ...string) []string {
	t.Helper()
	return append([]string{"--", program(t, "captures")}, words...)
}

// verdicts counts the dispatches of each verdict, as in "map[match:3]".
func (r report) verdicts() string {
	counts := map[session.Verdict]int64{}
	for _, replay := range r.Replays {
		counts[replay.Verdict] += replay.Count
	}
	return fmt.Sprint(counts)
}

func (p profiled) expect(t *testing.T, code int, verdicts string) profiled {
	t.Helper()
	if p.Code != code || p.verdicts() != verdicts {
		t.Fatalf("got exit %d and %s, want %d and %s\n%s%s", p.Code, p.verdicts(), code, verdicts, p.Stdout, p.Stderr)
	}
	return p
}

func (p profiled) captures(t *testing.T) (names []string) {
	t.Helper()
	entries, _ := os.ReadDir(p.dir.Path(session.CapturesDir)) // the folder goes if it is empty
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestCaptureChangesNothingAndReplaysAgree(t *testing.T) {
	dispatches := map[string]int{
		"arguments_of_all_kinds": 2, "aliases": 3, "inaccessible": 4, "released_at_once": 20, "images": 2, "shared_memory": 2,
		"user_event_set_later": 3, "enqueue_in_callback": 2, "other_queue_unflushed": 2, "out_of_order": 21, "event_queries": 1,
		"refused_dispatches": 1, "never_waits": 5, "threads": 200, "compiled_and_linked": 1, "language_version": 1, "variables": 3,
		"handles_reused": 1,
	}
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		for name, count := range dispatches {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				alone := run(t, runtime, scenario(t, name)[1:]...)
				if strings.HasPrefix(alone.Stdout, "the device lacks") {
					t.Skip(alone.Stdout)
				}
				checked := check(t, runtime, scenario(t, name)...).expect(t, 0, fmt.Sprintf("map[match:%d]", count))
				equal(t, "the output", checked.Stdout, alone.Stdout)
				equal(t, "captures left", len(checked.captures(t)), 0)
				equal(t, "recorded reads", checked.calls("clEnqueueReadBuffer"), profile(t, runtime, scenario(t, name)[1:]...).calls("clEnqueueReadBuffer"))
				replayed := check(t, runtime, append([]string{"--use-replay"}, scenario(t, name)...)...).expect(t, 0, fmt.Sprintf("map[unverified:%d]", count))
				equal(t, "the output with the replay's results", replayed.Stdout, alone.Stdout)
			})
		}
	})
}

func TestCancelledUserEventKeepsItsError(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		words := scenario(t, "user_event_cancelled")
		alone := run(t, runtime, words[1:]...)
		for _, flag := range []string{"--use-replay=false", "--use-replay"} {
			checked := check(t, runtime, append([]string{flag}, words...)...).expect(t, 0, "map[skipped:1]")
			equal(t, "the error", checked.Stdout, alone.Stdout)
			contains(t, checked.Replays[0].Reason, "never ran")
		}
	})
}

// More dispatches wait for the event than the spool likes to hold.
func TestFullSpoolDoesNotDeadlock(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		equal(t, "the result", check(t, runtime, scenario(t, "user_event_set_later", "400")...).expect(t, 0, "map[match:400]").Stdout, "405\n")
	})
}

func TestExitWaitsOnlyForTheCapturesSoFar(t *testing.T) {
	checked := check(t, rusticl, scenario(t, "exits_beside_a_busy_thread")...)
	contains(t, fmt.Sprint(checked.Code, " ", checked.verdicts()), "0 map[match:")
}

func TestHeldKernelKeepsItsArgumentsAlive(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		words := append([]string{"--use-replay", "--time-limit", "200ms", "-e", "MALLOC_PERTURB_=85"}, scenario(t, "released_while_held")...)
		equal(t, "the result", check(t, runtime, words...).expect(t, 0, "map[skipped:1]").Stdout, "42\n")
	})
}

func TestEventOfACapturedKernelHasItsTimes(t *testing.T) {
	checked := check(t, pocl, scenario(t, "event_queries")...)
	contains(t, checked.Stderr, fmt.Sprintf("took %d ns", checked.kernel("bump").Total))
}

func TestBinariesKeepTheirSource(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		words := scenario(t, "cached_binary", filepath.Join(t.TempDir(), "binary"))
		for _, earlier := range [][]string{{"profile", "-o", string(newSession(t))}, {"check", "--refuse-binaries", "-o", string(newSession(t))}} {
			env := runtime.with("XDG_CACHE_HOME=" + t.TempDir())
			if earlier[0] == "check" {
				unknown := check(t, env, words...).expect(t, 0, "map[skipped:1]")
				equal(t, "with an unknown binary", unknown.Stdout, "binary 0\n17\n")
				contains(t, unknown.notices(), "--refuse-binaries")
				equal(t, "with that refused", run(t, env, slices.Concat([]string{clscope}, earlier, words)...).Stdout, "source -42\n17\n")
			} else {
				equal(t, "at first", run(t, env, slices.Concat([]string{clscope}, earlier, words)...).Stdout, "source 0\n17\n")
			}
			known := check(t, env, append([]string{"--refuse-binaries"}, words...)...).expect(t, 0, "map[match:1]")
			equal(t, "after "+earlier[0], known.Stdout, "binary 0\n17\n")
		}
	})
}

func TestCaptureKnowsWhatWasNeverWritten(t *testing.T) {
	checked := check(t, pocl, append([]string{"--keep"}, scenario(t, "partly_written")...)...).expect(t, 0, "map[match:2]")
	const ofFirst = "[{0 16} {40 132} {140 196} {204 256}]"
	for name, want := range map[string]string{"1-take.capture": ofFirst + " [{0 256}]", "2-take.capture": ofFirst + " []"} {
		file, err := capture.Open(checked.dir.Path(session.CapturesDir, name))
		must(t, err)
		equal(t, name, fmt.Sprint(file.Allocations[0].Unwritten, file.Allocations[1].Unwritten), want)
		file.Close()
	}
}

func TestCaptureThatCannotBeWrittenIsSkipped(t *testing.T) {
	words := kernelFile(t, "out[i] = in[i] + 7;", "", 64, 8, 8<<20, 1)
	for _, flag := range []string{"--use-replay=false", "--use-replay"} {
		limited := check(t, pocl, slices.Concat([]string{flag, "--", "sh", "-c", `ulimit -f 8000; exec "$@"`, "sh"}, words[1:])...).expect(t, 0, "map[skipped:1]")
		equal(t, "the output", limited.Stdout, "ready\n7 8 9 10\n")
		contains(t, limited.Replays[0].Reason, "file too large")
	}
}

func TestCaptureDoesNotStayInTheProgramsMemory(t *testing.T) {
	const size = 128 << 20
	words := kernelFile(t, "out[i] = in[i] + 7;", "", 64, 8, size, 1)
	run(t, pocl, words[1:]...) // the driver's cache is then as warm for both
	alone, checked := run(t, pocl, words[1:]...), check(t, pocl, append([]string{"--checks", "bounds"}, words...)...).expect(t, 0, "map[match:1]")
	if added := checked.PeakMemory - alone.PeakMemory; added > size {
		t.Errorf("a capture of %d bytes adds %d to the program's %d", 3*size, added, alone.PeakMemory)
	}
}

// Debian's runtimes take no SPIR-V, and Intel's does.
func TestSPIRVIsSkippedAndTheProgramGoesOn(t *testing.T) {
	test := func(t *testing.T, runtime environment) {
		words := scenario(t, "from_spirv")
		alone := run(t, runtime, words[1:]...)
		if strings.HasPrefix(alone.Stdout, "the device lacks") {
			t.Skip(alone.Stdout)
		}
		for _, flag := range []string{"--use-replay=false", "--use-replay"} {
			checked := check(t, runtime, append([]string{flag}, words...)...).expect(t, 0, "map[skipped:1]")
			equal(t, "the output", checked.Stdout, alone.Stdout)
			contains(t, checked.Replays[0].Reason, "the program is SPIR-V")
		}
	}
	onEachRuntime(t, test)
	test(t, staged(t, ""))
}
