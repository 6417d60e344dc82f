package agent

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"clscope/opencl/api"
	"clscope/session"
)

// Settings tell the agents of one run what to record, and where.
type Settings struct {
	Library   string // from Install
	Session   session.Dir
	Socket    string
	LeftOut   []*api.Function
	CallSites bool
	// ByLine makes C's standard output write each line at once, as it does to a terminal.
	ByLine bool
	Tell   Level
	// Calls are recorded from WindowStart until WindowEnd, on the streams' clock. Zero leaves that side open.
	WindowStart, WindowEnd int64
}

// Apply changes a program's environment so that the agent attaches to it.
func (s Settings) Apply(environment map[string]string) {
	// The agent goes nearest to the program: first among preloads, and last among layers.
	environment["LD_PRELOAD"] = joinList(append([]string{s.Library}, others(environment["LD_PRELOAD"])...))
	environment["OPENCL_LAYERS"] = joinList(append(others(environment["OPENCL_LAYERS"]), s.Library))
	// AddressSanitizer wants to be the first library, lest another replace malloc. The agent does not.
	environment["ASAN_OPTIONS"] = joinList([]string{"verify_asan_link_order=0", environment["ASAN_OPTIONS"]})

	environment[EnvSession] = string(s.Session)
	environment[EnvSocket] = s.Socket
	environment[EnvLeftOut] = leftOutMask(s.LeftOut)
	environment[EnvWindowStart] = strconv.FormatInt(s.WindowStart, 10)
	environment[EnvWindowEnd] = strconv.FormatInt(s.WindowEnd, 10)
	environment[EnvTell] = strconv.Itoa(int(s.Tell))
	digit := map[bool]string{false: "0", true: "1"}
	environment[EnvCallSites], environment[EnvByLine] = digit[s.CallSites], digit[s.ByLine]
}

// Detach removes an enclosing run's agent from an environment.
func Detach(environment map[string]string) {
	for _, name := range []string{"LD_PRELOAD", "OPENCL_LAYERS"} {
		if list, set := environment[name]; set {
			environment[name] = joinList(others(list))
		}
	}
}

// IsLibrary reports whether a path is that of an agent.
func IsLibrary(path string) bool { return strings.HasSuffix(path, "/"+libraryName) }

func others(list string) []string {
	return slices.DeleteFunc(strings.Split(list, ":"), IsLibrary)
}

func joinList(items []string) string {
	return strings.Join(slices.DeleteFunc(items, func(item string) bool { return item == "" }), ":")
}

// leftOutMask has a 1 at the number of each function.
func leftOutMask(functions []*api.Function) string {
	if len(functions) == 0 {
		return ""
	}
	mask := bytes.Repeat([]byte{'0'}, int(api.FunctionLimit))
	for _, f := range functions {
		mask[f.ID] = '1'
	}
	return string(mask)
}
