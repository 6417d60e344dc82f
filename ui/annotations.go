package ui

import (
	"fmt"
	"image/color"
	"strings"

	"fyne.io/fyne/v2/theme"
	"github.com/dustin/go-humanize"

	"clscope/profiler/summary"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// heatWidth is the room for the heat bar, in characters.
const heatWidth = 9

// annotations are what a check says of a source's lines.
type annotations struct {
	faults  map[int]string
	costs   map[int]session.Counts
	hottest uint64
}

func (s *sourceView) annotate(notes *annotations) {
	s.notes = notes
	s.view.OnHover = func(row, column int) {
		if counts, known := notes.costs[row+1]; known && column < s.textColumn() {
			s.view.SetTip(summary.CountsText(counts))
		} else {
			s.view.SetTip("")
		}
	}
	s.view.Refresh()
}

// width returns the room before the line numbers.
func (a *annotations) width() int {
	if a == nil {
		return 0
	}
	return heatWidth + 3
}

// draw puts the number of executions on a bar that stands for the line's share of the work.
func (a *annotations) draw(row *lines.Row, line, end int) {
	if counts, known := a.costs[line]; known {
		value, unit := humanize.ComputeSI(float64(counts.Executions))
		span := lines.Span{Text: fmt.Sprintf("%-*s", heatWidth, fmt.Sprintf("%.3g%s×", value, unit)), Colour: look.Muted}
		if share := float32(counts.Heat()) / float32(max(a.hottest, 1)); share > 0 {
			span.Fill, span.Bar, span.Colour = color.NRGBA{0xf0, uint8(0xb0 - 0x70*share), 0x20, 0x90}, max(0.2, share*heatWidth), ""
		}
		row.Spans = append(row.Spans, span)
	}
	if kind := a.faults[line]; kind != "" {
		row.Spans = append(row.Spans, lines.Span{Text: "■", Column: heatWidth + 1, Colour: theme.ColorNameError},
			lines.Span{Text: "◄ " + strings.ReplaceAll(kind, "-", " "), Column: end + 2, Colour: theme.ColorNameError})
	}
}
