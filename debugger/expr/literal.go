package expr

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// C lets an octal escape be shorter than Go does.
var shortOctal = regexp.MustCompile(`\\(?:[0-7]{1,3}|.)`)

func literal(token string) (Value, error) {
	lower := strings.ToLower(token)
	switch {
	case token[0] == '"' || token[0] == '\'':
		return textLiteral(token)
	case strings.ContainsAny(lower, ".p") || (!strings.HasPrefix(lower, "0x") && strings.Contains(lower, "e")):
		t := DoubleType
		if strings.HasSuffix(lower, "f") {
			t = FloatType
		}
		if x, err := strconv.ParseFloat(strings.TrimRight(lower, "fl"), int(8*t.Size)); err == nil {
			return floating(t, x), nil
		}
	default:
		digits := strings.TrimRight(lower, "ul")
		if n, err := strconv.ParseUint(digits, 0, 64); err == nil {
			return Number(literalType(n, lower[len(digits):], digits[0] == '0'), nil, n), nil
		}
	}
	return Value{}, fmt.Errorf("%s is not a number that C can hold", token)
}

// literalType returns the first type that holds the number. Only octal and hexadecimal ones turn unsigned unasked.
func literalType(n uint64, suffix string, mayBeUnsigned bool) *Type {
	unsigned, long := strings.Contains(suffix, "u"), strings.Contains(suffix, "l")
	switch {
	case !unsigned && !long && n <= math.MaxInt32:
		return IntType
	case (unsigned || mayBeUnsigned) && !long && n <= math.MaxUint32:
		return UintType
	case !unsigned && n <= math.MaxInt64:
		return LongType
	}
	return UlongType
}

func textLiteral(token string) (Value, error) {
	rest := shortOctal.ReplaceAllStringFunc(token[1:len(token)-1], func(escape string) string {
		if strings.ContainsAny(escape, `01234567`) {
			return fmt.Sprintf(`\%03s`, escape[1:])
		} else if strings.ContainsAny(escape, `'"?`) {
			return escape[1:]
		}
		return escape
	})
	var text []byte
	for rest != "" {
		r, multibyte, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil {
			return Value{}, fmt.Errorf("%s has an unknown escape", token)
		} else if rest = tail; multibyte {
			text = append(text, string(r)...)
		} else {
			text = append(text, byte(r))
		}
	}
	if token[0] == '"' {
		return Held(ArrayOf(CharType, int64(len(text)+1)), nil, append(text, 0), nil), nil
	} else if len(text) != 1 {
		return Value{}, fmt.Errorf("%s is not one character", token)
	}
	return Held(CharType, nil, text, nil), nil
}
