package tests

import (
	"fmt"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"clscope/internal/testbed"
)

var debuggedKernels = testbed.Root("testdata", "debug", "kernels.cl")

func inKernel(t *testing.T, name string) string {
	t.Helper()
	return mark(t, "kernels.cl", name)
}

// dispatching returns the command that runs a kernel of kernels.cl on 64 work-items in groups of 16.
func dispatching(t *testing.T, scenario string, kernelAndNumbers ...string) []string {
	t.Helper()
	return append([]string{"--", debuggee(t, "dispatches.c", plainBuild), scenario, debuggedKernels}, kernelAndNumbers...)
}

// debugKernel expects every command to succeed.
func debugKernel(t *testing.T, env environment, commands []string, target []string) string {
	t.Helper()
	d := debugWith(t, env, commands, target...)
	if d.Code != 0 || strings.Count(d.Stderr, "clscope:") != 1 {
		t.Fatalf("exit %d\n%s%s", d.Code, d.Stdout, d.Stderr)
	}
	return d.Stdout
}

// itemStops returns the FILE:LINE and the global id of each stop in a kernel.
func itemStops(output string) []string {
	return matches(`(?m)^[^#\n]* at .*/([\w.]+:\d+), work-item (\d+|\(.*?\)) \[`, output)
}

// places turns pairs of a mark and a work-item into what itemStops gives.
func places(t *testing.T, marksAndItems ...any) (all []string) {
	t.Helper()
	for pair := range slices.Chunk(marksAndItems, 2) {
		all = append(all, fmt.Sprint(inKernel(t, pair[0].(string)), " ", pair[1]))
	}
	return all
}

func TestKernelBreakpointHasTheDispatchsValues(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		output := debugKernel(t, runtime, []string{
			"break " + inKernel(t, "add") + " if get_global_id(0) == 27 && sum > 27", "run", "print k", "print sum", "print in[i] + BIAS + LIMIT", "print out",
			"info dispatch", "backtrace", "lanes sum", "frame 2", "print job.times", "continue",
		}, dispatching(t, "plain", "sums", "3"))
		same(t, "stops", itemStops(output), places(t, "add", 27))
		same(t, "frames", sourceFrames(output)[:2], []string{"sums " + inKernel(t, "add"), "run " + mark(t, "dispatches.c", "enqueue")})
		// The device gives 2*(3*i + 3) + 100, and one less for an odd i.
		contains(t, output, "k = 2\n", "sum = 55\n", "in[i] + BIAS + LIMIT = 134\n", "out = __global out + 0 (of 65)\n", "from a replay", "device: match",
			"24:\t49\t51\t53\t55\t57\t59\t61\t63\n", "job.times = 1\n", "device: 267 483\n", "exited with code 0")
	})
}

func TestKernelStepsForwardsAndBackwards(t *testing.T) {
	header := func(name string) string { return mark(t, "kernels.h", name) + " 27" }
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		output := debugKernel(t, runtime, []string{
			"tbreak " + inKernel(t, "call") + " if i == 27", "run", "step", "step", "next", "print doubled", "finish", "reverse-finish", "next", "next", "print result",
			"lanes result", "reverse-next", "reverse-step", "reverse-step", "reverse-until " + inKernel(t, "zero"), "until " + inKernel(t, "store"), "print result",
		}, dispatching(t, "joined", "sums", "3"))
		same(t, "stops", itemStops(output), slices.Concat(
			places(t, "call", 27, "call-twice", 27), []string{header("doubled"), header("return-doubled")},
			places(t, "call-twice", 27, "call", 27, "if", 27, "odd", 27, "if", 27, "return-biased", 27), []string{header("return-doubled")}, places(t, "zero", 27, "store", 27)))
		contains(t, output, "doubled = 168\n", "result = 268\n", "24:\t[251]\t256\t[263]\t268\t", "result = 267\n")
	})
}

