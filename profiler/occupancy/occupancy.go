// Package occupancy estimates how many wavefronts of a kernel fit on a compute unit of an AMD chip at once.
package occupancy

// Model is what a compute unit has to share out. On RDNA that is a work-group processor, as OpenCL counts them.
type Model struct {
	Family string `json:"family"`
	// Generation is the major number of the chip's gfx version, and 0 for VLIW chips.
	Generation int `json:"-"`
	Wave       int `json:"wavefront_size"`
	SIMDs      int `json:"simds"`
	// Slots is the most wavefronts, and Groups the most work-groups that need a barrier.
	Slots  int `json:"wavefront_slots"`
	Groups int `json:"work_groups"`
	// Registers are counted for one lane of one SIMD, and given out in steps. Without SGPRs, those set no limit.
	VGPRs    int `json:"vgprs"`
	VGPRStep int `json:"vgpr_step"`
	SGPRs    int `json:"sgprs"`
	SGPRStep int `json:"sgpr_step"`
	LDS      int `json:"lds_bytes"`
	MaxGroup int `json:"max_work_group_size"`
}

// Usage is what a dispatch asks for.
type Usage struct {
	VGPRs int `json:"vgprs"`
	// SGPRs is without the two of VCC, which every wavefront gets.
	SGPRs     int `json:"sgprs"`
	LDS       int `json:"lds_bytes"`
	GroupSize int `json:"work_group_size"`
}

// VCC is the number of scalar registers that clang counts and Usage does not.
const VCC = 2

// Result has the wavefronts that each resource allows, and the fewest of those.
type Result struct {
	ByGroups int     `json:"by_work_groups"`
	ByVGPRs  int     `json:"by_vgprs"`
	BySGPRs  int     `json:"by_sgprs"` // 0 for a chip that has none
	ByLDS    int     `json:"by_lds"`
	Waves    int     `json:"wavefronts"`
	Percent  float64 `json:"occupancy_percent"`
	// Limits names the resources that keep it below 100%.
	Limits []string `json:"limited_by"`
}

// Resource is something that a dispatch asks for.
type Resource struct {
	Name string
	// In returns its place in a usage.
	In func(*Usage) *int
	// Range returns the step and the highest value that a chart shows. The latter is 0 where it does not apply.
	Range func(Model) (step, most int)
}

// Resources lists them.
var Resources = []Resource{
	{"work-group size", func(u *Usage) *int { return &u.GroupSize }, func(m Model) (int, int) { return m.Wave, m.MaxGroup }},
	{"VGPRs", func(u *Usage) *int { return &u.VGPRs }, func(m Model) (int, int) {
		if m.Generation == 0 {
			return 2, 128
		}
		return 4, min(m.VGPRs, 256)
	}},
	{"SGPRs", func(u *Usage) *int { return &u.SGPRs }, func(m Model) (int, int) { return 2, min(m.SGPRs, 102) }},
	{"local memory", func(u *Usage) *int { return &u.LDS }, func(m Model) (int, int) { return 512, min(m.LDS, 64<<10) }},
}

func roundUp(x, step int) int { return (x + step - 1) / step * step }

// WavesInGroup returns how many wavefronts a work-group has.
func (m Model) WavesInGroup(size int) int { return max(1, roundUp(size, m.Wave)/m.Wave) }

// Estimate follows the formulas of AMD's profiler.
func (m Model) Estimate(u Usage) Result {
	waves, groups := m.WavesInGroup(u.GroupSize), m.Groups
	if waves == 1 && m.Generation > 0 {
		groups = m.Slots
	}
	whole := func(x int) int { return x / waves * waves }
	r := Result{ByGroups: whole(min(groups*waves, m.Slots))}
	r.ByVGPRs = whole(min(r.ByGroups, m.SIMDs*(m.VGPRs/roundUp(max(u.VGPRs, 1), m.VGPRStep))))
	r.ByLDS = min(r.ByGroups, waves*(m.LDS/max(u.LDS, 1)))
	if r.Waves = min(r.ByVGPRs, r.ByLDS); m.SGPRs > 0 {
		r.BySGPRs = whole(min(r.ByGroups, m.SIMDs*(m.SGPRs/roundUp(u.SGPRs+VCC, m.SGPRStep))))
		r.Waves = min(r.Waves, r.BySGPRs)
	}
	r.Percent = 100 * float64(r.Waves) / float64(m.Slots)
	r.NameLimits(m)
	return r
}

// NameLimits fills in Limits from the other fields.
func (r *Result) NameLimits(m Model) {
	r.Limits = []string{}
	for i, by := range []int{r.ByGroups, r.ByVGPRs, r.BySGPRs, r.ByLDS} {
		if _, most := Resources[i].Range(m); by == r.Waves && by < m.Slots && most > 0 {
			// The other figures are capped by the first, so they only seem to limit along with it.
			if r.Limits = append(r.Limits, Resources[i].Name); i == 0 {
				return
			}
		}
	}
}

// Point is the outcome for one value of a resource.
type Point struct {
	Value int `json:"value"`
	Waves int `json:"wavefronts"`
}

// Chart varies one resource, and keeps the others.
func (m Model) Chart(u Usage, resource Resource) (points []Point) {
	step, most := resource.Range(m)
	for value := step; value <= most; value += step {
		*resource.In(&u) = value
		points = append(points, Point{value, m.Estimate(u).Waves})
	}
	return points
}
