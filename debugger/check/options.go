package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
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
}

var (
	available = []string{"bounds"}
	reserved  = []string{"races", "uninitialized", "barriers"}
)

// Validate refuses a check that would otherwise seem to have found nothing.
func (o Options) Validate() error {
	for _, name := range o.Checks {
		if slices.Contains(reserved, name) {
			return fmt.Errorf("this version of clscope cannot check %s; it checks %s", name, strings.Join(available, ", "))
		} else if !slices.Contains(available, name) {
			return fmt.Errorf("there is no check named %q; clscope checks %s", name, strings.Join(available, ", "))
		}
	}
	if o.Patience < 0 {
		return fmt.Errorf("the time limit %v is negative", o.Patience)
	}
	return nil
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
