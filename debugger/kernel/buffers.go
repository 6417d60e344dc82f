package kernel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"clscope/debugger/buffer"
	"clscope/debugger/engine"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/expr"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

// Version is which contents of a buffer are meant.
type Version string

// The versions. Local memory has only the first.
const (
	Now    Version = "now"
	Before Version = "before"
	// After is as the replay leaves it, and Device as the device did.
	After  Version = "after"
	Device Version = "device"
	// Difference is After less Device, and Edit is After less what the unedited kernel leaves.
	Difference Version = "difference"
	Edit       Version = "edit"
)

// Versions lists them.
var Versions = []Version{Now, Before, After, Device, Difference, Edit}

// ErrNoDeviceResult is returned for what needs the device's results, while there are none.
var ErrNoDeviceResult = errors.New("the device has given no result")

// Buffer is memory of a dispatch that has a name.
type Buffer struct {
	Name, Description string
	Size              int64
	// Layout is a good way to look at it.
	Layout buffer.Layout
	// IsArgument is set for a buffer or an image, which has every version.
	IsArgument bool

	region *ssa.Region
	view   *capture.View
}

// Buffers lists the buffers, images and local memory that the kernel has, with those that it writes first.
func (r *Replay) Buffers() (all []Buffer) {
	for _, region := range r.graph.Regions {
		b := Buffer{Name: nameOf(region), region: region, view: r.viewOf(engine.Target{Region: region})}
		switch {
		case b.view != nil:
			b.Size, b.IsArgument = int64(b.view.Size), true
		case region.Space == ir.Local && (region.Variable != nil || region.Parameter >= 0), region.Space == ir.GlobalSpace && region.Variable != nil:
			b.Size = r.step.Locate(region.Pointer).Size
		default:
			continue
		}
		r.describe(&b)
		all = append(all, b)
	}
	rank := func(b Buffer) int {
		return slices.Index([]bool{b.IsArgument && b.region.Written, b.IsArgument, true}, true)
	}
	slices.SortStableFunc(all, func(a, b Buffer) int { return rank(a) - rank(b) })
	return all
}

func (r *Replay) describe(b *Buffer) {
	if b.view != nil && b.view.Image != nil {
		b.Description = ImageText(b.view.Image)
		return
	}
	element, size := expr.VoidType, r.File.Range.Global
	if source := r.elementType(b.region); source != nil {
		element = r.types.of(source)
	}
	if b.region.Space == ir.Local {
		size = r.File.Range.Local
	}
	row := int64(0)
	for nested := false; element.Kind == expr.Array; element, nested = element.Elem, true {
		if nested {
			row = element.Len
		}
	}
	count := b.Size / max(element.Size, 1)
	b.Description = fmt.Sprintf("__%s %s[%d]", b.region.Space, element.Name, count)
	if side := int64(math.Sqrt(float64(count))); row == 0 && size[1] > 1 && count%int64(size[0]) == 0 {
		row = int64(size[0])
	} else if row == 0 && size[1] > 1 && side*side == count {
		row = side
	}
	b.Layout = layoutOf(element, int(row))
}

// layoutOf shows a struct as a row of the type of its first scalar.
func layoutOf(element *expr.Type, width int) buffer.Layout {
	const usualRow = 16
	inner := element
	for inner.Kind == expr.Array || (inner.Kind == expr.Struct && len(inner.Layout().Members) > 0) {
		if inner.Kind == expr.Array {
			inner = inner.Elem
		} else {
			inner = inner.Layout().Members[0].Type
		}
	}
	l := buffer.Layout{Type: "uchar", Width: usualRow}
	if inner.Kind == expr.Vector {
		scalar, _ := numberType(inner.Elem)
		l = buffer.Layout{Type: scalar.String() + fmt.Sprint(inner.Len), Width: max(1, usualRow/int(inner.Len))}
	} else if scalar, isNumber := numberType(inner); isNumber {
		l.Type = scalar.String()
	}
	if inner != element && inner.Size > 0 {
		l.Width = int(max(1, element.Size/inner.Size))
	} else if width > 0 {
		l.Width = width
	}
	return l
}

