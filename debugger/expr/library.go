package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	libraryClass = regexp.MustCompile(`^std::(__cxx11::|__1::)?(\w+)<(char\b)?`)
	hostVector   = regexp.MustCompile(`^(?:const |volatile )*cl_(?:u?(?:char|short|int|long)|half|float|double)(2|3|4|8|16)$`)

	errNotConstructed = errors.New("not constructed, or overwritten")
)

// maxLibraryBytes is the size past which a string or a vector is taken to be garbage.
const maxLibraryBytes = 1 << 40

// contents returns the array or the pointer that a type of the C++ library or of the OpenCL headers stands for, or
// else the value itself. It goes by the libraries' binary layouts, since clang leaves out the members of std::string.
func (v Value) contents() Value {
	if v = v.plain(); v.Type.Kind != Struct || v.Err != nil {
		return v
	}
	if m := hostVector.FindStringSubmatch(v.Type.Name); m != nil {
		if components, ok := v.Member("s"); ok && components.Type.Kind == Array {
			length, _ := strconv.ParseInt(m[1], 10, 64)
			return v.part(VectorOf(components.Type.Elem, length), 0)
		}
	}
	m := libraryClass.FindStringSubmatch(v.Type.Tag)
	if m == nil {
		return v
	}
	library, class, ofChar, arguments := m[1], m[2], m[3] != "", v.Type.Layout().Arguments
	switch {
	case class == "basic_string" && ofChar && library == "__cxx11::":
		return v.span(CharType, 0, 1)
	case class == "basic_string" && ofChar && library == "__1::":
		return v.libcxxString()
	case class == "basic_string_view" && ofChar && library == "":
		return v.span(CharType, 1, 0)
	case len(arguments) == 0:
	case class == "vector" && arguments[0].Kind == Bool && library == "":
		return v.bitVector()
	case class == "vector" && arguments[0].Kind != Bool && arguments[0].Size > 0:
		return v.vector(arguments[0])
	case class == "array" && arguments[0].Size > 0:
		return v.part(ArrayOf(arguments[0], v.Type.Size/arguments[0].Size), 0)
	case class == "shared_ptr", class == "unique_ptr" && v.Type.Size == pointerSize:
		if arguments[0].Kind == Array {
			return v.part(PointerTo(arguments[0].Elem), 0)
		}
		return v.part(PointerTo(arguments[0]), 0)
	}
	return v
}

func (v Value) word(i int64) (uint64, error) { return v.part(UlongType, i*pointerSize).Uint() }

func (v Value) array(element *Type, start, length uint64, errs ...error) Value {
	for _, err := range errs {
		if err != nil {
			return Failed(v.Type, err)
		}
	}
	if length > maxLibraryBytes/uint64(element.Size) || (start == 0 && length > 0) {
		return Failed(v.Type, errNotConstructed)
	}
	t := ArrayOf(element, int64(length))
	t.Tag = v.Type.Tag
	return At(t, v.memory, start)
}

// span reads an array's start and length from two words.
func (v Value) span(element *Type, startWord, lengthWord int64) Value {
	start, startErr := v.word(startWord)
	length, lengthErr := v.word(lengthWord)
	return v.array(element, start, length, startErr, lengthErr)
}

// The lowest bit tells a string on the heap from a short one, which lies in the object itself.
func (v Value) libcxxString() Value {
	first, err := v.word(0)
	if first&1 != 0 {
		return v.span(CharType, 2, 1)
	} else if !v.inMemory {
		err = ErrOptimisedOut
	}
	return v.array(CharType, v.address+1, first&0xff>>1, err)
}

func (v Value) vector(element *Type) Value {
	start, startErr := v.word(0)
	end, endErr := v.word(1)
	if startErr == nil && endErr == nil && (end-start)%uint64(element.Size) != 0 {
		endErr = errNotConstructed
	}
	return v.array(element, start, (end-start)/uint64(element.Size), startErr, endErr)
}

// packedBits shows each bit of a memory as a byte.
type packedBits struct {
	memory Memory
	start  uint64
}

func (p packedBits) Read(address uint64, into []byte) error {
	for i := range into {
		bit := address - p.start + uint64(i)
		if err := p.memory.Read(p.start+bit/8, into[i:i+1]); err != nil {
			return err
		}
		into[i] = into[i] >> (bit % 8) & 1
	}
	return nil
}

func (v Value) bitVector() Value {
	start, startErr := v.word(0)
	end, endErr := v.word(2)
	extra, extraErr := v.part(UintType, 3*pointerSize).Uint()
	v.memory = packedBits{v.memory, start}
	return v.array(BoolType, start, 8*(end-start)+extra, startErr, endErr, extraErr)
}

// method stands in for the library's simple accessors, since no code is run in the program.
func (v Value) method(name string) Value {
	switch inner := v.contents(); {
	case inner.Err != nil:
		return inner
	case inner.Type.Kind == Pointer && name == "get":
		return inner
	case inner.Type.Kind != Array:
	case name == "size" || name == "length":
		return Number(UlongType, nil, uint64(inner.Type.Len))
	case name == "empty":
		return convert(truth(inner.Type.Len == 0), BoolType)
	case name == "data" || name == "c_str":
		return inner.decayed()
	case name == "front":
		return index(v, Number(LongType, nil, 0))
	case name == "back":
		return index(v, Number(LongType, nil, uint64(inner.Type.Len-1)))
	}
	return failure("cannot call %s: functions of the program are not run", name)
}

// swizzle picks a vector's components by names such as xy, s01, lo or even.
func (v Value) swizzle(name string) Value {
	length, half := v.Type.Len, (v.Type.Len+1)/2
	var picked []int64
	if series, ok := map[string][2]int64{"lo": {0, 1}, "hi": {half, 1}, "even": {0, 2}, "odd": {1, 2}}[name]; ok {
		for i := range half {
			picked, length = append(picked, series[0]+i*series[1]), 2*half
		}
	} else {
		letters, alphabet := name, "xyzw"
		if len(name) > 1 && (name[0] == 's' || name[0] == 'S') {
			letters, alphabet = strings.ToLower(name[1:]), "0123456789abcdef"
		} else if strings.Trim(name, "rgba") == "" {
			alphabet = "rgba"
		}
		for _, letter := range letters {
			picked = append(picked, int64(strings.IndexRune(alphabet, letter)))
		}
	}
	var components []Value
	for _, i := range picked {
		if i < 0 || i >= length {
			return Failed(VoidType, fmt.Errorf("%s has no component %s", v.Type.Name, name))
		}
		components = append(components, v.element(i))
	}
	if len(components) == 1 {
		return components[0]
	}
	return vectorFrom(v.Type.Elem, components)
}

func vectorFrom(element *Type, components []Value) Value {
	t := VectorOf(element, int64(len(components)))
	data := make([]byte, t.Size)
	for i, component := range components {
		bytes, err := convert(component, element).Bytes()
		if err != nil {
			return Failed(t, err)
		}
		copy(data[int64(i)*element.Size:], bytes)
	}
	return Held(t, nil, data, nil)
}
