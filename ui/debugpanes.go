package ui

import (
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"clscope/app"
	"clscope/debugger/host"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

const (
	callsShown = 200
	// maxBannerText keeps a long call from pushing the source down. Its whole text is among the calls.
	maxBannerText = 400
	notStopped    = "Filled when the program stops."
)

// debugPanes are the panes around the source while a program is debugged.
type debugPanes struct {
	banner     *fyne.Container
	bannerText look.Hint
	stopNotes  []string
	// notices are what has gone wrong in this run since the last stop.
	notices               []string
	kernelBar             *kernelBar
	lanes                 *lanesPane
	printed               *lines.View
	buildLog              *lines.Fields
	stack, threads, calls *lines.View
	breakpointList        *lines.View
	variables, watched    *variableTree
	newWatch              *keyedEntry
	objects               *objectPane
	memory                *memoryPane
	// The three groups of tabs, and for the tabs that are filled only while in front, what fills them.
	left, below, right *container.AppTabs
	lower              *container.Split
	fillers            map[*container.TabItem]func()
}

func (d *debugging) makePanes() {
	d.bannerText = look.NewHint("", true)
	d.banner = look.On(look.Notice, d.bannerText.RichText)
	d.stack, d.threads, d.calls, d.buildLog = lines.NewView(), lines.NewView(), lines.NewView(), lines.NewFields()
	d.stack.OnSelected = func(row int) {
		if d.state == stopped {
			level := d.frames[row].Level
			d.reselect(func(debugger *app.Debugger) error { return debugger.SelectFrame(level) }, func() { look.Focus(d.stack) })
		}
	}
	d.buildLog.Empty = "The log of a failed build appears here."
	d.makeBreakpointList()
	d.makeVariableTrees()
	d.objects, d.memory = newObjectPane(d), newMemoryPane(d)
	d.kernelBar, d.lanes, d.printed = newKernelBar(d), newLanesPane(d), lines.NewView()
	d.leavePanes()
}

// layOut returns the panes for under the documents, and those for beside them.
func (d *debugging) layOut() (below, right fyne.CanvasObject) {
	w := d.window
	d.fillers = map[*container.TabItem]func(){}
	tab := func(title string, content fyne.CanvasObject, fill func()) *container.TabItem {
		item := container.NewTabItem(title, content)
		d.fillers[item] = fill
		return item
	}
	values := above("watches", 0.64, d.variables.view, container.NewBorder(look.PaneTitle("WATCHES"), d.newWatch, nil, nil, d.watched.view))
	d.left = container.NewAppTabs(tab("Stack", d.stack, nil), tab("Threads", d.threads, d.listThreads), tab("Breakpoints", d.breakpointList, nil))
	d.below = container.NewAppTabs(tab("Output", w.output.view, nil), tab("Calls", d.calls, d.listCalls), tab("Memory", d.memory.content, d.memory.reload), tab("Build log", d.buildLog.View, nil),
		tab("printf", d.printed, d.listPrinted))
	d.right = container.NewAppTabs(tab("Variables", values, d.fillValues), tab("Work-items", d.lanes.content, d.lanes.reload), tab("Objects", d.objects.content, d.objects.reload),
		tab("Details", w.details.content, nil))
	for _, tabs := range []*container.AppTabs{d.left, d.below, d.right} {
		tabs.OnSelected = d.fill
		tabs.Items[0].Content.Show()
	}
	if d.state == idle {
		d.bringUp(d.left, d.breakpointList)
	}
	d.lower = beside("stack", 0.46, d.left, d.below)
	return d.lower, d.right
}

// heighten gives a document the room of the lower panes for as long as it is in front.
func (d *debugging) heighten(doc *document, shown func()) *document {
	set := func(high bool) {
		look.Show(d.lower, !high)
		d.window.middle.Refresh()
	}
	doc.hidden, doc.shown = func() { set(false) }, func() {
		d.window.arrange(true)
		set(true)
		shown()
	}
	return doc
}

// bringUp leaves alone the tabs of a layout that is gone, which would move the panes that they share with the other.
func (d *debugging) bringUp(tabs *container.AppTabs, content fyne.CanvasObject) {
	if d.window.debugLayout {
		tabs.SelectIndex(slices.IndexFunc(tabs.Items, func(item *container.TabItem) bool { return item.Content == content }))
	}
}

func (d *debugging) showDetails() { d.bringUp(d.right, d.window.details.content) }

func (d *debugging) fill(tab *container.TabItem) {
	if fill := d.fillers[tab]; fill != nil && d.state == stopped {
		fill()
	}
}

func (d *debugging) fillValues() {
	d.variables.reload()
	d.watched.reload()
}

// leavePanes keeps the last stop in sight during a step, which spares it a flicker.
func (d *debugging) leavePanes() {
	if d.state == running && d.moving.Way != host.Continue {
		return
	}
	d.banner.Hide()
	for _, view := range []*lines.View{d.stack, d.threads, d.calls, d.objects.list, d.memory.view, d.printed} {
		view.Empty = notStopped
		view.SetRows(nil)
	}
	d.objects.details.Set(nil)
	if d.lanes.clear(notStopped); d.viewer != nil {
		d.viewer.clear(notStopped)
	}
	if d.state == idle {
		d.kernelBar.content.Hide()
		if d.window.middle != nil {
			d.window.middle.Refresh()
		}
	}
	d.fillValues()
}

func (d *debugging) showBanner(notes []string) {
	text := strings.Join(notes, "\n")
	if len([]rune(text)) > maxBannerText {
		text = fmt.Sprintf("%.*s…", maxBannerText, text)
	}
	d.bannerText.Set(text)
	look.Show(d.banner, text != "")
	d.window.middle.Refresh()
}

func (d *debugging) showStop(stop app.Stop) {
	if stop.Verdict != nil && stop.Verdict.Word == session.Differs {
		stop.Notes = append(stop.Notes, "Verdict against the device: "+stop.Verdict.String()+".")
	}
	d.showBanner(append(d.notices, stop.Notes...))
	d.notices = nil
	if d.stopNotes = stop.Notes; stop.FailedBuild != nil {
		d.buildLog.Set(d.window.buildFields(string(d.window.run.Dir())+"/failed build", *stop.FailedBuild))
		d.bringUp(d.below, d.buildLog.View)
	}
	if d.stack.Len() == 0 {
		d.bringUp(d.left, d.stack)
	}
	d.variables.nextStop()
	d.watched.nextStop()
}

func frameRow(label string, frame session.Frame) lines.Row {
	name, colour := frame.Function, fyne.ThemeColorName("")
	if frame.Inlined {
		name += " (inlined)"
	}
	if !host.IsUsers(frame) {
		colour = look.Muted
	}
	// The place comes first, since a template's name can be of any length.
	row := lines.Columns{{Width: len(label)}, {Width: max(20, len(frame.Position()))}, {}}.Row(label, frame.Position(), name)
	row.Spans[0].Colour, row.Spans[1].Colour, row.Spans[2].Colour = look.Muted, colour, colour
	row.Copy = label + " " + frame.String() + "\n"
	return row
}

func (d *debugging) fillPanes() {
	var rows []lines.Row
	for _, frame := range d.frames {
		rows = append(rows, frameRow(fmt.Sprintf("#%-2d", frame.Level), frame))
	}
	d.stack.SetRows(rows)
	d.stack.Select(slices.Index(d.frames, d.thread.Frame))
	for _, tabs := range []*container.AppTabs{d.left, d.below, d.right} {
		d.fill(tabs.Selected())
	}
	if d.viewer != nil && d.window.documents.isInSight(d.viewer.doc) {
		d.viewer.reload()
	}
}

// whileStopped asks the debugger, and shows the answer unless the program has gone on. An error goes into the view.
func (d *debugging) whileStopped(view *lines.View, work func(*app.Debugger) (show func(), err error)) {
	d.ask(func(debugger *app.Debugger) func() {
		show, err := work(debugger)
		return func() {
			if d.state == stopped && err != nil {
				view.Empty = err.Error()
				view.SetRows(nil)
			} else if d.state == stopped {
				show()
			}
		}
	})
}

func (d *debugging) listThreads() {
	d.whileStopped(d.threads, func(debugger *app.Debugger) (func(), error) {
		threads, err := debugger.Threads()
		return func() {
			var rows []lines.Row
			for _, thread := range threads {
				thread.Frame.Function += fmt.Sprintf(", in %s (id %d)", thread.Name, thread.ID)
				rows = append(rows, frameRow(fmt.Sprintf("%-2d", thread.Number), thread.Frame))
			}
			d.threads.SetRows(rows)
			d.threads.Select(slices.IndexFunc(threads, func(thread host.Thread) bool { return thread.ID == d.thread.ID }))
			d.threads.OnSelected = func(row int) {
				d.reselect(func(debugger *app.Debugger) error { return debugger.SelectThread(threads[row].Number) }, func() { look.Focus(d.threads) })
			}
		}, err
	})
}

func (d *debugging) listCalls() {
	d.whileStopped(d.calls, func(debugger *app.Debugger) (func(), error) {
		calls, err := debugger.LastCalls(callsShown)
		return func() {
			var rows []lines.Row
			for _, call := range calls {
				rows = append(rows, lines.TextRow(call, ""))
			}
			for _, note := range d.stopNotes {
				rows = append(rows, lines.TextRow(note, theme.ColorNameWarning))
			}
			d.calls.Empty = "No OpenCL calls so far."
			d.calls.SetRows(rows)
			d.calls.ScrollToEnd()
		}, err
	})
}
