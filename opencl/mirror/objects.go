package mirror

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"clscope/opencl/agent"
	"clscope/opencl/capture"
)

// space is a range of addresses in which objects can alias: a buffer with its sub-buffers, or the host's memory.
type space struct {
	written  spans
	writers  []*writer
	mappings []mapping
}

// object is a buffer, an image or a block of shared virtual memory.
type object struct {
	handle      uint64
	space       *space
	start, size uint64
	context     uint64
	access      capture.Access
	image       *capture.Image
	// copy moves all of it, and lacks only the places in the file.
	copy agent.Copy
	// references counts the program's, and the objects that have this one as their parent.
	references  int
	parent      *object
	fineGrained bool
	// unusable says why a dispatch with this object cannot be captured.
	unusable error
}

func (o *object) end() uint64 { return o.start + o.size }

func (o *object) markWritten(offset, size uint64) {
	if o != nil && offset < o.size {
		o.space.written.add(o.start+offset, o.start+offset+min(size, o.size-offset))
	}
}

func accessOf(flags uint64) capture.Access {
	switch {
	case flags&constant("CL_MEM_READ_ONLY") != 0:
		return capture.ReadOnly
	case flags&constant("CL_MEM_WRITE_ONLY") != 0:
		return capture.WriteOnly
	}
	return capture.ReadWrite
}

func describeObject(c *agent.Call) facts {
	if !agent.IsPlainBuffer(c.Function) {
		return ask(c, "clGetMemObjectInfo", c.Result,
			"CL_MEM_TYPE", "CL_MEM_FLAGS", "CL_MEM_SIZE", "CL_MEM_CONTEXT", "CL_MEM_HOST_PTR", "CL_MEM_ASSOCIATED_MEMOBJECT", "CL_MEM_OFFSET")
	}
	number := func(n uint64) agent.Answer { return binary.LittleEndian.AppendUint64(nil, n) }
	return facts{
		"CL_MEM_TYPE": number(constant("CL_MEM_OBJECT_BUFFER")), "CL_MEM_FLAGS": number(c.Word("flags")), "CL_MEM_SIZE": number(c.Word("size")),
		"CL_MEM_CONTEXT": number(c.Word("context")), "CL_MEM_HOST_PTR": number(c.Word("host_ptr")),
	}
}

