package api

// Deprecation says from which version of OpenCL on a function is deprecated, as 120 for 1.2, and what replaces it.
type Deprecation struct {
	Since   int
	Instead string // empty if nothing does
}

var deprecations = map[string]Deprecation{
	"clSetCommandQueueProperty":     {110, ""},
	"clCreateImage2D":               {120, "clCreateImage"},
	"clCreateImage3D":               {120, "clCreateImage"},
	"clCreateFromGLTexture2D":       {120, "clCreateFromGLTexture"},
	"clCreateFromGLTexture3D":       {120, "clCreateFromGLTexture"},
	"clEnqueueMarker":               {120, "clEnqueueMarkerWithWaitList"},
	"clEnqueueBarrier":              {120, "clEnqueueBarrierWithWaitList"},
	"clEnqueueWaitForEvents":        {120, "clEnqueueBarrierWithWaitList"},
	"clUnloadCompiler":              {120, "clUnloadPlatformCompiler"},
	"clGetExtensionFunctionAddress": {120, "clGetExtensionFunctionAddressForPlatform"},
	"clCreateCommandQueue":          {200, "clCreateCommandQueueWithProperties"},
	"clCreateSampler":               {200, "clCreateSamplerWithProperties"},
	"clEnqueueTask":                 {200, "clEnqueueNDRangeKernel"},
	"clGetKernelSubGroupInfoKHR":    {210, "clGetKernelSubGroupInfo"},
	"clSetProgramReleaseCallback":   {300, ""},
}

// Deprecation returns the zero value for a function that is not deprecated.
func (f *Function) Deprecation() Deprecation { return deprecations[f.Name] }
