package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.uber.org/zap"

	"clscope/app/project"
	"clscope/profiler/advice"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/session"
)

// followInterval is how often a live session is read again.
const followInterval = 200 * time.Millisecond

// sessionAt takes a session's folder, or its manifest.
func sessionAt(path string) (session.Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if filepath.Base(path) == session.ManifestFile {
		path = filepath.Dir(path)
	}
	const remedy = "Give the folder that a run made; a project's are in NAME.sessions beside it."
	if _, err := os.ReadDir(path); err != nil {
		return "", fail(ExitOwnFailure, remedy, "Cannot open the session %s: %v.", path, reason(err))
	}
	if dir := session.Dir(path); dir.IsSession() {
		return dir, nil
	}
	return "", fail(ExitOwnFailure, remedy, "%s is not a session: it has no %s.", path, session.ManifestFile)
}

// IsSession reports whether a path is to be opened as a session rather than as a project.
func IsSession(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || filepath.Base(path) == session.ManifestFile)
}

// OpenSession prepares to read a session. It runs nothing.
func (a *App) OpenSession(path string, mode trace.Mode) (*trace.Trace, error) {
	dir, err := sessionAt(path)
	if err != nil {
		return nil, err
	}
	t, err := trace.Open(dir, mode)
	if err != nil {
		return nil, explainVersion(err)
	}
	t.Locate = a.ownCaller
	return t, nil
}

func explainVersion(err error) error {
	if errors.As(err, new(session.VersionError)) {
		return fail(ExitOwnFailure, "Upgrade clscope.", "%v.", err)
	}
	return err
}

// Read reads all that a session holds now. Progress may be nil.
func (a *App) Read(ctx context.Context, t *trace.Trace, progress func(fraction float64)) error {
	if err := t.Refresh(ctx, progress); err != nil {
		return explainVersion(err)
	}
	if t.Complete {
		for _, notice := range summary.Notices(t) {
			a.Log.Warn(notice.Cause, zap.String("remedy", notice.Remedy), zap.String("session", string(t.Dir)))
		}
	}
	return nil
}

// Follow reads a session until its run has ended, and calls changed after each look.
func (a *App) Follow(ctx context.Context, t *trace.Trace, progress func(fraction float64), changed func()) error {
	for ; ; progress = nil {
		if err := a.Read(ctx, t, progress); err != nil {
			return err
		}
		if changed(); t.Complete {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(followInterval):
		}
	}
}

// Sessions returns a project's sessions, newest first.
func (a *App) Sessions(p *project.Project) ([]session.Dir, error) {
	dirs, err := session.List(p.SessionsDir())
	started := map[session.Dir]time.Time{}
	for _, dir := range dirs {
		manifest, _ := dir.ReadManifest() // a damaged one goes last, and explains itself when opened
		started[dir] = manifest.Started
	}
	slices.SortFunc(dirs, func(a, b session.Dir) int { return cmp.Or(started[b].Compare(started[a]), cmp.Compare(a, b)) })
	return dirs, err
}

// Advise reads a session for its totals and advice. The caller closes the trace. Progress may be nil.
func (a *App) Advise(ctx context.Context, dir session.Dir, progress func(fraction float64)) (*trace.Trace, *advice.Adviser, error) {
	t, err := a.OpenSession(string(dir), trace.TotalsOnly)
	if err != nil {
		return nil, nil, err
	}
	adviser := advice.Watch(t)
	return t, adviser, a.Read(ctx, t, progress)
}
