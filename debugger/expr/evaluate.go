package expr

import (
	"math"
)

var keywords = map[string]Value{
	"true": Number(BoolType, nil, 1), "false": Number(BoolType, nil, 0),
	"NULL": Number(PointerTo(VoidType), nil, 0), "nullptr": Number(PointerTo(VoidType), nil, 0),
}

// numberFunctions are those that every scope has, for conditions such as isnan(x).
var numberFunctions = map[string]func(x float64) Value{
	"isnan":    func(x float64) Value { return truth(math.IsNaN(x)) },
	"isinf":    func(x float64) Value { return truth(math.IsInf(x, 0)) },
	"isfinite": func(x float64) Value { return truth(!math.IsNaN(x) && !math.IsInf(x, 0)) },
	"fabs":     func(x float64) Value { return floating(DoubleType, math.Abs(x)) },
	"sqrt":     func(x float64) Value { return floating(DoubleType, math.Sqrt(x)) },
}

// UnknownName is the error for a name that means nothing in the scope.
type UnknownName string

func (name UnknownName) Error() string { return "there is no variable " + string(name) + " here" }

func variable(name string) Expression {
	if v, ok := keywords[name]; ok {
		return func(Scope) Value { return v }
	}
	return func(s Scope) Value {
		if v, ok := s.Lookup(name); ok {
			return v
		}
		return Failed(VoidType, UnknownName(name))
	}
}

func call(name string, arguments []Expression) Expression {
	return func(s Scope) Value {
		values := make([]Value, len(arguments))
		for i, argument := range arguments {
			if values[i] = argument(s); values[i].Err != nil {
				return values[i]
			}
		}
		if v, ok := s.Call(name, values); ok {
			return v
		} else if function := numberFunctions[name]; function != nil && len(values) == 1 {
			x, err := convert(values[0], DoubleType).Float()
			return checked(function(x), err)
		}
		return failure("cannot call %s: functions of the program are not run", name)
	}
}

func choose(condition, then, otherwise Expression) Expression {
	return func(s Scope) Value {
		if holds, err := condition(s).IsTrue(); err != nil {
			return Failed(VoidType, err)
		} else if holds {
			return then(s)
		}
		return otherwise(s)
	}
}

func combine(operator string, left, right Expression) Expression {
	if operator != "&&" && operator != "||" {
		return func(s Scope) Value { return binaryOperation(operator, left(s), right(s)) }
	}
	return func(s Scope) Value {
		holds, err := left(s).IsTrue()
		if err == nil && holds == (operator == "&&") {
			holds, err = right(s).IsTrue()
		}
		return checked(truth(holds), err)
	}
}

// typeNamed returns an expression whose value has the type and nothing else.
func typeNamed(name string, stars int) Expression {
	return func(s Scope) Value {
		t := findType(name, s)
		if t == nil {
			return failure("there is no type %s here", name)
		}
		for range stars {
			t = PointerTo(t)
		}
		return Value{Type: t}
	}
}

func cast(target, inner Expression) Expression {
	return func(s Scope) Value {
		t := target(s)
		if t.Err != nil {
			return t
		}
		v := convert(inner(s), t.Type)
		if v.memory == nil {
			v.memory = s
		}
		return v
	}
}

// A value that cannot be read still has a size, if it has a type.
func sizeOf(inner Expression) Expression {
	return func(s Scope) Value {
		v := inner(s).plain()
		if v.Type == VoidType && v.Err != nil {
			return v
		} else if v.Type.Kind == Struct && v.Type.Size == 0 && v.Type.Layout().Incomplete {
			return failure("the size of %s is not known", v.Type.Name)
		}
		return Number(UlongType, nil, uint64(v.Type.Size))
	}
}

// selectMember serves . and -> alike, as gdb does.
func selectMember(v Value, name string) Value {
	if member, ok := v.plain().Member(name); ok {
		return member
	}
	inner := v.contents()
	if inner.Type.Kind == Pointer {
		if inner = inner.Target(); inner.Type.Kind != Pointer {
			return selectMember(inner, name)
		}
	}
	switch {
	case inner.Type.Kind == Vector:
		return inner.swizzle(name)
	case inner.Type.Kind == Struct && inner.Type.Layout().Incomplete:
		return failure("the debug information does not describe %s", inner.Type.Name)
	}
	return checked(failure("%s has no member %s", inner.Type.Name, name), inner.Err)
}

func method(v Value, name string) Value {
	if v = v.plain(); v.Type.Kind == Pointer {
		v = v.Target()
	}
	return v.method(name)
}
