// Package check replays captured dispatches in the engine, reports their faults, and compares their results
// with the device's.
package check

import (
	"context"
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
	// Session gets the captures that are kept.
	Session session.Dir
	// Locate turns a line of a program's source into one of the user's files, if it can.
	Locate func(source []byte, line int) (file string, fileLine int, found bool)
	// News gets each finding and each verdict on a kernel when it first comes up.
	News   func(session.Checks)
	Notify func(session.Notice)
}

// Checker checks the dispatches of one run. It is that run's mirror.Client, and any goroutine may use it.
type Checker struct {
	options Options
	host    Host
	current atomic.Pointer[replay]
	places  sync.Map // from unitLine to place

	// These belong to the one replay that runs at a time.
	keptFiles, keptBytes uint64
	habits               habits

	mu         sync.Mutex
	results    session.Checks
	replays    map[replayKey]int
	findings   map[findingKey]int
	seen       map[string]bool // the names of all kernels that were dispatched
	lastNumber uint64
}

// New takes options that are valid.
func New(options Options, host Host) *Checker {
	return &Checker{options: options, host: host, replays: map[replayKey]int{}, findings: map[findingKey]int{}, seen: map[string]bool{}, habits: newHabits()}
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
	return checkedProgram{c, p}, err
}

type checkedProgram struct {
	*Checker
	program *engine.Program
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
	return mirror.Plan{Written: written, Hold: p.options.UseReplay, Use: func(ctx context.Context, captured *mirror.Captured) {
		o := p.use(ctx, k, captured, instance)
		p.record(captured.Kernel, session.Example{Dispatch: captured.Number, Capture: p.keep(captured.File, o)}, o)
	}}, nil
}

func (c *Checker) use(ctx context.Context, k kernel, captured *mirror.Captured, instance *mirror.Instance) outcome {
	captured.Variables = instance.Variables
	r := &replay{Checker: c, kernel: k, file: captured.File, variablesUnknown: instance.Unknown}
	if captured.Held {
		r.supply = captured.Supply
	}
	o := r.judge(ctx)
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
		c.record(file.Kernel, session.Example{Dispatch: file.Number}, c.judgeFile(ctx, compiler, file))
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
	return (&replay{Checker: c, kernel: k, file: file}).judge(ctx)
}
