package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"clscope/profiler/trace"
)

func sample(durations ...float64) Side {
	s, n := Side{Calls: int64(len(durations)), Timed: int64(len(durations)), Min: math.MaxInt64}, float64(len(durations))
	for _, d := range durations {
		s.Total, s.Min, s.Max = s.Total+int64(d), min(s.Min, int64(d)), max(s.Max, int64(d))
	}
	for _, d := range durations {
		s.variance += math.Pow(d-float64(s.Total)/n, 2) / max(1, n-1) * n
	}
	s.freedom, s.turns = n-1, make([]int64, len(trace.Group{}.Turns))
	for i, d := range durations {
		s.turns[i%len(s.turns)] += int64(d)
	}
	return s
}

func paired(before, after Side) Change {
	pair(&before, &after)
	return change("k", before, after)
}

func TestMixedSizesHideNoChange(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pyramids := func(count int, scale float64) Side {
		durations := make([]float64, 6*count)
		for i := range durations {
			durations[i] = scale * 1e7 / math.Pow(4, float64(i%6)) * (1 + 0.05*random.NormFloat64())
		}
		return sample(durations...)
	}
	for _, count := range []int{3, 10, 100} {
		alarms, found := 0, 0
		for range 1000 {
			if paired(pyramids(count, 1), pyramids(count, 1)).Verdict != Same {
				alarms++
			}
			if paired(pyramids(count, 1), pyramids(count, 1.3)).Verdict == Slower {
				found++
			}
		}
		if alarms > 120 || found < 980 {
			t.Errorf("with %d pyramids: %d false alarms and %d changes found, in 1000", count, alarms, found)
		}
	}
}

func TestNoiseIsCalledAChangeOnceInTwenty(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(count int, mean float64) Side {
		durations := make([]float64, count)
		for i := range durations {
			durations[i] = mean + 1e5*random.NormFloat64()
		}
		return sample(durations...)
	}
	for _, count := range []int{8, 200} {
		alarms, found := 0, 0
		for range 2000 {
			if paired(draw(count, 1e6), draw(count, 1e6)).Verdict != Same {
				alarms++
			}
			if paired(draw(count, 1e6), draw(count, 1.3e6)).Verdict == Slower {
				found++
			}
		}
		if alarms < 60 || alarms > 140 || found < 1980 {
			t.Errorf("with %d a side: %d false alarms and %d changes found, in 2000", count, alarms, found)
		}
	}
}

func TestWhatIsPastAThreshold(t *testing.T) {
	steady := sample(10e6, 10e6, 10e6)
	for name, c := range map[string]struct {
		before, after Side
		want          int
	}{
		"slower by less":          {sample(1e6, 1e6), sample(1.05e6, 1.05e6), 0},
		"slower by more":          {sample(1e6, 1e6), sample(1.2e6, 1.2e6), 1},
		"faster":                  {sample(1e6, 1e6), sample(1e5, 1e5), 0},
		"run more often":          {sample(1e6, 1e6), sample(1e6, 1e6, 1e6), 1},
		"within the spread":       {sample(1e6, 3e6, 2e6), sample(3.5e6, 1.5e6, 2.5e6), 0},
		"slower, with an outlier": {sample(1e6, 1e6, 1e6), sample(2e6, 2e6, 20e6), 1},
		"by microseconds":         {sample(1e3, 1e3), sample(5e3, 5e3), 0},
		"a small part":            {sample(1e5, 1e5), sample(2e5, 2e5), 0},
		"run once":                {sample(20e6), sample(30e6), 1},
		"once large, else tiny":   {sample(20e6, 1e4, 1e4, 1e4), sample(30e6, 1e4, 1e4, 1e4), 1},
		"new":                     {Side{}, sample(1e6), 0},
	} {
		comparison := Comparison{Kernels: []Change{paired(c.before, c.after)}, Totals: []Change{change("", steady, steady), {}, {}}}
		threshold := DefaultThreshold()
		threshold.Percent = 10
		if got := len(comparison.Apply(threshold)); got != c.want {
			t.Errorf("%s: %d past it, want %d", name, got, c.want)
		}
	}
}
