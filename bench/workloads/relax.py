"""Iterates on a small PyOpenCL array, so that the time goes into calls rather than kernels."""

import numpy
import pyopencl
import pyopencl.array

queue = pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()))
values = pyopencl.array.to_device(queue, numpy.linspace(0, 1, 4096, dtype=numpy.float32))
for step in range(10000):
    values = (values + 1) * 0.5
    if step % 100 == 0:
        pyopencl.array.sum(values).get()
print(pyopencl.array.sum(values).get())
