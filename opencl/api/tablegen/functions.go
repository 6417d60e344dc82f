package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type function struct {
	id            int
	name, returns string
	params        []param
}

type param struct {
	name, ctype, width, shape, count, filled string
	stars                                    int
}

// dispatchEntries is the length of the dispatch table of OpenCL 3.0. Later entries pass through the agent.
const dispatchEntries = 149

const firstExtension = 200

// extensions are numbered by their place here, so new ones go at the end.
var extensions = strings.Fields(`
	clCreateCommandQueueWithPropertiesKHR clCreateProgramWithILKHR
	clCreateCommandBufferKHR clFinalizeCommandBufferKHR clRetainCommandBufferKHR clReleaseCommandBufferKHR
	clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR clCommandNDRangeKernelKHR clCommandBarrierWithWaitListKHR
	clCommandCopyBufferKHR clCommandCopyBufferRectKHR clCommandCopyBufferToImageKHR clCommandCopyImageKHR
	clCommandCopyImageToBufferKHR clCommandFillBufferKHR clCommandFillImageKHR
	clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemFreeINTEL clMemBlockingFreeINTEL
	clGetMemAllocInfoINTEL clSetKernelArgMemPointerINTEL clEnqueueMemFillINTEL clEnqueueMemcpyINTEL
	clEnqueueMemAdviseINTEL clEnqueueMigrateMemINTEL clEnqueueMemsetINTEL clCreateBufferWithPropertiesINTEL`)

var (
	comment       = regexp.MustCompile(`(?s)/\*.*?\*/`)
	decoration    = regexp.MustCompile(`\bconst\b|\bunsigned\b|CL_API_(PRE|SUF)FIX\w+`)
	callback      = regexp.MustCompile(`void\s*\(\s*CL_CALLBACK\s*\*\s*(\w+)\s*\)\s*\([^)]*\)`)
	prototype     = regexp.MustCompile(`extern\s+CL_API_ENTRY\s+(\w+)\s*(\*?)\s*CL_API_CALL\s+(cl\w+)\s*\(([^)]*)\)`)
	declaration   = regexp.MustCompile(`^\s*(\w+)\s*([*\s]*)(\w+)\s*(\[\])?\s*$`)
	dispatchTable = regexp.MustCompile(`(?s)struct _cl_icd_dispatch\s*\{.*?\}\s*cl_icd_dispatch;`)
	dispatchEntry = regexp.MustCompile(`\b(cl[A-Z][[:alnum:]]+)\s*;`)
	plainTypedef  = regexp.MustCompile(`typedef\s+(?:struct\s+)?(\w+)\s*(\*?)\s*(\w+)\s*;`)
)

func parseFunctions(text headerText) ([]function, error) {
	all := comment.ReplaceAllString(text.core+text.extensions, "")
	all = callback.ReplaceAllString(decoration.ReplaceAllString(all, ""), "void *$1")
	prototypes := map[string][]string{}
	for _, m := range prototype.FindAllStringSubmatch(all, -1) {
		prototypes[m[3]] = m
	}
	var core []string
	for _, m := range dispatchEntry.FindAllStringSubmatch(dispatchTable.FindString(all), -1) {
		core = append(core, m[1])
	}
	// Newer headers declare each entry twice, for the two sides of a version test.
	if core = unique(core); len(core) < dispatchEntries {
		return nil, fmt.Errorf("cl_icd.h has %d dispatch entries, not the %d of OpenCL 3.0", len(core), dispatchEntries)
	}
	widths := typeWidths(all)
	var functions []function
	for i, name := range append(core[:dispatchEntries], extensions...) {
		if strings.Contains(name, "D3D") || strings.Contains(name, "DX9") {
			continue // Windows only
		}
		f, err := parseFunction(name, prototypes[name], widths)
		if err != nil {
			return nil, err
		}
		if f.id = i; i >= dispatchEntries {
			f.id += firstExtension - dispatchEntries
		}
		functions = append(functions, f)
	}
	return functions, nil
}

func unique(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		defer func() { seen[name] = true }()
		return seen[name]
	})
}

func typeWidths(text string) map[string]string {
	widths := map[string]string{
		"cl_int": "Bits32", "cl_uint": "Bits32", "int": "Bits32", "cl_GLuint": "Bits32", "cl_GLint": "Bits32",
		"cl_GLenum": "Bits32", "cl_ulong": "Bits64", "size_t": "Word", "intptr_t": "Word",
	}
	for _, m := range plainTypedef.FindAllStringSubmatch(text, -1) {
		if m[2] == "*" {
			widths[m[3]] = "Word"
		} else if width, ok := widths[m[1]]; ok {
			widths[m[3]] = width
		}
	}
	return widths
}

