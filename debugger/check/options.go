package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"clscope/debugger/check/hazard"
)

// DefaultPatience is how long a replay may go on without finishing a work-group.
const DefaultPatience = time.Minute

// Options are the user's choices.
type Options struct {
	// Checks names what to look for. Empty means all.
	Checks []string
	// Kernels and Dispatches choose the dispatches; one has to be in both. Empty means any.
	Kernels    []string
	Dispatches []Numbers
	// UseReplay gives the program the engine's results, and keeps the kernels from the device.
	UseReplay bool
	// Keep keeps the capture of every chosen dispatch, as choosing them by number does.
	Keep bool
	// Patience ends a replay in which no work-group finishes for so long. Zero is DefaultPatience.
	Patience time.Duration
	// Wavefront is the width for the line profile. Zero is DefaultWavefront.
	Wavefront    int
	Suppressions []Suppression
}

// The widths of a wavefront.
const (
	DefaultWavefront = 32
	MaxWavefront     = 1024
)

// The names of the checks.
const (
	Bounds        = "bounds"
	Races         = "races"
	Uninitialized = "uninitialized"
	Barriers      = "barriers"
	Access        = "access"
	Division      = "division"
	Lines         = "lines"
)

// Names lists the checks.
func Names() []string {
	return []string{Bounds, Races, Uninitialized, Barriers, Access, Division, Lines}
}

func (o Options) wants(name string) bool {
	named := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(o.Checks, name) })
	}
	// Who names the four main checks means every check.
	return len(o.Checks) == 0 || named(name) || name != Lines && named(Bounds, Races, Uninitialized, Barriers)
}

func (o Options) hazards() hazard.Checks {
	return hazard.Checks{
		Races: o.wants(Races), Uninitialized: o.wants(Uninitialized), Barriers: o.wants(Barriers), Accesses: o.wants(Access), Division: o.wants(Division),
	}
}

// ValidateWavefront takes 0 for the default.
func ValidateWavefront(width int) error {
	if width < 0 || width > MaxWavefront {
		return fmt.Errorf("a wavefront has 1 to %d work-items, not %d", MaxWavefront, width)
	}
	return nil
}

// Validate refuses a check that would otherwise seem to have found nothing.
func (o Options) Validate() error {
	for _, name := range o.Checks {
		if !slices.Contains(Names(), name) {
			return fmt.Errorf("there is no check named %q; the checks are %s", name, strings.Join(Names(), ", "))
		}
	}
	if o.Patience < 0 {
		return fmt.Errorf("the time limit %v is negative", o.Patience)
	}
	return ValidateWavefront(o.Wavefront)
}

func (o Options) keepsAll() bool { return o.Keep || len(o.Dispatches) > 0 }

func (o Options) chooses(number uint64, kernel string) bool {
	return (len(o.Kernels) == 0 || slices.Contains(o.Kernels, kernel)) &&
		(len(o.Dispatches) == 0 || slices.ContainsFunc(o.Dispatches, func(n Numbers) bool { return n.First <= number && number <= n.Last }))
}

// Numbers are the dispatches from First to Last.
type Numbers struct{ First, Last uint64 }

// ParseNumbers reads "7" or "7-12".
func ParseNumbers(text string) (n Numbers, err error) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	if n.First, err = strconv.ParseUint(first, 10, 64); err == nil {
		n.Last, err = strconv.ParseUint(last, 10, 64)
	}
	if err != nil || n.First == 0 || n.Last < n.First {
		return n, fmt.Errorf("%q does not number dispatches, which count from 1: give a number such as 7, or a range such as 7-12", text)
	}
	return n, nil
}
