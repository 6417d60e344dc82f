package dispatch

import (
	"cmp"
	"slices"

	"clscope/profiler/occupancy"
	"clscope/profiler/trace"
)

// The columns of CodeXL's files that bear on occupancy.
const (
	ComputeUnits = "Number of compute units"
	Slots        = "Max. number of wavefronts per CU"
	MaxGroups    = "Max. number of work-group per CU"
	MaxVGPRs     = "Max. number of VGPR"
	MaxSGPRs     = "Max. number of SGPR"
	MaxLDS       = "Max. amount of LDS"
	UsedVGPRs    = "Number of VGPR used"
	UsedSGPRs    = "Number of SGPR used"
	UsedLDS      = "Amount of LDS used"
	WaveSize     = "Size of wavefront"
	GroupSize    = "Work-group size"
	MaxGroupSize = "Max work-group size"
	GlobalSize   = "Global work size"
	ByVGPRs      = "Nbr VGPR-limited waves"
	BySGPRs      = "Nbr SGPR-limited waves"
	ByLDS        = "Nbr LDS-limited waves"
	ByGroups     = "Nbr of WG-limited waves"
	Percent      = "Kernel occupancy"
	Generation   = "Graphics IP Version"
	SIMDs        = "Number of SIMDs per CU"

	CounterLDS     = "LocalMemSize"
	CounterVGPRs   = "VGPRs"
	CounterSGPRs   = "SGPRs"
	CounterScratch = "ScratchRegs"
)

// Occupancy is the estimate for a dispatch, or what stands in for one.
type Occupancy struct {
	// Model and Result are nil where there is no estimate. Basis says where the figures come from, or why there are none.
	Model *occupancy.Model `json:"model"`
	Basis string           `json:"basis"`
	Usage occupancy.Usage  `json:"usage"`
	*occupancy.Result
	Driver Reported `json:"driver"`
}

// Reported is what the driver says of a kernel and its device. What is not known is 0.
type Reported struct {
	ComputeUnits uint64 `json:"compute_units"`
	MaxGroupSize uint64 `json:"max_work_group_size"`
	Multiple     uint64 `json:"preferred_multiple"`
	LocalBytes   uint64 `json:"local_bytes"`
	DeviceLocal  uint64 `json:"device_local_bytes"`
	PrivateBytes uint64 `json:"private_bytes"`
}

// Registers returns what a kernel uses when it is compiled for a chip, without the size of its groups.
type Registers func(kernel *trace.Kernel, chip string) (occupancy.Usage, error)

// assumedGroup is what AMD's drivers choose for a large range.
const assumedGroup = 256

// maxFigure keeps a damaged file's figures from overflowing.
const maxFigure = 1 << 24

func (d *Dispatch) whole(names ...string) int {
	value, _ := d.Figure(names...)
	return int(max(0, min(value, maxFigure)))
}

// Occupancy takes an imported file's own figures where it has them, and else estimates.
func (d *Dispatch) Occupancy(registers Registers) Occupancy {
	limits := d.Kernel.LimitsOn(d.Device)
	o := Occupancy{Driver: Reported{
		d.Device.ComputeUnits, cmp.Or(limits.GroupSize, d.Device.GroupSize), limits.Multiple, limits.LocalBytes + d.LocalArguments, d.Device.LocalBytes, limits.PrivateBytes,
	}}
	o.Usage = occupancy.Usage{
		VGPRs: d.whole(UsedVGPRs, CounterVGPRs), SGPRs: d.whole(UsedSGPRs, CounterSGPRs),
		LDS: cmp.Or(d.whole(UsedLDS, CounterLDS), int(min(o.Driver.LocalBytes, maxFigure))), GroupSize: cmp.Or(d.whole(GroupSize), int(min(Product(d.Local), maxFigure))),
	}
	if percent, stored := d.Figure(Percent); stored && percent >= 0 && d.whole(Slots) > 0 && d.whole(WaveSize) > 0 {
		return d.stored(o, percent)
	}
	chip, known := occupancy.ChipOfDevice(d.Device.Name)
	if !known || d.Device.IsCPU() {
		o.Basis = "There is no model of this device, so these are the driver's figures."
		return o
	}
	if o.Basis = "Estimated from the file's register counts."; o.Usage.VGPRs == 0 {
		compiled, err := registers(d.Kernel, chip)
		if err != nil {
			o.Basis = "The registers are not known, so these are the driver's figures: " + err.Error() + "."
			return o
		}
		o.Usage.VGPRs, o.Usage.SGPRs, o.Usage.LDS = compiled.VGPRs, compiled.SGPRs, max(o.Usage.LDS, compiled.LDS+int(min(d.LocalArguments, maxFigure)))
		o.Basis = "The registers are clang's for " + chip + "; the driver's may differ."
	}
	if o.Usage.GroupSize == 0 {
		o.Usage.GroupSize = int(min(assumedGroup, Product(d.Global)))
		o.Basis += " The driver chose the work-group size, so that is assumed."
	}
	model, _ := occupancy.ModelOf(chip)
	result := model.Estimate(o.Usage)
	o.Model, o.Result = &model, &result
	return o
}

