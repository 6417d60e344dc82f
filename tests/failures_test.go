package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"clscope/internal/testbed"
	"clscope/opencl/probe"
)

// expectExplained checks that standard error and the log both have the parts.
func expectExplained(t *testing.T, env environment, code int, parts []string, words ...string) {
	t.Helper()
	state := t.TempDir()
	result := run(t, env.with("XDG_STATE_HOME="+state), words...)
	equal(t, "exit", result.Code, code)
	contains(t, result.Stderr, parts...)
	log, err := os.ReadFile(filepath.Join(state, "clscope", "clscope.log"))
	must(t, err)
	contains(t, strings.ReplaceAll(string(log), `\"`, `"`), parts...)
}

func TestEveryFailureExplainsItself(t *testing.T) {
	dir, host := t.TempDir(), program(t, "processes")
	file := func(name, text string, mode os.FileMode) string {
		return write(t, filepath.Join(dir, name), text, mode)
	}
	binary, err := os.ReadFile(host)
	must(t, err)
	foreign := file("foreign", string(binary[:18])+"\x2b\x00"+string(binary[20:]), 0o755) // SPARC V9
	gone := library(t, "libgone.so", "interposer", "-Wl,-soname,libgone.so")
	needy := compile(t, "needy", "processes", "-Wl,--no-as-needed", gone, "-lOpenCL")
	static := filepath.Join(dir, "static")
	equal(t, "cc", run(t, nil, "cc", "-static", "-o", static, file("static.c", "int main(void) { return 0; }", 0o644)).Code, 0)

	for name, c := range map[string]struct {
		arguments []string
		env       environment
		code      int
		parts     []string
	}{
		"missing":            {[]string{"--", dir + "/absent"}, nil, 127, []string{dir + "/absent", "does not exist", "correct the path"}},
		"not on PATH":        {[]string{"--", "absent"}, nil, 127, []string{"absent was not found", "/usr/bin"}},
		"not executable":     {[]string{"--", file("plain", "#!/bin/sh\n", 0o644)}, nil, 126, []string{"plain is not executable", "chmod +x"}},
		"a folder":           {[]string{"--", dir}, nil, 126, []string{dir + " is a directory"}},
		"architecture":       {[]string{"--", foreign}, nil, 126, []string{foreign, "another architecture: sparcv9"}},
		"no format":          {[]string{"--", file("text", "echo\n", 0o755)}, nil, 126, []string{"no format", "#!/bin/sh"}},
		"interpreter":        {[]string{"--", file("script", "#!/no/perl -w\n", 0o755)}, nil, 127, []string{"script needs the interpreter", "/no/perl"}},
		"env's interpreter":  {[]string{"--", file("env-script", "#!/usr/bin/env noperl\n", 0o755)}, nil, 127, []string{"needs the interpreter", "noperl"}},
		"CRLF script":        {[]string{"--", file("dos", "#!/bin/sh\r\n", 0o755)}, nil, 127, []string{"Windows line ends"}},
		"shared library":     {[]string{"--", needy}, nil, 127, []string{"needs a shared library", "libgone.so", "LD_LIBRARY_PATH"}},
		"working directory":  {[]string{"-w", dir + "/nowhere", "--", host}, nil, 126, []string{dir + "/nowhere does not exist", "Create it"}},
		"output folder":      {[]string{"-o", "/proc/sys/s", "--", host}, nil, 125, []string{"Cannot write a session to /proc/sys/s", "elsewhere"}},
		"existing output":    {[]string{"-o", dir, "--", host}, nil, 125, []string{dir + " exists already"}},
		"existing file":      {[]string{"-o", foreign, "--", host}, nil, 125, []string{foreign + " exists already"}},
		"no platform":        {[]string{"--", host, "simple"}, vendors(t, nil), 90, []string{"no OpenCL platform", "No driver is listed in", "pocl-opencl-icd"}},
		"broken driver":      {[]string{"--", host, "simple"}, vendors(t, map[string]string{"x": "libabsent.so"}), 90, []string{"no OpenCL platform", "libabsent.so", "cannot be loaded"}},
		"unknown platform":   {[]string{"--platform", "Nonesuch", "--", host}, pocl, 125, []string{`"Nonesuch" is not installed`, "Portable Computing Language"}},
		"no calls":           {[]string{"--", "true"}, nil, 0, []string{"no OpenCL calls", "The agent attached"}},
		"no agent":           {[]string{"--", static}, nil, 0, []string{"no OpenCL calls", "did not attach", "statically"}},
		"missing project":    {[]string{dir + "/absent.clscope"}, nil, 125, []string{"Cannot read the project", "absent.clscope"}},
		"program as project": {[]string{host}, nil, 125, []string{"not a project file", "put --"}},
		"mistake in project": {[]string{file("p.clscope", "version = 1\nexecutable = \"a\"\narguments = \"-x\"\n", 0o644)}, nil, 125, []string{"p.clscope, line 3", "must be a list"}},
		"build command":      {[]string{file("b.clscope", "executable = \"true\"\nbuild_command = \"exit 4\"\n", 0o644)}, nil, 125, []string{"build command", "code 4"}},
	} {
		t.Run(name, func(t *testing.T) {
			expectExplained(t, c.env, c.code, c.parts, append([]string{clscope, "profile"}, c.arguments...)...)
		})
	}
	if _, err := os.Stat(filepath.Join(dir, "b.sessions")); err == nil {
		t.Error("a run that never started left a session behind")
	}
}

