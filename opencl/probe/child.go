package probe

import (
	"encoding/json"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"clscope/opencl/api"
	"clscope/opencl/binding"
)

const childArgument = "--probe-driver"

// ServeIfChild does the work of a probe's child process and exits, if this process is one.
func ServeIfChild() {
	if len(os.Args) != 4 || !slices.Contains([]string{childArgument, languageArgument, buildArgument, loaderArgument}, os.Args[1]) {
		return
	}
	runtime.LockOSThread()
	// Drivers print to standard output, so the answers move out of their way.
	fd, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil || unix.Dup2(2, 1) != nil {
		os.Exit(1)
	}
	encoder := json.NewEncoder(os.NewFile(uintptr(fd), "answers"))
	switch os.Args[1] {
	case languageArgument:
		_ = encoder.Encode(languageOf(os.Args[2], os.Args[3])) // the parent sees that nothing came
		os.Exit(0)
	case loaderArgument:
		_ = encoder.Encode(describeLoader()) // the parent sees that nothing came
		os.Exit(0)
	case buildArgument:
		if err := serveBuild(encoder); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
	serve(os.Args[2], os.Args[3] == "true", func(a answer) {
		if encoder.Encode(a) != nil {
			os.Exit(1)
		}
	})
	os.Exit(0)
}

func serve(library string, brief bool, reply func(answer)) {
	loader, err := binding.Open(binding.LoaderName)
	if err != nil {
		reply(answer{Reason: "cannot be reached, as there is no OpenCL loader: " + err.Error(), Remedy: "Install one, such as the package ocl-icd-libopencl1."})
		return
	}
	platforms, _ := loader.Platforms() // the error is always that there are none
	if len(platforms) == 0 {
		a := answer{Reason: "offers no platform", Remedy: "Check that its hardware and kernel module are present, or remove its .icd file."}
		if _, err := binding.Open(library); err != nil {
			a = answer{Reason: "cannot be loaded: " + err.Error()}
		}
		reply(a)
		return
	}
	a := answer{Stage: "describing its platforms"}
	reply(a)
	a.Loader = loaderProperties(loader)
	for _, platform := range platforms {
		properties := query(loader, "clGetPlatformInfo", platform, "PLATFORM")
		a.Platforms = append(a.Platforms, Platform{Name: Lookup(properties, "CL_PLATFORM_NAME"), Properties: properties, Devices: []Device{}})
	}
	a.Stage = "describing its devices"
	reply(a)
	devices := make([][]binding.Handle, len(platforms))
	for i, platform := range platforms {
		devices[i], _ = loader.Devices(platform) // a platform may have none
		for _, device := range devices[i] {
			properties := query(loader, "clGetDeviceInfo", device, "DEVICE")
			a.Platforms[i].Devices = append(a.Platforms[i].Devices, Device{Lookup(properties, "CL_DEVICE_NAME"), properties})
		}
	}
	if !brief {
		a.Stage = "building a test kernel"
		reply(a)
		for i := range platforms {
			for j, device := range devices[i] {
				described := &a.Platforms[i].Devices[j]
				described.Properties = append(described.Properties, kernelProperties(loader, device)...)
			}
		}
	}
	a.Stage = ""
	reply(a)
}

// Lookup returns a property's value, or "".
func Lookup(properties []Property, name string) string {
	if i := slices.IndexFunc(properties, func(p Property) bool { return p.Name == name }); i >= 0 {
		return properties[i].Value
	}
	return ""
}

var formatter = api.Formatter{WordSize: 8}

func loaderProperties(loader binding.Library) (properties []Property) {
	for i, name := range []string{"CL_ICDL_OCL_VERSION", "CL_ICDL_VERSION", "CL_ICDL_NAME", "CL_ICDL_VENDOR"} {
		if data, err := loader.LoaderInfo(uintptr(i + 1)); err == nil {
			properties = append(properties, Property{name, strings.TrimRight(string(data), "\x00")})
		}
	}
	return properties
}

func kernelProperties(loader binding.Library, device binding.Handle) []Property {
	const name = "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"
	kernel, err := loader.BuildKernel(device, "kernel void probe(global float *a) { a[get_global_id(0)] += 1; }", "probe")
	if err != nil {
		return nil // a device need not have a compiler
	}
	data, err := loader.Info("clGetKernelWorkGroupInfo", kernel, device, uintptr(api.Value(name)))
	if err != nil {
		return nil
	}
	return []Property{{name, formatter.Info(uint32(api.Value(name)), data, false)}}
}

var (
	// Names that look like queries but are values of properties, or whose answers are mere addresses.
	notQueries   = regexp.MustCompile(`_PARTITION_(EQUALLY|BY_)|_HANDLE_LIST|^CL_DEVICE_(PLATFORM|PARENT_DEVICE|REFERENCE_COUNT)`)
	vendorSuffix = regexp.MustCompile(`_(NV|AMD|INTEL|ARM|QCOM|IMG|ALTERA)$`)
)

// query asks all that the headers know of a platform or device, and keeps what the driver answers.
// A vendor's queries go only to drivers with an extension of that vendor's.
func query(loader binding.Library, function string, object binding.Handle, subject string) (properties []Property) {
	extensions, _ := loader.Info(function, object, uintptr(api.Value("CL_"+subject+"_EXTENSIONS")))
	asked := map[int64]bool{}
	for _, c := range slices.Concat(api.Group("cl_"+strings.ToLower(subject)+"_info"), api.Group("extension")) {
		ours := strings.HasPrefix(c.Name, "CL_"+subject+"_") || (subject == "DEVICE" && strings.HasPrefix(c.Name, "CL_DRIVER_"))
		vendor := vendorSuffix.FindString(c.Name)
		if !ours || asked[c.Value] || notQueries.MatchString(c.Name) ||
			(vendor != "" && !strings.Contains(string(extensions), "cl"+strings.ToLower(vendor)+"_")) {
			continue
		}
		asked[c.Value] = true
		if data, err := loader.Info(function, object, uintptr(c.Value)); err == nil {
			value := strings.Join(strings.Fields(formatter.Info(uint32(c.Value), data, false)), " ")
			properties = append(properties, Property{api.EnumerantName(c.Value), value})
		}
	}
	return properties
}
