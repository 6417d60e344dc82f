package app

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"clscope/debugger/host"
	"clscope/session"
)

// stopGrace is how long a stopped program has to end by itself.
const stopGrace = 2 * time.Second

// life is a process from its start, at which it calls started, to its end.
type life func(started func(*os.Process)) (host.Ending, error)

// unwatched is the life of a command whose crashes are not ours to report.
func unwatched(command *exec.Cmd) life {
	return func(started func(*os.Process)) (host.Ending, error) {
		if err := command.Start(); err != nil {
			return host.Ending{}, err
		}
		started(command.Process)
		if err := command.Wait(); command.ProcessState == nil {
			return host.Ending{}, err
		}
		status, _ := command.ProcessState.Sys().(syscall.WaitStatus)
		return host.Ending{Status: status}, nil
	}
}

// supervise sees a process to its end, and ends it early if the run is stopped.
func (r *Run) supervise(process life, started func()) (session.Exit, error) {
	if r.stopping.Err() != nil {
		return session.Exit{}, ErrStopped
	}
	var stopper sync.WaitGroup
	ended := make(chan struct{})
	ending, err := process(func(p *os.Process) {
		r.pid = p.Pid
		r.setProcess(p)
		stopper.Go(func() { r.endWhenStopped(p, ended) })
		if started != nil {
			started()
		}
	})
	close(ended)
	stopper.Wait()
	r.setProcess(nil)
	r.unwatched = ending.Unwatched
	return exitOf(ending, r.stopping.Err() != nil), err
}

func (r *Run) setProcess(p *os.Process) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.process = p
}

func (r *Run) endWhenStopped(leader *os.Process, ended <-chan struct{}) {
	select {
	case <-ended:
		return
	case <-r.stopping.Done():
	}
	signals := []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}
	// A program that the debugger holds could not act on a request.
	if r.manifest.Debugged && r.controller != nil {
		if r.attachTo != 0 {
			r.controller.Do(r.controller.Detach)
			return
		}
		signals = signals[1:]
		r.controller.Do(r.controller.Kill)
	}
	for _, signal := range signals {
		r.signalAll(leader, signal)
		r.awaitAll(ended)
	}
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

// signalAll reaches the leader's process group, if it has its own, and traced processes that left it.
func (r *Run) signalAll(leader *os.Process, signal syscall.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var pids []int
	if r.options.Console {
		_ = leader.Signal(signal) // it may have ended
	} else {
		pids = []int{-leader.Pid}
	}
	if r.channel != nil {
		for _, pid := range r.channel.PIDs() {
			if group, _ := unix.Getpgid(pid); pid > 0 && pid != leader.Pid && group != leader.Pid {
				pids = append(pids, pid)
			}
		}
	}
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have ended
	}
}

func exitOf(ending host.Ending, stopped bool) session.Exit {
	switch status := ending.Status; {
	case ending.Detached:
		return session.Exit{Detached: true}
	case status.Signaled():
		name := cmp.Or(unix.SignalName(status.Signal()), fmt.Sprintf("signal %d", status.Signal()))
		return session.Exit{Code: 128 + int(status.Signal()), Signal: name, Stopped: stopped}
	default:
		return session.Exit{Code: status.ExitStatus(), Stopped: stopped}
	}
}
