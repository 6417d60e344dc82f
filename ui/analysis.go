package ui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/opencl/probe"
	"clscope/profiler/analyzer"
	"clscope/profiler/dispatch"
	"clscope/profiler/summary"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// analysisView is the analyzer's right side: what the compilers have made of the source.
type analysisView struct {
	owner          *analyzerView
	content        fyne.CanvasObject
	tabs           *container.AppTabs
	kernel, target *widget.Select
	figures        *lines.View
	isa, ir        *listing
	occupancy      *occupancyPanel
	drivers        *lines.Fields
	driversTab     *container.TabItem
	driving        latest

	builds []*analyzer.Build
	line   int // of the editor's cursor
}

// listing is IR or assembly, with the number of each line's source.
type listing struct {
	*lines.View
	lines []analyzer.Line
}

const nothingBuilt = "Nothing is built."

func newAnalysisView(owner *analyzerView, kernel string) *analysisView {
	r := &analysisView{owner: owner, figures: lines.NewView(), occupancy: newOccupancyPanel(), drivers: lines.NewFields()}
	r.isa, r.ir, r.figures.Empty = r.newListing(), r.newListing(), nothingBuilt
	r.kernel, r.target = widget.NewSelect(nil, func(string) { r.choose() }), widget.NewSelect(nil, func(string) { r.choose() })
	r.kernel.Selected, r.kernel.PlaceHolder, r.target.PlaceHolder = kernel, "No kernel", "No chip"
	r.driversTab = container.NewTabItem("Drivers", container.NewPadded(r.drivers.View))
	r.tabs = container.NewAppTabs(
		container.NewTabItem("Figures", container.NewBorder(nil, look.NewHint(analyzer.Caveat, true).RichText, nil, nil, r.figures)),
		container.NewTabItem("ISA", r.isa.View), container.NewTabItem("IR", r.ir.View), container.NewTabItem("Occupancy", r.occupancy.content), r.driversTab)
	r.tabs.OnSelected = func(tab *container.TabItem) {
		if r.isa.reveal(r.line); tab == r.driversTab {
			r.buildWithDrivers()
		}
		r.ir.reveal(r.line)
	}
	r.content = container.NewBorder(container.NewPadded(container.NewGridWithColumns(2, r.kernel, r.target)), nil, nil, nil, r.tabs)
	return r
}

func (r *analysisView) newListing() *listing {
	l := &listing{View: lines.NewView()}
	l.Empty, l.Load = nothingBuilt, func(first, count int) (rows []lines.Row) {
		const numberWidth = 4
		for _, line := range l.lines[first : first+count] {
			row := lines.TextRow(line.Text, "")
			if row.Spans[0].Column = numberWidth + 1; !strings.HasPrefix(line.Text, " ") {
				row.Spans[0].Colour = look.Keyword
			}
			if line.Source > 0 {
				row.Spans = append(row.Spans, lines.Span{Text: fmt.Sprintf("%*d", numberWidth, line.Source), Colour: look.Muted})
			}
			if line.Source > 0 && line.Source == r.line {
				row.Background = look.Current
			}
			rows = append(rows, row)
		}
		return rows
	}
	l.OnClicked = func(row int) {
		if source := l.lines[row].Source; source > 0 {
			r.owner.editor.goTo(source)
			r.follow(source)
		}
	}
	l.OnActivated = l.OnClicked
	return l
}

// reveal goes to the first line that was made of a source line, unless it stands on one.
func (l *listing) reveal(source int) {
	if row := l.Selected(); row >= 0 && l.lines[row].Source == source {
		l.Refresh()
	} else if source > 0 {
		l.Select(slices.IndexFunc(l.lines, func(line analyzer.Line) bool { return line.Source == source }))
	}
}

// set shows lines from those of a kernel on.
func (l *listing) set(all []analyzer.Line, kernel string) {
	l.lines = all
	l.SetLen(len(all))
	l.Select(slices.IndexFunc(all, func(line analyzer.Line) bool {
		return line.Text == kernel+":" || strings.Contains(line.Text, "@"+kernel+"(") || strings.Contains(line.Text, ".entry "+kernel+"(")
	}))
}

