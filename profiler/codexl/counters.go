package codexl

import (
	"cmp"
	"math"
	"regexp"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/stream"
	"clscope/profiler/dispatch"
	"clscope/profiler/trace"
)

// rowImporter makes a command of each row of a table. They have no place in time, so they lie end to end.
type rowImporter struct {
	*importer
	*table
	occupancy    *occupancyRows
	queues       map[*trace.Device]uint64
	kernels      map[string]uint64
	methods      map[string]method
	figureBuffer [2048]byte
}

type method struct {
	kernel, device string
}

func (im *importer) importTable() error {
	file, err := openText(im.path)
	if err != nil {
		return err
	}
	defer file.close()
	t, err := readTable(im.path, file, im.header)
	if im.manifest = im.header.manifest(im.path); err != nil {
		return err
	} else if err := im.beginProcess(0, ""); err != nil {
		return err
	}
	r := &rowImporter{importer: im, table: t, occupancy: &occupancyRows{}, queues: map[*trace.Device]uint64{}, kernels: map[string]uint64{}, methods: map[string]method{}}
	if im.manifest.Imported.NoCalls = true; !t.isOccupancy {
		r.occupancy = im.occupancyBeside()
		im.notice("", "The file has no calls and no start times, so its commands are shown end to end.")
	}
	for row := 0; t.next(); row++ {
		if row%checkEvery == 0 {
			if im.progress(file.fraction()); im.ctx.Err() != nil {
				return im.ctx.Err()
			}
		}
		if err := r.importRow(row == 0); err != nil && t.unended {
			t.cut = true
		} else if err != nil {
			return err
		}
	}
	if t.cut {
		im.notice("The rows before it are shown. If it was copied, copy it again.", "The file is cut short, in line %d.", t.lines.number)
	}
	return t.err
}

var methodPattern = regexp.MustCompile(`^(.+)__k\d+_(.*)$`)

// method tells a device's name from the number that follows it by the devices in the header.
func (r *rowImporter) method(text string) method {
	m, known := r.methods[text]
	if known {
		return m
	}
	if match := methodPattern.FindStringSubmatch(text); match == nil {
		m.kernel = text
	} else {
		m = method{match[1], rowName(match[2])}
		for name := m.device; name != "" && isDigits(name[len(name)-1:]); {
			if name = name[:len(name)-1]; r.header.devices[name] != nil || len(name) == len(match[2])-1 {
				m.device = name
			}
			if r.header.devices[name] != nil {
				break
			}
		}
	}
	if len(r.methods) == 1<<12 {
		clear(r.methods) // some programs make a kernel object for each dispatch
	}
	r.methods[text] = m
	return m
}

func newCall(function string, values map[string]uint64) *stream.Call {
	f := api.ByName(function)
	call := &stream.Call{Function: f, Values: make([]uint64, len(f.Params)), Pointees: make([][]byte, len(f.Params))}
	for name, value := range values {
		call.Values[f.Index(name)] = value
	}
	return call
}

func (r *rowImporter) importRow(first bool) error {
	tid, _, tidErr := r.count(threadColumn)
	milliseconds, timed, timeErr := r.count(timeColumn)
	bytes, isTransfer, bytesErr := r.count(transferColumn)
	figures, figuresErr := r.figures(r.figureBuffer[:0])
	global, local, sizesErr := r.workSizes()
	if err := cmp.Or(tidErr, timeErr, bytesErr, figuresErr, sizesErr); err != nil {
		return err
	} else if first {
		r.out.Thread(uint32(tid))
	}
	m := method{r.cell(kernelColumn), rowName(r.cell(deviceColumn))}
	if !r.isOccupancy {
		m = r.method(r.cell(methodColumn))
	}
	start, duration := r.out.Now+1, math.Round(milliseconds*1e6)
	if m.kernel == "" {
		return r.fault("the row names no kernel")
	} else if float64(start)+duration > maxDuration {
		return r.fault("the times up to here add up to more than 26 days")
	}
	at := uint64(start)
	work, queue := command{timed, [4]uint64{at, at, at, at + uint64(duration)}, isTransfer, uint64(bytes), figures}, r.queueOf(m.device)
	var call *stream.Call
	if isTransfer && global == nil {
		call = newCall(transferFunction(m.kernel), map[string]uint64{"command_queue": queue, "size": uint64(bytes)})
	} else {
		call, work.hasBytes = r.dispatchCall(queue, m.kernel, global, local), false
		work.figures = append(work.figures, r.occupancy.take(uint32(tid), m.kernel, m.device)...)
	}
	call.Queue = queue
	r.writeCall(call, start, 0, &work)
	// An end without a beginning only moves the clock on.
	r.write(stream.RangeEnd, start+int64(duration), r.record[:0])
	return nil
}

func (r *rowImporter) workSizes() (global, local []byte, err error) {
	if r.isOccupancy {
		items, _, itemsErr := r.count(dispatch.GlobalSize)
		group, _, groupErr := r.count(dispatch.GroupSize)
		return appendSized(nil, uint64(items), 8), appendSized(nil, uint64(group), 8), cmp.Or(itemsErr, groupErr)
	}
	global, globalErr := r.sizes(globalColumn)
	local, err = r.sizes(localColumn)
	if len(local) > len(global) && global != nil {
		local = local[:len(global)]
	}
	return global, local, cmp.Or(globalErr, err)
}

func transferFunction(method string) string {
	switch {
	case strings.Contains(method, "HostToDevice"):
		return "clEnqueueWriteBuffer"
	case strings.Contains(method, "DeviceToHost"):
		return "clEnqueueReadBuffer"
	}
	return "clEnqueueCopyBuffer"
}

// Made-up handles are odd for queues and even for kernels.
func (r *rowImporter) queueOf(device string) uint64 {
	d := r.header.device(device)
	if r.queues[d] == 0 {
		stated, _, _ := r.count(dispatch.ComputeUnits) // figures has checked it
		d.ComputeUnits = cmp.Or(d.ComputeUnits, uint64(stated), r.occupancy.computeUnits[device])
		r.queues[d] = uint64(2*len(r.queues) + 3)
		r.writeQueue(r.queues[d], 1, false, d)
	}
	return r.queues[d]
}

func (r *rowImporter) dispatchCall(queue uint64, kernel string, global, local []byte) *stream.Call {
	if r.kernels[kernel] == 0 {
		r.kernels[kernel] = uint64(2*len(r.kernels) + 2)
		r.writeKernel(r.kernels[kernel], 0, 0, kernel)
	}
	call := newCall("clEnqueueNDRangeKernel", map[string]uint64{"command_queue": queue, "kernel": r.kernels[kernel], "work_dim": uint64(len(global) / 8)})
	for name, sizes := range map[string][]byte{"global_work_size": global, "local_work_size": local} {
		if i := call.Function.Index(name); sizes != nil {
			call.Values[i], call.Pointees[i] = unshown, sizes
		}
	}
	return call
}