func TestNoDisplay(t *testing.T) {
	gui := testbed.Root("bin", "clscope-gui")
	expectExplained(t, environment{"DISPLAY="}, 125, []string{"no display", "DISPLAY is not set", "clscope profile"}, gui)
	display, err := testbed.StartDisplay("-extension", "GLX")
	must(t, err)
	expectExplained(t, environment{"DISPLAY=" + display.Name}, 125, []string{"Cannot open a window", "OpenGL"}, gui)
	display.Close()
	expectExplained(t, environment{"DISPLAY=" + display.Name}, 125, []string{"no display", "DISPLAY=" + display.Name}, gui)
}

func TestCommandLineLinksNoGraphics(t *testing.T) {
	libraries := run(t, nil, "ldd", clscope).Stdout
	contains(t, libraries, "libc.so")
	for _, name := range []string{"libGL", "libX11", "libOpenCL"} {
		if strings.Contains(libraries, name) {
			t.Error(libraries)
		}
	}
}

func TestFaultyDriverIsNamedAndOthersAreListed(t *testing.T) {
	installed := vendors(t, map[string]string{"faulty": testDriver(t, "A"), "pocl": poclLibrary(t)})
	run(t, pocl, clscope, "devices") // fills PoCL's cache, so that it is well within the time limit
	for stage, reason := range map[string]string{"crash-at-load": "crashed with SIGSEGV while loading", "hang-at-load": "hung", "crash-in-build": "while building a test kernel"} {
		result := run(t, installed.with("TEST_DRIVER_STAGE="+stage), clscope, "devices", "--json", "--timeout", "5s")
		var system probe.System
		must(t, json.Unmarshal([]byte(result.Stdout), &system))
		equal(t, "exit", result.Code, 0)
		equal(t, "the sound platform", system.Platforms[len(system.Platforms)-1].Name, "Portable Computing Language")
		equal(t, "failures", len(system.Failures), 1)
		contains(t, result.Stderr, "faulty.icd", reason)
	}
}

func TestDevicesShowsAllThatClinfoDoes(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		ours := map[string]string{}
		for line := range strings.Lines(run(t, runtime, clscope, "devices").Stdout) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			ours[name] = strings.TrimSpace(value)
		}
		properties := regexp.MustCompile(`(?m)^\S*\s+(CL_\w+)  +(.*)$`).FindAllStringSubmatch(run(t, runtime, "clinfo", "--raw").Stdout, -1)
		if len(properties) < 80 {
			t.Fatalf("clinfo gave only %d properties", len(properties))
		}
		// Where clinfo prints a plain number, name or truth value, ours must agree. Free memory varies.
		plain := regexp.MustCompile(`^(\d+|CL_\w+|[A-Z][a-zA-Z ]+)$`)
		for _, m := range properties {
			value, listed := ours[m[1]]
			value, _, _ = strings.Cut(strings.Replace(value, "0x0", "0", 1), " (")
			if !listed && !strings.HasPrefix(m[2], "<") {
				t.Errorf("%s is missing", m[1])
			} else if want := strings.TrimSpace(m[2]); plain.MatchString(want) && want != "CL_NONE" && value != want && !strings.HasSuffix(m[1], "_SIZE") {
				t.Errorf("%s is %q, where clinfo has %q", m[1], value, want)
			}
		}
	})
}
