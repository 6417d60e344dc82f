package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/lower"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/engine/texel"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

// area is a region with the memory that it has in one dispatch.
type area struct {
	*ssa.Region
	// origin points to its first byte, and pointer is what the kernel was given.
	origin, pointer uint64
	size            uint64
	// An area of global or constant memory is at offset in the store of that index.
	// One of local or private memory is at offset in each group's or work-item's share.
	store    int
	offset   uint64
	writable bool
	image    *texel.Image
	// changes is set if the kernel may write the store, through this area or another.
	changes bool
}

// binding is the memory and the arguments of a dispatch.
type binding struct {
	// stores are the dispatch's allocations, and then variables and structs that are passed by value.
	stores [][]byte
	// areas are first the variant's regions. Then, at the index nowhere, comes an empty one for null and wild pointers,
	// and last the blocks of shared virtual memory by address.
	areas   []area
	nowhere int
	// values holds the bytes of the arguments that are not pointers.
	values    [][]byte
	localSize uint64
}

func (k *Kernel) bind(v *variant, d *capture.Dispatch, memory [][]byte) (*binding, error) {
	if len(d.Arguments) != len(k.Parameters) {
		return nil, fmt.Errorf("kernel %s has %d parameters, but the dispatch has %d arguments", k.Name, len(k.Parameters), len(d.Arguments))
	}
	if len(memory) != len(d.Allocations) {
		return nil, fmt.Errorf("the dispatch has %d allocations, but memory was given for %d", len(d.Allocations), len(memory))
	}
	b := &binding{stores: slices.Clone(memory), areas: make([]area, len(v.regions)), values: make([][]byte, len(d.Arguments))}
	for i, region := range v.regions {
		a := &b.areas[i]
		*a = area{Region: region, origin: region.Pointer, pointer: region.Pointer, size: uint64(region.Size), writable: region.Space != ir.ConstantSpace}
		switch {
		case region.Parameter >= 0:
		case region.Space == ir.Private:
			a.offset = v.privateOffsets[region]
		case region.Space == ir.Local:
			b.placeLocal(a)
		case region.Space == ir.ConstantSpace:
			b.placeShared(a, region.Initial)
		default:
			contents := slices.Clone(region.Initial)
			copy(contents, d.Variables[region.Name])
			b.placeShared(a, contents)
		}
	}
	for i, p := range v.Parameters {
		var a *area
		if p.Region != nil {
			a = &b.areas[v.indices[p.Region]]
		}
		if err := b.bindArgument(d, i, k.Parameters[i], a); err != nil {
			return nil, fmt.Errorf("argument %d (%s) of kernel %s: %w", i, p.Name, k.Name, err)
		}
	}
	b.bindVirtual(d, k.WritesAnywhere)
	written := make([]bool, len(b.stores))
	for _, a := range b.areas {
		if a.Space == ir.GlobalSpace && a.writable && a.size > 0 {
			written[a.store] = true
		}
	}
	for i, a := range b.areas {
		b.areas[i].changes = a.Space == ir.Local || a.Space == ir.Private || a.size > 0 && written[a.store]
	}
	return b, nil
}

func (b *binding) placeLocal(a *area) {
	a.offset = b.localSize
	b.localSize += roundUp(min(a.size, MaxGroupMemory+1), 8)
}

func (b *binding) placeShared(a *area, contents []byte) {
	a.store, a.size, b.stores = len(b.stores), uint64(len(contents)), append(b.stores, contents)
}

