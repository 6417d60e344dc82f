package trace

import (
	"math"
	"math/bits"
	"slices"
	"sync"
)

// octave is the number of buckets for each doubling of a duration, so each is 1.1% wider than the last.
const octave = 64

// Histogram counts durations in buckets whose width grows with the duration.
type Histogram struct {
	first  int
	counts []uint32
}

var bucketStarts = sync.OnceValue(func() []int64 {
	starts := make([]int64, 63*octave)
	for i := range starts {
		starts[i] = int64(math.Ceil(math.Exp2(float64(i) / octave)))
	}
	return starts
})

func bucketOf(duration int64) int {
	first := octave * min(max(0, bits.Len64(uint64(duration))-1), 62)
	after, _ := slices.BinarySearch(bucketStarts()[first:first+octave], duration+1)
	return first + after // bucket 0 has the durations of 0
}

func bucketStart(bucket int) int64 {
	if bucket == 0 {
		return 0
	}
	return bucketStarts()[min(bucket, len(bucketStarts()))-1]
}

func (h *Histogram) add(duration int64) {
	bucket := bucketOf(duration)
	if len(h.counts) == 0 {
		h.first = bucket
	} else if bucket < h.first {
		h.counts, h.first = slices.Concat(make([]uint32, h.first-bucket), h.counts), bucket
	}
	if missing := bucket - h.first + 1 - len(h.counts); missing > 0 {
		h.counts = append(h.counts, make([]uint32, missing)...)
	}
	h.counts[bucket-h.first]++
}

// Widened adds empty buckets on both sides of a histogram that has fewer than so many.
func (h *Histogram) Widened(least int) *Histogram {
	margin := make([]uint32, min(h.first, max(0, least-len(h.counts))/2))
	return &Histogram{h.first - len(margin), slices.Concat(margin, h.counts, margin)}
}

// Bar counts the durations from From up to, and without, To.
type Bar struct {
	From  int64 `json:"from_ns"`
	To    int64 `json:"to_ns"`
	Count int64 `json:"count"`
}

// Bars joins the buckets into at most so many bars, from the shortest duration to the longest.
func (h *Histogram) Bars(most int) (bars []Bar) {
	width := (len(h.counts) + most - 1) / most
	for at := 0; at < len(h.counts); at += width {
		bar := Bar{From: bucketStart(h.first + at), To: bucketStart(h.first + at + width)}
		for _, count := range h.counts[at:min(at+width, len(h.counts))] {
			bar.Count += int64(count)
		}
		bars = append(bars, bar)
	}
	return bars
}

// Quantile returns the duration that a share of the group's timed commands do not exceed, to within 1%.
func (g *Group) Quantile(share float64) int64 {
	h, seen := &g.Histogram, int64(0)
	for i, count := range h.counts {
		if seen += int64(count); float64(seen) >= share*float64(g.Timed) {
			middle := (bucketStart(h.first+i) + bucketStart(h.first+i+1) - 1) / 2
			return min(max(middle, min(g.Min, 2*middle)), g.Max) // Min passes over 0
		}
	}
	return g.Max
}
