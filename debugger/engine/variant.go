package engine

import (
	"fmt"
	"slices"
	"sync"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/linear"
	"clscope/debugger/engine/lower"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// The limits of a dispatch.
const (
	MaxGroupSize = 16384
	// MaxGroupMemory bounds the local memory, the private memory and the registers of one work-group together.
	MaxGroupMemory = 1 << 30
)

const cacheLine, laneSize = 64, 2

// variant is a kernel that has been lowered with some options.
type variant struct {
	*lower.Kernel
	*linear.Program
	// regions are those that need memory, and indices holds their positions.
	regions []*ssa.Region
	indices map[*ssa.Region]int
	used    map[*ssa.Region]bool
	// numbered holds those positions by the number in a pointer, counted from 1.
	numbered []int32
	// privateOffsets place the private regions in each work-item's privateSize bytes.
	privateOffsets map[*ssa.Region]uint64
	privateSize    uint64
	// perWave are the inputs that differ between groups or lanes.
	perWave      []linear.Preset
	orderMatters bool
	plans        sync.Map // by width
}

func unsupported(format string, arguments ...any) error {
	return &Unsupported{Construct: fmt.Sprintf(format, arguments...)}
}

func roundUp(n, multiple uint64) uint64 { return (n + multiple - 1) / multiple * multiple }

// skewed rounds a size that many neighbours have to an odd number of cache lines, so that they use all sets of the cache.
func skewed(size uint64) uint64 {
	if size < 2*cacheLine {
		return size
	}
	return roundUp(size, cacheLine) | cacheLine
}

func newVariant(k *lower.Kernel) (*variant, error) {
	v := &variant{
		Kernel: k, Program: linear.Layout(k.Graph), orderMatters: orderMatters(k.Graph),
		indices: map[*ssa.Region]int{}, privateOffsets: map[*ssa.Region]uint64{}, numbered: make([]int32, k.FirstFreeRegion),
	}
	used := map[*ssa.Region]bool{}
	v.used = used
	for _, preset := range v.Presets {
		if region, ok := preset.Value.Detail.(*ssa.Region); ok {
			used[region] = true
		}
		if source, ok := preset.Value.Detail.(ssa.Source); ok && source.Quantity <= ssa.LocalSize {
			v.perWave = append(v.perWave, preset)
		}
	}
	for _, in := range v.Code {
		if in.Kind == linear.Operate && in.Value.Access() != nil {
			used[in.Value.Access().Region] = true
		}
	}
	for _, region := range k.Regions {
		if region.Space == ir.Private {
			if !used[region] && (!k.Mirrored || region.Variable == nil) {
				continue
			}
			region.Pointer, v.numbered = ssa.RegionPointer(ir.Private, len(v.numbered)), append(v.numbered, 0)
		}
		v.indices[region], v.regions = len(v.regions), append(v.regions, region)
		number, _ := ssa.RegionNumber(region.Pointer)
		v.numbered[number] = int32(len(v.regions))
	}
	if len(v.numbered) > ssa.MaxRegions {
		return nil, unsupported("a kernel with more than %d variables in memory, with its calls inlined", ssa.MaxRegions)
	}
	v.stackPrivateRegions()
	return v, nil
}

// stackPrivateRegions lets calls that are never active together share memory.
func (v *variant) stackPrivateRegions() {
	owned := map[*ssa.Call][]*ssa.Region{}
	for _, region := range v.regions {
		owned[region.Call] = append(owned[region.Call], region)
	}
	tops := map[*ssa.Call]uint64{}
	for _, call := range v.Calls {
		var top uint64
		if call.Caller != nil {
			top = tops[call.Caller.Call]
		}
		for _, region := range owned[call] {
			v.privateOffsets[region] = top
			top += roundUp(uint64(region.Size), 8)
		}
		tops[call], v.privateSize = top, max(v.privateSize, top)
	}
	v.privateSize = skewed(v.privateSize)
}

// plan is a variant with its registers placed for some number of lanes.
type plan struct {
	code []op
	// The uniform registers come first in a frame, and then the columns of each size.
	uniformBytes, frameBytes uint64
	starts, strides          [9]uint64
	// laneColumn and groupColumn give each lane its own number, and that of its group within the wave.
	laneColumn, groupColumn alu.Slot
	frames                  sync.Pool
}

func (v *variant) place(width int) *plan {
	p := &plan{uniformBytes: uint64(v.Uniforms) * alu.UniformSize}
	p.frameBytes = p.uniformBytes
	columns := v.Columns
	columns[laneSize] += 2
	for size, count := range columns {
		p.starts[size], p.strides[size] = p.frameBytes, skewed(roundUp(uint64(size*width), cacheLine))
		p.frameBytes += uint64(count) * p.strides[size]
	}
	p.laneColumn = p.slot(linear.Register{Index: v.Columns[laneSize], Size: laneSize, Varying: true})
	p.groupColumn = p.slot(linear.Register{Index: v.Columns[laneSize] + 1, Size: laneSize, Varying: true})
	return p
}

func (v *variant) plan(width int) *plan {
	if known, ok := v.plans.Load(width); ok {
		return known.(*plan)
	}
	p := v.place(width)
	p.frames.New = func() any {
		frame := alu.NewFrame(int(p.frameBytes))
		return &frame
	}
	p.code = make([]op, len(v.Code))
	for i := range slices.Backward(v.Code) {
		p.code[i] = v.assemble(p, &v.Code[i])
		p.link(i)
	}
	v.plans.Store(width, p)
	return p
}

func (p *plan) slot(r linear.Register) alu.Slot {
	if !r.Varying {
		return alu.Slot{Offset: uint32(r.Index) * alu.UniformSize, Size: r.Size}
	}
	return alu.Slot{Offset: uint32(p.starts[r.Size] + uint64(r.Index)*p.strides[r.Size]), Mask: alu.MaxLanes - 1, Size: r.Size}
}
