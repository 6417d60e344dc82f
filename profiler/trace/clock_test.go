package trace

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"clscope/internal/testbed"
)

func TestClockFitFindsOffsetAndDrift(t *testing.T) {
	testbed.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		zero, drift := rapid.Uint64Range(1<<40, 1<<63).Draw(t, "zero"), float64(rapid.IntRange(-1000, 1000).Draw(t, "ppm"))*1e-6
		device := func(host int64) uint64 { return zero + uint64(float64(host)*(1+drift)) }
		var clock deviceClock
		for i, now := 0, int64(0); i < 2000; i++ {
			now += random.Int64N(2_000_000)
			// Most calls stamp their command within 2 µs. One in ten is held up, and one in ten blocks.
			queued := now + 300 + random.Int64N(1700) + int64(random.IntN(10)/9)*random.Int64N(500_000)
			start := queued + random.Int64N(3_000_000)
			end := start + random.Int64N(100_000)
			call := Span{now, queued + 500}
			if random.IntN(10) == 0 {
				call.End = end + 5000
			}
			now = call.End
			host := clock.toHost([4]uint64{device(queued), device(queued), device(start), device(end)}, call, end+5000+random.Int64N(1e6))
			if miss := host[2] - start; host[0] < call.Start || (i > 200 && max(miss, -miss) > 3000) {
				t.Fatalf("command %d is placed %d ns off", i, miss)
			}
		}
	})
}
