// Package shell is the prompt of `clscope debug`: gdb's commands, over the debugger that the window also uses.
package shell

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/peterh/liner"
	"golang.org/x/sys/unix"

	"clscope/app"
	"clscope/debugger/symbols"
	"clscope/profiler/summary"
	"clscope/session"
)

// Options say what to debug.
type Options struct {
	App    *app.App
	Target app.Target
	// PID, if not 0, is the process to attach to.
	PID int
	// Capture, if set, is the file of a dispatch to debug with no program.
	Capture        string
	Run            app.RunOptions
	RefuseBinaries bool
	// Say writes a message that is not a command's answer.
	Say func(format string, args ...any)
}

// Shell runs commands. Any goroutine may call Interrupt and Close.
type Shell struct {
	Options
	debugger *app.Debugger
	out      io.Writer
	// stopped, which an editor's console sets, takes the stops that would be shown.
	stopped func(app.Stop)
	// listed is the file that list shows, and the line at which it goes on.
	listed  symbols.Location
	history []string
	runs    int

	ending sync.Mutex
	dir    session.Dir // of the run whose end has yet to be told
}

var errQuit = errors.New("quit")

// New returns a shell.
func New(options Options) *Shell {
	s := &Shell{Options: options, debugger: options.App.NewDebugger(), out: os.Stdout}
	s.debugger.RefuseBinaries.Store(options.RefuseBinaries)
	return s
}

// Open loads the project's breakpoints, attaches, or says what is wrong with a capture.
func (s *Shell) Open() error {
	switch {
	case s.PID != 0:
		return s.attach(fmt.Sprint(s.PID))
	case s.Capture != "":
		return app.CheckCapture(s.Capture)
	case s.Target.Project != nil:
		return s.debugger.LoadBreakpoints(s.Target.Project)
	}
	return nil
}

// Interrupt pauses the program.
func (s *Shell) Interrupt() { s.debugger.Pause() }

// Close ends the program, or lets go of one that was attached to.
func (s *Shell) Close() {
	s.ending.Lock()
	defer s.ending.Unlock()
	s.debugger.End()
	if s.dir.IsSession() && s.dir != "" {
		s.Say("The session is in %s", s.dir)
	}
	s.dir = ""
}

// Serve runs the commands, and unless batch is set those of standard input after them. It returns the exit code:
// that of a program that could not be started, or as with gdb 1 if the last command of a batch failed.
func (s *Shell) Serve(commands []string, batch bool) (code int) {
	read := s.reader()
	for i := 0; i < len(commands) || !batch; i++ {
		line, err := "", error(nil)
		if i < len(commands) {
			line = commands[i]
		} else if line, err = read(); err != nil {
			break
		}
		err = s.execute(line)
		failure, failed := errors.AsType[*app.Failure](err)
		switch code = 0; {
		case errors.Is(err, errQuit):
			return 0
		case failed:
			if s.Say("%s", s.App.Explain(failure)); batch {
				return failure.ExitCode
			}
		case err != nil:
			if s.Say("%v", err); batch {
				code = 1
			}
		}
	}
	return code
}

func isTerminal(file *os.File) bool {
	_, err := unix.IoctlGetTermios(int(file.Fd()), unix.TCGETS)
	return err == nil
}

func (s *Shell) reader() func() (string, error) {
	if isTerminal(os.Stdin) && isTerminal(os.Stdout) {
		return s.prompt
	}
	input := bufio.NewReader(os.Stdin)
	return func() (string, error) {
		line, err := input.ReadString('\n')
		if errors.Is(err, io.EOF) && line != "" {
			err = nil
		}
		return line, err
	}
}

// prompt holds the terminal only while it asks, since the program shares that. An empty line repeats a step.
func (s *Shell) prompt() (string, error) {
	editor := liner.NewLiner()
	defer editor.Close() //nolint:errcheck // it only restores the terminal
	editor.SetCompleter(func(start string) (names []string) {
		for _, c := range commands {
			if strings.HasPrefix(c.name, start) {
				names = append(names, c.name+" ")
			}
		}
		return names
	})
	for _, line := range s.history {
		editor.AppendHistory(line)
	}
	line, err := editor.Prompt("(clscope) ")
	if strings.TrimSpace(line) != "" {
		s.history = append(s.history, line)
	} else if len(s.history) > 0 {
		if c, _, err := find(commands, s.history[len(s.history)-1]); err == nil && c.repeats {
			line = c.name
		}
	}
	return line, err
}

func (s *Shell) execute(line string) error {
	if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
		return nil
	}
	c, argument, err := find(commands, line)
	if err != nil {
		return err
	}
	return c.run(s, argument)
}

// find takes a command's name, its short form, or a start that no other has.
func find(table []command, line string) (c command, argument string, err error) {
	word := firstWord(line)
	argument = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), word))
	if i := slices.IndexFunc(table, func(c command) bool { return c.name == word || slices.Contains(strings.Fields(c.short), word) }); i >= 0 {
		return table[i], argument, nil
	}
	var names []string
	for _, other := range table {
		if strings.HasPrefix(other.name, word) {
			c, names = other, append(names, other.name)
		}
	}
	if len(names) == 0 {
		err = fmt.Errorf("there is no command %q; `help` lists them", word)
	} else if len(names) > 1 {
		err = fmt.Errorf("%q could be any of %s", word, strings.Join(names, ", "))
	}
	return c, argument, err
}

// answer writes a line of a command's answer. What comes from the program cannot command the terminal.
func (s *Shell) answer(format string, args ...any) {
	_, _ = fmt.Fprintln(s.out, summary.Printable(fmt.Sprintf(format, args...))) // a reader that is gone ends us
}
