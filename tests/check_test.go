package tests

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"clscope/internal/testbed"
	"clscope/session"
)

// kernelFile returns the words that run a kernel with this body, which starts on line 3 of its file.
func kernelFile(t *testing.T, body, options string, global, local, bytes, times int) []string {
	t.Helper()
	path := write(t, filepath.Join(t.TempDir(), "some.cl"), "kernel void k(global int *out, global const int *in) {\n  int i = get_global_id(0);\n"+body+"\n}\n", 0o644)
	return scenario(t, append([]string{"file", path, options}, strings.Fields(fmt.Sprint(global, local, bytes, times))...)...)
}

func smallKernel(t *testing.T, body string) []string {
	t.Helper()
	return kernelFile(t, body, "", 64, 8, 256, 1)
}

func TestOutOfBoundsIsAFinding(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		words := kernelFile(t, "out[i] = 1;\nif (i > 60) out[i] = in[i + 1] & 0;", "", 64, 8, 256, 5)
		checked := check(t, runtime, append([]string{"--checks", "bounds"}, words...)...).expect(t, 1, "map[match:5]")
		equal(t, "the program's own code", *checked.Exit.Code, 0)
		if len(checked.Findings) != 1 {
			t.Fatalf("got %v", checked.Findings)
		}
		f := checked.Findings[0]
		equal(t, "the finding", fmt.Sprintln(f.Kind, f.Kernel, f.File, f.Line, f.WorkItem, f.Count), fmt.Sprintln("out-of-bounds k", words[3], "4 [63 0 0] 5"))
		contains(t, checked.Stderr, words[3]+":4: error: read of 4 bytes at in[64]", "argument 1 has 64 elements")
		equal(t, "the captures kept", fmt.Sprint(checked.captures(t)), "[1-k.capture]")
		contains(t, run(t, nil, clscope, "report", string(checked.dir)).Stdout, "error: read of 4 bytes", "5 times in all")
	})
}

func TestNeverAFinding(t *testing.T) {
	checked := check(t, pocl, smallKernel(t, "global const int *far = in + 1000000; out[i] = i > 100 ? far[i] : (far - 1000000)[i] + (i > 0 && in[i - 1]);")...)
	equal(t, "findings", len(checked.expect(t, 0, "map[match:1]").Findings), 0)
}

func TestSubBufferHasBoundsOfItsOwn(t *testing.T) {
	checked := check(t, pocl, scenario(t, "past_sub_buffer")...).expect(t, 1, "map[differs:1]")
	contains(t, checked.Replays[0].Reason, "faults can explain")
	contains(t, checked.Findings[0].Message, "a[32]", "has 32 elements")
}

// ON_DEVICE stands for a driver that computes something else. The macro that it tests is for the replay alone.
const onDevice = "#ifdef __CLSCOPE__\n#define ON_DEVICE 0\n#else\n#define ON_DEVICE 1\n#endif\n"

func TestVerdicts(t *testing.T) {
	for body, want := range map[string][]string{
		"out[i] = in[i] + (ON_DEVICE && i >= 61);":           {"differs", "3 values differ in argument 0 (out); first, out[61] is 62 on the device and 61 in the replay"},
		"if (i) out[i] = atomic_inc(out) + 100 * ON_DEVICE;": {"order-dependent", "atomic"},
		"out[i] = get_local_size(0) + get_group_id(0);":      {"match", ""},
	} {
		checked := check(t, pocl, kernelFile(t, onDevice+body, "", 64, 0, 256, 1)...).expect(t, 0, "map["+want[0]+":1]")
		contains(t, checked.Replays[0].Reason, want[1])
		if want[0] == "differs" {
			contains(t, checked.Stderr, "warning: k: differs: "+want[1], "the checks find no fault", "--use-replay")
			check(t, nil, checked.dir.Path(checked.Replays[0].Capture)).expect(t, 0, "map[differs:1]")
		}
	}
}

func TestRoundingThatAKernelMagnifiesIsNoDifference(t *testing.T) {
	const chaos = "float x = (in[i] + 1) / 70.f * (1 + ON_DEVICE * 0x1p-23f);\nfor (int n = 0; n < 90; n++) x = 3.9f * x * (1 - x);\n"
	for result, want := range map[string]string{
		"out[i] = x * 100;": "close", "out[i] = x > 0.5f;": "close",
		"out[i] = i == 7 ? ON_DEVICE : x * 100;": "differs", "out[i] = x * 100 + 10000 * ON_DEVICE;": "differs",
	} {
		checked := check(t, pocl, smallKernel(t, onDevice+chaos+result)...).expect(t, 0, "map["+want+":1]")
		equal(t, "whether rounding is blamed", strings.Contains(checked.Replays[0].Reason, "magnifies rounding"), want == "close")
	}
}

