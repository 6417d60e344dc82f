package mirror

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"clscope/opencl/agent"
	"clscope/opencl/api"
	"clscope/opencl/capture"
)

// ErrUnknownBinary is the cause where a program's source is missing for want of --refuse-binaries.
var ErrUnknownBinary = errors.New("the program is a binary that was not built under clscope, so its source is unknown")

// Instance stands for one program object, whose dispatches share its variables.
type Instance struct {
	// Variables and Unknown are for Use alone. Unknown is set once a dispatch has run without a replay.
	Variables map[string][]byte
	Unknown   bool

	gap atomic.Bool
}

func (i *Instance) missed() {
	if i != nil {
		i.gap.Store(true)
	}
}

func (i *Instance) hasGap() bool { return i.gap.Load() }

// recipe is how a program's code for a device came to be. It does not change.
type recipe struct {
	Units []capture.Unit `json:"units"`
	// Built is when the earliest unit was. Included files that have changed since are not the ones that were used.
	Built time.Time `json:"built"`
	// missing says why there are no units.
	missing error
	// stored is set where a unit is from an earlier run.
	stored bool
}

// anyDevice is the key of a recipe for all of a program's devices.
const anyDevice = 0

type program struct {
	fromSource bool
	// recipes is replaced as a whole, so that a build which the driver refuses can be undone.
	recipes, earlier map[uint64]*recipe
	builds           map[*recipe]map[uint64]*build
	instance         *Instance
}

func (g *program) recipeFor(device uint64) *recipe {
	if g != nil {
		for _, key := range []uint64{device, anyDevice} {
			if r := g.recipes[key]; r != nil {
				return r
			}
		}
	}
	return &recipe{missing: errors.New("the program's build was not seen")}
}

func newProgram(recipes map[uint64]*recipe) *program {
	return &program{recipes: recipes, builds: map[*recipe]map[uint64]*build{}, instance: &Instance{}}
}

func (p *process) programAt(handle uint64) *program {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.programs[handle]
}

func (p *process) setProgram(handle uint64, g *program) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.programs[handle] = g
}

func (p *process) instanceOf(k kernel) *Instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	if g := p.programs[k.program]; g != nil {
		return g.instance
	}
	return nil
}

func (p *process) hearOfProgram(c *agent.Call) {
	without := func(cause string) {
		p.setProgram(c.Result, newProgram(map[uint64]*recipe{anyDevice: {missing: errors.New(cause)}}))
	}
	switch c.Name {
	case "clCreateProgramWithSource":
		g := newProgram(nil)
		g.fromSource = true
		p.setProgram(c.Result, g)
	case "clCreateProgramWithBinary":
		p.hearOfBinaries(c)
	case "clCreateProgramWithBuiltInKernels":
		without("the kernel is built into the device, and has no source")
	case "clBuildProgram", "clCompileProgram":
		if g := p.programAt(c.Word("program")); g != nil && c.Returned {
			p.endBuild(c, g)
		} else if g != nil {
			p.startBuild(c, g)
		}
	case "clLinkProgram":
		p.link(c)
	case "clGetProgramInfo":
		p.storeBinaries(c)
	default:
		without("the program is SPIR-V, and has no source")
	}
}

// sourceOf asks the driver, which knows best how it has joined the program's strings.
func sourceOf(c *agent.Call, handle uint64) []byte {
	source, _, _ := bytes.Cut(ask(c, "clGetProgramInfo", handle, "CL_PROGRAM_SOURCE")["CL_PROGRAM_SOURCE"], []byte{0})
	return source
}

func devicesOf(c *agent.Call, handle uint64) []uint64 {
	return api.Numbers(ask(c, "clGetProgramInfo", handle, "CL_PROGRAM_DEVICES")["CL_PROGRAM_DEVICES"], c.WordSize)
}

func (p *process) readUnit(c *agent.Call) capture.Unit {
	unit := capture.Unit{Source: sourceOf(c, c.Word("program")), Options: string(c.Ask(agent.Text(c.Word("options")))[0])}
	unit.Directory, _ = os.Readlink(fmt.Sprintf("/proc/%d/cwd", p.agent.PID)) // relative paths are then not found
	names := c.Words("header_include_names")
	for i, header := range c.Words("input_headers") {
		if i >= len(names) || p.programAt(header) == nil {
			break
		}
		if unit.Headers == nil {
			unit.Headers = map[string][]byte{}
		}
		// Of two headers with one name, the first counts.
		if name := string(c.Ask(agent.Text(names[i]))[0]); unit.Headers[name] == nil {
			unit.Headers[name] = sourceOf(c, header)
		}
	}
	return unit
}

// startBuild comes before the driver's work: a callback may dispatch before the call has returned,
// and clang can work meanwhile.
func (p *process) startBuild(c *agent.Call, g *program) {
	if g.fromSource {
		r, devices := &recipe{Built: time.Now(), Units: []capture.Unit{p.readUnit(c)}}, c.Words("device_list")
		p.mu.Lock()
		g.earlier, g.recipes = g.recipes, map[uint64]*recipe{}
		if len(devices) == 0 {
			devices = []uint64{anyDevice}
		} else {
			maps.Copy(g.recipes, g.earlier)
		}
		for _, device := range devices {
			g.recipes[device] = r
		}
		p.mu.Unlock()
	}
	p.compileAhead(c, c.Word("program"), false)
}

func (p *process) endBuild(c *agent.Call, g *program) {
	if c.Status == 0 {
		// The program may delete its headers as soon as the call returns.
		p.compileAhead(c, c.Word("program"), true)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if g.fromSource && strings.HasPrefix(api.StatusName(c.Status), "CL_INVALID_") {
		g.recipes = g.earlier
	} else if c.Status == 0 && c.Word("pfn_notify") == 0 {
		g.instance = &Instance{}
	}
	maps.DeleteFunc(g.builds, func(r *recipe, _ map[uint64]*build) bool {
		return !slices.Contains(slices.Collect(maps.Values(g.recipes)), r)
	})
}

func (p *process) link(c *agent.Call) {
	recipes := map[uint64]*recipe{}
	for _, device := range devicesOf(c, c.Result) {
		linked := &recipe{Built: time.Now()}
		for _, input := range c.Words("input_programs") {
			r := p.bestRecipe(input, device)
			if linked.Units = append(linked.Units, r.Units...); r.missing != nil {
				linked = r
				break
			} else if r.Built.Before(linked.Built) {
				linked.Built = r.Built
			}
			linked.stored = linked.stored || r.stored
		}
		recipes[device] = linked
	}
	p.setProgram(c.Result, newProgram(recipes))
	if !strings.Contains(string(c.Ask(agent.Text(c.Word("options")))[0]), "-create-library") {
		p.compileAhead(c, c.Result, false)
	}
}
