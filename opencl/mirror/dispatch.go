package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"clscope/opencl/agent"
	"clscope/opencl/api"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
)

// leastShed is the size from which a capture's pages count in the program's memory.
const leastShed = 32 << 20

// dispatch is a call of clEnqueueNDRangeKernel or clEnqueueTask while its thread waits for our order.
type dispatch struct {
	*process
	*agent.Call
	capture.Dispatch
	kernel   kernel
	queue    facts
	limits   facts // of the kernel on the queue's device
	instance *Instance
	reach    *reach
	plan     Plan
	called   Moment
}

func (m *Mirror) nextNumber() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.dispatches++
	return m.dispatches
}

// giveBack leaves a failed call out of the count, unless another thread has counted on.
func (m *Mirror) giveBack(number uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dispatches == number {
		m.dispatches--
	}
}

func (p *process) hearCommandBuffer() {
	const name = "(command buffer)"
	if p.Client.Wants(0, name) {
		p.Client.Skipped(0, name, errors.New("the kernels of a command buffer are not captured"))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, o := range p.objects {
		o.markWritten(0, o.size)
	}
}

func (p *process) hearDispatch(c *agent.Call) {
	k, known := p.kernelAt(c, c.Word("kernel"))
	d := &dispatch{process: p, Call: c, kernel: k, Dispatch: capture.Dispatch{Number: p.nextNumber(), Kernel: k.name}}
	var waiting *pending
	var cause error
	if !known {
		d.Kernel, cause = "(unknown)", errors.New("the driver does not describe the kernel, or its making was not seen")
	}
	wanted := p.Client.Wants(d.Number, d.Kernel)
	if wanted && known {
		waiting, cause = d.prepare()
	}
	order := agent.Plan{}
	if waiting != nil {
		order = waiting.order
	}
	outcome, err := c.Proceed(order)
	if outcome.Status != 0 {
		p.giveBack(d.Number)
		p.spool.withdraw(waiting)
		return
	}
	if d.called.Thread = outcome.Thread; p.Clock != nil {
		d.called.Clock = p.Clock()
	}
	p.markDispatched(k, d.reach, d.plan.Written)
	if waiting != nil {
		// A process that has died in the call may have died of the kernel.
		if cause = whyNotCaptured(outcome, waiting.file.Map()); cause == nil {
			if p.spool.add(waiting, err != nil); d.plan.Enqueued != nil {
				d.plan.Enqueued(int(outcome.Thread), p.patienceFor(order))
			}
			return
		}
		if p.spool.withdraw(waiting); err != nil {
			cause = capture.ErrNoInputs
		} else if waiting.held {
			p.agent.Release(order.ID, false)
		}
	}
	p.settle(d.reach, nil)
	p.instanceOf(k).missed()
	// A process that has ended could not be asked about the kernel.
	if wanted && (known || err == nil) {
		p.Client.Skipped(d.Number, d.Kernel, cause)
	}
}

// patienceFor allows for earlier commands that take long, unless the program itself may be holding them up.
func (p *process) patienceFor(order agent.Plan) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if order.Flags&agent.PlanFlush == 0 {
		return 0
	} else if len(p.userEvents) > 0 {
		return time.Second
	}
	return 10 * time.Second
}

func whyNotCaptured(outcome agent.Outcome, mapping error) error {
	switch {
	case outcome.Errno != 0:
		return fmt.Errorf("the program cannot map the capture's file: %w", syscall.Errno(outcome.Errno))
	case outcome.CopyStatus != 0:
		return fmt.Errorf("the driver refused to copy the kernel's memory, with %s", api.StatusName(outcome.CopyStatus))
	case mapping != nil:
		return fmt.Errorf("the capture's file cannot be used: %w", mapping)
	}
	return nil
}

// prepare gets a capture ready, up to the agent's part.
func (d *dispatch) prepare() (_ *pending, err error) {
	if d.ctx.Err() != nil {
		return nil, ErrCancelled
	}
	d.queue = remembered(d.process, d.queues, d.Word("command_queue"), func() facts {
		return ask(d.Call, "clGetCommandQueueInfo", d.Word("command_queue"), "CL_QUEUE_DEVICE", "CL_QUEUE_CONTEXT", "CL_QUEUE_PROPERTIES")
	})
	if len(d.queue["CL_QUEUE_DEVICE"]) == 0 || d.queue.number("CL_QUEUE_CONTEXT") != d.kernel.context {
		return nil, errors.New("the queue is not one of the kernel's context")
	}
	device := d.deviceAt(d.Call, d.queue.number("CL_QUEUE_DEVICE"))
	b, err := d.buildFor(d.kernel.program, device)
	if err != nil {
		return nil, err
	}
	d.Program, d.Device, d.instance = b.source.Program, b.source.Device, d.instanceOf(d.kernel)
	if err := d.readRange(device); err != nil {
		return nil, err
	}
	omitted, err := b.loaded.Examine(&d.Dispatch)
	if err != nil {
		return nil, err
	}
	d.omit(d.kernel, omitted)
	if d.reach, err = d.reachOf(d.kernel); err != nil {
		return nil, err
	}
	d.Arguments, d.Allocations = d.reach.arguments, d.reach.allocations
	if d.plan, err = b.loaded.Plan(&d.Dispatch, d.instance); err != nil {
		return nil, err
	}
	if d.plan.Hold {
		if err := d.doubt(); err != nil {
			return nil, err
		}
	}
	return d.enterSpool(b.source, device)
}

