package main

import (
	"fmt"
	"strings"

	"clscope/opencl/agent"
	"clscope/opencl/api"
)

// Wrappers use plain C types, so the agent builds against any version of the Khronos headers.
var cTypes = map[api.Width]string{api.Bits32: "uint32_t", api.Bits64: "uint64_t", api.Word: "size_t"}

// wrapper writes the C for one function.
type wrapper struct {
	*strings.Builder
	*api.Function
	hooks
}

func wrappers() string {
	var out strings.Builder
	for _, header := range []string{"callbacks", "captures", "objects", "polls", "queues", "standins", "tell"} {
		fmt.Fprintf(&out, "#include \"%s.h\"\n", header)
	}
	for i := range api.Functions {
		w := wrapper{&out, &api.Functions[i], hooksOf(&api.Functions[i])}
		w.traced()
		w.entryPoints()
	}
	out.WriteString("\nconst struct function functions[FUNCTION_LIMIT] = {\n")
	for _, f := range api.Functions {
		fmt.Fprintf(&out, "    [%d] = {%q, {", f.ID, f.Name)
		for route := range routes {
			fmt.Fprintf(&out, "(entry_point)route%d_%s, ", route, f.Name)
		}
		out.WriteString("}},\n")
	}
	return out.String() + "};\n"
}

func (w wrapper) line(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); text != "" {
		w.WriteString("    " + text + "\n")
	}
}

func (w wrapper) returnType() string {
	switch {
	case w.ReturnsValue():
		return "void *"
	case w.Returns == "void":
		return "void"
	}
	return "int32_t"
}

// join lists the parameters as text gives them, and then the extra ones.
func (w wrapper) join(text func(api.Param) string, extra ...string) string {
	var texts []string
	for _, p := range w.Params {
		texts = append(texts, text(p))
	}
	return strings.Join(append(texts, extra...), ", ")
}

func name(p api.Param) string { return p.Name }

func declaration(p api.Param) string {
	if p.IsPointer() {
		return "void *" + p.Name
	}
	return cTypes[p.Width] + " " + p.Name
}

func (w wrapper) declarations() string {
	if len(w.Params) == 0 {
		return "void"
	}
	return w.join(declaration)
}

// returning makes a statement that returns a call's result, or only makes the call in a void function.
func (w wrapper) returning(call string) string {
	if w.Returns == "void" {
		return "{ " + call + "; return; }"
	}
	return "return " + call + ";"
}

func (w wrapper) callReal(argument func(api.Param) string) string {
	return fmt.Sprintf("((%s (*)(%s))real)(%s)", w.returnType(), w.declarations(), w.join(argument))
}

func (w wrapper) entryPoints() {
	traced := func(target string) string {
		return w.returning(fmt.Sprintf("%s%s(%s)", agent.CallSymbolPrefix, w.Name, w.join(name, target)))
	}
	// The second meeting with a call is the common case in a route, so it is passed on without a stack frame.
	for route := range routes {
		fmt.Fprintf(w.Builder, "static %s route%d_%s(%s) {\n", w.returnType(), route, w.Name, w.declarations())
		w.line("entry_point real = routes[%d][%d];", w.ID, route)
		w.line("if (call_is_forwarded(%d, real)) %s", w.ID, w.returning(w.callReal(name)))
		w.line("%s\n}", traced("real"))
	}
	if w.ID < api.FirstExtension {
		head := fmt.Sprintf("EXPORT %s exported_%s(%s)", w.returnType(), w.Name, w.declarations())
		fmt.Fprintf(w.Builder, "%s __asm__(%q);\n", head, w.Name)
		fmt.Fprintf(w.Builder, "%s { %s }\n", head, traced(fmt.Sprintf("binding_next(%d)", w.ID)))
	}
}

func (w wrapper) traced() {
	fmt.Fprintf(w.Builder, "\nSTOP_POINT %s %s%s(%s) {\n", w.returnType(), agent.CallSymbolPrefix, w.Name, w.join(declaration, "entry_point real"))
	w.line("struct call call;")
	w.line("call_open(&call, %d, real, %t);", w.ID, w.ShapesObjects())
	w.line("int32_t status = CL_SUCCESS;")
	w.line("%s", w.before)
	w.tellBefore()
	if w.Name == "clGetEventInfo" {
		w.pollBody()
	} else {
		w.enter("call_enter(&call, %d)")
		w.invoke()
		w.leave()
	}
	w.tellAfter()
	w.line("%s", w.after)
	w.line("if (unlikely(status != CL_SUCCESS)) %s(%d, status);", agent.FailureSymbol, w.ID)
	w.line("call_close(&call);")
	if w.ReturnsValue() {
		w.line("return result;")
	} else if w.Returns != "void" {
		w.line("return status;")
	}
	w.WriteString("}\n")
}

// pollBody records a repeated poll only if its answer has changed, and then after the fact.
func (w wrapper) pollBody() {
	w.line("bool poll = polls_is_poll(param_name, param_value_size, param_value);")
	w.substitutes()
	w.line("if (poll && polls_repeat(&call, real, event, param_value_size, param_value, passed_param_value_size_ret, &status)) {")
	w.line("if (!call.kind) { call_close(&call); return status; }")
	w.enter("call_enter_late(&call, %d)")
	w.line("} else {")
	w.enter("call_enter(&call, %d)")
	w.line("status = %s;", w.call())
	w.line("}")
	w.leave()
	w.line("if (poll && status == CL_SUCCESS) polls_note(&call, event, param_value);")
}

