package advice

import (
	"fmt"
	"strings"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

const (
	// A dispatch fits badly if it can use no more than this share of the device.
	poorFit = 0.75
	// On a CPU, waking another core costs more than a short kernel could gain.
	cpuKernelTime = 500 * microsecond
	// gpuLanes stands in where a trace does not have the driver's preferred multiple. No GPU's is lower than half of it.
	gpuLanes = 32
)

var (
	clEnqueueNDRangeKernel          = api.ByName("clEnqueueNDRangeKernel")
	globalParameter, localParameter = clEnqueueNDRangeKernel.Index("global_work_size"), clEnqueueNDRangeKernel.Index("local_work_size")
)

type misfitKey struct {
	group *trace.Group
	// tooFew is set where the range leaves compute units idle, and else the groups leave lanes idle.
	tooFew bool
}

type misfit struct {
	evidence
	took int64
	cpu  bool
	// Of the first such dispatch.
	used    float64
	message string
}

func product(sizes [3]uint64) float64 {
	return float64(max(sizes[0], 1)) * float64(max(sizes[1], 1)) * float64(max(sizes[2], 1))
}

func sizesText(sizes [3]uint64) string {
	return strings.ReplaceAll(fmt.Sprintf("{%d,%d,%d}", sizes[0], sizes[1], sizes[2]), ",0", "")
}

// lanesOf returns how many work-items the device runs at once on one compute unit.
func lanesOf(device *trace.Device, limits trace.KernelLimits) uint64 {
	switch {
	case device.IsCPU():
		// Some prefer a multiple far above the width of their vectors, though a smaller group fills those too.
		return max(1, min(limits.Multiple, device.FloatLanes))
	case limits.Multiple == 0:
		return gpuLanes
	}
	return limits.Multiple
}

func (a *Adviser) checkWorkSize(r *trace.Return, group *trace.Group) *misfit {
	if r.Function != clEnqueueNDRangeKernel {
		return nil
	}
	p, device := r.Thread.Process, a.trace.QueueOf(r.Command).Device
	limits := a.trace.KernelOf(r.Command).LimitsOn(device)
	global, local := p.Sizes(r.Call.Pointees[globalParameter]), p.Sizes(r.Call.Pointees[localParameter])
	if global[0] == 0 || device.Type == 0 {
		return nil
	}
	lanes, computeUnits := lanesOf(device, limits), float64(device.ComputeUnits)
	items, size := product(global), product(local)
	groups, filled := items/float64(lanes), 1.0
	if local[0] != 0 {
		groups, filled = items/size, size/float64((uint64(size)+lanes-1)/lanes*lanes)
	}
	key, used := misfitKey{group, true}, max(groups, 1)/computeUnits
	if used >= poorFit || (filled < used && groups > 1) {
		key.tooFew, used = false, filled
	}
	if used > poorFit || (!key.tooFew && groups <= 1) {
		return nil
	}
	m := entry(&a.misfits, key)
	if a.note(&m.evidence, siteOf(r), 0); m.count > 1 {
		return m
	}
	m.used, m.cpu = used, device.IsCPU()
	if m.message = fmt.Sprintf("The work-group size of %s, %s, fills only %.0f%% of the lanes of %s, which runs %d work-items at a time.",
		group.Name, sizesText(local), 100*used, device.Name, lanes); key.tooFew {
		m.message = fmt.Sprintf("The global work size of %s, %s, is too small for %s: it makes work-groups for %.0f of the %d compute units.",
			group.Name, sizesText(global), device.Name, max(groups, 1), device.ComputeUnits)
	}
	return m
}

func (a *Adviser) workSizeItems() (items []Item) {
	var allKernels int64
	for _, group := range a.trace.Totals.Groups {
		if group.Kind == trace.Dispatch {
			allKernels += group.Total
		}
	}
	for key, m := range a.misfits {
		// The last step of a reduction is small by nature, and costs little.
		if 10*m.took < allKernels || (key.tooFew && m.cpu && m.took < m.count*cpuKernelTime) {
			continue
		}
		remedy := "Make the work-group size a multiple of that number, or pass NULL to let the driver choose."
		if key.tooFew {
			remedy = "Give it more work-items, or smaller work-groups, so that each compute unit gets several groups."
		}
		item := m.item(WorkSize, m.message+" That holds for "+units.Plural(m.count, "dispatch", "dispatches")+".", remedy)
		item.Time = int64(float64(m.took) * (1 - m.used))
		items = append(items, item)
	}
	return items
}
