// Package chart is a small bar chart, which follows the theme and answers the pointer.
package chart

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/ui/look"
)

const (
	textSize     = 11
	titleHeight  = 22
	labelsHeight = 18
	margin       = 8
	labelGap     = 14
)

// Bar is one bar. Its label goes under it where there is room, and its tip replaces the title under the pointer.
type Bar struct {
	Value      float64
	Label, Tip string
	Marked     bool
}

// Data is what a chart shows. Top is the value at the top of the scale, and TopLabel names it.
type Data struct {
	Title, TopLabel string
	Top             float64
	Bars            []Bar
}

// Chart is the widget.
type Chart struct {
	widget.BaseWidget
	OnTapped func(bar int)

	data    Data
	hovered int
}

// New returns an empty chart.
func New() *Chart {
	c := &Chart{hovered: -1}
	c.ExtendBaseWidget(c)
	return c
}

// Set changes what is shown.
func (c *Chart) Set(data Data) {
	c.data = data
	c.Refresh()
}

func textWidth(text string) float32 { return fyne.MeasureText(text, textSize, fyne.TextStyle{}).Width }

func (c *Chart) plot() (left, barWidth, height float32) {
	left = 2*margin + textWidth(c.data.TopLabel)
	return left, (c.Size().Width - left - margin) / float32(max(1, len(c.data.Bars))), max(0, c.Size().Height-titleHeight-labelsHeight)
}

func (c *Chart) barAt(x float32) int {
	if left, width, _ := c.plot(); x >= left && int((x-left)/width) < len(c.data.Bars) {
		return int((x - left) / width)
	}
	return -1
}

// Tapped implements fyne.Tappable.
func (c *Chart) Tapped(e *fyne.PointEvent) {
	if bar := c.barAt(e.Position.X); bar >= 0 && c.OnTapped != nil {
		c.OnTapped(bar)
	}
}

func (c *Chart) hover(bar int) {
	if bar != c.hovered {
		c.hovered = bar
		c.Refresh()
	}
}

// MouseIn implements desktop.Hoverable.
func (c *Chart) MouseIn(e *desktop.MouseEvent) { c.MouseMoved(e) }

// MouseMoved implements desktop.Hoverable.
func (c *Chart) MouseMoved(e *desktop.MouseEvent) { c.hover(c.barAt(e.Position.X)) }

// MouseOut implements desktop.Hoverable.
func (c *Chart) MouseOut() { c.hover(-1) }

// CreateRenderer implements fyne.Widget.
func (c *Chart) CreateRenderer() fyne.WidgetRenderer { return &renderer{chart: c} }

// renderer uses its objects again, since Fyne keeps a texture for each that it has drawn.
type renderer struct {
	chart      *Chart
	objects    []fyne.CanvasObject
	rectangles []*canvas.Rectangle
	texts      []*canvas.Text
	used       struct{ rectangles, texts int }
}

func (r *renderer) Destroy()                     {}
func (r *renderer) MinSize() fyne.Size           { return fyne.NewSize(120, titleHeight+labelsHeight+24) }
func (r *renderer) Objects() []fyne.CanvasObject { return r.objects }
func (r *renderer) Layout(fyne.Size)             { r.Refresh() }

func (r *renderer) fill(x, y, width, height float32, colour fyne.ThemeColorName) {
	if r.used.rectangles++; r.used.rectangles > len(r.rectangles) {
		r.rectangles = append(r.rectangles, new(canvas.Rectangle))
	}
	rectangle := r.rectangles[r.used.rectangles-1]
	rectangle.FillColor = theme.Color(colour)
	rectangle.Move(fyne.NewPos(x, y))
	rectangle.Resize(fyne.NewSize(width, height))
	r.objects = append(r.objects, rectangle)
}

func (r *renderer) write(x, y float32, text string, colour fyne.ThemeColorName) {
	if r.used.texts++; r.used.texts > len(r.texts) {
		r.texts = append(r.texts, &canvas.Text{TextSize: textSize})
	}
	label := r.texts[r.used.texts-1]
	label.Text, label.Color = text, theme.Color(colour)
	label.Move(fyne.NewPos(x, y))
	label.Resize(label.MinSize())
	label.Refresh()
	r.objects = append(r.objects, label)
}

func (r *renderer) Refresh() {
	c := r.chart
	r.objects, r.used.rectangles, r.used.texts = r.objects[:0], 0, 0
	defer canvas.Refresh(c)
	title := c.data.Title
	if c.hovered >= 0 && c.hovered < len(c.data.Bars) {
		title = c.data.Bars[c.hovered].Tip
	}
	if r.write(margin, 2, title, theme.ColorNameForeground); len(c.data.Bars) == 0 {
		return
	}
	left, width, height := c.plot()
	bottom, right, labelled := titleHeight+height, c.Size().Width-margin, float32(0)
	r.write(margin, titleHeight-6, c.data.TopLabel, look.Muted)
	r.fill(left, titleHeight, right-left, 1, theme.ColorNameSeparator)
	r.fill(left, bottom, right-left, 1, look.Muted)
	for i, bar := range c.data.Bars {
		x, colour := left+float32(i)*width, theme.ColorNamePrimary
		if bar.Marked {
			colour = theme.ColorNameWarning
		}
		if i == c.hovered || bar.Marked {
			r.fill(x, titleHeight, width, height, theme.ColorNameSelection)
		}
		if bar.Value > 0 {
			tall := max(2, height*float32(bar.Value/c.data.Top))
			r.fill(x, bottom-tall, width-min(1, width/8), tall, colour)
		}
		if end := x + textWidth(bar.Label); bar.Label != "" && x >= labelled && end <= c.Size().Width {
			r.fill(x, bottom, 1, 4, look.Muted)
			r.write(x, bottom+3, bar.Label, look.Muted)
			labelled = end + labelGap
		}
	}
}
