package mirror

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"clscope/internal/testbed"
	"clscope/opencl/capture"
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

// byteSet has a bit for each byte of a buffer of 64.
type byteSet uint64

func bytesOf(list ...capture.Span) (set byteSet) {
	for _, span := range list {
		set |= (1<<(span.End-span.Start) - 1) << span.Start
	}
	return set
}

// The oracle applies each command at once, while the mirror hears of a kernel's writes only at its replay.
func TestUnwrittenBytesAreKnownHoweverLateReplaysCome(t *testing.T) {
	testbed.Check(t, func(t *rapid.T) {
		p := &process{}
		buffers := []*object{{space: &space{}, size: 64, references: 1}, {space: &space{}, size: 64, references: 1}}
		var written [2]byteSet
		var waiting []func()
		for range rapid.IntRange(1, 30).Draw(t, "steps") {
			i, start := rapid.IntRange(0, 1).Draw(t, "buffer"), rapid.Uint64Range(0, 56).Draw(t, "start")
			span := capture.Span{Start: start, End: start + rapid.Uint64Range(1, 8).Draw(t, "size")}
			switch rapid.SampledFrom([]string{"write", "copy", "dispatch", "dispatch", "replay"}).Draw(t, "command") {
			case "write":
				buffers[i].markWritten(start, span.End-start)
				written[i] |= bytesOf(span)
			case "copy":
				from := rapid.Uint64Range(0, 56).Draw(t, "from")
				p.noteCopy(buffers[i], start, buffers[1-i], from, span.End-start)
				written[i] |= written[1-i] >> from << start & bytesOf(span)
			case "dispatch":
				waiting = append(waiting, dispatchOn(t, p, buffers[i], span, ^written[i]))
				written[i] |= bytesOf(span)
			default:
				if len(waiting) > 0 {
					waiting[0]()
					waiting = waiting[1:]
				}
			}
		}
		for _, replay := range waiting {
			replay()
		}
		if left := len(p.copies) + len(buffers[0].space.writers) + len(buffers[1].space.writers); left > 0 {
			t.Fatalf("%d writers are never settled", left)
		}
	})
}

// dispatchOn plans a kernel that writes a span, and returns its replay.
func dispatchOn(t *rapid.T, p *process, buffer *object, writes capture.Span, unwritten byteSet) func() {
	k := kernel{parameters: 1, arguments: map[uint64]argument{0: {object: buffer}}}
	r, err := p.reachOf(k)
	if err != nil || bytesOf(r.allocations[0].Unwritten...)&^unwritten != 0 {
		t.Fatalf("the plan claims too much: %v, %v", r, err)
	}
	p.markDispatched(k, r, []bool{true})
	return func() {
		p.updateUnwritten(r, r.allocations)
		got := spans(r.allocations[0].Unwritten)
		if bytesOf(got...) != unwritten {
			t.Fatalf("got %v, want %064b", got, unwritten)
		}
		p.settle(r, [][]capture.Span{got.without(spans{writes})})
	}
}
