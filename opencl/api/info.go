package api

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// infoType is the type of a query's answer, which the headers do not give.
type infoType struct {
	ctype string
	width Width // of an element; Void where the answer is one number of any size
}

// infoRules are tried in order on a query's name. What none matches is a plain number.
var infoRules = []struct {
	names string
	infoType
}{
	{`_WITH_VERSION(_KHR)?$|_OPENCL_C_(ALL_VERSIONS|FEATURES)$`, infoType{"cl_name_version", Void}},
	{`_NUMERIC_VERSION`, infoType{"cl_version", Void}},
	{`_(ME|IP)_VERSION_INTEL|_VENDOR_ID$|_(PCIE_)?ID_(INTEL|AMD)$|_BITFIELD_ARM$|_NODE_MASK_KHR$|_CAPABILIT(Y|IES)_(KHR|ARM|INTEL)$`, infoType{"hex", Void}},
	{`_(NAME|NAMES|VENDOR|VERSION|VERSIONS|PROFILE|EXTENSIONS|BUILT_IN_KERNELS|SOURCE|OPTIONS|LOG|ATTRIBUTES|PASSED|SUFFIX)(_KHR|_AMD)?$`, infoType{"text", Void}},
	{`_[UL]UID_KHR$`, infoType{"raw", Void}},
	{`_TOPOLOGY_AMD$`, infoType{"topology", Void}},
	{`_PCI_BUS_INFO_KHR$`, infoType{"pci", Void}},
	{`_QUEUE_FAMILY_PROPERTIES_INTEL$`, infoType{"queue_families", Void}},
	{`_ACCELERATION_PROPERTIES_`, infoType{"cl_bool", Bits32}},
	{`^CL_DEVICE_TYPE$`, infoType{"cl_device_type", Void}},
	{`_FP_CONFIG$`, infoType{"cl_device_fp_config", Void}},
	{`_GLOBAL_MEM_CACHE_TYPE$`, infoType{"cl_device_mem_cache_type", Void}},
	{`_LOCAL_MEM_TYPE$`, infoType{"cl_device_local_mem_type", Void}},
	{`_EXECUTION_CAPABILITIES$`, infoType{"cl_device_exec_capabilities", Void}},
	{`_SVM_CAPABILITIES$`, infoType{"cl_device_svm_capabilities", Void}},
	{`_ATOMIC_\w+_CAPABILITIES$`, infoType{"cl_device_atomic_capabilities", Void}},
	{`_DEVICE_ENQUEUE_CAPABILITIES$`, infoType{"cl_device_device_enqueue_capabilities", Void}},
	{`_AFFINITY_DOMAIN$`, infoType{"cl_device_affinity_domain", Void}},
	{`QUEUE_(ON_\w+_)?PROPERTIES(_KHR)?$`, infoType{"cl_command_queue_properties", Void}},
	{`_PARTITION_(PROPERTIES|TYPE)$`, infoType{"enumerant", Word}},
	{`_(PARTITION_TYPES|PARTITION_STYLE|AFFINITY_DOMAINS)_EXT$`, infoType{"enumerant", Bits64}},
	{`_TYPES_KHR$|_DEVICE_SIMULTANEOUS_INTEROPS_INTEL$`, infoType{"enumerant", Bits32}},
	{`^CL_CONTEXT_PROPERTIES$`, infoType{"properties", Word}},
	{`_PROPERTIES(_ARRAY)?(_KHR)?$`, infoType{"properties", Bits64}},
	{`^CL_MEM_FLAGS$`, infoType{"cl_mem_flags", Void}},
	{`_EXECUTION_STATUS$`, infoType{"execution_status", Void}},
	{`_BUILD_STATUS$`, infoType{"cl_build_status", Void}},
	{`_BINARY_TYPE$`, infoType{"cl_program_binary_type", Void}},
	{`_ARG_TYPE_QUALIFIER$`, infoType{"cl_kernel_arg_type_qualifier", Void}},
	{`_(TYPE|QUALIFIER|MODE)(_INTEL)?$`, infoType{"enumerant", Void}},
	{`^CL_IMAGE_FORMAT$`, infoType{"cl_image_format", Void}},
	{`_(NUM|MAX|SUB)_\w*DEVICES`, infoType{}},
	{`_(PLATFORM|DEVICE|DEVICES|CONTEXT|QUEUE|PROGRAM|MEMOBJECT|BUFFER|DEVICE_DEFAULT|P2P_DEVICES_AMD)$`, infoType{"cl_context", Word}},
	{`_(HOST_PTR|BINARIES|PTRS)(_INTEL)?$`, infoType{"pointer", Word}},
	{`_SIZES(_INTEL)?$|_COMPILE_WORK_GROUP_SIZE$|_FOR_SUB_GROUP_COUNT$|_GLOBAL_WORK_SIZE$|_FREE_MEMORY_AMD$`, infoType{"size_t", Word}},
	{`_REGISTER_ALLOCATIONS_ARM$`, infoType{"cl_int", Bits32}},
	{`_(SUPPORT|SUPPORTED_AMD|AVAILABLE|ENDIAN_LITTLE|UNIFIED_MEMORY|USER_SYNC|FORWARD_PROGRESS|COORDS|SVM_POINTER|LUID_VALID_KHR)$|_SUPPORTS_|_(OVERLAP|TIMEOUT|INTEGRATED_MEMORY)_NV$`, infoType{"cl_bool", Void}},
	{`_IMAGE_MAX_BUFFER_SIZE$`, infoType{}},
	{`_(MEM|ALLOC|CACHE|CACHELINE|BUFFER|PARAMETER|VARIABLE|TOTAL|PACKET|DEVICE_(PREFERRED|MAX))_SIZE(_PER_COMPUTE_UNIT)?(_AMD)?$`, infoType{"bytes", Void}},
}

