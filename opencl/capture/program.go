package capture

import "fmt"

// Program is the source of an executable: one unit if it was built, and any number if it was linked.
type Program struct {
	Units []Unit `json:"units"`
}

// Unit is one source text and how it was compiled. Texts are bytes, since they need not be UTF-8.
type Unit struct {
	Source []byte `json:"source"`
	// Options is the string that the driver got.
	Options string `json:"options,omitempty"`
	// Headers are those given to clCompileProgram, by the name under which they are included.
	Headers map[string][]byte `json:"headers,omitempty"`
	// Directory is the program's working directory at the time, from which relative paths start.
	Directory string `json:"directory,omitempty"`
	// Files are the included files, by absolute path.
	Files map[string][]byte `json:"files,omitempty"`
	// Sealed says that Files is complete, so that a compiler reads nothing else.
	Sealed bool `json:"sealed,omitempty"`
}

// UnitName is the file name by which messages and debug information know a program's unit.
func UnitName(index int) string {
	if index == 0 {
		return "program.cl"
	}
	return fmt.Sprintf("program-%d.cl", index+1)
}

// Device holds the facts about a device that decide what a kernel compiles to and computes.
// Versions are numbers as in OpenCL C's macros: 120 for 1.2.
type Device struct {
	Name     string `json:"name"`
	Platform string `json:"platform"`
	Driver   string `json:"driver"`
	// Version is the device's OpenCL version.
	Version int `json:"version"`
	// Language is the version of OpenCL C that the driver compiles where the options name none.
	Language int `json:"language"`
	// Extensions and Features are the names of macros, such as cl_khr_fp64 and __opencl_c_images.
	Extensions []string `json:"extensions"`
	Features   []string `json:"features,omitempty"`
	Images     bool     `json:"images,omitempty"`
	Embedded   bool     `json:"embedded,omitempty"`
	// FlushesDenormals is set for a device without denormal numbers in single precision.
	FlushesDenormals bool `json:"flushes_denormals,omitempty"`

	AddressBits      int       `json:"address_bits"`
	MaxWorkGroupSize uint64    `json:"max_work_group_size"`
	MaxWorkItemSizes [3]uint64 `json:"max_work_item_sizes"`
	LocalMemorySize  uint64    `json:"local_memory_size"`
	MaxVariableSize  uint64    `json:"max_variable_size,omitempty"`
	NonUniformGroups bool      `json:"non_uniform_groups,omitempty"`
}

// GenericDevice stands in where source is compiled for no device in particular.
func GenericDevice() Device {
	return Device{
		Name: "generic", Version: 300, Language: 120, Images: true, NonUniformGroups: true,
		AddressBits: 64, MaxWorkGroupSize: 4096, MaxWorkItemSizes: [3]uint64{4096, 4096, 4096}, LocalMemorySize: 1 << 20, MaxVariableSize: 1 << 16,
		Extensions: []string{
			"cl_khr_byte_addressable_store", "cl_khr_fp16", "cl_khr_fp64", "cl_khr_3d_image_writes", "cl_khr_depth_images", "cl_khr_subgroups",
			"cl_khr_global_int32_base_atomics", "cl_khr_global_int32_extended_atomics", "cl_khr_local_int32_base_atomics",
			"cl_khr_local_int32_extended_atomics", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics",
		},
		Features: []string{
			"__opencl_c_3d_image_writes", "__opencl_c_atomic_order_acq_rel", "__opencl_c_atomic_order_seq_cst", "__opencl_c_atomic_scope_device",
			"__opencl_c_atomic_scope_all_devices", "__opencl_c_fp64", "__opencl_c_generic_address_space", "__opencl_c_images", "__opencl_c_int64",
			"__opencl_c_program_scope_global_variables", "__opencl_c_read_write_images", "__opencl_c_subgroups",
			"__opencl_c_work_group_collective_functions",
		},
	}
}
