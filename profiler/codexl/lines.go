// Package codexl reads and writes the files of AMD's CodeXL and its kin. A file is read by turning it into a
// session, so every view and report serves it unchanged. docs/codexl.md says what is kept.
package codexl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"
)

const (
	maxLine  = 1 << 20
	readSize = 64 << 10
	// Lines are cut from strings of about this size, which saves an allocation for each.
	batchSize = 4 << 10
)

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
	// end is the offset after it.
	end int64
	err error

	// fleeting lets the text lie in the reader's buffer, so that what is kept of it past the next line must be cloned.
	// Copying a trace's gigabytes would take a third of the time of reading it.
	fleeting bool

	path    string
	scanner *bufio.Scanner
	batch   string // what is left of it
	hasCR   bool
}

func newLines(path string, r io.Reader, bufferSize int64) *lines {
	l := &lines{path: path, scanner: bufio.NewScanner(r)}
	l.scanner.Buffer(make([]byte, 0, bufferSize), maxLine)
	l.scanner.Split(wholeLines)
	return l
}

func wholeLines(data []byte, atEOF bool) (size int, batch []byte, err error) {
	if size = bytes.LastIndexByte(data[:min(len(data), batchSize)], '\n') + 1; size == 0 {
		size = bytes.IndexByte(data, '\n') + 1
	}
	if size == 0 && atEOF {
		size = len(data)
	} else if size == 0 {
		// An LF may yet follow the last CR.
		size = bytes.LastIndexByte(bytes.TrimRight(data, "\r"), '\r') + 1
	}
	if size == 0 {
		return 0, nil, nil
	}
	return size, data[:size], nil
}

// cut takes a line that ends at LF, CRLF or CR. A file that was converted twice has two CRs before each LF.
func (l *lines) cut() (line string) {
	line, size := l.batch, len(l.batch)
	if l.hasCR {
		if i := strings.IndexByte(line, '\r'); i >= 0 {
			line, size = line[:i], i+1
			if strings.HasPrefix(l.batch[size:], "\n") {
				size++
			} else if strings.HasPrefix(l.batch[size:], "\r\n") {
				size += 2
			}
		}
	}
	if i := strings.IndexByte(line, '\n'); i >= 0 {
		line, size = line[:i], i+1
	}
	l.batch, l.end, l.unended = l.batch[size:], l.end+int64(size), size == len(line)
	l.number++
	return line
}

// next moves to the next line that is not blank.
func (l *lines) next() bool {
	for l.batch != "" || l.nextBatch() {
		line := l.cut()
		for len(line) > 0 && line[len(line)-1] <= ' ' {
			line = line[:len(line)-1]
		}
		if l.text = line; line != "" {
			return true
		}
	}
	return false
}

func (l *lines) nextBatch() bool {
	if l.scanner.Scan() {
		if data := l.scanner.Bytes(); l.fleeting {
			l.batch = unsafe.String(unsafe.SliceData(data), len(data))
		} else {
			l.batch = string(data)
		}
		l.hasCR = strings.IndexByte(l.batch, '\r') >= 0
		return true
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		l.number++
		l.err = l.fault("it is longer than the limit of 1 MiB")
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF): // that is a packed file that was cut
		l.err = l.fault("%w", err)
	}
	return false
}

func (l *lines) fault(format string, args ...any) error {
	return &LineError{l.path, l.number, fmt.Errorf(format, args...)}
}

// quoted shortens a user's text for a message.
func quoted(text string) string { return fmt.Sprintf("%.60q", text) }
