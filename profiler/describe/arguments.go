// Package describe puts a trace's events into words.
package describe

import (
	"fmt"
	"regexp"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/stream"
	"clscope/profiler/source"
	"clscope/profiler/trace"
)

// Describer describes the events of an indexed trace. One goroutine may use it, holding the trace's read lock.
type Describer struct {
	trace       *trace.Trace
	reader      *trace.Reader
	definitions map[definitionKey]source.Definition
}

type definitionKey struct {
	program *trace.Program
	kernel  string
}

// New returns a describer.
func New(t *trace.Trace) *Describer {
	return &Describer{t, t.NewReader(), map[definitionKey]source.Definition{}}
}

// Field is a named value. Link, if not zero, is the event that it leads to.
type Field struct {
	Name, Value string
	Link        trace.Event
}

// Call is a call with its arguments as text.
type Call struct {
	Function  string
	Arguments []Field
	Result    string
}

// objectName matches a value that says what it is without its parameter's name.
var objectName = regexp.MustCompile(`^(platform|device|context|queue|buffer|image|sampler|program|kernel|event) \d`)

// ArgumentLine returns the arguments on one line.
func (c Call) ArgumentLine() string {
	var line strings.Builder
	for i, field := range c.Arguments {
		if i > 0 {
			line.WriteString(", ")
		}
		if field.Name == "returned" || !objectName.MatchString(field.Value) {
			line.WriteString(field.Name + ": ")
		}
		line.WriteString(field.Value)
	}
	return line.String()
}

// String returns the whole call on one line.
func (c Call) String() string {
	if line := c.Function + "(" + c.ArgumentLine() + ")"; c.Result == "" || c.Result == inFlight {
		return line
	}
	return c.Function + "(" + c.ArgumentLine() + ") = " + c.Result
}

const inFlight = "in flight"

// decoded is a call read from disk, with what is needed to name its handles.
type decoded struct {
	*stream.Call
	describer *Describer
	process   *trace.Process
	span      trace.Span
	wordSize  int
}

func (d *Describer) decode(id trace.CallID) (decoded, error) {
	call, err := d.reader.Call(id)
	process := d.trace.ThreadOf(id).Process
	return decoded{call, d, process, d.trace.Call(id).Span, int(process.Header().WordSize)}, err
}

// formatter names handles as they were at a time.
func (c decoded) formatter(time int64) api.Formatter {
	return api.Formatter{WordSize: c.wordSize, Object: func(handle uint64) string {
		return c.describer.trace.ObjectName(c.process.ObjectAt(handle, time))
	}}
}

// Call decodes a call.
func (d *Describer) Call(id trace.CallID) Call {
	c, err := d.decode(id)
	if err != nil {
		return Call{Function: d.trace.NameOf(id.Event()), Result: "unreadable", Arguments: []Field{{Name: "error", Value: err.Error()}}}
	}
	return c.describe()
}

func (c decoded) describe() Call {
	described := Call{Function: c.Function.Name, Result: c.result()}
	for i, param := range c.Function.Params {
		if param.Shape != api.OutStatus && param.Type != "opaque" {
			described.Arguments = append(described.Arguments, Field{Name: param.Name, Value: c.argument(i)})
		}
	}
	if c.Returned && c.Function.ReturnsValue() {
		returned := c.created().Value(c.Function.Returns, c.Result)
		described.Arguments = append(described.Arguments, Field{Name: "returned", Value: returned})
	}
	return described
}

// created names the handles that the call gave out. Queues and kernels get their records just after it.
func (c decoded) created() api.Formatter {
	return api.Formatter{WordSize: c.wordSize, Object: func(handle uint64) string {
		if c.Function.ShapesObjects() {
			return c.describer.trace.ObjectName(c.process.ObjectFrom(handle, c.span.End))
		}
		return c.describer.trace.ObjectName(c.process.ObjectAt(handle, c.span.End))
	}}
}

