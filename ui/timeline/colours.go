package timeline

import (
	"hash/fnv"
	"image/color"
	"strings"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/ui/look"
)

// Events have light fills under dark text, which reads on either theme. Kernels are cool colours,
// transfers warm ones, and red is kept for what went wrong.
var (
	inkColour     = look.RGB(0x141820)
	failureColour = look.RGB(0xf2766f)
	neutralColour = look.RGB(0xaab3c2)
	kernelColours = []uint32{0x6fcf9f, 0x7ab4ff, 0xb9a0f5, 0x5fcbd8, 0xa9d46c, 0x95a5fa, 0xd9a0e8, 0x86d9c5}
	rangeColours  = []uint32{0xc3cfe6, 0xc5dccd, 0xddd3c0, 0xd5cbe3, 0xbfd9de, 0xe0ccd0}
	kindColours   = map[trace.CommandKind]uint32{
		trace.Read: 0xffb463, trace.Write: 0xf2d264, trace.Copy: 0xe8a98a, trace.Fill: 0xd9c08c,
		trace.Map: 0xf5a9bf, trace.Unmap: 0xdbb2bd, trace.Migrate: 0xe0b96b,
	}
)

var functionColours = func() (colours [api.FunctionLimit]color.RGBA) {
	for _, f := range api.Functions {
		switch name := f.Name; {
		case strings.HasPrefix(name, "clEnqueue"):
			colours[f.ID] = look.RGB(0x7ab4ff)
		case name == "clFinish" || name == "clWaitForEvents":
			colours[f.ID] = look.RGB(0xd9bf9a)
		case name == "clBuildProgram" || name == "clCompileProgram" || name == "clLinkProgram":
			colours[f.ID] = look.RGB(0xc9a3ec)
		case strings.HasPrefix(name, "clCreate") || strings.HasPrefix(name, "clSet"):
			colours[f.ID] = look.RGB(0x8fd3c1)
		default:
			colours[f.ID] = neutralColour
		}
	}
	return colours
}()

func colourOf(t *trace.Trace, e trace.Event) color.RGBA {
	switch e.Kind {
	case trace.CallEvent:
		function, failed := t.Outline(trace.CallID(e.Index))
		if failed {
			return failureColour
		}
		return functionColours[function.ID]
	case trace.CommandEvent:
		return commandColour(t, t.Command(trace.CommandID(e.Index)))
	default:
		hash := fnv.New32a()
		hash.Write([]byte(t.NameOf(e)))
		return look.RGB(rangeColours[hash.Sum32()%uint32(len(rangeColours))])
	}
}

func commandColour(t *trace.Trace, c *trace.Command) color.RGBA {
	switch group := t.GroupOf(c); {
	case c.State == trace.Suspect || c.State == trace.Aborted:
		return failureColour
	case group.Kind == trace.Dispatch:
		return look.RGB(kernelColours[group.Index%uint32(len(kernelColours))])
	case group.Kind.IsTransfer():
		return look.RGB(kindColours[group.Kind])
	}
	return neutralColour
}
