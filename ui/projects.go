package ui

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
	"github.com/kballard/go-shellquote"
	"golang.org/x/sys/unix"

	"clscope/app/project"
	"clscope/assets"
	"clscope/session"
	"clscope/ui/look"
)

// typedPath reads a path as a user types it.
func (w *Window) typedPath(text string) string {
	text = strings.TrimSpace(text)
	if rest, inHome := strings.CutPrefix(text, "~/"); inHome {
		return filepath.Join(w.app.Getenv("HOME"), rest)
	}
	return text
}

func splitArguments(text string) ([]string, error) {
	arguments, err := shellquote.Split(text)
	if err != nil {
		return nil, fmt.Errorf("cannot split the arguments: %s", strings.ToLower(err.Error()))
	}
	return arguments, nil
}

// suggestProjectPath puts a project beside its program, or in the home folder for an installed one.
func (w *Window) suggestProjectPath(executable string) string {
	dir, _ := filepath.Abs(filepath.Dir(executable))
	if !strings.Contains(executable, "/") || strings.HasPrefix(dir, "/usr/") || dir == "/bin" || unix.Access(dir, unix.W_OK) != nil {
		dir = w.app.Getenv("HOME")
	}
	name := filepath.Base(executable)
	return filepath.Join(dir, strings.TrimSuffix(name, filepath.Ext(name))+project.Extension)
}

func (w *Window) askNewProject() {
	executable, arguments, path := newEntry("The OpenCL program to run, or a script that starts it"), newEntry("As in a shell: --size 512 'two words'"), newEntry("")
	suggested := ""
	executable.OnChanged = func(text string) {
		if path.Text == suggested && w.typedPath(text) != "" {
			suggested = w.suggestProjectPath(w.typedPath(text))
			path.SetText(suggested)
		}
	}
	problem := newProblemLine()
	form := widget.NewForm(
		widget.NewFormItem("Executable", withButtons(executable, w.browse("", false, func() string { return w.typedPath(executable.Text) }, executable.SetText))),
		widget.NewFormItem("Arguments", arguments), widget.NewFormItem("Project file", path))
	create := func() bool {
		p, err := w.createProject(w.typedPath(executable.Text), arguments.Text, w.typedPath(path.Text))
		if err == nil {
			w.setProject(p)
		}
		return problem.passes(w, err)
	}
	w.afterSaving(func() {
		w.ask("New project", container.NewVBox(form, problem.Label), []*keyedEntry{executable, arguments, path}, choice{label: "Cancel"}, choice{label: "Create", try: create})
	})
}

func (w *Window) createProject(executable, argumentText, path string) (*project.Project, error) {
	if executable == "" {
		return nil, errors.New("choose the executable to profile")
	}
	arguments, err := splitArguments(argumentText)
	if err == nil && strings.Contains(executable, "/") {
		executable, err = filepath.Abs(executable)
	}
	if err != nil {
		return nil, err
	}
	return w.app.CreateProject(cmp.Or(path, w.suggestProjectPath(executable)), project.Settings{Executable: executable, Arguments: arguments})
}

func (w *Window) askOpen() {
	path := newEntry("A " + project.Extension + " file, a session's folder, a .cl file, or a file from CodeXL")
	start := func() string {
		if path.Text == "" && w.project != nil {
			return w.project.Dir()
		}
		return w.typedPath(path.Text)
	}
	content := container.NewVBox(
		withButtons(path, w.browse("File", false, start, path.SetText), w.browse("Session", true, start, path.SetText)),
		look.NewHint("Opening runs nothing.", false).RichText)
	w.ask("Open", content, []*keyedEntry{path}, choice{label: "Cancel"}, choice{
		label: "Open", try: func() bool { return w.typedPath(path.Text) != "" }, then: func() { w.Open(w.typedPath(path.Text)) },
	})
}

func (w *Window) openSample(sample assets.Sample) {
	path, err := w.app.InstallSample(sample.Name)
	if err != nil {
		w.fail("Cannot open the sample", err)
		return
	}
	if w.Open(path); sample.Guide != "" {
		w.showFrame(session.Frame{File: filepath.Join(filepath.Dir(path), sample.Guide)})
	}
}

// owns reports whether a session is one of the open project's.
func (w *Window) owns(dir session.Dir) bool {
	return w.project != nil && filepath.Dir(string(dir)) == w.project.SessionsDir()
}
