package codexl

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"clscope/opencl/stream"
	"clscope/profiler/dispatch"
)

// The columns that are not figures.
const (
	methodColumn   = "Method"
	orderColumn    = "ExecutionOrder"
	threadColumn   = "ThreadID"
	callColumn     = "CallIndex"
	globalColumn   = "GlobalWorkSize"
	localColumn    = "WorkGroupSize"
	timeColumn     = "Time"
	transferColumn = "MemTransferSize"
	kernelColumn   = "Kernel Name"
	deviceColumn   = "Device Name"

	maxColumns = 512
	maxHeading = 64
	// maxPreamble is the number of lines within which the names of the columns must come.
	maxPreamble = 10_000
)

var notFigures = []string{methodColumn, orderColumn, threadColumn, callColumn, globalColumn, localColumn, timeColumn, transferColumn, kernelColumn, deviceColumn}

var joinWords = strings.NewReplacer(" ", "", "-", "", "_", "")

func folded(name string) string { return strings.ToLower(joinWords.Replace(name)) }

// spellings gives the one name for each way in which a column is written.
var spellings = func() map[string]string {
	names := map[string]string{"groupworksize": localColumn, "kerneltime": timeColumn, "time(ms)": timeColumn, "localmem": dispatch.CounterLDS}
	for _, name := range slices.Concat(occupancyColumns, notFigures, []string{dispatch.CounterLDS, dispatch.CounterVGPRs, dispatch.CounterSGPRs}) {
		names[folded(name)] = name
	}
	return names
}()

// table reads a counter file or an occupancy file, also as a spreadsheet has saved it.
type table struct {
	*lines
	isOccupancy bool
	columns     []string
	positions   map[string]int
	// A column that we do not know is one of notes, unless it has both text and numbers.
	hasNumbers []bool
	hasText    []error
	separator  rune // of the rows, which need not be that of the names
	cells      []string
	cut        bool
}

// heading finds a column's name, and the separator after or before it.
var heading = regexp.MustCompile(`(?i)^"? *(?:Method|Thread ?ID) *"? *([^\w "])|([^\w "]) *"?(?:Method|Kernel ?Name)\b`)

func readTable(path string, r io.Reader, h *header) (*table, error) {
	t := &table{lines: newLines(path, r, readSize), positions: map[string]int{}}
	var comments []string
	var stray error
	for t.lines.number < maxPreamble && t.lines.next() {
		if isComment(t.text) {
			comments = append(comments, t.text)
		} else if match := heading.FindStringSubmatch(t.text); match != nil {
			t.separator, _ = utf8.DecodeRuneInString(match[1] + match[2])
			for _, comment := range comments {
				h.add(t.commentText(comment))
			}
			return t, t.readNames()
		} else if stray == nil {
			stray = t.fault("%s is not the start of a trace, nor the names of the columns of a counter or occupancy file", quoted(t.text))
		}
	}
	if t.err != nil || stray != nil {
		return nil, cmp.Or(t.err, stray)
	}
	t.lines.number++
	return nil, t.fault("the file ends before it has anything from CodeXL")
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, `" `), "#") }

// commentText undoes a spreadsheet's quotes and padding.
func (t *table) commentText(line string) string {
	if cells, err := t.split(line); err == nil && strings.HasPrefix(line, `"`) {
		line = strings.Join(cells, string(t.separator))
	}
	return strings.TrimLeft(strings.TrimRight(line, " "+string(t.separator)), "# ")
}

func (t *table) split(line string) (cells []string, err error) {
	if strings.Contains(line, `"`) {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = t.separator, true, t.separator != '\t'
		if cells, err = reader.Read(); err != nil {
			return nil, err
		}
	} else {
		cells = strings.Split(line, string(t.separator))
	}
	// The sizes of the oldest layout have semicolons inside their braces.
	joined := cells[:0]
	for _, cell := range cells {
		if n := len(joined); n > 0 && strings.HasPrefix(joined[n-1], "{") && !strings.Contains(joined[n-1], "}") && len(joined[n-1]) < maxHeading {
			joined[n-1] += " " + strings.TrimSpace(cell)
		} else {
			joined = append(joined, strings.TrimSpace(cell))
		}
	}
	return joined, nil
}

func (t *table) readNames() error {
	names, err := t.split(t.text)
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	if err != nil {
		return t.fault("%w", err)
	} else if len(names) > maxColumns {
		return t.fault("it has more than the limit of %d columns", maxColumns)
	}
	t.isOccupancy = !slices.ContainsFunc(names, func(name string) bool { return spellings[folded(name)] == methodColumn })
	for i, name := range names {
		// In an occupancy file, this is one number.
		if name = cmp.Or(spellings[folded(name)], name[:min(len(name), maxHeading)]); name == globalColumn && t.isOccupancy {
			name = dispatch.GlobalSize
		} else if name == localColumn && t.isOccupancy {
			name = dispatch.GroupSize
		}
		if _, repeated := t.positions[name]; repeated && name != "" {
			return t.fault("two columns are named %s", quoted(name))
		}
		t.columns, t.positions[name] = append(t.columns, name), i
	}
	needed := []string{globalColumn}
	if t.isOccupancy {
		needed = []string{kernelColumn, deviceColumn, dispatch.Percent}
	}
	for _, name := range needed {
		if _, found := t.positions[name]; !found {
			return t.fault("there is no column %s", quoted(name))
		}
	}
	return nil
}

