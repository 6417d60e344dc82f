// Package compare sets two sessions side by side, and tells a change from noise.
package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"clscope/opencl/api"
	"clscope/profiler/trace"
)

// The sections of a comparison.
const (
	Kernels   = "kernels"
	Transfers = "transfers"
	Calls     = "calls"
)

// Sections lists them.
var Sections = []string{Kernels, Transfers, Calls}

// The verdicts on a change.
const (
	Slower  = "slower"
	Faster  = "faster"
	Same    = "same"   // as far as the spread lets one tell
	Unsure  = "unsure" // there is no spread to go by
	Added   = "added"
	Removed = "removed"
	Untimed = "untimed"
)

// Side is a kernel, transfer or function in one session.
type Side struct {
	Calls     int64  `json:"calls"`
	Timed     int64  `json:"timed"`
	Bytes     uint64 `json:"bytes,omitempty"`
	Total     int64  `json:"total_ns"`
	Mean      int64  `json:"mean_ns"`
	Deviation int64  `json:"deviation_ns"`
	Min       int64  `json:"min_ns"`
	Max       int64  `json:"max_ns"`

	variance, freedom float64 // of the total
	turns             []int64 // as in trace.Group
}

// Change is how the total time of one of them has changed.
type Change struct {
	Name   string `json:"name"`
	Before Side   `json:"before"`
	After  Side   `json:"after"`
	Time   int64  `json:"change_ns"`
	// Percent is of the total before, and Margin the half-width of its 95% interval. Each is nil where it cannot be known.
	Percent *float64 `json:"change_percent"`
	Margin  *float64 `json:"margin_percent"`
	Verdict string   `json:"verdict"`
	// Fails is set where the change is past the threshold.
	Fails bool `json:"over_threshold"`
}

// Comparison has the changes, largest first. Totals has one for each section as a whole.
type Comparison struct {
	Kernels   []Change `json:"kernels"`
	Transfers []Change `json:"transfers"`
	Calls     []Change `json:"api"`
	Totals    []Change `json:"totals"`
}

// Section returns the changes of one of Sections.
func (c *Comparison) Section(name string) []Change {
	return [][]Change{c.Kernels, c.Transfers, c.Calls}[slices.Index(Sections, name)]
}

func sideOf(calls int64, bytes uint64, d trace.Durations) Side {
	s := Side{Calls: calls, Timed: d.Timed, Bytes: bytes, Total: d.Total, Deviation: int64(d.Deviation()), Min: d.Min, Max: d.Max}
	s.Mean, s.variance, s.freedom = d.Total/max(d.Timed, 1), d.Deviation()*d.Deviation()*float64(d.Timed), float64(max(0, d.Timed-1))
	return s
}

// sides names a kernel after its device too only where it ran on several, so that two machines can be compared.
func sides(totals *trace.Totals, section string, onSeveral map[string]bool) map[string]Side {
	all := map[string]Side{}
	for _, g := range totals.Groups {
		if name := g.Name; (section == Kernels && g.Kind == trace.Dispatch) || (section == Transfers && g.Kind.IsTransfer()) {
			if section == Kernels && onSeveral[name] {
				name += " on " + g.Device
			}
			side := sideOf(g.Calls, g.Bytes, g.Durations)
			side.turns = g.Turns[:]
			all[name] = side
		}
	}
	for _, f := range api.Functions {
		if total := totals.API[f.ID]; section == Calls && total.Calls > 0 {
			all[f.Name] = sideOf(total.Calls, 0, total.Durations)
		}
	}
	return all
}

// Of compares the totals of two sessions.
func Of(before, after *trace.Totals) Comparison {
	onSeveral := map[string]bool{}
	for _, totals := range []*trace.Totals{before, after} {
		seen := map[string]bool{}
		for _, g := range totals.Groups {
			if g.Kind == trace.Dispatch {
				onSeveral[g.Name], seen[g.Name] = onSeveral[g.Name] || seen[g.Name], true
			}
		}
	}
	var c Comparison
	for i, list := range []*[]Change{&c.Kernels, &c.Transfers, &c.Calls} {
		old, now := sides(before, Sections[i], onSeveral), sides(after, Sections[i], onSeveral)
		names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now)))))
		var allOld, allNow Side
		*list = []Change{}
		for _, name := range names {
			before, after := old[name], now[name]
			pair(&before, &after)
			*list = append(*list, change(name, before, after))
			allOld.add(before)
			allNow.add(after)
		}
		slices.SortStableFunc(*list, func(a, b Change) int { return cmp.Compare(max(b.Time, -b.Time), max(a.Time, -a.Time)) })
		c.Totals = append(c.Totals, change("all "+Sections[i], allOld, allNow))
	}
	return c
}

