// Package tests runs the built programs, as users do, on real OpenCL runtimes. `make test` builds them first.
package tests

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"clscope/internal/testbed"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/session"
)

// patience bounds every wait, so that a hang fails its own test.
const patience = time.Minute

var (
	scratch string
	clscope = testbed.Root("bin", "clscope")
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "clscope-tests-"); err == nil {
		err = testbed.Isolate(scratch)
	}
	if err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

// environment is a list of NAME=VALUE.
type environment []string

var (
	pocl    = environment{"OCL_ICD_VENDORS=pocl.icd"}
	rusticl = environment{"OCL_ICD_VENDORS=rusticl.icd", "RUSTICL_ENABLE=llvmpipe"}
)

func (e environment) with(more ...string) environment { return slices.Concat(e, more) }

// onEachRuntime runs a test on PoCL, Rusticl, and the .icd files in CLSCOPE_TEST_DRIVERS.
func onEachRuntime(t *testing.T, test func(t *testing.T, runtime environment)) {
	t.Helper()
	runtimes := map[string]environment{"pocl": pocl, "rusticl": rusticl}
	for _, file := range filepath.SplitList(os.Getenv("CLSCOPE_TEST_DRIVERS")) {
		runtimes["extra-"+filepath.Base(file)] = environment{"OCL_ICD_VENDORS=" + file}
	}
	for name, runtime := range runtimes {
		t.Run(name, func(t *testing.T) { test(t, runtime) })
	}
}

var compiled sync.Map

// compile builds a file of testdata once, under a name that tells its variants apart.
func compile(t *testing.T, name, source string, flags ...string) string {
	t.Helper()
	return compileWith(t, "cc", name, source+".c", flags...)
}

func compileWith(t *testing.T, compiler, name, source string, flags ...string) string {
	t.Helper()
	path := filepath.Join(scratch, name)
	build, _ := compiled.LoadOrStore(name, sync.OnceValue(func() error {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return testbed.CompileWith(compiler, path, "testdata/"+source, flags...)
	}))
	must(t, build.(func() error)())
	return path
}

func program(t *testing.T, name string) string {
	t.Helper()
	return compile(t, name, name, "-lOpenCL")
}

func library(t *testing.T, name, source string, flags ...string) string {
	t.Helper()
	return compile(t, name, source, append(flags, "-shared", "-fPIC")...)
}

func testDriver(t *testing.T, letter string) string {
	t.Helper()
	return library(t, "libtest"+letter+".so", "driver", `-DLETTER="`+letter+`"`)
}

func staged(t *testing.T, stage string) environment {
	t.Helper()
	return environment{"OCL_ICD_VENDORS=" + testDriver(t, "A"), "TEST_DRIVER_STAGE=" + stage}
}

