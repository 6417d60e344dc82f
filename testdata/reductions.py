"""Runs PyOpenCL's array, reduction and scan kernels, and checks them against NumPy."""

import numpy
import pyopencl
import pyopencl.array
import pyopencl.clmath
import pyopencl.scan

queue = pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()))
generator = numpy.random.default_rng(1)
reals = generator.random(20_011, dtype=numpy.float32)
counts = generator.integers(0, 100, 20_011, dtype=numpy.int32)
a, n = pyopencl.array.to_device(queue, reals), pyopencl.array.to_device(queue, counts)

assert numpy.allclose((pyopencl.clmath.sin(a) * 2 + a).get(), numpy.sin(reals) * 2 + reals)
assert numpy.isclose(pyopencl.array.dot(a, a).get(), reals @ reals, rtol=1e-4)
assert pyopencl.array.max(n).get() == counts.max()
assert (pyopencl.scan.InclusiveScanKernel(queue.context, numpy.int32, "a + b", "0")(n).get() == counts.cumsum()).all()
