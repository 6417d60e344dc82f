package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"clscope/opencl/stream"
	"clscope/session"
)

// Program is an OpenCL program.
type Program struct {
	Number int
	// Origin is "source", "a binary", "intermediate language", "built-in kernels" or "linking".
	Origin string
	// A binary has a Source if it was built under clscope, and SourceOptions are those of that build.
	Source, SourceOptions session.TextID
	Inputs                []*Program // of a link
	Builds                []*Build
	Kernels               []string
}

// IsBinary reports whether the driver was given a binary.
func (p *Program) IsBinary() bool { return p.Origin == origins["Binary"] }

// Build is one build, compile or link of a program.
type Build struct {
	Span
	Function string
	Options  session.TextID
	Returned bool
	Status   int32
	Logs     []BuildLog
}

// BuildLog is the outcome of a build on one device.
type BuildLog struct {
	Status int32 // a cl_build_status
	Text   session.TextID
	Device string
}

func (b *Build) addLog(log BuildLog) {
	if !slices.Contains(b.Logs, log) {
		b.Logs = append(b.Logs, log)
	}
}

// Kernel is a kernel object.
type Kernel struct {
	Name      string
	Program   *Program // nil if its creation is not in the trace
	Arguments int

	limits  []KernelLimits
	values  []argumentValue
	changes []argumentChange // what each dispatch found changed, in order
}

// KernelLimits are what a driver says of a kernel on a device.
type KernelLimits struct {
	device                                        uint64
	GroupSize, Multiple, LocalBytes, PrivateBytes uint64
}

// LimitsOn returns the kernel's limits on a device, which are zero if they are not known. The kernel may be nil.
func (k *Kernel) LimitsOn(device *Device) KernelLimits {
	if k == nil || len(k.limits) == 0 {
		return KernelLimits{}
	}
	// A sub-device is not among its program's devices.
	return k.limits[max(0, slices.IndexFunc(k.limits, func(l KernelLimits) bool { return l.device == device.handle }))]
}

type kernelName struct {
	program *Program
	name    string
}

type argumentValue struct {
	current, dispatched Event // the calls that set it
}

type argumentChange struct {
	command  CommandID
	argument uint32
	call     CallID
}

// maxArguments is far above any device's limit, and bounds what a damaged record can ask for.
const maxArguments = 4096

var origins = map[string]string{
	"Source": "source", "Binary": "a binary", "IL": "intermediate language", "ILKHR": "intermediate language",
	"BuiltInKernels": "built-in kernels", "clLinkProgram": "linking",
}

func (t *Trace) programAt(p *Process, handle uint64) *Program {
	if index, ok := p.latest(handle, ProgramObject); ok {
		return t.Programs[index]
	}
	return nil
}

func (t *Trace) addProgram(p *Process, f *frame) {
	program := &Program{Number: len(t.Programs) + 1, Origin: origins[strings.TrimPrefix(f.function.Name, "clCreateProgramWith")]}
	t.Programs = append(t.Programs, program)
	for _, handle := range p.words(f.call.Pointee("input_programs")) {
		if input := t.programAt(p, handle); input != nil && input != program {
			program.Inputs = append(program.Inputs, input)
		}
	}
	if f.build != nil {
		program.Builds = append(program.Builds, f.build)
	}
}

// beginBuild takes the options of the build call in flight. A link's program exists only once it returns.
func (t *Trace) beginBuild(th *Thread, options session.TextID) {
	r := &th.reader
	if len(r.frames) == 0 || r.frames[len(r.frames)-1].role != makesObjects {
		return
	}
	f := &r.frames[len(r.frames)-1]
	f.build = &Build{Span: Span{f.start, f.start}, Function: f.function.Name, Options: options}
	if program := t.programAt(th.Process, f.call.Value("program")); program != nil {
		program.Builds = append(program.Builds, f.build)
	}
}

func (t *Trace) kernelAt(p *Process, handle uint64) (*Kernel, uint32) {
	if index, ok := p.latest(handle, KernelObject); ok {
		return t.objects.kernels[index], index + 1
	}
	return nil, 0
}

func (t *Trace) addKernel(p *Process, fields *stream.Fields, now int64) {
	handle := fields.Number()
	k := &Kernel{Program: t.programAt(p, fields.Number())}
	original, _ := t.kernelAt(p, fields.Number())
	k.Arguments = int(min(fields.Number(), maxArguments))
	k.Name = t.Totals.intern(fields.Bytes())
	for fields.More() {
		k.limits = append(k.limits, KernelLimits{fields.Number(), fields.Number(), fields.Number(), fields.Number(), fields.Number()})
	}
	if original != nil {
		if k.limits = original.limits; t.observer.Cloned != nil {
			t.observer.Cloned(original, k)
		}
		for _, value := range original.values {
			k.values = append(k.values, argumentValue{current: value.current})
		}
	}
	if key := (kernelName{k.Program, k.Name}); k.Program != nil && !t.loader.kernelNames[key] {
		t.loader.kernelNames[key], k.Program.Kernels = true, append(k.Program.Kernels, k.Name)
	}
	t.bind(p, handle, KernelObject, now)
	t.objects.kernels = append(t.objects.kernels, k)
	t.objects.kernelEpoch++
}

func (t *Trace) setArgument(th *Thread, handle, argument uint64, call CallID) {
	r := &th.reader
	if r.kernelHandle != handle || r.kernelEpoch != t.objects.kernelEpoch {
		r.kernel, _ = t.kernelAt(th.Process, handle)
		r.kernelHandle, r.kernelEpoch = handle, t.objects.kernelEpoch
	}
	k := r.kernel
	if k == nil || argument >= maxArguments {
		return
	}
	for uint64(len(k.values)) <= argument {
		k.values = append(k.values, argumentValue{})
	}
	k.values[argument].current = call.Event()
}

func (k *Kernel) noteDispatch(id CommandID) {
	for i := range k.values {
		if value := &k.values[i]; value.current != value.dispatched {
			k.changes = append(k.changes, argumentChange{id, uint32(i), CallID(value.current.Index)})
			value.dispatched = value.current
		}
	}
}

// ArgumentsAt returns, for each argument, the call that had last set it when a command was enqueued.
// The zero Event stands where no such call is in the trace.
func (k *Kernel) ArgumentsAt(id CommandID) []Event {
	calls := make([]Event, max(k.Arguments, len(k.values)))
	missing := len(k.values)
	end := sort.Search(len(k.changes), func(i int) bool { return k.changes[i].command > id })
	for i := end - 1; i >= 0 && missing > 0; i-- {
		if change := k.changes[i]; calls[change.argument] == (Event{}) {
			calls[change.argument] = change.call.Event()
			missing--
		}
	}
	return calls
}

// Kernel returns the kernel behind an object, or nil.
func (t *Trace) Kernel(o Object) *Kernel {
	if o.Kind != KernelObject {
		return nil
	}
	return t.objects.kernels[o.Index]
}

// FirstError returns the first line of a build's logs that tells of an error, or else their first line.
func (t *Trace) FirstError(b *Build) (first string) {
	const longest = 300
	for _, log := range b.Logs {
		text, _ := t.Dir.Text(log.Text) // the status is told without it
		for line := range strings.Lines(text) {
			if line = fmt.Sprintf("%.*s", longest, strings.TrimSpace(line)); errorWord.MatchString(line) {
				return line
			}
			first = cmp.Or(first, line)
		}
	}
	return first
}

var errorWord = regexp.MustCompile(`(?i)\berror ?[:\d]`)
