package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"clscope/app"
	"clscope/profiler/describe"
	"clscope/profiler/trace"
	"clscope/session"
)

func onlySession(t *testing.T, parent string) session.Dir {
	t.Helper()
	dirs, err := session.List(parent)
	if err != nil || len(dirs) != 1 {
		t.Fatalf("sessions in %s: %v, %v", parent, dirs, err)
	}
	return dirs[0]
}

func TestProjectSettingsReachTheProgram(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my project")
	must(t, os.MkdirAll(filepath.Join(dir, "data"), 0o755))
	write(t, filepath.Join(dir, "template"), "#!/bin/sh\nprintf '%s|' \"$@\" \"$MODE\" \"$PWD\"\nclinfo -l\n", 0o755)
	project := write(t, filepath.Join(dir, "blur.clscope"), "\ufeff"+strings.ReplaceAll(`version = 1
executable = "blur"
arguments = ["--size", "two words", "$HOME; *"]
working_directory = "data"
build_command = "cp template blur && echo built"
platform = "Test B"

[environment]
MODE = "fast"
TOKEN = "hunter2"
`, "\n", "\r\n"), 0o644)
	env := vendors(t, map[string]string{"a": testDriver(t, "A"), "b": testDriver(t, "B")})
	result := run(t, env.with("OTHER_SECRET=swordfish"), clscope, "profile", project)
	contains(t, result.Stdout, "--size|two words|$HOME; *|fast|"+dir+"/data|Platform #0: Test B")
	if strings.Contains(result.Stdout, "Test A") || strings.Contains(result.Stdout, "built") {
		t.Error(result.Stdout)
	}
	made := onlySession(t, filepath.Join(dir, "blur.sessions"))
	contains(t, result.Stderr, "built\n", string(made))

	info, err := os.Stat(string(made))
	must(t, err)
	equal(t, "mode", info.Mode().Perm(), 0o700)
	equal(t, "files with a secret", run(t, nil, "grep", "-rlE", "hunter2|swordfish", string(made)).Stdout, "")
}

func TestSamplesRunFromAMovedInstallation(t *testing.T) {
	binary, err := os.ReadFile(clscope)
	must(t, err)
	home := filepath.Join(t.TempDir(), "a: b")
	must(t, os.Mkdir(home, 0o755))
	moved, env := write(t, filepath.Join(home, "moved"), string(binary), 0o755), pocl.with("XDG_DATA_HOME="+home, "XDG_CACHE_HOME="+home, "TMPDIR="+scratch, "POCL_CACHE_DIR="+scratch+"/pocl")
	for sample, kernels := range map[string]int{"pipeline": 5, "nbody": 2} {
		project := strings.TrimSpace(run(t, env, moved, "sample", sample).Stdout)
		equal(t, "exit", run(t, env, moved, "profile", project).Code, 0)
		dir := onlySession(t, strings.TrimSuffix(project, ".clscope")+".sessions")
		r := readReport(t, dir)
		equal(t, "kernels", len(r.Kernels), kernels)
		equal(t, "notices", r.notices(), "[]")
		tr := index(t, dir)
		site := new(app.App).CallSites(describe.New(tr).Event(trace.CommandID(1).Event()).Stack)[0]
		equal(t, "the host's source", site.File, filepath.Join(filepath.Dir(project), sample+".c"))
	}
}
