package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"clscope/app"
	"clscope/internal/testbed"
	"clscope/profiler/trace"
	"clscope/session"
)

func TestWhatWasWaitedForSurvivesSIGKILL(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		for _, way := range []string{"finish", "event", "read", "poll", "callback", "other-queue"} {
			t.Run(way, func(t *testing.T) {
				p := profileWith(t, runtime, nil, program(t, "endings"), "wait_and_die", way, "kill")
				equal(t, "exit", p.Code, 137)
				equal(t, "dispatches", p.kernel("bump").Calls, 10)
				// Rusticl lets nobody ask about an event until its callback has returned.
				if lost := pending(t, p.dir); lost > 1 || (lost == 1 && (way != "callback" || runtime[0] != rusticl[0])) {
					t.Errorf("%d commands were not seen to end", lost)
				}
			})
		}
	})
}

func TestEndings(t *testing.T) {
	for end, want := range map[string]struct {
		code int
		json string
	}{
		"return": {0, `"code": 0,`}, "_exit": {7, `"code": 7,`}, "abort": {134, `"signal": "SIGABRT"`}, "kill": {137, `"signal": "SIGKILL"`},
	} {
		p := profileWith(t, pocl, nil, program(t, "endings"), "wait_and_die", "finish", end)
		equal(t, end, p.Code, want.code)
		equal(t, "timed after "+end, p.kernel("bump").Timed, 10)
		contains(t, run(t, nil, clscope, "report", "--json", string(p.dir)).Stdout, want.json)
	}
}

func TestCallsFromExitHandlers(t *testing.T) {
	equal(t, "timed", profile(t, staged(t, ""), program(t, "endings"), "exit_handler").kernel("bump").Timed, 10)
}

func TestProgramThatNeverWaitsDoesNotPileUpEvents(t *testing.T) {
	run(t, pocl, program(t, "endings"), "many", "1") // compiles the kernel into PoCL's cache
	p := profile(t, pocl, program(t, "endings"), "never_waits")
	if k := p.kernel("bump"); k.Calls != 4001 || k.Timed < 2000 || k.Timed == k.Calls {
		t.Errorf("%+v", k)
	}
	contains(t, p.notices(), "did not wait for")
}

func TestCallInFlightIsMarked(t *testing.T) {
	r := start(t, pocl, nil, program(t, "endings"), "hang")
	r.expect(t, "hanging")
	var live report
	eventually(t, "the call", func() bool {
		live = readReport(t, r.dir)
		return len(live.InFlight) == 1
	})
	equal(t, "running", live.Running, true)
	must(t, syscall.Kill(int(live.Processes[0].PID), syscall.SIGKILL))
	equal(t, "exit", r.wait(), 137)
	after := readReport(t, r.dir)
	equal(t, "timed", after.kernel("bump").Timed, 10)
	contains(t, after.notices(), "in flight: clWaitForEvents")
	tr := index(t, r.dir)
	contains(t, detailLines(tr, trace.CallID(tr.CallCount()-1).Event()), "clWaitForEvents", "In flight", "num_events = 1")
}

func TestCrashInABuildKeepsSourceAndOptions(t *testing.T) {
	p := profileWith(t, staged(t, "crash-in-build"), nil, program(t, "processes"), "simple")
	equal(t, "exit", p.Code, 139)
	contains(t, p.Stderr, "SIGSEGV", "in flight: clBuildProgram")
	tr := index(t, p.dir)
	source := app.ProgramSource(tr, tr.Programs[0], "")
	contains(t, source.Text+source.Builds, "kernel void bump", "did not return", "-DFIXTURE")
}

func TestSignalsReachTheProgram(t *testing.T) {
	r := start(t, pocl, nil, program(t, "endings"), "rounds")
	r.expect(t, "ready")
	r.round(t)
	must(t, r.Process.Signal(syscall.SIGTERM))
	equal(t, "exit", r.wait(), 143)
	after := readReport(t, r.dir)
	equal(t, "signal", *after.Exit.Signal, "SIGTERM")
	equal(t, "timed", after.kernel("bump").Timed, 10)
}

