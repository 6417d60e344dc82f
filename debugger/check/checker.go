// Package check replays captured dispatches in the engine, reports their faults, and compares their results
// with the device's.
package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"

	"clscope/debugger/engine"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/opencl/mirror"
	"clscope/session"
)

// Host is what a Checker needs of its owner. The functions are called from any goroutine.
type Host struct {
	// Session gets the captures that are kept, and copies of the sources that are named.
	Session session.Dir
	// Origins, if set, finds the user's files in the source of a program's unit.
	Origins func(name string, unit capture.Unit) Locator
	// News gets each finding and each verdict on a kernel when it first comes up.
	News   func(session.Checks)
	Notify func(session.Notice)
}

// Checker checks the dispatches of one run. It is that run's mirror.Client, and any goroutine may use it.
type Checker struct {
	options Options
	host    Host
	current atomic.Pointer[replay]
	places  *places

	// These belong to the one replay that runs at a time.
	keptFiles, keptBytes uint64
	habits               habits

	mu         sync.Mutex
	results    session.Checks
	replays    map[replayKey]int
	findings   map[findingKey]listed
	costs      costs
	seen       map[string]bool // the names of all kernels that were dispatched
	lastNumber uint64
}

// New takes options that are valid.
func New(options Options, host Host) *Checker {
	options.Wavefront = cmp.Or(options.Wavefront, DefaultWavefront)
	return &Checker{
		options: options, host: host, places: newPlaces(host), habits: newHabits(), costs: costs{byKey: map[kernelKey]*kernelCosts{}},
		replays: map[replayKey]int{}, findings: map[findingKey]listed{}, seen: map[string]bool{},
	}
}

// Wants implements mirror.Client.
func (c *Checker) Wants(number uint64, kernel string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen[kernel], c.lastNumber = true, max(c.lastNumber, number)
	return c.options.chooses(number, kernel)
}

// Load implements mirror.Client.
func (c *Checker) Load(ir []byte) (mirror.Program, error) {
	p, err := engine.Load(ir)
	return checkedProgram{c, p, models{}}, err
}

type checkedProgram struct {
	*Checker
	program *engine.Program
	models  models
}

// Examine implements mirror.Program. A capture that was asked for omits nothing, in case its source is changed.
func (p checkedProgram) Examine(d *capture.Dispatch) (omitted []uint64, err error) {
	k, err := p.program.Kernel(d.Kernel)
	if err != nil || p.options.keepsAll() {
		return nil, p.inUsersTerms(d, err)
	}
	for i, parameter := range k.Parameters {
		if parameter.Unused {
			omitted = append(omitted, uint64(i))
		}
	}
	return omitted, nil
}

// Plan implements mirror.Program.
func (p checkedProgram) Plan(d *capture.Dispatch, instance *mirror.Instance) (mirror.Plan, error) {
	k, err := p.kernelFor(p.program, d)
	if err != nil {
		return mirror.Plan{}, err
	}
	written, err := PlanCapture(k.Kernel, d)
	if err != nil {
		return mirror.Plan{}, err
	}
	if released := p.releasedFindings(k, d); len(released) > 0 {
		if p.options.wants(Bounds) {
			p.recordFindings(released, session.Example{Dispatch: d.Number})
		}
		return mirror.Plan{}, errors.New(released[0].Message)
	}
	return mirror.Plan{Written: written, Hold: p.options.UseReplay, Use: func(ctx context.Context, captured *mirror.Captured) {
		o := p.use(ctx, k, captured, instance)
		p.addCost(&captured.Dispatch, captured.Call, o.cost)
		p.record(captured.Kernel, session.Example{Dispatch: captured.Number, Capture: p.keep(captured.File, o)}, o)
	}}, nil
}

func (p checkedProgram) use(ctx context.Context, k kernel, captured *mirror.Captured, instance *mirror.Instance) outcome {
	captured.Variables = instance.Variables
	r := &replay{Checker: p.Checker, kernel: k, models: p.models, file: captured.File, variablesUnknown: instance.Unknown}
	if captured.Held {
		r.supply = captured.Supply
	}
	o := r.judge(ctx)
	captured.LeftUnwritten = r.unwritten
	instance.Unknown = instance.Unknown || o.verdict == session.Skipped
	if len(r.variables) > 0 {
		// The capture keeps them as they were.
		instance.Variables = map[string][]byte{}
		maps.Copy(instance.Variables, captured.Variables)
		maps.Copy(instance.Variables, r.variables)
	}
	return o
}

// CheckFile replays a stored capture, if it is among the chosen dispatches.
func (c *Checker) CheckFile(ctx context.Context, compiler *clang.Compiler, file *capture.File) {
	if c.Wants(file.Number, file.Kernel) {
		o := c.judgeFile(ctx, compiler, file)
		c.addCost(&file.Dispatch, mirror.Moment{}, o.cost)
		c.record(file.Kernel, session.Example{Dispatch: file.Number}, o)
	}
}

func (c *Checker) judgeFile(ctx context.Context, compiler *clang.Compiler, file *capture.File) outcome {
	output, err := compiler.Compile(ctx, file.Program, file.Device)
	if err != nil {
		return skipped(err)
	}
	p, err := engine.Load(output.IR)
	if err != nil {
		return skipped(err)
	}
	k, err := c.kernelFor(p, &file.Dispatch)
	if err != nil {
		return skipped(err)
	}
	return (&replay{Checker: c, kernel: k, models: models{}, file: file}).judge(ctx)
}
