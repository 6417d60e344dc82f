package lines

import (
	"math/rand/v2"
	"sync"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
	"clscope/session"
)

var observed = engine.Ops(ssa.Line, ssa.Load, ssa.Store, ssa.Atomic, ssa.ImageRead, ssa.ImageWrite)

// Looking at each lane's address costs more than the access. So an access is looked at only now and then, once the number
// of its wave times that of its steps in there is above exactSteps. That does not depend on which thread runs the wave.
const (
	exactSteps = 256
	sampleRate = 32
)

// Counter follows one run, which is traced.
type Counter struct {
	model    *Model
	dispatch *capture.Dispatch
	width    int

	mutex  sync.Mutex
	shares []*share
}

// share is what one Step has counted.
type share struct {
	*Counter
	// roles are the model's, and nearer at hand here.
	roles []role
	// blocks holds the lanes that have run each block, and the lanes of their wavefronts.
	blocks  []session.Share
	tallies []tally
	random  rand.PCG
	// wave numbers the present one from 1.
	wave uint64

	// wavefrontOf numbers the wavefronts of lanes, for groups of that volume.
	wavefrontOf []uint16
	volume      int
	addresses   [2][]uint64
}

// tally is what a run has seen of one access.
type tally struct {
	// steps counts those in that wave.
	steps, wave uint64
	sampled     bool
	// bytes is used where only the run tells the address space or the size.
	bytes            session.Traffic
	segments, passes session.Share
}

// NewCounter takes the width of a wavefront. Begin must be called before the run.
func NewCounter(d *capture.Dispatch, width int) *Counter { return &Counter{dispatch: d, width: width} }

// Observer is to be given to the run.
func (c *Counter) Observer() engine.Observer {
	return engine.Observer{Ops: observed, Ignores: c.ignores, Own: c.newShare}
}

// Begin takes the model of the graph that is run.
func (c *Counter) Begin(m *Model) { c.model = m }

func (c *Counter) ignores(v *ssa.Value) bool {
	r := c.model.roles[v.ID]
	if r.block > 0 || r.access == 0 || v.Access() == nil {
		return r == role{}
	}
	space := c.model.accesses[r.access-1].space()
	return space == ir.Private || space == ir.ConstantSpace
}

func (c *Counter) emptyShare() *share {
	return &share{Counter: c, roles: c.model.roles, blocks: make([]session.Share, c.model.blocks), tallies: make([]tally, len(c.model.accesses))}
}

func (c *Counter) newShare(*engine.Step) engine.Observer {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	own := c.emptyShare()
	c.shares = append(c.shares, own)
	return engine.Observer{Started: own.started, Before: own.before}
}

func (c *Counter) sum() *share {
	sum := c.emptyShare()
	for _, part := range c.shares {
		for i, lanes := range part.blocks {
			sum.blocks[i] = sum.blocks[i].Plus(lanes)
		}
		for i, t := range part.tallies {
			all := &sum.tallies[i]
			all.sampled, all.bytes, all.segments, all.passes = all.sampled || t.sampled, all.bytes.Plus(t.bytes), all.segments.Plus(t.segments), all.passes.Plus(t.passes)
		}
	}
	return sum
}

func (c *share) started(s *engine.Step) {
	groups, volume := s.Groups()
	c.wave = 1 + s.Wave()
	c.random.Seed(s.FirstGroup(), 0)
	if volume != c.volume || groups*volume > len(c.wavefrontOf) {
		c.volume, c.wavefrontOf = volume, c.wavefrontOf[:0]
		for lane := range groups * volume {
			c.wavefrontOf = append(c.wavefrontOf, uint16(lane/volume*((volume+c.width-1)/c.width)+lane%volume/c.width))
		}
	}
}

func (c *share) before(s *engine.Step) bool {
	r := c.roles[s.Value().ID]
	if r.block > 0 {
		b, lanes, wavefronts := &c.blocks[r.block-1], len(s.Lanes()), 1
		if lanes > 1 {
			wavefronts = c.wavefronts(s)
		}
		b.Needed, b.Taken = b.Needed+uint64(lanes), b.Taken+uint64(wavefronts*c.width)
	}
	if r.access > 0 {
		c.access(s, &c.model.accesses[r.access-1], &c.tallies[r.access-1])
	}
	return false
}

