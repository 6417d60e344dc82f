package trace

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"clscope/internal/testbed"
)

func TestTheHighestOfACurveIsThatOfItsSteps(t *testing.T) {
	testbed.Check(t, func(t *rapid.T) {
		var c Curve
		values := rapid.SliceOfN(rapid.Int64Range(0, 1000), 0, 700).Draw(t, "values")
		for i, value := range values {
			c.add(int64(10*i+10), value)
		}
		start := rapid.Int64Range(0, 7100).Draw(t, "start")
		span, want := Span{start, rapid.Int64Range(start, 7100).Draw(t, "end")}, int64(0)
		for i, value := range values {
			if from := int64(10*i + 10); from <= span.End && (from+10 > span.Start || i == len(values)-1) {
				want = max(want, value)
			}
		}
		if got := c.Highest(span); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	testbed.Check(t, func(t *rapid.T) {
		var g Group
		durations := rapid.SliceOfN(rapid.Int64Range(1, 1<<50), 1, 200).Draw(t, "durations")
		for _, d := range durations {
			g.add(d, Event{})
			g.Histogram.add(d)
		}
		slices.Sort(durations)
		if got, want := g.Quantile(0.5), durations[(len(durations)-1)/2]; got < want-want/100 || got > want+want/100 {
			t.Fatalf("median %d, want %d", got, want)
		}
	})
}
