package codexl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/stream"
)

// apiLine is a line of the API section, taken apart.
type apiLine struct {
	result, function string
	arguments        []string
	// polls is the number of calls that it stands for, or 0.
	polls uint64
}

var errNoCall = errors.New("it is not a call of the form RESULT = FUNCTION ( ARGUMENTS )")

func (l *apiLine) parse(text string) error {
	result, rest, found := strings.Cut(text, "=")
	function, rest, opened := strings.Cut(rest, "(")
	rest, closed := strings.CutSuffix(rest, ")")
	if !found || !opened || !closed {
		return errNoCall
	}
	*l = apiLine{strings.TrimSpace(result), strings.TrimSpace(function), l.arguments[:0], 0}
	rest = strings.TrimSpace(rest)
	if strings.HasSuffix(rest, "*/") && strings.Contains(rest, "/*") {
		i := strings.LastIndex(rest, "/*")
		if count, _, isRun := strings.Cut(rest[i+2:], " consecutive"); isRun {
			l.polls, _ = strconv.ParseUint(strings.TrimSpace(count), 10, 48)
		}
		rest = strings.TrimSpace(rest[:i])
	}
	start, inString := 0, false
	for i := range len(rest) {
		switch c := rest[i]; {
		case c == '"' && !inString:
			inString = true
		// A backslash is not escaped itself, so a string may end with one.
		case c == '"' && (rest[i-1] != '\\' || !strings.Contains(rest[i+1:], `"`)):
			inString = false
		case c == ';' && !inString:
			l.arguments, start = append(l.arguments, rest[start:i]), i+1
		}
	}
	if rest != "" {
		l.arguments = append(l.arguments, rest[start:])
	}
	return nil
}

// number reads a number, a handle, a constant or a set of flags. A name that we do not know counts as 0.
func number(text string) (value uint64) {
	if text = strings.TrimSpace(text); text == "" || text == "NULL" {
		return 0
	} else if digits, isHex := strings.CutPrefix(text, "0x"); isHex && !strings.Contains(digits, "|") {
		value, _ = strconv.ParseUint(digits, 16, 64)
		return value
	} else if text[0] == '-' {
		negative, _ := strconv.ParseInt(text, 10, 64)
		return uint64(negative)
	} else if flag, others, several := strings.Cut(text, "|"); several {
		for other := range strings.SplitSeq(others, "|") {
			value |= number(other)
		}
		return value | number(flag)
	} else if text[0] <= '9' {
		value, _ = strconv.ParseUint(text, 10, 64)
		return value
	}
	constant, _ := api.Lookup(text)
	return uint64(constant)
}

// eachNumber visits the values inside brackets and braces.
func eachNumber(text string, visit func(value uint64)) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '[' || r == ']' || r == '{' || r == '}' }) {
		if item != "..." {
			visit(number(item))
		}
	}
}

func appendSized(data []byte, value uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(data, value)[:len(data)+size]
}

var unescape = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`)

func stringIn(text string) (string, bool) {
	first, last := strings.IndexByte(text, '"'), strings.LastIndexByte(text, '"')
	if first < 0 || first == last {
		return "", false
	} else if text = text[first+1 : last]; strings.Contains(text, `:\`) {
		return text, true // a Windows path, whose backslashes are its own
	}
	return unescape.Replace(text), true
}

// pointee returns the memory that an argument shows, or nil if it shows only an address.
func pointee(call *stream.Call, param *api.Param, text string, data []byte) []byte {
	if text == "" || text[0] == '0' || text == "NULL" {
		return nil
	} else if content, isString := stringIn(text); isString {
		return append(data, content...)
	} else if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") {
		return nil
	}
	size, field := param.Width.Bytes(8), 0
	switch {
	case param.Type == "cl_image_format":
		size = 4
	case param.Shape == api.OutBlob && !strings.Contains(text, ",") && call.Value("param_value_size") == 4:
		size = 4
	case size == 0:
		size = 8
	}
	eachNumber(text, func(value uint64) {
		// The levels and the samples of an image share a word.
		if field++; param.Type == "cl_image_desc" && (field == 8 || field == 9) {
			data = appendSized(data, value, 4)
		} else if len(data) < stream.MaxData {
			data = appendSized(data, value, size)
		}
	})
	return data
}

func statusIn(text string) (int32, error) {
	if text = strings.Trim(text, "[]"); text == "CL_SUCCESS" {
		return 0, nil
	} else if status := int32(number(text)); status < 0 {
		return status, nil
	} else if strings.HasPrefix(text, "CL_") && strings.Contains(text, "_AMD") {
		return api.UnknownFailure, nil
	}
	return 0, fmt.Errorf("%s is no OpenCL status", quoted(text))
}

// unshown stands for the address of memory that a line shows in its place.
const unshown = 1

// fill makes a call of a line. Arguments that the line lacks are 0.
func (l *apiLine) fill(call *stream.Call, function *api.Function, buffers *[][]byte) (err error) {
	*call = stream.Call{Function: function, Values: call.Values[:0], Pointees: call.Pointees[:0]}
	for range function.Params {
		call.Values, call.Pointees = append(call.Values, 0), append(call.Pointees, nil)
	}
	for len(*buffers) < len(function.Params) {
		*buffers = append(*buffers, make([]byte, 0, 256))
	}
	if function.ReturnsValue() {
		if call.Result = number(l.result); call.Result == 0 && function.Index("errcode_ret") >= 0 {
			call.Status = api.UnknownFailure
		}
	} else if function.Returns != "void" {
		call.Status, err = statusIn(l.result)
	}
	for i, text := range l.arguments[:min(len(l.arguments), len(function.Params))] {
		param := &function.Params[i]
		if param.Shape.IsRecorded() {
			call.Pointees[i] = pointee(call, param, text, (*buffers)[i])
		}
		switch {
		case param.Shape == api.OutStatus && strings.HasPrefix(text, "["):
			call.Values[i] = unshown
			call.Status, err = statusIn(text)
		case call.Pointees[i] != nil || strings.HasPrefix(text, "["):
			call.Values[i] = unshown
		case param.Width == api.Bits32 && param.Shape == api.Scalar:
			call.Values[i] = uint64(uint32(number(text)))
		default:
			call.Values[i] = number(text)
		}
	}
	return err
}

// pixelBytes returns the size of a pixel of a format, or 0.
func pixelBytes(format []byte) uint64 {
	fields := api.Numbers(format, 4)
	if len(fields) < 2 {
		return 0
	}
	order, kind := strings.TrimPrefix(api.EnumerantName(int64(fields[0])), "CL_"), api.EnumerantName(int64(fields[1]))
	channels := uint64(len(strings.TrimPrefix(order, "s")))
	if channels > 4 {
		channels = 1 // depth, intensity or luminance
	}
	switch {
	case strings.Contains(kind, "SHORT_5"):
		return 2
	case strings.Contains(kind, "101010"):
		return 4
	case strings.HasSuffix(kind, "INT8"):
		return channels
	case strings.HasSuffix(kind, "INT16"), strings.Contains(kind, "HALF"):
		return 2 * channels
	}
	return 4 * channels
}
