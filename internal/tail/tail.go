// Package tail keeps the end of what a child process prints, which may be endless.
package tail

import (
	"strings"
	"sync"
)

const kept = 512

// Writer is ready as it is. Any goroutine may use it.
type Writer struct {
	mu  sync.Mutex
	end []byte
}

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.end = append(w.end, data...)
	w.end = w.end[max(0, len(w.end)-kept):]
	return len(data), nil
}

// Reset forgets what has been written.
func (w *Writer) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.end = nil
}

func (w *Writer) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return string(w.end)
}

// LastLine returns the last line that is not empty, or "".
func (w *Writer) LastLine() string {
	text := strings.TrimSpace(w.String())
	return text[strings.LastIndexByte(text, '\n')+1:]
}
