package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"clscope/app"
	"clscope/app/project"
	"clscope/session"
)

// brief spells findings as in "race out 4 (1, 0, 0) x63".
func brief(findings []session.Finding) string {
	var texts []string
	for _, f := range findings {
		texts = append(texts, fmt.Sprintf("%s %s %d %v x%d", f.Kind, f.Name, f.Line, f.WorkItem, f.Count))
	}
	return strings.Join(texts, "; ")
}

func kindsOf(findings []session.Finding) (kinds []string) {
	for _, f := range findings {
		kinds = append(kinds, f.Kind)
	}
	slices.Sort(kinds)
	return kinds
}

// Each line has one fault, which leaves the device unharmed.
const faultOfEachKind = `local int shared[8]; shared[get_local_id(0)] = i;
out[i] = shared[7 - get_local_id(0)] < 0;
int unset; if (i < 9) unset = 1; if (unset == 12345) out[i] = 0;
out[i] += in[i + 1] & 0;
out[i] += (100 / (uint)in[i]) & 0;
if (i < 60) out[i] += *(global int *)((global char *)(in + i) + 1) & 0;
#ifdef __CLSCOPE__
if (i % 8 < 4) barrier(CLK_LOCAL_MEM_FENCE);
#endif`

func TestChoosingChecks(t *testing.T) {
	t.Parallel()
	words := smallKernel(t, faultOfEachKind)
	const all = "[barrier-divergence division-by-zero misaligned out-of-bounds race uninitialized]"
	for list, want := range map[string]string{
		"": all, "barriers,uninitialized,races,bounds": all, "bounds": "[out-of-bounds]", "races": "[race]", "barriers": "[barrier-divergence]",
		"division,access": "[division-by-zero misaligned]", "lines": "[]",
	} {
		checked := check(t, pocl, append([]string{"--checks=" + list}, words...)...)
		equal(t, "the kinds with "+list, fmt.Sprint(kindsOf(checked.Findings)), want)
		equal(t, "the exit code with "+list, checked.Code, min(len(checked.Findings), 1))
		equal(t, "a line profile with "+list, checked.LineProfile != nil, list == "" || list == "lines")
	}
}

func TestRaceNamesBothAccessesAndExplainsTheVerdict(t *testing.T) {
	t.Parallel()
	words := kernelFile(t, "local int shared[8];\nshared[get_local_id(0)] = i + 1;\n"+onDevice+"out[i] = shared[7 - get_local_id(0)] + ON_DEVICE;", "", 64, 8, 256, 3)
	checked := check(t, pocl, words...).expect(t, 1, "map[order-dependent:3]")
	equal(t, "the findings", len(checked.Findings), 1)
	f := checked.Findings[0]
	equal(t, "the lines", fmt.Sprint(f.Kind, f.Line, f.Other.Line, f.Path == words[3], f.Compiled), "race4 10 true program.cl:4")
	contains(t, checked.Stderr, words[3]+":4: error: data race on shared[", words[3]+":10: note: the other access is here",
		"    4 | shared[get_local_id(0)] = i + 1;\n")
	equal(t, "from the capture", brief(check(t, nil, checked.dir.Path(f.Capture)).Findings), fmt.Sprintf("race shared 4 %v x%d", f.WorkItem, f.Count/3))

	must(t, os.Rename(words[3], words[3]+".gone"))
	contains(t, app.PlaceSource(checked.dir, f.Place).Text, "local int shared[8];")
	must(t, os.Rename(words[3]+".gone", words[3]))

	bounds := check(t, pocl, append([]string{"--checks", "bounds"}, words...)...).expect(t, 0, "map[order-dependent:3]")
	contains(t, bounds.Stderr, "the race at "+words[3]+":4 can explain that", "without --checks")
}

func TestWhatEarlierCommandsWroteIsFollowed(t *testing.T) {
	t.Parallel()
	const rest = "uninitialized a 3 [40 0 0] x24"
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		for how, want := range map[string]string{
			"64 plainly": "", "40 plainly": rest, "64 copied": "", "40 copied": rest, "40 written_before": "", "40 written_after": rest, "40 gated": "",
		} {
			checked := check(t, runtime, scenario(t, strings.Fields("stages "+how)...)...)
			equal(t, how, brief(checked.Findings), want)
			if want != "" && how == "40 plainly" {
				equal(t, "from the capture", brief(check(t, nil, checked.dir.Path(checked.Findings[0].Capture)).Findings), want)
			}
		}
	})
	unseen := check(t, pocl, append([]string{"--kernel", "pass"}, scenario(t, "stages", "64", "plainly")...)...)
	equal(t, "after a kernel that was not replayed", brief(unseen.Findings), "")
}

func TestMappedBuffers(t *testing.T) {
	t.Parallel()
	for how, want := range map[string]string{
		"a write after": "mapped-buffer a 3 [40 0 0] x8", "b read after": "mapped-buffer b 3 [40 0 0] x8",
		"a read after": "", "b write before": "", "a write elsewhere": "",
	} {
		checked := check(t, pocl, append([]string{"--checks", "bounds"}, scenario(t, strings.Fields("mapped "+how)...)...)...)
		equal(t, how, brief(checked.Findings), want)
	}
}