func (r *analysisView) follow(line int) {
	if line != r.line {
		r.line = line
		r.isa.reveal(line)
		r.ir.reveal(line)
	}
}

func (r *analysisView) show(builds []*analyzer.Build) {
	r.builds, r.kernel.Options, r.target.Options = builds, summary.KernelNames(builds), nil
	for _, build := range builds {
		r.target.Options = append(r.target.Options, build.Target)
	}
	for _, chooser := range []*widget.Select{r.kernel, r.target} {
		// The choice outlasts a build that has failed.
		if len(chooser.Options) > 0 && !slices.Contains(chooser.Options, chooser.Selected) {
			chooser.Selected = chooser.Options[0]
		}
		chooser.Refresh()
	}
	if r.choose(); r.tabs.Selected() == r.driversTab {
		r.buildWithDrivers()
	}
}

func (r *analysisView) choose() {
	build, kernel := new(analyzer.Build), r.kernel.Selected
	if i := r.target.SelectedIndex(); i >= 0 {
		build = r.builds[i]
	}
	showTable(r.figures, summary.AnalysisTable(r.builds, kernel))
	r.isa.set(build.ISA, kernel)
	r.ir.set(build.IR, kernel)
	o := dispatch.Occupancy{Basis: nothingBuilt}
	if i := slices.IndexFunc(build.Kernels, func(k analyzer.Kernel) bool { return k.Name == kernel }); i >= 0 {
		o = dispatch.Occupancy{Usage: build.Kernels[i].Usage(), Basis: "There is no model of " + build.Target + ". The tab Drivers has what the installed drivers report."}
		if build.Kernels[i].Percent != nil {
			o.Model, o.Result, o.Basis = build.Model, new(build.Model.Estimate(o.Usage)), "The figures are clang's, without the two SGPRs of VCC. The driver's may differ."
		}
	}
	r.occupancy.show(build.Target, o)
}

func (r *analysisView) buildWithDrivers() {
	w, source := r.owner.window, r.owner.edited()
	r.drivers.Set([]lines.Field{{Value: "Building with each installed driver…", Colour: look.Muted}})
	r.driving.start(func(ctx context.Context) func() {
		all, err := w.app.BuildWithDrivers(ctx, source)
		return func() {
			var fields []lines.Field
			if err != nil {
				fields = append(fields, lines.Field{Value: w.app.Explain(err).Error(), Colour: theme.ColorNameError})
			}
			for _, built := range all {
				fields = append(fields, r.driverFields(built)...)
			}
			r.drivers.Set(fields)
		}
	})
}

func (r *analysisView) driverFields(built probe.Built) []lines.Field {
	fields := []lines.Field{{Heading: true, Value: built.Title()}}
	if built.Failure != "" {
		fields = append(fields, lines.Field{Value: built.Failure, Colour: theme.ColorNameError})
	} else if built.Size > 0 {
		fields = append(fields, lines.Field{Name: "Binary", Value: fmt.Sprintf("%d bytes; save it…", built.Size), Follow: func() { r.askSaveBinary(built) }})
	}
	for _, k := range built.Kernels {
		fields = append(fields, lines.Field{Name: k.Name, Value: fmt.Sprintf("groups of up to %d, best in multiples of %d; %d bytes local, %d private", k.GroupSize, k.Multiple, k.Local, k.Private)})
	}
	// A driver knows the source by a made-up name, or by that of a file that is gone.
	return append(fields, r.owner.logFields(strings.TrimSpace(built.Log), func(file string) bool {
		_, err := os.Stat(file)
		return err != nil || strings.Contains(file, "tempfile")
	}, false)...)
}

func (r *analysisView) askSaveBinary(built probe.Built) {
	w, source, path, problem := r.owner.window, r.owner.source, newEntry("The path of a new file"), newProblemLine()
	path.SetText(filepath.Join(source.Directory, strings.TrimSuffix(source.Name, ".cl")+"-"+built.Driver+".bin"))
	w.ask("Save the binary", container.NewVBox(path, problem.Label), []*keyedEntry{path}, choice{label: "Cancel"},
		choice{label: "Save", try: func() bool {
			return problem.passes(w, app.SaveKernel(w.typedPath(path.Text), nil, string(built.Binary)))
		}})
}
