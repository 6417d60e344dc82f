package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"clscope/internal/testbed"
	"clscope/session"
)

const timeLimit = 10 * time.Minute

// suite is the installed piglit. Its files are named from its root.
type suite struct {
	root, scratch string
	files         []string
}

func findSuite(scratch string) (suite, error) {
	testers, _ := filepath.Glob("/usr/lib/*/piglit/bin/cl-program-tester") // the pattern is well-formed
	if len(testers) == 0 {
		return suite{}, errors.New("piglit is missing: install the package piglit")
	}
	s := suite{root: filepath.Dir(filepath.Dir(testers[0])), scratch: scratch}
	for _, folder := range []string{"tests/cl/program/execute", "generated_tests/cl"} {
		err := fs.WalkDir(os.DirFS(s.root), folder, func(path string, _ fs.DirEntry, err error) error {
			if extension := filepath.Ext(path); extension == ".cl" || extension == ".program_test" {
				s.files = append(s.files, path)
			}
			return err
		})
		if err != nil {
			return s, err
		}
	}
	return s, testbed.Isolate(scratch)
}

var (
	resultLine  = regexp.MustCompile(`PIGLIT: \{"result": "(\w+)"`)
	failureLine = regexp.MustCompile(`(?m)^(Expecting .*|PIGLIT: \{"subtest": \{".*" : "fail".*)$`)
)

// runTester returns piglit's word for the result, and its first account of a failure.
func (s suite) runTester(file string, under []string, variables ...string) (result, account string) {
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	words := slices.Concat(under, []string{filepath.Join(s.root, "bin/cl-program-tester"), filepath.Join(s.root, file)})
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.WaitDelay = s.scratch, time.Second
	command.Env = slices.Concat(os.Environ(), []string{"OCL_ICD_VENDORS=pocl.icd"}, variables)
	ran, err := testbed.Run(command)
	if err != nil {
		return "not started", err.Error()
	}
	match := resultLine.FindStringSubmatch(ran.Stdout)
	if match == nil {
		return "none", fmt.Sprintf("it exited with %d: %.300s", ran.Code, ran.Stderr)
	}
	return match[1], strings.Join(failureLine.FindAllString(ran.Stdout+ran.Stderr, 2), "; ")
}

// replay returns why a file does not pass, or "". One that passes because the device ran a kernel does not count.
func (s suite) replay(file string, variables ...string) (exception string, findings []session.Finding) {
	dir, err := os.MkdirTemp(s.scratch, "session-")
	if err != nil {
		return err.Error(), nil
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the scratch folder goes anyway
	result, account := s.runTester(file, []string{testbed.Root("bin", "clscope"), "check", "--use-replay", "-o", dir, "--"}, variables...)
	checks, err := session.Dir(dir).ReadChecks()
	if err != nil {
		return err.Error(), nil
	}
	for _, replay := range checks.Replays {
		if replay.Verdict == session.Skipped {
			return fmt.Sprintf("%s was skipped: %s", replay.Kernel, replay.Reason), checks.Findings
		}
	}
	if result != "pass" {
		return fmt.Sprintf("its result is %q: %s", result, account), checks.Findings
	}
	return "", checks.Findings
}
