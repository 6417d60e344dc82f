package codexl

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/stream"
	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/session"
)

// converter is the second pass over a trace.
type converter struct {
	*traceIndex
	*process  // the one being written
	occupancy *occupancyRows
	made      stream.Call
	texts     map[string]session.TextID
	buffers   [][]byte

	done, total       int
	untimed, unpaired int
	unknown           map[string]bool
}

func (im *importer) importTrace() error {
	x := &traceIndex{importer: im, byTID: map[uint32]*threadBlocks{}, first: math.MaxUint64}
	defer x.close()
	if err := x.indexAll(); err != nil {
		return err
	}
	im.manifest = im.header.manifest(im.path)
	c := &converter{traceIndex: x, occupancy: im.occupancyBeside(), unknown: map[string]bool{}, texts: map[string]session.TextID{}}
	for _, th := range x.threads {
		c.total += th.count(apiSection)
	}
	for _, c.process = range x.inOrder {
		for i, th := range c.process.threads {
			if err := c.beginThread(th, i == 0); err != nil {
				return err
			} else if err := c.convert(th); err != nil {
				return err
			}
		}
	}
	c.explainLosses()
	return nil
}

func (c *converter) beginThread(th *threadBlocks, isFirst bool) error {
	if !isFirst {
		c.out.Thread(th.tid)
		return nil
	} else if err := c.beginProcess(c.pid, c.name); err != nil {
		return err
	}
	c.out.Thread(th.tid)
	c.writeUncreated()
	return nil
}

func (c *converter) explainLosses() {
	for _, th := range c.traceIndex.threads {
		for _, b := range slices.Concat(th.blocks[apiSection], th.blocks[timeSection]) {
			c.cut = c.cut || b.count < b.promised
		}
	}
	const remedy = "What it holds is shown. If it was copied, copy it again; else the profiler ended before it had written all."
	switch {
	case c.untimed > 0:
		c.notice(remedy, "The file is cut short: it has no times for %s, which are shown in order and without length.", units.Plural(int64(c.untimed), "call", "calls"))
	case c.unpaired > 0:
		c.notice(remedy, "The file is cut short: %s in only one of its two sections, and left out.", units.Plural(int64(c.unpaired), "call is", "calls are"))
	case c.cut:
		c.notice(remedy, "The file is cut short.")
	}
	c.manifest.Imported.Cut = c.manifest.Imported.Cut || c.cut || c.untimed+c.unpaired > 0
	if names := slices.Sorted(maps.Keys(c.unknown)); len(names) > 0 {
		c.notice("", "Calls of functions that clscope does not know are left out: %s.", strings.Join(names[:min(len(names), 8)], ", "))
	}
}

// clock converts a time of the file's.
func (x *traceIndex) clock(time uint64) int64 { return origin + int64(time-x.first) }

// writeUncreated describes the queues and kernels whose creation the file lacks.
func (c *converter) writeUncreated() {
	for _, handle := range slices.Sorted(maps.Keys(c.queues)) {
		if seen := c.queues[handle][0]; c.created[uint32(handle)] != handle {
			c.writeQueue(handle, seen.context, false, c.device(seen.name, 0))
		}
	}
	for _, handle := range slices.Sorted(maps.Keys(c.kernels)) {
		if c.created[uint32(handle)] != handle {
			c.writeKernel(handle, 0, 0, c.kernels[handle][0].name)
		}
	}
}

// device adds to the header's description what the program asked of the device.
func (c *converter) device(name string, handle uint64) *trace.Device {
	answers := c.answers[handle]
	d := c.header.device(cmp.Or(name, rowName(answers["CL_DEVICE_NAME"])))
	d.Version = cmp.Or(d.Version, answers["CL_DEVICE_VERSION"])
	d.ComputeUnits = cmp.Or(d.ComputeUnits, number(answers["CL_DEVICE_MAX_COMPUTE_UNITS"]), c.occupancy.computeUnits[name])
	d.GroupSize, d.LocalBytes = cmp.Or(d.GroupSize, number(answers["CL_DEVICE_MAX_WORK_GROUP_SIZE"])), cmp.Or(d.LocalBytes, number(answers["CL_DEVICE_LOCAL_MEM_SIZE"]))
	return d
}

func (c *converter) convert(th *threadBlocks) error {
	calls, times, stacks := blockLines{blocks: th.blocks[apiSection]}, blockLines{blocks: th.blocks[timeSection]}, blockLines{blocks: th.blocks[stackSection]}
	markers := &markerWriter{converter: c, thread: th, lines: blockLines{blocks: th.blocks[markerSection]}}
	count, timed := th.count(apiSection), th.count(timeSection)
	if timed == 0 {
		c.untimed += count
	} else {
		c.unpaired, count = c.unpaired+max(count, timed)-min(count, timed), min(count, timed)
	}
	for ; count > 0 && calls.next(); count-- {
		if c.done++; c.done%checkEvery == 0 {
			if c.progress(0.3 + 0.7*float64(c.done)/float64(c.total)); c.ctx.Err() != nil {
				return c.ctx.Err()
			}
		}
		if err := c.call.parse(calls.text); err != nil {
			return calls.fault("%w", err)
		}
		start := c.out.Now + 1
		if !times.next() {
			c.timing = timeLine{}
		} else {
			if err := c.timing.parse(times.text); err != nil {
				return times.fault("%w", err)
			} else if c.timing.function != c.call.function {
				return times.fault("it has the times of %s, but its call on line %d is %s", quoted(c.timing.function), calls.number, quoted(c.call.function))
			}
			start = c.clock(c.timing.start)
		}
		if markers.until(start); len(th.blocks[stackSection]) > 0 {
			var from trace.Caller
			if stacks.next() {
				from = parseCaller(stacks.text)
			}
			c.write(stream.Site, start, c.record[:0].Number(0).Text(from.Function, from.File).Number(uint64(from.Line)))
		}
		if err := c.convertCall(th.tid, start); err != nil {
			return calls.fault("%w", err)
		}
	}
	markers.until(math.MaxInt64)
	return nil
}

