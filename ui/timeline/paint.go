package timeline

import (
	"image"
	"image/color"
	"math"
	"strings"

	"fyne.io/fyne/v2/theme"
	"github.com/dustin/go-humanize"

	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/ui/look"
)

// Events narrower than this, in Fyne's units, merge into columns of density.
const narrowestBox = 3

// painter paints one frame, with the trace locked.
type painter struct {
	*surface
	*Timeline
	window                                       window
	plot                                         image.Rectangle // right of the labels and under the ruler
	perPixel                                     float64         // nanoseconds
	background, panel, ink, muted, rule, primary color.RGBA
}

// column gathers the narrow events within one pixel.
type column struct {
	busy    float64
	longest int64
	event   trace.Event
}

func (t *Timeline) paint(width, height int) image.Image {
	t.trace.RLock()
	defer t.trace.RUnlock()
	s := &t.surface
	s.prepare(width, height, float64(width)/float64(max(t.Size().Width, 1)))
	p := painter{
		surface: s, Timeline: t, window: t.view.window(), plot: image.Rect(s.px(labelWidth), s.px(rulerHeight), width, height),
		background: look.Colour(theme.ColorNameBackground), panel: look.Colour(look.Panel), ink: look.Colour(theme.ColorNameForeground),
		muted: look.Colour(look.Muted), rule: look.Colour(theme.ColorNameSeparator), primary: look.Colour(theme.ColorNamePrimary),
	}
	s.fill(s.image.Rect, p.background)
	if width <= s.px(labelWidth) || height <= s.px(rulerHeight) {
		return s.image
	}
	p.perPixel = p.window.length / float64(p.plot.Dx())
	// Moving by whole pixels keeps each event in its column, so that panning does not shimmer.
	p.window.start = math.Floor(p.window.start/p.perPixel) * p.perPixel
	p.ruler()
	p.rows()
	p.overlays()
	if painted := t.OnPainted; t.complete && painted != nil {
		t.OnPainted = nil
		painted()
	}
	return s.image
}

// x returns a moment's position, kept near the plot so that it fits an int.
func (p *painter) x(time int64) float64 {
	const beyond = 200
	return float64(p.plot.Min.X) + max(-beyond, min((float64(time)-p.window.start)/p.perPixel, float64(p.plot.Dx()+beyond)))
}

func (p *painter) y(top float64) int { return p.px(rulerHeight + top - p.scroll) }

func (p *painter) box(span trace.Span, top, height float64) image.Rectangle {
	left := int(math.Round(p.x(span.Start)))
	return image.Rect(left, p.y(top+1), max(left+1, int(math.Round(p.x(span.End)))), p.y(top+height-1))
}

func (p *painter) ruler() {
	width := p.image.Rect.Dx()
	p.fill(image.Rect(0, 0, width, p.plot.Min.Y), p.panel)
	p.fill(image.Rect(0, p.plot.Min.Y-1, width, p.plot.Min.Y), p.rule)
	step := tickStep(p.perPixel * float64(p.px(90)))
	span := p.window.span()
	// Far into a run, ticks count from a round moment that is named once.
	base, unit := int64(0), units.For(step*5)
	if round := unit.Nanoseconds * 1000; span.Start >= round {
		base = span.Start / round * round
	}
	decimals, prefix, corner := 0, "", "Time"
	if step < unit.Nanoseconds {
		decimals = 1
	}
	if base > 0 {
		prefix, corner = "+", strings.TrimSuffix(strings.TrimRight(units.Second.Number(base, 6), "0"), ".")+" s"
	}
	p.text(image.Rect(p.px(8), 0, p.plot.Min.X, p.plot.Min.Y), corner, regular, p.muted)
	p.clip = image.Rect(p.plot.Min.X, 0, width, p.plot.Max.Y)
	for tick := max(base, (span.Start+step-1)/step*step); tick <= span.End; tick += step {
		x := int(p.x(tick))
		p.fill(image.Rect(x, p.px(6), x+1, p.plot.Min.Y), mix(p.rule, p.muted, 90))
		p.fill(image.Rect(x, p.plot.Min.Y, x+1, p.plot.Max.Y), mix(p.background, p.rule, 130))
		p.text(image.Rect(x+p.px(4), 0, width+p.px(100), p.plot.Min.Y), prefix+unit.Number(tick-base, decimals)+" "+unit.Name, regular, p.muted)
	}
}

// tickStep returns the least of 1, 2, 5, 10, 20... that is at least so large.
func tickStep(least float64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, factor := range []int64{1, 2, 5} {
			if float64(power*factor) >= least {
				return power * factor
			}
		}
	}
}

func (p *painter) rows() {
	all := image.Rect(0, p.plot.Min.Y, p.plot.Max.X, p.plot.Max.Y)
	p.clip = all
	p.fill(image.Rect(p.plot.Min.X-1, all.Min.Y, p.plot.Min.X, all.Max.Y), p.rule)
	if len(p.layout.rows) == 0 {
		p.text(image.Rect(p.plot.Min.X+p.px(12), all.Min.Y, all.Max.X, all.Min.Y+p.px(44)), p.emptyText(), regular, p.muted)
	}
	for i := p.layout.rowAt(p.scroll); i < len(p.layout.rows) && p.y(p.layout.rows[i].top) < all.Max.Y; i++ {
		r := &p.layout.rows[i]
		top, bottom := p.y(r.top), p.y(r.top+r.height())
		if p.clip = all; r.heading {
			p.heading(r, image.Rect(0, top, all.Max.X, bottom))
			continue
		}
		p.fill(image.Rect(0, bottom-1, all.Max.X, bottom), mix(p.background, p.rule, 150))
		p.text(image.Rect(p.px(22), top, p.plot.Min.X-p.px(4), p.y(r.laneTop(1)+rowPadding)), r.label, regular, p.ink)
		p.clip = p.plot
		for depth, lane := range r.lanes {
			p.lane(lane, r.laneTop(depth))
		}
		if r.curve != nil {
			p.curve(r)
		}
	}
}