func TestReleasedBuffers(t *testing.T) {
	t.Parallel()
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		equal(t, "the findings", brief(check(t, runtime, scenario(t, "released")...).Findings), "released-buffer a 3 [0 0 0] x1")
	})
	equal(t, "with a sub-buffer", brief(check(t, pocl, scenario(t, "released", "parent")...).expect(t, 0, "map[match:1]").Findings), "")
}

func TestFindingsNameTheUsersFiles(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	const own = "kernel void k(global int *out, global const int *in) {\r\n  out[get_global_id(0)] = (in[64] + far(in)) & 0;\r\n}\r\n"
	write(t, filepath.Join(folder, "far.h"), "\nint far(global const int *p) { return p[-1]; }\n", 0o644)
	write(t, filepath.Join(folder, "own.cl"), own, 0o644)
	for _, preamble := range []string{"\n\n", "#line 1\n", "#line 50 \"generated\"\n"} {
		whole := write(t, filepath.Join(t.TempDir(), "whole.txt"), "#include \"far.h\"\n"+preamble+own, 0o644)
		checked := check(t, pocl, append([]string{"-w", folder}, scenario(t, "file", whole, "-I"+folder, "64", "8", "256", "1")...)...)
		var places []string
		for _, f := range checked.Findings {
			places = append(places, f.Position.String())
			contains(t, strings.Split(app.PlaceSource(checked.dir, f.Place).Text, "\n")[f.Line-1], map[bool]string{true: "in[64]", false: "p[-1]"}[f.File == "own.cl"])
		}
		equal(t, "after "+preamble, fmt.Sprint(places), "["+folder+"/far.h:2 own.cl:2]")
	}
}

func TestProjectSuppressesFindings(t *testing.T) {
	t.Parallel()
	words := smallKernel(t, "out[i] = in[i + 1] & 0;\nout[i] += in[i - 1] & 0;")
	p, err := project.Create(filepath.Join(t.TempDir(), "p.clscope"), project.Settings{Executable: words[1], Arguments: words[2:], Wavefront: 4})
	must(t, err)
	for left := 2; left > 0; left-- {
		checked := check(t, pocl, p.Path).expect(t, 1, "map[match:1]")
		equal(t, "findings and suppressed ones", fmt.Sprint(len(checked.Findings), len(checked.Suppressed)), fmt.Sprint(left, 2-left))
		must(t, app.Suppress(p, checked.Findings[0], "the value is not used"))
	}
	checked := check(t, pocl, p.Path).expect(t, 0, "map[match:1]")
	contains(t, checked.Stderr, "No findings, and 2 that the project suppresses.")
	equal(t, "the captures kept", len(checked.captures(t)), 0)
	equal(t, "the project's wavefront", checked.LineProfile.Wavefront, 4)
}

func TestCrashWithAKernelInFlightLeadsToTheChecks(t *testing.T) {
	t.Parallel()
	words := smallKernel(t, "out[i == 9 ? 1L << 44 : i] = 1;")
	const lead = "clscope check -- "
	contains(t, run(t, pocl, append([]string{clscope, "profile", "-o", string(newSession(t))}, words...)...).Stderr, "Kernel k had not been seen to end", lead+words[1]+" file")
	equal(t, "the lead in a check", strings.Contains(check(t, pocl, words...).Stderr, lead), false)
}

func TestLineProfileHasTheDevicesTimes(t *testing.T) {
	t.Parallel()
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		checked := check(t, runtime, append([]string{"--wavefront", "8"}, scenario(t, "threads")...)...)
		var total int64
		commands := map[uint32]bool{}
		for _, d := range checked.LineProfile.Dispatches {
			total, commands[*d.Command] = total+d.DeviceTime, true
			if d.DeviceTime > 0 {
				equal(t, "the bandwidth", d.BytesPerSecond, 2*64*4*1e9/float64(d.DeviceTime))
			}
		}
		equal(t, "the commands", len(commands), 200)
		equal(t, "their time", total, checked.kernel("bump").Total)
	})
}

func TestLineProfileCountsPixels(t *testing.T) {
	t.Parallel()
	d := check(t, pocl, scenario(t, "images")...).LineProfile.Dispatches[0]
	equal(t, "work-items and bytes, for 5 x 3 pixels of 4", fmt.Sprint(d.Executions, d.Read.Image, d.Written.Image), "15 60 60")
}

func TestLineProfileIsReported(t *testing.T) {
	t.Parallel()
	words := kernelFile(t, "if (i % 2)\n  out[i] = in[2 * i] + 1;", "", 64, 32, 512, 2)
	dir := string(check(t, pocl, words...).expect(t, 0, "map[match:2]").dir)
	for _, command := range []string{"report", "lines"} {
		text := strings.Join(strings.Fields(run(t, nil, clscope, command, dir).Stdout), " ")
		contains(t, text, "Modelled from the source for wavefronts of 32", words[3]+":4 ████████ 64 128 64 64 512 50.0 33.3 out[i] = in[2 * i] + 1;")
	}
	contains(t, run(t, nil, clscope, "lines", string(profile(t, pocl, words[1:]...).dir)).Stderr, "has no line profile")
}
