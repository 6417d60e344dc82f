package analyzer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Diagnostic is an error, warning or note of a compiler. File is empty for the source itself.
type Diagnostic struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// Drivers built on clang write the severity before the place or after it.
var diagnosticLine = regexp.MustCompile(`^(?:(error|warning|note): )?(.+?):(\d+):(\d+)(?: <[^>]*>)?: (?:(?:fatal )?(error|warning|note): )?(.*)`)

// ReadDiagnostic reads a line of a log. Own tells the names under which the compiler knows the source.
func ReadDiagnostic(line string, own func(file string) bool) (Diagnostic, bool) {
	m := diagnosticLine.FindStringSubmatch(line)
	if m == nil || m[1]+m[5] == "" {
		return Diagnostic{}, false
	}
	d := Diagnostic{File: m[2], Severity: cmp.Or(m[1], m[5]), Message: strings.TrimSpace(m[6])}
	d.Line, _ = strconv.Atoi(m[3])
	if d.Column, _ = strconv.Atoi(m[4]); own(d.File) {
		d.File = ""
	}
	return d, true
}

func lastWords(log string) string {
	for line := range strings.Lines(log) {
		if strings.Contains(line, "error") {
			return fmt.Sprintf("; it said %.300q", strings.TrimSpace(line))
		}
	}
	return ""
}

func isSource(file string) bool { return filepath.Base(file) == sourceName }

func (b *Build) readLog(name string) {
	for line := range strings.Lines(b.Log) {
		if d, found := ReadDiagnostic(line, isSource); found {
			b.Diagnostics = append(b.Diagnostics, d)
		}
	}
	b.Log = strings.NewReplacer("./"+sourceName, name, sourceName, name).Replace(b.Log)
}
