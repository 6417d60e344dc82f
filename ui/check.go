package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"go.uber.org/zap"

	"clscope/app"
	"clscope/profiler/summary"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

func checkKey(dir session.Dir) string { return string(dir) + "/check" }

// checkView is what a check has found: a source with its marks and heat, over the lists that lead into it.
type checkView struct {
	window  *Window
	dir     session.Dir
	checks  session.Checks
	profile *session.LineProfile
	reading latest

	source                 *fyne.Container
	shownFile, shownKernel string
	shown                  *sourceView
	message                look.Hint
	bar, actions           *fyne.Container
	debug, other, suppress *widget.Button
	tabs                   *container.AppTabs
	findings               *lines.View
	verdicts               *lines.Fields
	costs                  *costTables
}

// showCheck opens the results of a session's check, or reads them again.
func (w *Window) showCheck(dir session.Dir) {
	w.documents.show(checkKey(dir), false, func() *document {
		c := newCheckView(w, dir)
		w.checks[dir] = c
		split := above("findings", 0.66, container.NewBorder(nil, c.bar, nil, nil, c.source), c.tabs)
		doc := w.widen(&document{title: "Check " + dir.Name(), icon: theme.ConfirmIcon(), content: split, closed: func() {
			c.reading.stop()
			delete(w.checks, dir)
		}})
		widen := doc.shown
		doc.shown = func() {
			widen()
			look.Focus(c.findings)
		}
		return doc
	})
	w.checks[dir].reload()
}

func newCheckView(w *Window, dir session.Dir) *checkView {
	c := &checkView{window: w, dir: dir, source: container.NewStack(), message: look.NewHint("", true), findings: lines.NewView(), verdicts: lines.NewFields()}
	c.costs = newCostTables(c)
	chosen := func(action func(session.Finding)) func() {
		return func() {
			if row := c.findings.Selected(); row >= 0 {
				action(c.checks.Findings[row])
			}
		}
	}
	c.debug = widget.NewButtonWithIcon("Debug", theme.MediaFastForwardIcon(), chosen(c.debugAt))
	c.other = look.FlatButton("", theme.NavigateNextIcon(), chosen(func(f session.Finding) { c.showPlace(f.Other.Place, f.Kernel) }))
	c.suppress = look.FlatButton("Suppress…", theme.VisibilityOffIcon(), chosen(c.askSuppress))
	c.actions = container.NewVBox(container.NewHBox(c.other, c.suppress, c.debug))
	c.actions.Hide()
	c.bar = look.On(look.Notice, withButtons(c.message.RichText, c.actions))
	c.findings.OnSelected, c.findings.OnActivated = c.choose, func(int) { c.debug.OnTapped() }
	c.findings.Menu = func(row int) []*fyne.MenuItem {
		f := c.checks.Findings[row]
		items := []*fyne.MenuItem{fyne.NewMenuItem("Debug from here", c.debug.OnTapped), fyne.NewMenuItem("Suppress…", c.suppress.OnTapped)}
		if f.Other != nil {
			items = append(items, fyne.NewMenuItem(otherLabel(f), c.other.OnTapped))
		}
		return items
	}
	c.tabs = container.NewAppTabs(container.NewTabItem("Findings", c.findings), container.NewTabItem("Verdicts", container.NewPadded(c.verdicts.View)),
		container.NewTabItem("Cost of lines", c.costs.ofLines), container.NewTabItem("Cost of dispatches", c.costs.ofDispatches))
	c.tabs.OnSelected = func(*container.TabItem) {
		if c.showBar(); c.tabs.SelectedIndex() == 0 && c.findings.Selected() >= 0 {
			c.choose(c.findings.Selected())
		}
	}
	return c
}

// showBar shows a finding's words only while its list, and so its place, is in sight.
func (c *checkView) showBar() {
	look.Show(c.bar, len(c.checks.Findings) > 0 && c.tabs.SelectedIndex() == 0)
	c.window.middle.Refresh()
}

func otherLabel(f session.Finding) string {
	if f.Kind == "uninitialized" {
		return "Its origin"
	}
	return "The other access"
}

