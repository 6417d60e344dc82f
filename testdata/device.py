"""Runs dispatches on the first OpenCL device, as an oracle for the engine's tests.

Each line of input is JSON with a source, a dispatch as a capture describes it, and its memory.
Each line of output is the memory afterwards. Of images, only those of two dimensions are read back.
"""
import base64
import json
import sys
from typing import Any

import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
programs: dict[str, Any] = {}


def extent(image: dict[str, int]) -> tuple[int, ...]:
    types = cl.mem_object_type
    sizes = {types.IMAGE1D: ["width"], types.IMAGE1D_ARRAY: ["width", "layers"], types.IMAGE2D: ["width", "height"],
             types.IMAGE2D_ARRAY: ["width", "height", "layers"], types.IMAGE3D: ["width", "height", "depth"]}
    return tuple(image[size] for size in sizes[image["type"]])


def memory_object(view: dict[str, Any], data: bytearray) -> Any:
    flags = cl.mem_flags.COPY_HOST_PTR
    if "image" not in view:
        return cl.Buffer(context, flags, hostbuf=data)
    image = view["image"]
    layered = image["type"] in (cl.mem_object_type.IMAGE1D_ARRAY, cl.mem_object_type.IMAGE2D_ARRAY)
    return cl.Image(context, flags, cl.ImageFormat(image["order"], image["channel_type"]), extent(image), hostbuf=data, is_array=layered)


def run(source: str, dispatch: dict[str, Any], memory: list[bytearray]) -> None:
    if source not in programs:
        programs[source] = cl.Program(context, source).build("-w", cache_dir=False)
    kernel = cl.Kernel(programs[source], dispatch["kernel"])
    objects, values = [], []
    for index, argument in enumerate(dispatch["arguments"]):
        if view := argument.get("memory"):
            value = memory_object(view, memory[view["allocation"]])
            objects.append((view, value))
        elif sampler := argument.get("sampler"):
            value = cl.Sampler(context, sampler["normalized"], sampler["addressing"], sampler["filter"])
        else:
            value = base64.b64decode(argument["value"])
        kernel.set_arg(index, value)
        values.append(value)  # A kernel does not keep its sampler alive.
    cl.enqueue_nd_range_kernel(queue, kernel, dispatch["range"]["global"], dispatch["range"]["local"]).wait()
    for view, value in objects:
        if "image" not in view:
            cl.enqueue_copy(queue, memory[view["allocation"]], value)
        elif view["image"]["type"] == cl.mem_object_type.IMAGE2D:
            cl.enqueue_copy(queue, memory[view["allocation"]], value, origin=(0, 0), region=extent(view["image"]))


for line in sys.stdin:
    request = json.loads(line)
    contents = [bytearray(base64.b64decode(text)) for text in request["Memory"]]
    run(request["Source"], request["Dispatch"], contents)
    print(json.dumps([base64.b64encode(data).decode() for data in contents]), flush=True)
