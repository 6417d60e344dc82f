package advice

import (
	"cmp"
	"fmt"
	"strings"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// usage has the rules on single calls.
type usage struct {
	failed     map[failure]*failures
	deprecated map[use]*evidence
}

type failure struct {
	function *api.Function
	status   int32
}

type failures struct {
	evidence
	build *trace.Build // the first, if they are builds
}

type use struct {
	function *api.Function
	process  *trace.Process
}

var isDeprecated = func() (is [api.FunctionLimit]bool) {
	for _, f := range api.Functions {
		is[f.ID] = f.Deprecation().Since != 0
	}
	return is
}()

// Asking for a kind of device is the way to learn whether there is one.
var deviceNotFound = int32(api.Value("CL_DEVICE_NOT_FOUND"))

func (a *Adviser) checkUsage(r *trace.Return) {
	if r.Status != 0 && r.Status != deviceNotFound {
		f := entry(&a.failed, failure{r.Function, r.Status})
		f.build = cmp.Or(f.build, r.Build)
		a.note(&f.evidence, siteOf(r), r.Duration())
	}
	if isDeprecated[r.Function.ID] {
		a.note(entry(&a.deprecated, use{r.Function, r.Thread.Process}), siteOf(r), 0)
	}
}

// oldestPlatform returns the lowest version among the platforms that a process has used, or 0. A program that
// serves several has to suit that one.
func oldestPlatform(p *trace.Process) (oldest int) {
	for _, device := range p.Devices {
		for _, text := range []string{device.PlatformVersion, device.Version} {
			var major, minor int
			if n, _ := fmt.Sscanf(text, "OpenCL %d.%d", &major, &minor); n == 2 {
				if version := 100*major + 10*minor; oldest == 0 || version < oldest {
					oldest = version
				}
				break
			}
		}
	}
	return oldest
}

func (a *Adviser) usageItems() (items []Item) {
	for f, e := range a.failed {
		message := fmt.Sprintf("%s failed with %s %s.", f.function.Name, api.StatusName(f.status), times(e.count))
		if e.build != nil {
			if reason := a.trace.FirstError(e.build); reason != "" {
				message += " The log says: " + reason
			}
		}
		items = append(items, e.item(FailedCall, message, "Check the status that it returns. To stop there, use `catch error` in the debugger."))
	}
	merged := map[*api.Function]*evidence{}
	for _, p := range a.trace.Processes {
		for i := range api.Functions {
			f := &api.Functions[i]
			if e := a.deprecated[use{f, p}]; e != nil && oldestPlatform(p) >= f.Deprecation().Since {
				entry(&merged, f).merge(e)
			}
		}
	}
	for f, e := range merged {
		d, remedy := f.Deprecation(), "Do without it."
		if d.Instead != "" {
			remedy = "Use " + d.Instead + "."
		}
		items = append(items, e.item(Deprecated,
			fmt.Sprintf("%s is deprecated on this platform, as it has been since OpenCL %d.%d. It was called %s.", f.Name, d.Since/100, d.Since/10%10, times(e.count)), remedy))
	}
	return items
}

func (e *evidence) merge(other *evidence) {
	e.count, e.time, e.bytes, e.all = e.count+other.count, e.time+other.time, e.bytes+other.bytes, append(e.all, other.all...)
	e.calls = append(e.calls, other.calls...)
	e.calls = e.calls[:min(len(e.calls), examples)]
}

func times(count int64) string {
	if count == 1 {
		return "once"
	}
	return units.Plural(count, "time", "times")
}

func hasAny(words ...string) func(string) bool {
	return func(function string) bool {
		for _, word := range words {
			if strings.Contains(function, word) {
				return true
			}
		}
		return false
	}
}
