package project

import (
	"fmt"
	"path"
	"slices"
	"time"

	"clscope/opencl/api"
)

// Recording chooses what is recorded. The zero value records every call, without call sites.
type Recording struct {
	// Functions and LeaveOut hold names, or patterns such as "clEnqueue*". No Functions means all.
	Functions []string `toml:"functions,omitempty"`
	LeaveOut  []string `toml:"leave_out,omitempty"`
	// Delay and Duration are times such as "1.5s".
	Delay     string `toml:"delay,omitempty"`
	Duration  string `toml:"duration,omitempty"`
	Paused    bool   `toml:"paused,omitempty"`
	CallSites bool   `toml:"call_sites,omitempty"`
}

// Check returns what is wrong with the choice, and under which key.
func (r Recording) Check() (key string, err error) {
	for key, patterns := range map[string][]string{"functions": r.Functions, "leave_out": r.LeaveOut} {
		for _, pattern := range patterns {
			if !slices.ContainsFunc(api.Functions, func(f api.Function) bool { return matchesAny([]string{pattern}, f.Name) }) {
				return key, fmt.Errorf("%q matches no OpenCL function; write a name such as clFinish, or a pattern such as clEnqueue*", pattern)
			}
		}
	}
	for key, text := range map[string]string{"delay": r.Delay, "duration": r.Duration} {
		if length, err := time.ParseDuration(text); text != "" && (err != nil || length < 0) {
			return key, fmt.Errorf("the %s %q is not a length of time; write it with a unit, such as 500ms or 2s", key, text)
		}
	}
	return "", nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return matched
	})
}

// LeftOut returns the functions that are not to be recorded.
func (r Recording) LeftOut() (functions []*api.Function) {
	for i := range api.Functions {
		f := &api.Functions[i]
		if matchesAny(r.LeaveOut, f.Name) || (len(r.Functions) > 0 && !matchesAny(r.Functions, f.Name)) {
			functions = append(functions, f)
		}
	}
	return functions
}

// Window returns the delay and duration of a checked choice. Zero means none.
func (r Recording) Window() (delay, duration time.Duration) {
	delay, _ = time.ParseDuration(r.Delay)
	duration, _ = time.ParseDuration(r.Duration)
	return delay, duration
}