func TestUndefinedAddressOutOfBoundsIsOneFinding(t *testing.T) {
	for body, want := range map[string]string{
		"int at; if (in[i] < 60) at = 1; out[i] = in[at - 1];":                          "[uninitialized]",
		"int rows[2][2] = {{0}}, at; if (in[i] < 60) at = 1; out[i] = rows[1][at - 1];": "[uninitialized]",
		"int at = in[i + 1];\nout[i] = in[at - 1];":                                     "[out-of-bounds]",
		"int at; if (in[i] < 60) at = 0; out[i] = in[at - 1];":                          "[out-of-bounds uninitialized]",
	} {
		var kinds []string
		for _, f := range check(t, pocl, append([]string{"--use-replay"}, smallKernel(t, body)...)...).Findings {
			kinds = append(kinds, f.Kind)
		}
		equal(t, body, fmt.Sprint(kinds), want)
	}
}

func TestUseReplayKeepsTheKernelFromTheDevice(t *testing.T) {
	words := smallKernel(t, onDevice+`out[i] = ON_DEVICE ? 1 : 2; if (i == 5) printf("item %d, %d\n", i, ON_DEVICE);`)
	equal(t, "on the device", check(t, pocl, words...).Stdout, "ready\nitem 5, 1\n1 1 1 1\n")
	equal(t, "in the engine", check(t, pocl, append([]string{"--use-replay"}, words...)...).Stdout, "ready\nitem 5, 0\n2 2 2 2\n")
}

func TestWhatCannotRunIsSkippedAndGoesToTheDevice(t *testing.T) {
	for body, reason := range map[string]string{
		`__asm__("nop"); out[i] = 9;`: "inline assembly",
		"out[i] = 9;\n" + onDevice + "#if !ON_DEVICE\nvendor_thing(i) = 1;\n#endif": ".cl:10:",
		onDevice + "while (!ON_DEVICE && in[1]) out[i]++;\nout[i] = 9;":             "no work-group finished within 300ms",
	} {
		for _, flag := range []string{"--use-replay=false", "--use-replay"} {
			checked := check(t, pocl, append([]string{flag, "--time-limit", "300ms"}, smallKernel(t, body)...)...).expect(t, 0, "map[skipped:1]")
			contains(t, checked.Replays[0].Reason, reason)
			equal(t, "the output", checked.Stdout, "ready\n9 9 9 9\n")
		}
	}
}

// PoCL's basic device runs a kernel within its enqueue, so the trace has no command at all.
func TestKernelThatKillsItsProgramWithinTheEnqueueIsChecked(t *testing.T) {
	checked := check(t, pocl.with("POCL_DEVICES=basic"), "--", debuggee(t, "crashes.c", plainBuild), "in_kernel").expect(t, 128+int(syscall.SIGSEGV), "map[unverified:1]")
	equal(t, "the finding", checked.Findings[0].Kind, "out-of-bounds")
}

func TestKernelThatKillsItsProgramIsReplayedAnywhere(t *testing.T) {
	folder := t.TempDir()
	header := write(t, filepath.Join(folder, "far.h"), "#define FAR (1L << 44)\n", 0o644)
	words := kernelFile(t, "#include \"far.h\"\nout[i == 9 ? FAR : i] = 1;", "-I"+folder, 64, 8, 256, 1)
	crashed := check(t, pocl, words...).expect(t, 128+int(syscall.SIGSEGV), "map[unverified:1]")
	must(t, os.Remove(header))
	moved := filepath.Join(folder, "moved")
	must(t, os.Rename(crashed.dir.Path(crashed.Findings[0].Capture), moved))
	for _, checked := range []profiled{crashed, check(t, environment{"OCL_ICD_VENDORS=" + t.TempDir()}, moved).expect(t, 1, "map[unverified:1]")} {
		equal(t, "the finding", fmt.Sprint(checked.Findings[0].Line, checked.Findings[0].WorkItem), "4 [9 0 0]")
	}

	whole, err := os.ReadFile(moved)
	must(t, err)
	for text, cause := range map[string]string{
		string(whole[:len(whole)/2]): "it is cut short", strings.Replace(string(whole), "program", "progrem", 1): "its source is damaged",
		string(whole[:8]) + "\x02" + string(whole[9:]): "format version 2", "": "it is cut short", strings.Repeat("x", 100): "it is not a capture",
	} {
		result := run(t, nil, clscope, "check", write(t, filepath.Join(folder, "bad.capture"), text, 0o644))
		equal(t, "the exit code", result.Code, 125)
		contains(t, result.Stderr, cause)
	}
}