func (c *converter) convertCall(tid uint32, start int64) error {
	function, call, t := c.made.Function, &c.made, &c.timing
	if function == nil || function.Name != c.call.function {
		function = api.ByName(c.call.function)
	}
	if function == nil {
		if len(c.unknown) < 1000 {
			c.unknown[strings.Clone(c.call.function)] = true
		}
		return nil
	} else if err := c.call.fill(call, function, &c.buffers); err != nil {
		return err
	}
	var work command
	if function.EnqueuesCommand() {
		work = c.commandOf(tid, call)
	} else if value := call.Pointee("arg_value"); len(value) == 8 && c.created[binary.LittleEndian.Uint32(value)] != 0 {
		binary.LittleEndian.PutUint64(value, c.created[binary.LittleEndian.Uint32(value)])
	}
	if i := function.Index("options"); i >= 0 {
		c.convertBuild(call, string(call.Pointees[i]), start)
		return nil
	}
	if c.writeCall(call, start, int64(t.end-t.start), &work); c.call.polls > 1 {
		c.write(stream.Polls, 0, c.record[:0].Number(c.call.polls-1, 0))
	}
	if call.Status == 0 && function.ShapesObjects() {
		c.describeCreated(call)
	}
	return nil
}

// keepText returns 0 for options that are empty or cannot be written. The call's own arguments still show them.
func (c *converter) keepText(text string) session.TextID {
	id, known := c.texts[text]
	if !known {
		id = c.dir.SaveText([]byte(text))
		c.texts[text] = id
	}
	return id
}

func (c *converter) convertBuild(call *stream.Call, options string, start int64) {
	c.write(stream.Enter, start, c.record[:0].Entry(call))
	c.write(stream.Options, 0, c.record[:0].Number(uint64(c.keepText(options))))
	c.write(stream.Leave, min(c.out.Now+int64(c.timing.end-c.timing.start), maxDuration), c.record[:0].Leave(call))
}

func (c *converter) commandOf(tid uint32, call *stream.Call) command {
	t := &c.timing
	work := command{timed: t.stamps[2] != 0 && t.stamps[3] != 0, bytes: t.bytes, hasBytes: t.hasBytes}
	for i, stamp := range t.stamps {
		work.stamps[i] = uint64(c.clock(stamp))
		if stamp < c.first {
			work.stamps[i] = 0
		}
	}
	if call.Queue = cmp.Or(t.queue, call.Value("command_queue")); t.kernelName != "" {
		work.figures = c.occupancy.take(tid, t.kernelName, t.device)
	}
	return work
}

var outOfOrder = uint64(api.Value("CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"))

// describeCreated writes what the agent would have asked the driver.
func (c *converter) describeCreated(call *stream.Call) {
	switch now := c.timing.end; {
	case call.Function.Returns == "cl_command_queue":
		properties := call.Value("properties")
		if list := api.Numbers(call.Pointee("properties"), 8); call.Pointee("properties") != nil {
			properties = 0
			if i := slices.Index(list, uint64(api.Value("CL_QUEUE_PROPERTIES"))); i >= 0 && i+1 < len(list) {
				properties = list[i+1]
			}
		}
		c.writeQueue(call.Result, call.Value("context"), properties&outOfOrder != 0, c.device(c.queues.after(call.Result, now).name, call.Value("device")))
	case call.Function.Returns == "cl_kernel":
		name := string(call.Pointee("kernel_name"))
		if name == "" || strings.HasSuffix(name, "...") {
			name = cmp.Or(c.kernels.after(call.Result, now).name, name)
		}
		c.writeKernel(call.Result, call.Value("program"), call.Value("source_kernel"), name)
	case call.Pointee("image_format") != nil:
		c.write(stream.Image, 0, c.record[:0].Number(call.Result, pixelBytes(call.Pointee("image_format"))))
	default:
		for _, handle := range api.Numbers(call.Pointee("kernels"), 8) {
			c.writeKernel(handle, call.Value("program"), 0, c.kernels.after(handle, now).name)
		}
	}
}

// markerWriter puts a thread's markers among its calls.
type markerWriter struct {
	*converter
	thread  *threadBlocks
	lines   blockLines
	held    marker
	holding bool
	begun   int
}

func (w *markerWriter) until(time int64) {
	for {
		if !w.holding {
			if !w.lines.next() {
				return
			}
			w.held, _ = parseMarker(w.lines.text) // the first pass has checked it
		}
		at := w.clock(w.held.time)
		if w.holding = at > time; w.holding {
			return
		} else if w.held.begins {
			w.write(stream.RangeBegin, at, w.record[:0].Text(cmp.Or(w.thread.renamed[w.begun], w.held.name)))
			w.begun++
		} else {
			w.write(stream.RangeEnd, at, w.record[:0])
		}
	}
}
