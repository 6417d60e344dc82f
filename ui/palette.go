package ui

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"clscope/ui/lines"
	"clscope/ui/look"
)

const paletteHeight = 300

// command is something that the palette can do.
type command struct {
	label, keys string
	run         func()
}

func menuCommands(prefix string, items []*fyne.MenuItem) (all []command) {
	for _, item := range items {
		if label := prefix + ": " + strings.TrimSuffix(item.Label, "…"); item.ChildMenu != nil {
			all = append(all, menuCommands(label, item.ChildMenu.Items)...)
		} else if item.Action != nil && !item.Disabled {
			all = append(all, command{label, keysOf(item), item.Action})
		}
	}
	return all
}

// focusWithin prefers a pane's list or picture to the controls around it.
func focusWithin(pane fyne.CanvasObject) {
	var chosen fyne.Focusable
	area := float32(-1)
	for _, object := range inSight(pane) {
		if focusable, ok := object.(fyne.Focusable); ok && object.Size().Width*object.Size().Height > area {
			chosen, area = focusable, object.Size().Width*object.Size().Height
		}
	}
	look.Focus(chosen)
}

// commands lists all that a click could do now: Fyne's tabs take no keys, and Tab is slow to reach a far button.
func (w *Window) commands() (all []command) {
	if list, ok := w.main.Canvas().Focused().(interface{ ContextItems() []*fyne.MenuItem }); ok {
		all = menuCommands("Here", list.ContextItems())
	}
	var buttons []command
	for _, object := range inSight(w.main.Content()) {
		switch o := object.(type) {
		case *container.AppTabs:
			for _, tab := range o.Items {
				all = append(all, command{label: "Pane: " + tab.Text, run: func() {
					o.Select(tab)
					focusWithin(tab.Content)
				}})
			}
		case *widget.Button:
			if o.Text != "" && !o.Disabled() {
				buttons = append(buttons, command{label: "Button: " + o.Text, run: o.OnTapped})
			}
		}
	}
	for _, doc := range w.documents.open {
		all = append(all, command{label: "Tab: " + doc.tab.Text, run: func() {
			w.documents.show(doc.key, false, nil)
			focusWithin(doc.content)
		}})
	}
	for _, menu := range w.main.MainMenu().Items {
		all = append(all, menuCommands(menu.Label, menu.Items)...)
	}
	return slices.Concat(all, buttons, w.explorer.commands())
}

func (w *Window) showPalette() {
	all, focused := w.commands(), w.main.Canvas().Focused()
	var shown []command
	filter, list := newEntry("Type a few letters of a command, a pane, a session or a file"), lines.NewView()
	list.Empty = "Nothing has all those words."
	filter.OnChanged = func(text string) {
		shown = slices.DeleteFunc(slices.Clone(all), func(c command) bool {
			return slices.ContainsFunc(strings.Fields(strings.ToLower(text)), func(word string) bool { return !strings.Contains(strings.ToLower(c.label), word) })
		})
		var rows []lines.Row
		for _, c := range shown {
			row := lines.Columns{{Width: 56}, {Width: 15, Right: true}}.Row(c.label, c.keys)
			row.Spans[1].Colour = look.Muted
			rows = append(rows, row)
		}
		list.SetRows(rows)
		list.Select(min(0, len(rows)-1))
	}
	filter.OnChanged("")
	filter.list = list
	content := container.NewBorder(filter, nil, nil, nil, container.NewGridWrap(fyne.NewSize(dialogWidth, paletteHeight), list))
	w.ask("Commands", content, []*keyedEntry{filter}, choice{label: "Cancel"}, choice{label: "Go", try: func() bool { return list.Selected() >= 0 }, then: func() {
		look.Focus(focused)
		shown[list.Selected()].run()
	}})
	list.OnActivated = func(int) { filter.OnSubmitted("") }
}
