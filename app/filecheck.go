package app

import (
	"errors"
	"os"
	"path/filepath"

	"clscope/opencl/capture"
	"clscope/profiler/trace"
	"clscope/session"
)

// IsCapture reports whether a path is to be opened as a capture rather than as a project.
func IsCapture(path string) bool { return capture.IsFile(path) }

func openCapture(path string) (*capture.File, error) {
	file, err := capture.Open(path)
	if errors.As(err, new(session.VersionError)) {
		return nil, explainVersion(err)
	} else if missing, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fail(ExitOwnFailure, "A check keeps its captures in the folder "+session.CapturesDir+" of its session.", "Cannot open the capture %s: %v.", path, missing.Err)
	} else if err != nil {
		return nil, fail(ExitOwnFailure, "If the file was copied, copy it again.", "Cannot replay %s: %v.", path, err)
	}
	return file, nil
}

// FileCheck replays a capture's file. Its session holds nothing but the results.
type FileCheck struct {
	*Check
	file *capture.File
}

// NewFileCheck opens a capture. The caller must go on to Execute.
func (a *App) NewFileCheck(path string, runOptions RunOptions, options CheckOptions) (*FileCheck, error) {
	if options.UseReplay || options.RefuseBinaries || options.Keep {
		return nil, fail(ExitOwnFailure, "Leave them out, or check the program itself.", "A capture has no program for --use-replay, --refuse-binaries or --keep to act on.")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	target, err := CommandTarget([]string{path})
	if err != nil {
		return nil, err
	}
	file, err := openCapture(path)
	if err != nil {
		return nil, err
	}
	c, err := a.NewCheck(target, runOptions, options)
	if err != nil {
		file.Close()
		return nil, err
	}
	c.timed = false
	return &FileCheck{c, file}, nil
}

// Execute replays the capture.
func (f *FileCheck) Execute() error {
	defer f.file.Close()
	defer f.stop()
	f.CheckFile(f.replaying, f.compiler, f.file)
	f.mirror.Finish()
	f.conclude()
	f.manifest.OfCapture, f.manifest.Exit, f.manifest.EndClock = true, &session.Exit{}, trace.Now()
	return f.writer.Finish(f.manifest)
}