func (c *checkView) reload() {
	c.reading.start(func(context.Context) func() {
		checks, checksErr := c.dir.ReadChecks()
		profile, profileErr := c.dir.ReadLineProfile()
		return func() {
			if err := cmp.Or(checksErr, profileErr); err != nil {
				c.findings.Empty = err.Error()
				c.findings.SetRows(nil)
				c.bar.Hide()
				return
			}
			c.show(checks, profile)
		}
	})
}

func (c *checkView) show(checks session.Checks, profile *session.LineProfile) {
	row := 0
	if before := c.findings.Selected(); before >= 0 {
		old := c.checks.Findings[before]
		row = max(0, slices.IndexFunc(checks.Findings, func(f session.Finding) bool { return f.Kind == old.Kind && f.Place == old.Place && f.Name == old.Name }))
	}
	unchosen := c.findings.Selected() < 0
	c.checks, c.profile = checks, profile
	c.listFindings()
	c.listVerdicts()
	c.costs.update()
	switch {
	case len(checks.Findings) > 0 && unchosen:
		c.findings.Select(row)
		c.choose(row)
	case len(checks.Findings) > 0:
		c.findings.Select(row)
	case c.shown == nil:
		c.costs.showHottest()
	}
	if c.shown != nil {
		c.costs.selectKernel(c.shownKernel) // its profile may have come only now
		c.annotate(c.shownKernel)
	}
	c.showBar()
	c.window.app.Log.Info("showed a check", zap.Int("findings", len(checks.Findings)), zap.Bool("live", c.dir.IsLive()))
}

func (c *checkView) headline() string {
	text := summary.FindingsLine(c.checks)
	if c.dir.IsLive() {
		text = strings.TrimSuffix(text, ".") + " so far."
	} else if len(c.checks.Replays) == 0 {
		text = "The program dispatched no kernel, so nothing was checked."
	}
	if slices.ContainsFunc(c.checks.Replays, func(r session.Replay) bool { return r.Verdict == session.Differs }) {
		text += " A replay differs from the device: see Verdicts."
	}
	return text
}

func (c *checkView) listFindings() {
	table := summary.Table{Columns: []summary.Column{{Name: "Kind"}, {Name: "Place"}, {Name: "Kernel"}, {Name: "Times", Unit: "count"}, {Name: "What happens"}}}
	for _, f := range c.checks.Findings {
		table.Rows = append(table.Rows, summary.Row{Cells: []summary.Cell{{Text: f.Kind}, {Text: f.Position.String()}, {Text: f.Kernel}, {Text: humanize.Comma(f.Count)}, {Text: f.Message}}})
	}
	columns := columnsOf(table)
	c.findings.Header, columns[len(columns)-1].Width = columns.Header(), 0
	rows := rowsOf(columns, table.Rows)
	for i := range rows {
		rows[i].Spans[0].Colour, rows[i].Copy = theme.ColorNameError, summary.FindingText(c.dir, c.checks.Findings[i])
	}
	c.findings.Striped, c.findings.Empty, c.tabs.Items[0].Text = true, c.headline(), fmt.Sprintf("Findings (%d)", len(rows))
	c.findings.SetRows(rows)
	c.tabs.Refresh()
}

func (c *checkView) listVerdicts() {
	var fields []lines.Field
	var skipped int64
	if w := c.window; w.owns(c.dir) && slices.ContainsFunc(c.checks.Replays, app.LacksSource) {
		fields = append(fields, lines.Field{Value: "Check again and refuse cached binaries, so that the program builds from source", Follow: func() {
			w.debug.refusesBinaries = true
			w.setMenu()
			w.check()
		}})
	}
	for _, r := range c.checks.Replays {
		if r.Verdict == session.Skipped {
			skipped += r.Count
		}
		field := lines.Field{Name: r.Kernel, Value: fmt.Sprintf("%s, in %s", r.Verdict, english.Plural(int(r.Count), "dispatch", "dispatches"))}
		if r.Reason != "" {
			field.Value += ": " + r.Reason
		}
		if r.Verdict == session.Differs || r.Verdict == session.Skipped {
			field.Colour = theme.ColorNameWarning
		}
		if fields = append(fields, field); r.Capture != "" {
			fields = append(fields, lines.Field{Name: " ", Value: fmt.Sprintf("Debug dispatch %d", r.Dispatch), Follow: func() { c.window.debug.openCapture(c.dir.Path(r.Capture), nil) }})
		}
	}
	for _, f := range c.checks.Suppressed {
		fields = append(fields, lines.Field{Name: f.Kernel, Value: fmt.Sprintf("suppressed: %s: %s", f.Position, f.Message), Colour: look.Muted})
	}
	if skipped > 0 {
		c.tabs.Items[1].Text = fmt.Sprintf("Verdicts (%s skipped)", humanize.Comma(skipped))
		c.tabs.Refresh()
	}
	c.verdicts.Empty = "No dispatch has been replayed."
	c.verdicts.Set(fields)
}

