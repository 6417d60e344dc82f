package clang

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"clscope/opencl/capture"
)

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Clang refuses OpenCL C 3.0 for a device that has one of such a pair without the other.
var twins = map[string]string{"cl_khr_fp64": "__opencl_c_fp64", "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes"}

// What OpenCL C 3.0 makes optional is part of 2.0, and newer versions of clang go by the features' macros in both.
var featuresOf20 = []string{
	"__opencl_c_atomic_order_acq_rel", "__opencl_c_atomic_order_seq_cst", "__opencl_c_atomic_scope_all_devices", "__opencl_c_atomic_scope_device",
	"__opencl_c_device_enqueue", "__opencl_c_generic_address_space", "__opencl_c_pipes", "__opencl_c_program_scope_global_variables",
	"__opencl_c_work_group_collective_functions",
}

// capabilities returns the macros for what the device can do in that version of the language.
func capabilities(device capture.Device, language int) []string {
	names := slices.Clone(device.Extensions)
	if language == 200 {
		names = append(names, featuresOf20...)
		if device.Images {
			names = append(names, "__opencl_c_images", "__opencl_c_read_write_images")
		}
	} else if language >= 300 {
		names = append(names, device.Features...)
		for extension, feature := range twins {
			if slices.Contains(names, extension) || slices.Contains(names, feature) {
				names = append(names, extension, feature)
			}
		}
		if device.Images || slices.Contains(names, "__opencl_c_3d_image_writes") {
			names = append(names, "__opencl_c_images")
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !identifier.MatchString(name) })
}

// deviceArguments make clang stand in for the device's compiler.
func deviceArguments(device capture.Device, language int) []string {
	arguments := []string{
		fmt.Sprintf("-cl-std=CL%d.%d", language/100, language/10%10),
		"-Xclang", strings.Join(append([]string{"-cl-ext=-all"}, capabilities(device, language)...), ",+"),
		// For SPIR, clang's header would define the macros of extensions that the device may lack.
		"-U__SPIR__", "-U__SPIR64__", "-U__SPIR", "-U__SPIR64", "-U__IMAGE_SUPPORT__",
		fmt.Sprintf("-D__OPENCL_VERSION__=%d", device.Version), "-D__CLSCOPE__=1",
	}
	if device.Images {
		arguments = append(arguments, "-D__IMAGE_SUPPORT__=1")
	}
	if device.Embedded {
		arguments = append(arguments, "-D__EMBEDDED_PROFILE__=1")
	}
	if language >= 200 {
		arguments = append(arguments, fmt.Sprintf("-DCL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE=%d", device.MaxVariableSize))
	}
	// Clang defines only the macros that it knows, and its header has to see them all.
	for _, name := range capabilities(device, language) {
		arguments = append(arguments, "-D"+name+"=1")
	}
	return arguments
}

// prelude is read after clang's own header, and before the source.
func prelude(device capture.Device) string {
	// Drivers give a plain inline function a body, where C99 leaves it undefined unless it is inlined.
	text := "#define inline\n#define __inline\n#define __inline__\n"
	// Some drivers take half without the pragma.
	if slices.Contains(device.Extensions, "cl_khr_fp16") {
		text += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
	}
	return text
}
