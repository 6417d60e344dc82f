package host

import (
	"bytes"
	"math"
	"strings"

	"clscope/debugger/expr"
	"clscope/opencl/api"
	"clscope/opencl/stream"
)

// handleTag begins the name of the struct behind each of OpenCL's handles.
const handleTag = "_cl_"

// IsHandle reports whether a pointer's type is that of an OpenCL object.
func IsHandle(t *expr.Type) bool {
	return t.Kind == expr.Pointer && strings.HasPrefix(t.Elem.Tag, handleTag)
}

// readCall reads the arguments of an OpenCL function, at its first instruction.
func (a *activation) readCall(function *api.Function) *stream.Call {
	call := &stream.Call{Function: function, Pointees: make([][]byte, len(function.Params))}
	for i, param := range function.Params {
		value, _ := a.Registers.Argument(a.Memory, i) // the stack of a running thread can be read
		if !param.IsPointer() && param.Width == api.Bits32 {
			value &= math.MaxUint32
		}
		call.Values = append(call.Values, value)
	}
	return call
}

// ReadInputs fills in what the pointers of a call that has not returned lead to, as far as they can be followed.
// The agent leaves that until a call has returned, since only then is it safe from inside the process.
func ReadInputs(call *stream.Call, memory expr.Memory, wordSize int) {
	for i, param := range call.Function.Params {
		element := param.ElementSize(wordSize)
		count, endsAtZero := uint64(1), param.Shape == api.Text || param.Shape == api.Properties
		switch {
		case call.Values[i] == 0 || param.Shape == api.Scalar || param.Shape.IsOutput() || element == 0:
			continue
		case param.Shape == api.Triple:
			count = 3
		case endsAtZero:
			count = stream.MaxData
		case param.Shape != api.Single:
			count = call.Value(param.Count)
		}
		data, piece := []byte{}, make([]byte, element)
		for n := uint64(0); n < count && len(data) < stream.MaxData; n++ {
			if memory.Read(call.Values[i]+uint64(len(data)), piece) != nil {
				data = nil
				break
			}
			// A list of properties ends with a zero key, but may hold zero values.
			if endsAtZero && bytes.Count(piece, []byte{0}) == element && (param.Shape == api.Text || n%2 == 0) {
				break
			}
			data = append(data, piece...)
		}
		call.Pointees[i] = data
	}
}

func parameterType(param api.Param) *expr.Type {
	t := expr.UlongType.Named(param.Type)
	switch {
	case param.Shape == api.Text:
		t = expr.CharType
	case param.Width == api.Void:
		t = expr.VoidType
	case param.Type == "cl_int":
		t = expr.IntType.Named(param.Type)
	case param.Width == api.Bits32:
		t = expr.UintType.Named(param.Type)
	case param.Width == api.Word && param.Type != "size_t":
		object := &expr.Type{Kind: expr.Void, Name: "void", Tag: "_" + param.Type, Size: 1}
		t = expr.PointerTo(object).Named(param.Type)
	}
	if param.Shape != api.Scalar {
		return expr.PointerTo(t)
	}
	return t
}

func callVariables(call *stream.Call, memory expr.Memory) (variables []Variable) {
	for i, param := range call.Function.Params {
		variables = append(variables, Variable{param.Name, expr.Number(parameterType(param), memory, call.Values[i]), true})
	}
	return variables
}

// Failure is an OpenCL call that has just failed.
type Failure struct {
	Function *api.Function
	Status   int32
}

// readFailure reads the arguments of the agent's function that is entered after a failure.
func (a *activation) readFailure() *Failure {
	function, _ := a.Registers.Argument(a.Memory, 0) // these two are in registers
	status, _ := a.Registers.Argument(a.Memory, 1)
	return &Failure{api.ByID(api.FunctionID(function)), int32(status)}
}

func (f *Failure) variables() []Variable {
	return []Variable{{"$status", expr.Number(expr.IntType, nil, uint64(f.Status)), true}}
}