var infoTypes = sync.OnceValue(func() map[string]infoType {
	types := map[string]infoType{}
	for _, rule := range infoRules {
		pattern := regexp.MustCompile(rule.names)
		for _, name := range enumerants {
			if _, decided := types[name]; !decided && pattern.MatchString(name) {
				types[name] = rule.infoType
			}
		}
	}
	return types
})

func infoTypeOf(name string) infoType { return infoTypes()[name] }

// IsTextQuery reports whether the answer to a query is a string.
func IsTextQuery(query uint32) bool { return infoTypeOf(EnumerantName(int64(query))).ctype == "text" }

// Info formats the answer to a clGet*Info query. Text is quoted where quote is set.
func (f Formatter) Info(query uint32, data []byte, quote bool) string {
	t := infoTypeOf(EnumerantName(int64(query)))
	switch fields := Numbers(data, 4); {
	case t.ctype == "text" && quote:
		return fmt.Sprintf("%q", unix.ByteSliceToString(data))
	case t.ctype == "text":
		return unix.ByteSliceToString(data)
	case len(data) == 0:
		return ""
	case t.ctype == "cl_name_version":
		return records(data, 68, func(r []byte) string {
			return unix.ByteSliceToString(r[4:]) + " " + f.Value("cl_version", Numbers(r, 4)[0])
		})
	case t.ctype == "queue_families":
		return records(data, 88, func(r []byte) string {
			return fmt.Sprintf("%s (%d queues)", unix.ByteSliceToString(r[20:84]), Numbers(r, 4)[4])
		})
	case t.ctype == "topology" && len(data) == 24:
		return fmt.Sprintf("PCIe %02x:%02x.%x", data[21], data[22], data[23])
	case t.ctype == "pci" && len(fields) == 4:
		return fmt.Sprintf("%04x:%02x:%02x.%x", fields[0], fields[1], fields[2], fields[3])
	case t.ctype == "cl_image_format":
		return f.structure(t.ctype, data)
	case t.ctype == "properties":
		return "{" + f.properties(Numbers(data, t.width.Bytes(f.WordSize))) + "}"
	case t.width != Void:
		return f.list(t.ctype, Numbers(data, t.width.Bytes(f.WordSize)))
	case t.ctype != "raw" && len(data) <= 8:
		return f.list(t.ctype, Numbers(data, len(data)))
	}
	return Hex(data)
}

// records formats an array of structs of size bytes each.
func records(data []byte, size int, format func([]byte) string) string {
	var texts []string
	for ; len(data) >= size; data = data[size:] {
		texts = append(texts, format(data[:size]))
	}
	return strings.Join(texts, ", ")
}
