// Package capture describes one dispatch of a kernel with all that is needed to run it again without its
// program or device, and stores that in a file. docs/formats.md describes the file.
package capture

// Dispatch is one clEnqueueNDRangeKernel or clEnqueueTask.
type Dispatch struct {
	// Number counts the dispatches of a run from 1, in the order of their calls.
	Number  uint64  `json:"number"`
	Kernel  string  `json:"kernel"`
	Program Program `json:"-"`
	Device  Device  `json:"-"`
	Range   NDRange `json:"range"`
	// SubGroupSize is the size of the device's sub-groups in this dispatch, or 0 if it has none or does not say.
	SubGroupSize uint64       `json:"sub_group_size,omitempty"`
	Arguments    []Argument   `json:"arguments"`
	Allocations  []Allocation `json:"allocations"`
	// Variables holds the program-scope variables, by name, as earlier dispatches left them.
	// Those that are absent have their initial values.
	Variables map[string][]byte `json:"variables,omitempty"`
	// Overlapped is set where another dispatch may have used the same memory at the same time.
	Overlapped bool `json:"overlapped,omitempty"`
}

// NDRange is the index space. Dimensions that are not used have offset 0 and sizes 1.
type NDRange struct {
	Dimensions int       `json:"dimensions"`
	Offset     [3]uint64 `json:"offset"`
	Global     [3]uint64 `json:"global"`
	// Local need not divide Global: the last group of a dimension is then smaller.
	Local [3]uint64 `json:"local"`
	// LocalGuessed is set where the program left the size of a group to the driver, which never tells its choice.
	LocalGuessed bool `json:"local_guessed,omitempty"`
}

// Argument is what the program last set for one parameter. The call does not say what its bytes mean, so an
// argument keeps every reading of them, and the parameter's type decides: eight bytes that equal a buffer's handle
// have both Value and Memory, and a size without a value is local memory or else a null buffer.
type Argument struct {
	// Size is the size that was passed: that of Value, or of the local memory.
	Size uint64 `json:"size"`
	// Value is nil where the program passed none. For a pointer to shared virtual memory it is the address.
	Value   []byte   `json:"value,omitempty"`
	Memory  *View    `json:"memory,omitempty"`
	Sampler *Sampler `json:"sampler,omitempty"`
	// Omitted marks a buffer that the kernel does not use, which has no Memory for that reason.
	Omitted bool `json:"omitted,omitempty"`
	// Released marks a buffer, image or block that the program has released, which has no Memory either.
	Released bool `json:"released,omitempty"`
}

// Access says what kernels may do with a memory object, by its flags.
type Access uint8

// The kinds of access.
const (
	ReadWrite Access = iota
	ReadOnly
	WriteOnly
)

// View is the part of an allocation that a buffer, sub-buffer, image or block of shared virtual memory covers.
// An access outside it is out of bounds. Views that alias have the same allocation.
type View struct {
	Allocation int    `json:"allocation"` // index in Dispatch.Allocations
	Offset     uint64 `json:"offset"`     // in the allocation
	Size       uint64 `json:"size"`
	// Pointer is how far into the view the argument points. Only shared virtual memory has one.
	Pointer uint64 `json:"pointer,omitempty"`
	Access  Access `json:"access,omitempty"`
	Image   *Image `json:"image,omitempty"`
}

// Image lays pixels out in a view. Type, Order and ChannelType are OpenCL's own constants, such as
// CL_MEM_OBJECT_IMAGE2D, CL_RGBA and CL_UNORM_INT8. Sizes that the type does not have are 1.
// Pixel (x, y) of slice or layer z is at x*PixelSize + y*RowPitch + z*SlicePitch, also in an array of 1D images.
type Image struct {
	Type        uint32 `json:"type"`
	Order       uint32 `json:"order"`
	ChannelType uint32 `json:"channel_type"`
	Width       uint64 `json:"width"`
	Height      uint64 `json:"height"`
	Depth       uint64 `json:"depth"`
	Layers      uint64 `json:"layers"`
	PixelSize   uint64 `json:"pixel_size"`
	RowPitch    uint64 `json:"row_pitch"`
	SlicePitch  uint64 `json:"slice_pitch"`
}

// Sampler holds the host API's constants, such as CL_ADDRESS_CLAMP and CL_FILTER_LINEAR.
type Sampler struct {
	Normalized bool   `json:"normalized"`
	Addressing uint32 `json:"addressing"`
	Filter     uint32 `json:"filter"`
}

// Allocation is a stretch of memory that the kernel can reach. No two overlap.
type Allocation struct {
	Size uint64 `json:"size"`
	// Address is where a block of shared virtual memory lay in the program, and 0 for other memory.
	// Pointers in memory and in arguments hold such addresses.
	Address uint64 `json:"address,omitempty"`
	// Unwritten lists, in order, what neither the host nor an earlier dispatch can have written.
	Unwritten []Span `json:"unwritten,omitempty"`
	// Mapped lists what the host had mapped when it enqueued the kernel.
	Mapped []Mapping `json:"mapped,omitempty"`
	// Undeclared marks a block of shared virtual memory that the program did not name to the kernel.
	Undeclared bool `json:"undeclared,omitempty"`

	// Before is the contents as the kernel found them.
	Before []byte `json:"-"`
	// After is the contents as the device left them. It is nil if the device gave no result,
	// or the kernel cannot write here.
	After []byte `json:"-"`
}

// Span is the bytes from Start up to End.
type Span struct {
	Start uint64 `json:"start"`
	End   uint64 `json:"end"`
}

// Mapping is memory that a kernel must not write and, if the host may write it, must not read either.
type Mapping struct {
	Span
	ForWriting bool `json:"for_writing,omitempty"`
}
