package ui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/storage"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/ui/look"
)

const dialogWidth = 580

// choice is a button of a dialog. The dialog stays open if try returns false. Otherwise it closes, and only
// then does what follows, since closing a dialog also closes any that opened over it.
type choice struct {
	label string
	try   func() bool
	then  func()
}

// keyedButton adds Enter and Esc to a dialog's main button.
type keyedButton struct {
	widget.Button
	escape func()
}

func (b *keyedButton) TypedKey(e *fyne.KeyEvent) {
	switch e.Name {
	case fyne.KeyReturn, fyne.KeyEnter:
		b.Tapped(nil)
	case fyne.KeyEscape:
		b.escape()
	default:
		b.Button.TypedKey(e)
	}
}

// keyedEntry is an entry that tells of Esc.
type keyedEntry struct {
	widget.Entry
	escape func()
	// list, if set, gets the keys that move along it.
	list fyne.Focusable
}

func newEntry(placeholder string) *keyedEntry {
	e := &keyedEntry{}
	e.PlaceHolder, e.Wrapping, e.Scroll = placeholder, fyne.TextWrap(fyne.TextTruncateClip), fyne.ScrollHorizontalOnly
	e.ExtendBaseWidget(e)
	return e
}

func (e *keyedEntry) TypedKey(event *fyne.KeyEvent) {
	switch {
	case event.Name == fyne.KeyEscape && e.escape != nil:
		e.escape()
	case e.list != nil && slices.Contains([]fyne.KeyName{fyne.KeyUp, fyne.KeyDown, fyne.KeyPageUp, fyne.KeyPageDown}, event.Name):
		e.list.TypedKey(event)
	default:
		e.Entry.TypedKey(event)
	}
}

// focus selects the text, so that typing replaces it.
func (e *keyedEntry) focus() {
	look.Focus(e)
	e.TypedShortcut(&fyne.ShortcutSelectAll{})
}

// ask shows a dialog whose last choice is the main one, which Enter in any of the entries also makes.
func (w *Window) ask(title string, content fyne.CanvasObject, entries []*keyedEntry, choices ...choice) {
	d := dialog.NewCustomWithoutButtons(title, look.Width(dialogWidth, content), w.main)
	var buttons []fyne.CanvasObject
	var main *keyedButton
	for _, c := range choices {
		main = &keyedButton{escape: d.Hide}
		main.Text, main.OnTapped = c.label, func() {
			if c.try != nil && !c.try() {
				return
			}
			if d.Hide(); c.then != nil {
				c.then()
			}
		}
		main.ExtendBaseWidget(main)
		buttons = append(buttons, main)
	}
	main.Importance = widget.HighImportance
	w.track(d, main)
	d.SetButtons(buttons)
	d.Show()
	d.Resize(d.MinSize()) // wrapped text knows its height only once it has its width
	w.main.Canvas().Focus(main)
	for _, entry := range entries {
		entry.escape, entry.OnSubmitted = d.Hide, func(string) { main.OnTapped() }
	}
	if len(entries) > 0 {
		entries[0].focus()
	}
}

// track sends a dialog's keys to its main button for as long as it is open.
func (w *Window) track(d dialog.Dialog, main *keyedButton) {
	w.dialogs = append(w.dialogs, main)
	d.SetOnClosed(func() { w.dialogs = slices.DeleteFunc(w.dialogs, func(b *keyedButton) bool { return b == main }) })
}

func paragraph(text string) *widget.Label {
	label := widget.NewLabel(text)
	label.Wrapping = fyne.TextWrapWord
	return label
}

func (w *Window) confirm(title, question, action string, do func()) {
	w.ask(title, paragraph(question), nil, choice{label: "Cancel"}, choice{label: action, then: do})
}

func (w *Window) showFailure(title string, failure *app.Failure) {
	content := container.NewVBox(paragraph(failure.Cause))
	if failure.Remedy != "" {
		content.Add(paragraph(failure.Remedy))
	}
	if w.app.LogPath != "" {
		content.Add(look.NewHint("This is also in the log, "+w.app.LogPath, true).RichText)
	}
	copyText := func() bool {
		w.fyne.Clipboard().SetContent(failure.Error())
		return false
	}
	w.ask(title, content, nil, choice{label: "Copy", try: copyText}, choice{label: "Close"})
}

// askPath asks where a new file is to go, and writes it in the background.
func (w *Window) askPath(title, name, hint string, write func(path string) error) {
	path := newEntry("")
	path.SetText(filepath.Join(w.app.Getenv("HOME"), name))
	w.ask(title, container.NewVBox(path, look.NewHint(hint, true).RichText), []*keyedEntry{path}, choice{label: "Cancel"}, choice{label: "Save", then: func() {
		chosen := w.typedPath(path.Text)
		w.status.say("Writing " + chosen + "…")
		go func() {
			err := write(chosen)
			fyne.Do(func() {
				if w.status.say("Wrote " + chosen); err != nil {
					w.fail("Cannot write the file", err)
				}
			})
		}()
	}})
}

// problemLine shows what is wrong with a form's input, where the user can mend it.
type problemLine struct{ *widget.Label }

func newProblemLine() problemLine {
	p := problemLine{paragraph("")}
	p.Importance = widget.DangerImportance
	p.Hide()
	return p
}

// passes shows an error, or clears the last one, and reports whether there was none.
func (p problemLine) passes(w *Window, err error) bool {
	if look.Show(p.Label, err != nil); err != nil {
		p.SetText(strings.ReplaceAll(w.app.Explain(err).Error(), "\n", " "))
	}
	return err == nil
}

// browse returns a button that opens Fyne's file dialog, which has no place to type, beside an entry that has.
func (w *Window) browse(label string, folder bool, start func() string, chosen func(path string)) *widget.Button {
	return widget.NewButtonWithIcon(label, theme.FolderOpenIcon(), func() {
		d := dialog.NewFileOpen(func(file fyne.URIReadCloser, err error) {
			if err != nil {
				w.fail("Cannot open the file", err)
			} else if file != nil {
				_ = file.Close()
				chosen(file.URI().Path())
			}
		}, w.main)
		if folder {
			d = dialog.NewFolderOpen(func(dir fyne.ListableURI, err error) {
				if err == nil && dir != nil {
					chosen(dir.Path())
				}
			}, w.main)
		}
		if location, err := storage.ListerForURI(storage.NewFileURI(nearestFolder(start()))); err == nil {
			d.SetLocation(location)
		}
		// Enter and Esc must not reach a dialog of ours that lies under this one.
		cover := &keyedButton{escape: d.Hide}
		cover.ExtendBaseWidget(cover)
		w.track(d, cover)
		d.Show()
		d.SetView(dialog.ListView)
		d.Resize(w.main.Canvas().Size().Subtract(fyne.NewSize(240, 140)))
	})
}

func nearestFolder(path string) string {
	path, _ = filepath.Abs(path)
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			break
		}
	}
	return path
}

func withButtons(entry fyne.CanvasObject, buttons ...fyne.CanvasObject) fyne.CanvasObject {
	return container.NewBorder(nil, nil, nil, container.NewHBox(buttons...), entry)
}
