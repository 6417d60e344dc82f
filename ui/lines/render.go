package lines

import (
	"cmp"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/theme"

	"clscope/ui/look"
)

// renderer draws with pooled objects, so its cost follows the rows in sight.
type renderer struct {
	view       *View
	objects    []fyne.CanvasObject
	texts      pool[canvas.Text]
	rectangles pool[canvas.Rectangle]
}

type pool[T any] struct {
	items []*T
	used  int
}

func (p *pool[T]) next() *T {
	if p.used == len(p.items) {
		p.items = append(p.items, new(T))
	}
	p.used++
	return p.items[p.used-1]
}

// CreateRenderer implements fyne.Widget.
func (v *View) CreateRenderer() fyne.WidgetRenderer { return &renderer{view: v} }

func (r *renderer) Destroy()                     {}
func (r *renderer) MinSize() fyne.Size           { return fyne.NewSize(60, 2*rowHeight) }
func (r *renderer) Objects() []fyne.CanvasObject { return r.objects }
func (r *renderer) Layout(fyne.Size)             { r.Refresh() }

func (r *renderer) Refresh() {
	v := r.view
	size := v.Size()
	r.objects, r.texts.used, r.rectangles.used = r.objects[:0], 0, 0
	v.top, v.widest = min(v.top, v.lastTop()), 0
	if v.Header != nil {
		r.rectangle(look.Panel, 0, 0, size.Width, v.headerHeight())
		r.spans(v.Header, 2)
	}
	if v.length == 0 {
		r.spans([]Span{{Text: v.Empty, Column: v.left, Colour: theme.ColorNamePlaceHolder}}, v.headerHeight()+4)
	} else {
		r.rows()
	}
	if bar := v.verticalBar(); bar.last > 0 {
		r.thumb(size.Width-barWidth+2, v.headerHeight()+bar.offset(), barWidth-4, bar.thumb())
	}
	if bar := v.horizontalBar(); bar.last > 0 {
		r.thumb(bar.offset(), size.Height-barWidth/2, bar.thumb(), barWidth/2)
	}
	if v.focused {
		r.rectangle(theme.ColorNamePrimary, 0, 0, 2, size.Height)
	}
	r.tip()
	canvas.Refresh(v)
}

func (r *renderer) rows() {
	v := r.view
	for i, row := range v.Load(v.top, min(v.page(), v.length-v.top)) {
		index, y := v.top+i, v.headerHeight()+float32(i)*rowHeight
		switch {
		case row.Background != "":
			r.rectangle(row.Background, 0, y, v.Size().Width, rowHeight)
		case index >= min(v.cursor, v.anchor) && index <= max(v.cursor, v.anchor):
			r.rectangle(theme.ColorNameSelection, 0, y, v.Size().Width, rowHeight)
		case v.Striped && index%2 == 1:
			r.rectangle(look.Stripe, 0, y, v.Size().Width, rowHeight)
		}
		r.spans(row.Spans, y)
	}
}

func (r *renderer) rectangle(colour fyne.ThemeColorName, x, y, width, height float32) *canvas.Rectangle {
	rectangle := r.rectangles.next()
	rectangle.FillColor, rectangle.CornerRadius = theme.Color(colour), 0
	rectangle.Move(fyne.NewPos(x, y))
	rectangle.Resize(fyne.NewSize(width, height))
	r.objects = append(r.objects, rectangle)
	return rectangle
}

func (r *renderer) thumb(x, y, width, height float32) {
	r.rectangle(theme.ColorNameInputBorder, x, y, width, height).CornerRadius = 2
}

// spans draws the part of each span that lies in sight.
func (r *renderer) spans(spans []Span, y float32) {
	v := r.view
	for _, span := range spans {
		characters := []rune(span.Text)
		room := cmp.Or(span.Room, len(characters))
		v.widest = max(v.widest, span.Column+room)
		from, to := max(0, v.left-span.Column), min(room, v.left+v.columns-span.Column)
		if from >= to {
			continue
		}
		if span.Fill != nil {
			r.rectangle(look.Panel, margin+float32(span.Column+from-v.left)*charWidth(), y+1, cmp.Or(span.Bar, float32(to-from))*charWidth(), rowHeight-2).FillColor = span.Fill
		}
		// A heading may have more characters than its room, or fewer, so it loses only what cannot fit.
		if keep := min(len(characters), to-from); span.Room == 0 {
			if characters = characters[from:to]; to < room {
				characters[len(characters)-1] = '…'
			}
		} else if to-from < room && from > 0 {
			characters = characters[len(characters)-keep:]
		} else if to-from < room {
			characters = characters[:keep]
		}
		text := r.texts.next()
		text.Text, text.TextSize = string(characters), look.MonoSize
		text.Color = theme.Color(cmp.Or(span.Colour, theme.ColorNameForeground))
		text.TextStyle, text.Alignment = fyne.TextStyle{Monospace: !span.Heading, Bold: span.Heading}, fyne.TextAlignLeading
		if span.Right {
			text.Alignment = fyne.TextAlignTrailing
		}
		// Text between pixels is blurred.
		text.Move(fyne.NewPos(margin+float32(math.Round(float64(float32(span.Column+from-v.left)*charWidth()))), y))
		text.Resize(fyne.NewSize(float32(to-from)*charWidth(), rowHeight))
		r.objects = append(r.objects, text)
	}
}

// bar is the geometry of a scroll bar, in float64 so that every one of a billion rows has its place.
type bar struct {
	length            float32
	value, last, page int
}

func (v *View) verticalBar() bar {
	return bar{v.Size().Height - v.headerHeight(), v.top, v.lastTop(), v.page()}
}

func (v *View) horizontalBar() bar {
	return bar{v.Size().Width - barWidth, v.left, v.lastLeft(), v.columns}
}

func (b bar) thumb() float32 {
	const shortest = 24
	return max(shortest, b.length*float32(b.page)/float32(b.last+b.page))
}

func (b bar) offset() float32 {
	return (b.length - b.thumb()) * float32(float64(b.value)/float64(b.last))
}

// valueAt returns the value that puts the middle of the thumb at a position.
func (b bar) valueAt(position float32) int {
	return int(math.Round(float64(position-b.thumb()/2) / float64(max(1, b.length-b.thumb())) * float64(b.last)))
}
