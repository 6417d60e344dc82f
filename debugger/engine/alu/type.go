package alu

import (
	"math"
	"unsafe"

	"github.com/x448/float16"
)

type (
	unsigned interface {
		uint8 | uint16 | uint32 | uint64
	}
	integer interface {
		int8 | int16 | int32 | int64 | unsigned
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

// Type is a scalar type of OpenCL C. Truth values are UChar, and 0 or 1.
type Type uint8

// The types. The low two bits are the logarithm of the size.
const (
	UChar Type = iota
	UShort
	UInt
	ULong
	Char
	Short
	Int
	Long
	_
	Half
	Float
	Double
)

func (t Type) String() string {
	return [...]string{"uchar", "ushort", "uint", "ulong", "char", "short", "int", "long", "", "half", "float", "double"}[t]
}

// UnsignedOf returns the unsigned type of 1, 2, 4 or 8 bytes.
func UnsignedOf(size uint8) Type { return Type(size/2 - size/8) }

// Size is in bytes.
func (t Type) Size() uint8 { return 1 << (t & 3) }

// Bits is the size in bits.
func (t Type) Bits() uint64 { return 8 << (t & 3) }

// IsFloat reports whether the type is Half, Float or Double.
func (t Type) IsFloat() bool { return t >= Half }

// IsSigned reports whether the type is a signed integer.
func (t Type) IsSigned() bool { return t >= Char && t <= Long }

// Unsigned returns the unsigned integer of the same size.
func (t Type) Unsigned() Type { return t & 3 }

// Signed returns the signed integer of the same size.
func (t Type) Signed() Type { return t&3 | Char }

// Floating returns the floating-point type of the same size.
func (t Type) Floating() Type { return t&3 | Half&^3 }

// Ones returns a value with all bits set.
func (t Type) Ones() uint64 { return math.MaxUint64 >> (64 - t.Bits()) }

// SignBit returns a value with only its top bit set.
func (t Type) SignBit() uint64 { return 1 << (t.Bits() - 1) }

// Extend returns the value of bits that are read as a signed integer.
func (t Type) Extend(bits uint64) int64 { return int64(bits<<(64-t.Bits())) >> (64 - t.Bits()) }

// Limits returns the bits of the lowest and the highest value, which are infinite in floating point.
func (t Type) Limits() (lowest, highest uint64) {
	switch {
	case t.IsFloat():
		return t.Encode(math.Inf(-1)), t.Encode(math.Inf(1))
	case t.IsSigned():
		return t.SignBit(), t.SignBit() - 1
	}
	return 0, t.Ones()
}

// Encode returns the bits of the nearest value of a floating-point type.
func (t Type) Encode(x float64) uint64 {
	switch t {
	case Half:
		return uint64(toHalf(x, nearestEven))
	case Float:
		return uint64(math.Float32bits(float32(x)))
	default:
		return math.Float64bits(x)
	}
}

// Decode returns the value of a floating-point type's bits.
func (t Type) Decode(bits uint64) float64 {
	switch t {
	case Half:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case Float:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

func typeOf[T number]() Type {
	t := UnsignedOf(uint8(unsafe.Sizeof(T(0))))
	var zero, one T = 0, 1
	switch {
	case one/2 != 0:
		return t.Floating()
	case zero-one < 0:
		return t.Signed()
	}
	return t
}