// Each of many steps back must show what the step forward did, across the checkpoints that have been thinned out.
func TestStepsBackRetraceTheStepsForward(t *testing.T) {
	const steps = 150
	look := []string{"info locals", "lanes sum"}
	commands := slices.Concat([]string{"tbreak " + inKernel(t, "add") + " if i == 41 && k == 4950", "run"}, look,
		times(steps, append([]string{"step"}, look...)...), times(2*steps, append([]string{"reverse-step"}, look...)...), []string{"print sum - (k * i + k * (k - 1) / 2)"})
	output := debugKernel(t, pocl, commands, dispatching(t, "plain", "sums", "5000"))
	seen := matches(`(?m)^(\d+\t.*\n)(?:Values.*\n|Verdict.*\n)?((?:\w+ = .*\n|\d+:\t.*\n)+)`, output)
	if equal(t, "stops", len(seen), 3*steps+1); len(seen) > 2*steps {
		back := slices.Clone(seen[steps : 2*steps+1])
		slices.Reverse(back)
		same(t, "the way back", back, seen[:steps+1])
	}
	contains(t, output, "k = 4900\n", "/ 2) = 0\n")
}

func TestAStepDoesNotVisitASamplersDeclaration(t *testing.T) {
	output := debugKernel(t, pocl, []string{"break trace", "run", "next"}, dispatching(t, "images", "trace", "0"))
	same(t, "stops", itemStops(output), places(t, "sample", "(0, 0)", "traced", "(0, 0)"))
}

// The program's own folders do not have the file, and no argument names it.
func TestAKernelFileIsFoundInAFolderOfItsIncludeOptions(t *testing.T) {
	folder := t.TempDir()
	for link, file := range map[string]string{"given": "kernels.cl", "kernels.cl": "kernels.cl", "kernels.h": "kernels.h"} {
		must(t, os.Symlink(testbed.Root("testdata", "debug", file), filepath.Join(folder, link)))
	}
	target := []string{"-w", t.TempDir(), "--", debuggee(t, "dispatches.c", plainBuild), "plain", filepath.Join(folder, "given"), "sums", "1"}
	same(t, "stops", itemStops(debugKernel(t, pocl, []string{"break " + inKernel(t, "store"), "run"}, target)), places(t, "store", 0))
	dir := newSession(t)
	run(t, pocl, slices.Concat([]string{clscope, "check", "-o", string(dir)}, target)...)
	lines, err := dir.ReadLineProfile()
	must(t, err)
	contains(t, fmt.Sprint(lines.Kernels[0].Files), filepath.Join(folder, "kernels.cl"))
}

func TestKernelValuesHaveTheirTypes(t *testing.T) {
	answers(t, []string{"break " + inKernel(t, "typed") + " if i == 21", "run"}, []string{
		"v = {21, 0.5, -2, 8}", "v.wzy = {8, -2, 0.5}", "three = {21, 42, 63}", "p = {at = {0.5, 21}, flags = {1, 2, 3}, colour = GREEN}", "own = __private &p",
		"own->at.y = 21", "next = __global in + 22 (of 64)", "*next = 22", "next + 42 = __global in + 64 (of 64), out of bounds", "odd = true", "large = 1099511627776",
		"grid = {{0, 1, 2}, {3, 4, 5}}", "primes = {2, 3, 5}", "p.colour == GREEN = 1", "get_group_id(0) * 100 + get_local_id(0) = 105", "sizeof(particle) = 16",
		"next[42] = <error: byte 256 is outside in, which has 256>",
	}, dispatching(t, "renumbered", "types", "0")[1:]...)
}

func TestAStepCrossesABarrierAndKeepsItsWorkItem(t *testing.T) {
	output := debugKernel(t, pocl, []string{
		"tbreak " + inKernel(t, "fill") + " if get_global_id(0) == 18", "run", "next 3", "print other", "workitem 20", "print other", "workitem group 3", "print other",
		"workitem 1", "print other", "who tile[14]", "lanes /a l",
	}, dispatching(t, "plain", "mirror", "0"))
	same(t, "stops", itemStops(output), places(t, "fill", 18, "barrier", 18, "other", 18, "mirrored", 18, "mirrored", 20, "mirrored", 52, "mirrored", 1, "fill", 14))
	same(t, "values", matches(`other = (\d+)\n`, output), []string{"29", "27", "59", "14"})
	contains(t, output, "56:\t8\t9\t10\t11\t12\t13\t14\t15\n")
}

