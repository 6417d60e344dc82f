package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"clscope/internal/tail"
	"clscope/opencl/api"
	"clscope/opencl/binding"
)

const (
	buildArgument = "--build-source"
	// BuildTimeout is the default for each driver.
	BuildTimeout = 2 * time.Minute
)

// Request is a source for the drivers to build.
type Request struct {
	// Texts are bytes, since they need not be UTF-8.
	Source, Options []byte
	// Directory is where the driver runs.
	Directory string
}

// Built is the outcome on one device, or the failure of a driver.
type Built struct {
	Driver   string `json:"driver"`
	Platform string `json:"platform,omitempty"`
	Device   string `json:"device,omitempty"`
	// Failure is empty for a build that succeeded.
	Failure string        `json:"failure,omitempty"`
	Log     string        `json:"log"`
	Binary  []byte        `json:"-"`
	Size    int           `json:"binary_bytes"`
	Kernels []BuiltKernel `json:"kernels"`
}

// Title names the device, or the driver that failed before it had one.
func (b Built) Title() string {
	if b.Device == "" {
		return b.Driver
	}
	return b.Device + " (" + b.Platform + ")"
}

// BuiltKernel has the limits that a driver reports for a kernel.
type BuiltKernel struct {
	Name      string `json:"name"`
	GroupSize uint64 `json:"max_work_group_size"`
	Multiple  uint64 `json:"preferred_multiple"`
	Local     uint64 `json:"local_bytes"`
	Private   uint64 `json:"private_bytes"`
}

// buildAnswer is written before and after each device's build.
type buildAnswer struct {
	Built
	Bytes []byte
	Ended bool
}

// Build builds a source on every device, with each driver in a process of its own.
func Build(ctx context.Context, request Request, options Options) (all []Built) {
	drivers := Drivers(options.Environment)
	results := make([][]Built, len(drivers))
	var group sync.WaitGroup
	for i, driver := range drivers {
		group.Go(func() { results[i] = buildWith(ctx, driver, request, options) })
	}
	group.Wait()
	for _, built := range results {
		all = append(all, built...)
	}
	return all
}

func buildWith(ctx context.Context, driver Driver, request Request, options Options) (all []Built) {
	timeout := cmp.Or(options.Timeout, BuildTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	input, _ := json.Marshal(request) // cannot fail for bytes and strings
	selected := map[string]string{}
	driver.Select(selected)
	var answers bytes.Buffer
	var messages tail.Writer
	child := childCommand(ctx, []string{buildArgument, driver.Library, ""}, options.Environment, selected)
	child.Stdin, child.Stdout, child.Stderr = bytes.NewReader(input), &answers, &messages
	err := child.Run()
	open, stage := Built{}, "loading"
	for decoder := json.NewDecoder(&answers); ; {
		var next buildAnswer
		if decoder.Decode(&next) != nil {
			break
		}
		next.Driver, next.Binary = driver.Name(), next.Bytes
		if open, stage = next.Built, "building"; next.Ended {
			all, open, stage = append(all, next.Built), Built{}, "looking for further devices"
		}
	}
	if err != nil || open.Device != "" {
		open.Driver, open.Failure, open.Log = driver.Name(), "The driver "+howItEnded(err, ctx.Err() != nil, timeout)+" while "+stage+".", messages.String()
		all = append(all, open)
	}
	return all
}

func serveBuild(reply *json.Encoder) error {
	var request Request
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return err
	}
	loader, err := binding.Open(binding.LoaderName)
	if err != nil {
		return err
	}
	_ = os.Chdir(request.Directory) // the log then names the files that are missing
	platforms, _ := loader.Platforms()
	for _, platform := range platforms {
		devices, _ := loader.Devices(platform) // a platform may have none
		for _, device := range devices {
			a := buildAnswer{Built: Built{Platform: text(loader, "clGetPlatformInfo", "CL_PLATFORM_NAME", platform), Device: text(loader, "clGetDeviceInfo", "CL_DEVICE_NAME", device)}}
			if err := reply.Encode(a); err != nil {
				return err
			}
			if a.build(loader, device, request); reply.Encode(a) != nil {
				return os.ErrClosed
			}
		}
	}
	return nil
}

// text is empty for a query that fails.
func text(loader binding.Library, function, query string, objects ...uintptr) string {
	data, _ := loader.Info(function, append(objects, uintptr(api.Value(query)))...)
	return unix.ByteSliceToString(data)
}

func (a *buildAnswer) build(loader binding.Library, device binding.Handle, request Request) {
	program, err := loader.BuildProgram(device, string(request.Source), string(request.Options))
	if a.Ended, a.Kernels = true, []BuiltKernel{}; program != 0 {
		a.Log = text(loader, "clGetProgramBuildInfo", "CL_PROGRAM_BUILD_LOG", program, device)
	}
	if err != nil {
		a.Failure = "The build failed with " + err.Error() + "."
		return
	}
	kernels, _ := loader.Kernels(program) // a program may have none
	for _, kernel := range kernels {
		limit := func(query string) uint64 {
			data, _ := loader.Info("clGetKernelWorkGroupInfo", kernel, device, uintptr(api.Value(query)))
			return append(api.Numbers(data, len(data)), 0)[0]
		}
		a.Kernels = append(a.Kernels, BuiltKernel{
			text(loader, "clGetKernelInfo", "CL_KERNEL_FUNCTION_NAME", kernel), limit("CL_KERNEL_WORK_GROUP_SIZE"),
			limit("CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"), limit("CL_KERNEL_LOCAL_MEM_SIZE"), limit("CL_KERNEL_PRIVATE_MEM_SIZE"),
		})
	}
	a.Bytes, _ = loader.Binary(program) // a driver need not give one
	a.Size = len(a.Bytes)
}