func parseFunction(name string, m []string, widths map[string]string) (function, error) {
	if m == nil {
		return function{}, fmt.Errorf("the headers do not declare %s", name)
	}
	f := function{name: name, returns: m[1]}
	if m[2] == "*" {
		f.returns = "pointer"
	}
	for text := range strings.SplitSeq(m[4], ",") {
		d := declaration.FindStringSubmatch(text)
		if strings.TrimSpace(text) == "void" {
			break
		} else if d == nil {
			return f, fmt.Errorf("%s: cannot read the parameter %q", name, text)
		}
		p := param{name: d[3], ctype: d[1], stars: strings.Count(d[2], "*") + len(d[4])/2}
		if p.width = widths[p.ctype]; p.width == "" && p.stars == 0 {
			return f, fmt.Errorf("%s: unknown type %s", name, p.ctype)
		}
		f.params = append(f.params, p)
	}
	if strings.HasPrefix(name, "clCommand") {
		f.params = commandBufferParams(name, f.params)
	}
	for i := range f.params {
		shape(&f, i)
	}
	return f, nil
}

// commandBufferParams copes with version 0.9.5 of cl_khr_command_buffer, which put a "properties" parameter
// third in all but clCommandNDRangeKernelKHR. The rest of such a call is passed on as opaque words, enough
// for either version.
func commandBufferParams(name string, params []param) []param {
	opaque := func(name string) param { return param{name: name, ctype: "opaque", width: "Word"} }
	if name == "clCommandNDRangeKernelKHR" {
		params[2] = param{name: "properties", ctype: "void", stars: 1}
		return params
	}
	words := len(params)
	if params[2].name != "properties" {
		words++
	}
	params = params[:2]
	for len(params) < words {
		params = append(params, opaque(fmt.Sprintf("argument_%d", len(params))))
	}
	return params
}

// The headers do not say what a pointer points to; the specification's parameter names do.
var (
	triples = regexp.MustCompile(`origin$|^region$`)
	outputs = regexp.MustCompile(`^(event|num_\w+|\w+_ret|\w+_timestamp|image_(row|slice)_pitch|old_properties|gl_object_\w+|sync_point|mutable_handle)$`)
	filled  = regexp.MustCompile(`^(platforms|out_devices|kernels|image_formats)$`)
	blobs   = map[string]string{"arg_value": "arg_size", "pattern": "pattern_size", "spec_value": "spec_size", "param_value": "param_value_size"}
)

func shape(f *function, i int) {
	p := &f.params[i]
	has := func(name string) bool {
		return slices.ContainsFunc(f.params, func(p param) bool { return p.name == name })
	}
	if p.stars == 2 {
		p.ctype, p.width = "pointer", "Word"
	}
	switch {
	case p.stars == 0:
		p.shape = "Scalar"
	case p.name == "errcode_ret":
		p.shape = "OutStatus"
	case p.name == "param_value" && has("param_value_size_ret"):
		p.shape, p.count, p.filled = "OutBlob", "param_value_size", "param_value_size_ret"
	case has(blobs[p.name]):
		p.shape, p.count = "Blob", blobs[p.name]
	case p.name == "buffer_create_info":
		p.shape, p.ctype = "Single", "cl_buffer_region"
	case p.name == "fill_color" || p.ctype == "void":
		p.shape, p.ctype, p.width = "Scalar", "pointer", "Word"
	case p.ctype == "char":
		p.shape = "Text"
	case p.name == "image_format" || p.name == "image_desc":
		p.shape = "Single"
	case outputs.MatchString(p.name):
		p.shape = "OutSingle"
	case filled.MatchString(p.name) || f.name == "clGetDeviceIDs":
		p.shape, p.count, p.filled = "OutArray", f.params[i-1].name, f.params[i+1].name
	case strings.HasSuffix(p.name, "properties"):
		p.shape = "Properties"
	case triples.MatchString(p.name):
		p.shape = "Triple"
	default:
		p.shape, p.count = "Array", countBefore(f.params[:i])
	}
	if p.width == "" {
		p.width = "Void"
	}
}

func countBefore(params []param) string {
	for _, p := range slices.Backward(params) {
		if strings.HasPrefix(p.name, "num_") || p.name == "count" || p.name == "work_dim" {
			return p.name
		}
	}
	return ""
}