func TestEarlierGroupsHaveRunWheneverTheyAreLookedAt(t *testing.T) {
	for kernel, want := range map[string]string{"sums": "{195, 203, -1}", "running": "{14, 15, 31}"} {
		place := inKernel(t, map[string]string{"sums": "store", "running": "count"}[kernel])
		output := debugKernel(t, pocl, []string{"break " + place + " if i == 63", "run", "workitem 32", "print out[15]@2", "print out[32]", "print out[48]", "print out[64]"}, dispatching(t, "plain", kernel, "3"))
		values := matches(`out\[\d+\]\S* = \{?([-\d, ]+)`, output)
		equal(t, kernel, "{"+strings.Join(values[:2], ", ")+"}", want)
		same(t, "later groups", values[2:], []string{"-1", map[string]string{"sums": "-1", "running": "31"}[kernel]})
	}
}

func TestKernelWatchpointsWorkInBothDirections(t *testing.T) {
	output := debugKernel(t, pocl, []string{
		"tbreak " + inKernel(t, "for") + " if i == 2", "run", "watch sum", "continue", "continue", "reverse-continue", "reverse-continue", "delete",
		"watch out[40]", "continue", "reverse-continue", "print out[40]", "reverse-continue", "who out[63]", "delete", "continue",
	}, dispatching(t, "plain", "sums", "3"))
	same(t, "changes", matches(`(\S+ changed from .*|changes .*)`, output), []string{
		"sum changed from 0 to 2 on line 13", "sum changed from 2 to 5 on line 13", "changes sum from 2 to 5", "changes sum from 0 to 2",
		"out[40] changed from -1 to 347 on line 22", "changes out[40] from -1 to 347",
	})
	same(t, "stops", itemStops(output)[3:], places(t, "add", 2, "add", 2, "end", 40, "store", 40, "first", 0, "store", 63))
	contains(t, output, "out[40] = -1\n", "device: 267 483\n")
}

func TestGoingBackAfterMillionsOfLines(t *testing.T) {
	output := debugKernel(t, pocl, []string{
		"tbreak " + inKernel(t, "spun"), "run", "reverse-next 3", "print turns", "break " + inKernel(t, "turn") + " if turns == 7", "reverse-continue", "print turns",
	}, dispatching(t, "plain", "spin", "500000"))
	same(t, "turns", matches(`turns = (\d+)\n`, output), []string{"499999", "7"})
}

func TestRunningToNumbersThatAreNotFinite(t *testing.T) {
	output := debugKernel(t, pocl, []string{"tbreak ratios", "run", "nan", "print gap", "nan", "nan", "reverse-nan"}, dispatching(t, "plain", "ratios", "0"))
	same(t, "stops", itemStops(output)[1:], places(t, "ratio", 40, "product", 40, "root", 51, "product", 40))
	contains(t, output, "stores inf to ratio", "gap = 0\n", "stores inf to out[40]", "stores nan to root")
}

func TestHitCountsAndTheNthDispatch(t *testing.T) {
	output := debugKernel(t, pocl, []string{
		"break running", "ignore 1 1", "break " + inKernel(t, "count") + " if $dispatch == 4 && i == 35", "run", "print out[5]", "delete 1", "continue", "print out[64]",
		"info printf", "info breakpoints", "continue",
	}, dispatching(t, "plain", "running", "0", "5"))
	contains(t, output, "replay of dispatch 2 of running", "out[5] = 4\n", "replay of dispatch 4 of running", "out[64] = 223\nitem 3\nitem 19\nitem 35\nBreakpoint 2", "hit 1 time", "device: 134 314\n")
}

