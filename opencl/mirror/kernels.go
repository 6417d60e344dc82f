package mirror

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"

	"golang.org/x/sys/unix"

	"clscope/opencl/agent"
	"clscope/opencl/capture"
)

type kernel struct {
	arguments map[uint64]argument
	// declared are the pointers to shared virtual memory that clSetKernelExecInfo names.
	declared []uint64
	// The rest is asked for at the first dispatch.
	name             string
	parameters       uint64
	program, context uint64
}

type argument struct {
	capture.Argument
	object *object
	// pointer is an address in shared virtual memory, whose block is looked up at the dispatch.
	pointer  uint64
	unusable error
}

func (p *process) noteKernel(c *agent.Call) {
	k := p.kernels[c.Word("kernel", "source_kernel")]
	switch {
	case c.Name == "clCreateKernel":
		p.kernels[c.Result] = &kernel{arguments: map[uint64]argument{}}
	case c.Name == "clCreateKernelsInProgram":
		for _, handle := range c.Words("kernels") {
			p.kernels[handle] = &kernel{arguments: map[uint64]argument{}}
		}
	case k == nil:
	case c.Name == "clCloneKernel":
		clone := *k
		clone.arguments = maps.Clone(k.arguments)
		p.kernels[c.Result] = &clone
	case c.Name == "clSetKernelExecInfo" && c.Word("param_name") == constant("CL_KERNEL_EXEC_INFO_SVM_PTRS"):
		k.declared = c.Words("param_value")
	case c.Index("arg_index") >= 0:
		k.arguments[c.Word("arg_index")] = p.readArgument(c)
	}
}

func (p *process) readArgument(c *agent.Call) (a argument) {
	switch c.Name {
	case "clSetKernelArgMemPointerINTEL":
		a.unusable = errors.New("is in Intel's unified shared memory")
	case "clSetKernelArgSVMPointer":
		a.pointer, a.Size = c.Word("arg_value"), 8
		a.object = p.blockAt(a.pointer)
		a.Value = binary.LittleEndian.AppendUint64(nil, a.pointer)
	default:
		if a.Size, a.Value = c.Word("arg_size"), c.Data("arg_value"); a.Value != nil && a.Size > agent.MaxToldData {
			a.unusable = errors.New("takes more than 16 KiB")
		}
		if handles := c.Words("arg_value"); a.Size == uint64(c.WordSize) && len(handles) == 1 {
			a.object = cmp.Or(p.objects[handles[0]], p.released[handles[0]])
			if sampler, found := p.samplers[handles[0]]; found {
				a.Sampler = &sampler
			}
		}
	}
	return a
}

func (p *process) omit(k kernel, indices []uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, i := range indices {
		if a := k.arguments[i]; a.object != nil && a.object.image == nil && a.pointer == 0 && a.object.references > 0 {
			a.object, a.Omitted = nil, true
			k.arguments[i] = a
		}
	}
}

// kernelAt returns a copy of a kernel as it is now, or false for one whose making was not seen.
func (p *process) kernelAt(c *agent.Call, handle uint64) (kernel, bool) {
	p.mu.Lock()
	k := p.kernels[handle]
	named := k != nil && k.name != ""
	p.mu.Unlock()
	if k == nil {
		return kernel{}, false
	}
	var f facts
	if !named {
		f = ask(c, "clGetKernelInfo", handle, "CL_KERNEL_FUNCTION_NAME", "CL_KERNEL_NUM_ARGS", "CL_KERNEL_PROGRAM", "CL_KERNEL_CONTEXT")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !named {
		k.name, k.parameters = unix.ByteSliceToString(f["CL_KERNEL_FUNCTION_NAME"]), f.number("CL_KERNEL_NUM_ARGS")
		k.program, k.context = f.number("CL_KERNEL_PROGRAM"), f.number("CL_KERNEL_CONTEXT")
	}
	now := *k
	now.arguments = maps.Clone(k.arguments)
	return now, now.name != ""
}
