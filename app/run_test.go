package app

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"clscope/app/project"
	"clscope/internal/testbed"
	"clscope/profiler/trace"
	"clscope/session"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newProject(t *testing.T, settings project.Settings) (*App, *project.Project) {
	t.Helper()
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	a := New()
	p, err := a.CreateProject(filepath.Join(t.TempDir(), "test"), settings)
	must(t, err)
	return a, p
}

// runUntil starts a run as the window does, and stops it once it has printed a line.
func runUntil(t *testing.T, a *App, p *project.Project, prefix string) (session.Dir, []string, session.Exit, error) {
	t.Helper()
	run, err := a.NewRun(ProjectTarget(p), RunOptions{})
	must(t, err)
	output, err := OpenOutput(run.Dir())
	must(t, err)
	defer output.Close()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer run.Stop()
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if output.Poll(); slices.ContainsFunc(output.Lines(), func(line string) bool { return strings.HasPrefix(line, prefix) }) {
				return
			}
		}
	}()
	exit, err := run.Execute()
	<-stopped
	return run.Dir(), output.Lines(), exit, err
}

func TestStopEndsEveryProcessAndKeepsTheTrace(t *testing.T) {
	host := filepath.Join(t.TempDir(), "endings")
	must(t, testbed.Compile(host, "testdata/endings.c", "-lOpenCL"))
	// The program ignores SIGTERM, polls for ever, and leaves the process group.
	a, p := newProject(t, project.Settings{
		Executable: "sh", Arguments: []string{"-c", `sleep 100 & echo $!; setsid "$0" hang polling & wait`, host},
		Environment: map[string]string{"OCL_ICD_VENDORS": "pocl.icd"},
	})
	dir, lines, exit, err := runUntil(t, a, p, "hanging")
	must(t, err)
	loaded, err := trace.Load(t.Context(), dir, trace.Indexed, nil)
	must(t, err)
	defer loaded.Close()
	if !exit.Stopped || !loaded.Complete || loaded.Totals.Commands[trace.Timed] != 10 {
		t.Errorf("exit %+v, complete %v, commands %v", exit, loaded.Complete, loaded.Totals.Commands)
	}
	_, err = strconv.Atoi(lines[0])
	must(t, err)
	if command, _ := os.ReadFile("/proc/" + lines[0] + "/cmdline"); len(command) > 0 {
		t.Errorf("%q is still running", command)
	}
}

func TestStopDuringTheBuildLeavesNoSession(t *testing.T) {
	a, p := newProject(t, project.Settings{Executable: "true", BuildCommand: "echo building; sleep 100"})
	_, _, _, err := runUntil(t, a, p, "building")
	if sessions, _ := a.Sessions(p); !errors.Is(err, ErrStopped) || len(sessions) != 0 {
		t.Errorf("%v, leaving %v", err, sessions)
	}
}

func TestOutputReadsAsOnATerminal(t *testing.T) {
	a, p := newProject(t, project.Settings{Executable: "sh", Arguments: []string{"-c", `printf '\033[1mbold\033[0m\r\n10%%\r99%%\nprompt> '; sleep 100`}})
	if _, lines, _, _ := runUntil(t, a, p, "prompt"); !slices.Equal(lines, []string{"bold", "99%", "prompt> "}) {
		t.Errorf("%q", lines)
	}
}

func TestSessionsAreListedRenamedAndDeleted(t *testing.T) {
	a, p := newProject(t, project.Settings{Executable: "true"})
	var made []session.Dir
	for range 2 {
		run, err := a.NewRun(ProjectTarget(p), RunOptions{})
		must(t, err)
		if _, err := run.Dir().Rename("early"); err == nil || run.Dir().Delete() == nil {
			t.Error("a live session was changed")
		}
		_, err = run.Execute()
		must(t, err)
		made = append(made, run.Dir())
	}
	for _, name := range []string{made[1].Name(), "../out", ""} {
		if _, err := made[0].Rename(name); err == nil {
			t.Errorf("renamed to %q", name)
		}
	}
	renamed, err := made[0].Rename("zz before")
	must(t, err)
	if listed, _ := a.Sessions(p); !slices.Equal(listed, []session.Dir{made[1], renamed}) {
		t.Errorf("listed %v", listed)
	}
	must(t, renamed.Delete())
	if listed, _ := a.Sessions(p); !slices.Equal(listed, made[1:]) || session.Dir(p.Dir()).Delete() == nil {
		t.Errorf("listed %v, or a folder that is no session was deleted", listed)
	}
}

func TestRecentProjects(t *testing.T) {
	a, first := newProject(t, project.Settings{Executable: "a"})
	second, err := a.CreateProject(filepath.Join(first.Dir(), "second"), first.Settings)
	must(t, err)
	for _, p := range []*project.Project{first, second, first} {
		a.Remember(p)
	}
	if recent := a.Recent(); !slices.Equal(recent, []string{first.Path, second.Path}) {
		t.Errorf("%v", recent)
	}
}

func TestWithoutThe32BitAgentUsersAreToldWhatToInstall(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only x86-64 runs 32-bit programs")
	}
	path := filepath.Join(t.TempDir(), "opener")
	must(t, testbed.Compile(path, "testdata/opener.c", "-m32"))
	must(t, inspect(path).checkWordSize(true))
	if err := inspect(path).checkWordSize(false); err == nil || !strings.Contains(err.Error(), "gcc-multilib") {
		t.Errorf("got %v", err)
	}
}
