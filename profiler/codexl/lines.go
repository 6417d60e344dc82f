// Package codexl reads and writes the files of AMD's CodeXL and its kin. A file is read by turning it into a
// session, so every view and report serves it unchanged. docs/codexl.md says what is kept.
package codexl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLine = 1 << 20

// LineError says what is wrong with a line of a file.
type LineError struct {
	Path string
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("%s, line %d: %v", e.Path, e.Line, e.Err) }

func (e *LineError) Unwrap() error { return e.Err }

// lines reads a text a line at a time.
type lines struct {
	// The current line, without blanks at its end.
	text   string
	number int
	// unended is set for a last line without a line end, which may have been cut.
	unended bool
	// start and end are its offsets.
	start, end int64
	err        error

	path    string
	scanner *bufio.Scanner
}

// newLines reads what follows a given line and offset.
func newLines(path string, r io.Reader, number int, offset int64) *lines {
	l := &lines{path: path, scanner: bufio.NewScanner(r), number: number, end: offset}
	l.scanner.Buffer(make([]byte, 0, 64<<10), maxLine)
	l.scanner.Split(l.split)
	return l
}

// split ends a line at LF, CRLF or CR.
func (l *lines) split(data []byte, atEOF bool) (size int, line []byte, err error) {
	size, line, err = bufio.ScanLines(data, atEOF)
	search := line
	if size == 0 {
		search = data[:max(0, len(data)-1)]
	}
	if i := bytes.IndexByte(search, '\r'); i >= 0 && data[i+1] != '\r' {
		size, line = i+1, data[:i]
	}
	if size > 0 {
		l.start, l.end, l.unended = l.end, l.end+int64(size), size == len(line)
	}
	return size, line, err
}

// next moves to the next line that is not blank.
func (l *lines) next() bool {
	for l.scanner.Scan() {
		line := l.scanner.Bytes()
		for len(line) > 0 && line[len(line)-1] <= ' ' {
			line = line[:len(line)-1]
		}
		if l.text, l.number = string(line), l.number+1; l.text != "" {
			return true
		}
	}
	if l.err = l.scanner.Err(); errors.Is(l.err, bufio.ErrTooLong) {
		l.number++
		l.err = l.fault("it is longer than the limit of 1 MiB")
	}
	return false
}

func (l *lines) fault(format string, args ...any) error {
	return &LineError{l.path, l.number, fmt.Errorf(format, args...)}
}

// quoted shortens a user's text for a message.
func quoted(text string) string { return fmt.Sprintf("%.60q", text) }

// decoded follows a byte-order mark, if there is one.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Kind is a kind of file.
type Kind int

// The kinds that are told apart by their content.
const (
	Table Kind = iota // counters, occupancy, or none of ours
	Trace
	Project
)

// KindOf looks at the start of a file.
func KindOf(path string) (Kind, error) {
	file, err := os.Open(path)
	if err != nil {
		return Table, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(decoded(file), 4096))
	switch text := strings.TrimSpace(string(start)); {
	case strings.HasPrefix(text, "<"):
		return Project, err
	case strings.HasPrefix(text, "TraceFileVersion"), strings.HasPrefix(text, "ProfilerVersion"), strings.HasPrefix(text, "====="), strings.HasPrefix(text, "//"):
		return Trace, err
	}
	return Table, err
}

// ReadList reads an option file, which has an entry on each line. An empty path gives none.
func ReadList(path string) (entries []string, err error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	l := newLines(path, decoded(file), 0, 0)
	for l.next() {
		if entry := strings.TrimSpace(l.text); !strings.HasPrefix(entry, "#") {
			entries = append(entries, entry)
		}
	}
	return entries, l.err
}
