package lines

import (
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"clscope/ui/look"
)

type dragKind uint8

const (
	dragNothing dragKind = iota
	dragRows
	dragVerticalBar
	dragHorizontalBar
)

// wheelStep is the scroll distance that moves by one row or character.
const wheelStep = 8

func (v *View) rowAt(y float32) int {
	return v.top + int(math.Floor(float64((y-v.headerHeight())/rowHeight)))
}

func (v *View) columnAt(x float32) int { return v.left + int((x-margin)/charWidth()) }

// MouseDown implements desktop.Mouseable.
func (v *View) MouseDown(e *desktop.MouseEvent) {
	look.Focus(v)
	size, row := v.Size(), v.rowAt(e.Position.Y)
	switch v.dragging = dragNothing; {
	case e.Button != desktop.MouseButtonPrimary:
	case e.Position.Y < v.headerHeight():
		if v.OnHeader != nil {
			v.OnHeader(v.columnAt(e.Position.X))
		}
	case e.Position.X > size.Width-barWidth && v.lastTop() > 0:
		v.dragging = dragVerticalBar
		v.dragTo(e.Position)
	case e.Position.Y > size.Height-barWidth && v.lastLeft() > 0:
		v.dragging = dragHorizontalBar
		v.dragTo(e.Position)
	case row >= v.length:
	case v.OnPressed != nil && v.OnPressed(row, v.columnAt(e.Position.X)):
	case v.clicks.IsDouble(e.Position):
		v.activate()
	default:
		v.dragging = dragRows
		v.moveCursor(row, e.Modifier&fyne.KeyModifierShift != 0)
		if v.OnClicked != nil {
			v.OnClicked(row)
		}
	}
}

// MouseUp implements desktop.Mouseable.
func (v *View) MouseUp(*desktop.MouseEvent) {}

func (v *View) activate() {
	if v.OnActivated != nil && v.cursor >= 0 {
		v.OnActivated(v.cursor)
	}
}

// Dragged implements fyne.Draggable.
func (v *View) Dragged(e *fyne.DragEvent) { v.dragTo(e.Position) }

// DragEnd implements fyne.Draggable.
func (v *View) DragEnd() { v.dragging = dragNothing }

func (v *View) dragTo(at fyne.Position) {
	switch v.dragging {
	case dragRows:
		v.moveCursor(v.rowAt(at.Y), true)
	case dragVerticalBar:
		v.scrollTo(v.verticalBar().valueAt(at.Y - v.headerHeight()))
	case dragHorizontalBar:
		v.scrollAcross(v.horizontalBar().valueAt(at.X))
	default:
	}
}

func (v *View) lastLeft() int { return max(v.left, v.widest-v.columns) }

func (v *View) scrollAcross(left int) {
	v.left = max(0, min(left, v.lastLeft()))
	v.Refresh()
}

// Scrolled implements fyne.Scrollable.
func (v *View) Scrolled(e *fyne.ScrollEvent) {
	v.wheel.DX, v.wheel.DY = v.wheel.DX+e.Scrolled.DX, v.wheel.DY+e.Scrolled.DY
	across, down := int(v.wheel.DX/wheelStep), int(v.wheel.DY/wheelStep)
	v.wheel.DX, v.wheel.DY = v.wheel.DX-float32(across*wheelStep), v.wheel.DY-float32(down*wheelStep)
	v.left = max(0, min(v.left-2*across, v.lastLeft()))
	v.scrollTo(v.top - down)
}

// TappedSecondary implements fyne.SecondaryTappable.
func (v *View) TappedSecondary(e *fyne.PointEvent) {
	row := v.rowAt(e.Position.Y)
	if v.OnAimed != nil && row >= 0 && row < v.length {
		v.OnAimed(row, v.columnAt(e.Position.X))
	} else if row < min(v.cursor, v.anchor) || row > max(v.cursor, v.anchor) {
		v.moveCursor(row, false)
	}
	v.showMenu(e.Position)
}

func (v *View) showMenu(at fyne.Position) {
	widget.ShowPopUpMenuAtRelativePosition(fyne.NewMenu("", v.ContextItems()...), fyne.CurrentApp().Driver().CanvasForObject(v), at, v)
}

// ContextItems returns the entries of the context menu.
func (v *View) ContextItems() []*fyne.MenuItem {
	items := []*fyne.MenuItem{fyne.NewMenuItem("Copy", v.copySelection), fyne.NewMenuItem("Copy all", v.CopyAll)}
	if v.Menu != nil && v.cursor >= 0 {
		items = slices.Concat(v.Menu(v.cursor), []*fyne.MenuItem{fyne.NewMenuItemSeparator()}, items)
	}
	if v.OnHeader != nil {
		sort := &fyne.MenuItem{Label: "Sort by", ChildMenu: fyne.NewMenu("")}
		for _, heading := range v.Header {
			sort.ChildMenu.Items = append(sort.ChildMenu.Items, fyne.NewMenuItem(heading.Text, func() { v.OnHeader(heading.Column) }))
		}
		items = append(items, sort)
	}
	return items
}

// FocusGained implements fyne.Focusable.
func (v *View) FocusGained() { v.setFocused(true) }

// FocusLost implements fyne.Focusable.
func (v *View) FocusLost() { v.setFocused(false) }

func (v *View) setFocused(focused bool) {
	v.focused = focused
	v.Refresh()
}

// TypedRune implements fyne.Focusable.
func (v *View) TypedRune(rune) {}

// TypedKey implements fyne.Focusable.
func (v *View) TypedKey(e *fyne.KeyEvent) {
	const acrossStep = 8
	rows := map[fyne.KeyName]int{
		fyne.KeyUp: v.cursor - 1, fyne.KeyDown: v.cursor + 1, fyne.KeyPageUp: v.cursor - v.page(), fyne.KeyPageDown: v.cursor + v.page(),
		fyne.KeyHome: 0, fyne.KeyEnd: v.length - 1,
	}
	switch row, moves := rows[e.Name]; {
	case moves:
		v.moveCursor(row, look.Held(fyne.KeyModifierShift))
	case v.OnAcross != nil && (e.Name == fyne.KeyLeft || e.Name == fyne.KeyRight):
		v.OnAcross(map[fyne.KeyName]int{fyne.KeyLeft: -1, fyne.KeyRight: 1}[e.Name])
	case e.Name == fyne.KeyLeft:
		v.scrollAcross(v.left - acrossStep)
	case e.Name == fyne.KeyRight:
		v.scrollAcross(v.left + acrossStep)
	case e.Name == fyne.KeyReturn || e.Name == fyne.KeyEnter:
		v.activate()
	case e.Name == desktop.KeyMenu:
		v.showMenu(fyne.NewPos(margin, v.headerHeight()+float32(max(0, min(v.cursor-v.top, v.page()))+1)*rowHeight))
	case v.OnKey != nil && v.cursor >= 0:
		v.OnKey(e.Name, v.cursor)
	}
}

// TypedShortcut implements fyne.Shortcutable.
func (v *View) TypedShortcut(shortcut fyne.Shortcut) {
	switch shortcut.(type) {
	case *fyne.ShortcutCopy:
		v.copySelection()
	case *fyne.ShortcutSelectAll:
		v.anchor, v.cursor = min(0, v.length-1), v.length-1
		v.Refresh()
	}
}
