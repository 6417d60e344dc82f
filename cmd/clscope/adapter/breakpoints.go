package adapter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"clscope/app"
	"clscope/debugger/host"
)

// An editor sets breakpoints a whole group at a time: those of one file, or one of these.
const (
	functions   = "\x00functions"
	watchpoints = "\x00watchpoints"
	failures    = "\x00failures"
)

// breakpoint is one of the debugger's, with what the editor was last told of it.
type breakpoint struct {
	group, location string
	told            dap.Breakpoint
}

type wanted struct{ location, condition, hits string }

func (s *server) groupOf(id int) string {
	if i := slices.IndexFunc(s.breakpoints, func(b breakpoint) bool { return b.told.Id == id }); i >= 0 {
		return s.breakpoints[i].group
	}
	return ""
}

// hitsToSkip reads a hit condition.
func hitsToSkip(text string) (int, error) {
	text = strings.TrimSpace(text)
	number, after := strings.CutPrefix(strings.TrimPrefix(text, ">="), ">")
	n, err := strconv.Atoi(strings.TrimSpace(cmp.Or(number, "0")))
	if err != nil || n < 0 {
		return 0, fmt.Errorf("a hit count is N or >=N to stop from the Nth hit on, or >N; not %q", text)
	} else if after {
		return n, nil
	}
	return max(0, n-1), nil
}

// replace makes a group what the editor wants. A breakpoint that stays keeps its number and its hits.
func (s *server) replace(group string, all []wanted) dap.SetBreakpointsResponseBody {
	var old []breakpoint
	s.breakpoints = slices.DeleteFunc(s.breakpoints, func(b breakpoint) bool {
		if b.group == group {
			old = append(old, b)
		}
		return b.group == group
	})
	ids := make([]int, len(all))
	for i, w := range all {
		if same := slices.IndexFunc(old, func(b breakpoint) bool { return b.location == w.location }); same >= 0 {
			ids[i], old = old[same].told.Id, slices.Delete(old, same, same+1)
		}
	}
	for _, b := range old {
		_ = s.debugger.DeleteBreakpoint(b.told.Id) // a watchpoint goes with its variable
	}
	told := make([]dap.Breakpoint, len(all))
	for i, w := range all {
		id, err := s.set(ids[i], w, group == watchpoints)
		if err != nil {
			_ = s.debugger.DeleteBreakpoint(ids[i]) // there may be none
			told[i].Message = err.Error()
			continue
		}
		told[i], _ = s.describe(id, s.debugger.Breakpoints())
		s.breakpoints = append(s.breakpoints, breakpoint{group, w.location, told[i]})
	}
	return dap.SetBreakpointsResponseBody{Breakpoints: told}
}

func (s *server) set(id int, w wanted, watch bool) (int, error) {
	skip, err := hitsToSkip(w.hits)
	if err != nil {
		return 0, err
	} else if id != 0 {
		return id, s.debugger.ChangeBreakpoint(id, func(b *app.Breakpoint) { b.Condition, b.Skip = w.condition, skip })
	}
	if watch {
		frame, expression, _ := strings.Cut(w.location, " ")
		handle, _ := strconv.Atoi(frame) // 0 is no frame's
		if _, err := s.enter(handle); err != nil {
			return 0, err
		}
		w.location = expression
	}
	return s.debugger.AddBreakpoint(app.Breakpoint{Breakpoint: host.Breakpoint{Location: w.location, Condition: w.condition, Skip: skip, Watch: watch}})
}

// describe takes a breakpoint on trust before the first stop, when no code is loaded and no kernel built.
func (s *server) describe(id int, all []app.Breakpoint) (described dap.Breakpoint, exists bool) {
	i := slices.IndexFunc(all, func(b app.Breakpoint) bool { return b.ID == id })
	if described.Id = id; i < 0 {
		return described, false
	}
	b := all[i]
	if described.Verified = b.Pending == "" || !s.hasRun; !described.Verified {
		described.Message = "Pending: " + b.Pending + "."
	}
	if _, line := b.Line(); line > 0 {
		if described.Line = line; len(b.Places) > 0 {
			described.Line = b.Places[0].Line
		}
		described.Line -= offset(s.client.LinesStartAt1)
	}
	return described, true
}

func (s *server) updateBreakpoints() {
	s.hasRun = true
	all := s.debugger.Breakpoints()
	for i, b := range s.breakpoints {
		now, exists := s.describe(b.told.Id, all)
		if !exists {
			now.Message = "What it watched is gone."
		}
		if now != b.told {
			s.breakpoints[i].told = now
			s.event("breakpoint", dap.BreakpointEventBody{Reason: "changed", Breakpoint: now})
		}
	}
}

func (s *server) setLineBreakpoints(arguments dap.SetBreakpointsArguments) (any, error) {
	if arguments.Source.Path == "" {
		return nil, errors.New("breakpoints need a source with a path")
	}
	var all []wanted
	for _, b := range arguments.Breakpoints {
		all = append(all, wanted{fmt.Sprintf("%s:%d", arguments.Source.Path, b.Line+offset(s.client.LinesStartAt1)), b.Condition, b.HitCondition})
	}
	return s.replace(arguments.Source.Path, all), nil
}

func (s *server) setFunctionBreakpoints(arguments dap.SetFunctionBreakpointsArguments) (any, error) {
	var all []wanted
	for _, b := range arguments.Breakpoints {
		all = append(all, wanted{b.Name, b.Condition, b.HitCondition})
	}
	return s.replace(functions, all), nil
}

func (s *server) setErrorBreakpoints(arguments dap.SetExceptionBreakpointsArguments) (any, error) {
	var options []dap.ExceptionFilterOptions
	for _, filter := range arguments.Filters {
		options = append(options, dap.ExceptionFilterOptions{FilterId: filter})
	}
	var all []wanted
	for _, option := range append(options, arguments.FilterOptions...) {
		if option.FilterId != errorsFilter {
			return nil, fmt.Errorf("there is no filter %q, only %q", option.FilterId, errorsFilter)
		}
		all = append(all, wanted{location: host.OnErrors, condition: option.Condition})
	}
	return s.replace(failures, all), nil
}

// describeWatchpoint names a variable by its frame's handle and its expression.
func (s *server) describeWatchpoint(arguments dap.DataBreakpointInfoArguments) (any, error) {
	frame, expression := arguments.FrameId, arguments.Name
	if arguments.VariablesReference != 0 {
		parent, err := s.enter(arguments.VariablesReference)
		if err != nil {
			return nil, err
		}
		if frame, expression = arguments.VariablesReference, parent.expressionOf(arguments.Name); parent.kind == workItemScope || expression == "" {
			return dap.DataBreakpointInfoResponseBody{Description: "This is not a variable that can be watched."}, nil
		}
	} else if frame == 0 && s.stop != nil {
		frame = s.handles.add(handle{thread: threadID(s.stop.Thread.Number), level: s.stop.Thread.Frame.Level})
	}
	return dap.DataBreakpointInfoResponseBody{DataId: fmt.Sprintf("%d %s", frame, expression), Description: expression, AccessTypes: []dap.DataBreakpointAccessType{"write"}}, nil
}

func (s *server) setWatchpoints(arguments dap.SetDataBreakpointsArguments) (any, error) {
	var all []wanted
	for _, b := range arguments.Breakpoints {
		all = append(all, wanted{b.DataId, b.Condition, b.HitCondition})
	}
	return s.replace(watchpoints, all), nil
}
