package ui

import (
	"cmp"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
	"github.com/dustin/go-humanize"

	"clscope/profiler/query"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/ui/chart"
	"clscope/ui/look"
)

const histogramBars = 40

// histograms shows how long the dispatches of a kernel, or the transfers of a kind, took.
type histograms struct {
	session *sessionView
	content fyne.CanvasObject
	chooser *widget.Select
	spread  look.Hint
	chart   *chart.Chart

	groups []*trace.Group
	bars   []trace.Bar
	// chosen is set once the user has picked one. Until then the slowest so far is shown.
	chosen bool
}

func newHistograms(s *sessionView) *histograms {
	h := &histograms{session: s, spread: look.NewHint("", false), chart: chart.New()}
	h.chooser = widget.NewSelect(nil, func(string) {
		h.chosen = true
		h.draw()
	})
	h.chooser.PlaceHolder = "Nothing is timed"
	h.chart.OnTapped = func(i int) {
		bar, group := h.bars[i], h.groups[h.chooser.SelectedIndex()]
		label := fmt.Sprintf("%s, %s to %s", group.Name, units.Duration(bar.From), units.Duration(bar.To))
		s.listCalls(s.inRange(query.Scope{Label: label, Group: group, Lasting: trace.Span{Start: bar.From, End: bar.To}}), trace.Event{})
	}
	bar := container.NewBorder(nil, nil, look.Width(200, h.chooser), nil, h.spread.RichText)
	h.content = container.NewBorder(container.NewHScroll(container.NewPadded(bar)), nil, nil, nil, h.chart)
	return h
}

func (h *histograms) update() {
	t := h.session.trace
	t.RLock()
	h.groups = slices.DeleteFunc(slices.Clone(h.session.totals().Groups), func(g *trace.Group) bool { return g.Timed == 0 })
	slices.SortStableFunc(h.groups, func(a, b *trace.Group) int { return cmp.Compare(b.Total, a.Total) })
	t.RUnlock()
	var names []string
	for _, g := range h.groups {
		if name := g.Name; slices.Contains(names, name) {
			names = append(names, name+" on "+g.Device)
		} else {
			names = append(names, name)
		}
	}
	if h.chooser.Options = names; !h.chosen || !slices.Contains(names, h.chooser.Selected) {
		h.chooser.Selected = append(names, "")[0]
	}
	h.chooser.Refresh()
	h.draw()
}

func (h *histograms) draw() {
	data, spread := chart.Data{}, ""
	if i := h.chooser.SelectedIndex(); i >= 0 {
		h.session.trace.RLock()
		h.bars, spread = h.groups[i].Histogram.Widened(histogramBars).Bars(histogramBars), humanize.Comma(h.groups[i].Timed)+" timed; "+summary.SpreadText(h.groups[i])
		h.session.trace.RUnlock()
		data.Title = "Commands by duration, on a logarithmic scale" + h.session.rangeNote() + ". Click a bar to list its calls."
		for _, bar := range h.bars {
			tip := fmt.Sprintf("%s took from %s to %s", units.Plural(bar.Count, "command", "commands"), units.Duration(bar.From), units.Duration(bar.To))
			data.Bars, data.Top = append(data.Bars, chart.Bar{Value: float64(bar.Count), Label: units.Duration(bar.From), Tip: tip}), max(data.Top, float64(bar.Count))
		}
		data.TopLabel = humanize.Comma(int64(data.Top))
	}
	h.spread.Set(spread)
	h.chart.Set(data)
}
