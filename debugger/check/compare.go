package check

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

// difference sums up the numbers that differ in one view.
type difference struct {
	count int64
	// first describes the first of them.
	first string
	// untouched counts those that the replay left as they were.
	untouched int64
}

// comparison is the outcome for a whole dispatch. A difference is that of the first view that has one.
type comparison struct {
	near, far difference
	// farViews counts the views with a difference beyond the tolerance, and onlyUntouched says that the replay
	// wrote none of those numbers.
	farViews      int
	onlyUntouched bool
	suspects      suspects
}

// comparer compares one view of the replay's memory with the device's.
type comparer struct {
	layout
	capture.Allocation
	replayed []byte
	least    tolerance // for any type
	mean     float64   // NaN until it is needed
	index    int       // of the allocation
	suspects *suspects
}

const block = 4096

// nextDifference returns the first place from at on where two memories differ, or end.
func nextDifference(a, b []byte, at, end int64) int64 {
	for size := int64(8); at < end; at, size = at+size, min(2*size, block) {
		if size = min(size, end-at); !bytes.Equal(a[at:at+size], b[at:at+size]) {
			for a[at] == b[at] {
				at++
			}
			return at
		}
	}
	return end
}

func (c *comparer) meanChanged() float64 {
	if !math.IsNaN(c.mean) {
		return c.mean
	}
	// A sample serves, and keeps the cost away from the size of the buffer.
	const samples = 4096
	var sum, count float64
	stride := (c.end - c.start) / samples
	for at := nextDifference(c.Before, c.After, c.start, c.end); at < c.end; at = nextDifference(c.Before, c.After, at+max(stride, 1), c.end) {
		if s := c.scalarAt(at, nil); s.SourceType != nil && s.Kind == ir.SourceFloat {
			if size := math.Abs(s.float(c.After)); size <= math.MaxFloat64 {
				sum, count = sum+size, count+1
			}
			at = s.at + s.Size - 1
		}
	}
	c.mean = sum / max(count, 1)
	return c.mean
}

func (c *comparer) tolerance(size int64) tolerance {
	t := tolerances[size]
	t.relative, t.ofMean = max(t.relative, c.least.relative), max(t.ofMean, c.least.ofMean)
	return t
}

func (c *comparer) isNear(s scalar) bool {
	if s.Kind != ir.SourceFloat {
		gap := s.integer(c.After) - s.integer(c.replayed)
		return c.normalized && gap >= -1 && gap <= 1
	}
	device, replay, t := s.float(c.After), s.float(c.replayed), c.tolerance(s.Size)
	if math.IsNaN(device) || math.IsNaN(replay) || math.IsInf(device, 0) || math.IsInf(replay, 0) {
		return math.IsNaN(device) && math.IsNaN(replay)
	}
	gap := math.Abs(device - replay)
	return gap <= t.relative*max(math.Abs(device), math.Abs(replay)) || gap < t.smallestNormal || gap <= t.ofMean*c.meanChanged()
}

// skipNearFloats counts its way through the common case, in which most results differ in their last bits.
func (c *comparer) skipNearFloats(at int64, near *difference) int64 {
	relative := float32(c.tolerance(4).relative)
	for end := min(c.end-3, at+block); at < end; at += 4 {
		x, y := binary.LittleEndian.Uint32(c.After[at:]), binary.LittleEndian.Uint32(c.replayed[at:])
		device := math.Float32frombits(x)
		if gap, bound := device-math.Float32frombits(y), relative*math.Float32frombits(x&^(1<<31)); x != y && !(gap < bound && -gap < bound) {
			break
		} else if x != y {
			near.count++
		}
	}
	return at
}

func (c *comparer) compare(from, to int64, near, far *difference) {
	plain := c.plainFloats() && c.image == nil
	for at := nextDifference(c.After, c.replayed, from, to); at < to; at = nextDifference(c.After, c.replayed, at, to) {
		s := c.scalarAt(at, nil)
		if at++; s.SourceType == nil {
			continue
		}
		d := far
		if c.isNear(s) {
			d = near
		}
		if d.count++; d.count == 1 {
			name := c.name
			c.scalarAt(s.at, &name)
			d.first = fmt.Sprintf("%s is %s on the device and %s in the replay", name, s.text(c.After), s.text(c.replayed))
		}
		if d == far {
			c.suspects.offer(suspect{s, c.index, s.number(c.After), s.number(c.replayed)})
			if s.bits(c.Before) == s.bits(c.replayed) {
				d.untouched++
			}
		}
		if at = s.at + s.Size; plain && near.count > 0 && to == c.end {
			at = c.skipNearFloats(at, near)
		}
	}
}

func (d difference) describe(l layout) string {
	place := l.name
	if l.argument >= 0 {
		place = fmt.Sprintf("argument %d (%s)", l.argument, l.name)
	}
	return fmt.Sprintf("%s %s in %s; first, %s", humanize.Comma(d.count), english.PluralWord(int(d.count), "value differs", "values differ"), place, d.first)
}

// uncovered returns the parts of a view that none of the earlier ones covers.
func uncovered(l layout, earlier []layout) [][2]int64 {
	parts := [][2]int64{{l.start, l.end}}
	for _, e := range earlier {
		var rest [][2]int64
		for _, part := range parts {
			for _, piece := range [][2]int64{{part[0], min(part[1], e.start)}, {max(part[0], e.end), part[1]}} {
				if piece[0] < piece[1] {
					rest = append(rest, piece)
				}
			}
		}
		parts = rest
	}
	return parts
}

// compare reads each byte by the first of an allocation's layouts that covers it.
func compare(allocations []capture.Allocation, memory [][]byte, layouts [][]layout, least tolerance) comparison {
	result := comparison{onlyUntouched: true}
	for i, allocation := range allocations {
		// The host is free to use a block that the kernel does not.
		if allocation.After == nil || (allocation.Undeclared && bytes.Equal(allocation.Before, memory[i])) {
			continue
		}
		for j, l := range layouts[i] {
			c := comparer{l, allocation, memory[i], least, math.NaN(), i, &result.suspects}
			var near, far difference
			for _, part := range uncovered(l, layouts[i][:j]) {
				c.compare(part[0], part[1], &near, &far)
			}
			result.add(l, near, far)
		}
	}
	return result
}

func (c *comparison) add(l layout, near, far difference) {
	if near.count > 0 && c.near.count == 0 {
		c.near = difference{count: near.count, first: near.describe(l)}
	}
	if far.count > 0 {
		if c.farViews++; c.farViews == 1 {
			c.far = difference{count: far.count, first: far.describe(l)}
		}
		c.onlyUntouched = c.onlyUntouched && far.untouched == far.count
	}
}
