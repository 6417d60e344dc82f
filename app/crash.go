package app

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"clscope/debugger/host"
	"clscope/debugger/ptrace"
	"clscope/opencl/probe"
	"clscope/opencl/stream"
	"clscope/profiler/describe"
	"clscope/profiler/source"
	"clscope/profiler/trace"
	"clscope/session"
)

const (
	crashCalls    = 20
	crashCommands = 20
	// crashProbeTimeout is short because the driver has just shown that it can fail.
	crashProbeTimeout = 5 * time.Second
)

// reportCrash runs while the process is held, so that the report is on disk whatever happens next.
func (r *Run) reportCrash(c *host.Crash) {
	if len(r.crashes) == session.MaxCrashes {
		return
	}
	crash := session.Crash{PID: c.PID, Executable: c.Executable, Signal: c.Signal.Name(), Cause: c.Signal.Cause(), Threads: c.Threads, Frames: c.Threads[0].Frames}
	if sender := c.Signal.Sender(); c.Signal.IsFault() {
		crash.FaultAddress = fmt.Sprintf("%#x", c.Signal.Address)
	} else if sender != 0 && sender != c.PID {
		crash.Cause = fmt.Sprintf("sent by process %d", sender)
	}
	if c.Overflowed {
		crash.Cause = "the stack has overflowed"
	}
	for i, thread := range crash.Threads {
		if call := slices.IndexFunc(thread.Frames, func(f session.Frame) bool { return f.OpenCL }); call >= 0 {
			crash.Threads[i].Call = thread.Frames[call].Function
		}
	}
	crash.System = []session.Fact{{Name: "Loader", Value: c.Loader}}
	for _, driver := range c.Drivers {
		crash.System = append(crash.System, session.Fact{Name: "Loaded driver", Value: driver})
	}
	r.addTrace(&crash, func(call *stream.Call, wordSize int) { host.ReadInputs(call, c.Memory, wordSize) })
	crash.Call = crash.Threads[0].Call
	crash.Summary = r.subject(crash) + " " + whereCrashed(crash, c, crash.Kernels) + "."
	r.crashes = append(r.crashes, crash)
	r.saveCrash(len(r.crashes) - 1)
}

func (r *Run) subject(crash session.Crash) string {
	if crash.PID == r.pid {
		return "The program"
	}
	return fmt.Sprintf("Process %d (%s)", crash.PID, filepath.Base(crash.Executable))
}

func (r *Run) saveCrash(index int) {
	if err := r.writer.WriteCrash(index, r.crashes[index]); err != nil {
		r.notify(session.Notice{Cause: r.crashes[index].Summary})
		r.notify(unwritable(string(r.Dir()), err).Notice)
	}
}

// addTrace adds what the process had asked of OpenCL.
func (r *Run) addTrace(crash *session.Crash, fill func(*stream.Call, int)) {
	t, err := trace.Load(context.Background(), r.Dir(), trace.Indexed, nil)
	if err != nil {
		r.log.Warn("cannot read the trace for the crash report", zap.Error(err))
		return
	}
	defer t.Close()
	process, d := t.ProcessWith(crash.PID), describe.New(t)
	if process == nil {
		return
	}
	if crash.NoStacks != "" {
		for _, th := range process.Threads {
			if len(th.OpenCalls()) > 0 {
				crash.Threads = append(crash.Threads, session.CrashThread{ID: int(th.TID), Name: th.Name})
			}
		}
	}
	for i := range crash.Threads {
		thread := &crash.Threads[i]
		th := process.ThreadWith(thread.ID)
		if th == nil || len(th.OpenCalls()) == 0 {
			continue
		}
		id := slices.Max(th.OpenCalls())
		call := d.Open(id, fill)
		thread.Call = call.Function
		for _, argument := range call.Arguments {
			thread.Arguments = append(thread.Arguments, session.Fact{Name: argument.Name, Value: argument.Value})
		}
		// Some drivers build on threads of their own.
		crash.Build = cmp.Or(crash.Build, buildInFlight(t, th))
	}
	for _, id := range d.LastCalls(crashCalls, func(id trace.CallID) bool { return t.ThreadOf(id).Process == process }) {
		crash.LastCalls = append(crash.LastCalls, d.CallLine(id))
	}
	var kernels []*trace.Kernel
	for _, id := range t.Unfinished(process, crashCommands) {
		crash.Running, kernels = append(crash.Running, d.CommandLine(id)), append(kernels, t.KernelOf(t.Command(id)))
	}
	for _, kernel := range append(kernels, t.OpenDispatches(process)...) {
		if kernel != nil && !slices.Contains(crash.Kernels, kernel.Name) {
			crash.Kernels = append(crash.Kernels, kernel.Name)
		}
	}
	for _, device := range process.Devices {
		crash.System = append(crash.System, session.Fact{Name: "Device in use", Value: fmt.Sprintf("%s (%s, driver %s)", device.Name, device.Platform, device.Driver)})
	}
}

