package trace

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"clscope/internal/testbed"
)

func TestRecordSizes(t *testing.T) {
	if call, command := unsafe.Sizeof(packedCall{}), unsafe.Sizeof(Command{}); call != 16 || command != 72 {
		t.Errorf("a call takes %d bytes and a command %d", call, command)
	}
}

// randomTrack has lengths and gaps that span many orders of magnitude.
func randomTrack(random *rand.Rand, events int) (*Track, []Span) {
	t := &Trace{long: map[CallID]int64{}}
	track, spans, now := &Track{trace: t, kind: CallEvent}, []Span{}, int64(0)
	for range events {
		start := now + random.Int64N(1<<random.IntN(12))
		now = start + random.Int64N(1<<random.IntN(12)) + int64(random.IntN(500)/499)<<25
		id := t.calls.add(packedCall{head: uint64(start)})
		t.setDuration(CallID(id), now-start, flagReturned)
		track.add(id, start, now)
		if spans = append(spans, Span{start, now}); random.IntN(100) == 0 {
			t.calls.add(packedCall{}) // another thread's
		}
	}
	return track, spans
}

func TestScanAgreesWithLookingAtEveryEvent(t *testing.T) {
	testbed.Check(t, func(t *rapid.T) {
		track, spans := randomTrack(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.IntRange(1, 20000).Draw(t, "events"))
		end := spans[len(spans)-1].End
		start := rapid.Int64Range(0, end).Draw(t, "start")
		window, resolution := Span{start, rapid.Int64Range(start, end).Draw(t, "end")}, rapid.Int64Range(-1, end).Draw(t, "resolution")

		covered := make([]bool, len(spans))
		next := 0
		track.Scan(window, resolution, func(p Piece) {
			first := max(next, p.Position-p.Count+1)
			for spans[first].Start != p.Start || first+p.Count > len(spans) || spans[first+p.Count-1].End != p.End {
				first++
			}
			var busy, longest int64
			for i, span := range spans[first : first+p.Count] {
				busy, longest, covered[first+i] = busy+span.Duration(), max(longest, span.Duration()), true
			}
			if next = first + p.Count; p.Busy != busy || p.Longest != longest || spans[p.Position].Duration() != longest || (p.Count > 1 && p.Duration() > resolution) {
				t.Fatalf("piece %+v, whose events are busy for %d, the longest for %d", p, busy, longest)
			}
		})
		for i, span := range spans {
			if span.Overlaps(window) && !covered[i] && span.Duration() > 0 {
				t.Fatalf("event %d at %v is in no piece", i, span)
			}
		}
		if position := rapid.IntRange(0, len(spans)-1).Draw(t, "position"); track.Find(track.At(position)) != position {
			t.Fatalf("event %d is not found", position)
		}
	})
}

func TestScanFollowsPixelsNotEvents(t *testing.T) {
	const pixels = 1000
	track, spans := randomTrack(rand.New(rand.NewPCG(1, 1)), 1_000_000)
	for length := spans[len(spans)-1].End; length > pixels; length /= 3 {
		pieces := 0
		track.Scan(Span{0, length}, length/pixels, func(Piece) { pieces++ })
		if pieces > 40*pixels {
			t.Errorf("%d pieces for %d ns", pieces, length)
		}
	}
}
