package expr

import (
	"bytes"
	"cmp"
	"math"
)

// convert applies a cast.
func convert(v Value, t *Type) Value {
	switch v = v.decayed(); {
	case v.Err != nil:
		return v
	case t.Kind == Vector && v.Type.isNumber():
		components := make([]Value, t.Len)
		for i := range components {
			components[i] = v
		}
		return vectorFrom(t.Elem, components)
	case !t.IsScalar() || !v.Type.IsScalar() || (t.Kind != Float && t.Size > 8):
		return failure("cannot convert %s to %s", v.Type.Name, t.Name)
	case t.Kind != Float && t.Kind != Bool && v.Type.Kind != Float:
		n, err := v.Uint()
		return checked(Number(t, v.memory, n), err)
	}
	x, err := v.Float()
	switch {
	case t.Kind == Float:
		return checked(floating(t, x), err)
	case t.Kind == Bool:
		return checked(truth(x != 0).part(t, 0), err)
	case x < 0:
		return checked(Number(t, nil, uint64(int64(x))), err)
	}
	return checked(Number(t, nil, uint64(x)), err)
}

// checked returns the value unless one of the reads that it came from failed.
func checked(v Value, errs ...error) Value {
	if err := cmp.Or(errs...); err != nil {
		return Failed(v.Type, err)
	}
	return v
}

// operand prepares a value for arithmetic. A bit-field narrower than int becomes an int, whatever its type.
func operand(v Value) Value {
	if v.bits > 0 && v.bits < 32 {
		return convert(v, IntType)
	} else if inner := v.contents(); inner.Type.Kind != Array {
		return inner.decayed()
	}
	return v.decayed()
}

func unary(operator string, v Value) Value {
	if v.Err != nil {
		return v
	}
	switch zero := Number(IntType, nil, 0); operator {
	case "&":
		if v = v.plain(); !v.inMemory {
			return checked(failure("the value has no address: it is in a register, a bit-field or computed"), v.Err)
		}
		return Number(PointerTo(v.Type), v.memory, v.address)
	case "*":
		if target := index(v, zero); target.Type.Kind != Void || target.Err != nil {
			return target
		}
		return failure("cannot look behind a pointer to void; cast it first")
	case "!":
		return binaryOperation("==", v, zero)
	case "~":
		return binaryOperation("^", v, Number(IntType, nil, math.MaxUint64))
	case "-":
		return binaryOperation("*", v, Number(IntType, nil, math.MaxUint64))
	}
	return binaryOperation("*", v, Number(IntType, nil, 1))
}

func index(v, position Value) Value {
	inner, position := v.contents(), operand(position)
	i, err := position.Uint()
	switch t := inner.Type; {
	case inner.Err != nil || position.Err != nil:
		return checked(inner, inner.Err, position.Err)
	case !position.Type.isInteger():
		return failure("an index cannot have the type %s", position.Type.Name)
	case err != nil:
		return Failed(VoidType, err)
	case t.Kind == Pointer:
		return inner.Target().part(t.Elem, int64(i)*t.Elem.Size)
	case t.Kind != Array && t.Kind != Vector:
		return failure("%s is not an array or a pointer", v.Type.Name)
	// C's own arrays in memory can be read past their end, as programs do with a struct's last member.
	case i >= uint64(t.Len) && (!inner.inMemory || t.Tag != "" || t.Kind == Vector):
		return failure("the index %d is outside the %d elements", int64(i), t.Len)
	}
	return inner.element(int64(i))
}

// repeat is gdb's @, which makes an array of what lies in memory from a value on.
func repeat(first, count Value) Value {
	first = first.plain()
	n, err := operand(count).Uint()
	if err = cmp.Or(first.Err, err); err == nil && (!first.inMemory || !operand(count).Type.isInteger() || n > math.MaxUint32) {
		return failure("@ takes a value in memory and a count, as in *p@8")
	}
	return checked(first.part(ArrayOf(first.Type, int64(n)), 0), err)
}

func compared(operator string, less, equal, greater bool) (Value, bool) {
	switch operator {
	case "<":
		return truth(less), true
	case "<=":
		return truth(less || equal), true
	case ">":
		return truth(greater), true
	case ">=":
		return truth(greater || equal), true
	case "==":
		return truth(equal), true
	case "!=":
		return truth(!equal), true
	}
	return Value{}, false
}

func binaryOperation(operator string, a, b Value) Value {
	if operator == "@" {
		return repeat(a, b)
	} else if result, ok := compareStrings(operator, a, b); ok {
		return result
	}
	switch a, b = operand(a), operand(b); {
	case a.Err != nil || b.Err != nil:
		return checked(a, a.Err, b.Err)
	case a.Type.Kind == Vector || b.Type.Kind == Vector:
		return vectorOperation(operator, a, b)
	case !a.Type.IsScalar() || !b.Type.IsScalar():
		return mismatch(operator, a, b)
	case a.Type.Kind == Pointer || b.Type.Kind == Pointer:
		return pointerOperation(operator, a, b)
	}
	t := commonType(a.Type, b.Type)
	if t.Kind == Float {
		return floatOperation(operator, convert(a, t), convert(b, t))
	} else if operator == "<<" || operator == ">>" {
		return integerOperation(operator, convert(a, promoted(a.Type)), b)
	}
	return integerOperation(operator, convert(a, t), convert(b, t))
}

