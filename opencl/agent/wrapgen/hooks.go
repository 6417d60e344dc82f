package main

import (
	"strings"

	"clscope/opencl/api"
)

// hooks is the C that one wrapper runs beyond recording. It can use the parameters by name, and real,
// call, result and status.
type hooks struct {
	before  string // before the entry is recorded
	entered string // after it, only if the call is recorded
	instead string // a function that takes real and the arguments, and makes the call
	created string // after a recorded call has succeeded
	after   string // after any call
}

const (
	collect     = "commands_collect();"
	recordQueue = "queues_record(result);"
	buildStarts = "objects_record_options(options); objects_expect_build(program);"
	buildEnded  = "if (status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE) " +
		"objects_record_builds(program); else objects_drop_build(program);"
	wrapExtension = "result = binding_wrap(func_name, result);"
)

var hooksByName = map[string]hooks{
	"clCreateCommandQueue":                  {instead: "queues_create", created: recordQueue},
	"clCreateCommandQueueWithProperties":    {instead: "queues_create_with_list", created: recordQueue},
	"clCreateCommandQueueWithPropertiesKHR": {instead: "queues_create_with_list", created: recordQueue},
	"clGetCommandQueueInfo":                 {instead: "queues_get_info"},
	"clSetCommandQueueProperty":             {instead: "queues_set_property"},
	"clGetEventProfilingInfo":               {instead: "queues_get_profiling_info", after: "if (status == CL_SUCCESS) " + collect},
	"clGetEventInfo":                        {instead: "commands_get_event_info"},
	"clSetEventCallback":                    {instead: "callbacks_set"},
	"clRetainEvent":                         {after: "if (status == CL_SUCCESS) standins_retain(event);"},
	"clReleaseEvent":                        {before: "standins_release(event);"},
	"clEnqueueSVMFree":                      {instead: "captures_enqueue_free_svm"},
	"clSVMFree":                             {instead: "captures_free_svm"},

	"clFinish":               {after: collect},
	"clWaitForEvents":        {after: collect},
	"clMemBlockingFreeINTEL": {after: collect},
	"clReleaseCommandQueue":  {before: collect, after: collect},
	"clReleaseContext":       {before: collect},

	"clCreateProgramWithSource": {created: "objects_record_source(result, count, strings, lengths);"},
	"clBuildProgram":            {entered: buildStarts, after: buildEnded},
	"clCompileProgram":          {entered: buildStarts, after: buildEnded},
	"clLinkProgram": {
		entered: "objects_record_options(options);",
		after:   "if (call.kind && result) { objects_expect_build(result); objects_record_builds(result); }",
	},
	"clGetProgramBuildInfo":    {after: "if (status == CL_SUCCESS) objects_record_builds(program);"},
	"clReleaseProgram":         {before: "if (program) { objects_record_builds(program); objects_drop_build(program); }"},
	"clCreateKernel":           {created: "objects_record_kernels(&result, 1, NULL);"},
	"clCloneKernel":            {created: "objects_record_kernels(&result, 1, source_kernel);"},
	"clCreateKernelsInProgram": {created: "if (kernels) objects_record_kernels(kernels, smaller(num_kernels, *passed_num_kernels_ret), NULL);"},

	"clGetExtensionFunctionAddress":            {after: wrapExtension},
	"clGetExtensionFunctionAddressForPlatform": {after: wrapExtension},
}

func hooksOf(f *api.Function) hooks {
	h := hooksByName[f.Name]
	if f.Index("param_value_size_ret") >= 0 {
		h.before += "commands_collect_before_query(param_name);"
	}
	if f.Returns == "cl_mem" && !strings.Contains(f.Name, "Buffer") && f.Name != "clCreatePipe" {
		h.created += "objects_record_image(result);"
	}
	if i := f.Index("blocking", "blocking_read", "blocking_write", "blocking_map", "blocking_copy"); i >= 0 {
		h.after += "if (" + f.Params[i].Name + ") " + collect
	}
	return h
}
