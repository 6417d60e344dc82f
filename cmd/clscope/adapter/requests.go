package adapter

import (
	"encoding/json"
	"errors"

	"github.com/google/go-dap"

	"clscope/debugger/host"
)

const errorsFilter = "errors"

var handlers = map[string]handler{
	"initialize":        (*server).initialize,
	"launch":            taking((*server).launch),
	"attach":            taking((*server).attach),
	"configurationDone": taking((*server).configurationDone),
	"terminate":         taking((*server).terminate),
	"disconnect":        taking((*server).disconnect),

	"setBreakpoints":          taking((*server).setLineBreakpoints),
	"setFunctionBreakpoints":  taking((*server).setFunctionBreakpoints),
	"setExceptionBreakpoints": taking((*server).setErrorBreakpoints),
	"dataBreakpointInfo":      taking((*server).describeWatchpoint),
	"setDataBreakpoints":      taking((*server).setWatchpoints),

	"continue":        moving(host.Move{}),
	"next":            moving(host.Move{Way: host.StepOver}),
	"stepIn":          moving(host.Move{Way: host.StepInto}),
	"stepOut":         moving(host.Move{Way: host.StepOut}),
	"stepBack":        moving(host.Move{Way: host.StepOver, Backward: true}),
	"reverseContinue": moving(host.Move{Backward: true}),
	"pause":           taking((*server).pause),

	"threads":       taking((*server).threads),
	"stackTrace":    taking((*server).stackTrace),
	"exceptionInfo": taking((*server).exceptionInfo),
	"scopes":        taking((*server).scopes),
	"variables":     taking((*server).variables),
	"setVariable":   taking((*server).setVariable),
	"evaluate":      taking((*server).evaluate),
}

func (s *server) initialize(text json.RawMessage) (any, error) {
	s.client = dap.InitializeRequestArguments{LinesStartAt1: true, ColumnsStartAt1: true, PathFormat: "path"}
	if err := json.Unmarshal(text, &s.client); err != nil {
		return nil, err
	} else if s.client.PathFormat != "path" {
		return nil, errors.New(`clscope takes files by their paths: pathFormat must be "path"`)
	}
	s.then(func() { s.event("initialized", nil) })
	return dap.Capabilities{
		SupportsConfigurationDoneRequest: true, SupportsTerminateRequest: true, SupportsStepBack: true,
		SupportsFunctionBreakpoints: true, SupportsConditionalBreakpoints: true, SupportsHitConditionalBreakpoints: true, SupportsDataBreakpoints: true,
		SupportsExceptionFilterOptions: true, SupportsExceptionInfoRequest: true, SupportsDelayedStackTraceLoading: true,
		SupportsEvaluateForHovers: true, SupportsClipboardContext: true, SupportsValueFormattingOptions: true, SupportsSetVariable: true,
		ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{{
			Filter: errorsFilter, Label: "OpenCL errors", Description: "Stop after any OpenCL call that fails",
			SupportsCondition: true, ConditionDescription: "such as $status != -30",
		}},
	}, nil
}

// offset is what the editor takes off our numbers, which start at 1.
func offset(startsAt1 bool) int {
	if startsAt1 {
		return 0
	}
	return 1
}
