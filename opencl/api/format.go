package api

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Formatter turns values of one process into text.
type Formatter struct {
	WordSize int
	// Object names the object behind a handle, or returns "". It may be nil.
	Object func(handle uint64) string
}

// Value formats a value of the C type.
func (f Formatter) Value(ctype string, value uint64) string {
	switch ctype {
	case "cl_platform_id", "cl_device_id", "cl_context", "cl_command_queue", "cl_mem", "cl_program", "cl_kernel",
		"cl_event", "cl_sampler", "cl_command_buffer_khr":
		return f.handle(value)
	case "pointer", "opaque", "cl_GLsync", "CLeglDisplayKHR", "CLeglImageKHR", "CLeglSyncKHR", "cl_mutable_command_khr":
		return Pointer(value)
	case "hex":
		return fmt.Sprintf("%#x", value)
	case "bytes":
		return Size(value)
	case "cl_version":
		return fmt.Sprintf("%d.%d.%d", value>>22, value>>12&0x3ff, value&0xfff)
	case "cl_int", "cl_GLint":
		return strconv.Itoa(int(int32(value)))
	case "status", "execution_status", "cl_build_status", "cl_bool", "cl_program_binary_type",
		"cl_device_mem_cache_type", "cl_device_local_mem_type":
		return nameIn(ctype, int64(int32(value)))
	case "cl_svm_mem_flags":
		return flagNames("cl_mem_flags", value)
	case "enumerant":
		return EnumerantName(int64(value))
	}
	switch {
	case isBitfield(ctype):
		return flagNames(ctype, value)
	case groups[ctype] != nil || strings.Contains(ctype, "_info"):
		return EnumerantName(int64(value))
	}
	return strconv.FormatUint(value, 10)
}

// Pointer formats an address.
func Pointer(address uint64) string {
	if address == 0 {
		return "NULL"
	}
	return fmt.Sprintf("%#x", address)
}

// Size formats a count of bytes exactly, with a rounded figure beside a large one.
func Size(count uint64) string {
	if count < 1024 {
		return strconv.FormatUint(count, 10)
	}
	return fmt.Sprintf("%d (%s)", count, humanize.IBytes(count))
}

func (f Formatter) handle(value uint64) string {
	if f.Object != nil && value != 0 {
		if name := f.Object(value); name != "" {
			return name
		}
	}
	return Pointer(value)
}

// Numbers splits data into unsigned numbers of size bytes, dropping an incomplete last one.
func Numbers(data []byte, size int) []uint64 {
	var numbers []uint64
	for ; size > 0 && len(data) >= size; data = data[size:] {
		var number [8]byte
		copy(number[:], data[:size])
		numbers = append(numbers, binary.LittleEndian.Uint64(number[:]))
	}
	return numbers
}

func (f Formatter) list(ctype string, values []uint64) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = f.Value(ctype, value)
	}
	return strings.Join(texts, ", ")
}

// Pointee formats the recorded memory behind a parameter that is not a blob.
func (f Formatter) Pointee(p Param, data []byte) string {
	values := Numbers(data, p.Width.Bytes(f.WordSize))
	switch {
	case p.Shape == Text:
		return strconv.Quote(string(data))
	case p.Shape == Properties:
		return "{" + f.properties(values) + "}"
	case p.Width == Void:
		return f.structure(p.Type, data)
	case p.Shape == OutSingle:
		return f.list(p.Type, values)
	}
	return "{" + f.list(p.Type, values) + "}"
}

func (f Formatter) properties(values []uint64) string {
	var pairs []string
	for ; len(values) >= 2 && values[0] != 0; values = values[2:] {
		key := EnumerantName(int64(values[0]))
		pairs = append(pairs, key+": "+f.Value(infoTypeOf(key).ctype, values[1]))
	}
	return strings.Join(pairs, ", ")
}

func (f Formatter) structure(ctype string, data []byte) string {
	words := Numbers(data, f.WordSize)
	switch {
	case ctype == "cl_image_format":
		var formats []string
		for fields := Numbers(data, 4); len(fields) >= 2; fields = fields[2:] {
			formats = append(formats, "{"+f.list("enumerant", fields[:2])+"}")
		}
		return strings.Join(formats, ", ")
	case ctype == "cl_buffer_region" && len(words) == 2:
		return fmt.Sprintf("{origin: %d, size: %s}", words[0], Size(words[1]))
	case ctype == "cl_image_desc" && len(words) > 7:
		return fmt.Sprintf("{%s, %d×%d×%d, array size: %d, row pitch: %d, slice pitch: %d, buffer: %s}",
			EnumerantName(int64(uint32(words[0]))), words[1], words[2], words[3], words[4], words[5], words[6], f.handle(words[len(words)-1]))
	}
	return Hex(data)
}

// Hex formats raw bytes.
func Hex(data []byte) string { return fmt.Sprintf("<% x>", data) }
