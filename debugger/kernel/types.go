package kernel

import (
	"cmp"
	"slices"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/expr"
	"clscope/opencl/ir"
)

var sizeType = expr.UlongType.Named("size_t")

// types turns the source's types into those of expressions.
type types map[*ir.SourceType]*expr.Type

var shortNames = strings.NewReplacer("unsigned char", "uchar", "unsigned short", "ushort", "unsigned int", "uint", "unsigned long", "ulong", "_Bool", "bool", "__fp16", "half", "_Float16", "half")

func (known types) of(source *ir.SourceType) *expr.Type {
	t := known[source]
	if t == nil {
		t = known.convert(source)
		known[source] = t
	}
	return t
}

func (known types) convert(source *ir.SourceType) *expr.Type {
	t := &expr.Type{Name: shortNames.Replace(source.Name), Size: source.Size}
	switch source.Kind {
	case ir.SourceBool:
		t.Kind = expr.Bool
	case ir.SourceSigned, ir.SourceUnsigned:
		t.Kind, t.Signed = expr.Integer, source.Kind == ir.SourceSigned
	case ir.SourceFloat:
		t.Kind = expr.Float
	case ir.SourceEnum:
		t.Kind, t.Name, t.Signed = expr.Enum, "enum "+source.Name, source.Element.Underlying().Kind != ir.SourceUnsigned
		for _, m := range source.Members {
			t.Enumerators = append(t.Enumerators, expr.Enumerator{Name: m.Name, Value: m.Value})
		}
	case ir.SourcePointer:
		return known.pointer(source)
	case ir.SourceVector:
		return expr.VectorOf(known.of(source.Element), source.Length)
	case ir.SourceArray:
		return expr.ArrayOf(known.of(source.Element), source.Length)
	case ir.SourceStruct, ir.SourceUnion:
		known.describeStruct(t, source)
	case ir.SourceAlias:
		return known.alias(source)
	default:
		return expr.VoidType
	}
	return t
}

const handlePrefix = "opencl_"

func (known types) pointer(source *ir.SourceType) *expr.Type {
	target := known.of(source.Element)
	// Only constant memory holds strings. A pointer to other bytes is into a buffer.
	if source.Space == ir.ConstantSpace && source.Element.Underlying().Name == "char" {
		target = expr.CharType
	}
	t := expr.PointerTo(target)
	if handle, isHandle := strings.CutPrefix(target.Tag, handlePrefix); isHandle {
		return t.Named(strings.NewReplacer("_ro_", "_", "_wo_", "_", "_rw_", "_").Replace(handle))
	} else if source.Space != ir.Generic && target.Kind != expr.Pointer {
		t.Name = "__" + source.Space.String() + " " + t.Name
	}
	return t
}

func (known types) describeStruct(t *expr.Type, source *ir.SourceType) {
	keyword := "struct"
	if source.Kind == ir.SourceUnion {
		keyword = "union"
	}
	t.Kind, t.Tag, t.Name = expr.Struct, source.Name, keyword+" "+cmp.Or(source.Name, "{...}")
	var layout *expr.Layout
	t.Layout = func() *expr.Layout {
		if layout == nil {
			layout = &expr.Layout{Incomplete: source.Size == 0 && len(source.Members) == 0}
			for _, m := range source.Members {
				layout.Members = append(layout.Members, expr.Member{Name: m.Name, Type: known.of(m.Type), BitOffset: 8 * m.Value})
			}
		}
		return layout
	}
}

func (known types) alias(source *ir.SourceType) *expr.Type {
	t := known.of(source.Element)
	switch isQualifier := slices.Contains([]string{"const", "volatile", "restrict", "_Atomic"}, source.Name); {
	case !isQualifier:
		return t.Named(source.Name)
	case t.Kind == expr.Pointer:
		return t
	}
	return t.Named(source.Name + " " + t.Name)
}

func numberType(t *expr.Type) (alu.Type, bool) {
	if (t.Kind != expr.Integer && t.Kind != expr.Float) || !slices.Contains([]int64{1, 2, 4, 8}, t.Size) {
		return 0, false
	} else if unsigned := alu.UnsignedOf(uint8(t.Size)); t.Kind == expr.Float {
		return unsigned.Floating(), true
	} else if t.Signed {
		return unsigned.Signed(), true
	}
	return alu.UnsignedOf(uint8(t.Size)), true
}

// scalarAt returns the type of the scalar at an offset in an array of a type, or nil. A union has none.
func scalarAt(t *ir.SourceType, offset int64) *ir.SourceType {
	for t = t.Underlying(); t.Size > 0; t = t.Underlying() {
		switch offset %= t.Size; t.Kind {
		case ir.SourceVector, ir.SourceArray:
			t = t.Element
		case ir.SourceStruct:
			i := slices.IndexFunc(t.Members, func(m ir.Member) bool { return offset >= m.Value && offset < m.Value+m.Type.Size })
			if i < 0 {
				return nil
			}
			t, offset = t.Members[i].Type, offset-t.Members[i].Value
		case ir.SourceUnion:
			return nil
		default:
			return t
		}
	}
	return nil
}
