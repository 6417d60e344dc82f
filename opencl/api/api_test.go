package api

import (
	"encoding/binary"
	"testing"
)

// Sessions store these numbers.
func TestFunctionNumbersNeverChange(t *testing.T) {
	for name, id := range map[string]FunctionID{
		"clGetPlatformIDs": 0, "clSetKernelArg": 38, "clEnqueueNDRangeKernel": 59, "clSetContextDestructorCallback": 148,
		"clCreateCommandQueueWithPropertiesKHR": 200, "clCreateBufferWithPropertiesINTEL": 229,
	} {
		if got := ByName(name).ID; got != id {
			t.Errorf("%s is %d, want %d", name, got, id)
		}
	}
}

func TestLengthsNameRealParameters(t *testing.T) {
	for _, f := range Functions {
		for _, p := range f.Params {
			counted := p.Shape == Array || p.Shape == Blob || p.Shape == OutArray || p.Shape == OutBlob
			if counted != (f.Index(p.Count) >= 0) || (p.Filled != "" && f.Index(p.Filled) < 0) {
				t.Errorf("%s: %+v", f.Name, p)
			}
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		ctype string
		value uint64
		want  string
	}{
		{"cl_mem_flags", 0x21, "CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR"},
		{"cl_mem_flags", 1<<40 | 4, "CL_MEM_READ_ONLY | 0x10000000000"},
		{"cl_svm_mem_flags", 1 << 10, "CL_MEM_SVM_FINE_GRAIN_BUFFER"},
		{"cl_device_type", 0xffffffff, "CL_DEVICE_TYPE_ALL"},
		{"cl_platform_info", 0x902, "CL_PLATFORM_NAME"},
		{"cl_device_info", 0x4003, "CL_DEVICE_WARP_SIZE_NV"},
		{"cl_device_info", 0x7777, "0x7777"},
		{"cl_bool", 1, "CL_TRUE"},
		{"cl_int", 0xffffffff, "-1"},
		{"execution_status", 0xfffffffb, "CL_OUT_OF_RESOURCES"},
		{"bytes", 4 << 20, "4194304 (4.0 MiB)"},
		{"cl_mem", 0, "NULL"},
	} {
		if got := (Formatter{WordSize: 8}).Value(c.ctype, c.value); got != c.want {
			t.Errorf("%s %#x: got %q, want %q", c.ctype, c.value, got, c.want)
		}
	}
}

// These come from vendors whose drivers the tests do not have.
func TestVendorAnswers(t *testing.T) {
	words := func(values ...uint32) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, values)
		return data
	}
	for _, c := range []struct {
		query string
		data  []byte
		want  string
	}{
		{"CL_DEVICE_PCI_BUS_INFO_KHR", words(0, 0x3b, 0, 1), "0000:3b:00.1"},
		{"CL_DEVICE_TOPOLOGY_AMD", words(1, 0, 0, 0, 0, 0x02010300), "PCIe 03:01.2"},
		{"CL_DEVICE_BOARD_NAME_AMD", []byte("Radeon\x00"), "Radeon"},
		{"CL_DEVICE_GPU_OVERLAP_NV", words(1), "CL_TRUE"},
		{"CL_DEVICE_SUB_GROUP_SIZES_INTEL", words(8, 0, 16, 0), "8, 16"},
		{"CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD", words(256, 0), "256"},
		{"CL_DEVICE_NUM_P2P_DEVICES_AMD", words(3), "3"},
	} {
		if got := (Formatter{WordSize: 8}).Info(uint32(Value(c.query)), c.data, false); got != c.want {
			t.Errorf("%s: got %q, want %q", c.query, got, c.want)
		}
	}
}
