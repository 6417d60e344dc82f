"""Uses PyOpenCL's arrays, reductions and a kernel of its own."""

import numpy
import pyopencl
import pyopencl.array

SOURCE = "kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }"

context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices())
queue = pyopencl.CommandQueue(context)
values = pyopencl.array.to_device(queue, numpy.arange(1000, dtype=numpy.float32))
twice = pyopencl.Program(context, SOURCE).build().twice
for _ in range(5):
    twice(queue, values.shape, None, values.data)
print(pyopencl.array.sum(values + 1).get())
raise SystemExit(3)
