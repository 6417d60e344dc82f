// Package format is OpenCL C's printf.
package format

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"clscope/debugger/engine/alu"
)

// maxWidth bounds a field's width and precision.
const maxWidth = 4096

// Argument is a scalar or a vector. The sign of an integer type does not matter.
type Argument struct {
	Type       alu.Type
	Components []uint64
}

type directive struct {
	// text comes before it.
	text, flags, length string
	// precision is -1 if there is none.
	width, precision int
	verb             byte
}

// Format is a format that has been read.
type Format struct {
	directives []directive
	tail       string
}

var directivePattern = regexp.MustCompile(`%([-+ #0]*)(\d*)(\.\d*)?(?:v\d+)?(hh|hl|h|ll|l|z)?([diouxXfFeEgGaAcsp%])`)

// Parse reads a format. What is not a valid directive is text.
func Parse(text string) *Format {
	f := &Format{}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return min(n, maxWidth)
	}
	for {
		parts := directivePattern.FindStringSubmatch(text)
		if parts == nil {
			f.tail = text
			return f
		}
		d := directive{flags: parts[1], width: number(parts[2]), precision: -1, length: parts[4], verb: parts[5][0]}
		if parts[3] != "" {
			d.precision = number(parts[3][1:])
		}
		d.text, text, _ = strings.Cut(text, parts[0])
		f.directives = append(f.directives, d)
	}
}

// Print formats the arguments, and reports whether there were enough. stringAt reads what %s is given.
func (f *Format) Print(args []Argument, stringAt func(pointer uint64) string) (string, bool) {
	var out strings.Builder
	for _, d := range f.directives {
		out.WriteString(d.text)
		if d.verb == '%' {
			out.WriteByte('%')
			continue
		}
		if len(args) == 0 {
			return out.String(), false
		}
		for i, bits := range args[0].Components {
			if i > 0 {
				out.WriteByte(',')
			}
			out.WriteString(d.field(args[0].Type, bits, stringAt))
		}
		args = args[1:]
	}
	return out.String() + f.tail, true
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func (d directive) field(t alu.Type, bits uint64, stringAt func(uint64) string) string {
	switch d.verb {
	case 'c':
		return d.pad("", string([]byte{byte(bits)}), false)
	case 's':
		text := stringAt(bits)
		if d.precision >= 0 {
			text = text[:min(d.precision, len(text))]
		}
		return d.pad("", text, false)
	case 'p':
		return d.pad("0x", strconv.FormatUint(bits, 16), false)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		return d.cased(d.integer(t, bits))
	}
	if !t.IsFloat() {
		t = alu.Double
	}
	return d.cased(d.float(t.Decode(bits)))
}

func (d directive) cased(text string) string {
	if d.verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

func (d directive) pad(prefix, digits string, zeros bool) string {
	missing := max(d.width-len(prefix)-len(digits), 0)
	switch {
	case d.has("-"):
		return prefix + digits + strings.Repeat(" ", missing)
	case zeros && d.has("0"):
		return prefix + strings.Repeat("0", missing) + digits
	}
	return strings.Repeat(" ", missing) + prefix + digits
}

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has("+"):
		return "+"
	case d.has(" "):
		return " "
	}
	return ""
}

var lengths = map[string]uint8{"hh": 1, "h": 2, "hl": 4, "": 4, "l": 8, "ll": 8, "z": 8}

func (d directive) integer(t alu.Type, bits uint64) string {
	t = alu.UnsignedOf(min(t.Size(), lengths[d.length]))
	magnitude, prefix, base := bits&t.Ones(), "", 10
	switch d.verb {
	case 'd', 'i':
		value := t.Extend(bits)
		magnitude, prefix = uint64(max(value, -value)), d.sign(value < 0)
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; d.has("#") && magnitude != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(magnitude, base)
	if d.precision == 0 && magnitude == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(d.precision-len(digits), 0)) + digits
	if d.verb == 'o' && d.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return d.pad(prefix, digits, d.precision < 0)
}

func (d directive) float(x float64) string {
	sign, verb, precision := d.sign(math.Signbit(x)), d.verb|('a'-'A'), d.precision
	x = math.Abs(x)
	switch {
	case math.IsNaN(x):
		return d.pad(sign, "nan", false)
	case math.IsInf(x, 0):
		return d.pad(sign, "inf", false)
	case verb == 'a':
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', precision, 64)[2:], "p")
		if d.has("#") && !strings.Contains(digits, ".") {
			digits += "."
		}
		return d.pad(sign+"0x", digits+"p"+exponent[:1]+strings.TrimPrefix(exponent[1:], "0"), true)
	case precision < 0:
		precision = 6
	case precision == 0 && verb == 'g':
		precision = 1
	}
	pattern := "%.*"
	if d.has("#") {
		pattern = "%#.*"
	}
	return d.pad(sign, fmt.Sprintf(pattern+string(verb), precision, x), true)
}
