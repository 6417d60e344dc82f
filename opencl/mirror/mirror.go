// Package mirror follows the OpenCL objects of a run's processes, from the calls that their agents tell,
// and has dispatches captured. In a run without captures it only remembers which source each binary came from.
package mirror

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"clscope/opencl/agent"
	"clscope/opencl/api"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/session"
)

// Client decides which dispatches are captured, and uses the captures. Any goroutine may call it.
type Client interface {
	// Wants is asked about each dispatch.
	Wants(number uint64, kernel string) bool
	// Load prepares a compiled program. It is called ahead of need.
	Load(ir []byte) (Program, error)
	// Skipped tells of a dispatch that was wanted and that the driver took, but which cannot be replayed.
	Skipped(number uint64, kernel string, cause error)
}

// Program is a program that a Client has loaded.
type Program interface {
	// Examine gets a dispatch that has only its kernel and program. It says why that cannot be replayed,
	// or else which arguments are buffers that can be left out of the capture.
	Examine(dispatch *capture.Dispatch) (omitted []uint64, err error)
	// Plan gets a dispatch that has no contents yet, and chooses its local size if that is to be guessed.
	// Dispatches of one program object have the same instance, and share its variables.
	Plan(dispatch *capture.Dispatch, instance *Instance) (Plan, error)
}

// Plan says how a dispatch is captured.
type Plan struct {
	// Written tells, for each allocation, whether the kernel may write to it.
	Written []bool
	// Hold keeps the kernel from the device until Use returns.
	Hold bool
	// Enqueued, if set, is called while the enqueuing thread is still in its call, which lasts until Enqueued returns.
	// The device may be waiting for what that thread does next, so it is worth waiting for only so long.
	Enqueued func(thread int, patience time.Duration)
	// Use gets the capture once the device has finished with it or never will; with Hold or Enqueued, once its inputs are there.
	// Only one Use runs at a time. The file is then deleted, unless it has been kept.
	Use func(context.Context, *Captured)
}

// Captured is a capture in use.
type Captured struct {
	*capture.File
	// Held is set while the program waits. Unless Supply is called, the device then runs the kernel after all.
	Held bool
	Call Moment
	// LeftUnwritten is for Use to set, if it knows what the kernel has left unwritten in each allocation.
	LeftUnwritten [][]capture.Span

	process  *agent.Process
	supplied bool
}

// Moment is a time at which a thread was in the call that enqueued a dispatch.
type Moment struct {
	Thread uint32
	Clock  int64
}

// Supply gives a held dispatch its results: the memory, and what the kernel has printed.
func (c *Captured) Supply(memory [][]byte, printed []byte) error {
	if err := c.WriteResults(memory); err != nil {
		return err
	}
	c.process.Print(printed)
	c.supplied = true
	return nil
}

// Options set a Mirror up.
type Options struct {
	// CacheDir outlasts the run. It keeps the sources of binaries, and what probes found.
	CacheDir string
	// Session gets the sources of the binaries that the program loads.
	Session session.Dir
	// Client is nil in a run without captures, which needs none of the rest.
	Client   Client
	Compiler *clang.Compiler
	// SpoolDir holds the captures that wait to be used.
	SpoolDir string
	// RefuseBinaries makes the driver seem to refuse each binary whose source is unknown.
	RefuseBinaries bool
	// Clock, if set, gives a Moment its time.
	Clock func() int64
	// Expects, if set, says whether the Client is likely to want dispatches. Only then are programs compiled, and room
	// for a capture made, ahead of need.
	Expects func() bool
}

// Mirror serves one run. Any goroutine may use it.
type Mirror struct {
	Options
	ctx      context.Context
	binaries binaryStore
	stored   atomic.Bool
	spool    *spool
	// processes are by their numbers.
	processes sync.Map
	reading   sync.Mutex
	// compiling has an element for each clang that runs.
	compiling     chan struct{}
	compilations  sync.WaitGroup
	endCompiling  context.CancelFunc
	whileCompiled context.Context

	mu         sync.Mutex
	dispatches uint64
	builds     map[digest]*build
	languages  map[digest]func() int
}

// New starts a mirror. Once ctx ends, nothing more is captured or used, and the program runs on.
func New(ctx context.Context, options Options) *Mirror {
	m := &Mirror{
		Options: options, ctx: ctx, binaries: newBinaryStore(options.CacheDir), compiling: make(chan struct{}, runtime.NumCPU()),
		builds: map[digest]*build{}, languages: map[digest]func() int{},
	}
	m.whileCompiled, m.endCompiling = context.WithCancel(ctx)
	if m.Client != nil {
		m.spool = startSpool(ctx, options.SpoolDir, m.Client)
	}
	return m
}