func TestChoosingDispatches(t *testing.T) {
	byNumber := check(t, pocl, append([]string{"--dispatch", "2,4-5"}, scenario(t, "released_at_once")...)...).expect(t, 0, "map[match:3]")
	equal(t, "the captures kept", fmt.Sprint(byNumber.captures(t)), "[2-add.capture 4-add.capture 5-add.capture]")
	byName := check(t, pocl, append([]string{"--kernel", "task", "--kernel", "tusk"}, scenario(t, "arguments_of_all_kinds")...)...).expect(t, 0, "map[match:1]")
	equal(t, "the kernel", byName.Replays[0].Kernel, "task")
	contains(t, byName.Stderr, `No kernel named "tusk"`, "kinds, task")
}

func TestCheckRefusesWhatItCannotDo(t *testing.T) {
	for cause, words := range map[string][]string{
		"not -4": {clscope, "check", "--wavefront", "-4"}, `no check named "speed"`: {clscope, "check", "--checks", "speed"},
		`"0" does not number`: {clscope, "check", "--dispatch", "0"}, "Install the package clang": {"env", "PATH=" + t.TempDir(), clscope, "check"},
	} {
		result := run(t, nil, append(words, "--", "/bin/echo", "ran")...)
		equal(t, "the outcome", fmt.Sprint(result.Code, result.Stdout), "125")
		contains(t, result.Stderr, cause)
	}
}

// startEndlessReplay returns once the replay has begun. The device has no trouble with the kernel.
func startEndlessReplay(t *testing.T, runtime environment, flags ...string) (*exec.Cmd, session.Dir, io.Reader) {
	t.Helper()
	dir := newSession(t)
	words := kernelFile(t, onDevice+"while (!ON_DEVICE && in[1]) out[i]++;\nout[i] += 9;", "", 64, 8, 256, 3)
	c := command(t, runtime, slices.Concat([]string{clscope, "check", "-o", string(dir)}, flags, words)...)
	output, toTest, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = output.Close() })
	messages, err := c.StderrPipe()
	must(t, err)
	c.Stdout = toTest
	must(t, c.Start())
	must(t, toTest.Close())
	progress, _ := bufio.NewReader(messages).ReadString('\n')
	contains(t, progress, "replaying dispatch 1, k: 0 of 8 work-groups")
	return c, dir, output
}

func TestReplayShowsProgressAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	c, dir, _ := startEndlessReplay(t, pocl)
	must(t, c.Process.Signal(syscall.SIGTERM))
	_ = c.Wait()
	equal(t, "the exit code", testbed.ExitCode(c), 128+int(syscall.SIGTERM))
	equal(t, "the replays", fmt.Sprint(readReport(t, dir).Replays), "[{k skipped 3 it was cancelled {1 captures/1-k.capture}}]")
}

func TestHeldKernelsGoToTheDeviceWhenClscopeIsKilled(t *testing.T) {
	t.Parallel()
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		t.Parallel()
		c, _, output := startEndlessReplay(t, runtime, "--use-replay")
		must(t, c.Process.Kill())
		text, err := io.ReadAll(output)
		must(t, err)
		equal(t, "the output", string(text), "ready\n27 28 29 30\n")
		_ = c.Wait()
	})
}

func TestRealProgramsAgreeWithTheDevice(t *testing.T) {
	for name, words := range map[string][]string{
		"PyOpenCL": {"/usr/bin/python3", testbed.Root("testdata", "reductions.py")}, "CLBlast": {"clblast_test_xdot"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checked := check(t, pocl, append([]string{"--"}, words...)...)
			if *checked.Exit.Code != 0 || len(checked.Replays) == 0 {
				t.Fatalf("exit %d\n%s", checked.Code, checked.Stderr)
			}
			// PyOpenCL's scan reads what other work-items wrote to global memory, after a barrier that fences only local memory.
			for _, f := range checked.Findings {
				equal(t, "a finding", f.Kind+" "+f.Name, "race psc_partial_scan_buffer")
			}
			for _, replay := range checked.Replays {
				if replay.Verdict != session.Match && replay.Verdict != session.Close {
					t.Errorf("%+v", replay)
				}
			}
		})
	}
}