func (p *painter) emptyText() string {
	switch {
	case p.layout.filter != "":
		return "No row has that name."
	case p.trace.Complete:
		return "No OpenCL calls were recorded."
	}
	return "Waiting for the first OpenCL call…"
}

func (p *painter) heading(r *row, area image.Rectangle) {
	p.fill(area, p.panel)
	x, y, arm := 11*p.scale, float64(area.Min.Y+area.Max.Y)/2, 3.5*p.scale
	if p.layout.collapsed[r.owner] {
		p.line(point{x - arm/2, y - arm}, point{x + arm/2, y}, p.muted)
		p.line(point{x - arm/2, y + arm}, point{x + arm/2, y}, p.muted)
	} else {
		p.line(point{x - arm, y - arm/2}, point{x, y + arm/2}, p.muted)
		p.line(point{x + arm, y - arm/2}, point{x, y + arm/2}, p.muted)
	}
	p.text(image.Rect(p.px(22), area.Min.Y, area.Max.X, area.Max.Y), r.label, bold, p.ink)
}

func (p *painter) lane(lane lane, top float64) {
	if lane.track != nil {
		p.columns = append(p.columns[:0], make([]column, p.plot.Dx())...)
		lane.track.Scan(p.window.span(), int64(p.perPixel), func(piece trace.Piece) {
			event := lane.track.At(piece.Position)
			if piece.Count == 1 && float64(piece.Busy) >= narrowestBox*p.scale*p.perPixel {
				p.event(event, piece.Span, top)
			} else {
				p.gather(piece, event)
			}
		})
		p.density(top)
	}
	if span := p.trace.SpanOf(lane.open); lane.open.Kind != 0 && span.Overlaps(p.window.span()) {
		area := p.box(span, top, laneHeight)
		area.Min.X = min(area.Min.X, area.Max.X-p.px(narrowestBox))
		p.fill(area, p.colour(lane.open))
		p.hatch(area, inkColour, 70)
		p.label(area, p.trace.NameOf(lane.open)+map[bool]string{true: " (in flight)", false: " (open)"}[lane.open.Kind == trace.CallEvent])
	}
}

func (p *painter) colour(e trace.Event) color.RGBA {
	if p.highlight != nil && !p.highlight(e) {
		return mix(p.background, colourOf(p.trace, e), 70)
	}
	return colourOf(p.trace, e)
}

func (p *painter) event(e trace.Event, span trace.Span, top float64) {
	area := p.box(span, top, laneHeight)
	area.Max.X-- // a hairline between neighbours
	p.fill(area, p.colour(e))
	if area.Dx() < p.px(22) {
		return
	}
	name := p.trace.NameOf(e)
	if e.Kind == trace.CallEvent {
		if polls := p.trace.Call(trace.CallID(e.Index)).Polls.Count; polls > 0 {
			name += " ×" + humanize.Comma(polls)
		}
	}
	p.label(area, name)
}

func (p *painter) label(area image.Rectangle, text string) {
	area = area.Intersect(image.Rect(p.plot.Min.X, area.Min.Y, p.plot.Max.X, area.Max.Y))
	p.text(image.Rect(area.Min.X+p.px(4), area.Min.Y, area.Max.X-p.px(2), area.Max.Y), text, regular, inkColour)
}

// gather shares a piece's busy time among the columns that it touches.
func (p *painter) gather(piece trace.Piece, event trace.Event) {
	from, to := p.x(piece.Start)-float64(p.plot.Min.X), p.x(piece.End)-float64(p.plot.Min.X)
	for i := max(0, int(math.Floor(from))); i <= min(int(math.Floor(to)), len(p.columns)-1); i++ {
		c, share := &p.columns[i], 1.0
		if to > from {
			share = (min(to, float64(i+1)) - max(from, float64(i))) / (to - from)
		}
		if c.busy += share * float64(piece.Busy); c.event.Kind == 0 || piece.Longest > c.longest {
			c.longest, c.event = piece.Longest, event
		}
	}
}

// density draws each column in the colour of its longest event. The solid part is as high as the column is
// busy, and a paler part above keeps the briefest event visible.
func (p *painter) density(top float64) {
	high, low := p.y(top+1), p.y(top+laneHeight-1)
	var last, pale, deep color.RGBA
	for i, c := range p.columns {
		if c.event.Kind == 0 {
			continue
		}
		x, colour := p.plot.Min.X+i, p.colour(c.event)
		solid := max(p.px(2), int(math.Round(min(1, c.busy/p.perPixel)*float64(low-high))))
		if colour != last {
			last, pale, deep = colour, mix(p.background, colour, 140), mix(colour, p.ink, 25)
		}
		p.upright(x, high, low-solid, pale)
		p.upright(x, low-solid, low, deep)
	}
}
