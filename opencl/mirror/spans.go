package mirror

import (
	"slices"
	"sort"

	"clscope/opencl/capture"
)

// maxSpans bounds a set of spans. Past it the gaps count as written, which can hide a fault but not invent one.
const maxSpans = 4096

// spans are in order, and neither overlap nor touch.
type spans []capture.Span

// touching returns the range of the spans that overlap or touch the bytes.
func (s spans) touching(start, end uint64) (first, after int) {
	return sort.Search(len(s), func(i int) bool { return s[i].End >= start }), sort.Search(len(s), func(i int) bool { return s[i].Start > end })
}

func (s *spans) add(start, end uint64) {
	if start >= end {
		return
	}
	first, after := s.touching(start, end)
	if len(*s) >= maxSpans {
		first, after = 0, len(*s)
	}
	if first < after {
		start, end = min(start, (*s)[first].Start), max(end, (*s)[after-1].End)
	}
	*s = slices.Replace(*s, first, after, capture.Span{Start: start, End: end})
}

func (s *spans) remove(start, end uint64) {
	first, after := s.touching(start, end)
	if first == after || start >= end {
		return
	}
	rest := []capture.Span{{Start: (*s)[first].Start, End: start}, {Start: end, End: (*s)[after-1].End}}
	*s = slices.Replace(*s, first, after, slices.DeleteFunc(rest, func(span capture.Span) bool { return span.Start >= span.End })...)
}

// gaps returns what the spans leave out of some bytes.
func (s spans) gaps(start, end uint64) spans { return spans{{Start: start, End: end}}.without(s) }

func (s spans) without(other spans) (rest spans) {
	for _, span := range s {
		first, after := other.touching(span.Start, span.End)
		for _, hole := range other[first:after] {
			if hole.Start > span.Start {
				rest = append(rest, capture.Span{Start: span.Start, End: hole.Start})
			}
			span.Start = max(span.Start, hole.End)
		}
		if span.Start < span.End {
			rest = append(rest, span)
		}
	}
	return rest
}

// moved returns the spans as they lie once the byte at from is at to.
func (s spans) moved(from, to uint64) (moved spans) {
	for _, span := range s {
		moved = append(moved, capture.Span{Start: span.Start - from + to, End: span.End - from + to})
	}
	return moved
}
