package look

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// fill is a rectangle that follows the theme, which Fyne's own does not.
type fill struct {
	widget.BaseWidget
	colour    fyne.ThemeColorName
	rectangle canvas.Rectangle
}

func (f *fill) CreateRenderer() fyne.WidgetRenderer {
	f.rectangle.FillColor = theme.Color(f.colour)
	return widget.NewSimpleRenderer(&f.rectangle)
}

func (f *fill) Refresh() {
	f.rectangle.FillColor = theme.Color(f.colour)
	f.BaseWidget.Refresh()
}

// On puts content on a background.
func On(colour fyne.ThemeColorName, content fyne.CanvasObject) *fyne.Container {
	background := &fill{colour: colour}
	background.ExtendBaseWidget(background)
	return container.NewStack(background, content)
}

// Hint is a line or paragraph of muted text, which never makes its container wider.
type Hint struct{ *widget.RichText }

// NewHint returns a hint that is cut to one line, or else wrapped.
func NewHint(text string, wrap bool) Hint {
	h := Hint{widget.NewRichText(&widget.TextSegment{Text: text, Style: widget.RichTextStyle{ColorName: Muted, Inline: true}})}
	if wrap {
		h.Wrapping = fyne.TextWrapWord
	} else {
		h.Truncation = fyne.TextTruncateEllipsis
	}
	return h
}

// Set changes the text.
func (h Hint) Set(text string) {
	if segment, ok := h.Segments[0].(*widget.TextSegment); ok && segment.Text != text {
		segment.Text = text
		h.Refresh()
	}
}

// Heading returns the small title of a pane.
func Heading(text string) *widget.RichText {
	style := widget.RichTextStyle{ColorName: Muted, SizeName: theme.SizeNameCaptionText, TextStyle: fyne.TextStyle{Bold: true}, Inline: true}
	return widget.NewRichText(&widget.TextSegment{Text: text, Style: style})
}

// FlatButton returns a button without a background.
func FlatButton(text string, icon fyne.Resource, tapped func()) *widget.Button {
	button := widget.NewButtonWithIcon(text, icon, tapped)
	button.Importance = widget.LowImportance
	return button
}

// Enable enables or disables a widget.
func Enable(w fyne.Disableable, enabled bool) {
	if enabled && w.Disabled() {
		w.Enable()
	} else if !enabled && !w.Disabled() {
		w.Disable()
	}
}

// Show shows or hides an object.
func Show(object fyne.CanvasObject, shown bool) {
	if shown && !object.Visible() {
		object.Show()
	} else if !shown && object.Visible() {
		object.Hide()
	}
}

// Focus gives a widget the keyboard. Fyne cannot tell a widget's window until it has been drawn, but there is only one.
func Focus(target fyne.Focusable) {
	for _, window := range fyne.CurrentApp().Driver().AllWindows() {
		window.Canvas().Focus(target)
	}
}

// Held reports whether a modifier key is down.
func Held(modifier fyne.KeyModifier) bool {
	driver, ok := fyne.CurrentApp().Driver().(desktop.Driver)
	return ok && driver.CurrentKeyModifiers()&modifier != 0
}

type fixedWidth float32

func (w fixedWidth) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return fyne.NewSize(float32(w), objects[0].MinSize().Height)
}

func (fixedWidth) Layout(objects []fyne.CanvasObject, size fyne.Size) { objects[0].Resize(size) }

// Width gives an object a least width.
func Width(width float32, object fyne.CanvasObject) *fyne.Container {
	return container.New(fixedWidth(width), object)
}

// PaneTitle returns the slim bar over a pane, with an optional hint.
func PaneTitle(title string, hint ...Hint) fyne.CanvasObject {
	bar := container.NewBorder(nil, nil, Heading(title), nil)
	for _, h := range hint {
		if segment, ok := h.Segments[0].(*widget.TextSegment); ok {
			segment.Style.SizeName = theme.SizeNameCaptionText
		}
		bar.Add(h.RichText)
	}
	return On(Panel, container.New(layout.NewCustomPaddedLayout(-3, -3, 0, 0), bar))
}
