package expr

import "fmt"

// opened returns the value whose parts are this one's: for a pointer to a struct, that struct.
func (v Value) opened() Value {
	if v = v.contents(); v.Type.Kind == Pointer && v.Type.Elem.Kind == Struct {
		if address, err := v.Uint(); err == nil && address != 0 {
			return v.Target().contents()
		}
	}
	return v
}

// ChildCount returns the number of members or elements, or 1 for a pointer that leads to a value.
func (v Value) ChildCount() int64 {
	switch v = v.opened(); {
	case v.Err != nil:
	case v.Type.Kind == Struct:
		return int64(len(v.Type.Layout().Members))
	case v.Type.Kind == Array || v.Type.Kind == Vector:
		return max(0, v.Type.Len)
	case v.Type.Kind == Pointer && v.Type.Elem.Kind != Void && v.Type.Elem.Kind != Function && !v.isString():
		if address, err := v.Uint(); err == nil && address != 0 {
			return 1
		}
	}
	return 0
}

// HasElements reports whether the parts that ChildCount counts are elements.
func (v Value) HasElements() bool {
	v = v.opened()
	return v.Err == nil && (v.Type.Kind == Array || v.Type.Kind == Vector)
}

// Child returns one of the parts that ChildCount counts. An anonymous member has no name.
func (v Value) Child(i int64) (name string, child Value) {
	switch v = v.opened(); {
	case v.Err != nil:
		return "", v
	case v.Type.Kind == Pointer:
		return "*", v.Target()
	case v.Type.Kind != Struct:
		return fmt.Sprintf("[%d]", i), v.element(i)
	}
	m := v.Type.Layout().Members[i]
	if m.Base {
		return "<" + m.Type.Name + ">", v.member(m)
	}
	return m.Name, v.member(m)
}

// Start returns the address that a value stands for in a look at memory: a pointer's or a number's value, or
// where an array's or a container's elements begin.
func (v Value) Start() (uint64, error) {
	if v = v.contents(); !v.Type.IsScalar() && v.inMemory {
		return v.address, nil
	}
	return convert(v, UlongType).Uint()
}