func (s *Side) add(other Side) {
	s.Calls, s.Timed, s.Bytes, s.Total = s.Calls+other.Calls, s.Timed+other.Timed, s.Bytes+other.Bytes, s.Total+other.Total
	s.Min, s.Max, s.Mean = min(cmp.Or(s.Min, other.Min), cmp.Or(other.Min, s.Min)), max(s.Max, other.Max), s.Total/max(s.Timed, 1)
	s.variance, s.freedom = s.variance+other.variance, s.freedom+other.freedom
}

// studentT has the two-sided 95% points of Student's distribution for 1 to 10 degrees of freedom.
var studentT = []float64{12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23}

// margin returns the half-width of the 95% interval of the difference of two totals, after Welch.
func margin(a, b Side) (float64, bool) {
	variance := a.variance + b.variance
	if a.freedom == 0 || b.freedom == 0 || variance == 0 {
		return 0, a.freedom > 0 && b.freedom > 0
	}
	freedom := max(1, variance*variance/(a.variance*a.variance/a.freedom+b.variance*b.variance/b.freedom))
	t := 1.96 + 2.7/freedom
	if freedom <= float64(len(studentT)) {
		t = studentT[int(freedom)-1]
	}
	return t * math.Sqrt(variance), true
}

func change(name string, before, after Side) Change {
	c := Change{Name: name, Before: before, After: after, Time: after.Total - before.Total, Verdict: Same}
	noise, known := margin(before, after)
	switch {
	case before.Calls == 0 && after.Calls > 0:
		c.Verdict = Added
	case after.Calls == 0 && before.Calls > 0:
		c.Verdict = Removed
	case before.Calls > 0 && (before.Timed == 0 || after.Timed == 0):
		c.Verdict, c.Time = Untimed, 0
	case !known && c.Time != 0:
		c.Verdict = Unsure
	case float64(c.Time) > noise, isApart(before, after) && c.Time > 0:
		c.Verdict = Slower
	case float64(-c.Time) > noise, isApart(after, before) && c.Time < 0:
		c.Verdict = Faster
	case before.isOneCommand() && after.isOneCommand() && c.Time != 0:
		c.Verdict = Unsure
	}
	if before.Total > 0 && after.Timed > 0 {
		c.Percent = new(100 * float64(c.Time) / float64(before.Total))
		if known {
			c.Margin = new(100 * noise / float64(before.Total))
		}
	}
	return c
}

// isApart reports whether even the quickest of one took longer than the slowest of the other, which one
// outlier's share of the deviation must not hide.
func isApart(quick, slow Side) bool { return quick.Timed+slow.Timed >= 6 && slow.Min > quick.Max }

// Threshold says which changes fail a comparison.
type Threshold struct {
	Percent float64
	// Least is the smallest growth of a total that counts.
	Least    time.Duration
	Sections []string
}

// DefaultThreshold leaves out the calls, whose times mostly depend on what else the host is doing.
func DefaultThreshold() Threshold {
	return Threshold{Least: 100 * time.Microsecond, Sections: []string{Kernels, Transfers}}
}

// Check returns what is wrong with a threshold.
func (t Threshold) Check() error {
	for _, section := range t.Sections {
		if !slices.Contains(Sections, section) {
			return fmt.Errorf("%q is not one of kernels, transfers and calls", section)
		}
	}
	if !(t.Percent >= 0) {
		return fmt.Errorf("the threshold %v is not a percentage of 0 or more", t.Percent)
	}
	return nil
}

// Apply marks the changes that are past a threshold, and returns them.
func (c *Comparison) Apply(t Threshold) (failed []Change) {
	for i, section := range Sections {
		whole := c.Totals[i].Before.Total
		if section != Calls {
			whole = c.Totals[0].Before.Total + c.Totals[1].Before.Total
		}
		apply := func(change *Change) {
			// Short commands vary more from run to run than within one, so a change must also show in the whole.
			telling := (change.Verdict == Slower || change.Verdict == Unsure) && 100*change.Time >= whole
			change.Fails = slices.Contains(t.Sections, section) && change.Percent != nil && *change.Percent > t.Percent &&
				change.Time >= int64(t.Least) && telling
			if change.Fails {
				failed = append(failed, *change)
			}
		}
		for j := range c.Section(section) {
			apply(&c.Section(section)[j])
		}
		apply(&c.Totals[i])
	}
	return failed
}

// CanJudge reports whether both sessions have times in one of the sections.
func (c *Comparison) CanJudge(sections []string) bool {
	return slices.ContainsFunc(sections, func(section string) bool {
		total := c.Totals[slices.Index(Sections, section)]
		return total.Before.Timed > 0 && total.After.Timed > 0
	})
}