func (d *dispatch) enterSpool(source *capture.Source, device *device) (*pending, error) {
	file, err := capture.Create(d.spool.newPath(), source, d.Dispatch, d.plan.Written, d.spool.spare)
	if err != nil {
		return nil, err
	}
	waiting := &pending{
		file: file, plan: d.plan, held: d.plan.Hold, process: d.agent, instance: d.instance, extents: d.reach.extents, gap: d.instance.hasGap(),
		order: agent.Plan{Path: file.Path, FileSize: file.Size, Copies: d.reach.copies(file.Sections)},
	}
	waiting.plan.Use = d.use
	if !d.queue.has("CL_QUEUE_PROPERTIES", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE") {
		waiting.inOrderOn = d.Word("command_queue")
	}
	if d.plan.Hold {
		waiting.order.Flags |= agent.PlanHold
		waiting.order.Copies = append(waiting.order.Copies, d.references()...)
	}
	// On Rusticl a flush of ours can run a command before what it waits for on another queue.
	if d.plan.Enqueued != nil && (d.Word("num_events_in_wait_list") == 0 || !strings.EqualFold(d.Device.Platform, "rusticl")) {
		waiting.order.Flags |= agent.PlanFlush
	}
	// A CPU's buffers are in the program's memory already. Other devices pin the pages that they copy to.
	if device.isCPU && !d.plan.Hold && file.Size >= leastShed {
		waiting.order.Flags |= agent.PlanShed
	}
	if d.Device.Version >= 210 {
		waiting.order.Flags |= agent.PlanClone
	}
	if err := d.spool.admit(waiting); err != nil {
		return nil, err
	}
	return waiting, nil
}

func (d *dispatch) use(ctx context.Context, c *Captured) {
	c.Call = d.called
	d.updateUnwritten(d.reach, c.Allocations)
	d.plan.Use(ctx, c)
	d.settle(d.reach, c.LeftUnwritten)
}

func (d *dispatch) readRange(device *device) error {
	objects := []uint64{d.Word("kernel"), device.handle}
	q := new(inquiry).add("clGetKernelWorkGroupInfo", objects, "CL_KERNEL_WORK_GROUP_SIZE", "CL_KERNEL_COMPILE_WORK_GROUP_SIZE", "CL_KERNEL_LOCAL_MEM_SIZE")
	const subGroups = "CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE"
	if sizes := cmp.Or(d.Word("local_work_size"), d.Word("global_work_size")); device.hasSubGroups && sizes != 0 {
		q.add("clGetKernelSubGroupInfo", objects, subGroups)
		q.questions[len(q.questions)-1] = q.questions[len(q.questions)-1].WithInput(d.Word("work_dim")*uint64(d.WordSize), sizes)
	}
	d.limits = q.ask(d.Call)
	d.SubGroupSize = d.limits.number(subGroups)

	r := &d.Range
	*r = capture.NDRange{Dimensions: 1, Global: [3]uint64{1, 1, 1}, Local: [3]uint64{1, 1, 1}}
	if d.Name == "clEnqueueTask" {
		return nil
	}
	if r.Dimensions = copy(r.Global[:], d.Words("global_work_size")); r.Dimensions == 0 || uint64(r.Dimensions) != d.Word("work_dim") {
		return fmt.Errorf("the range has %d dimensions", d.Word("work_dim"))
	} else if r.Global[0] == 0 || r.Global[1] == 0 || r.Global[2] == 0 {
		return errors.New("the range is empty")
	}
	copy(r.Offset[:], d.Words("global_work_offset"))
	if copy(r.Local[:], d.Words("local_work_size")) == 0 {
		if r.LocalGuessed = d.requiredGroup()[0] == 0; !r.LocalGuessed {
			r.Local = d.requiredGroup()
		}
	}
	return nil
}

func (d *dispatch) requiredGroup() (sizes [3]uint64) {
	copy(sizes[:], api.Numbers(d.limits["CL_KERNEL_COMPILE_WORK_GROUP_SIZE"], d.WordSize))
	return sizes
}

// doubt says why the driver may refuse the dispatch. A held kernel escapes the driver's checks, so such a one is not held.
func (d *dispatch) doubt() error {
	r, refusal := d.Range, func(why string) error { return errors.New("the driver should have refused it, as " + why) }
	if d.limits.number("CL_KERNEL_LOCAL_MEM_SIZE") > d.Device.LocalMemorySize {
		return refusal("it needs more local memory than the device has")
	}
	for i := range 3 {
		if limit := ^uint64(0) >> (64 - min(64, d.Device.AddressBits)); r.Global[i] > limit || r.Offset[i] > limit-r.Global[i] {
			return refusal("its range passes the device's largest size")
		}
	}
	if r.LocalGuessed {
		return nil
	}
	options, _ := clang.ReadOptions(d.Program.Units[0], d.Device) // it has compiled
	for i := range 3 {
		if r.Local[i] == 0 || r.Local[i] > d.Device.MaxWorkItemSizes[i] || (options.UniformGroups && r.Global[i]%r.Local[i] != 0) {
			return refusal("its local size does not suit its range or the device")
		}
	}
	if required := d.requiredGroup(); (required[0] != 0 && required != r.Local) || r.Local[0]*r.Local[1]*r.Local[2] > d.limits.number("CL_KERNEL_WORK_GROUP_SIZE") {
		return refusal("its local size does not suit the kernel")
	}
	return nil
}
