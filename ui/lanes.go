package ui

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/debugger/buffer"
	"clscope/debugger/expr"
	"clscope/debugger/kernel"
	"clscope/ui/cells"
	"clscope/ui/look"
)

// lanesPane shows one expression in every work-item of the group or the dispatch.
type lanesPane struct {
	debug       *debugging
	content     fyne.CanvasObject
	expression  *keyedEntry
	scope, kind *widget.Select
	cells       *cells.View
	caption     look.Hint
	lanes       *kernel.Lanes
	shading     buffer.Shading
	radix       byte
}

func newChoice(options []string, changed func()) *widget.Select {
	s := widget.NewSelect(options, nil)
	s.PlaceHolder, s.Selected, s.OnChanged = options[0], options[0], func(string) { changed() }
	for _, option := range options {
		if len(option) > len(s.PlaceHolder) {
			s.PlaceHolder = option // which sets the width
		}
	}
	return s
}

func newLanesPane(d *debugging) *lanesPane {
	p := &lanesPane{debug: d, expression: newEntry("An expression: sum, in[i], v.x"), cells: cells.New(), caption: look.NewHint("", true)}
	p.scope = newChoice([]string{"This group", "Whole dispatch"}, p.reload)
	p.kind = newChoice([]string{"Grid", "Heat map"}, func() {
		p.cells.SetKind(cells.Kind(p.kind.SelectedIndex()))
		p.display()
	})
	p.expression.OnSubmitted = func(string) {
		p.reload()
		p.cells.Focus()
	}
	choose := func(cell int) { d.selectWorkItem(p.lanes.ID(cell)) }
	p.cells.OnChosen, p.cells.OnClicked, p.cells.OnActivated = p.describe, choose, choose
	top := container.NewPadded(container.NewVBox(p.expression, container.NewHBox(p.scope, p.kind)))
	p.content = container.NewBorder(top, p.caption.RichText, nil, nil, p.cells.Content)
	return p
}

// show brings the pane up, and without an expression asks for one.
func (p *lanesPane) show(expression string) {
	if expression != "" {
		p.expression.SetText(expression)
	}
	if p.debug.right.Selected().Content == p.content {
		p.reload()
	}
	if p.debug.bringUp(p.debug.right, p.content); expression == "" {
		p.expression.focus()
	}
}

func (p *lanesPane) clear(why string) {
	p.lanes = nil
	p.cells.Clear("")
	p.caption.Set(why)
}

func (p *lanesPane) reload() {
	expression, radix := cutRadix(strings.TrimSpace(p.expression.Text))
	if all := p.scope.SelectedIndex() == 1; p.debug.state == stopped {
		p.debug.whileLong(func(debugger *app.Debugger) func() {
			lanes, err := debugger.Lanes(cmp.Or(expression, "get_global_id(0)"), all)
			if err != nil {
				return func() { p.clear(p.debug.window.app.Explain(err).Cause) }
			}
			shading := shadingOf(lanes)
			return func() {
				p.lanes, p.shading, p.radix = lanes, shading, radix
				p.display()
			}
		})
	}
}

func shadingOf(lanes *kernel.Lanes) buffer.Shading {
	s := buffer.Shading{Low: math.Inf(1), High: math.Inf(-1)}
	for i := range lanes.Count() {
		if x, known := lanes.Number(i); known && lanes.IsActive(i) && !buffer.NotFinite(x) {
			s.Low, s.High = min(s.Low, x), max(s.High, x)
		}
	}
	return s
}

func (p *lanesPane) display() {
	const gridRow = 4
	l := p.lanes
	if l == nil {
		return
	}
	// One dimension is folded into rows.
	width := int(l.Size[0])
	if l.Dimensions == 1 && p.kind.SelectedIndex() == int(cells.AsGrid) {
		width = min(width, gridRow)
	} else if l.Dimensions == 1 {
		width = min(width, 1<<int(math.Ceil(math.Log2(float64(width))/2)))
	}
	grey := look.Colour(theme.ColorNameInputBorder)
	p.cells.Set(cells.Data{
		Len: l.Count(), Width: width, Label: func(cell int) string { return kernel.ID(l.ID(cell), l.Dimensions) },
		Text: func(cell int) (string, fyne.ThemeColorName) {
			if x, _ := l.Number(cell); !l.IsActive(cell) {
				return l.Text(cell, p.radix), theme.ColorNameDisabled
			} else if buffer.NotFinite(x) {
				return l.Text(cell, p.radix), theme.ColorNameError
			}
			return l.Text(cell, p.radix), ""
		},
		Colour: func(cell int) color.RGBA {
			if x, known := l.Number(cell); known && l.IsActive(cell) {
				return p.shading.Heat(x)
			}
			return grey
		},
	})
	selected := l.Index(p.debug.kernelBar.dispatch.WorkItem.Global)
	p.cells.Choose(selected)
	p.describe(max(0, selected))
}

func (p *lanesPane) describe(cell int) {
	text := fmt.Sprintf("Work-item %s has %s.", kernel.ID(p.lanes.ID(cell), p.lanes.Dimensions), p.lanes.Text(cell, p.radix))
	if p.shading.Low <= p.shading.High {
		text += fmt.Sprintf(" From %s to %s", expr.FloatText(p.shading.Low, 4), expr.FloatText(p.shading.High, 4))
		text += map[bool]string{true: ", dark to light.", false: "."}[p.kind.SelectedIndex() == int(cells.AsPicture)]
	}
	p.caption.Set(text + " Grey ones are not at this line. Click one to select it.")
}
