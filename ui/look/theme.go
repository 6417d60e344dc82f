// Package look holds the window's colours and sizes, in light and dark.
package look

import (
	"image/color"

	"codeberg.org/go-fonts/liberation/liberationmonoregular"
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// Colours of our own, beside Fyne's.
const (
	Panel   fyne.ThemeColorName = "panel"
	Stripe  fyne.ThemeColorName = "stripe"
	Muted   fyne.ThemeColorName = "muted"
	Notice  fyne.ThemeColorName = "notice"
	Current fyne.ThemeColorName = "current" // the line at which a thread stands
	Caller  fyne.ThemeColorName = "caller"  // that of a frame further up
	Keyword fyne.ThemeColorName = "keyword"
	Type    fyne.ThemeColorName = "type"
	Literal fyne.ThemeColorName = "literal"
	Builtin fyne.ThemeColorName = "builtin"
)

// MonoSize is the size of text in tables and source.
const MonoSize = 12

// RGB makes an opaque colour from 0xRRGGBB.
func RGB(value uint32) color.RGBA {
	return color.RGBA{uint8(value >> 16), uint8(value >> 8), uint8(value), 0xff}
}

var colours = map[fyne.ThemeColorName]struct{ light, dark uint32 }{
	theme.ColorNameBackground:          {0xffffff, 0x1b1e25},
	theme.ColorNameForeground:          {0x1f2430, 0xdfe3ea},
	theme.ColorNamePrimary:             {0x2563d9, 0x6aa3ff},
	theme.ColorNameForegroundOnPrimary: {0xffffff, 0x10141c},
	theme.ColorNameHyperlink:           {0x2563d9, 0x7db0ff},
	theme.ColorNameButton:              {0xe7eaf0, 0x323845},
	theme.ColorNameDisabledButton:      {0xeef0f4, 0x262b35},
	theme.ColorNameDisabled:            {0x9aa1ae, 0x6b7383},
	theme.ColorNamePlaceHolder:         {0x7d8594, 0x838b9b},
	theme.ColorNameInputBackground:     {0xf6f7fa, 0x242933},
	theme.ColorNameInputBorder:         {0xc9ced8, 0x3d4452},
	theme.ColorNameSeparator:           {0xdde1e8, 0x313743},
	theme.ColorNameSelection:           {0xd5e4ff, 0x2b4170},
	theme.ColorNameHeaderBackground:    {0xf2f4f8, 0x23272f},
	theme.ColorNameMenuBackground:      {0xf7f8fa, 0x282d37},
	theme.ColorNameOverlayBackground:   {0xffffff, 0x23272f},
	theme.ColorNameError:               {0xc62f2f, 0xff7b72},
	theme.ColorNameWarning:             {0xa15c00, 0xf0b354},
	Panel:                              {0xf2f4f8, 0x23272f},
	Stripe:                             {0xf8f9fb, 0x1f232b},
	Muted:                              {0x626b7c, 0x98a1b3},
	Notice:                             {0xfff4d9, 0x3a3222},
	Current:                            {0xffefad, 0x4d4420},
	Caller:                             {0xd9f0d5, 0x27402c},
	Keyword:                            {0x8a34c2, 0xc9a0ff},
	Type:                               {0x0b7285, 0x5fd0dc},
	Literal:                            {0xb3541e, 0xf5b078},
	Builtin:                            {0x2458c2, 0x86b7ff},
}

var sizes = map[fyne.ThemeSizeName]float32{
	theme.SizeNameText: 13, theme.SizeNameCaptionText: 11, theme.SizeNameSubHeadingText: 16, theme.SizeNameHeadingText: 26,
	theme.SizeNamePadding: 3, theme.SizeNameInnerPadding: 7, theme.SizeNameInlineIcon: 17, theme.SizeNameInputRadius: 4,
}

// The choices of theme.
const (
	System = "system"
	Light  = "light"
	Dark   = "dark"
)

type ideTheme struct {
	fyne.Theme
	choice string
}

// Theme returns the theme for one of the choices.
func Theme(choice string) fyne.Theme { return ideTheme{theme.DefaultTheme(), choice} }

func (t ideTheme) Color(name fyne.ThemeColorName, variant fyne.ThemeVariant) color.Color {
	switch t.choice {
	case Light:
		variant = theme.VariantLight
	case Dark:
		variant = theme.VariantDark
	}
	// Fyne also draws its dividers in this colour, and its own makes them heavy in the light theme.
	if name == theme.ColorNameShadow && variant != theme.VariantDark {
		return color.NRGBA{0x20, 0x30, 0x50, 0x24}
	}
	pair, ours := colours[name]
	if !ours {
		return t.Theme.Color(name, variant)
	} else if variant == theme.VariantDark {
		return RGB(pair.dark)
	}
	return RGB(pair.light)
}

// Fyne cuts the underscores off its own fixed-width font, and OpenCL's names are full of them.
var mono = fyne.NewStaticResource("LiberationMono-Regular.ttf", liberationmonoregular.TTF)

func (t ideTheme) Font(style fyne.TextStyle) fyne.Resource {
	if style.Monospace {
		return mono
	}
	return t.Theme.Font(style)
}

func (t ideTheme) Size(name fyne.ThemeSizeName) float32 {
	if size, ours := sizes[name]; ours {
		return size
	}
	return t.Theme.Size(name)
}

// Colour returns a colour of the current theme.
func Colour(name fyne.ThemeColorName) color.RGBA {
	c, _ := color.RGBAModel.Convert(theme.Color(name)).(color.RGBA)
	return c
}

// IsDark reports whether the current theme is dark.
func IsDark() bool { return Colour(theme.ColorNameBackground).G < 0x80 }