func TestGroupsThatCommunicateRunInOrder(t *testing.T) {
	output := debugKernel(t, pocl, []string{"break " + inKernel(t, "ticket") + " if ticket == 35", "run", "workitem 2", "print ticket", "lanes /a ticket"}, dispatching(t, "plain", "tickets", "0"))
	same(t, "stops", itemStops(output), places(t, "ticket", 35, "ticket", 2))
	contains(t, output, "ticket = 2\n", "56:\t56\t57\t58\t59\t60\t61\t62\t63\n")
}

// Earlier groups are put off where the kernel cannot tell, and must be made up for where the user can.
func TestAtomicsShowTheEarlierGroups(t *testing.T) {
	for kernel, c := range map[string]struct {
		line     string
		commands []string
		want     []string
	}{
		"tally":    {"tally", []string{"print place", "print out[15]", "next", "print out[15]"}, []string{"15", "92", "155"}},
		"unheeded": {"unheeded", []string{"print ignored"}, []string{"62"}},
		"queues":   {"queued", []string{"print out[0]", "print out[47]", "workitem 16", "next", "print out[16]"}, []string{"15", "94", "47"}},
	} {
		commands := append([]string{"tbreak " + inKernel(t, c.line) + " if get_global_id(0) == 63", "run"}, c.commands...)
		same(t, kernel, matches(`(?m)^\S+ = (\d+)$`, debugKernel(t, pocl, commands, dispatching(t, "plain", kernel, "0"))), c.want)
	}
}

func TestTheReplaysResultHasTheOrderOfItsSteps(t *testing.T) {
	after := filepath.Join(t.TempDir(), "after.csv")
	debugKernel(t, pocl, []string{"tbreak queues", "run", "dump " + after + " out after as int 16"}, dispatching(t, "plain", "queues", "0"))
	rows, err := os.ReadFile(after)
	must(t, err)
	same(t, "each group's first ticket", matches(`(?m)^(\d+)`, string(rows)), []string{"15", "47", "79", "111", "127"})
}

func TestAMacroSeesWhatEarlierGroupsWrote(t *testing.T) {
	target := dispatching(t, "plain", "sums", "3")
	same(t, "stops", itemStops(debugKernel(t, pocl, []string{"break " + inKernel(t, "store") + " if i == 40 && EARLIEST == 107", "run"}, target)), places(t, "store", 40))
	contains(t, debugKernel(t, pocl, []string{"tbreak " + inKernel(t, "store"), "run", "lanes /a EARLIEST"}, target), "56:\t107\t")
}

func TestSteppingIntoAnEnqueueAndOut(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		enqueue, after := mark(t, "dispatches.c", "enqueue"), mark(t, "dispatches.c", "enqueued")
		output := debugKernel(t, runtime, []string{
			"break " + enqueue, "run", "step", "next", "workitem 6 5", "print 10 * y + x", "finish", "continue", "step", "next 3", "continue",
		}, dispatching(t, "square", "plane", "0", "2"))
		first, pixel := inKernel(t, "plane"), inKernel(t, "pixel")
		same(t, "stops", stops(output), []string{enqueue, first, pixel, pixel, enqueue, enqueue, first, pixel, inKernel(t, "plane-end"), after})
		contains(t, output, "work-item (6, 5) [group (1, 2), local (2, 1)]", "10 * y + x = 56\n", "device: 33 77\n")
	})
}

func TestAKernelThatWaitsForItsProgramStopsLater(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		output := debugKernel(t, runtime, []string{"break sums", "run", "backtrace", "print n", "continue"}, dispatching(t, "gated", "sums", "3"))
		same(t, "frames", sourceFrames(output)[:2], []string{"sums " + inKernel(t, "first"), "gated " + mark(t, "dispatches.c", "gated")})
		contains(t, output, "has run on", "n = 3\n", "device: 267 483\n", "exited with code 0")
	})
}

func TestAHostStopDuringTheSearchIsToldAfterTheKernels(t *testing.T) {
	commands := []string{"tbreak " + inKernel(t, "add") + " if k == 99999", "break exit", "run", "continue"}
	_, afterKernel, _ := strings.Cut(debugKernel(t, pocl, commands, dispatching(t, "gated", "sums", "100000")), "Breakpoint 1, sums")
	contains(t, afterKernel, "Breakpoint 2, ")
}

