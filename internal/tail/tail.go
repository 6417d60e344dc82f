// Package tail keeps the end of what a child process prints, which may be endless.
package tail

import "strings"

const kept = 512

// Writer is ready as it is.
type Writer struct{ end []byte }

func (w *Writer) Write(data []byte) (int, error) {
	w.end = append(w.end, data...)
	w.end = w.end[max(0, len(w.end)-kept):]
	return len(data), nil
}

func (w *Writer) String() string { return string(w.end) }

// LastLine returns the last line that is not empty, or "".
func (w *Writer) LastLine() string {
	text := strings.TrimSpace(string(w.end))
	return text[strings.LastIndexByte(text, '\n')+1:]
}
