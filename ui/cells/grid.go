package cells

import (
	"strings"
	"unicode/utf8"

	"fyne.io/fyne/v2"

	"clscope/ui/lines"
	"clscope/ui/look"
)

const (
	gap = 2
	// A row is copied whole up to this many cells.
	widestCopied = 1024
)

// grid writes only the cells that are in sight, since a row can have millions.
type grid struct {
	*lines.View
	owner *View
	// cellWidth grows with the widest text that has been seen.
	cellWidth int
}

func newGrid(v *View) *grid {
	g := &grid{View: lines.NewView(), owner: v}
	g.Load = g.rows
	g.OnAimed = func(row, column int) { v.userChooses(g.cellAt(row, column)) }
	g.OnPressed = func(row, column int) bool {
		if cell := g.cellAt(row, column); v.data.has(cell) {
			v.userChooses(cell)
			v.OnClicked(cell)
		}
		return true
	}
	g.OnSelected = func(row int) {
		v.userChooses(v.data.First + min(row*v.data.Width+max(0, v.chosen-v.data.First)%v.data.Width, v.data.Len-1))
	}
	g.OnAcross = func(by int) { v.userChooses(max(v.data.First, v.chosen+by)) }
	g.OnActivated = func(int) {
		if v.Chosen() >= 0 {
			v.OnActivated(v.chosen)
		}
	}
	g.Menu = func(int) []*fyne.MenuItem {
		if v.Menu == nil {
			return nil
		}
		return v.Menu()
	}
	return g
}

func (g *grid) labelWidth() int {
	d := &g.owner.data
	return len(d.Label(d.First+(d.rows()-1)*d.Width)) + 1
}

func (g *grid) cellAt(row, column int) int {
	d := &g.owner.data
	if x := (column - g.labelWidth()) / (g.cellWidth + gap); column >= g.labelWidth() && x < d.Width {
		return d.First + row*d.Width + x
	}
	return -1
}

func (g *grid) reveal() {
	v := g.owner
	if !v.data.has(v.chosen) {
		g.Select(-1)
		return
	}
	g.Select((v.chosen - v.data.First) / v.data.Width)
	// What comes into sight may widen the cells.
	for width := -1; width != g.cellWidth; {
		width = g.cellWidth
		g.ShowColumns(g.labelWidth()+(v.chosen-v.data.First)%v.data.Width*(width+gap), width+gap, g.labelWidth())
	}
}

func (g *grid) rows(first, count int) (rows []lines.Row) {
	for width := -1; width != g.cellWidth; {
		width, rows = g.cellWidth, rows[:0]
		for row := first; row < first+count; row++ {
			rows = append(rows, g.row(row))
		}
	}
	return rows
}

// row keeps its label in sight.
func (g *grid) row(index int) (row lines.Row) {
	d, pitch, indent := &g.owner.data, g.cellWidth+gap, g.labelWidth()
	start := d.First + index*d.Width
	length := min(d.Width, d.First+d.Len-start)
	left, columns := g.InSight()
	row.Spans = []lines.Span{{Text: d.Label(start), Column: left, Colour: look.Muted}, {Text: " ", Column: indent + length*pitch}}
	for x := (left + pitch - 1) / pitch; x < min(length, (left+columns)/pitch+1); x++ {
		text, colour := d.Text(start + x)
		size := utf8.RuneCountInString(text)
		g.cellWidth = max(g.cellWidth, size)
		span := lines.Span{Text: strings.Repeat(" ", g.cellWidth-size+gap/2) + text + " ", Column: indent + x*pitch, Colour: colour}
		if start+x == g.owner.chosen {
			span.Fill = look.Colour(look.Current)
		}
		row.Spans = append(row.Spans, span)
	}
	if length <= widestCopied {
		texts := make([]string, length)
		for x := range texts {
			texts[x], _ = d.Text(start + x)
		}
		row.Copy = strings.Join(texts, "\t") + "\n"
	}
	return row
}
