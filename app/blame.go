package app

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"clscope/debugger/host"
	"clscope/opencl/agent"
	"clscope/session"
)

// driverNames go by how their libraries' names begin.
var driverNames = []struct{ prefix, name string }{
	{"libpocl", "PoCL"}, {"libRusticl", "Rusticl"}, {"libMesaOpenCL", "Clover"}, {"libnvidia-", "NVIDIA"}, {"libcuda.", "NVIDIA"},
	{"libamdocl", "AMD"}, {"libamd_comgr", "AMD"}, {"libigdrcl", "Intel"}, {"libigc", "Intel"}, {"libintelocl", "Intel"},
}

func driverName(module string, loaded []string) string {
	for _, driver := range driverNames {
		if strings.HasPrefix(filepath.Base(module), driver.prefix) {
			return "the " + driver.name + " driver"
		}
	}
	if slices.Contains(loaded, module) {
		return "the driver " + filepath.Base(module)
	}
	return ""
}

func driverOnStack(frames []session.Frame, loaded []string) string {
	for _, f := range frames {
		if name := driverName(f.Module, loaded); name != "" {
			return name
		}
	}
	return ""
}

func frameName(f session.Frame) string {
	switch {
	case f.Function == "":
		return f.Position()
	case host.IsUsers(f):
		return f.Function + " at " + f.Position()
	}
	return fmt.Sprintf("%s (%s)", f.Function, filepath.Base(f.Module))
}

// whereCrashed ends the report's sentence. Kernels are those that may have been running.
func whereCrashed(crash session.Crash, c *host.Crash, kernels []string) string {
	frames := crash.Frames[host.FaultingFrame(crash.Frames):]
	if len(frames) == 0 {
		return "crashed with " + crash.Signal
	}
	verb := "crashed"
	if c.Overflowed {
		verb = "overflowed its stack"
	}
	own, call := slices.IndexFunc(frames, host.IsUsers), slices.IndexFunc(frames, func(f session.Frame) bool { return f.OpenCL })
	switch driver := driverOnStack(frames, c.Drivers); {
	case call >= 0 && (own < 0 || call < own):
		text := fmt.Sprintf("%s inside %s during %s", verb, culprit(frames[:call], c), frames[call].Function)
		if caller := max(own, call+1); caller < len(frames) {
			text += ", called from " + frames[caller].Position()
		}
		return text
	case own < 0 && crash.Call != "":
		return fmt.Sprintf("%s inside %s during %s", verb, culprit(frames, c), crash.Call)
	case own < 0 && driver != "":
		return fmt.Sprintf("%s in a thread of %s%s", verb, driver, whileRunning(frames[0], kernels))
	case own == 0 && crash.Call != "":
		return fmt.Sprintf("%s in %s, in a callback during %s", verb, frameName(frames[0]), crash.Call)
	case own > 0:
		return fmt.Sprintf("%s in %s, called from %s", verb, frameName(frames[own-1]), frameName(frames[own]))
	case own == 0:
		return verb + " in " + frameName(frames[0])
	}
	return verb + " in " + frameName(frames[0]) + whileRunning(frames[0], kernels)
}

// culprit names the part of OpenCL that the frames above a call are in.
func culprit(frames []session.Frame, c *host.Crash) string {
	switch driver := driverOnStack(frames, c.Drivers); {
	case len(frames) == 0 || agent.IsLibrary(frames[0].Module):
		return "clscope's agent"
	case driver != "":
		return driver
	case frames[0].Module == c.Loader && c.Loader != "":
		return "the OpenCL loader"
	case len(c.Drivers) == 1:
		return driverName(c.Drivers[0], c.Drivers)
	}
	return "the OpenCL driver"
}

// whileRunning names the kernel whose code the frame is in, as drivers for processors show, or else those unfinished.
func whileRunning(f session.Frame, kernels []string) string {
	byLength := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, kernel := range slices.SortedFunc(slices.Values(kernels), byLength) {
		if f.Function == kernel || strings.Contains(f.Function, "_kernel_"+kernel) || filepath.Base(f.Module) == kernel+".so" {
			return ", in kernel " + kernel
		}
	}
	if len(kernels) == 0 {
		return ""
	}
	return ", while " + english.PluralWord(len(kernels), "kernel", "") + " " + english.WordSeries(kernels, "and") + " had not been seen to end"
}
