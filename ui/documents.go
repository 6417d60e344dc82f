package ui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"clscope/profiler/trace"
)

// document is the content of a tab. Its functions may be nil.
type document struct {
	title   string
	icon    fyne.Resource
	content fyne.CanvasObject

	shown, hidden, closed         func()
	save, build                   func()
	find, findRows                func()
	reveal                        func(trace.Event)
	toggleBreakpoint, runToCursor func()
	runBackToCursor               func()
	// beforeClosing asks the user, and calls proceed if the tab may go.
	beforeClosing func(proceed func())

	// session is set for the tab of one.
	session *sessionView

	key  string
	tab  *container.TabItem
	side int
}

// documents is the middle of the window: tabs, on one side or on two.
type documents struct {
	content *fyne.Container
	sides   [2]*container.DocTabs
	open    []*document
	active  *document
	// onEmpty is called when the user has closed the last tab.
	onEmpty func()
}

func newDocuments(onEmpty func()) *documents {
	d := &documents{onEmpty: onEmpty}
	for i := range d.sides {
		tabs := container.NewDocTabs()
		tabs.OnSelected = func(tab *container.TabItem) { d.activate(d.withTab(tab)) }
		tabs.CloseIntercept = func(tab *container.TabItem) { d.askToClose(d.withTab(tab)) }
		d.sides[i] = tabs
	}
	d.content = container.NewStack(d.sides[0])
	return d
}

func (d *documents) first(matches func(*document) bool) *document {
	if i := slices.IndexFunc(d.open, matches); i >= 0 {
		return d.open[i]
	}
	return nil
}

func (d *documents) withTab(tab *container.TabItem) *document {
	return d.first(func(doc *document) bool { return doc.tab == tab })
}

func (d *documents) withKey(key string) *document {
	return d.first(func(doc *document) bool { return doc.key == key })
}

// show brings a document to the front, making it if it is not open. With opposite set, it goes opposite the
// active one. If create returns nil, nothing opens.
func (d *documents) show(key string, opposite bool, create func() *document) {
	doc, previous, side := d.withKey(key), d.active, 0
	if previous != nil {
		side = previous.side
	}
	if doc == nil {
		if doc = create(); doc == nil {
			return
		}
		doc.key, doc.side, doc.tab = key, side, container.NewTabItemWithIcon(doc.title, doc.icon, doc.content)
		d.open = append(d.open, doc)
		d.sides[side].Append(doc.tab)
	}
	if opposite && doc.side == side {
		d.move(doc)
		if previous != nil {
			d.sides[previous.side].Select(previous.tab)
		}
	}
	d.sides[doc.side].Select(doc.tab)
	d.activate(doc)
}

func (d *documents) activate(doc *document) {
	if doc != nil && doc != d.active {
		d.send(func(previous *document) func() { return previous.hidden })
		if d.active = doc; doc.shown != nil {
			doc.shown()
		}
	}
}

func (d *documents) isInSight(doc *document) bool { return d.sides[doc.side].Selected() == doc.tab }

// send runs one of the active document's actions, if it has that.
func (d *documents) send(action func(*document) func()) {
	if d.active != nil && action(d.active) != nil {
		action(d.active)()
	}
}

func (d *documents) cycle(direction int) {
	if n := len(d.open); n > 0 {
		d.show(d.open[(slices.Index(d.open, d.active)+direction+n)%n].key, false, nil)
	}
}

func (d *documents) moveActive() {
	if d.active != nil {
		d.show(d.active.key, true, nil)
	}
}

func (d *documents) move(doc *document) {
	if len(d.open) == 1 {
		return
	}
	d.removeTab(doc)
	doc.side = 1 - doc.side
	d.sides[doc.side].Append(doc.tab)
	d.arrange()
}

// removeTab keeps another tab in front. Fyne moves the selection twice if that is the last one.
func (d *documents) removeTab(doc *document) {
	tabs, active := d.sides[doc.side], d.active
	front := tabs.Selected()
	if tabs.Remove(doc.tab); front != doc.tab {
		tabs.Select(front)
		d.activate(active)
	}
}

// arrange splits the area while both sides have tabs.
func (d *documents) arrange() {
	if len(d.sides[0].Items) == 0 {
		d.sides[0], d.sides[1] = d.sides[1], d.sides[0]
		for _, doc := range d.open {
			doc.side = 0
		}
	}
	if _, split := d.content.Objects[0].(*container.Split); len(d.sides[1].Items) == 0 {
		d.content.Objects[0] = d.sides[0]
	} else if !split {
		d.content.Objects[0] = container.NewHSplit(d.sides[0], d.sides[1])
	}
	d.content.Refresh()
}

func (d *documents) closeActive() { d.askToClose(d.active) }

func (d *documents) askToClose(doc *document) {
	proceed := func() {
		if d.close(doc.key); len(d.open) == 0 {
			d.onEmpty()
		}
	}
	if doc != nil && doc.beforeClosing != nil {
		doc.beforeClosing(proceed)
	} else if doc != nil {
		proceed()
	}
}

// beforeClosingAll asks for each document in turn, and calls proceed if all may go.
func (d *documents) beforeClosingAll(proceed func()) {
	for _, doc := range d.open {
		if next := proceed; doc.beforeClosing != nil {
			proceed = func() { doc.beforeClosing(next) }
		}
	}
	proceed()
}

// close closes a document without asking, and reports whether it was open.
func (d *documents) close(key string) bool {
	doc := d.withKey(key)
	if doc == nil {
		return false
	}
	d.open = slices.DeleteFunc(d.open, func(other *document) bool { return other == doc })
	if d.active == doc {
		d.send(func(*document) func() { return doc.hidden })
		d.active = nil
	}
	if doc.closed != nil {
		doc.closed()
	}
	d.removeTab(doc)
	d.arrange()
	if d.active == nil {
		d.activate(d.withTab(d.sides[0].Selected()))
	}
	return true
}
