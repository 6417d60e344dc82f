package mirror

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"clscope/opencl/agent"
	"clscope/opencl/api"
	"clscope/opencl/capture"
	"clscope/opencl/probe"
)

type device struct {
	capture.Device
	handle       uint64
	hasSubGroups bool
	isCPU        bool
}

type digest [sha256.Size]byte

func digestOf(values ...any) digest {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // our own types always encode
	return digest(hash.Sum(nil))
}

func (f facts) text(query string) string { return unix.ByteSliceToString(f[query]) }

// version reads texts such as "OpenCL C 1.2 vendor", with a version for those that it cannot.
func version(text, prefix string) int {
	major, minor := 1, 2
	_, _ = fmt.Sscanf(text, prefix+" %d.%d", &major, &minor)
	return major*100 + minor*10
}

func (p *process) deviceAt(c *agent.Call, handle uint64) *device {
	return remembered(p, p.devices, handle, func() *device { return describeDevice(c, handle) })
}

func describeDevice(c *agent.Call, handle uint64) *device {
	f := ask(c, "clGetDeviceInfo", handle,
		"CL_DEVICE_NAME", "CL_DEVICE_PLATFORM", "CL_DRIVER_VERSION", "CL_DEVICE_VERSION", "CL_DEVICE_OPENCL_C_VERSION", "CL_DEVICE_EXTENSIONS",
		"CL_DEVICE_OPENCL_C_FEATURES", "CL_DEVICE_IMAGE_SUPPORT", "CL_DEVICE_PROFILE", "CL_DEVICE_SINGLE_FP_CONFIG", "CL_DEVICE_ADDRESS_BITS",
		"CL_DEVICE_MAX_WORK_GROUP_SIZE", "CL_DEVICE_MAX_WORK_ITEM_SIZES", "CL_DEVICE_LOCAL_MEM_SIZE", "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE",
		"CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", "CL_DEVICE_MAX_NUM_SUB_GROUPS", "CL_DEVICE_TYPE")
	d := &device{handle: handle, isCPU: f.has("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_CPU"), Device: capture.Device{
		Name: f.text("CL_DEVICE_NAME"), Driver: f.text("CL_DRIVER_VERSION"),
		Platform: ask(c, "clGetPlatformInfo", f.number("CL_DEVICE_PLATFORM"), "CL_PLATFORM_NAME").text("CL_PLATFORM_NAME"),
		Version:  version(f.text("CL_DEVICE_VERSION"), "OpenCL"),
		// The specification's default is the newest of the versions 1.x.
		Language:   min(version(f.text("CL_DEVICE_OPENCL_C_VERSION"), "OpenCL C"), 120),
		Extensions: strings.Fields(f.text("CL_DEVICE_EXTENSIONS")),
		Images:     f.number("CL_DEVICE_IMAGE_SUPPORT") != 0, Embedded: f.text("CL_DEVICE_PROFILE") == "EMBEDDED_PROFILE",
		FlushesDenormals: !f.has("CL_DEVICE_SINGLE_FP_CONFIG", "CL_FP_DENORM"), AddressBits: int(f.number("CL_DEVICE_ADDRESS_BITS")),
		MaxWorkGroupSize: f.number("CL_DEVICE_MAX_WORK_GROUP_SIZE"), LocalMemorySize: f.number("CL_DEVICE_LOCAL_MEM_SIZE"),
		MaxVariableSize: f.number("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE"),
	}}
	copy(d.MaxWorkItemSizes[:], api.Numbers(f["CL_DEVICE_MAX_WORK_ITEM_SIZES"], c.WordSize))
	// A cl_name_version is a number of four bytes, and a name of 64.
	for feature := range slices.Chunk(f["CL_DEVICE_OPENCL_C_FEATURES"], 68) {
		d.Features = append(d.Features, unix.ByteSliceToString(feature[min(4, len(feature)):]))
	}
	d.NonUniformGroups = f.number("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT") != 0 || (d.Version >= 200 && d.Version < 300)
	d.hasSubGroups = d.Version >= 210 && f.number("CL_DEVICE_MAX_NUM_SUB_GROUPS") > 0
	return d
}

// languageOf returns a function that gives the version which the driver really compiles by default.
// The probe takes as long as a build, so its answer is kept.
func (p *process) languageOf(d capture.Device) func() int {
	key := digestOf(d)
	p.Mirror.mu.Lock()
	defer p.Mirror.mu.Unlock()
	if language := p.languages[key]; language != nil {
		return language
	}
	path, environment := filepath.Join(p.CacheDir, "languages", fmt.Sprintf("%x", key[:16])), p.environment()
	p.languages[key] = sync.OnceValue(func() int {
		stored, _ := os.ReadFile(path) // it is then probed for
		if language, err := strconv.Atoi(string(stored)); err == nil && language >= 100 {
			return language
		}
		language, found := probe.Language(p.whileCompiled, environment, d.Platform, d.Name)
		if !found {
			return d.Language
		}
		_ = writeToCache(path, []byte(strconv.Itoa(language))) // the next run probes again
		return language
	})
	return p.languages[key]
}

// environment returns the one that the process started with, since that chose its drivers.
func (p *process) environment() map[string]string {
	environment := map[string]string{}
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.agent.PID)) // the loader's defaults then apply
	for variable := range strings.SplitSeq(string(text), "\x00") {
		if name, value, found := strings.Cut(variable, "="); found {
			environment[name] = value
		}
	}
	agent.Detach(environment)
	return environment
}
