package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"clscope/app/project"
	"clscope/debugger/check"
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
	saving    sync.Mutex
	concluded bool
	// timed is false where the device runs no kernels.
	timed bool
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
	options.Wavefront, options.Suppressions = cmp.Or(options.Wavefront, target.Wavefront), slices.Concat(options.Suppressions, target.Suppressions)
	if err := options.Validate(); err != nil {
		return nil, err
	}
	if target.Host != "" {
		return a.newCheckOnHost(target, runOptions, options)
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
	c := &Check{Run: r, compiler: compiler, timed: !options.UseReplay}
	c.replaying, c.cancel = context.WithCancel(r.stopping)
	c.Checker = check.New(options.Options, check.Host{
		Session: r.Dir(), Origins: newKernelFiles(target, r.environment).origins, Notify: c.tellOnce(),
		News: func(news session.Checks) {
			if c.save(c.writeChecks); options.News != nil {
				options.News(news)
			}
		},
	})
	r.mirror = mirror.New(c.replaying, mirror.Options{
		CacheDir: a.cacheDir, Session: r.Dir(), Client: c.Checker, Compiler: compiler, SpoolDir: spool, RefuseBinaries: options.RefuseBinaries, Clock: trace.Now,
	})
	go c.saveNowAndThen()
	r.afterReplays = c.conclude
	return c, nil
}

// newCheckOnHost leaves the replays to the server, so it has no checker.
func (a *App) newCheckOnHost(target Target, runOptions RunOptions, options CheckOptions) (*Check, error) {
	target.Suppressions = nil // they are among the options
	r, err := a.NewRun(target, runOptions)
	if err != nil {
		return nil, err
	}
	r.onHost.check = &options
	return &Check{Run: r, cancel: func() { r.onHost.order(order{CancelReplays: true}) }}, nil
}

// Results returns what the replays have shown so far.
func (c *Check) Results() session.Checks {
	if c.IsRemote() {
		results, _ := c.Dir().ReadChecks() // the session's notices tell of that
		return results
	}
	return c.Checker.Results()
}

// Progress returns false between replays.
func (c *Check) Progress() (check.Progress, bool) {
	if !c.IsRemote() {
		return c.Checker.Progress()
	} else if progress := c.onHost.progress.Load(); progress != nil {
		return *progress, true
	}
	return check.Progress{}, false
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

func (c *Check) save(write func() error) {
	c.saving.Lock()
	defer c.saving.Unlock()
	if c.concluded {
		return
	} else if err := write(); err != nil {
		c.notify(unwritable(string(c.Dir()), err).Notice)
	}
}

func (c *Check) writeChecks() error { return c.writer.WriteChecks(c.Results()) }

func (c *Check) writeAll(withTimes bool) error {
	profile, calls := c.LineProfile()
	err := c.writeChecks()
	if profile == nil {
		return err
	}
	if withTimes {
		if err := addDeviceTimes(c.Dir(), profile.Dispatches, calls); err != nil {
			c.keep(session.Notice{Cause: fmt.Sprintf("The line profile has no times, as the trace cannot be read: %v.", err)})
		}
	}
	return errors.Join(err, c.writer.WriteLineProfile(profile))
}

// saveNowAndThen keeps the counts on disk fresh, for whoever reads the session meanwhile or after we are killed.
func (c *Check) saveNowAndThen() {
	const shortest, rest = 2 * time.Second, 50
	for pause := shortest; ; {
		select {
		case <-c.stopping.Done():
			return
		case <-time.After(pause):
		}
		if start := time.Now(); len(c.Results().Replays) > 0 {
			c.save(func() error { return c.writeAll(false) })
			pause = max(shortest, rest*time.Since(start))
		}
	}
}

func (c *Check) conclude() {
	c.save(func() error {
		c.concluded = true
		return c.writeAll(c.timed)
	})
	for _, notice := range c.Unmet() {
		c.keep(notice)
	}
	_ = os.Remove(c.Dir().Path(session.CapturesDir)) // stays unless it is empty
}

// CancelReplays ends the replay that is running, and skips all others. The program runs on.
func (c *Check) CancelReplays() { c.cancel() }

// LineProfileAt returns the session at a path, if that has a line profile.
func (a *App) LineProfileAt(path string) (session.Dir, error) {
	dir, err := sessionAt(path)
	if err != nil {
		return "", err
	}
	profile, err := dir.ReadLineProfile()
	if m, _ := dir.ReadManifest(); len(m.Ranks) > 0 {
		err = fail(ExitOwnFailure, "Name the session of one, such as "+string(m.Ranks[0].Dir)+".", "Each rank of a job has a line profile of its own.")
	} else if err == nil && profile == nil {
		err = fail(ExitOwnFailure, "clscope check makes one of the dispatches that it replays, unless --checks leaves out lines.", "%s has no line profile.", dir)
	}
	return dir, err
}

// LacksSource reports whether RefuseBinaries could have had some dispatches replayed.
func LacksSource(r session.Replay) bool { return r.Reason == mirror.ErrUnknownBinary.Error() }

// Suppress adds a finding to those that a project says are intended, and saves the project.
func Suppress(p *project.Project, finding session.Finding, reason string) error {
	settings, suppression := p.Settings, check.SuppressionOf(finding)
	suppression.Reason = reason
	settings.Suppressions = append(slices.Clone(settings.Suppressions), suppression)
	return p.Save(settings)
}
