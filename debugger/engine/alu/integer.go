package alu

import (
	"math/bits"
	"unsafe"
)

// OffsetBits is how many low bits of a pointer give a place in its region. The rest name the region, if the top bit is
// set. If it is not, the pointer is an address in the host's shared virtual memory.
const OffsetBits = 43

func defineIntegers[U unsigned, S integer](t table) {
	u, s := typeOf[U](), typeOf[S]()
	for name, run := range map[string]kernels{
		Add: add[U](), Subtract: subtract[U](), Multiply: multiply[U](), "mad": multiplyAdd[U](), And: and[U](), Or: or[U](), Xor: xor[U](),
		ShiftLeft: shiftLeft[U](), "rotate": rotate[U](), Select: choose[U](), Copy: convert[U, U](),
	} {
		t.cheap(name, u, u, run)
	}
	t.cheap(Equal, u, UChar, equal[U]())
	t.cheap(Unequal, u, UChar, unequal[U]())
	width := int(u.Bits())
	t.define("popcount", u, u, onesCount[U]())
	t.define("clz", u, u, leadingZeros[U]())
	t.define("ctz", u, u, unary(func(x U) U { return U(min(width, bits.TrailingZeros64(uint64(x)))) }))
	t.define("bit_reverse", u, u, unary(func(x U) U { return U(bits.Reverse64(uint64(x)) >> (64 - width)) }))
	// So far the sign makes no difference.
	for key, f := range t {
		if key.t == u {
			t[functionKey{key.name, s}] = f
		}
	}
	t.cheap(DivideByShift, s, s, shiftedQuotient[S]())
	defineOrdered[U](t)
	defineOrdered[S](t)
}

// defineOrdered defines what depends on the sign.
func defineOrdered[T integer](t table) {
	of := typeOf[T]()
	t.cheap(ShiftRight, of, of, shiftRight[T]())
	t.cheap("min", of, of, minimum[T]())
	t.cheap("max", of, of, maximum[T]())
	t.cheap(Less, of, UChar, less[T]())
	t.cheap(LessOrEqual, of, UChar, lessOrEqual[T]())
	t.define(Divide, of, of, quotient[T]())
	t.define(Remainder, of, of, remainder[T]())
	t.define("mul_hi", of, of, highProduct[T]())
	t.define("mad_sat", of, of, ternary(func(x, y, z T) T { return saturatedMultiplyAdd(x, y, z, of) }))
	defineConversions[T](t)
}

// Truth turns a bool into 0 or 1.
func Truth(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// A division by zero has an unspecified result, and no exception.
func safeQuotient[T integer](x, y T) T {
	if y == 0 {
		return 0
	}
	return x / y
}

func safeRemainder[T integer](x, y T) T {
	if y == 0 {
		return 0
	}
	return x % y
}

func wideQuotient(high, low, divisor uint64) (quotient uint64) {
	if divisor != 0 {
		quotient, _ = bits.Div64(high%divisor, low, divisor)
	}
	return quotient
}

// The processor has no conditional move of bytes, so Go would branch on them.
func lesser[T integer](x, y T) T {
	if unsafe.Sizeof(x) == 1 {
		return T(min(int32(x), int32(y)))
	}
	return min(x, y)
}

func greater[T integer](x, y T) T {
	if unsafe.Sizeof(x) == 1 {
		return T(max(int32(x), int32(y)))
	}
	return max(x, y)
}

func shiftCount[T integer](n T) uint { return uint(n) & uint(8*unsafe.Sizeof(n)-1) }

func quotientByShift[T integer](x, n T) T {
	top := uint(8*unsafe.Sizeof(n) - 1)
	return (x + x>>top&(1<<(uint(n)&top)-1)) >> (uint(n) & top)
}

func rotated[T unsigned](x, n T) T {
	if unsafe.Sizeof(x) == 4 {
		return T(bits.RotateLeft32(uint32(x), int(n)))
	}
	top := T(8*unsafe.Sizeof(n) - 1)
	return x<<(n&top) | x>>(-n&top)
}

func advanced(pointer, bytes uint64) uint64 {
	moved := pointer + bytes
	if (moved^pointer)>>OffsetBits != 0 && int64(pointer) < 0 {
		return pointer | (1<<OffsetBits - 1)
	}
	return moved
}

// wideProduct returns x*y in 128 bits.
func wideProduct[T integer](x, y T) (high, low uint64) {
	high, low = bits.Mul64(uint64(x), uint64(y))
	return high - signWord(x)&uint64(y) - signWord(y)&uint64(x), low
}

func upperHalf[T integer](x, y T) T {
	if unsafe.Sizeof(x) < 8 {
		return T(uint64(x) * uint64(y) >> (8 * unsafe.Sizeof(x)))
	}
	high, _ := wideProduct(x, y)
	return T(high)
}

func signWord[T integer](x T) uint64 { return -uint64(Truth(x < 0)) }

func saturatedMultiplyAdd[T integer](x, y, z T, t Type) T {
	high, low := wideProduct(x, y)
	low, carry := bits.Add64(low, uint64(z), 0)
	high += signWord(z) + carry
	if result := T(low); uint64(result) == low && high == signWord(result) {
		return result
	}
	lowest, highest := t.Limits()
	if !t.IsSigned() || int64(high) >= 0 {
		return T(highest)
	}
	return T(lowest)
}
