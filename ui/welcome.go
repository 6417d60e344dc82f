package ui

import (
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app/project"
	"clscope/assets"
	"clscope/ui/look"
)

const (
	welcomeKey  = "welcome"
	recentShown = 5
)

func (w *Window) showWelcome() {
	w.documents.show(welcomeKey, false, func() *document {
		page := container.New(layout.NewFormLayout())
		heading := func(text string) {
			page.Objects = append(page.Objects, container.New(layout.NewCustomPaddedLayout(10, -4, 0, 0), look.Heading(text)), layout.NewSpacer())
		}
		entry := func(label string, icon fyne.Resource, hint string, do func()) {
			button := look.FlatButton(label, theme.NewPrimaryThemedResource(icon), do)
			button.Alignment = widget.ButtonAlignLeading
			page.Objects = append(page.Objects, button, look.NewHint(hint, false).RichText)
		}
		heading("START")
		entry("New project", theme.DocumentCreateIcon(), "Choose an OpenCL program of yours; it needs no change", w.askNewProject)
		entry("Open", theme.FolderOpenIcon(), "A project, or a session from any machine", w.askOpen)
		entry("System information", theme.ComputerIcon(), "The platforms and devices that are installed", w.showSystem)
		heading("SAMPLES")
		for _, sample := range assets.Samples {
			entry(sample.Title, theme.MediaPlayIcon(), sample.Description, func() { w.openSample(sample) })
		}
		recent := w.app.Recent()
		if len(recent) > 0 {
			heading("RECENT")
		}
		for _, path := range recent[:min(len(recent), recentShown)] {
			entry(strings.TrimSuffix(filepath.Base(path), project.Extension), theme.HistoryIcon(), filepath.Dir(path), func() { w.Open(path) })
		}
		content := container.New(layout.NewCustomPaddedLayout(20, 10, 36, 20), container.NewVBox(banner(w.fyne.Icon()), page))
		return &document{title: "Welcome", icon: theme.HomeIcon(), content: container.NewScroll(content)}
	})
}

func banner(icon fyne.Resource) fyne.CanvasObject {
	logo := canvas.NewImageFromResource(icon)
	logo.FillMode = canvas.ImageFillContain
	logo.SetMinSize(fyne.NewSquareSize(56))
	name := widget.NewRichText(
		&widget.TextSegment{Text: "clscope", Style: widget.RichTextStyleHeading},
		&widget.TextSegment{Text: "Profile, check and debug OpenCL programs, on any vendor's device.", Style: widget.RichTextStyle{ColorName: look.Muted}})
	return container.NewHBox(container.NewPadded(logo), name)
}
