package api

import (
	"fmt"
	"strings"
)

// Constant is a named value.
type Constant struct {
	Group string // the C type that takes it, "status", "execution_status" or "extension"
	Name  string
	Value int64
}

// PlatformNotFound is the status with which a loader says that it has no driver.
const PlatformNotFound = -1001

// UnknownFailure is the status of a call of which an imported file says only that it failed.
const UnknownFailure = -1 << 20

// firstEnumerant is where the range starts in which Khronos gives each name its own number.
const firstEnumerant = 0x900

// unlisted are queries that vendors document but the Khronos headers lack.
var unlisted = []Constant{
	{"extension", "CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV", 0x4007},
	{"extension", "CL_DEVICE_PCI_BUS_ID_NV", 0x4008},
	{"extension", "CL_DEVICE_PCI_SLOT_ID_NV", 0x4009},
	{"extension", "CL_DEVICE_PCI_DOMAIN_ID_NV", 0x400A},
	{"extension", "CL_PLATFORM_MAX_KEYS_AMD", 0x403C},
	{"extension", "CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD", 0x404D},
	{"extension", "CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD", 0x404E},
	{"extension", "CL_DEVICE_NUM_P2P_DEVICES_AMD", 0x4088},
	{"extension", "CL_DEVICE_P2P_DEVICES_AMD", 0x4089},
	{"extension", "CL_DEVICE_CORE_TEMPERATURE_ALTERA", 0x40F3},
	{"cl_mem_flags", "CL_MEM_USE_PERSISTENT_MEM_AMD", 1 << 6},
}

var (
	groups     = map[string][]Constant{}
	enumerants = map[int64]string{}
	values     = map[string]int64{}
)

func init() {
	for _, list := range [][]Constant{Constants, unlisted} {
		for _, c := range list {
			groups[c.Group] = append(groups[c.Group], c)
			values[c.Name] = c.Value
			// Of two names for one number, the core's newest wins.
			if _, taken := enumerants[c.Value]; (!taken || c.Group != "extension") && c.Value >= firstEnumerant && !isBitfield(c.Group) {
				enumerants[c.Value] = c.Name
			}
		}
	}
}

func isBitfield(group string) bool {
	switch group {
	case "cl_device_type", "cl_device_fp_config", "cl_command_queue_properties", "cl_device_affinity_domain", "cl_kernel_arg_type_qualifier":
		return true
	}
	return strings.HasSuffix(group, "_flags") || strings.HasSuffix(group, "_capabilities")
}

// Value returns the value of a constant. An unknown name is a mistake in the caller, and panics.
func Value(name string) int64 {
	value, ok := Lookup(name)
	if !ok {
		panic("api: no constant " + name)
	}
	return value
}

// Lookup returns the value of a constant that may not exist.
func Lookup(name string) (int64, bool) {
	value, ok := values[name]
	return value, ok
}

// Group returns the constants of a group.
func Group(name string) []Constant { return groups[name] }

// StatusName names a call's result.
func StatusName(status int32) string {
	if status == UnknownFailure {
		return "an unrecorded error"
	}
	return nameIn("status", int64(status))
}

// EnumerantName names a value from the range in which each name has its own number.
func EnumerantName(value int64) string {
	if name, ok := enumerants[value]; ok {
		return name
	}
	return fmt.Sprintf("%#x", value)
}

func nameIn(group string, value int64) string {
	for _, c := range groups[group] {
		if c.Value == value {
			return c.Name
		}
	}
	if group == "execution_status" && value < 0 {
		return StatusName(int32(value))
	}
	return fmt.Sprint(value)
}

func flagNames(group string, value uint64) string {
	if value == 0 {
		return "0"
	}
	var names []string
	rest := value
	for _, c := range groups[group] {
		if bits := uint64(c.Value); bits == value {
			return c.Name
		} else if bits&(bits-1) == 0 && rest&bits != 0 {
			names, rest = append(names, c.Name), rest&^bits
		}
	}
	if rest != 0 {
		names = append(names, fmt.Sprintf("%#x", rest))
	}
	return strings.Join(names, " | ")
}