func (c *checkView) choose(row int) {
	f := c.checks.Findings[row]
	c.showPlace(f.Place, f.Kernel)
	c.message.Set(fmt.Sprintf("%s. First in work-item (%d, %d, %d) of dispatch %d.", f.Message, f.WorkItem[0], f.WorkItem[1], f.WorkItem[2], f.Dispatch))
	c.other.SetText(otherLabel(f))
	look.Show(c.other, f.Other != nil)
	look.Enable(c.debug, f.Capture != "")
	look.Enable(c.suppress, c.window.project != nil)
	c.actions.Show()
	c.window.middle.Refresh()
}

func (c *checkView) showPlace(place session.Place, kernel string) {
	if key := place.Source + place.File; c.shown == nil || key != c.shownFile {
		source := app.PlaceSource(c.dir, place)
		source.Path = "" // it is the session's copy, which takes no breakpoints
		source.Origin += "   The bars are modelled from the source; point at one for its figures."
		c.shownFile, c.shown = key, newSourceView(c.window, source)
		c.source.Objects = []fyne.CanvasObject{c.shown.layOut("")}
		c.source.Refresh()
	}
	c.shownKernel = kernel
	c.costs.selectKernel(kernel)
	c.annotate(kernel)
	c.shown.view.Select(min(place.Line, c.shown.view.Len()) - 1)
}

func (c *checkView) annotate(kernel string) {
	notes := &annotations{faults: map[int]string{}, costs: map[int]session.Counts{}}
	here := func(place session.Place) bool { return place.Source+place.File == c.shownFile }
	for _, f := range slices.Backward(c.checks.Findings) {
		if f.Other != nil && here(f.Other.Place) && notes.faults[f.Other.Line] == "" {
			notes.faults[f.Other.Line] = fmt.Sprintf("%s: see line %d", f.Kind, f.Line)
		}
		if here(f.Place) {
			notes.faults[f.Line] = f.Kind
		}
	}
	if k := c.costs.kernel(); k.Kernel == kernel {
		notes.hottest = summary.HottestLine(k)
		for _, file := range k.Files {
			for _, line := range file.Lines {
				if here(file.Place) {
					notes.costs[line.Line] = line.Counts
				}
			}
		}
	}
	c.shown.annotate(notes)
}

func (c *checkView) debugAt(f session.Finding) {
	if f.Capture == "" {
		c.window.status.say("No capture was kept of this finding: it is not in a kernel, or the session has reached its limit of captures.")
		return
	}
	c.window.debug.openCapture(c.dir.Path(f.Capture), &f)
}

func (c *checkView) askSuppress(f session.Finding) {
	w, reason, problem := c.window, newEntry("Why it is intended"), newProblemLine()
	if w.project == nil {
		w.status.say("Findings are suppressed in a project, and none is open.")
		return
	}
	suppress := func() bool { return problem.passes(w, app.Suppress(w.project, f, strings.TrimSpace(reason.Text))) }
	w.ask("Suppress this finding", container.NewVBox(paragraph(f.String()), reason, problem.Label), []*keyedEntry{reason}, choice{label: "Cancel"},
		choice{label: "Suppress", try: suppress, then: func() { w.status.say("Saved in the project. The next check leaves it out.") }})
}
