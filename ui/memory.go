package ui

import (
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/ui/lines"
	"clscope/ui/look"
)

const (
	memoryShown    = 64 << 10
	memoryRowBytes = 16
)

var memoryFormats = []struct {
	name        string
	size, width int
	letter      byte
}{{"bytes", 1, 2, 'x'}, {"int", 4, 11, 'd'}, {"uint", 4, 10, 'u'}, {"long", 8, 20, 'd'}, {"float", 4, 13, 'f'}, {"double", 8, 23, 'f'}, {"pointer", 8, 16, 'x'}}

// memoryPane shows the host's memory from an address on.
type memoryPane struct {
	debug   *debugging
	content fyne.CanvasObject
	start   *keyedEntry
	format  *widget.Select
	view    *lines.View
	address uint64
	data    []byte
}

func newMemoryPane(d *debugging) *memoryPane {
	p := &memoryPane{debug: d, start: newEntry("A pointer, an array or &x"), view: lines.NewView()}
	var names []string
	for _, format := range memoryFormats {
		names = append(names, format.name)
	}
	p.format = widget.NewSelect(names, func(string) { p.view.Refresh() })
	p.format.PlaceHolder, p.format.Selected = "double", names[0]
	p.start.OnSubmitted = p.show
	p.content = container.NewBorder(withButtons(p.start, p.format), nil, nil, nil, p.view)
	return p
}

func (p *memoryPane) show(expression string) {
	p.start.SetText(expression)
	p.view.ScrollToTop()
	p.debug.bringUp(p.debug.below, p.content)
	p.reload()
}

func (p *memoryPane) reload() {
	expression := strings.TrimSpace(p.start.Text)
	p.debug.whileStopped(p.view, func(debugger *app.Debugger) (func(), error) {
		address, data, err := debugger.Memory(expression, memoryShown)
		if len(data) > 0 || expression == "" {
			err = nil // it is shown as far as it goes
		}
		return func() {
			p.address, p.data, p.view.Load, p.view.Empty = address, data, p.rows, "Type where to look."
			p.view.SetLen((len(data) + memoryRowBytes - 1) / memoryRowBytes)
		}, err
	})
}

func (p *memoryPane) rows(first, count int) (rows []lines.Row) {
	format := memoryFormats[p.format.SelectedIndex()]
	for offset := first * memoryRowBytes; offset < (first+count)*memoryRowBytes; offset += memoryRowBytes {
		data := p.data[offset:min(len(p.data), offset+memoryRowBytes)]
		var cells []string
		for cell := range slices.Chunk(data[:len(data)-len(data)%format.size], format.size) {
			cells = append(cells, fmt.Sprintf("%*s", format.width, strings.TrimPrefix(app.MemoryCell(cell, format.letter), "0x")))
		}
		characters := []byte(nil)
		for _, c := range data {
			if c < ' ' || c > '~' {
				c = '.'
			}
			characters = append(characters, c)
		}
		text := strings.Join(cells, " ")
		row := lines.Columns{{Width: 12}, {Width: len(text)}, {}}.Row(fmt.Sprintf("%x", p.address+uint64(offset)), text, string(characters))
		row.Spans[0].Colour, row.Spans[2].Colour = look.Muted, look.Muted
		rows = append(rows, row)
	}
	return rows
}
