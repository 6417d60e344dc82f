package mirror

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"clscope/internal/testbed"
)

func TestSpansAgreeWithASetOfBytes(t *testing.T) {
	testbed.Check(t, func(t *rapid.T) {
		var s spans
		var written [64]bool
		bounds := func() (uint64, uint64) {
			start := rapid.Uint64Range(0, 64).Draw(t, "start")
			return start, rapid.Uint64Range(start, 64).Draw(t, "end")
		}
		for range rapid.IntRange(0, 12).Draw(t, "steps") {
			start, end := bounds()
			adding := rapid.Bool().Draw(t, "adding")
			if adding {
				s.add(start, end)
			} else {
				s.remove(start, end)
			}
			copy(written[start:end], slices.Repeat([]bool{adding}, 64))
		}
		start, end := bounds()
		got := slices.Repeat([]bool{true}, int(end-start))
		for _, gap := range s.gaps(start, end).moved(start, 0) {
			clear(got[gap.Start:gap.End])
		}
		if !slices.Equal(got, written[start:end]) {
			t.Fatalf("%v has the gaps %v", s, s.gaps(start, end))
		}
	})
}
