package alu

import (
	"math"
	"math/bits"

	"github.com/x448/float16"
)

type rounding uint8

const (
	nearestEven rounding = iota
	towardZero
	towardPositive
	towardNegative
)

// awayFromZero reports whether a directed rounding makes an inexact number's magnitude larger.
func (r rounding) awayFromZero(negative bool) bool {
	return r == towardPositive && !negative || r == towardNegative && negative
}

// defineConversions defines the conversions of C. Those to narrow signed integers are those to unsigned ones.
func defineConversions[T number](t table) {
	for to, run := range map[Type]kernels{
		UChar: convert[T, uint8](), UShort: convert[T, uint16](), UInt: convert[T, uint32](), ULong: convert[T, uint64](),
		Int: convert[T, int32](), Long: convert[T, int64](), Float: convert[T, float32](), Double: convert[T, float64](),
	} {
		t.cheap(to.String(), typeOf[T](), to, run)
	}
}

func defineSaturation[T float, U, S integer](t table) {
	t.define(typeOf[U]().String()+"_sat", typeOf[T](), typeOf[U](), saturation[T, U]())
	t.define(typeOf[S]().String()+"_sat", typeOf[T](), typeOf[S](), saturation[T, S]())
}

func saturation[T float, R integer]() kernels {
	lowBits, highBits := typeOf[R]().Limits()
	lowest, highest := R(lowBits), R(highBits)
	low, high := T(lowest), T(highest)
	return unary(func(x T) R {
		switch {
		case x > low && x < high:
			return R(x)
		case x >= high:
			return highest
		case x <= low:
			return lowest
		}
		return 0
	})
}

// defineRoundings defines the conversions with halves, and those to floating point with a directed rounding.
func defineRoundings(t table) {
	t.define("float", Half, Float, unary(func(h uint16) float32 { return float16.Frombits(h).Float32() }))
	t.define("half", Float, Half, unary(func(x float32) uint16 { return toHalf(float64(x), nearestEven) }))
	t.define("half", Double, Half, unary(func(x float64) uint16 { return toHalf(x, nearestEven) }))
	for suffix, r := range map[string]rounding{"_rtz": towardZero, "_rtp": towardPositive, "_rtn": towardNegative} {
		t.define("half"+suffix, Double, Half, unary(func(x float64) uint16 { return toHalf(x, r) }))
		t.define("float"+suffix, Double, Float, unary(func(x float64) float32 { return toFloat(x, r) }))
		t.define("float"+suffix, Long, Float, fromInteger[int64, float32](24, r))
		t.define("float"+suffix, ULong, Float, fromInteger[uint64, float32](24, r))
		t.define("double"+suffix, Long, Double, fromInteger[int64, float64](53, r))
		t.define("double"+suffix, ULong, Double, fromInteger[uint64, float64](53, r))
	}
}

func fromInteger[T integer, R float](precision int, r rounding) kernels {
	return unary(func(x T) R {
		magnitude, sign := uint64(x), R(1)
		if x < 0 {
			magnitude, sign = -magnitude, -1
		}
		step := uint64(1) << max(bits.Len64(magnitude)-precision, 0)
		result := R(magnitude &^ (step - 1))
		if magnitude&(step-1) != 0 && r.awayFromZero(x < 0) {
			result += R(step)
		}
		return sign * result
	})
}

// correction is what to add to the bits of x's nearest neighbour in a narrower type, to round it as r directs.
func correction(x, nearest float64, r rounding) int {
	away := r.awayFromZero(x < 0)
	switch {
	case away && math.Abs(nearest) < math.Abs(x):
		return 1
	case !away && math.Abs(nearest) > math.Abs(x):
		return -1
	}
	return 0
}

func toFloat(x float64, r rounding) float32 {
	nearest := float32(x)
	return math.Float32frombits(math.Float32bits(nearest) + uint32(correction(x, float64(nearest), r)))
}

// toHalf has the processor round, by adding a number whose last place is that of the half.
func toHalf(x float64, r rounding) uint16 {
	const infinite, beyondHalves, leastExponent = 0x7ff << 52, 0x40efffe << 36, 1023 - 14
	sign, bits := math.Float64bits(x)>>63, math.Float64bits(x)&^(1<<63)
	if bits >= infinite {
		return uint16(sign<<15 | 0x7c00 | bits>>42&0x3ff | uint64(Truth(bits > infinite))<<9)
	}
	bits = min(bits, beyondHalves)
	exponent := max(bits>>52, leastExponent)
	magnitude, rounder := math.Float64frombits(bits), math.Float64frombits((exponent+42)<<52)
	sum := magnitude + rounder
	half := uint16(sign<<15 + (exponent-leastExponent)<<10 + math.Float64bits(sum)&0xfff)
	if r == nearestEven {
		return half
	}
	away := Truth(r == towardPositive+rounding(sign))
	return half + uint16(away&Truth(sum-rounder < magnitude)) - uint16(Truth(sum-rounder > magnitude)&^away)
}