func TestProgramOutlivesClscope(t *testing.T) {
	r := start(t, pocl, nil, program(t, "endings"), "rounds")
	r.expect(t, "ready")
	r.round(t)
	must(t, r.Process.Kill())
	r.wait()
	r.round(t)
	equal(t, "live", r.dir.IsLive(), true)
	must(t, r.input.Close())
	r.expect(t, "result 20")
	eventually(t, "the program's end", func() bool { return !r.dir.IsLive() })
	after := readReport(t, r.dir)
	equal(t, "timed", after.kernel("bump").Timed, 20)
	contains(t, after.notices(), "clscope was killed")
}

func expectRecordingStopped(t *testing.T, result testbed.Result, dir session.Dir, cause string) {
	t.Helper()
	equal(t, "exit", result.Code, 0)
	equal(t, "output", result.Stdout, "result 1000000\n")
	contains(t, result.Stderr, "Recording stopped", cause)
	after := readReport(t, dir)
	if calls := after.calls("clSetKernelArg"); calls < 1000 || calls > 1000000 || after.Exit == nil || after.kernel("bump").Timed != 1 {
		t.Errorf("%+v", after)
	}
	contains(t, after.notices(), cause)
}

func TestFileSizeLimitStopsOnlyTheRecording(t *testing.T) {
	dir := newSession(t)
	result := run(t, pocl, clscope, "profile", "-o", string(dir), "--", "prlimit", "--fsize=4000000", program(t, "endings"), "many", "1000000")
	expectRecordingStopped(t, result, dir, "file too large")
}

func TestFullDiskStopsOnlyTheRecording(t *testing.T) {
	if run(t, nil, "unshare", "-rm", "true").Code != 0 {
		t.Skip("this machine allows no mount namespace, in which a small disk could be made")
	}
	disk, dir := t.TempDir(), newSession(t)
	const script = `mount -t tmpfs -o size=3m none "$1" && "$3" profile -o "$1/s" -- "$4" many 1000000 && cp -r "$1/s" "$2"`
	result := run(t, pocl, "unshare", "-rm", "sh", "-c", script, "sh", disk, string(dir), clscope, program(t, "endings"))
	expectRecordingStopped(t, result, dir, "no space left")
}

func TestDamagedSessionsGiveWhatIsReadable(t *testing.T) {
	whole := profile(t, pocl, program(t, "endings"), "many", "100000")
	names, err := whole.dir.Streams()
	must(t, err)
	overwrite := func(offset int64, size int) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			copy(data[offset:], make([]byte, size))
			return errors.Join(err, os.WriteFile(path, data, 0o600))
		}
	}
	stream := filepath.Join(session.StreamsDir, names[0])
	for name, c := range map[string]struct {
		file        string
		damage      func(path string) error
		notice      string
		least, most int64
	}{
		"cut":            {stream, func(path string) error { return os.Truncate(path, 900_001) }, "cut short", 45_000, 55_000},
		"hole":           {stream, overwrite(30_000, 100), "unreadable", 90_000, 99_999},
		"chunk's header": {stream, overwrite(8192, 16), "unreadable", 90_000, 99_999},
		"file's header":  {stream, overwrite(0, 64), "header", 0, 0},
		"missing":        {stream, os.Remove, "is missing", 0, 0},
		"manifest":       {session.ManifestFile, overwrite(5, 20), "description cannot be read", 100_002, 100_002},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newSession(t)
			must(t, os.CopyFS(string(dir), os.DirFS(string(whole.dir))))
			must(t, c.damage(dir.Path(c.file)))
			r := readReport(t, dir)
			contains(t, r.notices(), c.notice, dir.Path(c.file))
			if calls := r.calls("clSetKernelArg"); calls < c.least || calls > c.most {
				t.Errorf("%d calls", calls)
			}
		})
	}
}

func TestNewerSessionIsRefused(t *testing.T) {
	dir := profile(t, pocl, program(t, "processes"), "simple").dir
	write(t, dir.Path(session.ManifestFile), fmt.Sprintf(`{"version": %d, "exit": "changed"}`, session.Version+1), 0o600)
	result := run(t, nil, clscope, "report", string(dir))
	equal(t, "exit", result.Code, 125)
	contains(t, result.Stderr, "newer than this clscope", "Upgrade")
}
