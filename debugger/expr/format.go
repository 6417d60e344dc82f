package expr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// MaxElements is how many numbers, or characters of a string, a value's text has by default.
const MaxElements = 200

// Radixes are the letters that Format.Radix takes, as in gdb.
const Radixes = "xduotc"

// Format says how to write values. The zero value writes them as gdb does.
type Format struct {
	// Radix is one of Radixes, or 0 for the type's own way.
	Radix byte
	Limit int // of elements; 0 is MaxElements
	// Annotate says what a pointer that is not null stands for, or returns "". It may be nil.
	Annotate func(t *Type, address uint64) string
	// Pointer is like Annotate, but what it says takes the place of the address.
	Pointer func(t *Type, address uint64) string
}

type printer struct {
	Format
	strings.Builder
	budget int
}

// Text writes a value on one line.
func (f Format) Text(v Value) string {
	f.Limit = cmp.Or(f.Limit, MaxElements)
	p := &printer{Format: f, budget: f.Limit}
	p.value(v, 0)
	return p.String()
}

func (p *printer) value(v Value, depth int) {
	const maxDepth = 20
	var err error
	switch v = v.contents(); {
	case v.Err != nil:
		err = v.Err
	case v.Type.Kind == Void:
		p.WriteString("void")
	case v.Type.Kind == Function:
		err = p.pointer(v.decayed())
	case v.Type.Kind == Pointer:
		err = p.pointer(v)
	case v.Type.isNumber():
		err = p.number(v)
	case v.isString() && p.Radix == 0 && !strings.Contains(v.Type.Tag, "vector<"):
		err = p.text(v)
	case v.Type.Kind == Array && v.Type.Len < 0 && v.inMemory:
		err = p.pointer(v.decayed())
	case v.Type.Kind == Struct && v.Type.Layout().Incomplete:
		p.WriteString("<incomplete type>")
	case depth == maxDepth:
		p.WriteString("{...}")
	default:
		p.aggregate(v, depth)
	}
	if errors.Is(err, ErrOptimisedOut) {
		p.WriteString("<optimised out>")
	} else if err != nil {
		fmt.Fprintf(&p.Builder, "<error: %v>", err)
	}
}

func (p *printer) aggregate(v Value, depth int) {
	p.WriteString("{")
	for i := range v.ChildCount() {
		if i > 0 {
			p.WriteString(", ")
		}
		if p.budget <= 0 {
			p.WriteString("...")
			break
		}
		name, child := v.Child(i)
		if v.Type.Kind == Struct && name != "" {
			p.WriteString(name + " = ")
		}
		// Whatever a child is, it uses up some of the budget. A vector's small integers are not characters.
		before := p.budget
		if v.Type.Kind != Struct && child.Type.Kind == Integer && child.Type.Size == 1 && p.Radix == 0 {
			child = convert(child, IntType)
		}
		p.value(child, depth+1)
		p.budget = min(p.budget, before-1)
	}
	p.WriteString("}")
}

func (p *printer) pointer(v Value) error {
	address, err := v.Uint()
	if err != nil {
		return err
	}
	if p.Pointer != nil && address != 0 && p.Radix == 0 {
		if name := p.Pointer(v.Type, address); name != "" && v.isString() {
			p.WriteString(name + " ")
			return p.text(v)
		} else if name != "" {
			p.WriteString(name)
			return nil
		}
	}
	if fmt.Fprintf(&p.Builder, "%#x", address); address == 0 || p.Radix != 0 {
		return nil
	}
	if v.isString() {
		p.WriteString(" ")
		return p.text(v)
	} else if p.Annotate != nil {
		if note := p.Annotate(v.Type, address); note != "" {
			p.WriteString(" <" + note + ">")
		}
	}
	return nil
}

func (p *printer) text(v Value) error {
	text, cut, err := v.text(p.Limit)
	if err != nil {
		return err
	}
	if p.WriteString(strconv.Quote(string(text))); cut {
		p.WriteString("...")
	}
	return nil
}

