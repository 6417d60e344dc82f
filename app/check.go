package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"clscope/debugger/check"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
	"clscope/opencl/mirror"
	"clscope/profiler/trace"
	"clscope/session"
)

// CheckOptions say which dispatches are checked, and how.
type CheckOptions struct {
	check.Options
	// RefuseBinaries makes the driver seem to refuse each binary whose source is unknown.
	RefuseBinaries bool
	// News, if set, is called from any goroutine with each finding and verdict when it first comes up.
	News func(session.Checks)
}

// Check is a run whose dispatches are replayed. Execute returns once the last of them has been.
type Check struct {
	*Run
	*check.Checker
	compiler *clang.Compiler
	// replaying ends when the user cancels the replays, which leaves the program running.
	replaying context.Context
	cancel    context.CancelFunc
	// saving keeps an older state of the results from replacing a newer one.
	saving sync.Mutex
}

func (a *App) findClang() (*clang.Compiler, error) {
	compiler, err := clang.Find(a.Getenv(clang.EnvClang), a.Getenv("PATH"))
	if err != nil {
		return nil, fail(ExitOwnFailure, clang.Remedy, "Kernels cannot be replayed: %v.", err)
	}
	return compiler, nil
}

// NewCheck creates the session for a check. The caller must go on to Execute.
func (a *App) NewCheck(target Target, runOptions RunOptions, options CheckOptions) (*Check, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	compiler, err := a.findClang()
	if err != nil {
		return nil, err
	}
	r, err := a.NewRun(target, runOptions)
	if err != nil {
		return nil, err
	}
	spool := r.Dir().Path(session.CapturesDir)
	if err := os.Mkdir(spool, 0o700); err != nil {
		r.writer.Discard()
		return nil, unwritable(string(r.Dir()), err)
	}
	c := &Check{Run: r, compiler: compiler}
	c.replaying, c.cancel = context.WithCancel(r.stopping)
	c.Checker = check.New(options.Options, check.Host{
		Session: r.Dir(), Locate: newKernelFiles(target, r.environment).locate, Notify: c.tellOnce(),
		News: func(news session.Checks) {
			if c.save(); options.News != nil {
				options.News(news)
			}
		},
	})
	r.mirror = mirror.New(c.replaying, mirror.Options{CacheDir: a.cacheDir, Client: c.Checker, Compiler: compiler, SpoolDir: spool, RefuseBinaries: options.RefuseBinaries})
	r.afterReplays = c.conclude
	return c, nil
}

func (c *Check) tellOnce() func(session.Notice) {
	var told sync.Map
	return func(notice session.Notice) {
		if _, repeated := told.LoadOrStore(notice, true); !repeated {
			c.keep(notice)
			c.notify(notice)
		}
	}
}

func (c *Check) save() {
	c.saving.Lock()
	defer c.saving.Unlock()
	if err := c.writer.WriteChecks(c.Results()); err != nil {
		c.notify(unwritable(string(c.Dir()), err).Notice)
	}
}

func (c *Check) conclude() {
	c.save()
	for _, notice := range c.Unmet() {
		c.keep(notice)
	}
	_ = os.Remove(c.Dir().Path(session.CapturesDir)) // stays unless it is empty
}

// CancelReplays ends the replay that is running, and skips all others. The program runs on.
func (c *Check) CancelReplays() { c.cancel() }

// IsCapture reports whether a path is to be opened as a capture rather than as a project.
func IsCapture(path string) bool { return capture.IsFile(path) }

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
	file, err := capture.Open(path)
	if errors.As(err, new(session.VersionError)) {
		return nil, explainVersion(err)
	} else if missing, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fail(ExitOwnFailure, "A check keeps its captures in the folder "+session.CapturesDir+" of its session.", "Cannot open the capture %s: %v.", path, missing.Err)
	} else if err != nil {
		return nil, fail(ExitOwnFailure, "If the file was copied, copy it again.", "Cannot replay %s: %v.", path, err)
	}
	c, err := a.NewCheck(target, runOptions, options)
	if err != nil {
		file.Close()
		return nil, err
	}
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
