package timeline

import (
	"fmt"
	"image"
	"image/color"

	"fyne.io/fyne/v2/theme"
	"github.com/dustin/go-humanize"

	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/ui/look"
)

// overlays paints what lies over the events: gaps, ranges, the selection with its links, and the tooltip.
func (p *painter) overlays() {
	p.clip = p.plot
	for _, gap := range p.trace.Gaps() {
		if area := p.band(gap); gap.Duration() > 0 {
			p.hatch(area, p.muted, 60)
			p.text(image.Rect(max(area.Min.X, p.plot.Min.X)+p.px(6), area.Max.Y-p.px(22), area.Max.X, area.Max.Y), "not recording", regular, p.muted)
		}
	}
	for _, kept := range p.kept {
		p.measurement(kept, look.Colour(theme.ColorNameWarning))
	}
	if p.measured.Duration() > 0 {
		p.measurement(p.measured, p.primary)
	}
	p.clip = p.plot
	if area, ok := p.areaOf(p.hover.event); ok && p.hover.count == 1 {
		p.outline(area, 1, p.ink)
	}
	p.selectionAndLinks()
	p.scrollBar()
	p.clip = p.image.Rect
	p.tooltip()
}

func (p *painter) band(span trace.Span) image.Rectangle {
	return image.Rect(int(p.x(span.Start)), p.plot.Min.Y, int(p.x(span.End))+1, p.plot.Max.Y)
}

func (p *painter) measurement(span trace.Span, c color.RGBA) {
	p.clip = image.Rect(p.plot.Min.X, 0, p.plot.Max.X, p.plot.Max.Y)
	area := p.band(span)
	p.tint(area, c, 22)
	p.fill(image.Rect(area.Min.X, 0, area.Min.X+1, area.Max.Y), c)
	p.fill(image.Rect(area.Max.X-1, 0, area.Max.X, area.Max.Y), c)
	if visible := area.Intersect(p.plot); !visible.Empty() {
		text := units.Duration(span.Duration())
		half := p.measure(text, bold)/2 + p.px(6)
		middle := max(p.plot.Min.X+half, min((visible.Min.X+visible.Max.X)/2, p.plot.Max.X-half))
		badge := image.Rect(middle-half, p.px(3), middle+half, p.plot.Min.Y-p.px(3))
		p.fill(image.Rect(area.Min.X, p.plot.Min.Y-p.px(2), area.Max.X, p.plot.Min.Y), c)
		p.fill(badge, c)
		p.text(image.Rect(badge.Min.X+p.px(6), badge.Min.Y, badge.Max.X, badge.Max.Y), text, bold, p.background)
	}
}

func (p *painter) areaOf(e trace.Event) (image.Rectangle, bool) {
	if e.Kind == 0 {
		return image.Rectangle{}, false
	}
	at, found := p.layout.locate(p.trace, e)
	return p.box(p.trace.SpanOf(e), at.top, at.height), found
}

func (p *painter) selectionAndLinks() {
	selected, ok := p.areaOf(p.selection)
	if !ok {
		return
	}
	for _, e := range p.before {
		if area, ok := p.areaOf(e); ok {
			p.link(area, selected, e.Kind == trace.CommandEvent, p.selection.Kind == trace.CallEvent)
			p.outline(area.Inset(-1), 1, p.ink)
		}
	}
	for _, e := range p.after {
		if area, ok := p.areaOf(e); ok {
			p.link(selected, area, p.selection.Kind == trace.CommandEvent, false)
			p.outline(area.Inset(-1), 1, p.ink)
		}
	}
	p.outline(selected.Inset(-p.px(2)), p.px(2), p.ink)
}

// link joins two events. A command leads on from its end, and a waiting call is reached at its end.
func (p *painter) link(from, to image.Rectangle, fromEnd, toEnd bool) {
	a, b := point{float64(from.Min.X), float64(from.Max.Y)}, point{float64(to.Min.X), float64(to.Min.Y - p.px(2))}
	if fromEnd {
		a.x = float64(from.Max.X)
	}
	if toEnd {
		b.x = float64(to.Max.X)
	}
	if from.Min.Y > to.Min.Y {
		a.y, b.y = float64(from.Min.Y), float64(to.Max.Y+p.px(2))
	} else if from.Min.Y == to.Min.Y {
		a.y = b.y
	}
	p.arrow(a, b, p.ink)
}

func (p *painter) scrollBar() {
	if last := p.lastScroll(); last > 0 {
		height := float64(p.plot.Dy())
		thumb := max(24*p.scale, height*(p.layout.height-last)/p.layout.height)
		top := p.plot.Min.Y + int((height-thumb)*p.scroll/last)
		p.tint(image.Rect(p.plot.Max.X-p.px(barWidth-2), top, p.plot.Max.X-p.px(2), top+int(thumb)), p.muted, 150)
	}
}

func (p *painter) tooltipLines() []string {
	h := p.hover
	span, name := p.trace.SpanOf(h.event), p.trace.NameOf(h.event)
	switch {
	case h.curve != nil:
		near := trace.Span{Start: p.timeAt(p.pointer.X - 0.5), End: p.timeAt(p.pointer.X + 0.5)}
		return []string{units.Bytes(uint64(h.curve.Highest(near))), "in buffers, images and shared allocations"}
	case h.count > 1:
		return []string{humanize.Comma(int64(h.count)) + " events", fmt.Sprintf("Longest: %s, %s", name, units.Duration(span.Duration()))}
	case h.event.Kind == trace.CommandEvent && p.trace.Command(trace.CommandID(h.event.Index)).State != trace.Timed:
		return []string{name, "No usable times; select it to see why"}
	}
	return []string{name, fmt.Sprintf("%s, from %s", units.Duration(span.Duration()), units.Time(span.Start))}
}

func (p *painter) tooltip() {
	if p.hover == (hit{}) || p.drag != dragNothing {
		return
	}
	lines, lineHeight, padding := p.tooltipLines(), p.px(17), p.px(6)
	size := image.Pt(max(p.measure(lines[0], bold), p.measure(lines[1], regular))+2*padding, 2*lineHeight+padding)
	corner := image.Pt(p.px(float64(p.pointer.X)+12), p.px(float64(p.pointer.Y)+18))
	corner.X = max(0, min(corner.X, p.image.Rect.Dx()-size.X-2))
	if corner.Y+size.Y > p.image.Rect.Dy() {
		corner.Y -= size.Y + p.px(30)
	}
	area := image.Rectangle{corner, corner.Add(size)}
	p.fill(area, look.Colour(theme.ColorNameMenuBackground))
	p.outline(area, 1, look.Colour(theme.ColorNameInputBorder))
	line := image.Rect(area.Min.X+padding, area.Min.Y+padding/2, area.Max.X, area.Min.Y+padding/2+lineHeight)
	p.text(line, lines[0], bold, p.ink)
	p.text(line.Add(image.Pt(0, lineHeight)), lines[1], regular, p.muted)
}
