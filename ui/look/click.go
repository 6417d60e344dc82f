package look

import (
	"time"

	"fyne.io/fyne/v2"
)

// Clicks tells double clicks from single ones. Fyne's own way holds every click back until no second can follow.
type Clicks struct {
	last time.Time
	at   fyne.Position
}

// IsDouble notes a click, and reports whether it is the second of two.
func (c *Clicks) IsDouble(at fyne.Position) bool {
	const reach = 4
	dx, dy := at.X-c.at.X, at.Y-c.at.Y
	double := time.Since(c.last) < fyne.CurrentApp().Driver().DoubleTapDelay() && dx*dx+dy*dy < reach*reach
	if c.last, c.at = time.Now(), at; double {
		c.last = time.Time{}
	}
	return double
}
