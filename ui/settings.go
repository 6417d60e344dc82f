package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/kballard/go-shellquote"

	"clscope/app/project"
	"clscope/ui/look"
)

const (
	settingsKey  = "settings"
	allPlatforms = "All platforms"
)

// settingsPage edits the open project.
type settingsPage struct {
	window                                  *Window
	executable, arguments, directory, build *keyedEntry
	functions, leaveOut, delay, duration    *keyedEntry
	wavefront, host, hostFolder             *keyedEntry
	environment, sourceFolders              *listEntry
	platform                                *widget.Select
	paused, callSites                       *widget.Check
	problem                                 problemLine
	// What the form showed when it was last filled.
	filled, filledEnvironment string
	probing                   latest
}

func (w *Window) showSettings() {
	if w.project == nil {
		return
	}
	w.documents.show(settingsKey, false, func() *document {
		s := newSettingsPage(w)
		w.settings = s
		return &document{title: w.project.Name() + " settings", icon: theme.SettingsIcon(), content: s.layOut(), beforeClosing: w.afterSaving, closed: func() {
			s.probing.stop()
			w.settings = nil
		}}
	})
}

// listEntry takes an item a line. It leaves Tab to move the focus.
type listEntry struct{ widget.Entry }

func (*listEntry) AcceptsTab() bool { return false }

func newListEntry(placeholder string) *listEntry {
	e := &listEntry{}
	e.MultiLine, e.PlaceHolder, e.Wrapping = true, placeholder, fyne.TextWrap(fyne.TextTruncateClip)
	e.ExtendBaseWidget(e)
	e.SetMinRowsVisible(2)
	return e
}

func newSettingsPage(w *Window) *settingsPage {
	s := &settingsPage{
		window: w, problem: newProblemLine(), platform: widget.NewSelect([]string{allPlatforms}, nil),
		executable: newEntry(""), arguments: newEntry("As in a shell: --size 512 'two words'"), directory: newEntry("The project's folder"),
		build: newEntry("Runs first, in the project's folder, such as: make"), environment: newListEntry("NAME=value, one on each line"),
		sourceFolders: newListEntry("Where the kernels' files are, one on each line"),
		functions:     newEntry("All, or such as: clEnqueue* clFinish"), leaveOut: newEntry("None, or such as: clGet*"),
		delay: newEntry("At once, or such as: 2s"), duration: newEntry("To the end, or such as: 500ms"),
		host: newEntry("This machine, or for Profile and Check: me@gpu1"), hostFolder: newEntry("The same path as here"),
		wavefront: newEntry("32: work-items in step, for Check"),
		paused:    widget.NewCheck("Start paused", nil), callSites: widget.NewCheck("Record call sites (slower)", nil),
	}
	s.fill(w.project.Settings)
	s.probing.start(func(ctx context.Context) func() {
		names := w.app.PlatformNames(ctx)
		return func() { s.platform.SetOptions(append([]string{allPlatforms}, names...)) }
	})
	return s
}

func (s *settingsPage) layOut() fyne.CanvasObject {
	w := s.window
	browse := func(folder bool, entry *keyedEntry) fyne.CanvasObject {
		return withButtons(entry, w.browse("", folder, func() string { return project.Resolve(w.project.Dir(), entry.Text) }, func(path string) { entry.SetText(w.project.Portable(path)) }))
	}
	addFolder := w.browse("", true, w.project.Dir, func(path string) {
		s.sourceFolders.SetText(strings.TrimSpace(s.sourceFolders.Text + "\n" + w.project.Portable(path)))
	})
	form := container.New(layout.NewFormLayout())
	for _, row := range []struct {
		label string
		field fyne.CanvasObject
	}{
		{"Executable", browse(false, s.executable)}, {"Arguments", s.arguments}, {"Working directory", browse(true, s.directory)},
		{"Environment", s.environment}, {"Source folders", withButtons(s.sourceFolders, container.NewVBox(addFolder))},
		{"Build command", s.build}, {"Platform", pair(s.platform, "Wavefront", s.wavefront)},
		{"SSH host", pair(s.host, "Its folder", s.hostFolder)},
		{"Record only", pair(s.functions, "Leave out", s.leaveOut)}, {"Start after", pair(s.delay, "Stop after", s.duration)},
		{"", container.NewHBox(s.paused, s.callSites)},
	} {
		form.Objects = append(form.Objects, widget.NewLabel(row.label), row.field)
	}
	save := widget.NewButtonWithIcon("Save", theme.DocumentSaveIcon(), func() { w.saveSettings(func() {}) })
	top := container.NewVBox(withButtons(look.NewHint("Paths start from the folder of "+w.project.Path, false).RichText, save), s.problem.Label)
	return container.New(layout.NewCustomPaddedLayout(6, 0, 10, 10), container.NewBorder(top, nil, nil, nil, container.NewScroll(form)))
}

func pair(first fyne.CanvasObject, label string, second fyne.CanvasObject) fyne.CanvasObject {
	name := widget.NewLabelWithStyle(label, fyne.TextAlignTrailing, fyne.TextStyle{})
	return container.NewGridWithColumns(2, first, container.NewBorder(nil, nil, look.Width(90, name), nil, second))
}