func mismatch(operator string, a, b Value) Value {
	return failure("%s does not apply to %s and %s", operator, a.Type.Name, b.Type.Name)
}

func floatOperation(operator string, a, b Value) Value {
	x, xErr := a.Float()
	y, yErr := b.Float()
	result, ok := compared(operator, x < y, x == y, x > y)
	switch {
	case ok:
	case operator == "+":
		result = floating(a.Type, x+y)
	case operator == "-":
		result = floating(a.Type, x-y)
	case operator == "*":
		result = floating(a.Type, x*y)
	case operator == "/":
		result = floating(a.Type, x/y)
	default:
		result = mismatch(operator, a, b)
	}
	return checked(result, xErr, yErr)
}

func integerOperation(operator string, a, b Value) Value {
	x, xErr := a.Uint()
	y, yErr := b.Uint()
	if err := cmp.Or(xErr, yErr); err != nil {
		return Failed(a.Type, err)
	} else if y == 0 && (operator == "/" || operator == "%") {
		return failure("division by zero")
	} else if a.Type.Signed {
		return arithmetic(operator, a.Type, int64(x), int64(y))
	}
	return arithmetic(operator, a.Type, x, y)
}

func arithmetic[N int64 | uint64](operator string, t *Type, x, y N) Value {
	switch operator {
	case "+":
		x += y
	case "-":
		x -= y
	case "*":
		x *= y
	case "/":
		x /= y
	case "%":
		x %= y
	case "&":
		x &= y
	case "|":
		x |= y
	case "^":
		x ^= y
	case "<<":
		x <<= uint64(y)
	case ">>":
		x >>= uint64(y)
	default:
		result, _ := compared(operator, x < y, x == y, x > y)
		return result
	}
	return Number(t, nil, uint64(x))
}

func pointerOperation(operator string, a, b Value) Value {
	if operator == "+" && b.Type.Kind == Pointer {
		a, b = b, a
	}
	x, xErr := a.Uint()
	y, yErr := b.Uint()
	result, ok := compared(operator, x < y, x == y, x > y)
	switch {
	case a.Type.Kind == Float || b.Type.Kind == Float || (!ok && a.Type.Kind != Pointer):
		result = mismatch(operator, a, b)
	case ok:
	case a.Type.Elem.Size <= 0:
		result = failure("the size of %s is not known", a.Type.Elem.Name)
	case operator == "-" && b.Type.Kind == Pointer:
		result = Number(LongType, nil, uint64(int64(x-y)/a.Type.Elem.Size))
	case operator == "-":
		result = Number(a.Type, a.memory, x-y*uint64(a.Type.Elem.Size))
	case operator == "+" && b.Type.Kind != Pointer:
		result = Number(a.Type, a.memory, x+y*uint64(a.Type.Elem.Size))
	default:
		result = mismatch(operator, a, b)
	}
	return checked(result, xErr, yErr)
}

// vectorOperation works by component. As in OpenCL C, a comparison gives -1 where it holds.
func vectorOperation(operator string, a, b Value) Value {
	if a.Type.Kind != Vector {
		a = convert(a, b.Type)
	} else if b.Type.Kind != Vector {
		b = convert(b, a.Type)
	}
	if a.Err != nil || b.Err != nil || a.Type.Len != b.Type.Len {
		return checked(mismatch(operator, a, b), a.Err, b.Err)
	}
	element, components := a.Type.Elem, make([]Value, a.Type.Len)
	_, compares := compared(operator, false, false, false)
	for i := range components {
		if components[i] = binaryOperation(operator, a.element(int64(i)), b.element(int64(i))); compares {
			components[i], element = unary("-", components[i]), IntType
		}
	}
	return vectorFrom(element, components)
}

// compareStrings compares by their text where one side is a literal or a std::string.
func compareStrings(operator string, a, b Value) (Value, bool) {
	a, b = a.contents(), b.contents()
	ownsText := func(v Value) bool { return v.Type.Kind == Array && (!v.inMemory || v.Type.Tag != "") }
	if !a.isString() || !b.isString() || (!ownsText(a) && !ownsText(b)) {
		return Value{}, false
	}
	x, _, xErr := a.text(maxValueSize)
	y, _, yErr := b.text(maxValueSize)
	order := bytes.Compare(x, y)
	result, ok := compared(operator, order < 0, order == 0, order > 0)
	return checked(result, xErr, yErr), ok
}
