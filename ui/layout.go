package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// beside and above divide an area where the user last left a divider of that name, or else at a share of it.
func beside(name string, share float64, left, right fyne.CanvasObject) *container.Split {
	return remember(name, share, container.NewHSplit(left, right))
}

func above(name string, share float64, top, bottom fyne.CanvasObject) *container.Split {
	return remember(name, share, container.NewVSplit(top, bottom))
}

func remember(name string, share float64, split *container.Split) *container.Split {
	key := "divider " + name
	split.Offset = fyne.CurrentApp().Preferences().FloatWithFallback(key, share)
	split.Leading = container.New(&dividerWatch{key, split, split.Offset}, split.Leading)
	return split
}

// dividerWatch lays out a split's first part, which is the only way to learn that its divider has been dragged.
type dividerWatch struct {
	key    string
	split  *container.Split
	offset float64
}

func (d *dividerWatch) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[0].MinSize() }

func (d *dividerWatch) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	objects[0].Move(fyne.Position{})
	if objects[0].Resize(size); d.offset != d.split.Offset {
		d.offset = d.split.Offset
		fyne.CurrentApp().Preferences().SetFloat(d.key, d.offset)
	}
}

// modest bounds the least size of the window, which Fyne would enlarge for good when a wrapped text is narrow for a moment.
type modest struct{}

func (modest) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return objects[0].MinSize().Min(fyne.NewSize(1200, 600))
}

func (modest) Layout(objects []fyne.CanvasObject, size fyne.Size) { objects[0].Resize(size) }

// inSight lists an object and all that is visible in it, down to the widgets that are not containers.
func inSight(object fyne.CanvasObject) (all []fyne.CanvasObject) {
	if object == nil || !object.Visible() {
		return nil
	}
	var parts []fyne.CanvasObject
	switch o := object.(type) {
	case *fyne.Container:
		parts = o.Objects
	case *container.Split:
		parts = append(parts, o.Leading, o.Trailing)
	case *container.Scroll:
		parts = append(parts, o.Content)
	case interface{ Selected() *container.TabItem }:
		if tab := o.Selected(); tab != nil {
			parts = append(parts, tab.Content)
		}
	}
	all = append(all, object)
	for _, part := range parts {
		all = append(all, inSight(part)...)
	}
	return all
}
