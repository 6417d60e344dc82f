package shell

import (
	"io"
	"slices"
	"strings"

	"clscope/app"
)

// An editor keeps the breakpoints, the selected frame and the run itself, so its console has only these.
var consoleCommands = strings.Fields(`workitem wi lanes who nan reverse-nan reverse-step reverse-finish reverse-until until nextcall nextdispatch
	rerun dump backtrace bt print p whatis x info help`)

func firstWord(line string) string {
	line = strings.TrimSpace(line)
	return line[:strings.IndexAny(line+" ", " \t/(*")]
}

// IsConsoleCommand reports whether a line starts with a command that an editor's console has.
func IsConsoleCommand(line string) bool { return slices.Contains(consoleCommands, firstWord(line)) }

// RunConsoleCommand runs such a line. It returns the last stop that it led to, and writes nothing of that.
func RunConsoleCommand(d *app.Debugger, target app.Target, line string, out io.Writer) (stop *app.Stop, err error) {
	s := &Shell{Options: Options{Target: target}, debugger: d, out: out, stopped: func(last app.Stop) { stop = &last }}
	err = s.execute(line)
	return stop, err
}
