package check

import (
	"context"
	"math"
	"slices"

	"clscope/opencl/capture"
)

// A sound device differs widely where a kernel magnifies rounding errors: at a threshold, in a difference of near
// numbers, in a chaotic loop. Then the replay's own results move as far when its roundings are nudged.

const (
	// maxNudges bounds the pairs of replays, of which each nudges every operation up in one and down in the other.
	maxNudges = 8
	// leastMovement is the share of its distance from the device's value by which a value must move.
	leastMovement = 1.0 / 16
	maxSuspects   = 1 << 16
)

// suspect is a number that differs beyond the tolerance.
type suspect struct {
	scalar
	allocation       int
	device, replayed float64
}

// suspects are an even sample of those in a dispatch, and all if they are few.
type suspects struct {
	sample []suspect
	// One in every 1<<thinned of those that have been offered is kept.
	offered, thinned uint
}

func (s *suspects) offer(next suspect) {
	if s.offered++; (s.offered-1)%(1<<s.thinned) != 0 {
		return
	}
	if s.sample = append(s.sample, next); len(s.sample) == maxSuspects {
		for i := range maxSuspects / 2 {
			s.sample[i] = s.sample[2*i]
		}
		s.sample, s.thinned = s.sample[:maxSuspects/2], s.thinned+1
	}
}

func (s suspect) movedIn(memory [][]byte) bool {
	now := s.number(memory[s.allocation])
	if math.IsNaN(s.device) || math.IsNaN(s.replayed) {
		return math.IsNaN(now) != math.IsNaN(s.replayed)
	}
	return now == s.device || math.Abs(now-s.replayed) >= leastMovement*math.Abs(s.device-s.replayed) && now != s.replayed
}

// roundingExplains reports whether every value that differs in an attempt depends so much on rounding.
func (r *replay) roundingExplains(ctx context.Context, a attempt) bool {
	left := a.suspects.sample
	for seed := 1; r.kernel.Rounds && seed <= maxNudges; seed++ {
		for _, a.nudge = range []int{seed, -seed} {
			err := r.withMemory(a.choices, func(d *capture.Dispatch, memory [][]byte) error {
				_, e, err := r.start(d, memory, a.choices, boundsAlone)
				if err == nil {
					err = r.finish(ctx, e)
				}
				left = slices.DeleteFunc(left, func(s suspect) bool { return s.movedIn(memory) })
				return err
			})
			if err != nil || len(left) == 0 {
				return err == nil
			}
		}
		// A few may need another pattern of nudges, but not most.
		if seed > 1 && 2*len(left) > len(a.suspects.sample) {
			break
		}
	}
	return false
}
