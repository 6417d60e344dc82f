package app

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"clscope/session"
)

// Limits of what is shown of a program's output. The file has all of it.
const (
	maxOutputLines = 100_000
	maxLineBytes   = 4096
	maxOutputStep  = 8 << 20
)

var terminalEscape = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// Output follows the file to which a program writes. One goroutine may use it.
type Output struct {
	Path string
	// Skipped is set once earlier output has been left out.
	Skipped bool

	file    *os.File
	offset  int64
	lines   []string
	partial []byte
}

// OpenOutput starts to follow a session's output. A run from the command line has none.
func OpenOutput(dir session.Dir) (*Output, error) {
	file, err := os.Open(dir.Path(session.OutputFile))
	if err != nil {
		return nil, err
	}
	return &Output{Path: file.Name(), file: file}, nil
}

// Close closes the file.
func (o *Output) Close() { _ = o.file.Close() }

// Next returns what is new, or its end if that is too much. A character that is half written comes with the next.
func (o *Output) Next() (data []byte, skipped bool) {
	info, err := o.file.Stat()
	if err != nil || info.Size() <= o.offset {
		return nil, false
	}
	if skipped = info.Size()-o.offset > maxOutputStep; skipped {
		o.offset = info.Size() - maxOutputStep
	}
	data = make([]byte, info.Size()-o.offset)
	n, _ := o.file.ReadAt(data, o.offset) // the rest comes with the next
	for last := n - 1; last >= max(0, n-utf8.UTFMax); last-- {
		if !utf8.FullRune(data[last:n]) {
			n = last
			break
		}
	}
	o.offset += int64(n)
	return data[:n], skipped
}

// Poll adds what is new to the lines, and reports whether there was any.
func (o *Output) Poll() bool {
	data, skipped := o.Next()
	if skipped {
		o.lines, o.partial, o.Skipped = nil, nil, true
	}
	for piece := range bytes.Lines(data) {
		o.partial = append(o.partial, piece...)
		// A progress bar draws over its line after a carriage return.
		o.partial = o.partial[bytes.LastIndexByte(bytes.TrimRight(o.partial, "\r\n"), '\r')+1:]
		if o.partial = o.partial[:min(len(o.partial), maxLineBytes)]; piece[len(piece)-1] == '\n' {
			o.lines, o.partial = append(o.lines, plainLine(o.partial)), o.partial[:0]
		}
	}
	if extra := len(o.lines) - maxOutputLines; extra > 0 {
		o.lines, o.Skipped = o.lines[extra:], true
	}
	return len(data) > 0
}

func plainLine(line []byte) string {
	return strings.TrimRight(string(terminalEscape.ReplaceAll(line, nil)), "\r\n")
}

// Lines returns the output so far, in a slice that later polls leave alone.
func (o *Output) Lines() []string {
	lines := o.lines[:len(o.lines):len(o.lines)]
	if len(o.partial) > 0 {
		return append(lines, plainLine(o.partial))
	}
	return lines
}