func (v Value) isString() bool {
	return (v.Type.Kind == Pointer || v.Type.Kind == Array) && v.Type.Elem.Text
}

// text reads a string up to its end or the limit. A std::string may hold zeros.
func (v Value) text(limit int) (text []byte, cut bool, err error) {
	// Pieces end on this boundary, so that none reaches into a page that the string does not.
	const piece = 64
	length, endsAtZero := v.Type.Len, !strings.Contains(v.Type.Tag, "string")
	if v.Type.Kind == Pointer {
		v, length = v.Target(), UnknownLength
	}
	for int64(len(text)) != length && len(text) <= limit {
		size := piece - int64((v.address+uint64(len(text)))%piece)
		if length >= 0 {
			size = min(size, length-int64(len(text)))
		}
		data, err := v.part(ArrayOf(CharType, size), int64(len(text))).Bytes()
		if err != nil {
			return nil, false, err
		}
		if end := bytes.IndexByte(data, 0); end >= 0 && endsAtZero {
			data, length = data[:end], int64(len(text)+end)
		}
		text = append(text, data...)
	}
	return text[:min(len(text), limit)], len(text) > limit, nil
}

func (p *printer) number(v Value) error {
	data, err := v.Bytes()
	if err != nil {
		return err
	}
	t := v.Type
	if t.Kind == Float && p.Radix != 'x' {
		x, err := v.Float()
		p.WriteString(FloatText(x, t.Size))
		return err
	}
	data = slices.Clone(data)
	slices.Reverse(data)
	n := new(big.Int).SetBytes(data)
	if signed := p.Radix == 'd' || (t.Signed && (p.Radix == 0 || p.Radix == 'c')); signed && n.BitLen() == 8*len(data) {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	switch verb := map[byte]string{'x': "%#x", 'o': "%#o", 't': "%b", 'd': "%d", 'u': "%d"}[p.Radix]; {
	case verb != "":
		fmt.Fprintf(&p.Builder, verb, n)
	case t.Kind == Bool && n.BitLen() <= 1:
		fmt.Fprint(&p.Builder, n.Sign() != 0)
	case t.Kind == Enum:
		p.WriteString(enumText(t, n))
	case (t.Size == 1 && t.Kind == Integer) || p.Radix == 'c':
		fmt.Fprintf(&p.Builder, "%d %s", n, charText(byte(n.Int64())))
	default:
		fmt.Fprint(&p.Builder, n)
	}
	return nil
}

// FloatText writes the fewest digits that tell a number of size bytes from its neighbours.
func FloatText(x float64, size int64) string {
	switch {
	case math.IsNaN(x):
		return "nan"
	case math.IsInf(x, 0):
		return strings.TrimPrefix(strings.ToLower(fmt.Sprint(x)), "+")
	}
	form := byte('f')
	if magnitude := math.Abs(x); x != 0 && (magnitude < 1e-4 || magnitude >= 1e15) {
		form = 'g'
	}
	return strconv.FormatFloat(x, form, -1, int(8*min(8, max(4, size))))
}

func charText(c byte) string {
	if c < '\a' || (c > '\r' && c < ' ') || c > '~' {
		return fmt.Sprintf(`'\%03o'`, c)
	}
	return strconv.QuoteRune(rune(c))
}

// enumText names a value, or the flags that make it up.
func enumText(t *Type, n *big.Int) string {
	var flags []string
	rest, areFlags := extend(uint64(n.Int64()), 8*t.Size, false), n.Sign() > 0
	for _, e := range t.Enumerators {
		switch bits := extend(uint64(e.Value), 8*t.Size, false); {
		case bits == extend(uint64(n.Int64()), 8*t.Size, false):
			return e.Name
		case bits&(bits-1) != 0:
			areFlags = false
		case rest&bits != 0:
			flags, rest = append(flags, e.Name), rest&^bits
		}
	}
	if areFlags && rest == 0 {
		return "(" + strings.Join(flags, " | ") + ")"
	}
	return n.String()
}
