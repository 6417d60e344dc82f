package app

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/session"
)

func buildsText(t *trace.Trace, program *trace.Program) string {
	read := func(id session.TextID) string { return strings.TrimSpace(readText(t.Dir.Text(id))) }
	var lines []string
	for _, build := range program.Builds {
		outcome := "did not return"
		if build.Returned {
			outcome = api.StatusName(build.Status) + " after " + units.Duration(build.Duration())
		}
		lines = append(lines, build.Function+": "+outcome, "Options: "+cmp.Or(read(build.Options), "none"))
		for _, log := range build.Logs {
			status := api.Formatter{}.Value("cl_build_status", uint64(log.Status))
			if text := read(log.Text); text != "" {
				lines = append(lines, fmt.Sprintf("%s on %s, with this log:", status, log.Device), text)
			} else {
				lines = append(lines, fmt.Sprintf("%s on %s, with an empty log.", status, log.Device))
			}
		}
		lines = append(lines, "")
	}
	return strings.TrimSpace(cmp.Or(strings.Join(lines, "\n"), "The program was not built."))
}

// A compiler's message begins with FILE:LINE:COLUMN, or in NVIDIA's case FILE(LINE).
var logPlace = regexp.MustCompile(`([^\s:"]+)(?::(\d+):\d+|\((\d+)\):|", line (\d+):)`)

// LogLine is a line of a build log, with the place that it names. Line is 0 if there is none to go to.
type LogLine struct {
	Text string
	// File is empty for the program's own source, for which drivers make up a name. Text leaves that out.
	File string
	Line int
}

// ReadLogLine reads a line of a build log.
func ReadLogLine(text string) LogLine {
	m := logPlace.FindStringSubmatch(text)
	if m == nil {
		return LogLine{Text: text}
	}
	line, _ := strconv.Atoi(m[2] + m[3] + m[4])
	if filepath.IsAbs(m[1]) && isFile(m[1]) {
		return LogLine{text, m[1], line}
	} else if strings.HasSuffix(m[1], ".h") {
		return LogLine{Text: text}
	}
	return LogLine{Text: strings.Replace(text, m[1], "source", 1), Line: line}
}