// chooseSeparator takes the one that gives the first row as many cells as there are names.
func (t *table) chooseSeparator() {
	own := t.separator
	for _, t.separator = range []rune{own, ';', ',', '\t'} {
		if cells, _ := t.split(t.text); len(cells) >= len(t.columns) {
			return
		}
	}
	t.separator = own
}

// next moves to the next row. After false, err says whether that was the end.
func (t *table) next() bool {
	for t.lines.next() {
		if isComment(t.text) || strings.Trim(t.text, "\",; \t"+string(t.separator)) == "" {
			continue
		} else if t.hasText == nil {
			t.chooseSeparator()
		}
		var err error
		if t.cells, err = t.split(t.text); err != nil {
			t.err = t.fault("%w", err)
			return false
		} else if name := cmp.Or(t.cell(methodColumn), t.cell(kernelColumn)); name == methodColumn || name == kernelColumn {
			continue // files that were joined repeat the names
		}
		return t.checkRow()
	}
	return false
}

func (t *table) checkRow() bool {
	// Blanks at the end of a line are dropped, and tabs with them. A CPU has no counters.
	short := len(t.cells) < len(t.columns) && (t.unended || (t.separator != '\t' && !strings.HasSuffix(t.cell(methodColumn), "_CPU")))
	switch {
	case short && t.unended:
		t.cut = true
		return false
	case short, slices.ContainsFunc(t.cells[min(len(t.cells), len(t.columns)):], func(cell string) bool { return cell != "" }):
		t.err = t.fault("it has %d cells, but there are %d columns", len(t.cells), len(t.columns))
		return false
	case t.hasText == nil:
		t.hasNumbers, t.hasText = make([]bool, len(t.columns)), make([]error, len(t.columns))
	}
	return true
}

// cell returns "" for a column that is not there. It undoes the mark that keeps a text from being a formula.
func (t *table) cell(column string) string {
	i, found := t.positions[column]
	if !found || i >= len(t.cells) {
		return ""
	}
	return strings.TrimPrefix(t.cells[i], "'")
}

var (
	errText = errors.New("not a number")
	grouped = regexp.MustCompile(`^-?\d{1,3}(?:(?:,\d{3})+\.\d+|(?:,\d{3}){2,}|(?:[ \x{a0}\x{202f}']\d{3})+(?:[.,]\d+)?|(?:\.\d{3})+,\d+)$`)
	// With a comma as the separator, this could be either a thousands mark or a decimal one.
	ambiguous = regexp.MustCompile(`^-?[1-9]\d{0,2},\d{3}$`)
)

// number reads a cell, which may be empty.
func (t *table) number(column string) (value float64, present bool, err error) {
	text := t.cell(column)
	if text == "" || text == "NA" || text == "N/A" || text == "NULL" {
		return 0, false, nil
	}
	if value, err = strconv.ParseFloat(text, 64); err != nil {
		plain := text
		if t.separator == ',' && ambiguous.MatchString(text) {
			return 0, false, t.fault("%s in the column %s may have a decimal comma or a thousands mark; save the file with plain numbers", quoted(text), column)
		} else if grouped.MatchString(text) {
			mark := strings.TrimLeft(text, "-0123456789")
			_, size := utf8.DecodeRuneInString(mark)
			plain = strings.ReplaceAll(text, mark[:size], "")
		}
		value, err = strconv.ParseFloat(strings.Replace(plain, ",", ".", 1), 64)
	}
	if err != nil {
		return 0, false, t.fault("%s in the column %s is %w", quoted(text), column, errText)
	}
	return value, !math.IsNaN(value) && !math.IsInf(value, 0), nil
}

// count reads a cell that cannot be negative.
func (t *table) count(column string) (float64, bool, error) {
	value, present, err := t.number(column)
	if value < 0 || value > 1<<62 {
		return 0, false, t.fault("%s is out of range for the column %s", quoted(t.cell(column)), column)
	}
	return value, present, err
}

// figures adds the row's figures to a record.
func (t *table) figures(record stream.Record) (stream.Record, error) {
	for i, name := range t.columns {
		if name == "" || slices.Contains(notFigures, name) {
			continue
		}
		value, present, err := t.number(name)
		if t.hasNumbers[i] = t.hasNumbers[i] || present; errors.Is(err, errText) && spellings[folded(name)] == "" {
			t.hasText[i], err = cmp.Or(t.hasText[i], err), nil
		}
		if t.hasNumbers[i] {
			err = cmp.Or(err, t.hasText[i])
		}
		if err != nil {
			return nil, err
		} else if present {
			record = record.Text(name).Float(value)
		}
	}
	return record, nil
}

// sizes reads a cell such as {64 64 1}, without the dimensions that it does not use.
func (t *table) sizes(column string) (data []byte, err error) {
	text := t.cell(column)
	if text == "" || text == "NA" || strings.Trim(text, "{ }") == "NULL" {
		return nil, nil
	}
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("{}; ,\t", r) })
	for len(fields) > 1 && fields[len(fields)-1] == "1" && column == globalColumn {
		fields = fields[:len(fields)-1]
	}
	for _, field := range fields {
		size, err := strconv.ParseUint(field, 10, 64)
		if err != nil || len(fields) > 3 {
			return nil, t.fault("%s in the column %s is not a size such as {64 1 1}", quoted(text), column)
		}
		data = appendSized(data, size, 8)
	}
	return data, nil
}
