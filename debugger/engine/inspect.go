package engine

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

var stepped = ssa.Options{Traced: true, Mirrored: true}

// KernelForStepping is Kernel, and meanwhile prepares its SteppedGraph. Each takes seconds for the largest kernels.
func (p *Program) KernelForStepping(name string) (*Kernel, error) {
	go p.variant(name, stepped) //nolint:errcheck // SteppedGraph gives the error
	return p.Kernel(name)
}

// SteppedGraph returns the kernel with its lines, calls and variables, without a dispatch.
func (k *Kernel) SteppedGraph() (*ssa.Graph, error) {
	v, err := k.program.variant(k.Name, stepped)
	if err != nil {
		return nil, err
	}
	return v.Graph, nil
}

// Only makes the run that of the groups with linear ids from first up to end. No group may be under way.
func (e *Execution) Only(first, end uint64) {
	e.taken.Store(first)
	e.finished.Store(first)
	e.groups = end
}

// Size returns the bytes that the checkpoint holds for the running groups, and for pages of global memory.
func (c *Checkpoint) Size() (groups, pages int) {
	for _, w := range c.waves {
		groups += len(w.frame) + len(w.private) + len(w.local)
	}
	return groups, len(c.pages) * pageSize
}

// Group returns the linear id of a lane's work-group.
func (s *Step) Group(lane alu.Lane) uint64 { return s.wave.group(lane) }

// Where returns the place at which a lane goes on, be it active or not, or nil if it has ended.
func (s *Step) Where(lane alu.Lane) *ssa.Site {
	w := s.wave
	parties := append([]party{{w.pc, w.Lanes}}, w.waiting...)
	for _, strand := range w.strands {
		parties = append(parties, strand.party)
	}
	for _, p := range parties {
		if _, found := slices.BinarySearch(p.lanes, lane); found {
			return w.execution.nextLine(p.pc)
		}
	}
	return nil
}

// nextLine passes over what the engine has added to join paths.
func (e *Execution) nextLine(pc int) *ssa.Site {
	for range e.code {
		switch o := &e.code[pc]; {
		case o.Value != nil && o.Value.Op == ssa.Line:
			return o.Value.Site
		case o.kind != Exits:
			pc++
		case len(o.Targets) == 1:
			pc = o.Targets[0]
		default:
			return o.Block.Site
		}
	}
	return nil
}

// Locate returns where a pointer points, with the Size of all that lies from there to the end of its region.
func (s *Step) Locate(pointer uint64) Target {
	a := s.wave.views[s.wave.execution.areaOf(pointer)].area
	if a.origin == 0 {
		return Target{}
	}
	offset := int64(pointer - a.origin)
	return Target{
		Region: a.Region, Offset: offset, Size: int64(a.size) - offset, Store: a.store, StoreOffset: int64(a.offset) + offset,
		Valid: uint64(offset) < a.size,
	}
}

// Variable is a variable of the source with a pointer to it.
type Variable struct {
	*ir.Variable
	Pointer uint64
}

// Variables returns those that are in scope at a site of a Stepped run, so that any comes before those that it hides.
func (e *Execution) Variables(site *ssa.Site) (visible []Variable) {
	candidates := slices.Clone(site.Call.Variables)
	for _, region := range e.regions {
		if region.Variable != nil && region.Call == nil {
			candidates = append(candidates, ssa.Variable{Variable: region.Variable, Region: region})
		}
	}
	var scope *ir.Scope
	if site.Location != nil {
		scope = site.Scope
	}
	for ; ; scope = scope.Parent {
		for _, v := range candidates {
			if v.Scope == scope {
				visible = append(visible, Variable{v.Variable, v.Region.Pointer + uint64(v.Offset)})
			}
		}
		if scope == nil {
			return visible
		}
	}
}
