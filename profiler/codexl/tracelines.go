package codexl

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"clscope/profiler/trace"
)

// timeLine is a line of the timestamp section.
type timeLine struct {
	function   string
	start, end uint64
	// The rest is there for a successful enqueue.
	stamps         [4]uint64
	queue, context uint64
	device         string
	kernel         uint64
	kernelName     string
	bytes          uint64
	hasBytes       bool

	fields []string
}

const (
	callFields    = 4
	commandFields = 15
	kernelFields  = 19
	// deviceWidth is the width to which a device's name is padded. A longer one runs into the next field.
	deviceWidth = 30
)

func timeIn(text string) (time uint64, err error) {
	// This takes a third of the time of strconv, and a trace has two times for each call.
	const safeDigits = 19
	plain := len(text) <= safeDigits
	for i := range len(text) {
		time, plain = 10*time+uint64(text[i]-'0'), plain && text[i]-'0' <= 9
	}
	if plain {
		return time, nil
	}
	if time, err = strconv.ParseUint(text, 10, 64); err != nil {
		return 0, fmt.Errorf("%s is not a time in nanoseconds", quoted(text))
	}
	return time, nil
}

func (t *timeLine) parse(text string) (err error) {
	f := t.fields[:0]
	const padding = "        "
	// This is strings.Fields without a new slice for each line.
	for at := 0; at < len(text); at++ {
		for len(text)-at > len(padding) && text[at:at+len(padding)] == padding {
			at += len(padding)
		}
		start := at
		for at < len(text) && text[at] > ' ' {
			at++
		}
		if at > start {
			f = append(f, text[start:at])
		}
	}
	if *t = (timeLine{fields: f}); len(f) != callFields && len(f) < commandFields {
		return fmt.Errorf("it has %d fields, where a call's times have %d and a command's at least %d", len(f), callFields, commandFields)
	}
	t.function = f[1]
	if t.start, err = timeIn(f[2]); err != nil {
		return err
	} else if t.end, err = timeIn(f[3]); err != nil {
		return err
	} else if t.end < t.start {
		return errors.New("the call ends before it starts")
	} else if len(f) == callFields {
		return nil
	}
	for i := range t.stamps {
		if t.stamps[i], err = timeIn(f[6+i]); err != nil {
			return err
		}
	}
	t.queue, t.context, t.device = number(f[11]), number(f[13]), f[14]
	return t.parseRest(f[5], f[commandFields:])
}

func (t *timeLine) parseRest(command string, rest []string) (err error) {
	switch {
	case strings.HasSuffix(command, "NDRANGE_KERNEL"), strings.HasSuffix(command, "_TASK"):
		if i := strings.LastIndex(t.device, "0x"); len(rest) == kernelFields-commandFields-1 && i >= deviceWidth {
			t.device, rest = t.device[:i], append([]string{t.device[i:]}, rest...)
		}
		if len(rest) < kernelFields-commandFields || !strings.HasSuffix(rest[3], "}") {
			return errors.New("a dispatch lacks its kernel's handle, name or sizes")
		}
		t.kernel, t.kernelName = number(rest[0]), rest[1]
	case strings.HasSuffix(command, "NATIVE_KERNEL"):
	case len(rest) > 0:
		if t.bytes, err = strconv.ParseUint(rest[0], 10, 64); err != nil {
			return fmt.Errorf("%s is not a count of bytes", quoted(rest[0]))
		}
		t.hasBytes = true
	}
	return nil
}

// marker is a line of the marker section. An end has a name only if it gives its range another.
type marker struct {
	begins bool
	time   uint64
	name   string
}

// noGroup is the group of a marker that was given none.
const noGroup = "Default"

// space stands for one inside a field.
const space = "&nbsp;"

func withSpaces(text string) string { return strings.ReplaceAll(text, space, " ") }

func markerName(name, group string) string {
	if group != "" && group != noGroup {
		name += " [" + group + "]"
	}
	return withSpaces(name)
}

func parseMarker(text string) (m marker, err error) {
	switch f := strings.Fields(text); {
	case len(f) >= 3 && f[0] == "clBeginPerfMarker":
		m.time, err = timeIn(f[2])
		m.begins, m.name = true, markerName(f[1], strings.Join(f[3:], " "))
	case len(f) >= 4 && f[0] == "clEndPerfMarkerEx":
		m.time, err = timeIn(f[1])
		m.name = markerName(strings.Join(f[2:len(f)-1], " "), f[len(f)-1])
	case len(f) >= 2 && (f[0] == "clEndPerfMarker" || f[0] == "clEndPerfMarkerEx"):
		m.time, err = timeIn(f[1])
		m.name = strings.Join(f[2:], " ")
	default:
		err = fmt.Errorf("%s is not the beginning or end of a marker", quoted(text))
	}
	return m, err
}

const noCaller = "NA"

// parseCaller reads a line of the stack section.
func parseCaller(text string) (c trace.Caller) {
	f := strings.Fields(text)
	if len(f) > 1 && f[1] != noCaller {
		c.Function = withSpaces(f[1])
	}
	if len(f) > 2 {
		c.Line, c.File = int(number(f[2])), withSpaces(strings.Join(f[3:], " "))
	}
	return c
}

// blockLines reads a thread's lines in one section.
type blockLines struct {
	*lines
	blocks []*block
}

func (b *blockLines) next() bool {
	for b.lines == nil || !b.lines.next() {
		if len(b.blocks) == 0 || (b.lines != nil && b.err != nil) {
			return false
		}
		at := b.blocks[0]
		b.lines, b.blocks = newLines(at.source.path, io.NewSectionReader(at.source, at.start, at.end-at.start), min(readSize, at.end-at.start+1)), b.blocks[1:]
		b.number, b.fleeting = at.line, true
	}
	return true
}
