package codexl

import (
	"strconv"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/stream"
)

var escape = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, `"`, `\"`)

func appendPointer(line []byte, address uint64) []byte {
	if address == 0 {
		return append(line, "NULL"...)
	}
	return strconv.AppendUint(append(line, "0x"...), address, 16)
}

func appendValue(line []byte, param *api.Param, value uint64) []byte {
	switch {
	case param.Type == "size_t" || param.Type == "cl_uint":
		return strconv.AppendUint(line, value, 10)
	case param.Width == api.Word:
		return appendPointer(line, value)
	}
	return append(line, strings.ReplaceAll(api.Formatter{}.Value(param.Type, value), " ", "")...)
}

func appendList(line []byte, brackets string, values []uint64, each func(line []byte, i int, value uint64) []byte) []byte {
	line = append(line, brackets[:len(brackets)/2]...)
	for i, value := range values {
		if i > 0 {
			line = append(line, ',')
		}
		line = each(line, i, value)
	}
	return append(line, brackets[len(brackets)/2:]...)
}

func appendDecimal(line []byte, _ int, value uint64) []byte {
	return strconv.AppendUint(line, value, 10)
}

func appendName(line []byte, _ int, value uint64) []byte {
	return append(line, api.EnumerantName(int64(value))...)
}

// AppendArgument writes an argument of a call that has returned, as CodeXL does.
func AppendArgument(line []byte, call *stream.Call, i, wordSize int) []byte {
	param, data := &call.Function.Params[i], call.Pointees[i]
	switch {
	case param.Shape == api.Scalar:
		return appendValue(line, param, call.Values[i])
	case param.Shape == api.OutStatus && (call.Values[i] != 0 || call.Status != 0) && call.Status != api.UnknownFailure:
		return append(append(append(line, '['), api.StatusName(call.Status)...), ']')
	case data == nil, param.Shape == api.Blob && len(data) != wordSize:
		return appendPointer(line, call.Values[i])
	case param.Shape == api.Text:
		return append(append(append(line, '"'), escape.Replace(string(data))...), '"')
	case param.Shape == api.Blob:
		return append(strconv.AppendUint(append(line, "[0x"...), api.Numbers(data, wordSize)[0], 16), ']')
	case param.Shape == api.OutBlob:
		return appendAnswer(line, call, data, wordSize)
	case param.Shape == api.Properties:
		return appendList(line, "[{}]", api.Numbers(data, param.Width.Bytes(wordSize)), func(line []byte, i int, value uint64) []byte {
			if i%2 == 1 {
				return appendDecimal(line, i, value)
			} else if value == 0 {
				return appendPointer(line, 0)
			}
			return appendName(line, i, value)
		})
	case param.Type == "cl_image_format":
		return appendList(line, "[{}]", api.Numbers(data, 4), appendName)
	case param.Width == api.Void:
		words := api.Numbers(data, wordSize)
		if n := len(words); param.Type == "cl_image_desc" && n > 8 {
			words = append(words[:7:7], 0, 0, words[n-1])
			words[0] = uint64(uint32(words[0]))
		}
		return appendList(line, "[{}]", words, appendDecimal)
	}
	return appendList(line, "[]", api.Numbers(data, param.Width.Bytes(wordSize)), func(line []byte, _ int, value uint64) []byte { return appendValue(line, param, value) })
}

var compact = strings.NewReplacer(" ", "", ":", ",")

// maxAnswer is where a query's text is cut.
const maxAnswer = 256

func appendAnswer(line []byte, call *stream.Call, data []byte, wordSize int) []byte {
	query := uint32(call.Value("param_name"))
	text := api.Formatter{WordSize: wordSize}.Info(query, data, false)
	if api.IsTextQuery(query) {
		if len(text) > maxAnswer {
			text = strings.ToValidUTF8(text[:maxAnswer], "") + "..."
		}
		return append(append(append(line, `["`...), escape.Replace(text)...), `"]`...)
	} else if len(data) > 32 || strings.Contains(text, "<") {
		return appendPointer(line, call.Value("param_value"))
	}
	text, _, _ = strings.Cut(text, " (")
	return append(append(append(line, '['), compact.Replace(text)...), ']')
}
