package expr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"
)

// ErrOptimisedOut is the error of a value that the compiler did not keep.
var ErrOptimisedOut = errors.New("optimised out")

// maxValueSize bounds what is read at once. Larger arrays are read by element.
const maxValueSize = 1 << 20

// Memory is an address space.
type Memory interface {
	Read(address uint64, into []byte) error
}

// Value is a typed value. One in memory is read only when it is needed, and a failure stays with the part that failed.
type Value struct {
	Type *Type
	Err  error

	memory   Memory // where it lies, and where its pointers point
	inMemory bool
	address  uint64
	data     []byte
	missing  []bool // by byte of data; may be nil
	bits     int64  // of a bit-field, whose value data then holds
}

// At returns the value at an address.
func At(t *Type, memory Memory, address uint64) Value {
	return Value{Type: t, memory: memory, inMemory: true, address: address}
}

// Held returns a value that has no address, as in a register. Missing, if not nil, marks the bytes that are not known.
func Held(t *Type, memory Memory, data []byte, missing []bool) Value {
	return Value{Type: t, memory: memory, data: data, missing: missing}
}

// Failed returns a value that cannot be read.
func Failed(t *Type, err error) Value { return Value{Type: t, Err: err} }

// Number returns an integer or a pointer.
func Number(t *Type, memory Memory, n uint64) Value {
	return Held(t, memory, binary.LittleEndian.AppendUint64(nil, n), nil)
}

func floating(t *Type, x float64) Value {
	switch t.Size {
	case 2:
		return Number(t, nil, uint64(float16.Fromfloat32(float32(x))))
	case 4:
		return Number(t, nil, uint64(math.Float32bits(float32(x))))
	case 8:
		return Number(t, nil, math.Float64bits(x))
	}
	return floating(DoubleType, x)
}

func truth(holds bool) Value {
	if holds {
		return Number(IntType, nil, 1)
	}
	return Number(IntType, nil, 0)
}

func failure(format string, args ...any) Value { return Failed(VoidType, fmt.Errorf(format, args...)) }

// Address returns where the value lies, if it is in memory.
func (v Value) Address() (uint64, bool) { return v.address, v.inMemory && v.Err == nil }

// Bytes reads the value.
func (v Value) Bytes() ([]byte, error) {
	size := v.Type.Size
	switch {
	case v.Err != nil:
		return nil, v.Err
	case size < 0 || size > maxValueSize:
		return nil, fmt.Errorf("a value of %d bytes is past the limit of 1 MiB", size)
	case v.inMemory && v.memory == nil:
		return nil, errors.New("there is no memory to read")
	case v.inMemory:
		data := make([]byte, size)
		return data, v.memory.Read(v.address, data)
	case size > int64(len(v.data)) || slices.Contains(v.missing[:min(size, int64(len(v.missing)))], true):
		return nil, ErrOptimisedOut
	}
	return v.data[:size], nil
}

// Uint reads an integer or a pointer, extended by its sign.
func (v Value) Uint() (uint64, error) {
	data, err := v.Bytes()
	if err != nil {
		return 0, err
	} else if len(data) > 8 {
		return 0, fmt.Errorf("%s is too wide to compute with", v.Type.Name)
	}
	var word [8]byte
	copy(word[:], data)
	return extend(binary.LittleEndian.Uint64(word[:]), 8*v.Type.Size, v.Type.Signed), nil
}

func extend(n uint64, bits int64, signed bool) uint64 {
	shift := uint(64 - bits)
	if signed {
		return uint64(int64(n<<shift) >> shift)
	}
	return n << shift >> shift
}

// Float reads any number.
func (v Value) Float() (float64, error) {
	if v.Type.Kind == Float && v.Type.Size > 8 {
		data, err := v.Bytes()
		if err != nil {
			return 0, err
		}
		return wideFloat(data, v.Type.Extended), nil
	}
	n, err := v.Uint()
	switch {
	case v.Type.Kind != Float && v.Type.Signed:
		return float64(int64(n)), err
	case v.Type.Kind != Float:
		return float64(n), err
	case v.Type.Size == 2:
		return float64(float16.Frombits(uint16(n)).Float32()), err
	case v.Type.Size == 4:
		return float64(math.Float32frombits(uint32(n))), err
	}
	return math.Float64frombits(n), err
}

