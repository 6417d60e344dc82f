package source

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"clscope/opencl/api"
)

var (
	numericType = regexp.MustCompile(`^(u?)(char|short|int|long|float|double)(2|3|4|8|16)?$`)
	typeSizes   = map[string]int{"char": 1, "short": 2, "int": 4, "long": 8, "float": 4, "double": 8}
)

// IsNumeric reports whether the parameter is known to be a number or a vector of them.
func (p Parameter) IsNumeric() bool { return !p.Pointer && numericType.MatchString(p.Type) }

// Format writes the bytes of an argument. Without a type that fits them, it shows what they could be.
func (p Parameter) Format(data []byte) string {
	m := numericType.FindStringSubmatch(p.Type)
	if m == nil || p.Pointer {
		return untyped(data)
	}
	size, count := typeSizes[m[2]], 1
	if m[3] != "" {
		count, _ = strconv.Atoi(m[3])
	}
	// A vector of three takes the room of four.
	if len(data) != size*count && (count != 3 || len(data) != size*4) {
		return untyped(data)
	}
	var texts []string
	for _, bits := range api.Numbers(data, size)[:count] {
		switch {
		case m[2] == "float" || m[2] == "double":
			texts = append(texts, strconv.FormatFloat(asFloat(bits, size), 'g', -1, 8*size))
		case m[1] == "u":
			texts = append(texts, strconv.FormatUint(bits, 10))
		default:
			texts = append(texts, strconv.FormatInt(asSigned(bits, size), 10))
		}
	}
	if count == 1 {
		return texts[0]
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

func asSigned(bits uint64, size int) int64 { return int64(bits<<(64-8*size)) >> (64 - 8*size) }

func asFloat(bits uint64, size int) float64 {
	if size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func untyped(data []byte) string {
	size := len(data)
	if size != 1 && size != 2 && size != 4 && size != 8 {
		return api.Hex(data)
	}
	bits := api.Numbers(data, size)[0]
	text := strconv.FormatInt(asSigned(bits, size), 10)
	if magnitude := math.Abs(asFloat(bits, size)); size >= 4 && magnitude > 1e-12 && magnitude < 1e12 {
		return fmt.Sprintf("%s or %s", text, strconv.FormatFloat(asFloat(bits, size), 'g', -1, 8*size))
	}
	return text
}