func buildInFlight(t *trace.Trace, th *trace.Thread) *session.CrashBuild {
	build, program := t.OpenBuild(th)
	if build == nil {
		return nil
	}
	found := &session.CrashBuild{Options: readText(t.Dir.Text(build.Options))}
	if program != nil {
		found.Source = source.Normalize(readText(t.Dir.Text(program.Source)))
	}
	return found
}

// completeCrashes adds the system's description, which takes too long to hold a process for. A crash that was not
// watched gets what the trace alone can tell.
func (r *Run) completeCrashes(exit session.Exit) {
	seen := slices.ContainsFunc(r.crashes, func(c session.Crash) bool { return c.PID == r.pid })
	if ptrace.IsCrash(exit.Signal) && !seen && len(r.crashes) < session.MaxCrashes {
		crash := session.Crash{PID: r.pid, Executable: r.manifest.Executable, Signal: exit.Signal, NoStacks: cmp.Or(r.unwatched, "the signal could not be intercepted")}
		r.addTrace(&crash, func(*stream.Call, int) {})
		if crash.Summary = "The program crashed with " + exit.Signal; len(crash.Threads) == 1 {
			crash.Call = crash.Threads[0].Call
			crash.Summary += " while " + crash.Call + " was in flight"
		}
		crash.Summary += "; there are no stacks, because " + crash.NoStacks + "."
		r.crashes = append(r.crashes, crash)
	}
	if len(r.crashes) == 0 {
		return
	}
	machine := r.manifest.System
	facts := []session.Fact{{Name: "OS", Value: machine.OS + ", Linux " + machine.Kernel}, {Name: "Processor", Value: machine.CPU}, {Name: "clscope", Value: Version}}
	installed := systemFacts(probe.Run(context.Background(), probe.Options{Environment: r.environment, Timeout: crashProbeTimeout, Brief: true}))
	for i := range r.crashes {
		r.crashes[i].System = slices.Concat(facts, r.crashes[i].System, installed)
		r.saveCrash(i)
	}
}

func systemFacts(system probe.System) (facts []session.Fact) {
	add := func(name, title string, properties []probe.Property, wanted ...string) {
		parts := []string{title}
		for _, property := range properties {
			if slices.Contains(wanted, property.Name) {
				parts = append(parts, property.Value)
			}
		}
		facts = append(facts, session.Fact{Name: name, Value: strings.Trim(strings.Join(parts, "; "), "; ")})
	}
	add("Loader version", "", system.Loader, "CL_ICDL_NAME", "CL_ICDL_VERSION", "CL_ICDL_OCL_VERSION")
	for _, platform := range system.Platforms {
		add("Platform", platform.Name, platform.Properties, "CL_PLATFORM_VERSION")
		for _, device := range platform.Devices {
			add("Device", device.Name, device.Properties, "CL_DEVICE_VERSION")
			add("Driver version", "", device.Properties, "CL_DRIVER_VERSION")
		}
	}
	for _, failure := range system.Failures {
		add("Failed driver", failure.String(), nil)
	}
	return facts
}
