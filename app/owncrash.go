package app

import (
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.uber.org/zap"

	"clscope/debugger/symbols"
	"clscope/session"
)

// catchOwnCrash has Go write a crash of ours to a file, and moves what an earlier one left there to a report.
// The file is emptied rather than renamed, since other running copies of clscope hold it open.
func (a *App) catchOwnCrash() {
	file, err := os.OpenFile(filepath.Join(a.stateDir, "crash-output"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return // a crash then still reaches standard error
	}
	defer file.Close()
	if stacks, _ := os.ReadFile(file.Name()); len(stacks) > 0 {
		path := filepath.Join(a.stateDir, "crash-"+time.Now().Format("2006-01-02_15-04-05.000")+".txt")
		machine := describeSystem()
		header := "clscope " + Version + " crashed on " + machine.OS + ", Linux " + machine.Kernel + ".\n\n"
		if err = os.WriteFile(path, append([]byte(header), stacks...), 0o600); err == nil {
			a.OwnCrash = &session.Notice{
				Cause:  "clscope itself crashed when it last ran. The report is in " + path,
				Remedy: "It has been sent nowhere; please attach it to a bug report. Sessions keep all that was recorded.",
			}
			a.OwnCrashPath, err = path, file.Truncate(0)
		}
	}
	if err = errors.Join(err, debug.SetCrashOutput(file, debug.CrashOptions{})); err != nil {
		a.Log.Warn("cannot keep reports of clscope's own crashes", zap.Error(err))
	}
}

// OwnCrashSource reads the report on a crash of clscope's.
func OwnCrashSource(path string) Source {
	s := HostSource(symbols.Location{File: path})
	s.Path = "" // no place for breakpoints
	return s
}