func (d *Dispatch) stored(o Occupancy, percent float64) Occupancy {
	m := occupancy.VLIW()
	chip, _ := occupancy.ChipOfDevice(d.Device.Name)
	if known, ok := occupancy.ModelOf(chip); ok {
		m = known
	} else if d.whole(MaxSGPRs, BySGPRs) > 0 {
		m = occupancy.GCN(max(6, d.whole(Generation)))
	}
	m.Slots, m.Wave, m.LDS, m.MaxGroup = d.whole(Slots), d.whole(WaveSize), d.whole(MaxLDS), min(cmp.Or(d.whole(MaxGroupSize), m.MaxGroup), 1024)
	m.VGPRs = cmp.Or(d.whole(MaxVGPRs), m.VGPRs)
	r := occupancy.Result{ByGroups: d.whole(ByGroups), ByVGPRs: d.whole(ByVGPRs), BySGPRs: d.whole(BySGPRs), ByLDS: d.whole(ByLDS), Percent: percent}
	r.Waves = min(r.ByGroups, r.ByVGPRs, r.ByLDS, cmp.Or(r.BySGPRs, r.ByGroups))
	r.NameLimits(m)
	o.Model, o.Result, o.Basis = &m, &r, "The figures are the file's own."
	return o
}

// Launch stands for the dispatches of a kernel that have the same occupancy.
type Launch struct {
	Kernel string `json:"kernel"`
	Device string `json:"device"`
	Count  int64  `json:"dispatches"`
	Total  int64  `json:"total_ns"`
	Occupancy
	// Commands are the dispatches, in ascending order, where they are asked for.
	Commands []trace.CommandID `json:"-"`
}

// Launches sorts dispatches into launches.
type Launches struct {
	Registers    Registers
	KeepCommands bool

	list  []*Launch
	byKey map[launchKey]*Launch
}

type launchKey struct {
	kernel, device string
	program        *trace.Program
	sizes          [3]uint64
	figures        [4]int
}

// Add adds a dispatch, and returns its launch.
func (l *Launches) Add(d *Dispatch) *Launch {
	key := launchKey{d.Name, d.Device.Name, nil, [3]uint64{Product(d.Local), d.LocalArguments}, [4]int{
		d.whole(UsedVGPRs, CounterVGPRs), d.whole(UsedSGPRs, CounterSGPRs), d.whole(UsedLDS, CounterLDS), d.whole(GroupSize),
	}}
	if d.Kernel != nil {
		key.program = d.Kernel.Program
	}
	if d.Local[0] == 0 {
		key.sizes[2] = min(assumedGroup, Product(d.Global))
	}
	launch := l.byKey[key]
	if launch == nil {
		if launch = (&Launch{Kernel: d.Name, Device: d.Device.Name, Occupancy: d.Occupancy(l.Registers)}); l.byKey == nil {
			l.byKey = map[launchKey]*Launch{}
		}
		l.byKey[key], l.list = launch, append(l.list, launch)
	}
	if launch.Count, launch.Total = launch.Count+1, launch.Total+d.Duration; l.KeepCommands {
		launch.Commands = append(launch.Commands, d.ID)
	}
	return launch
}

// List returns the launches by total time, largest first.
func (l *Launches) List() []*Launch {
	for _, launch := range l.list {
		slices.Sort(launch.Commands)
	}
	return slices.SortedStableFunc(slices.Values(l.list), func(a, b *Launch) int { return cmp.Compare(b.Total, a.Total) })
}
