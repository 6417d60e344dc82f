// Gohost calls OpenCL from many goroutines, which move between threads.
package main

// #cgo LDFLAGS: -lOpenCL
// #define CL_TARGET_OPENCL_VERSION 120
// #include <CL/cl.h>
import "C"

import "sync"

func main() {
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			var platforms C.cl_uint
			for range 500 {
				C.clGetPlatformIDs(0, nil, &platforms)
			}
		})
	}
	group.Wait()
}