func (c decoded) result() string {
	switch {
	case !c.Returned:
		return inFlight
	case c.Function.Returns != "cl_int" && c.Function.Index("errcode_ret") < 0:
		return ""
	}
	return api.StatusName(c.Status)
}

func (c decoded) argument(i int) string {
	param, value, data := c.Function.Params[i], c.Values[i], c.Pointees[i]
	f := c.formatter(c.span.Start)
	if param.Shape.IsOutput() {
		f = c.created()
	}
	var text string
	switch {
	case param.Name == "arg_index":
		return strings.TrimSpace(fmt.Sprint(value, " ", parenthesised(c.kernelParameter().Name)))
	case param.Shape == api.Scalar:
		return f.Value(scalarType(param), value)
	case data == nil:
		return api.Pointer(value)
	case param.Name == "arg_value":
		text = c.kernelArgument()
	case param.Name == "param_value":
		text = f.Info(uint32(c.Value("param_name")), data, true)
	case param.Shape == api.Blob:
		text = source.Parameter{}.Format(data)
	default:
		text = f.Pointee(param, data)
	}
	if len(data) == stream.MaxData {
		text += "…"
	}
	return text
}

func parenthesised(text string) string {
	if text == "" {
		return ""
	}
	return "(" + text + ")"
}

// scalarType refines the types that say too little.
func scalarType(param api.Param) string {
	switch param.Name {
	case "size", "length", "cb_args":
		return "bytes"
	case "execution_status", "command_exec_callback_type":
		return "execution_status"
	}
	return param.Type
}

// kernelParameter returns what the source says of the parameter that the call sets.
func (c decoded) kernelParameter() source.Parameter {
	kernel := c.describer.trace.Kernel(c.process.ObjectAt(c.Value("kernel"), c.span.Start))
	parameters := c.describer.definition(kernel).Parameters
	if index := c.Value("arg_index"); index < uint64(len(parameters)) {
		return parameters[index]
	}
	return source.Parameter{}
}

// kernelArgument returns the value that a clSetKernelArg or one of its kin sets.
func (c decoded) kernelArgument() string {
	data, parameter, f := c.Pointee("arg_value"), c.kernelParameter(), c.formatter(c.span.Start)
	switch {
	case c.Function.Index("arg_size") < 0:
		return api.Pointer(c.Value("arg_value"))
	case data == nil && c.Value("arg_value") != 0:
		return api.Pointer(c.Value("arg_value"))
	case data == nil:
		return fmt.Sprintf("no value, %s bytes", api.Size(c.Value("arg_size")))
	case len(data) == f.WordSize && !parameter.IsNumeric():
		handle := api.Numbers(data, f.WordSize)[0]
		if f.Object(handle) != "" || parameter.Pointer {
			return f.Value("cl_mem", handle)
		}
	}
	return parameter.Format(data)
}

func (d *Describer) definition(kernel *trace.Kernel) source.Definition {
	if kernel == nil {
		return source.Definition{}
	}
	key := definitionKey{kernel.Program, kernel.Name}
	definition, known := d.definitions[key]
	if !known {
		_, definition, _ = FindKernel(d.trace, kernel.Program, kernel.Name, kernel.Arguments)
		d.definitions[key] = definition
	}
	return definition
}

// FindKernel looks for a kernel in a program's recorded source, and in those that it was linked from.
func FindKernel(t *trace.Trace, program *trace.Program, name string, arguments int) (*trace.Program, source.Definition, bool) {
	seen := map[*trace.Program]bool{nil: true}
	for queue := []*trace.Program{program}; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !seen[p] {
			seen[p], queue = true, append(queue, p.Inputs...)
			// A source that cannot be read is reported where it is opened.
			text, _ := t.Dir.Text(p.Source)
			if definition, ok := source.FindKernel(text, name, arguments); ok {
				return p, definition, true
			}
		}
	}
	return nil, source.Definition{}, false
}
