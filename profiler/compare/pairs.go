package compare

import "math"

// pair narrows the spread of two sides that ran the same jobs in the same order. A kernel that goes through an image
// pyramid varies far more by its sizes than by noise, and that would hide any change.
func pair(before, after *Side) {
	n := min(len(before.turns), int(before.Timed))
	if before.Timed != after.Timed || n < 3 || before.Total <= 0 {
		return
	}
	// The jackknife of the totals' ratio: how far it moves when one pair is left out.
	var sum, squares float64
	for i := range n {
		ratio := float64(after.Total-after.turns[i]) / float64(max(1, before.Total-before.turns[i]))
		sum, squares = sum+ratio, squares+ratio*ratio
	}
	count := float64(n)
	variance := max(0, squares-sum*sum/count) * (count - 1) / count * math.Pow(float64(before.Total), 2)
	// Pairs of like commands can agree by chance, but seldom this well.
	if variance < (before.variance+after.variance)/8 {
		before.variance, before.freedom = variance/2, (count-1)/2
		after.variance, after.freedom = before.variance, before.freedom
	}
}

// isOneCommand reports whether a single command has most of the time, so that the others say little of its spread.
func (s Side) isOneCommand() bool { return s.Max > s.Total/10*9 }
