package ir

// SourceKind is the class of a SourceType.
type SourceKind uint8

// The kinds of type in the source.
const (
	SourceVoid SourceKind = iota
	SourceBool
	SourceSigned
	SourceUnsigned
	SourceFloat
	SourceEnum
	SourcePointer
	SourceVector
	SourceArray
	SourceStruct
	SourceUnion
	// SourceAlias is a typedef or a qualifier, whose Name is "const", "volatile", "restrict" or "_Atomic".
	SourceAlias
)

// SourceType is a type as the source wrote it. Only pointers close cycles.
type SourceType struct {
	Kind SourceKind
	Name string
	// Size is in bytes.
	Size int64
	// Element is what a pointer points to, an alias stands for, an enum is stored as, or a sequence holds.
	Element *SourceType
	Length  int64
	// Space is where a pointer points.
	Space   Space
	Members []Member
}

// Member is a member of a struct or union, or a constant of an enum.
type Member struct {
	Name string
	Type *SourceType
	// Value is the offset in bytes, or the constant.
	Value int64
}

// Underlying strips aliases.
func (t *SourceType) Underlying() *SourceType {
	for t.Kind == SourceAlias {
		t = t.Element
	}
	return t
}

var (
	encodingKinds = map[string]SourceKind{
		"DW_ATE_boolean": SourceBool, "DW_ATE_float": SourceFloat, "DW_ATE_signed": SourceSigned, "DW_ATE_signed_char": SourceSigned,
		"DW_ATE_unsigned": SourceUnsigned, "DW_ATE_unsigned_char": SourceUnsigned,
	}
	aliasNames = map[string]string{
		"DW_TAG_typedef": "", "DW_TAG_const_type": "const", "DW_TAG_volatile_type": "volatile",
		"DW_TAG_restrict_type": "restrict", "DW_TAG_atomic_type": "_Atomic",
	}
	compositeKinds = map[string]SourceKind{
		"DW_TAG_structure_type": SourceStruct, "DW_TAG_union_type": SourceUnion, "DW_TAG_enumeration_type": SourceEnum,
	}
)

// pendingPointer is a pointer whose target is not read yet.
type pendingPointer struct {
	pointer *SourceType
	target  string
}

// sourceType reads the targets of pointers last, so that any other cycle ends at the limit of nesting.
func (m *Module) sourceType(reference string) *SourceType {
	t := m.typeByValue(reference)
	for len(m.debug.pending) > 0 {
		next := m.debug.pending[0]
		m.debug.pending = m.debug.pending[1:]
		next.pointer.Element = m.typeByValue(next.target)
	}
	return t
}

func (m *Module) typeByValue(reference string) *SourceType {
	return remember(m, m.debug.types, reference, func(n node) *SourceType {
		t := &SourceType{Kind: encodingKinds[n.fields["encoding"]], Name: n.text("name"), Size: n.integer("size") / 8}
		tag := n.fields["tag"]
		qualifier, alias := aliasNames[tag]
		switch {
		case alias:
			t.Kind, t.Name, t.Element = SourceAlias, t.Name+qualifier, m.typeByValue(n.fields["baseType"])
			t.Size = t.Element.Size
		case tag == "DW_TAG_pointer_type":
			t.Kind, t.Element, t.Space = SourcePointer, &SourceType{}, Space(min(uint64(n.integer("dwarfAddressSpace")), uint64(Generic)))
			m.debug.pending = append(m.debug.pending, pendingPointer{t, n.fields["baseType"]})
		case tag == "DW_TAG_array_type":
			return m.sequence(n, t.Size)
		case compositeKinds[tag] != SourceVoid:
			t.Kind, t.Element = compositeKinds[tag], m.typeByValue(n.fields["baseType"])
			for _, item := range m.node(n.fields["elements"]).items {
				member := m.node(item)
				value := member.integer("offset")/8 + member.integer("value")
				t.Members = append(t.Members, Member{member.text("name"), m.typeByValue(member.fields["baseType"]), value})
			}
		}
		return t
	})
}

// sequence makes an array of arrays from one with several dimensions.
func (m *Module) sequence(n node, size int64) *SourceType {
	t := m.typeByValue(n.fields["baseType"])
	dimensions := m.node(n.fields["elements"]).items
	for i := len(dimensions) - 1; i >= 0; i-- {
		length := max(m.node(dimensions[i]).integer("count"), 0)
		t = &SourceType{Kind: SourceArray, Element: t, Length: length, Size: length * t.Size}
		if n.fields["flags"] == "DIFlagVector" {
			t.Kind, t.Size = SourceVector, size
		}
	}
	return t
}
