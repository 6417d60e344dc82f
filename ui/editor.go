package ui

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"clscope/ui/look"
)

// editor is a kernel's source that can be changed, over the place of the cursor.
type editor struct {
	*keyedEntry
	content fyne.CanvasObject
}

func newEditor(text string) *editor {
	e, place := &editor{keyedEntry: newEntry("")}, look.NewHint("", false)
	e.MultiLine, e.TextStyle, e.Wrapping, e.Scroll = true, fyne.TextStyle{Monospace: true, TabWidth: 4}, fyne.TextWrapOff, container.ScrollBoth
	e.OnCursorChanged = func() { place.Set(fmt.Sprintf("Line %d, column %d", e.CursorRow+1, e.CursorColumn+1)) }
	e.SetText(text)
	e.content = container.NewBorder(nil, container.NewVBox(widget.NewSeparator(), place.RichText), nil, nil, e.keyedEntry)
	return e
}

// openAt is goTo with the lines after it in sight, since the entry scrolls no further than it must.
func (e *editor) openAt(line int) {
	const above, below = 3, 80
	for _, stop := range []int{line + below, line - above, line} {
		e.goTo(min(stop, strings.Count(e.Text, "\n")+1))
	}
}

// goTo puts the cursor at the start of a line, counted from 1, and takes the keyboard.
func (e *editor) goTo(line int) {
	e.CursorRow, e.CursorColumn = max(0, line-1), 0
	look.Focus(e.keyedEntry)
	// Only a key makes the entry scroll to its cursor.
	e.TypedKey(&fyne.KeyEvent{Name: fyne.KeyHome})
}
