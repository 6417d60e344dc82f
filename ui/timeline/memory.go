package timeline

import (
	"image"

	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/ui/look"
)

const curveHeight = 30

var memoryColour = look.RGB(0x5fb3c9)

// curve draws the highest value within each pixel, so that no spike is lost.
func (p *painter) curve(r *row) {
	low, height := p.y(r.top+curveHeight+rowPadding), float64(p.px(curveHeight))
	fill, last := mix(p.background, memoryColour, 110), low
	for x := range p.plot.Dx() {
		start := int64(p.window.start + float64(x)*p.perPixel)
		if start < 0 || start > p.trace.End {
			continue
		}
		value := r.curve.Highest(trace.Span{Start: start, End: start + int64(p.perPixel)})
		top := low - int(height*float64(value)/float64(r.curve.Peak))
		if value > 0 {
			top = min(top, low-1)
		}
		p.upright(p.plot.Min.X+x, top, low, fill)
		if value > 0 || last < low {
			p.upright(p.plot.Min.X+x, min(top, last), min(low, max(top, last)+1), memoryColour)
		}
		last = top
	}
	p.clip = image.Rect(0, p.plot.Min.Y, p.plot.Min.X, p.plot.Max.Y)
	p.text(image.Rect(p.px(22), low-p.px(13), p.plot.Min.X-p.px(4), low+p.px(2)), "up to "+units.Bytes(uint64(r.curve.Peak)), regular, p.muted)
}
