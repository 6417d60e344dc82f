package shell

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"clscope/app"
)

// maxString bounds each string that x/s shows.
const maxString = 1024

var examineFormat = regexp.MustCompile(`^(\d*)([bhwg]?)([xduotcfs]?)([bhwg]?)$`)

func (s *Shell) examine(argument string) error {
	letters, expression := cutFormat(argument)
	m := examineFormat.FindStringSubmatch(letters)
	if m == nil {
		return fmt.Errorf("x takes a count, one of the formats xduotcfs and one of the sizes bhwg, not %q", letters)
	}
	count, err := number(m[1], 1)
	if err != nil {
		return err
	}
	count = min(count, app.MaxMemory+1)
	format, unit := cmp.Or(m[3], "x")[0], cmp.Or(m[2], m[4])
	switch format {
	case 's':
		return s.examineStrings(expression, count)
	case 'c':
		unit = "b"
	}
	size := 1 << strings.Index("bhwg", cmp.Or(unit, "w"))
	address, data, err := s.debugger.Memory(expression, count*size)
	for row := range slices.Chunk(data[:len(data)-len(data)%size], min(16, 8*size)) {
		line := fmt.Sprintf("%#x:", address)
		for cell := range slices.Chunk(row, size) {
			line += "\t" + app.MemoryCell(cell, format)
		}
		s.answer("%s", line)
		address += uint64(len(row))
	}
	return err
}

func (s *Shell) examineStrings(expression string, count int) error {
	address, data, err := s.debugger.Memory(expression, min(count*maxString, app.MaxMemory))
	for ; count > 0 && len(data) > 0; count-- {
		text, _, ended := bytes.Cut(data[:min(len(data), maxString)], []byte{0})
		s.answer("%#x:\t%s", address, strconv.Quote(string(text)))
		used := len(text)
		if ended {
			used++
		}
		address, data = address+uint64(used), data[used:]
	}
	if count == 0 {
		return nil // memory may end after the last string
	}
	return err
}
