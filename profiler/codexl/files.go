package codexl

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"clscope/profiler/advice"

	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const packedSuffix = ".gz"

// textFile is a file as text: unpacked if its name says so, and following a byte-order mark if it has one.
type textFile struct {
	io.Reader
	file *os.File
}

func openText(path string) (textFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return textFile{}, err
	}
	var content io.Reader = file
	if strings.HasSuffix(path, packedSuffix) {
		if content, err = gzip.NewReader(file); err != nil {
			file.Close()
			return textFile{}, fmt.Errorf("%s cannot be unpacked: %w", path, err)
		}
	}
	return textFile{transform.NewReader(content, unicode.BOMOverride(transform.Nop)), file}, nil
}

func (t textFile) close() { t.file.Close() }

// fraction says how much of the file has been read.
func (t textFile) fraction() float64 {
	info, err := t.file.Stat()
	at, _ := t.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0
	}
	return min(1, float64(at)/float64(info.Size()+1))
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
	file, err := openText(path)
	if err != nil {
		return Table, err
	}
	defer file.close()
	start, err := io.ReadAll(io.LimitReader(file, 4096))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil // a packed file that was cut
	}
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
	file, err := openText(path)
	if err != nil {
		return nil, err
	}
	defer file.close()
	l := newLines(path, file, readSize)
	for l.next() {
		if entry := strings.TrimSpace(l.text); !strings.HasPrefix(entry, "#") {
			entries = append(entries, entry)
		}
	}
	return entries, l.err
}

// rules gives ours for each of CodeXL's.
var rules = map[string][]string{
	"RefTracker": {advice.Leak}, "BlockingWrite": {advice.BlockingWrite}, "BadWorkGroupSize": {advice.WorkSize}, "RetCodeAnalyzer": {advice.FailedCall},
	"DataTransferAnalyzer": {advice.TinyTransfers, advice.Overlap}, "SyncAnalyzer": {advice.NeedlessSync}, "DeprecatedFunctionAnalyzer": {advice.Deprecated},
}

// SilencedRules reads a file of rules, and returns those of ours that it turns off. An empty path gives none.
func SilencedRules(path string) (silenced []string, err error) {
	entries, err := ReadList(path)
	for _, entry := range entries {
		if key, value, _ := strings.Cut(entry, "="); strings.EqualFold(strings.TrimSpace(value), "False") {
			silenced = append(silenced, rules[strings.TrimPrefix(strings.TrimSpace(key), "APITrace.APIRules.")]...)
		}
	}
	return silenced, err
}
