package ir

import (
	"math/bits"
	"strconv"
	"strings"
)

// MaxTypeSize bounds the bytes of a type, so that arithmetic on sizes cannot overflow.
const MaxTypeSize = 1 << 40

// Space is an address space, as the spir64 target numbers them.
type Space uint8

// The address spaces.
const (
	Private Space = iota
	GlobalSpace
	ConstantSpace
	Local
	Generic
)

func (s Space) String() string {
	return [...]string{"private", "global", "constant", "local", "generic"}[s]
}

// Kind is the class of a Type.
type Kind uint8

// The kinds of type. Void also stands for metadata and for structs with no body.
const (
	Void Kind = iota
	Integer
	Float
	// Pointer includes the handles of images, samplers and events. What a typed pointer points to is not kept.
	Pointer
	Vector
	Array
	Struct
)

// Type is a type with its layout in memory.
type Type struct {
	Kind Kind
	// Bits is the width of an Integer, Float or Pointer.
	Bits  int
	Space Space
	// Element and Length describe a Vector or an Array.
	Element *Type
	Length  int64
	Fields  []Field
	// Size includes padding, so it is also the distance between the elements of an array.
	Size, Align int64
}

// Field is a member of a Struct.
type Field struct {
	Type   *Type
	Offset int64
}

// Scalar returns the element of a vector, or else the type itself.
func (t *Type) Scalar() *Type {
	if t.Kind == Vector {
		return t.Element
	}
	return t
}

func ceilingPowerOfTwo(n int64) int64 { return 1 << bits.Len64(uint64(max(n, 1)-1)) }

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }

func scalarType(kind Kind, width int, space Space) *Type {
	size := ceilingPowerOfTwo(int64(width+7) / 8)
	return &Type{Kind: kind, Bits: width, Space: space, Size: size, Align: size}
}

var (
	voidType   = &Type{Align: 1}
	boolType   = scalarType(Integer, 1, 0)
	namedTypes = map[string]*Type{
		"void": voidType, "metadata": voidType, "opaque": voidType,
		"i1": boolType, "i8": scalarType(Integer, 8, 0), "i16": scalarType(Integer, 16, 0),
		"i32": scalarType(Integer, 32, 0), "i64": scalarType(Integer, 64, 0),
		"half": scalarType(Float, 16, 0), "float": scalarType(Float, 32, 0), "double": scalarType(Float, 64, 0),
		"fp128": scalarType(Float, 128, 0),
	}
	pointerTypes = func() (types [Generic + 1]*Type) {
		for space := range types {
			types[space] = scalarType(Pointer, 64, Space(space))
		}
		return types
	}()
)

func integerWidth(token string) (int, bool) {
	digits, prefixed := strings.CutPrefix(token, "i")
	if !prefixed || digits == "" || digits[0] > '9' {
		return 0, false
	}
	width, err := strconv.ParseUint(digits, 10, 23)
	return int(width), err == nil
}

func (s *scanner) atType() bool {
	switch s.token {
	case "ptr", "target", "<", "[", "{":
		return true
	}
	_, integer := integerWidth(s.token)
	return integer || namedTypes[s.token] != nil || strings.HasPrefix(s.token, "%")
}

func (s *scanner) readType() *Type {
	defer s.nest()()
	t := s.baseType()
	for {
		switch {
		case s.accept("*"):
			t = pointerTypes[Private]
		case s.accept("addrspace"):
			t = pointerTypes[s.space()]
			s.accept("*")
		case s.token == "(":
			// Of a function's type, calls need only the result.
			s.skip()
		default:
			return t
		}
	}
}

func (s *scanner) baseType() *Type {
	token := s.take()
	if t := namedTypes[token]; t != nil {
		return t
	}
	switch token {
	case "ptr", "target":
		return pointerTypes[Private]
	case "[":
		return s.sequenceType(Array, "]")
	case "{":
		return s.structType(false)
	case "<":
		if !s.accept("{") {
			return s.sequenceType(Vector, ">")
		}
		t := s.structType(true)
		s.expect(">")
		return t
	}
	if width, integer := integerWidth(token); integer {
		return scalarType(Integer, width, 0)
	}
	if token[0] != '%' {
		s.fail("%q where a type belongs", token)
	}
	if s.token == "*" || s.token == "addrspace" {
		// A struct may point to itself.
		return voidType
	}
	t := lookUp(s.module.types, s.module.typeTexts, unquote(token[1:]), func(text string) *Type {
		definition := s.module.scan(text)
		definition.expect("type")
		return definition.readType()
	})
	if t == nil {
		s.fail("the undefined type %s", token)
	}
	return t
}

func (s *scanner) sequenceType(kind Kind, closing string) *Type {
	length := s.count()
	s.expect("x")
	element := s.readType()
	s.expect(closing)
	if length > MaxTypeSize/max(element.Size, 1) {
		s.fail("a type of more than %d bytes", int64(MaxTypeSize))
	}
	if kind == Array {
		return &Type{Kind: Array, Element: element, Length: length, Size: length * element.Size, Align: element.Align}
	}
	if length == 0 || element.Bits == 0 {
		s.fail("an invalid vector")
	}
	return vectorType(element, length)
}

func vectorType(element *Type, length int64) *Type {
	size := ceilingPowerOfTwo(length * element.Size)
	return &Type{Kind: Vector, Element: element, Length: length, Size: size, Align: size}
}

func (s *scanner) structType(packed bool) *Type {
	t := &Type{Kind: Struct, Align: 1}
	s.list("}", func() {
		field := s.readType()
		if !packed {
			t.Size, t.Align = roundUp(t.Size, field.Align), max(t.Align, field.Align)
		}
		t.Fields = append(t.Fields, Field{field, t.Size})
		if t.Size += field.Size; t.Size > MaxTypeSize {
			s.fail("a type of more than %d bytes", int64(MaxTypeSize))
		}
	})
	t.Size = roundUp(t.Size, t.Align)
	return t
}

// Member returns the type and the offset of an aggregate's nth member, or nil if it has none.
func (t *Type) Member(n int64) Field {
	switch {
	case t.Kind == Struct && uint64(n) < uint64(len(t.Fields)):
		return t.Fields[n]
	case t.Element != nil && uint64(n) < uint64(t.Length):
		return Field{t.Element, n * t.Element.Size}
	}
	return Field{}
}

// Members counts the members of an aggregate.
func (t *Type) Members() int64 { return t.Length + int64(len(t.Fields)) }
