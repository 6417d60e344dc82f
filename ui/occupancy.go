package ui

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/profiler/dispatch"
	"clscope/profiler/occupancy"
	"clscope/profiler/query"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/ui/chart"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// occupancyPanel shows an estimate with a chart for each resource, and lets the user try other figures.
type occupancyPanel struct {
	content fyne.CanvasObject
	outcome *widget.Label
	basis   look.Hint
	chip    *keyedEntry
	inputs  []*keyedEntry // by resource
	charts  []*chart.Chart
	grid    *fyne.Container

	given dispatch.Occupancy
	// name is what the entry of the chip says while the given model holds.
	name    string
	filling bool
}

func newOccupancyPanel() *occupancyPanel {
	p := &occupancyPanel{outcome: paragraph(""), basis: look.NewHint("", true), chip: newEntry("Such as hawaii"), grid: container.NewGridWithColumns(2)}
	p.outcome.TextStyle.Bold = true
	labelled := func(label string, entry *keyedEntry) fyne.CanvasObject {
		entry.OnChanged = func(string) { p.update() }
		return container.NewBorder(look.Heading(label), nil, nil, nil, entry)
	}
	form := container.NewGridWithRows(1, labelled("CHIP", p.chip))
	for _, resource := range occupancy.Resources {
		input, c := newEntry(""), chart.New()
		c.OnTapped = func(bar int) {
			model, _ := p.model()
			step, _ := resource.Range(model)
			input.SetText(strconv.Itoa(step * (bar + 1)))
		}
		p.inputs, p.charts = append(p.inputs, input), append(p.charts, c)
		form.Add(labelled(strings.NewReplacer("WORK-", "", "PRS", "PRs", "MEMORY", "(B)").Replace(strings.ToUpper(resource.Name)), input))
		p.grid.Add(c)
	}
	reset := container.NewBorder(nil, look.FlatButton("Reset", nil, func() { p.show(p.name, p.given) }), nil, nil)
	p.content = container.NewBorder(container.NewVBox(container.NewHScroll(container.NewPadded(withButtons(form, reset))), p.outcome), p.basis.RichText, nil, nil, p.grid)
	return p
}

func (p *occupancyPanel) show(chip string, o dispatch.Occupancy) {
	p.given, p.name, p.filling = o, chip, true
	p.chip.SetText(chip)
	for i, resource := range occupancy.Resources {
		p.inputs[i].SetText(strconv.Itoa(*resource.In(&o.Usage)))
	}
	p.filling = false
	p.update()
}

func (p *occupancyPanel) model() (occupancy.Model, bool) {
	if p.chip.Text == p.name && p.given.Model != nil {
		return *p.given.Model, true
	}
	return occupancy.ModelOf(occupancy.Chip(p.chip.Text))
}

func (p *occupancyPanel) usage() (u occupancy.Usage, problem string) {
	for i, resource := range occupancy.Resources {
		value, err := strconv.ParseUint(strings.TrimSpace(p.inputs[i].Text), 10, 24)
		if *resource.In(&u) = int(value); err != nil {
			return u, "Give a whole number for the " + resource.Name + "."
		}
	}
	return u, ""
}

func (p *occupancyPanel) update() {
	if p.filling {
		return
	}
	model, known := p.model()
	usage, problem := p.usage()
	asGiven, basis := p.chip.Text == p.name && usage == p.given.Usage, p.given.Basis
	switch {
	case asGiven && p.given.Result == nil:
		problem, basis = basis, "To see charts, name a chip and give its registers."
		if p.given.Driver != (dispatch.Reported{}) {
			problem += " " + summary.ReportedText(p.given.Driver)
		}
	case !known:
		problem, basis = "There is no model of this chip.", "There are models of AMD's chips from the Radeon HD 5000 on, such as cypress, hawaii, gfx90a and gfx1100."
	case usage.GroupSize > model.MaxGroup:
		problem = fmt.Sprintf("This chip runs work-groups of up to %d.", model.MaxGroup)
	case !asGiven:
		basis = "An estimate for the figures above."
	}
	p.basis.Set(basis)
	if look.Show(p.grid, problem == ""); problem != "" {
		p.outcome.SetText(problem)
		return
	}
	result := model.Estimate(usage)
	if asGiven {
		result = *p.given.Result
	}
	p.outcome.SetText(summary.OccupancyText(model, result))
	for i, resource := range occupancy.Resources {
		p.charts[i].Set(occupancyChart(model, usage, resource))
	}
}

