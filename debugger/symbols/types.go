package symbols

import (
	"cmp"
	"debug/dwarf"
	"strings"
	"sync"

	"clscope/debugger/amd64"
	"clscope/debugger/expr"
)

// The encodings of base types, DW_ATE_*.
const (
	encodingBoolean      = 0x02
	encodingComplex      = 0x03
	encodingFloat        = 0x04
	encodingSigned       = 0x05
	encodingSignedChar   = 0x06
	attributeGNUVector   = dwarf.Attr(0x2107)
	languageC89          = 0x01
	languageC            = 0x02
	languageC99          = 0x0c
	languageC11          = 0x1d
	languageC17          = 0x2c
	libstdcxxStringSize  = 32
	libcxxStringSize     = 24
	libstdcxxStringClass = "std::__cxx11::basic_string<"
	libcxxStringClass    = "std::__1::basic_string<"
)

var qualifierNames = map[dwarf.Tag]string{dwarf.TagConstType: "const", dwarf.TagVolatileType: "volatile", dwarf.TagAtomicType: "_Atomic"}

func undescribed(name string, size int64) *expr.Type {
	return &expr.Type{Kind: expr.Struct, Name: name, Tag: name, Size: size, Layout: func() *expr.Layout { return &expr.Layout{Incomplete: true} }}
}

// declaredType returns the type of a variable, a member, or what another type is made from.
func (e *entry) declaredType(f *Frame, depth int) *expr.Type {
	if t := e.ref(dwarf.AttrType); t != nil {
		return typeOf(t, f, depth+1)
	} else if e.attr(dwarf.AttrType) != nil {
		return undescribed("a type from another debug file", 0)
	}
	return expr.VoidType
}

// typeOf takes the frame, which may be nil, for arrays whose length is a variable. Only types inside a function can
// depend on it, though compilers put them anywhere, so just structs and enums are kept.
func typeOf(e *entry, f *Frame, depth int) *expr.Type {
	known := e.unit.info.types
	if t := known[e.Offset]; t != nil {
		return t
	} else if depth > maxChain {
		return undescribed("a type nested too deeply", 0)
	}
	switch e.Tag {
	case dwarf.TagBaseType:
		known[e.Offset] = baseType(e)
	case dwarf.TagEnumerationType:
		known[e.Offset] = enumType(e, depth)
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
		known[e.Offset] = structType(e)
	default:
		return derivedType(e, f, depth)
	}
	return known[e.Offset]
}

func derivedType(e *entry, f *Frame, depth int) *expr.Type {
	inner := e.declaredType(f, depth)
	switch e.Tag {
	case dwarf.TagTypedef:
		return inner.Named(e.qualifiedName())
	case dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagAtomicType:
		if strings.HasSuffix(inner.Name, "*") {
			return inner.Named(inner.Name + " " + qualifierNames[e.Tag])
		}
		return inner.Named(qualifierNames[e.Tag] + " " + strings.TrimPrefix(inner.Name, qualifierNames[e.Tag]+" "))
	case dwarf.TagRestrictType:
		return inner
	case dwarf.TagPointerType:
		return expr.PointerTo(inner)
	case dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		return &expr.Type{Kind: expr.Reference, Name: inner.Name + " &", Size: amd64.WordSize, Elem: inner}
	case dwarf.TagArrayType:
		return arrayType(e, inner, f)
	case dwarf.TagSubroutineType, dwarf.TagSubprogram:
		return &expr.Type{Kind: expr.Function, Name: inner.Name + " ()", Size: 1}
	case dwarf.TagUnspecifiedType:
		return expr.PointerTo(expr.VoidType).Named(e.name())
	case dwarf.TagPtrToMemberType:
		return expr.LongType.Named("pointer to member")
	default:
		return undescribed(e.Tag.String(), e.number(dwarf.AttrByteSize))
	}
}

func baseType(e *entry) *expr.Type {
	t := &expr.Type{Kind: expr.Integer, Name: e.name(), Size: e.number(dwarf.AttrByteSize), Text: e.name() == "char"}
	t.Extended = strings.Contains(t.Name, "long double") || strings.HasSuffix(t.Name, "64x") || t.Name == "__float80"
	switch e.number(dwarf.AttrEncoding) {
	case encodingBoolean:
		t.Kind = expr.Bool
	case encodingFloat:
		t.Kind = expr.Float
	case encodingComplex:
		// clang names every complex type alike.
		part := &expr.Type{Kind: expr.Float, Name: "real", Size: t.Size / 2, Extended: t.Size > 16 && !strings.Contains(t.Name, "128")}
		layout := &expr.Layout{Members: []expr.Member{{Name: "real", Type: part}, {Name: "imag", Type: part, BitOffset: 8 * part.Size}}}
		t.Kind, t.Layout = expr.Struct, func() *expr.Layout { return layout }
	case encodingSigned, encodingSignedChar:
		t.Signed = true
	}
	return t
}