func TestAKernelThatCrashesItsProgramStopsFirst(t *testing.T) {
	output := debugWith(t, pocl, []string{"tbreak " + inKernel(t, "wild"), "run", "print out + far", "info dispatch", "continue"}, dispatching(t, "plain", "wild", "3")...).Stdout
	_, afterStop, _ := strings.Cut(output, "out of bounds")
	contains(t, afterStop, "unverified", "Crashed with SIGSEGV")
}

func TestTheDriversChoiceOfGroupIsFound(t *testing.T) {
	output := debugKernel(t, pocl, []string{"break " + inKernel(t, "mirrored") + " if get_global_id(0) == 63", "run", "print other", "info dispatch", "continue"}, dispatching(t, "unsized", "mirror", "0"))
	same(t, "the last element", matches(`other = (\d+)\n`, output), matches(`device: \d+ (\d+)\n`, output))
}

func TestKernelBreakpointsThatCannotStopSayWhy(t *testing.T) {
	dir := t.TempDir()
	stale := write(t, filepath.Join(dir, "stale.cl"), "kernel void sums(void) {\n  int a = 1;\n}\n", 0o644)
	d := debugWith(t, pocl, []string{"break absent.cl:3", "break " + inKernel(t, "fill"), "break " + stale + ":2", "break nothing", "run"}, dispatching(t, "plain", "sums", "3")...)
	contains(t, d.Stderr, "there is no file absent.cl", "no kernel that has run has code on line", "built from stale.cl as it is on disk", "function nothing, nor has a kernel")
	contains(t, d.Stdout, "device: 267 483\n")

	d = debugWith(t, pocl.with("CLSCOPE_CLANG=/nowhere"), []string{"break " + inKernel(t, "add"), "run"}, dispatching(t, "plain", "sums", "3")...)
	contains(t, d.Stderr+d.Stdout, "install the package clang", "device: 267 483\n")

	assembly := write(t, filepath.Join(dir, "assembly.cl"), "kernel void k(global int *a, global int *b, local int *c, int n) {\n  __asm__ volatile(\"nop\");\n}\n", 0o644)
	d = debugWith(t, pocl, []string{"break k", "run"}, "--", debuggee(t, "dispatches.c", plainBuild), "plain", assembly, "k", "0")
	contains(t, d.Stderr+d.Stdout, "kernel k cannot be debugged", "inline assembly (assembly.cl:2)", "device: -1 -1\n", "exited with code 0")
}

// The capture of a dispatch shows as a change in the folder of the session that holds it meanwhile.
func TestOnlyDispatchesThatCanStopAreCaptured(t *testing.T) {
	for condition, captured := range map[string]bool{inKernel(t, "fill"): false, inKernel(t, "add") + " if $dispatch > 2": false, inKernel(t, "add") + " if sum < 0": true} {
		dir := newSession(t)
		r := talkTo(t, pocl, slices.Concat([]string{clscope, "debug", "-o", string(dir)}, dispatching(t, "plain", "sums", "3", "2"))...)
		changed := func(commands, awaited string) int64 {
			_, err := fmt.Fprintln(r.input, commands)
			for line := ""; err == nil && !strings.Contains(line, awaited); {
				line, err = r.output.ReadString('\n')
			}
			must(t, err)
			info, err := os.Stat(dir.Path("captures"))
			must(t, err)
			return info.ModTime().UnixNano()
		}
		before := changed(fmt.Sprintf("break %s\ntbreak run\nbreak report\nrun", condition), "Breakpoint 2, ")
		equal(t, condition, changed("continue", "Breakpoint 3, ") != before, captured)
		must(t, r.input.Close())
		r.wait()
	}
}

