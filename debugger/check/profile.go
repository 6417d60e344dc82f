package check

import (
	"cmp"
	"maps"
	"slices"

	"clscope/debugger/check/lines"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
	"clscope/opencl/mirror"
	"clscope/session"
)

// These bound the dispatches that a line profile lists. The sums of a kernel have them all.
const (
	maxListedOfKernel = 1000
	maxListed         = 20000
)

// model is a graph's, with the place of each of its lines.
type model struct {
	*lines.Model
	places []session.Place
}

// models belong to the one replay that runs at a time.
type models map[*ssa.Graph]*model

func (r *replay) modelOf(g *ssa.Graph) *model {
	if r.models[g] == nil {
		m := &model{Model: lines.NewModel(g)}
		for _, line := range m.Lines {
			m.places = append(m.places, r.places.find(r.file.Program, line.File, line.Line))
		}
		r.models[g] = m
	}
	return r.models[g]
}

// cost is what a replay has counted.
type cost struct {
	places []session.Place
	lines  []session.Counts
	total  session.Counts
}

// kernelKey tells kernels of one name apart by the file that they start in.
type kernelKey struct{ kernel, source string }

type kernelCosts struct {
	session.KernelProfile
	lines map[session.Place]*session.Counts
}

// costs sum up a run. The Checker's lock guards them.
type costs struct {
	kernels    []*kernelCosts
	byKey      map[kernelKey]*kernelCosts
	dispatches []session.DispatchProfile
	calls      []mirror.Moment // one for each of those
}

func (c *Checker) addCost(d *capture.Dispatch, call mirror.Moment, more *cost) {
	if more == nil || len(more.places) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := kernelKey{d.Kernel, more.places[0].Source}
	k := c.costs.byKey[key]
	if k == nil {
		k = &kernelCosts{session.KernelProfile{Kernel: d.Kernel}, map[session.Place]*session.Counts{}}
		c.costs.byKey[key], c.costs.kernels = k, append(c.costs.kernels, k)
	}
	more.total.Executions = d.Range.Global[0] * d.Range.Global[1] * d.Range.Global[2]
	k.Dispatches++
	k.Add(more.total)
	for i, place := range more.places {
		if k.lines[place] == nil {
			k.lines[place] = new(session.Counts)
		}
		k.lines[place].Add(more.lines[i])
	}
	if k.Dispatches == 1 || k.Dispatches <= maxListedOfKernel && len(c.costs.dispatches) < maxListed {
		c.costs.dispatches = append(c.costs.dispatches, session.DispatchProfile{Dispatch: d.Number, Kernel: d.Kernel, Counts: more.total})
		c.costs.calls = append(c.costs.calls, call)
	}
}

// LineProfile returns what has been counted so far, or nil. It has no device times, but each of its dispatches has the
// call by which the trace knows it.
func (c *Checker) LineProfile() (*session.LineProfile, []mirror.Moment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.costs.kernels) == 0 {
		return nil, nil
	}
	profile := &session.LineProfile{Wavefront: c.options.Wavefront, Dispatches: slices.Clone(c.costs.dispatches)}
	for _, k := range c.costs.kernels {
		profile.Kernels = append(profile.Kernels, k.byFile())
	}
	return profile, slices.Clone(c.costs.calls)
}

func (k *kernelCosts) byFile() session.KernelProfile {
	profile := k.KernelProfile
	for _, place := range slices.SortedFunc(maps.Keys(k.lines), func(a, b session.Place) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Line, b.Line))
	}) {
		last := len(profile.Files) - 1
		if last < 0 || profile.Files[last].File != place.File || profile.Files[last].Source != place.Source {
			profile.Files, last = append(profile.Files, session.FileProfile{Place: place}), last+1
		}
		profile.Files[last].Lines = append(profile.Files[last].Lines, session.LineCounts{Line: place.Line, Counts: *k.lines[place]})
	}
	return profile
}
