package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"clscope/debugger/check/hazard"
	"clscope/session"
)

func (r *replay) verdictOn(ctx context.Context, a attempt) outcome {
	reason := a.far.first
	if a.farViews > 1 {
		reason += fmt.Sprintf("; %s too", english.Plural(a.farViews-1, "other argument differs", "other arguments differ"))
	}
	switch {
	case r.supply != nil:
		return outcome{verdict: session.Unverified, reason: "the program got the replay's results, and the device did not run the kernel"}
	case !r.file.DeviceFinished:
		return outcome{verdict: session.Unverified, reason: "the device gave no result: the kernel failed, or the program ended first", telling: true}
	case a.agrees() && a.near.count == 0:
		return outcome{verdict: session.Match}
	case a.agrees():
		return outcome{verdict: session.Close, reason: a.near.first}
	case len(a.findings) > 0:
		return blame(reason, a.findings)
	case r.kernel.OrderMatters:
		return outcome{verdict: session.OrderDependent, reason: reason + "; the kernel's atomic operations can happen in any order"}
	case r.file.Overlapped && a.onlyUntouched:
		return outcome{verdict: session.OrderDependent, reason: reason + "; another dispatch may have written there at the same time"}
	case r.roundingExplains(ctx, a):
		return outcome{verdict: session.Close, reason: reason + "; the kernel magnifies rounding errors, and other roundings move those values as far"}
	}
	if findings := r.otherFindings(ctx, a); len(findings) > 0 {
		o := blame(reason, findings)
		o.lead = session.Notice{
			Cause:  fmt.Sprintf("The replay of %s differs from the device, and the checks that were not chosen find a fault that can explain it.", r.file.Kernel),
			Remedy: "To see it, run clscope check without --checks, on the program or on the capture.",
		}
		return o
	} else if r.guessesGroups() {
		return outcome{verdict: session.Unverified, reason: reason + "; the driver chose the size of a work-group, and none that was tried agrees", telling: true}
	}
	return outcome{verdict: session.Differs, reason: reason, telling: true, lead: session.Notice{
		Cause:  fmt.Sprintf("The replay of %s differs from the device, and the checks find no fault in it. Rounding does not explain it either, so the driver may be wrong.", r.file.Kernel),
		Remedy: "Run the check with --use-replay, to see whether the program is right with the replay's results.",
	}}
}

// otherFindings runs the checks that were not chosen, since they may tell why a replay differs.
func (r *replay) otherFindings(ctx context.Context, first attempt) []session.Finding {
	every := Options{Checks: []string{Bounds, Races, Uninitialized, Barriers}}
	if r.options.hazards() == every.hazards() && r.options.wants(Bounds) {
		return nil
	}
	a, _ := r.attempt(ctx, first.choices, every) // what it has found by then still counts
	return a.findings
}

// blame gives the verdict on a kernel that differs, and has findings.
func blame(reason string, findings []session.Finding) outcome {
	if i := slices.IndexFunc(findings, func(f session.Finding) bool { return f.Kind == hazard.Race }); i >= 0 {
		return outcome{verdict: session.OrderDependent, reason: fmt.Sprintf("%s; the race at %s can explain that", reason, findings[i].Position), telling: true}
	}
	f := findings[0]
	return outcome{verdict: session.Differs, reason: fmt.Sprintf("%s; the kernel's faults can explain that, such as %s at %s", reason, f.Kind, f.Position), telling: true}
}
