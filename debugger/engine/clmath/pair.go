// Package clmath has the maths functions of OpenCL C that package math lacks, or has with other special cases, with more
// error than OpenCL allows a double, or too slowly.
//
// The common ones look up a nearby point in a table and add a few terms of a Taylor series. They do not branch on
// ordinary arguments, which differ from lane to lane and so would be mispredicted.
package clmath

import "math"

// pair is a number with twice the precision of a double: high + low.
type pair struct{ high, low float64 }

func sum(x, y float64) pair {
	s := x + y
	fromY := s - x
	return pair{s, (x - (s - fromY)) + (y - fromY)}
}

func (p pair) plus(q pair) pair {
	s := sum(p.high, q.high)
	return sum(s.high, s.low+p.low+q.low)
}

func (p pair) times(q pair) pair {
	high := float64(p.high * q.high)
	return pair{high, math.FMA(p.high, q.high, -high) + p.high*q.low + p.low*q.high}
}

func (p pair) scaled(by float64) pair {
	high := float64(p.high * by)
	return pair{high, math.FMA(p.high, by, -high) + p.low*by}
}

func (p pair) over(q pair) pair {
	high := p.high / q.high
	return pair{high, (math.FMA(-high, q.high, p.high) + p.low - high*q.low) / q.high}
}

// series is for the tables. It sums terms of which each is the last times x, over what divisor gives for its number.
func series(first, x pair, divisor func(n float64) pair) pair {
	total := first
	for n, term := 1.0, first; math.Abs(term.high) > 0x1p-80; n++ {
		term = term.times(x).over(divisor(n))
		total = total.plus(term)
	}
	return total
}

// Adding rounder to a number below 2^51 leaves the nearest integer in the low bits.
const rounder = 0x1.8p52

func isOrdinary(x float64) bool { return math.Float64bits(x)<<1-1 < 0x7ff<<53-1 }