func occupancyChart(model occupancy.Model, usage occupancy.Usage, resource occupancy.Resource) chart.Data {
	data := chart.Data{Title: "Wavefronts by " + resource.Name, Top: float64(model.Slots), TopLabel: strconv.Itoa(model.Slots)}
	points, now := model.Chart(usage, resource), max(1, *resource.In(&usage))
	step, _ := resource.Range(model)
	for i, point := range points {
		bar := chart.Bar{Value: float64(point.Waves), Marked: now <= point.Value && now > point.Value-step}
		if bar.Tip = fmt.Sprintf("%d wavefronts with %s at %d", point.Waves, resource.Name, point.Value); len(points) <= 32 || (i+1)%8 == 0 {
			bar.Label = strconv.Itoa(point.Value)
		}
		data.Bars = append(data.Bars, bar)
	}
	if len(points) == 0 {
		data.Title = resource.Name + " set no limit on this chip"
	}
	return data
}

func (w *Window) showCalculator() {
	w.documents.show("occupancy", false, func() *document {
		const chip = "gfx1030"
		p, usage := newOccupancyPanel(), occupancy.Usage{VGPRs: 64, SGPRs: 32, LDS: 16 << 10, GroupSize: 256}
		model, _ := occupancy.ModelOf(chip)
		p.show(chip, dispatch.Occupancy{Model: &model, Usage: usage, Result: new(model.Estimate(usage)), Basis: "Change a figure, or click a bar. SGPRs are counted without the two of VCC."})
		return w.widen(&document{title: "Occupancy calculator", icon: theme.ComputerIcon(), content: p.content})
	})
}

// launchList shows the occupancy of a session's dispatches.
type launchList struct {
	session  *sessionView
	view     *lines.View
	panel    *occupancyPanel
	launches []*dispatch.Launch
	reading  latest
	wanted   trace.Event
}

// showOccupancy opens the list at a dispatch, or for another event at its first row.
func (s *sessionView) showOccupancy(at trace.Event) {
	w := s.window
	w.documents.show(s.occupancyKey(), false, func() *document {
		l := &launchList{session: s, view: lines.NewView(), panel: newOccupancyPanel()}
		s.launches, l.view.OnSelected, l.view.Empty = l, l.choose, "Reading the dispatches…"
		l.view.OnActivated = l.listCalls
		l.panel.content.Hide()
		l.read()
		split := above("occupancy", 0.26, container.NewBorder(look.PaneTitle("DISPATCHES", look.NewHint("Double-click a row to list its calls", false)), nil, nil, nil, l.view), l.panel.content)
		return w.widen(&document{title: "Occupancy of " + s.doc.title, icon: theme.ComputerIcon(), content: split, closed: l.reading.stop})
	})
	s.launches.wanted = at
	s.launches.reveal()
}

func (s *sessionView) occupancyKey() string { return string(s.trace.Dir) + "/occupancy" }

func (l *launchList) read() {
	w := l.session.window
	l.reading.start(func(ctx context.Context) func() {
		launches, err := w.app.Occupancy(ctx, l.session.trace.Dir, true, nil)
		return func() {
			if l.launches, l.view.Empty = launches, "The session has no dispatches that have ended."; err != nil {
				w.fail("Cannot read the dispatches", err)
			}
			showTable(l.view, summary.LaunchesTable(launches))
			l.reveal()
			w.app.Log.Info("showed the occupancy")
		}
	})
}

func (l *launchList) reveal() {
	if len(l.launches) > 0 {
		row := max(0, slices.IndexFunc(l.launches, func(launch *dispatch.Launch) bool {
			_, found := slices.BinarySearch(launch.Commands, trace.CommandID(l.wanted.Index))
			return found && l.wanted.Kind == trace.CommandEvent
		}))
		l.view.Select(row)
		l.choose(row)
		look.Focus(l.view)
	}
}

func (l *launchList) choose(row int) {
	launch := l.launches[row]
	chip, _ := occupancy.ChipOfDevice(launch.Device)
	l.panel.content.Show()
	l.panel.show(chip, launch.Occupancy)
}

func (l *launchList) listCalls(row int) {
	t, calls := l.session.trace, []trace.CallID(nil)
	t.RLock()
	for _, id := range l.launches[row].Commands {
		if int(id) < t.CommandCount() {
			calls = append(calls, t.Command(id).Call)
		}
	}
	t.RUnlock()
	if len(calls) > 0 {
		l.session.listCalls(query.Scope{Label: l.launches[row].Kernel, Listed: &calls}, l.launches[row].Commands[0].Event())
	}
}