// wavefronts counts those that have an active lane.
func (c *share) wavefronts(s *engine.Step) int {
	lanes, of := s.Lanes(), c.wavefrontOf
	first, last := lanes[0], lanes[len(lanes)-1]
	most := int(of[last]-of[first]) + 1
	// Mostly a few of the lanes show that no wavefront between the first and the last is idle.
	if stride := len(lanes) / (2 * most); most <= 2 || int(last-first) == len(lanes)-1 || stride > 1 && wavefrontsAmong(lanes, of, stride) == most {
		return most
	}
	return wavefrontsAmong(lanes, of, 1)
}

// wavefrontsAmong looks at lanes that are a stride apart, and at the last.
func wavefrontsAmong(lanes []alu.Lane, of []uint16, stride int) int {
	count, previous := 1, of[lanes[0]]
	for i := stride; i < len(lanes); i += stride {
		own := of[lanes[i]]
		count, previous = count+int(alu.Truth(own != previous)), own
	}
	return count + int(alu.Truth(of[lanes[len(lanes)-1]] != previous))
}

// together returns how many of the lanes share the first one's wavefront.
func (c *share) together(lanes []alu.Lane) int {
	low, high, own := 1, min(len(lanes), c.width), c.wavefrontOf[lanes[0]]
	for low < high {
		if middle := (low + high) / 2; c.wavefrontOf[lanes[middle]] == own {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// space is Generic if only the run tells.
func (a *access) space() ir.Space {
	if region := a.Access().Region; region != nil {
		return region.Space
	}
	return a.Access().Space
}

func bytesIn(space ir.Space, bytes uint64) (t session.Traffic) {
	*[...]*uint64{ir.Private: &t.Private, ir.GlobalSpace: &t.Global, ir.ConstantSpace: &t.Constant, ir.Local: &t.Local, ir.Generic: new(uint64)}[space] = bytes
	return t
}

func (c *share) access(s *engine.Step, a *access, t *tally) {
	if a.Op == ssa.ImageRead || a.Op == ssa.ImageWrite {
		t.bytes.Image += uint64(len(s.Lanes())) * c.pixelSize(s)
		return
	}
	switch a.space() {
	case ir.Private, ir.ConstantSpace:
		return
	case ir.GlobalSpace, ir.Local:
	case ir.Generic:
		for _, r := range s.Reaches() {
			lanes := len(r.Lanes)
			if !a.Varying {
				lanes = len(s.Lanes())
			}
			t.bytes = t.bytes.Plus(bytesIn(r.Region.Space, uint64(lanes)*a.size))
		}
	}
	if t.wave != c.wave {
		t.wave, t.steps = c.wave, 0
	}
	if t.steps++; t.steps*t.wave <= exactSteps {
		c.weigh(s, a, t, 1)
	} else if t.sampled = true; c.random.Uint64()%sampleRate == 0 {
		c.weigh(s, a, t, sampleRate)
	}
}

func (c *Counter) pixelSize(s *engine.Step) uint64 {
	_, args := s.Slots()
	if region, _ := s.Follow(s.Frame().Get(args[0], s.Lanes()[0])); region != nil && region.Parameter >= 0 {
		if view := c.dispatch.Arguments[region.Parameter].Memory; view != nil && view.Image != nil {
			return view.Image.PixelSize
		}
	}
	return 0
}

func (t *tally) counts(a access, lanes uint64) session.Counts {
	c, bytes := session.Counts{Segments: t.segments, Passes: t.passes, Sampled: t.sampled}, t.bytes
	if a.Access() != nil {
		bytes = bytes.Plus(bytesIn(a.space(), lanes*a.size))
	}
	switch a.Op {
	case ssa.Load, ssa.ImageRead:
		c.Loads, c.Read = lanes, bytes
	case ssa.Store, ssa.ImageWrite:
		c.Stores, c.Written = lanes, bytes
	default:
		c.Atomics, c.Read, c.Written = lanes, bytes, bytes
	}
	return c
}
