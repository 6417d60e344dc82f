package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"clscope/session"
)

// stopGrace is how long a stopped program has to end by itself.
const stopGrace = 2 * time.Second

// supervise runs a command to its end, and ends it early if the run is stopped.
func (r *Run) supervise(command *exec.Cmd, started func()) (session.Exit, error) {
	if r.stopping.Err() != nil {
		return session.Exit{}, ErrStopped
	}
	r.mu.Lock()
	err := command.Start()
	r.process = command.Process
	r.mu.Unlock()
	if err != nil {
		return session.Exit{}, err
	}
	if started != nil {
		started()
	}
	ended := make(chan struct{})
	go func() {
		// The process stays unreaped, so its number cannot pass to another while we may still signal it.
		for errors.Is(unix.Waitid(unix.P_PID, command.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		}
		close(ended)
	}()
	select {
	case <-ended:
	case <-r.stopping.Done():
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			r.signalAll(command, signal)
			r.awaitAll(ended)
		}
	}
	err = command.Wait()
	r.mu.Lock()
	r.process = nil
	r.mu.Unlock()
	if command.ProcessState == nil {
		return session.Exit{}, err
	}
	return exitOf(command.ProcessState, r.stopping.Err() != nil), nil
}

// awaitAll waits, for a while at most, until the command has ended and so has every traced process.
func (r *Run) awaitAll(ended <-chan struct{}) {
	timeout := time.After(stopGrace)
	select {
	case <-ended:
	case <-timeout:
		return
	}
	for r.Dir().HasLiveStream() {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-timeout:
			return
		}
	}
}

// signalAll reaches the command's process group, if it has its own, and traced processes that left it.
func (r *Run) signalAll(command *exec.Cmd, signal syscall.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	leader := command.Process.Pid
	pids := []int{-leader}
	if r.options.Console {
		pids[0] = leader
	}
	if r.channel != nil {
		for _, pid := range r.channel.PIDs() {
			if group, _ := unix.Getpgid(pid); pid > 0 && pid != leader && group != leader {
				pids = append(pids, pid)
			}
		}
	}
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have ended
	}
}

func exitOf(state *os.ProcessState, stopped bool) session.Exit {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		name := cmp.Or(unix.SignalName(status.Signal()), fmt.Sprintf("signal %d", status.Signal()))
		return session.Exit{Code: 128 + int(status.Signal()), Signal: name, Stopped: stopped}
	}
	return session.Exit{Code: state.ExitCode(), Stopped: stopped}
}