// vendors returns an environment with these drivers installed.
func vendors(t *testing.T, libraries map[string]string) environment {
	t.Helper()
	dir := t.TempDir()
	for name, path := range libraries {
		write(t, filepath.Join(dir, name+".icd"), path+"\n", 0o644)
	}
	return environment{"OCL_ICD_VENDORS=" + dir}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string, mode os.FileMode) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), mode))
	return path
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	if missing := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return strings.Contains(text, part) }); len(missing) > 0 {
		t.Errorf("no %q in:\n%s", missing, text)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func command(t *testing.T, env environment, words ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c := exec.CommandContext(ctx, words[0], words[1:]...)
	c.Env, c.Dir, c.WaitDelay = append(os.Environ(), env...), scratch, time.Second
	return c
}

func run(t *testing.T, env environment, words ...string) testbed.Result {
	t.Helper()
	result, err := testbed.Run(command(t, env, words...))
	must(t, err)
	return result
}

// profiled is a finished `clscope profile`.
type profiled struct {
	testbed.Result
	report
	dir session.Dir
}

func newSession(t *testing.T) session.Dir {
	return session.Dir(filepath.Join(t.TempDir(), "a session"))
}

func profileWith(t *testing.T, env environment, flags []string, words ...string) profiled {
	t.Helper()
	dir := newSession(t)
	result := run(t, env, slices.Concat([]string{clscope, "profile", "-o", string(dir)}, flags, []string{"--"}, words)...)
	if !dir.IsSession() {
		t.Fatalf("no session; exit %d\n%s", result.Code, result.Stderr)
	}
	return profiled{result, readReport(t, dir), dir}
}

// profile expects the program to succeed.
func profile(t *testing.T, env environment, words ...string) profiled {
	t.Helper()
	p := profileWith(t, env, nil, words...)
	if p.Code != 0 {
		t.Fatalf("exit %d\n%s%s", p.Code, p.Stdout, p.Stderr)
	}
	return p
}

type report struct{ summary.Report }

func readReport(t *testing.T, dir session.Dir) (r report) {
	t.Helper()
	result := run(t, nil, clscope, "report", "--json", string(dir))
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil || result.Code != 0 {
		t.Fatalf("report: exit %d, %v\n%s", result.Code, err, result.Stderr)
	}
	return r
}

func (r report) counts() map[string]int64 {
	counts := map[string]int64{}
	for _, total := range r.API {
		counts[total.Name] = total.Calls
	}
	return counts
}

func (r report) calls(name string) int64 { return r.counts()[name] }

func (r report) kernel(name string) (sum summary.KernelTotal) {
	for _, k := range r.Kernels {
		if k.Name == name {
			sum.Calls, sum.Timed, sum.Total = sum.Calls+k.Calls, sum.Timed+k.Timed, sum.Total+k.Total
		}
	}
	return sum
}

func (r report) notices() string { return fmt.Sprint(r.Notices) }

func index(t *testing.T, dir session.Dir) *trace.Trace {
	t.Helper()
	loaded, err := trace.Load(t.Context(), dir, trace.Indexed, nil)
	must(t, err)
	t.Cleanup(loaded.Close)
	return loaded
}

// running is a command that is talked to, with its session if it is a `clscope profile`.
type running struct {
	*exec.Cmd
	dir    session.Dir
	input  io.WriteCloser
	output *bufio.Reader
}

func start(t *testing.T, env environment, flags []string, words ...string) running {
	t.Helper()
	dir := newSession(t)
	r := talkTo(t, env, slices.Concat([]string{clscope, "profile", "-o", string(dir)}, flags, []string{"--"}, words)...)
	r.dir = dir
	return r
}

func talkTo(t *testing.T, env environment, words ...string) running {
	t.Helper()
	r := running{Cmd: command(t, env, words...)}
	// Pipes of our own outlive clscope, which those of package exec would not.
	fromProgram, toTest, err := os.Pipe()
	must(t, err)
	fromTest, toProgram, err := os.Pipe()
	must(t, err)
	r.Stdin, r.Stdout, r.input, r.output = fromTest, toTest, toProgram, bufio.NewReader(fromProgram)
	must(t, r.Start())
	must(t, errors.Join(fromTest.Close(), toTest.Close(), fromProgram.SetReadDeadline(time.Now().Add(patience))))
	t.Cleanup(func() { _ = errors.Join(toProgram.Close(), fromProgram.Close()) })
	return r
}

func (r running) expect(t *testing.T, want string) {
	t.Helper()
	if line, err := r.output.ReadString('\n'); line != want+"\n" {
		t.Fatalf("the program said %q (%v), want %q", line, err, want)
	}
}

// round has the scenario "rounds" make ten dispatches and wait for them.
func (r running) round(t *testing.T) {
	t.Helper()
	_, err := io.WriteString(r.input, "\n")
	must(t, err)
	r.expect(t, "done")
}

func (r running) wait() int {
	_ = r.Wait()
	return testbed.ExitCode(r.Cmd)
}
