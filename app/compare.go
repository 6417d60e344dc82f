package app

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"clscope/profiler/compare"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/session"
)

// Comparison is two sessions compared.
type Comparison struct {
	Before string `json:"before"`
	After  string `json:"after"`
	// Notices tell of what makes the two hard to compare.
	Notices []session.Notice `json:"notices,omitempty"`
	compare.Comparison
}

// Compare reads two sessions or files side by side.
func (a *App) Compare(ctx context.Context, before, after string) (*Comparison, error) {
	var traces [2]*trace.Trace
	var errs [2]error
	var group sync.WaitGroup
	for i, path := range []string{before, after} {
		group.Go(func() { traces[i], errs[i] = a.totalsOf(ctx, path) })
	}
	if group.Wait(); cmp.Or(errs[:]...) != nil {
		return nil, cmp.Or(errs[:]...)
	}
	c := &Comparison{Before: before, After: after, Comparison: compare.Of(&traces[0].Totals, &traces[1].Totals)}
	for i, t := range traces {
		name := []string{before, after}[i]
		if exit := t.Manifest.Exit; !t.Complete || (exit != nil && exit.Code != 0) {
			c.Notices = append(c.Notices, session.Notice{Cause: name + ": the program " + summary.Outcome(t) + "."})
		}
		if t.Manifest.Debugged || t.Dir.HasChecks() {
			c.Notices = append(c.Notices, session.Notice{Cause: name + ": the program ran under Debug or Check, which change its times.", Remedy: "Compare runs of Profile."})
		}
		for _, notice := range slices.Concat(t.Manifest.Notices, t.Notices()) {
			c.Notices = append(c.Notices, session.Notice{Cause: name + ": " + notice.Cause})
		}
	}
	return c, nil
}

func (a *App) totalsOf(ctx context.Context, path string) (*trace.Trace, error) {
	dir, err := a.SessionAt(ctx, path, nil)
	if err != nil {
		return nil, err
	} else if isRunFile(path) {
		defer a.RemoveImports(dir)
	}
	t, err := a.OpenSession(string(dir), trace.TotalsOnly)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return t, a.Read(ctx, t, nil)
}
