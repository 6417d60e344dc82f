package ui

import (
	"testing"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/test"
)

func TestClosingATabBehindKeepsTheFrontOne(t *testing.T) {
	test.NewTempApp(t)
	keys := []string{"a", "b", "c"}
	for _, front := range keys {
		for _, closed := range keys {
			d := newDocuments(func() {})
			for _, key := range keys {
				d.show(key, false, func() *document { return &document{title: key, content: container.NewStack()} })
			}
			d.show(front, false, nil)
			d.close(closed)
			if !d.isInSight(d.active) || (closed != front && d.active.key != front) {
				t.Errorf("with %s in front and %s closed, %s is active and %s in sight", front, closed, d.active.key, d.sides[0].Selected().Text)
			}
		}
	}
}
