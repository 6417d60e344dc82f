package probe

import (
	"context"
	"strconv"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/binding"
)

const languageArgument = "--probe-language"

// The compiler's own macro comes back as a size, so the kernel need not run.
const languageSource = `
#ifndef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ __OPENCL_VERSION__
#endif
kernel __attribute__((reqd_work_group_size(__OPENCL_C_VERSION__ / 10, 1, 1))) void probe(void) {}`

// Language returns the version of OpenCL C, as in its macro, that a device's driver compiles where a program names
// none. PoCL's is 3.0, though it reports 1.2. The executable must call ServeIfChild first thing.
func Language(ctx context.Context, environment map[string]string, platform, device string) (version int, found bool) {
	ctx, cancel := context.WithTimeout(ctx, DefaultTimeout)
	defer cancel()
	answer, _ := childCommand(ctx, []string{languageArgument, platform, device}, environment).Output() // a failure leaves no number
	version, err := strconv.Atoi(strings.TrimSpace(string(answer)))
	return version, err == nil && version >= 100
}

func languageOf(platformName, deviceName string) int {
	loader, err := binding.Open(binding.LoaderName)
	if err != nil {
		return 0
	}
	platforms, _ := loader.Platforms()
	for _, platform := range platforms {
		if text(loader, "clGetPlatformInfo", "CL_PLATFORM_NAME", platform) != platformName {
			continue
		}
		devices, _ := loader.Devices(platform)
		for _, device := range devices {
			if text(loader, "clGetDeviceInfo", "CL_DEVICE_NAME", device) != deviceName {
				continue
			}
			kernel, err := loader.BuildKernel(device, languageSource, "probe")
			if err != nil {
				return 0
			}
			if sizes, _ := loader.Info("clGetKernelWorkGroupInfo", kernel, device, uintptr(api.Value("CL_KERNEL_COMPILE_WORK_GROUP_SIZE"))); len(sizes) > 0 {
				return 10 * int(sizes[0])
			}
		}
	}
	return 0
}
