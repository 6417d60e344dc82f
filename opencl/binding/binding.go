// Package binding calls OpenCL through a loader that it opens at run time. It loads drivers into the calling
// process, so only child processes that may crash use it.
package binding

/*
#cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>

// Every OpenCL parameter is an integer or a pointer, so one signature serves on 64-bit Linux.
typedef uintptr_t word;
static word call(void *function, word a, word b, word c, word d, word e, word f) {
    return ((word (*)(word, word, word, word, word, word))function)(a, b, c, d, e, f);
}

// Go's handlers would turn a driver's crash into an exit code.
static void die_by_signals(void) {
    int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) signal(fatal[i], SIG_DFL);
}

static const char *try_open(const char *name, void **library) {
    *library = dlopen(name, RTLD_LAZY);
    return *library ? NULL : dlerror();
}
*/
import "C"

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"clscope/opencl/api"
)

// LoaderName is the library that programs link.
const LoaderName = "libOpenCL.so.1"

// Handle is an OpenCL object.
type Handle = uintptr

// Status is an OpenCL error.
type Status int32

func (s Status) Error() string { return api.StatusName(int32(s)) }

func check(result uintptr) error {
	if status := Status(int32(result)); status != 0 {
		return status
	}
	return nil
}

// Library is an open shared library.
type Library struct{ handle unsafe.Pointer }

// Open loads a library, after which a crash kills the process by its signal.
func Open(name string) (Library, error) {
	// The message belongs to the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.die_by_signals()
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	var l Library
	if message := C.try_open(cName, &l.handle); message != nil { //nolint:gocritic // it objects to what cgo generates
		return l, errors.New(C.GoString(message))
	}
	return l, nil
}

const invalidOperation = ^uintptr(58)

//go:uintptrescapes
func call(function unsafe.Pointer, arguments ...uintptr) uintptr {
	if function == nil {
		return invalidOperation
	}
	var a [6]C.word
	for i, argument := range arguments {
		a[i] = C.word(argument)
	}
	return uintptr(C.call(function, a[0], a[1], a[2], a[3], a[4], a[5]))
}

func (l Library) symbol(name string) unsafe.Pointer {
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	return C.dlsym(l.handle, cName)
}

// list makes the two calls with which OpenCL gives out an array: one for its length, one for its elements.
func list[T any](function unsafe.Pointer, leading ...uintptr) ([]T, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	length := new(uintptr)
	pinner.Pin(length)
	if err := check(call(function, slices.Concat(leading, []uintptr{0, 0, uintptr(unsafe.Pointer(length))})...)); err != nil || *length == 0 {
		return nil, err
	}
	elements := make([]T, *length)
	pinner.Pin(&elements[0])
	return elements, check(call(function, slices.Concat(leading, []uintptr{*length, uintptr(unsafe.Pointer(&elements[0])), 0})...))
}

// Platforms lists the platforms.
func (l Library) Platforms() ([]Handle, error) { return list[Handle](l.symbol("clGetPlatformIDs")) }

// Devices lists a platform's devices.
func (l Library) Devices(platform Handle) ([]Handle, error) {
	return list[Handle](l.symbol("clGetDeviceIDs"), platform, uintptr(api.Value("CL_DEVICE_TYPE_ALL")))
}

// Info calls one of the clGet*Info functions. The arguments end with the query.
func (l Library) Info(function string, arguments ...uintptr) ([]byte, error) {
	return list[byte](l.symbol(function), arguments...)
}

// LoaderInfo asks the loader about itself, through cl_loader_info.
func (l Library) LoaderInfo(query uintptr) ([]byte, error) {
	name := []byte("clGetICDLoaderInfoOCLICD\x00")
	address := call(l.symbol("clGetExtensionFunctionAddress"), uintptr(unsafe.Pointer(&name[0])))
	if address == invalidOperation {
		return nil, check(address)
	}
	return list[byte](*(*unsafe.Pointer)(unsafe.Pointer(&address)), query)
}

// BuildProgram builds a source for a device. A program that has failed to build is returned too, for its log.
// The objects live as long as the process.
func (l Library) BuildProgram(device Handle, source, options string) (Handle, error) {
	cSource, cOptions := C.CString(source), C.CString(options)
	defer C.free(unsafe.Pointer(cSource))
	defer C.free(unsafe.Pointer(cOptions))
	var status int32
	context := call(l.symbol("clCreateContext"), 0, 1, uintptr(unsafe.Pointer(&device)), 0, 0, uintptr(unsafe.Pointer(&status)))
	if status != 0 {
		return 0, Status(status)
	}
	program := call(l.symbol("clCreateProgramWithSource"), context, 1, uintptr(unsafe.Pointer(&cSource)), 0, 0)
	return program, check(call(l.symbol("clBuildProgram"), program, 0, 0, uintptr(unsafe.Pointer(cOptions)), 0, 0))
}

// BuildKernel builds a kernel for a device.
func (l Library) BuildKernel(device Handle, source, name string) (Handle, error) {
	program, err := l.BuildProgram(device, source, "")
	if err != nil {
		return 0, err
	}
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	var status int32
	kernel := call(l.symbol("clCreateKernel"), program, uintptr(unsafe.Pointer(cName)), uintptr(unsafe.Pointer(&status)))
	return kernel, check(uintptr(status))
}

// Kernels creates each kernel of a program.
func (l Library) Kernels(program Handle) ([]Handle, error) {
	return list[Handle](l.symbol("clCreateKernelsInProgram"), program)
}

// Binary returns that of a program for one device.
func (l Library) Binary(program Handle) ([]byte, error) {
	sizes, err := l.Info("clGetProgramInfo", program, uintptr(api.Value("CL_PROGRAM_BINARY_SIZES")))
	size := append(api.Numbers(sizes, 8), 0)[0]
	if err != nil || size == 0 {
		return nil, err
	}
	memory := C.malloc(C.size_t(size))
	defer C.free(memory)
	err = check(call(l.symbol("clGetProgramInfo"), program, uintptr(api.Value("CL_PROGRAM_BINARIES")), unsafe.Sizeof(memory), uintptr(unsafe.Pointer(&memory)), 0))
	if err != nil {
		return nil, err
	}
	return slices.Clone(unsafe.Slice((*byte)(memory), size)), nil
}