func (s *settingsPage) fill(settings project.Settings) {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(settings.Environment)) {
		variables = append(variables, name+"="+settings.Environment[name])
	}
	r := settings.Recording
	for entry, text := range map[*keyedEntry]string{
		s.executable: settings.Executable, s.arguments: shellquote.Join(settings.Arguments...), s.directory: settings.WorkingDirectory,
		s.build: settings.BuildCommand, s.functions: strings.Join(r.Functions, " "), s.leaveOut: strings.Join(r.LeaveOut, " "),
		s.host: settings.Host, s.hostFolder: settings.HostFolder,
		s.delay: r.Delay, s.duration: r.Duration, s.wavefront: strings.TrimPrefix(strconv.Itoa(settings.Wavefront), "0"),
	} {
		entry.SetText(text)
	}
	s.environment.SetText(strings.Join(variables, "\n"))
	s.sourceFolders.SetText(strings.Join(settings.SourceFolders, "\n"))
	s.platform.Selected = cmp.Or(settings.Platform, allPlatforms)
	s.platform.Refresh()
	s.paused.SetChecked(r.Paused)
	s.callSites.SetChecked(r.CallSites)
	s.filled, s.filledEnvironment = s.texts(), s.environment.Text
	s.problem.passes(s.window, nil)
}

// texts returns all that the form shows.
func (s *settingsPage) texts() string {
	return fmt.Sprintf("%q %v %v", []string{
		s.executable.Text, s.arguments.Text, s.directory.Text, s.build.Text, s.functions.Text, s.leaveOut.Text, s.delay.Text, s.duration.Text, s.wavefront.Text,
		s.environment.Text, s.sourceFolders.Text, s.platform.Selected, s.host.Text, s.hostFolder.Text,
	}, s.paused.Checked, s.callSites.Checked)
}

func (s *settingsPage) edited() bool { return s != nil && s.texts() != s.filled }

func nonEmptyLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

func (s *settingsPage) read() (project.Settings, error) {
	w := s.window
	names := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
	settings := project.Settings{
		Executable: w.typedPath(s.executable.Text), WorkingDirectory: w.typedPath(s.directory.Text), BuildCommand: s.build.Text,
		Platform: strings.TrimPrefix(s.platform.Selected, allPlatforms), Environment: w.project.Environment,
		Host: strings.TrimSpace(s.host.Text), HostFolder: strings.TrimSpace(s.hostFolder.Text),
		Breakpoints: w.project.Breakpoints, Watches: w.project.Watches, Suppressions: w.project.Suppressions,
		Recording: project.Recording{
			Functions: names(s.functions.Text), LeaveOut: names(s.leaveOut.Text), Paused: s.paused.Checked, CallSites: s.callSites.Checked,
			Delay: strings.TrimSpace(s.delay.Text), Duration: strings.TrimSpace(s.duration.Text),
		},
	}
	for _, folder := range nonEmptyLines(s.sourceFolders.Text) {
		settings.SourceFolders = append(settings.SourceFolders, w.typedPath(folder))
	}
	var argumentsErr, environmentErr, wavefrontErr error
	settings.Arguments, argumentsErr = splitArguments(s.arguments.Text)
	// A value with a line break cannot be typed here, so the table is only read back if it was edited.
	if s.environment.Text != s.filledEnvironment {
		settings.Environment, environmentErr = project.ParseVariables(nonEmptyLines(s.environment.Text))
	}
	if settings.Wavefront, wavefrontErr = strconv.Atoi("0" + strings.TrimSpace(s.wavefront.Text)); wavefrontErr != nil {
		wavefrontErr = errors.New("the wavefront is a number of work-items")
	}
	return settings, errors.Join(argumentsErr, environmentErr, wavefrontErr)
}

// saveSettings saves the page's edits, if any, and goes on unless that fails.
func (w *Window) saveSettings(then func()) {
	s := w.settings
	if !s.edited() {
		then()
		return
	}
	finish := func(err error) {
		if !s.problem.passes(w, err) {
			w.showSettings()
			return
		}
		s.fill(w.project.Settings)
		w.status.say("Saved " + w.project.Path)
		then()
	}
	settings, err := s.read()
	if err == nil {
		err = w.project.Save(settings)
	}
	if errors.Is(err, project.ErrChanged) {
		w.confirm("Save project", w.project.Path+" has changed on disk since it was opened. Replace it with these settings?", "Replace",
			func() { finish(w.project.Overwrite(settings)) })
		return
	}
	finish(err)
}

// afterSaving goes on once the user has said what becomes of unsaved settings.
func (w *Window) afterSaving(then func()) {
	if !w.settings.edited() {
		then()
		return
	}
	discard := func() {
		w.settings.fill(w.project.Settings)
		then()
	}
	w.ask("Unsaved settings", paragraph("Save the changes to "+w.project.Path+"?"), nil,
		choice{label: "Cancel"}, choice{label: "Discard", then: discard}, choice{label: "Save", then: func() { w.saveSettings(then) }})
}
