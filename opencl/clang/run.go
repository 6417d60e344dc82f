package clang

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Limits on one run, since a few lines of macros can expand without end.
const (
	maxOutput  = 512 << 20
	maxLog     = 64 << 10
	maxAddress = 8 << 30
)

// SourceError is clang's refusal of a source.
type SourceError struct{ Log string }

// Error gives the first error of the log, which has its file and line.
func (e *SourceError) Error() string {
	text := e.Log
	for line := range strings.Lines(e.Log) {
		if strings.Contains(line, "error: ") {
			text = line
			break
		}
	}
	return "clang cannot compile the program: " + strings.TrimSpace(text)
}

// boundedBuffer drops what comes after its limit.
type boundedBuffer struct {
	kept     bytes.Buffer
	limit    int
	overflow func()
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	room := b.limit - b.kept.Len()
	if len(data) > room && b.overflow != nil {
		b.overflow()
	}
	b.kept.Write(data[:min(len(data), room)])
	return len(data), nil
}

// steersClang tells the variables that add to clang's options or search paths, or make it write files.
func steersClang(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "CPATH" || strings.HasSuffix(name, "_INCLUDE_PATH") || strings.HasPrefix(name, "CC_") || strings.HasPrefix(name, "CCC_")
}

// run returns clang's standard output.
func (c *Compiler) run(ctx context.Context, dir string, arguments ...string) ([]byte, error) {
	output, _, err := c.Run(ctx, dir, arguments...)
	return output, err
}

// Run runs clang in a folder within the limits, and returns its standard output and its log. The arguments must
// not come from a user, but for those of Options.
func (c *Compiler) Run(ctx context.Context, dir string, arguments ...string) ([]byte, string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("clang did not finish within %v", c.Timeout))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output := boundedBuffer{limit: maxOutput, overflow: func() { stop(fmt.Errorf("clang wrote more than %d MiB", maxOutput>>20)) }}
	log := boundedBuffer{limit: maxLog}
	command := exec.CommandContext(ctx, c.Path, arguments...)
	command.Dir, command.Env = dir, slices.DeleteFunc(os.Environ(), steersClang)
	command.Stdout, command.Stderr, command.WaitDelay = &output, &log, time.Second
	// A group of its own keeps the terminal's signals away, and lets a time-out reach what a wrapper script started.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err := command.Start(); err != nil {
		return nil, "", err
	}
	// These hold even if we are killed meanwhile. They fail only for a process that has ended.
	seconds := uint64(c.Timeout/time.Second) + 1
	_ = unix.Prlimit(command.Process.Pid, unix.RLIMIT_AS, &unix.Rlimit{Cur: maxAddress, Max: maxAddress}, nil)
	_ = unix.Prlimit(command.Process.Pid, unix.RLIMIT_CPU, &unix.Rlimit{Cur: seconds, Max: seconds}, nil)
	err := command.Wait()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, "", context.Cause(ctx)
	case exited && exit.ExitCode() == 1 && log.kept.Len() > 0:
		return nil, log.kept.String(), &SourceError{log.kept.String()}
	case err != nil:
		return nil, log.kept.String(), fmt.Errorf("clang failed: %w", err)
	}
	return output.kept.Bytes(), log.kept.String(), nil
}
