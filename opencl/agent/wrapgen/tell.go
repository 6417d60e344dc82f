package main

import (
	"fmt"
	"strings"

	"clscope/opencl/agent"
	"clscope/opencl/api"
	"clscope/opencl/capture"
)

var captureConstants = []constant{
	{"ENV_TELL", agent.EnvTell}, {"TELL_NOTHING", agent.TellNothing}, {"TELL_ALL", agent.TellAll},
	{"MESSAGE_CALL", agent.MessageCall}, {"MESSAGE_RESULTS", agent.MessageResults}, {"MESSAGE_RUN_HELD", agent.MessageRunHeld},
	{"MESSAGE_PRINT", agent.MessagePrint}, {"MAX_PRINTED", agent.MaxPrinted}, {"MESSAGE_ASK", agent.MessageAsk}, {"ASKED_FOR", int(api.ByName(agent.AskedFor).ID)},
	{"MAX_TOLD_PARAMS", agent.MaxToldParams}, {"MAX_TOLD_DATA", agent.MaxToldData}, {"MAX_NOTES", agent.MaxNotes}, {"MAX_ANSWER", agent.MaxAnswer},
	{"ORDER_QUERY", agent.OrderQuery}, {"ORDER_READ", agent.OrderRead}, {"ORDER_TEXT", agent.OrderText},
	{"ORDER_COPY", agent.OrderCopy}, {"ORDER_REFUSE", agent.OrderRefuse}, {"ORDER_RECALL", agent.OrderRecall}, {"ORDER_CAPTURE", agent.OrderCapture},
	{"COPY_BUFFER", agent.CopyBuffer}, {"COPY_IMAGE", agent.CopyImage}, {"COPY_SVM", agent.CopySVM},
	{"KEEP_OBJECT", agent.KeepObject}, {"KEEP_SAMPLER", agent.KeepSampler},
	{"PLAN_HOLD", agent.PlanHold}, {"PLAN_CLONE", agent.PlanClone}, {"PLAN_FLUSH", agent.PlanFlush}, {"PLAN_SHED", agent.PlanShed},
	{"INPUTS_MARK_AT", capture.InputsMarkAt}, {"OUTPUTS_MARK_AT", capture.OutputsMarkAt},
	{"MARK_DONE", int(capture.MarkDone)}, {"MARK_FAILED", int(capture.MarkFailed)},
}

// told makes the expression that describes the call to the owner.
func (w wrapper) told(returned bool) string {
	fields := []string{fmt.Sprintf(".function = %d, .returned = %t, .status = status", w.ID, returned)}
	if returned && w.ReturnsValue() {
		fields = append(fields, ".result = result")
	}
	for i, p := range w.Params {
		cast := ""
		if p.IsPointer() {
			cast = "(uintptr_t)"
		}
		fields = append(fields, fmt.Sprintf(".words[%d] = %s%s", i, cast, p.Name))
		if agent.IsToldData(p) {
			pointer, size := w.extent(p)
			fields = append(fields, fmt.Sprintf(".data[%d] = {%s, %s}", i, pointer, size))
		}
	}
	return "&(struct told){" + strings.Join(fields, ", ") + "}"
}

func (w wrapper) telling() string {
	return fmt.Sprintf("unlikely(LOAD(tell_level) >= %d)", agent.TellingOf(w.Function).Level)
}

var tellFunctions = map[agent.Manner]string{agent.Note: "tell_note", agent.Conversation: "tell_and_answer"}

func (w wrapper) tellBefore() {
	switch manner := agent.TellingOf(w.Function).Before; {
	case agent.IsDispatch(w.Function):
		w.line("struct order order;")
		w.line("int conversation = %s ? captures_ask(%s, &order) : -1;", w.telling(), w.told(false))
	case w.Name == "clCreateProgramWithBinary":
		w.line("bool refused = %s && tell_and_answer(%s) == ORDER_REFUSE;", w.telling(), w.told(false))
	case manner == agent.Forecast:
		w.line("if (%s && size >= %d) tell_now(%s);", w.telling(), agent.LeastForecast, w.told(false))
	case manner != agent.Untold:
		w.line("if (%s) %s(%s);", w.telling(), tellFunctions[manner], w.told(false))
	}
}

// orOrdered makes the call, unless the conversation before it has ordered otherwise.
func (w wrapper) orOrdered(call string) string {
	switch {
	case agent.IsDispatch(w.Function):
		sizes := "true, 1, NULL, NULL, NULL"
		if w.Index("work_dim") >= 0 {
			sizes = "false, work_dim, global_work_offset, global_work_size, local_work_size"
		}
		return fmt.Sprintf("unlikely(conversation >= 0) ? captures_dispatch(conversation, &order, &(struct launch){real, command_queue, kernel, %s, "+
			"num_events_in_wait_list, event_wait_list, (cl_event *)passed_event, event != NULL}) : %s", sizes, call)
	case w.Name == "clCreateProgramWithBinary":
		return "refused ? tell_refuse_binaries(num_devices, binary_status, passed_errcode_ret) : " + call
	}
	return call
}

func (w wrapper) tellAfter() {
	manner := agent.TellingOf(w.Function).After
	if manner == agent.Untold {
		return
	}
	condition := w.telling()
	if !agent.HasFailureTold(w.Function) {
		condition += " && status == CL_SUCCESS"
	}
	if w.Name == "clGetProgramInfo" {
		condition += " && param_name == CL_PROGRAM_BINARIES && param_value"
	}
	w.line("if (%s) %s(%s);", condition, tellFunctions[manner], w.told(true))
}