func TestKernelsInScriptsAndGeneratedOnes(t *testing.T) {
	dir := t.TempDir()
	script := write(t, filepath.Join(dir, "script.py"), `import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()))
values = pyopencl.array.to_device(queue, numpy.arange(100, dtype=numpy.int32))
pyopencl.Program(queue.context, """
    kernel void triple(global int *a) {
        int old = a[get_global_id(0)];
        a[get_global_id(0)] = 3 * old;
    }""").build().triple(queue, (100,), (10,), values.data)
print((values + values).get()[99])
`, 0o644)
	target := []string{"-w", dir, "--", "/usr/bin/python3", script}
	first := debugKernel(t, pocl, []string{"break " + script + ":7 if old == 42", "run", "delete", "nextdispatch", "until", "continue"}, target)
	found := itemStops(first)
	if same(t, "the script's stop", found[:1], []string{"script.py:7 42"}); !strings.HasPrefix(found[2], "axpbyz.generated.cl:") {
		t.Fatalf("the generated kernel is at %s", found[2])
	}
	// By now the program loads binaries from its cache.
	place, _, _ := strings.Cut(found[2], " ")
	second := debugKernel(t, pocl, []string{"tbreak " + place, "run", "print ((int *)x__base)[99]", "continue"}, target)
	contains(t, second, place, "[99] = 297\n", "594\n")
}

func TestEditingAKernelReplaysTheSameCapture(t *testing.T) {
	dir := t.TempDir()
	edit := func(name string, oldAndNew ...string) string {
		text, err := os.ReadFile(testbed.Root("testdata", "debug", name))
		must(t, err)
		return write(t, filepath.Join(dir, name), "\ufeff"+strings.NewReplacer(append(oldAndNew, "\n", "\r\n")...).Replace(string(text)), 0o644)
	}
	edit("kernels.h")
	r := talkTo(t, pocl, "sh", "-c", `exec "$@" 2>&1`, "sh", clscope, "debug", "-o", string(newSession(t)), "--", debuggee(t, "dispatches.c", plainBuild), "plain", edit("kernels.cl"), "sums", "3")
	ask := func(commands string) (answer string) {
		_, err := fmt.Fprintln(r.input, commands+"\nprint 7777")
		for line := ""; err == nil && !strings.Contains(line, "7777") && !strings.Contains(line, "not running"); answer += line {
			line, err = r.output.ReadString('\n')
		}
		must(t, err)
		return answer
	}
	ask("break " + inKernel(t, "store") + " if i == 27\nrun")
	edit("kernels.cl", "result -= 1", "result -= 5")
	contains(t, ask("rerun\nprint result"), "out: 32 of 65 elements changed; [1] from 111 to 107", "result = 263\n", "before it was edited")
	edit("kernels.h", "BIAS 100", "BIAS 200")
	contains(t, ask("rerun\nprint result"), "out: 64 of 65 elements changed", "result = 363\n")
	edit("kernels.cl", "result -= 1", "resul -= 1")
	contains(t, ask("rerun\nprint result"), inKernel(t, "odd")+":9: error: use of undeclared identifier", "result = 363\n")
	contains(t, ask("continue"), "device: 267 483\n")
}