func (p *process) addObject(c *agent.Call) {
	f := describeObject(c)
	o := &object{handle: c.Result, space: &space{}, size: f.number("CL_MEM_SIZE"), context: f.number("CL_MEM_CONTEXT"), access: accessOf(f.number("CL_MEM_FLAGS")), references: 1}
	o.copy = agent.Copy{Kind: agent.CopyBuffer, Object: c.Result, Size: o.size}
	// The host has to read for a capture, and to write for a replay's results.
	if f.has("CL_MEM_FLAGS", "CL_MEM_HOST_NO_ACCESS") || f.has("CL_MEM_FLAGS", "CL_MEM_HOST_WRITE_ONLY") || f.has("CL_MEM_FLAGS", "CL_MEM_HOST_READ_ONLY") {
		o.copy.Staged = 1
	}
	var rowPitch uint64
	switch kind := f.number("CL_MEM_TYPE"); kind {
	case constant("CL_MEM_OBJECT_BUFFER"):
	case constant("CL_MEM_OBJECT_PIPE"):
		o.unusable = errors.New("is a pipe")
	default:
		rowPitch = o.describeImage(c, kind)
		p.makeRoom(o.size)
	}
	if o.size == 0 && o.unusable == nil {
		o.unusable = errors.New("is an object that the driver does not describe")
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if parent := p.objects[f.number("CL_MEM_ASSOCIATED_MEMOBJECT")]; parent != nil {
		o.placeIn(parent, f.number("CL_MEM_OFFSET"), rowPitch)
	} else if f.has("CL_MEM_FLAGS", "CL_MEM_USE_HOST_PTR") && o.image == nil {
		o.space, o.start = &p.host, f.number("CL_MEM_HOST_PTR")
	}
	// Properties can import memory from another API, as the clCreateFrom functions do.
	if c.Word("host_ptr") != 0 || c.Word("properties") != 0 || strings.HasPrefix(c.Name, "clCreateFrom") {
		o.markWritten(0, o.size)
	}
	p.reuse(c.Result)
	p.objects[c.Result] = o
}

// reuse forgets what a new handle has stood for. Drivers give the same one to objects of any kind.
func (p *process) reuse(handle uint64) {
	delete(p.objects, handle)
	delete(p.released, handle)
	delete(p.samplers, handle)
}

// describeImage lays the pixels out without gaps, as they are copied. It returns the driver's own pitch.
func (o *object) describeImage(c *agent.Call, kind uint64) (rowPitch uint64) {
	f := ask(c, "clGetImageInfo", c.Result,
		"CL_IMAGE_FORMAT", "CL_IMAGE_ELEMENT_SIZE", "CL_IMAGE_WIDTH", "CL_IMAGE_HEIGHT", "CL_IMAGE_DEPTH", "CL_IMAGE_ARRAY_SIZE", "CL_IMAGE_ROW_PITCH")
	sizeIn := func(query string, kinds ...string) uint64 {
		for _, name := range kinds {
			if kind == constant("CL_MEM_OBJECT_"+name) {
				return max(1, f.number(query))
			}
		}
		return 1
	}
	i := &capture.Image{
		Type: uint32(kind), Order: uint32(f.number("CL_IMAGE_FORMAT")), ChannelType: uint32(f.number("CL_IMAGE_FORMAT") >> 32),
		PixelSize: f.number("CL_IMAGE_ELEMENT_SIZE"), Width: f.number("CL_IMAGE_WIDTH"),
		Height: sizeIn("CL_IMAGE_HEIGHT", "IMAGE2D", "IMAGE2D_ARRAY", "IMAGE3D"),
		Depth:  sizeIn("CL_IMAGE_DEPTH", "IMAGE3D"), Layers: sizeIn("CL_IMAGE_ARRAY_SIZE", "IMAGE1D_ARRAY", "IMAGE2D_ARRAY"),
	}
	i.RowPitch = i.Width * i.PixelSize
	i.SlicePitch = i.Height * i.RowPitch
	o.image, o.size = i, i.SlicePitch*i.Depth*i.Layers
	o.copy.Kind, o.copy.Size, o.copy.Region = agent.CopyImage, o.size, [3]uint64{i.Width, i.Height, i.Depth * i.Layers}
	if kind == constant("CL_MEM_OBJECT_IMAGE1D_ARRAY") {
		o.copy.Region = [3]uint64{i.Width, i.Layers, 1}
	}
	return f.number("CL_IMAGE_ROW_PITCH")
}

// placeIn makes an object share its parent's memory. An image is copied through the parent, which it keeps alive.
func (o *object) placeIn(parent *object, offset, rowPitch uint64) {
	o.parent = parent
	parent.references++
	o.space, o.start, o.access = parent.space, parent.start, cmp.Or(o.access, parent.access)
	if o.image == nil {
		o.start += offset
		o.copy.Staged |= parent.copy.Staged
		return
	}
	if parent.image != nil {
		rowPitch = parent.image.RowPitch
	}
	o.image.RowPitch = max(o.image.RowPitch, rowPitch)
	o.image.SlicePitch = o.image.Height * o.image.RowPitch
	o.size, o.copy = parent.size, parent.copy
}

func (p *process) addSampler(c *agent.Call) {
	f := ask(c, "clGetSamplerInfo", c.Result, "CL_SAMPLER_NORMALIZED_COORDS", "CL_SAMPLER_ADDRESSING_MODE", "CL_SAMPLER_FILTER_MODE")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reuse(c.Result)
	p.samplers[c.Result] = capture.Sampler{
		Normalized: f.number("CL_SAMPLER_NORMALIZED_COORDS") != 0,
		Addressing: uint32(f.number("CL_SAMPLER_ADDRESSING_MODE")), Filter: uint32(f.number("CL_SAMPLER_FILTER_MODE")),
	}
}

func (p *process) noteLifetime(c *agent.Call) {
	switch o := p.objects[c.Word("memobj")]; {
	case c.Name == "clRetainMemObject" && o != nil:
		o.references++
	case c.Name == "clReleaseMemObject" && o != nil:
		p.release(o)
	case c.Name == "clCreateUserEvent":
		p.userEvents[c.Result] = true
	case c.Name == "clSetUserEventStatus":
		delete(p.userEvents, c.Word("event"))
	case c.Returns == "cl_command_queue":
		p.reuse(c.Result)
		delete(p.queues, c.Result)
	case c.Name == "clSVMAlloc" && c.Result != 0:
		p.addBlock(c)
	case c.Name == "clSVMFree":
		p.release(p.blocks[c.Word("svm_pointer")])
	case c.Name == "clEnqueueSVMFree":
		for _, address := range c.Words("svm_pointers") {
			p.release(p.blocks[address])
		}
	}
}

// maxReleased bounds the handles that are remembered after their release. Drivers soon use most of them again.
const maxReleased = 1 << 16

func (p *process) release(o *object) {
	if o == nil {
		return
	} else if o.references--; o.references > 0 {
		return
	}
	o.space.mappings = slices.DeleteFunc(o.space.mappings, func(m mapping) bool { return m.object == o })
	if isBlock(o) {
		delete(p.blocks, o.handle)
		return
	} else if len(p.released) == maxReleased {
		clear(p.released)
	}
	delete(p.objects, o.handle)
	p.released[o.handle] = o
	p.release(o.parent)
}

func (p *process) addBlock(c *agent.Call) {
	block := &object{handle: c.Result, references: 1, space: &p.host, start: c.Result, size: c.Word("size"), context: c.Word("context"), access: accessOf(c.Word("flags"))}
	block.copy = agent.Copy{Kind: agent.CopySVM, Object: block.start, Size: block.size}
	p.blocks[block.start] = block
	// The host writes to a fine-grained block without a call.
	block.fineGrained = c.Word("flags")&constant("CL_MEM_SVM_FINE_GRAIN_BUFFER") != 0
	if p.host.written.remove(block.start, block.end()); block.fineGrained {
		block.markWritten(0, block.size)
	}
}

// blockAt returns the block that an address points into, or just past.
func (p *process) blockAt(address uint64) (found *object) {
	if block := p.blocks[address]; block != nil {
		return block
	}
	for _, block := range p.blocks {
		if block.start <= address && address <= block.end() {
			found = block
		}
	}
	return found
}
