package ir

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Form says which fields of a Value apply.
type Form uint8

// The forms of a value.
const (
	// Zero has all bits clear, whatever its type.
	Zero Form = iota
	// Undefined is undef or poison.
	Undefined
	// Number is an integer or a floating-point constant, in Bits. An integer's bits from the 64th on are in HighBits.
	Number
	// Register is a parameter or the result of an instruction, by Index.
	Register
	// Symbol is the address of the function or variable called Text.
	Symbol
	// Bytes is an array of bytes, in Text.
	Bytes
	// Aggregate is a vector, array or struct of Elements.
	Aggregate
	// Splat is a vector that repeats Elements[0].
	Splat
	// Expression is a constant that an instruction computes.
	Expression
)

// Value is an operand.
type Value struct {
	Form           Form
	Type           *Type
	Bits, HighBits uint64
	Index          int
	Text           string
	Elements       []*Value
	Expression     *Instruction
}

var constantWords = map[string]Form{
	"null": Zero, "zeroinitializer": Zero, "false": Zero, "true": Number, "undef": Undefined, "poison": Undefined,
	"c": Bytes, "splat": Splat, "{": Aggregate, "[": Aggregate, "<": Aggregate,
}

func isNumber(token string) bool {
	return token != "" && (token[0] == '-' || token[0] >= '0' && token[0] <= '9')
}

func (s *scanner) atValue() bool {
	_, constant := constantWords[s.token]
	return constant || isNumber(s.token) || operandReaders[s.token] != nil || s.token != "" && strings.IndexByte("%@", s.token[0]) >= 0
}

func (s *scanner) typedValue() *Value { return s.value(s.readType()) }

func (s *scanner) value(t *Type) *Value {
	defer s.nest()()
	v := &Value{Type: t}
	token := s.take()
	form, constant := constantWords[token]
	switch {
	case constant:
		v.Form = form
		s.constant(v, token)
	case token[0] == '%' && s.function != nil:
		v.Form, v.Index = Register, s.function.registers.number(token[1:])
	case token[0] == '@':
		v.Form, v.Text = Symbol, unquote(token[1:])
	case isNumber(token) && t.Kind == Integer && t.Bits > 64:
		v.Form = Number
		v.Bits, v.HighBits = s.wideNumber(token)
	case isNumber(token):
		v.Form, v.Bits = Number, s.number(token, t)
	case operandReaders[token] != nil:
		v.Form, v.Expression = Expression, s.expression(token, t)
	default:
		s.fail("%q where a value belongs", token)
	}
	return v
}

func (s *scanner) constant(v *Value, token string) {
	element := func() { v.Elements = append(v.Elements, s.typedValue()) }
	switch token {
	case "true":
		v.Bits = 1
	case "c":
		if v.Text = unquote(s.take()); int64(len(v.Text)) != v.Type.Size {
			s.fail("a string that does not fit its type")
		}
	case "splat":
		s.expect("(")
		element()
		s.expect(")")
	case "{":
		s.list("}", element)
	case "[":
		s.list("]", element)
	case "<":
		if s.accept("{") {
			s.list("}", element)
			s.expect(">")
		} else {
			s.list(">", element)
		}
	}
	if v.Form == Aggregate && int64(len(v.Elements)) != v.Type.Members() {
		s.fail("a constant that does not fit its type")
	}
	for i, e := range v.Elements {
		if member := v.Type.Member(int64(i)).Type; member == nil || member.Size != e.Type.Size {
			s.fail("a constant that does not fit its type")
		}
	}
}

// expression reads a constant expression, which is an instruction with its operands in parentheses.
func (s *scanner) expression(opcode string, t *Type) *Instruction {
	in := &Instruction{Opcode: opcode, Result: NoResult, Type: t}
	for s.token != "(" {
		in.Predicate = s.take()
	}
	s.expect("(")
	if opcode == "getelementptr" {
		in.Element = s.readType()
		s.expect(",")
	}
	s.list(")", func() {
		in.Operands = append(in.Operands, s.typedValue())
		if s.accept("to") {
			s.readType()
		}
	})
	return in
}

// wideNumber returns the low 128 bits of an integer.
func (s *scanner) wideNumber(token string) (low, high uint64) {
	const mostDigits = 40
	number, valid := new(big.Int).SetString(token[:min(len(token), mostDigits)], 10)
	if !valid || len(token) > mostDigits {
		s.fail("the invalid number %q", token)
	}
	word := new(big.Int).SetUint64(math.MaxUint64)
	return new(big.Int).And(number, word).Uint64(), number.And(number.Rsh(number, 64), word).Uint64()
}

// number returns the bits of a constant. LLVM writes a float as the double of the same value.
func (s *scanner) number(token string, t *Type) uint64 {
	var bits uint64
	var err error
	switch {
	case t.Bits > 64:
		// Nothing runs such types, and whoever meets one can name it better.
		return 0
	case t.Kind == Integer:
		var signed int64
		signed, err = strconv.ParseInt(token, 10, 64)
		bits = uint64(signed) & (1<<t.Bits - 1)
	case strings.HasPrefix(token, "0xH"):
		bits, err = strconv.ParseUint(token[3:], 16, 16)
	case strings.HasPrefix(token, "0x"):
		bits, err = strconv.ParseUint(token[2:], 16, 64)
	default:
		var float float64
		float, err = strconv.ParseFloat(token, 64)
		bits = math.Float64bits(float)
	}
	if err != nil {
		s.fail("the invalid number %q", token)
	}
	if t.Kind == Float && t.Bits == 32 {
		return uint64(narrow(bits))
	}
	return bits
}

// narrow turns a double's bits into a float's. A conversion would make a signalling NaN quiet.
func narrow(double uint64) uint32 {
	if value := math.Float64frombits(double); !math.IsNaN(value) {
		return math.Float32bits(float32(value))
	}
	return uint32(double>>63)<<31 | 0xff<<23 | uint32(double>>29)&(1<<23-1)
}