func TestBuffersAndCapturesAreWrittenToFiles(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		dir := t.TempDir()
		file := func(name string) string { return filepath.Join(dir, name) }
		debugKernel(t, runtime, []string{
			"tbreak " + inKernel(t, "pixel") + " if y == 2", "break report", "run", "dump " + file("now.csv") + " out as int 8", "dump " + file("after.npy") + " out after",
			"dump " + file("difference.npy") + " out difference", "dump " + file("before.raw") + " out before", "dump " + file("saved") + " capture", "continue",
			"dump " + file("host.npy") + " job->out as int",
		}, dispatching(t, "square", "plane", "0"))
		debugKernel(t, runtime, []string{
			"tbreak paint", "break " + mark(t, "dispatches.c", "painted"), "run", "dump " + file("device.png") + " to device", "continue", "dump " + file("image.npy") + " images[1]",
		}, dispatching(t, "images", "paint", "0"))
		check := run(t, nil, "/usr/bin/python3", "-c", `import numpy, os, sys
os.chdir(sys.argv[1])
plane = [10 * y + x for y in range(8) for x in range(8)] + [-1]
print(list(numpy.load("after.npy").flat) == plane, list(numpy.load("host.npy").flat) == plane, not numpy.load("difference.npy").any(),
      list(numpy.fromfile("before.raw", "<i4")) == [-1] * 65, list(numpy.loadtxt("now.csv", delimiter=",", max_rows=8).flat) == plane[:16] + [-1] * 48,
      list(numpy.load("image.npy")[1, 2] * 255) == [255, 0, 10, 255])`, dir)
		equal(t, check.Stderr, check.Stdout, "True True True True True True\n")
		picture, err := os.Open(file("device.png"))
		must(t, err)
		defer picture.Close()
		decoded, err := png.Decode(picture)
		must(t, err)
		equal(t, "a pixel", color.RGBAModel.Convert(decoded.At(2, 1)), color.Color(color.RGBA{255, 0, 10, 255}))

		stored := run(t, environment{"OCL_ICD_VENDORS=" + dir}, slices.Concat([]string{clscope, "debug", "--batch"}, withCommands([]string{
			"break " + inKernel(t, "pixel") + " if x == 7 && y == 7", "run", "print out[0]@3", "continue", "reverse-continue", "info dispatch",
		}), []string{file("saved")})...).Stdout
		same(t, "stops", stops(stored), []string{inKernel(t, "pixel"), inKernel(t, "plane-end"), inKernel(t, "pixel")})
		contains(t, stored, "out[0]@3 = {0, 1, 2}\n", "end of the dispatch", "device: match")
	})
}

// Buffers of this size go into room that was made for them beforehand.
func TestTheLastWorkItemOfAMillion(t *testing.T) {
	dir := t.TempDir()
	program, saved := filepath.Join(dir, "kernels"), filepath.Join(dir, "saved.capture")
	must(t, testbed.Compile(program, "bench/workloads/kernels.c", "-lOpenCL"))
	output := debugKernel(t, pocl, []string{
		"break histogram if get_global_id(0) == 1048575", "run", "print bins[7]", "next 5", "print counts[7]", "info dispatch", "dump " + saved + " capture", "continue",
	}, []string{"--", program, testbed.Root("bench", "workloads", "kernels.cl"), "histogram", "1", "1048576"})
	var counts [2]int // in the earlier groups, and in the last
	for i, seed := 0, uint32(1); i < 1<<20; i++ {
		if seed = seed*1664525 + 1013904223; seed>>24 == 7 {
			counts[i/(1<<20-256)]++
		}
	}
	contains(t, output, "work-item 1048575 ", fmt.Sprintf("bins[7] = %d\n", counts[0]), fmt.Sprintf("counts[7] = %d\n", counts[1]), "exited with code 0")
	contains(t, run(t, nil, clscope, "debug", "--batch", "-ex", "break histogram", "-ex", "run", "-ex", "info dispatch", saved).Stdout, "device: match")
}

func TestPausingAKernelThatDoesNotEnd(t *testing.T) {
	r := talkTo(t, pocl, slices.Concat([]string{clscope, "debug", "-o", string(newSession(t)), "--batch"},
		withCommands([]string{"tbreak " + inKernel(t, "while"), "break " + inKernel(t, "spun"), "run", "continue", "print turns > 0"}), dispatching(t, "plain", "spin", "-1"))...)
	var output strings.Builder
	for !strings.Contains(output.String(), "turns > 0 =") {
		line, err := r.output.ReadString('\n')
		must(t, err)
		if output.WriteString(line); strings.HasPrefix(line, "Values come") {
			time.Sleep(200 * time.Millisecond)
			must(t, r.Process.Signal(os.Interrupt))
		}
	}
	contains(t, output.String(), "Paused, spin at", "turns > 0 = 1\n")
	equal(t, "exit", r.wait(), 0)
}

func TestAMissingCaptureIsRefusedBeforeThePrompt(t *testing.T) {
	refused := run(t, nil, clscope, "debug", filepath.Join(t.TempDir(), "7-blur.capture"))
	equal(t, "exit", refused.Code, 125)
	contains(t, refused.Stderr, "Cannot open the capture")
}