func (b *binding) bindArgument(d *capture.Dispatch, index int, p Parameter, a *area) error {
	argument := d.Arguments[index]
	switch {
	case p.Kind == lower.Sampler && argument.Sampler != nil:
		b.values[index] = make([]byte, 8)
		alu.Encode(b.values[index], uint64(texel.NewSampler(*argument.Sampler)))
	case p.Kind == lower.Sampler:
		return errors.New("it is not a sampler")
	case p.Kind == lower.ByValue:
		// Some drivers take a vector of three without its padding.
		b.values[index] = make([]byte, p.Size)
		if given := copy(b.values[index], argument.Value); 4*int64(given) < 3*p.Size {
			return fmt.Errorf("it has %d bytes, and needs %d", given, p.Size)
		}
		if a != nil {
			b.placeShared(a, b.values[index])
		}
	case p.Space == ir.Local:
		a.size = argument.Size
		b.placeLocal(a)
	case p.Kind == lower.Image && (argument.Memory == nil || argument.Memory.Image == nil):
		return errors.New("it is not an image")
	case argument.Memory == nil:
		a.origin, a.pointer = 0, 0
		if len(argument.Value) == 8 {
			a.pointer = alu.Decode(argument.Value) &^ alu.ULong.SignBit()
		}
		b.placeShared(a, nil)
	default:
		a.writable = p.MayWrite
		return b.bindView(d, *argument.Memory, a)
	}
	return nil
}

func (b *binding) bindView(d *capture.Dispatch, view capture.View, a *area) (err error) {
	if uint(view.Allocation) >= uint(len(d.Allocations)) {
		return fmt.Errorf("there is no allocation %d", view.Allocation)
	}
	store := b.stores[view.Allocation]
	if view.Offset > uint64(len(store)) || view.Size > uint64(len(store))-view.Offset {
		return fmt.Errorf("%d bytes at %d do not fit an allocation of %d", view.Size, view.Offset, len(store))
	}
	a.store, a.offset, a.size = view.Allocation, view.Offset, view.Size
	if view.Image != nil {
		if a.image, err = texel.New(*view.Image, store[a.offset:][:a.size]); err != nil {
			return &Unsupported{Construct: err.Error()}
		}
		return nil
	}
	// A buffer that is passed twice has one address.
	for _, other := range b.areas {
		if uint(other.Parameter) < uint(a.Parameter) && other.Space == a.Space && other.store == a.store && other.offset == a.offset && other.size == a.size && other.image == nil {
			a.origin = other.origin
		}
	}
	if address := d.Allocations[view.Allocation].Address; address != 0 {
		a.origin = address + view.Offset
	}
	a.pointer = a.origin + view.Pointer
	return nil
}

func (b *binding) bindVirtual(d *capture.Dispatch, writable bool) {
	b.nowhere = len(b.areas)
	b.areas = append(b.areas, area{Region: &ssa.Region{Parameter: -1, Space: ir.Generic}})
	for i, allocation := range d.Allocations {
		if allocation.Address == 0 {
			continue
		}
		a := area{origin: allocation.Address, size: uint64(len(b.stores[i])), store: i, writable: writable}
		a.Region = &ssa.Region{Name: "shared virtual memory", Space: ir.GlobalSpace, Parameter: -1}
		if named := slices.IndexFunc(b.areas[:b.nowhere], func(other area) bool { return other.origin-a.origin < a.size }); named >= 0 {
			a.Region = b.areas[named].Region
		}
		b.areas = append(b.areas, a)
	}
	slices.SortFunc(b.areas[b.nowhere+1:], func(x, y area) int { return cmp.Compare(x.origin, y.origin) })
}

// areaOf finds the index of where a pointer points. An address a little past a block of virtual memory counts as in it.
func (e *Execution) areaOf(pointer uint64) int {
	const near = 1 << 20
	if number, tagged := ssa.RegionNumber(pointer); tagged {
		if number >= len(e.numbered) || e.numbered[number] == 0 {
			return e.nowhere
		}
		return int(e.numbered[number] - 1)
	}
	virtual := e.areas[e.nowhere+1:]
	found := e.nowhere + sort.Search(len(virtual), func(i int) bool { return virtual[i].origin > pointer })
	if pointer-e.areas[found].origin > e.areas[found].size+near {
		return e.nowhere
	}
	return found
}
