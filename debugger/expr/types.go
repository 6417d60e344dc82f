// Package expr evaluates C expressions and formats their values. It knows nothing of where values live:
// a Scope supplies variables and types, be they a host process's or a kernel's.
package expr

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kind is the kind of a type.
type Kind uint8

// The kinds.
const (
	Void Kind = iota
	Bool
	Integer
	Enum
	Float
	Pointer
	Reference
	Array
	Vector
	Struct // unions and classes too
	Function
)

// UnknownLength is the length of an array whose type does not give one.
const UnknownLength = -1

const pointerSize = 8

// Type is a C type. A typedef is a copy of its type under another name.
type Type struct {
	Kind Kind
	Name string
	// Tag is a struct's own qualified name, whatever typedef it is seen through.
	Tag    string
	Size   int64
	Signed bool
	// Text is set for the character types of which arrays and pointers hold strings.
	Text bool
	// Extended is set for a float in the x87's format.
	Extended    bool
	Elem        *Type
	Len         int64
	Enumerators []Enumerator
	// Layout describes a struct. It is a function because most types that a value mentions are never opened.
	Layout func() *Layout
}

// Enumerator is one name of an enum.
type Enumerator struct {
	Name  string
	Value int64
}

// Layout is what a struct holds.
type Layout struct {
	Members []Member
	// Arguments are the types that a template was given.
	Arguments []*Type
	// Incomplete is set where the debug information only declares the struct.
	Incomplete bool
}

// Member is a field or a base class. An anonymous struct or union has no name.
type Member struct {
	Name      string
	Type      *Type
	BitOffset int64
	Bits      int64 // of a bit-field; otherwise 0
	Base      bool
	// Locate finds a virtual base class from the object's address.
	Locate func(memory Memory, object uint64) (uint64, error)
}

func integerType(name string, size int64, signed bool) *Type {
	return &Type{Kind: Integer, Name: name, Size: size, Signed: signed}
}

// The types of literals and results.
var (
	VoidType   = &Type{Kind: Void, Name: "void", Size: 1}
	BoolType   = &Type{Kind: Bool, Name: "bool", Size: 1}
	CharType   = &Type{Kind: Integer, Name: "char", Size: 1, Signed: true, Text: true}
	IntType    = integerType("int", 4, true)
	UintType   = integerType("unsigned int", 4, false)
	LongType   = integerType("long", 8, true)
	UlongType  = integerType("unsigned long", 8, false)
	FloatType  = &Type{Kind: Float, Name: "float", Size: 4}
	DoubleType = &Type{Kind: Float, Name: "double", Size: 8}
)

// Named returns the type under another name.
func (t *Type) Named(name string) *Type {
	named := *t
	named.Name = name
	return &named
}

// PointerTo returns the type of a pointer.
func PointerTo(t *Type) *Type {
	name := t.Name + " *"
	if strings.HasSuffix(t.Name, "*") {
		name = t.Name + "*"
	}
	return &Type{Kind: Pointer, Name: name, Size: pointerSize, Elem: t}
}

// ArrayOf returns the type of an array, whose length may be UnknownLength.
func ArrayOf(t *Type, length int64) *Type {
	bound := "[]"
	if length >= 0 {
		bound = fmt.Sprintf("[%d]", length)
	}
	// The outermost bound is written first.
	name := t.Name + " " + bound
	if element, inner, nested := strings.Cut(t.Name, " ["); nested && t.Kind == Array {
		name = element + " " + bound + "[" + inner
	}
	return &Type{Kind: Array, Name: name, Size: t.Size * max(0, length), Elem: t, Len: length}
}

// VectorOf returns the type of an OpenCL vector, in which three components take the room of four.
func VectorOf(t *Type, length int64) *Type {
	room := length
	if length == 3 {
		room = 4
	}
	return &Type{Kind: Vector, Name: fmt.Sprint(t.Name, length), Size: t.Size * room, Elem: t, Len: length}
}

func (t *Type) isInteger() bool { return t.Kind == Bool || t.Kind == Integer || t.Kind == Enum }
func (t *Type) isNumber() bool  { return t.isInteger() || t.Kind == Float }

// IsScalar reports whether a value of the type is one number or address.
func (t *Type) IsScalar() bool { return t.isNumber() || t.Kind == Pointer }

var typeKeywords = []string{"void", "bool", "_Bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned"}

// BasicType returns the type that C's own keywords name, or nil.
func BasicType(name string) *Type {
	words := strings.Fields(name)
	if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(typeKeywords, word) }) {
		return nil
	}
	has := func(word string) bool { return slices.Contains(words, word) }
	size := int64(4)
	switch {
	case has("void"):
		return VoidType
	case has("bool"), has("_Bool"):
		return BoolType
	case has("float"):
		return FloatType
	case has("double") && has("long"):
		return &Type{Kind: Float, Name: name, Size: 16, Extended: true}
	case has("double"):
		return DoubleType
	case name == "char":
		return CharType
	case has("char"):
		size = 1
	case has("short"):
		size = 2
	case has("long"):
		size = 8
	}
	return integerType(name, size, !has("unsigned"))
}

var (
	sizedName  = regexp.MustCompile(`^(u?)int(8|16|32|64)_t$`)
	openCLName = regexp.MustCompile(`^(?:cl_)?(u?)(char|short|int|long|half|float|double)(2|3|4|8|16)?$`)
)

// standardType knows the names from the standard headers and OpenCL C, since debug information has only those that
// the program uses.
func standardType(name string) *Type {
	if m := sizedName.FindStringSubmatch(name); m != nil {
		bits, _ := strconv.ParseInt(m[2], 10, 64)
		return integerType(name, bits/8, m[1] == "")
	} else if slices.Contains([]string{"size_t", "uintptr_t", "ssize_t", "intptr_t", "ptrdiff_t"}, name) {
		return integerType(name, pointerSize, name == "ssize_t" || name[0] == 'i' || name[0] == 'p')
	}
	m := openCLName.FindStringSubmatch(name)
	if m == nil {
		return nil
	}
	t := cmp.Or(BasicType(map[string]string{"u": "unsigned "}[m[1]]+m[2]), &Type{Kind: Float, Size: 2}).Named(m[1] + m[2])
	if length, err := strconv.ParseInt(m[3], 10, 64); err == nil {
		t = VectorOf(t, length)
	}
	return t.Named(name)
}

// findType returns nil for a name that is no type's.
func findType(name string, s Scope) *Type {
	if t := BasicType(name); t != nil {
		return t
	} else if t := s.Type(name); t != nil {
		return t
	}
	return standardType(name)
}

// promoted applies C's integer promotions, and drops a typedef's name.
func promoted(t *Type) *Type {
	switch {
	case t.Kind == Float && t.Size <= 4:
		return FloatType
	case t.Kind == Float:
		return DoubleType
	case t.Size < 4 || (t.Size == 4 && t.Signed):
		return IntType
	case t.Size == 4:
		return UintType
	case t.Signed:
		return LongType
	}
	return UlongType
}

// commonType applies C's usual arithmetic conversions.
func commonType(a, b *Type) *Type {
	rank := []*Type{IntType, UintType, LongType, UlongType, FloatType, DoubleType}
	return rank[max(slices.Index(rank, promoted(a)), slices.Index(rank, promoted(b)))]
}