// typeName puts C's keyword before a tag, which C++ does without.
func (e *entry) typeName(keyword string) string {
	language, _ := e.unit.head.Val(dwarf.AttrLanguage).(int64)
	switch {
	case e.name() == "":
		return keyword + " {...}"
	case language == languageC89, language == languageC, language == languageC99, language == languageC11, language == languageC17:
		return keyword + " " + e.name()
	}
	return e.qualifiedName()
}

func enumType(e *entry, depth int) *expr.Type {
	t := &expr.Type{Kind: expr.Enum, Name: e.typeName("enum"), Size: e.number(dwarf.AttrByteSize), Signed: e.declaredType(nil, depth).Signed}
	for _, child := range e.children {
		if child.Tag == dwarf.TagEnumerator {
			name := child.name()
			if e.Val(dwarf.AttrEnumClass) != nil {
				name = child.qualifiedName()
			}
			t.Enumerators = append(t.Enumerators, expr.Enumerator{Name: name, Value: child.number(dwarf.AttrConstValue)})
		}
	}
	return t
}

func arrayType(e *entry, t *expr.Type, f *Frame) *expr.Type {
	for i := len(e.children) - 1; i >= 0; i-- {
		if bounds := e.children[i]; bounds.Tag == dwarf.TagSubrangeType {
			length := int64(expr.UnknownLength)
			if count, known := bounds.bound(dwarf.AttrCount, f); known {
				length = count
			} else if last, known := bounds.bound(dwarf.AttrUpperBound, f); known {
				length = last + 1
			}
			if e.Val(attributeGNUVector) != nil && length > 0 {
				return expr.VectorOf(t, length)
			}
			t = expr.ArrayOf(t, max(expr.UnknownLength, length))
		}
	}
	return t
}

// bound reads a constant, or for an array of variable length an expression or a hidden variable.
func (e *entry) bound(attribute dwarf.Attr, f *Frame) (int64, bool) {
	switch value := e.Val(attribute).(type) {
	case int64:
		return value, true
	case []byte:
		if f != nil {
			n, err := f.compute(e.unit, value)
			return int64(n), err == nil
		}
	case dwarf.Offset:
		if variable := e.ownRef(attribute); f != nil && variable != nil {
			n, err := f.read(variable, expr.LongType).Uint()
			return int64(n), err == nil
		}
	}
	return 0, false
}

func structType(e *entry) *expr.Type {
	tag, keyword := e.qualifiedName(), "struct"
	if e.Tag == dwarf.TagUnionType {
		keyword = "union"
	}
	t := undescribed(e.typeName(keyword), 0)
	switch t.Tag = tag; {
	case !e.isDeclaration():
	case strings.HasPrefix(tag, libstdcxxStringClass):
		t.Size = libstdcxxStringSize
	case strings.HasPrefix(tag, libcxxStringClass):
		t.Size = libcxxStringSize
	// OpenCL's handles are never defined, and looking for a definition reads the whole module.
	case !strings.HasPrefix(tag, "_cl_") && !IsSystem(e.unit.info.module.Path):
		for other := range e.unit.info.named(e.name()) {
			if other.isAggregate() && other.qualifiedName() == tag {
				return typeOf(other, nil, 0)
			}
		}
	}
	if !e.isDeclaration() {
		t.Size, t.Layout = e.number(dwarf.AttrByteSize), sync.OnceValue(e.layout)
	}
	return t
}

func (e *entry) layout() *expr.Layout {
	layout := &expr.Layout{}
	for _, child := range e.children {
		switch {
		case child.Tag == dwarf.TagTemplateTypeParameter:
			layout.Arguments = append(layout.Arguments, child.declaredType(nil, 0))
		case child.Tag == dwarf.TagInheritance, child.Tag == dwarf.TagMember && !child.isDeclaration() && !strings.HasPrefix(child.name(), "_vptr"):
			layout.Members = append(layout.Members, child.member())
		}
	}
	return layout
}

func (e *entry) member() expr.Member {
	m := expr.Member{Name: e.name(), Type: e.declaredType(nil, 0), Base: e.Tag == dwarf.TagInheritance, Bits: e.number(dwarf.AttrBitSize)}
	m.BitOffset = 8*e.number(dwarf.AttrDataMemberLoc) + e.number(dwarf.AttrDataBitOffset)
	if program, computed := e.Val(dwarf.AttrDataMemberLoc).([]byte); computed {
		locate := func(memory expr.Memory, object uint64) (uint64, error) {
			return (&Frame{Memory: memory}).compute(e.unit, program, object)
		}
		// Early versions of DWARF give even a fixed offset as an expression.
		if offset, err := locate(nil, 0); err == nil {
			m.BitOffset += 8 * int64(offset)
		} else {
			m.Locate = locate
		}
	}
	// Before DWARF 4, and in clang 14 after it, bits count from the top of the storage unit.
	if fromTop, old := e.Val(dwarf.AttrBitOffset).(int64); old {
		m.BitOffset += 8*cmp.Or(e.number(dwarf.AttrByteSize), m.Type.Size) - fromTop - m.Bits
	}
	return m
}
