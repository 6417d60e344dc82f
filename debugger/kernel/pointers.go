package kernel

import (
	"fmt"
	"strings"

	"clscope/debugger/engine"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/expr"
	"clscope/opencl/api"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

// format writes pointers by their address space, buffer and offset. The engine's own addresses would tell users nothing.
func (d *dispatch) format(step *engine.Step, radix byte) expr.Format {
	return expr.Format{Radix: radix, Pointer: func(t *expr.Type, address uint64) string {
		if t.Elem.Tag == handlePrefix+"sampler_t" {
			return samplerText(address)
		}
		target := step.Locate(address)
		if target.Region == nil {
			return ""
		} else if view := d.viewOf(target); view != nil && view.Image != nil {
			return ImageText(view.Image)
		}
		return pointerText(target, t.Elem.Size)
	}}
}

func (d *dispatch) viewOf(t engine.Target) *capture.View {
	if t.Region.Parameter < 0 {
		return nil
	}
	return d.File.Arguments[t.Region.Parameter].Memory
}

func nameOf(region *ssa.Region) string {
	if region.Variable != nil {
		return region.Variable.Name
	}
	return region.Name
}

func pointerText(t engine.Target, element int64) string {
	space := "__" + t.Region.Space.String()
	if t.Region.Space == ir.Private && t.Offset == 0 && t.Size == element {
		return fmt.Sprintf("%s &%s", space, nameOf(t.Region))
	}
	size, unit := t.Offset+t.Size, " bytes"
	if element > 0 && t.Offset%element == 0 && size >= element {
		t.Offset, size, unit = t.Offset/element, size/element, ""
	}
	text := fmt.Sprintf("%s %s + %d%s (of %d)", space, nameOf(t.Region), t.Offset, unit, size)
	if !t.Valid {
		text += ", out of bounds"
	}
	return strings.Replace(text, "+ -", "- ", 1)
}

// ImageText gives an image's size and format.
func ImageText(i *capture.Image) string {
	size := fmt.Sprint(i.Width)
	if i.Height > 1 || i.Depth > 1 {
		size += fmt.Sprintf(" x %d", i.Height)
	}
	if slices := i.Depth * i.Layers; slices > 1 {
		size += fmt.Sprintf(" x %d", slices)
	}
	name := api.Formatter{}.Value
	return fmt.Sprintf("image of %s, %s, %s", size, name("cl_channel_order", uint64(i.Order)), name("cl_channel_type", uint64(i.ChannelType)))
}

// samplerText reads the bits of the CLK_ constants.
func samplerText(bits uint64) string {
	coordinates := [...]string{"FALSE", "TRUE"}[bits&1]
	addressing := [...]string{"NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT", "?", "?", "?"}[bits>>1&7]
	filter := [...]string{"NEAREST", "LINEAR"}[bits>>5&1]
	return fmt.Sprintf("CLK_NORMALIZED_COORDS_%s | CLK_ADDRESS_%s | CLK_FILTER_%s", coordinates, addressing, filter)
}