func (w wrapper) enter(start string) {
	w.line("if (likely(call.kind)) {")
	w.line("    uint8_t *at = "+start+";", w.ID)
	for _, p := range w.Params {
		if p.IsPointer() {
			w.line("    at = put_argument_pointer(at, %s);", p.Name)
		} else {
			w.line("    at = put_number(at, %s);", p.Name)
		}
	}
	w.line("    record_commit(at, call.time); %s", w.entered)
	w.line("}")
}

// passed names what the driver gets for a parameter: the agent supplies outputs that it needs and the
// program did not ask for.
func (w wrapper) passed(p api.Param) string {
	if p.Shape == api.OutStatus || w.filler(p) != nil || (p.Name == "event" && w.EnqueuesCommand()) {
		return "passed_" + p.Name
	}
	return p.Name
}

// filler returns the parameter whose written length p gives.
func (w wrapper) filler(p api.Param) *api.Param {
	for i, other := range w.Params {
		if other.Filled == p.Name {
			return &w.Params[i]
		}
	}
	return nil
}

func (w wrapper) substitutes() {
	for _, p := range w.Params {
		switch {
		case w.passed(p) == p.Name:
		case p.Shape == api.OutStatus:
			w.line("int32_t *passed_%[1]s = %[1]s ? %[1]s : &status;", p.Name)
		case p.Name != "event":
			w.line("%s own_%s = 0;", cTypes[p.Width], p.Name)
			w.line("%[1]s *passed_%[2]s = %[2]s || !%[3]s ? %[2]s : &own_%[2]s;", cTypes[p.Width], p.Name, w.filler(p).Name)
		case w.Index("event_wait_list") < 0:
			w.line("void **passed_event = event;")
		default:
			w.line("void *own_event = NULL, **passed_event = call.kind && !event ? &own_event : event;")
			w.line("void *saved_wait_list = call.kind ? commands_save_wait_list(event, event_wait_list, num_events_in_wait_list) : NULL;")
		}
	}
}

func (w wrapper) call() string {
	if w.instead != "" {
		return fmt.Sprintf("%s(real, %s)", w.instead, w.join(w.passed))
	}
	return w.orOrdered(w.callReal(w.passed))
}

func (w wrapper) invoke() {
	w.substitutes()
	switch {
	case w.ReturnsValue():
		w.line("void *result = %s;", w.call())
	case w.Returns == "void":
		w.line("%s;", w.call())
	default:
		w.line("status = %s;", w.call())
	}
	if w.Index("errcode_ret") >= 0 {
		w.line("status = *passed_errcode_ret;")
		// Some drivers leave the code untouched on success. Only a failed link also returns an object.
		w.line("if (result && status != CL_LINK_PROGRAM_FAILURE) status = CL_SUCCESS;")
	}
}

func (w wrapper) leave() {
	w.line("if (likely(call.kind)) {")
	if w.EnqueuesCommand() {
		w.line("    uint64_t call_start = call.time;")
	}
	w.line("    uint8_t *at = call_leave(&call, status);")
	if w.ReturnsValue() {
		w.line("    at = put_pointer(at, result);")
	}
	if w.EnqueuesCommand() {
		queue := "command_queue"
		if w.Index(queue) < 0 {
			queue = "commands_queue_of(timed)"
		}
		w.line("    void *timed = status == CL_SUCCESS && passed_event ? *passed_event : NULL, *queue = %s;", queue)
		if agent.IsDispatch(w.Function) {
			w.line("    if (unlikely(conversation >= 0)) timed = standins_kernel_event(timed, NULL);")
		}
		w.line("    uint64_t number = status == CL_SUCCESS ? commands_next_number() : 0;")
		w.line("    at = put_pointer(put_number(at, number), queue);")
	}
	for _, p := range w.Params {
		if p.Shape.IsRecorded() {
			w.line("    at = %s;", w.pointee(p))
		}
	}
	w.line("    record_commit(at, call.time);")
	if w.Index("event_wait_list") >= 0 {
		w.line("    if (unlikely(saved_wait_list)) free(saved_wait_list);")
	}
	if w.EnqueuesCommand() {
		w.line("    commands_track(queue, timed, event, number, call_start, call.time);")
	}
	if w.created != "" {
		w.line("    if (status == CL_SUCCESS) { %s }", w.created)
	}
	w.line("}")
}

func elementSize(p api.Param) string {
	if p.Width != api.Void {
		return "sizeof(" + cTypes[p.Width] + ")"
	} else if p.Type == "void" {
		return "1"
	}
	return "sizeof(" + p.Type + ")"
}

// extent returns where the elements of a parameter are, and their size in bytes.
func (w wrapper) extent(p api.Param) (pointer, size string) {
	count, pointer := p.Count, p.Name
	switch p.Shape {
	case api.Triple:
		count = "3"
	case api.Single, api.OutSingle:
		count, pointer = "1", fmt.Sprintf("%s ? (void *)%s : NULL", p.Name, w.passed(p))
	case api.OutArray, api.OutBlob:
		count = fmt.Sprintf("(%s && status == CL_SUCCESS ? smaller(%s, *passed_%s) : 0)", p.Name, p.Count, p.Filled)
	default:
	}
	if p.Name == "event_wait_list" {
		pointer = "saved_wait_list ? saved_wait_list : event_wait_list"
	}
	return pointer, count + " * " + elementSize(p)
}

func (w wrapper) pointee(p api.Param) string {
	put := "put_input"
	switch {
	case p.Shape == api.Text:
		return fmt.Sprintf("put_text(at, %s)", p.Name)
	case p.Shape == api.Properties:
		return fmt.Sprintf("put_properties(at, %s, %s)", p.Name, elementSize(p))
	case p.Shape.IsOutput():
		put = "put_output"
	}
	pointer, size := w.extent(p)
	return fmt.Sprintf("%s(at, %s, %s, status == CL_SUCCESS)", put, pointer, size)
}
