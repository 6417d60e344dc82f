package alu

import (
	"math"
	"testing"
)

func TestEveryHalfIsRoundedToFromBothSides(t *testing.T) {
	for below := range uint16(0x7c00) {
		low, high := Half.Decode(uint64(below)), min(Half.Decode(uint64(below+1)), 0x1p16)
		middle := (low + high) / 2
		for _, c := range []struct {
			x           float64
			nearest, up uint16
		}{{low, below, below}, {math.Nextafter(middle, 0), below, below + 1}, {middle, below + below&1, below + 1}, {math.Nextafter(middle, high), below + 1, below + 1}} {
			const minus = 0x8000
			got := [...]uint16{toHalf(c.x, nearestEven), toHalf(c.x, towardZero), toHalf(c.x, towardPositive), toHalf(-c.x, towardPositive), toHalf(-c.x, towardNegative)}
			if want := [...]uint16{c.nearest, below, c.up, minus | below, minus | c.up}; got != want {
				t.Fatalf("%x becomes %x, want %x", c.x, got, want)
			}
		}
	}
}
