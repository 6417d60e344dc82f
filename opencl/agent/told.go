package agent

import (
	"slices"
	"strings"

	"clscope/opencl/api"
)

// Level says which calls an agent tells its owner of.
type Level int

// The levels. Each includes those before it.
const (
	TellNothing  Level = iota
	TellPrograms       // how programs are made, so that a binary can be traced to its source
	TellAll            // all that a capture needs
)

// Manner says how a call is told.
type Manner int

// The manners.
const (
	Untold       Manner = iota
	Note                // the call goes on at once, and is sent with the next conversation
	Conversation        // the calling thread answers questions until it gets an order
	Forecast            // the call goes on at once, and is sent at once, if its size is at least LeastForecast
)

// LeastForecast is the size of an allocation for which the owner makes room in good time.
const LeastForecast = 1 << 20

// Telling says when the agent tells of a function: before the driver is called, and after it has succeeded.
type Telling struct {
	Level         Level
	Before, After Manner
}

// IsDispatch reports whether the function runs a kernel. The conversation before it can order a capture.
func IsDispatch(f *api.Function) bool {
	return f.Name == "clEnqueueNDRangeKernel" || f.Name == "clEnqueueTask"
}

// IsPlainBuffer reports whether the function makes a buffer that its parameters describe.
func IsPlainBuffer(f *api.Function) bool { return strings.HasPrefix(f.Name, "clCreateBuffer") }

// HasFailureTold reports whether the function is told after the call even if that failed.
func HasFailureTold(f *api.Function) bool {
	return f.Name == "clBuildProgram" || f.Name == "clCompileProgram"
}

var notedAfter = []string{
	"clRetainMemObject", "clCreateKernel", "clCreateKernelsInProgram", "clCloneKernel",
	"clSetKernelArg", "clSetKernelArgSVMPointer", "clSetKernelArgMemPointerINTEL", "clSetKernelExecInfo",
	"clEnqueueWriteBuffer", "clEnqueueWriteBufferRect", "clEnqueueFillBuffer", "clEnqueueCopyBuffer", "clEnqueueCopyBufferRect", "clEnqueueMapBuffer",
	"clEnqueueWriteImage", "clEnqueueFillImage", "clEnqueueCopyImage", "clEnqueueCopyBufferToImage", "clEnqueueCopyImageToBuffer", "clEnqueueMapImage",
	"clEnqueueSVMMemcpy", "clEnqueueSVMMemFill", "clEnqueueSVMMap", "clEnqueueNativeKernel",
	"clEnqueueUnmapMemObject", "clEnqueueSVMUnmap", "clCreateUserEvent", "clSetUserEventStatus",
}

// TellingOf says how the agent tells of a function. An object's end is told before the call,
// since another thread may get its handle again before this one has returned.
func TellingOf(f *api.Function) Telling {
	switch {
	case f.Name == "clCreateProgramWithBinary", HasFailureTold(f):
		return Telling{TellPrograms, Conversation, Conversation}
	case f.Name == "clLinkProgram", f.Name == "clGetProgramInfo":
		return Telling{TellPrograms, Untold, Conversation}
	case f.Returns == "cl_program":
		return Telling{TellPrograms, Untold, Note}
	case IsDispatch(f):
		return Telling{TellAll, Conversation, Untold}
	case IsPlainBuffer(f), f.Name == "clSVMAlloc":
		return Telling{TellAll, Forecast, Note}
	case f.Returns == "cl_command_queue":
		return Telling{TellAll, Untold, Note}
	case f.Returns == "cl_mem", f.Returns == "cl_sampler", f.Name == "clEnqueueCommandBufferKHR":
		return Telling{TellAll, Untold, Conversation}
	case f.Name == "clReleaseMemObject", strings.HasSuffix(f.Name, "SVMFree"):
		return Telling{TellAll, Note, Untold}
	case slices.Contains(notedAfter, f.Name):
		return Telling{TellAll, Untold, Note}
	}
	return Telling{}
}

// IsToldData reports whether what a parameter points to is sent with a call. The owner asks for anything else.
func IsToldData(p api.Param) bool {
	return slices.Contains([]api.Shape{api.Array, api.Triple, api.Blob, api.OutArray, api.OutBlob}, p.Shape) &&
		!slices.Contains([]string{"event_wait_list", "binary_status", "strings"}, p.Name)
}
