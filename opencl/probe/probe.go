// Package probe describes the installed platforms and devices. Each driver is loaded in a child process of its
// own, under a time limit, so one that crashes or hangs takes nothing with it.
package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"clscope/internal/tail"
)

// DefaultTimeout allows for servers whose GPUs take seconds to wake.
const DefaultTimeout = 15 * time.Second

// System is what the drivers report.
type System struct {
	Platforms []Platform `json:"platforms"`
	Failures  []Failure  `json:"failures"`
	Loader    []Property `json:"loader,omitempty"`
}

// Platform is one platform.
type Platform struct {
	Name       string     `json:"name"`
	Driver     Driver     `json:"driver"`
	Properties []Property `json:"properties"`
	Devices    []Device   `json:"devices"`
}

// Device is one device.
type Device struct {
	Name       string     `json:"name"`
	Properties []Property `json:"properties"`
}

// Property is the answer to one query, as text.
type Property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Failure says what went wrong with a driver.
type Failure struct {
	Driver Driver `json:"driver"`
	Reason string `json:"reason"`
	Remedy string `json:"remedy"`
}

func (f Failure) String() string {
	return fmt.Sprintf("The driver %s (%s) %s.", f.Driver.Name(), f.Driver, f.Reason)
}

// Options say how to probe.
type Options struct {
	Environment map[string]string
	Timeout     time.Duration // for each driver; zero is DefaultTimeout
	// Brief leaves out the one property that takes a kernel build.
	Brief bool
}

// Run probes every driver at once. The executable must call ServeIfChild first thing.
func Run(ctx context.Context, options Options) System {
	drivers := Drivers(options.Environment)
	answers := make([]answer, len(drivers))
	var group sync.WaitGroup
	for i, driver := range drivers {
		group.Go(func() { answers[i] = ask(ctx, driver, options) })
	}
	group.Wait()
	system := System{Platforms: []Platform{}, Failures: []Failure{}}
	for i, a := range answers {
		for _, platform := range a.Platforms {
			platform.Driver = drivers[i]
			system.Platforms = append(system.Platforms, platform)
		}
		if a.Reason != "" {
			system.Failures = append(system.Failures, Failure{drivers[i], a.Reason, cmp.Or(a.Remedy, "Reinstall that driver, or remove its .icd file.")})
		}
		if a.Loader != nil {
			system.Loader = a.Loader
		}
	}
	return system
}

// answer is what a child writes, again after each stage, so that a crash loses only the stage that it is in.
type answer struct {
	Platforms      []Platform
	Loader         []Property
	Reason, Remedy string
	Stage          string // the one to come; empty in the last answer
}

func ask(ctx context.Context, driver Driver, options Options) answer {
	if driver.Library == "" {
		return answer{Reason: "has an .icd file that is empty or unreadable"}
	}
	timeout := cmp.Or(options.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var answers bytes.Buffer
	var messages tail.Writer
	selected := map[string]string{}
	driver.Select(selected)
	child := childCommand(ctx, []string{childArgument, driver.Library, fmt.Sprint(options.Brief)}, options.Environment, selected)
	child.Stdout, child.Stderr = &answers, &messages
	err := child.Run()

	last := answer{Stage: "loading"}
	for decoder := json.NewDecoder(&answers); ; {
		var next answer
		if decoder.Decode(&next) != nil {
			break
		}
		last = next
	}
	if last.Stage != "" {
		last.Reason = howItEnded(err, ctx.Err() != nil, timeout) + " while " + last.Stage
		if words := messages.LastLine(); words != "" {
			last.Reason += fmt.Sprintf("; its last words were %q", words)
		}
	}
	return last
}

func childCommand(ctx context.Context, arguments []string, environments ...map[string]string) *exec.Cmd {
	child := exec.CommandContext(ctx, "/proc/self/exe", arguments...)
	for _, environment := range environments {
		for name, value := range environment {
			child.Env = append(child.Env, name+"="+value)
		}
	}
	child.Args[0] = os.Args[0]
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	child.Cancel = func() error { return syscall.Kill(-child.Process.Pid, syscall.SIGKILL) }
	child.WaitDelay = time.Second
	return child
}

func howItEnded(err error, timedOut bool, timeout time.Duration) string {
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case timedOut:
		return fmt.Sprintf("hung: it timed out after %v", timeout)
	case err == nil:
		return "ended the process"
	case !exited:
		return fmt.Sprintf("could not be probed (%v)", err)
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return "crashed with " + unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("ended the process with code %d", exit.ExitCode())
}