// wideFloat rounds an x87 or a quadruple number to a double. Both have a sign and 15 bits of exponent on top.
func wideFloat(data []byte, extended bool) float64 {
	const bias, allOnes = 16383, 0x7fff
	data = append(slices.Clone(data), make([]byte, 16)...)
	top, mantissa := binary.LittleEndian.Uint16(data[8:]), binary.LittleEndian.Uint64(data)
	if !extended {
		top, mantissa = binary.LittleEndian.Uint16(data[14:]), 1<<63|binary.LittleEndian.Uint64(data[6:])>>1
	}
	x := math.Ldexp(float64(mantissa), int(top&allOnes)-bias-63)
	if top&allOnes == allOnes && mantissa<<1 != 0 {
		x = math.NaN()
	}
	return math.Copysign(x, float64(int16(top)))
}

// IsTrue reads the value as a condition.
func (v Value) IsTrue() (bool, error) {
	if v = v.decayed(); v.Err == nil && !v.Type.IsScalar() {
		return false, fmt.Errorf("a value of type %s is neither true nor false", v.Type.Name)
	}
	x, err := v.Float()
	return x != 0, err
}

// part returns what lies at an offset within the value.
func (v Value) part(t *Type, offset int64) Value {
	switch {
	case v.Err != nil:
		return Failed(t, v.Err)
	case v.inMemory:
		return At(t, v.memory, v.address+uint64(offset))
	case offset < 0 || offset > int64(len(v.data)):
		return Failed(t, ErrOptimisedOut)
	}
	return Held(t, v.memory, v.data[offset:], v.missing[min(offset, int64(len(v.missing))):])
}

func (v Value) member(m Member) Value {
	switch {
	case m.Locate != nil && v.inMemory:
		address, err := m.Locate(v.memory, v.address)
		if err != nil {
			return Failed(m.Type, err)
		}
		return At(m.Type, v.memory, address)
	case m.Locate != nil:
		return Failed(m.Type, ErrOptimisedOut)
	case m.Bits <= 0 || m.Bits > 64:
		return v.part(m.Type, m.BitOffset/8)
	}
	skipped := m.BitOffset % 8
	data, err := v.part(ArrayOf(CharType, (skipped+m.Bits+7)/8), m.BitOffset/8).Bytes()
	if err != nil {
		return Failed(m.Type, err)
	}
	var words [16]byte
	copy(words[:], data)
	n := binary.LittleEndian.Uint64(words[:])>>skipped | binary.LittleEndian.Uint64(words[8:])<<(64-skipped)
	field := Number(m.Type, v.memory, extend(n, m.Bits, m.Type.Signed))
	field.bits = m.Bits
	return field
}

// maxNesting bounds the depth of base classes, values and expressions.
const maxNesting = 200

// Member finds a struct's member, also in its base classes and anonymous members.
func (v Value) Member(name string) (Value, bool) { return v.findMember(name, maxNesting) }

func (v Value) findMember(name string, depth int) (Value, bool) {
	if v.Type.Kind != Struct || depth == 0 {
		return Value{}, false
	}
	members := v.Type.Layout().Members
	if i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name && !m.Base }); i >= 0 {
		return v.member(members[i]), true
	}
	for _, m := range members {
		if m.Base || m.Name == "" {
			if found, ok := v.member(m).findMember(name, depth-1); ok {
				return found, true
			}
		}
	}
	return Value{}, false
}

// Target returns what a pointer or a reference points to.
func (v Value) Target() Value {
	address, err := v.Uint()
	if err != nil {
		return Failed(v.Type.Elem, err)
	}
	return At(v.Type.Elem, v.memory, address)
}

// plain looks through a reference.
func (v Value) plain() Value {
	if v.Type.Kind == Reference {
		return v.Target()
	}
	return v
}

// decayed turns an array or a function into a pointer, as C does with an operand.
func (v Value) decayed() Value {
	switch v = v.plain(); {
	case v.Type.Kind == Array && v.inMemory:
		return Number(PointerTo(v.Type.Elem), v.memory, v.address)
	case v.Type.Kind == Function && v.inMemory:
		return Number(PointerTo(v.Type), v.memory, v.address)
	}
	return v
}

func (v Value) element(i int64) Value { return v.part(v.Type.Elem, i*v.Type.Elem.Size) }
