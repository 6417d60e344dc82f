// Package testbed builds and runs what the end-to-end tests and the benchmarks need.
package testbed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Root returns a path in the repository.
func Root(path ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, path...)...)
}

// Compile builds a C file of the repository into output.
func Compile(output, source string, flags ...string) error {
	return CompileWith("cc", output, source, flags...)
}

// CompileWith builds a file of the repository with a given compiler.
func CompileWith(compiler, output, source string, flags ...string) error {
	arguments := append([]string{"-g", "-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-I", Root("include"), "-o", output, Root(source)}, flags...)
	if text, err := exec.Command(compiler, append(arguments, "-pthread", "-ldl")...).CombinedOutput(); err != nil {
		return fmt.Errorf("compiling %s: %w\n%s", source, err, text)
	}
	return nil
}

// Isolate keeps clscope's own files, and the drivers' caches, out of the user's home folder. Go's cache stays put.
func Isolate(dir string) error {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	if err := os.Setenv("GOCACHE", strings.TrimSpace(string(goCache))); err != nil {
		return err
	}
	for _, name := range []string{"XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		if err := os.Setenv(name, filepath.Join(dir, strings.ToLower(name))); err != nil {
			return err
		}
	}
	return nil
}

// FolderSize returns the bytes in a folder's files.
func FolderSize(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	})
	return size
}

// Result is what a command did.
type Result struct {
	Stdout, Stderr string
	Code           int // as a shell reports it
	Elapsed        time.Duration
	PeakMemory     int64
}

// Run runs a command to its end. The error is only for one that could not be started.
func Run(command *exec.Cmd) (Result, error) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	start := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		return Result{}, err
	}
	return Result{stdout.String(), stderr.String(), ExitCode(command), time.Since(start), PeakMemory(command)}, nil
}

// PeakMemory returns the largest resident size, in bytes, of a command that has ended.
func PeakMemory(command *exec.Cmd) int64 {
	if usage, ok := command.ProcessState.SysUsage().(*syscall.Rusage); ok {
		return usage.Maxrss << 10
	}
	return 0
}

// ExitCode returns the code of a command that has ended, as a shell reports it.
func ExitCode(command *exec.Cmd) int {
	if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return command.ProcessState.ExitCode()
}