// Buffer finds one by its name.
func (r *Replay) Buffer(name string) (Buffer, error) {
	var names []string
	for _, b := range r.Buffers() {
		if names = append(names, b.Name); b.Name == name {
			return b, nil
		}
	}
	return Buffer{}, fmt.Errorf("the kernel has no buffer %s, only %v", name, names)
}

// Contents copies a buffer from an offset on, up to a limit. An image is copied whole.
func (r *Replay) Contents(ctx context.Context, b Buffer, version Version, offset, limit int64) (c buffer.Contents, err error) {
	if b.view != nil && b.view.Image != nil {
		c.Image, offset, limit = b.view.Image, 0, b.Size
	}
	c.Start, c.Size = max(0, min(offset, b.Size)), b.Size
	read := func(from *Replay, version Version) ([]byte, error) {
		data, err := from.bytesOf(ctx, b, version)
		if err != nil {
			return nil, err
		}
		return bytes.Clone(data[c.Start:][:min(limit, b.Size-c.Start)]), nil
	}
	switch version {
	case Difference:
		c.Minus, err = read(r, Device)
		version = After
	case Edit:
		if r.original == nil {
			return c, errors.New("the kernel has not been edited")
		}
		c.Minus, err = read(r.original, After)
		version = After
	default:
	}
	if err == nil {
		c.Data, err = read(r, version)
	}
	return c, err
}

func (r *Replay) bytesOf(ctx context.Context, b Buffer, version Version) (data []byte, err error) {
	if b.view == nil && version != Now {
		return nil, fmt.Errorf("%s is not an argument's memory, so it can be seen only as it is now", b.Name)
	} else if b.view == nil {
		return r.step.Memory(b.region.Pointer, 0), nil
	}
	index := b.view.Allocation
	data = r.File.Allocations[index].Before
	switch {
	case version == Device && !r.deviceHasFinished():
		return nil, ErrNoDeviceResult
	case version == Device && r.File.Allocations[index].After != nil:
		data = r.File.Allocations[index].After
	case version == Now && r.written[index]:
		err = r.settle()
		data = r.memory.Bytes[index]
	case version == After && r.written[index]:
		if err = r.runToEnd(ctx); err != nil {
			return nil, err
		}
		data = r.final.Bytes[index]
	}
	return data[b.view.Offset:][:b.view.Size], err
}

func (r *Replay) deviceHasFinished() bool { return r.File.Attach() == nil && r.File.DeviceFinished }

func (r *Replay) runToEnd(ctx context.Context) error {
	if r.final != nil {
		return nil
	}
	memory, err := r.File.NewMemory(r.written)
	if err != nil {
		return err
	}
	e, err := r.start(memory.Bytes, r.unseen())
	if err == nil {
		r.running.Store(e)
		defer r.running.Store(nil)
		_, err = e.Continue(ctx)
	}
	if err != nil {
		memory.Free()
		return err
	}
	r.final, r.finalVariables = memory, e.Result().Variables
	return nil
}

// VariablesAfter returns the program-scope variables as the kernel that the device ran leaves them.
func (r *Replay) VariablesAfter(ctx context.Context) (map[string][]byte, error) {
	r = cmp.Or(r.original, r)
	err := r.runToEnd(ctx)
	return r.finalVariables, err
}

// WhoWroteBytes goes to the last store to some bytes of a buffer: before now for the version Now, as WhoWrote does,
// and else in the whole dispatch.
func (r *Replay) WhoWroteBytes(ctx context.Context, b Buffer, version Version, offset, size int64) (Stop, error) {
	target := engine.Target{Region: b.region, Offset: offset, Size: size}
	if b.view != nil {
		target.Store, target.StoreOffset = b.view.Allocation, int64(b.view.Offset)+offset
	} else {
		target = r.step.Locate(b.region.Pointer + uint64(offset))
		target.Size = size
	}
	s := &spot{name: r.elementName(target), Target: target, owner: r.item}
	return r.move(ctx, func() (Stop, error) { return r.lastStore(ctx, s, version != Now) })
}
