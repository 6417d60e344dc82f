package codexl

import (
	"strings"

	"clscope/opencl/api"
)

// functionOrder is CodeXL's numbering of the functions, from 0, without their prefix.
const functionOrder = `
GetPlatformIDs GetPlatformInfo GetDeviceIDs GetDeviceInfo CreateContext CreateContextFromType RetainContext ReleaseContext GetContextInfo CreateCommandQueue
RetainCommandQueue ReleaseCommandQueue GetCommandQueueInfo CreateBuffer CreateSubBuffer CreateImage2D CreateImage3D RetainMemObject ReleaseMemObject GetSupportedImageFormats
GetMemObjectInfo GetImageInfo SetMemObjectDestructorCallback CreateSampler RetainSampler ReleaseSampler GetSamplerInfo CreateProgramWithSource CreateProgramWithBinary RetainProgram
ReleaseProgram BuildProgram UnloadCompiler GetProgramInfo GetProgramBuildInfo CreateKernel CreateKernelsInProgram RetainKernel ReleaseKernel SetKernelArg
GetKernelInfo GetKernelWorkGroupInfo WaitForEvents GetEventInfo CreateUserEvent RetainEvent ReleaseEvent SetUserEventStatus SetEventCallback GetEventProfilingInfo
Flush Finish EnqueueReadBuffer EnqueueReadBufferRect EnqueueWriteBuffer EnqueueWriteBufferRect EnqueueCopyBuffer EnqueueCopyBufferRect EnqueueReadImage EnqueueWriteImage
EnqueueCopyImage EnqueueCopyImageToBuffer EnqueueCopyBufferToImage EnqueueMapBuffer EnqueueMapImage EnqueueUnmapMemObject EnqueueNDRangeKernel EnqueueTask EnqueueNativeKernel -
- EnqueueAcquireGLObjects EnqueueReleaseGLObjects EnqueueMarker EnqueueWaitForEvents EnqueueBarrier CreateFromGLBuffer CreateFromGLTexture2D CreateFromGLTexture3D CreateFromGLRenderbuffer
GetGLObjectInfo GetGLTextureInfo CreateEventFromGLsyncKHR GetGLContextInfoKHR CreateSubDevicesEXT RetainDeviceEXT ReleaseDeviceEXT - - -
- SetCommandQueueProperty CreateSubDevices RetainDevice ReleaseDevice CreateImage CreateProgramWithBuiltInKernels CompileProgram LinkProgram UnloadPlatformCompiler
GetKernelArgInfo EnqueueFillBuffer EnqueueFillImage EnqueueMigrateMemObjects EnqueueMarkerWithWaitList EnqueueBarrierWithWaitList GetExtensionFunctionAddressForPlatform CreateFromGLTexture GetExtensionFunctionAddress CreateCommandQueueWithProperties
CreatePipe GetPipeInfo SVMAlloc SVMFree EnqueueSVMFree EnqueueSVMMemcpy EnqueueSVMMemFill EnqueueSVMMap EnqueueSVMUnmap CreateSamplerWithProperties
SetKernelArgSVMPointer SetKernelExecInfo - - - - - - - -
- - - - - - - CloneKernel CreateProgramWithIL EnqueueSVMMigrateMem
GetDeviceAndHostTimer GetHostTimer GetKernelSubGroupInfo SetDefaultDeviceCommandQueue SetProgramReleaseCallback SetProgramSpecializationConstant`

var functionNumbers = func() (numbers [api.FunctionLimit]uint64) {
	order := strings.Fields(functionOrder)
	for i := range numbers {
		numbers[i] = uint64(len(order)) // stands for an unknown one
	}
	for i, name := range order {
		if f := api.ByName("cl" + name); f != nil {
			numbers[f.ID] = uint64(i)
		}
	}
	return numbers
}()

// commandTypes has the name of the cl_command_type of each function that enqueues.
var commandTypes = func() (types [api.FunctionLimit]string) {
	byLetters := map[string]string{
		"MARKERWITHWAITLIST": "CL_COMMAND_MARKER", "BARRIERWITHWAITLIST": "CL_COMMAND_BARRIER", "MEMCPYINTEL": "CL_COMMAND_MEMCPY_INTEL", "MEMSETINTEL": "CL_COMMAND_MEMFILL_INTEL",
	}
	for _, c := range api.Constants {
		if name, isType := strings.CutPrefix(c.Name, "CL_COMMAND_"); isType {
			byLetters[strings.ReplaceAll(name, "_", "")] = c.Name
		}
	}
	for _, f := range api.Functions {
		if types[f.ID] = byLetters[strings.ToUpper(strings.TrimPrefix(f.Name, "clEnqueue"))]; types[f.ID] == "" {
			types[f.ID] = "CL_COMMAND_USER"
		}
	}
	return types
}()