// Level returns what the agents have to tell.
func (m *Mirror) Level() agent.Level {
	if m.Client == nil {
		return agent.TellPrograms
	}
	return agent.TellAll
}

func (m *Mirror) expectsCaptures() bool { return m.Client != nil && (m.Expects == nil || m.Expects()) }

// makeRoom prepares for the capture of an allocation.
func (m *Mirror) makeRoom(size uint64) {
	if m.expectsCaptures() {
		m.spool.spare.Expect(size)
	}
}

// IsBusy reports whether a capture is being used, or is ready for that.
func (m *Mirror) IsBusy() bool { return m.spool.isBusy() }

// Finish returns when every capture has been used. The agents' channel must have been closed and waited for.
func (m *Mirror) Finish() {
	m.endCompiling()
	m.compilations.Wait()
	if m.stored.Load() {
		m.binaries.trim()
	}
	if m.spool != nil {
		m.spool.finish()
	}
}

// process mirrors one process image.
type process struct {
	*Mirror
	agent    *agent.Process
	readings chan *reading

	// The lock is never held while the agent is asked, since the asked thread may wait for another of the program's.
	mu       sync.Mutex
	objects  map[uint64]*object
	blocks   map[uint64]*object // of shared virtual memory, by address
	samplers map[uint64]capture.Sampler
	kernels  map[uint64]*kernel
	programs map[uint64]*program
	devices  map[uint64]*device
	queues   map[uint64]facts
	host     space
	released map[uint64]*object
	copies   []*copied
	// userEvents are those that have yet to be set.
	userEvents map[uint64]bool
}

// Listen returns the listener for a process's agent.
func (m *Mirror) Listen(a *agent.Process) agent.Listener {
	p := &process{
		Mirror: m, agent: a, objects: map[uint64]*object{}, blocks: map[uint64]*object{}, samplers: map[uint64]capture.Sampler{},
		kernels: map[uint64]*kernel{}, programs: map[uint64]*program{}, devices: map[uint64]*device{}, queues: map[uint64]facts{},
		released: map[uint64]*object{}, userEvents: map[uint64]bool{}, readings: make(chan *reading, 1),
	}
	m.processes.Store(a.PID, p)
	return p
}

// Hear implements agent.Listener.
func (p *process) Hear(c *agent.Call) {
	switch {
	case agent.IsDispatch(c.Function):
		p.hearDispatch(c)
	case agent.TellingOf(c.Function).Level == agent.TellPrograms:
		p.hearOfProgram(c)
	case !c.Returned && agent.TellingOf(c.Function).Before == agent.Forecast:
		p.makeRoom(c.Word("size"))
	case c.Returns == "cl_mem":
		p.addObject(c)
	case c.Returns == "cl_sampler":
		p.addSampler(c)
	case c.Name == agent.AskedFor:
		p.hearAskedFor(c)
	case c.Name == "clEnqueueCommandBufferKHR":
		p.hearCommandBuffer()
	default:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.noteKernel(c)
		p.noteLifetime(c)
		p.noteWrite(c)
		p.noteMapping(c)
	}
}

// Ended implements agent.Listener.
func (p *process) Ended() {
	if p.processes.CompareAndDelete(p.agent.PID, p); p.spool != nil {
		p.spool.processEnded(p.agent)
	}
}

// remembered returns an entry of one of the process's maps, which it finds without the lock if there is none.
func remembered[T any](p *process, entries map[uint64]T, handle uint64, find func() T) T {
	p.mu.Lock()
	entry, known := entries[handle]
	p.mu.Unlock()
	if !known {
		entry = find()
		p.mu.Lock()
		defer p.mu.Unlock()
		entries[handle] = entry
	}
	return entry
}

// facts are answers by the names of their queries.
type facts map[string]agent.Answer

func (f facts) number(query string) uint64 { return f[query].Number() }

func (f facts) has(query, flag string) bool { return f.number(query)&constant(flag) != 0 }

func constant(name string) uint64 { return uint64(api.Value(name)) }

// inquiry gathers queries, so that they take one exchange.
type inquiry struct {
	names     []string
	questions []agent.Question
}

func (q *inquiry) add(function string, objects []uint64, queries ...string) *inquiry {
	for _, query := range queries {
		q.names, q.questions = append(q.names, query), append(q.questions, agent.Query(function, query, objects...))
	}
	return q
}

func (q *inquiry) ask(c *agent.Call) facts {
	f := facts{}
	for i, answer := range c.Ask(q.questions...) {
		f[q.names[i]] = answer
	}
	return f
}

func ask(c *agent.Call, function string, object uint64, queries ...string) facts {
	return new(inquiry).add(function, []uint64{object}, queries...).ask(c)
}
