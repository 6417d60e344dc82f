package codexl_test

import (
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"clscope/internal/testbed"
	"clscope/profiler/advice"
	"clscope/profiler/codexl"
	"clscope/profiler/describe"
	"clscope/profiler/dispatch"
	"clscope/profiler/export"
	"clscope/profiler/occupancy"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/session"
)

var fixtures = []string{"blur.atp", "blur.occupancy", "counters.csv", "stream.csv"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(testbed.Root("testdata", "codexl", name))
	must(t, err)
	return string(data)
}

type opened struct {
	*trace.Trace
	report summary.Report
}

// open writes files, given as name and text, into one folder, and imports the first.
func open(t *testing.T, files ...string) (opened, error) {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		must(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600))
	}
	writer, err := session.Create(filepath.Join(dir, "session"))
	must(t, err)
	if err := codexl.Import(t.Context(), filepath.Join(dir, files[0]), writer, nil); err != nil {
		writer.Discard()
		return opened{}, err
	}
	loaded, err := trace.Open(writer.Dir, trace.Indexed)
	must(t, err)
	t.Cleanup(loaded.Close)
	adviser := advice.Watch(loaded)
	must(t, loaded.Refresh(t.Context(), nil))
	if loaded.IsDamaged() {
		t.Fatal("the session is damaged: ", loaded.Notices())
	}
	return opened{loaded, summary.NewReport(loaded, &loaded.Totals, adviser)}, nil
}

func read(t *testing.T, files ...string) opened {
	t.Helper()
	o, err := open(t, files...)
	must(t, err)
	return o
}

func (o opened) totals() string {
	text, _ := json.Marshal([]any{o.report.API, o.report.Kernels, o.report.Transfers})
	return string(text)
}

func (o opened) everyEvent() (text string) {
	describer := describe.New(o.Trace)
	for _, kind := range []trace.EventKind{trace.CallEvent, trace.CommandEvent, trace.RangeEvent} {
		for i := range o.Count(kind) {
			text += fmt.Sprintf("%+v\n", describer.Event(trace.Event{Kind: kind, Index: uint32(i)}))
		}
	}
	return text
}

func noRegisters(*trace.Kernel, string) (occupancy.Usage, error) {
	return occupancy.Usage{}, errors.New("none")
}

func (o opened) export(t *testing.T, format export.Format) string {
	t.Helper()
	fresh, err := trace.Open(o.Dir, trace.TotalsOnly)
	must(t, err)
	defer fresh.Close()
	path := filepath.Join(t.TempDir(), "out")
	must(t, export.Write(t.Context(), fresh, export.Options{Format: format, Path: path, Registers: noRegisters}))
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	if missing := slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(text, part) }); len(missing) > 0 {
		t.Errorf("no %q in:\n%s", missing, text)
	}
}

func TestATraceKeepsItsCallsCommandsMarkersAndStacks(t *testing.T) {
	o := read(t, "a.atp", fixture(t, "blur.atp"), "a.occupancy", fixture(t, "blur.occupancy"))
	contains(t, o.totals(),
		`{"name":"clEnqueueNDRangeKernel","calls":3,"errors":1,"total_ns":1500}`, `{"name":"clGetEventInfo","calls":1,"errors":0,"total_ns":8500}`,
		`{"name":"blur","device":"Hawaii","calls":1,"timed":1,"total_ns":6500,`, `{"name":"sharpen","device":"Hawaii","calls":1,"timed":1,"total_ns":3000,`,
		`{"kind":"read","calls":1,"timed":1,"bytes":2048,"total_ns":2000}`, `{"kind":"map","calls":1,"timed":1,"bytes":4096,"total_ns":0}`)
	contains(t, o.everyEvent(),
		`-DF(x)=x;/*y*/ -DS=\"a = b )\"`, "Name:arg_value Value:buffer 1 (1.0 MiB)", "Identical polls Value:40", "CL_INVALID_BUFFER_SIZE", "image 2 (2.0 KiB)",
		"Global size Value:{512, 512}", "Title:whole run [Main]", "Title:first step [Steps]", "Function:worker File:/opt/demo/my worker.c Line:41",
		"Name:Start Value:1.002500 ms")
	for i, want := range []float64{40, 72.5} {
		if got := o.report.Kernels[i].Figures[dispatch.Percent]; got != want {
			t.Errorf("%s has the occupancy %v, want %v", o.report.Kernels[i].Name, got, want)
		}
	}
	if len(o.report.Notices) > 0 {
		t.Error(o.report.Notices)
	}
}

func TestTheThreeFamiliesOfTraceReadAlike(t *testing.T) {
	text := fixture(t, "blur.atp")
	want := read(t, "a.atp", text).everyEvent()
	codeXL := strings.NewReplacer("=====ocl", "=====CodeXL ocl", "=====Perf", "=====CodeXL Perf", "0x1b80", "0x0000000000001B80").Replace(text)
	body, rest, _ := strings.Cut(strings.NewReplacer("ocl API Trace", "AMD APP Profiler Trace", "ocl Timestamp", "AMD APP Profiler Timestamp").Replace(text), "=====ocl Stack Trace Output=====")
	stacks, markers, _ := strings.Cut(rest, "=====Perfmarker Output=====")
	for name, files := range map[string][]string{
		"CodeXL 2": {"a.apt.atp", codeXL},
		"APP": {
			"a.atp", body, "a.st", "=====AMD APP Profiler Stack trace Output=====\nProfilerVersion=2.5.1" + stacks,
			"a.clperfmarker", "=====AMD APP Profiler clPerfMarker Output=====\nProfilerVersion=2.5.1" + markers,
		},
	} {
		pointers := regexp.MustCompile(`(Kernel|Program):0x\w+`)
		if got := read(t, files...).everyEvent(); pointers.ReplaceAllString(got, "") != pointers.ReplaceAllString(want, "") {
			t.Errorf("%s reads as\n%s", name, got)
		}
	}
}

func TestNothingOfATraceIsLostWhenItsLinesAreReadOver(t *testing.T) {
	text := fixture(t, "blur.atp")
	spread := strings.ReplaceAll(text, "\n", strings.Repeat(" ", 70_000)+"\n")
	describe := func(o opened) string {
		return regexp.MustCompile(`(Kernel|Program):0x\w+`).ReplaceAllString(fmt.Sprint(o.everyEvent(), o.totals(), o.Manifest.Executable, o.report.Advice), "")
	}
	contains(t, describe(read(t, "a.atp", spread)), describe(read(t, "a.atp", text)))
}

func TestCounterFilesOfBothLayouts(t *testing.T) {
	contains(t, read(t, "a.csv", fixture(t, "counters.csv")).totals(), `[[],[{"name":"blur","device":"gfx900","calls":2,"timed":2,"total_ns":1235750000,`, `"VALUBusy":75.5`,
		`{"name":"my__k2_step","device":"gfx900","calls":1,"timed":1,"total_ns":31250,`)
	o := read(t, "a.csv", fixture(t, "stream.csv"))
	contains(t, o.totals(), `"name":"blur","device":"unknown device","calls":1,"timed":1,"total_ns":2500000`, `"LocalMemSize":128`,
		`{"kind":"write","calls":1,"timed":0,"bytes":4096,`, `{"kind":"read","calls":1,"timed":0,"bytes":100,`)
	contains(t, o.everyEvent(), "Global size Value:{1024, 2}", "Local size Value:{64, 1}")
}

// resaved is a table as a spreadsheet writes it: every line padded to one width, and cells quoted where need be.
func resaved(text string, separator rune, decimalMark string) string {
	var rows [][]string
	width := 0
	for line := range strings.Lines(text) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), ","))
		width = max(width, len(rows[len(rows)-1]))
	}
	var out strings.Builder
	w, fraction := csv.NewWriter(&out), regexp.MustCompile(`^ *(\d+)\.(\d*?)0*$`)
	w.Comma, w.UseCRLF = separator, true
	for _, row := range rows {
		for i := range row {
			row[i] = strings.TrimSuffix(fraction.ReplaceAllString(row[i], "$1"+decimalMark+"$2"), decimalMark)
		}
		_ = w.Write(append(row, make([]string, width+1-len(row))...))
	}
	w.Flush()
	return out.String()
}

func TestFilesAsUsersSaveThemReadAlike(t *testing.T) {
	for _, name := range fixtures {
		text := fixture(t, name)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		forms := map[string]string{
			"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"), "byte-order mark": "\ufeff" + text, "UTF-16": utf16,
			"CR and blank lines": strings.ReplaceAll(text, "\n", "\r\r"), "converted twice": strings.ReplaceAll(text, "\n", "\r\r\n"),
			"blanks": strings.ReplaceAll(text, "\n", "  \n\n"), "no last line end": strings.TrimSuffix(text, "\n"),
		}
		if name != "blur.atp" {
			lines := strings.SplitAfter(text, "\n")
			rows := 1 + slices.IndexFunc(lines, func(line string) bool { return line[0] != '#' })
			forms["other separator in the rows"] = strings.Join(lines[:rows], "") + strings.ReplaceAll(strings.Join(lines[rows:], ""), ",", ";")
			forms["semicolons"], forms["bars"] = strings.ReplaceAll(text, ",", ";"), strings.ReplaceAll(text, ",", "|")
			forms["spreadsheet"], forms["with tabs"], forms["with decimal commas"] = resaved(text, ',', "."), resaved(text, '\t', "."), "sep=;\r\n"+resaved(text, ';', ",")
			forms["notes"] = strings.Join(lines[:rows-1], "") + strings.Replace(strings.ReplaceAll(strings.Join(lines[rows-1:], ""), "\n", ",fine\n"), "fine", "Notes", 1)
		}
		want := read(t, name, text).totals()
		for form, text := range forms {
			if o, err := open(t, name, text); err != nil || o.totals() != want {
				t.Errorf("%s, %s: %v\n%s\nwant\n%s", name, form, err, o.totals(), want)
			}
		}
	}
}

func TestLongAndPackedFilesReadAlikeWithAnyLineEnd(t *testing.T) {
	header, row, _ := strings.Cut(fixture(t, "counters.csv"), "blur__k1")
	row, _, _ = strings.Cut(row, "\n")
	const rows = 3000
	text := header + strings.Repeat("blur__k1"+row+"\n", rows)
	for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
		contains(t, read(t, "a.csv", strings.ReplaceAll(text, "\n", end)).totals(), fmt.Sprintf(`"calls":%d,`, rows))
		_, err := open(t, "a.csv", strings.ReplaceAll(text+"wrong\n", "\n", end))
		contains(t, fmt.Sprint(err), fmt.Sprintf("line %d: ", 1+strings.Count(text, "\n")))
	}
	for _, name := range fixtures {
		var packed strings.Builder
		w := gzip.NewWriter(&packed)
		_, err := w.Write([]byte(fixture(t, name)))
		must(t, errors.Join(err, w.Close()))
		contains(t, read(t, name+".gz", packed.String()).totals(), read(t, name, fixture(t, name)).totals())
		if name == "blur.atp" {
			contains(t, fmt.Sprint(read(t, name+".gz", packed.String()[:packed.Len()/2]).report.Notices), "cut short")
		}
	}
}

func TestACutFileGivesWhatItHolds(t *testing.T) {
	for name, from := range map[string]string{"blur.atp": "CL_SUCCESS", "counters.csv": "blur__k1", "blur.occupancy": "701,"} {
		text := fixture(t, name)
		whole := read(t, name, text)
		for size := strings.Index(text, from); size < len(text); size += 29 {
			o := read(t, name, text[:size])
			for _, k := range o.report.Kernels {
				if i := slices.IndexFunc(whole.report.Kernels, func(w summary.KernelTotal) bool { return w.Name == k.Name }); k.Timed > 0 && (i < 0 || k.Min != whole.report.Kernels[i].Min) {
					t.Errorf("%s, cut at %d, has %+v", name, size, k)
				}
			}
			// A table that ends in a row's last cell looks whole.
			rest, _, _ := strings.Cut(text[size:], "\n")
			if lost := o.CallCount() < whole.CallCount(); lost && (name == "blur.atp" || text[size-1] != '\n' && strings.Contains(rest, ",")) && !strings.Contains(fmt.Sprint(o.report.Notices), "cut short") {
				t.Errorf("%s, cut at %d, says %v", name, size, o.report.Notices)
			} else if lost && slices.ContainsFunc(o.report.Advice, func(item advice.Item) bool { return item.Rule == advice.Leak }) {
				t.Errorf("%s, cut at %d, has leaks", name, size)
			}
		}
	}
	text := fixture(t, "blur.atp")
	for end, want := range map[string]int{"0x1b00 = clCreateP": 6, "43   clGetEventInfo": 11 + 2} {
		if got := read(t, "a.atp", text[:strings.Index(text, end)+len(end)]).CallCount(); got != want {
			t.Errorf("cut at %q: %d calls, want %d", end, got, want)
		}
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for _, c := range []struct{ name, old, bad, words string }{
		{"blur.atp", "UserTimer=False", "UserTimer", "KEY=VALUE"},
		{"blur.atp", "CL_SUCCESS = clReleaseEvent ( 0x1cc0 )", "CL_SUCCESS clReleaseEvent ( 0x1cc0 )", "not a call"},
		{"blur.atp", "CL_SUCCESS = clReleaseEvent", "FINE = clReleaseEvent", `"FINE" is no OpenCL status`},
		{"blur.atp", "5000002000 5000009000", "5000002000 soon", `"soon"`},
		{"blur.atp", "5000002000 5000009000", "5000002000 5", "ends before"},
		{"blur.atp", "5000002000 5000009000", "5000002000 18446744073709551615", "13 days"},
		{"blur.atp", "46   clReleaseEvent", "46   clRetainEvent", "its call on line 28"},
		{"blur.atp", "Hawaii 4096", "Hawaii many", "count of bytes"},
		{"blur.atp", "clEndPerfMarker     5001040000", "clEnd 5", "marker"},
		{"counters.csv", "0.03125", "quick", `"quick" in the column Time`},
		{"counters.csv", "0.03125", "-1", "out of range"},
		{"counters.csv", "0.03125", `"1,234"`, "decimal comma or a thousands mark"},
		{"counters.csv", "10.25", "10,25", "14 cells"},
		{"counters.csv", "10.25", "ten", "VALUBusy"},
		{"counters.csv", "{  65536 ", "{ big ", "not a size"},
		{"blur.occupancy", "Kernel occupancy", "Other", "no column"},
	} {
		text := fixture(t, c.name)
		_, err := open(t, c.name, strings.Replace(text, c.old, c.bad, 1))
		before, _, _ := strings.Cut(text, c.old)
		contains(t, fmt.Sprint(err), fmt.Sprintf("%s, line %d: ", c.name, 1+strings.Count(before, "\n")), c.words)
	}
	_, err := open(t, "frame.atp", "//TraceFileVersion=1\n")
	contains(t, fmt.Sprint(err), "line 1", "Vulkan")
}

func TestWhatIsExportedReadsBackAlike(t *testing.T) {
	for name, format := range map[string]string{"blur.atp": "atp", "counters.csv": "csv", "blur.occupancy": "occupancy"} {
		o := read(t, name, fixture(t, name))
		f, err := export.FormatOf(format, "")
		must(t, err)
		if again := read(t, name, o.export(t, f)); again.totals() != o.totals() || len(again.report.Advice) != len(o.report.Advice) {
			t.Errorf("%s reads back as\n%s\nwant\n%s", name, again.totals(), o.totals())
		}
	}
}

func TestUsersTextStaysTextInASpreadsheet(t *testing.T) {
	o := read(t, "a.atp", strings.NewReplacer("blur", `=cmd|'x'!A1;+1,"@y`, "Hawaii", "-2+3", "--mode=a,b", `a,=1;@b,"=2`).Replace(fixture(t, "blur.atp")))
	for _, format := range export.Formats[2:] {
		text := o.export(t, format)
		for _, separator := range ",;\t" {
			reader := csv.NewReader(strings.NewReader(text))
			reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = separator, true, -1
			rows, err := reader.ReadAll()
			must(t, err)
			for _, cell := range slices.Concat(rows...) {
				if cell = strings.TrimSpace(cell); cell != "" && cell != "-1" && strings.ContainsAny(cell[:1], "=+-@") {
					t.Errorf("%s has the formula %q", format.Name, cell)
				}
			}
		}
		contains(t, text, map[bool]string{true: "-DF(x)", false: "cmd|"}[format.Name == "csv-calls"])
	}
}

// useFully must not panic, and what it exports must be well-formed.
func useFully(t *testing.T, text string) {
	path := filepath.Join(t.TempDir(), "a.cxl")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	_, _ = codexl.ReadProject(path)
	o, err := open(t, "a.atp", text, "a.occupancy", fixture(t, "blur.occupancy"))
	if err != nil {
		return
	}
	o.everyEvent()
	if _, err := json.Marshal(o.report); err != nil {
		t.Error(err)
	}
	for _, format := range export.Formats {
		if exported := o.export(t, format); format.Name == "perfetto" && !json.Valid([]byte(exported)) {
			t.Errorf("not JSON: %s", exported)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, name := range append(fixtures, "blur.cxl") {
		f.Add(fixture(f, name))
	}
	f.Fuzz(useFully)
}

func TestReadersSurviveSeededDamage(t *testing.T) {
	words := regexp.MustCompile(`\w+|\W`)
	testbed.Check(t, func(r *rapid.T) {
		parts := words.FindAllString(fixture(t, rapid.SampledFrom(append(fixtures, "blur.cxl")).Draw(r, "file")), -1)
		for range rapid.IntRange(1, 4).Draw(r, "changes") {
			others := append([]string{"", "0", "18446744073709551615", "1e308", "-5", "\"", "\xff", "NULL"}, parts[rapid.IntRange(0, len(parts)-1).Draw(r, "from")])
			parts[rapid.IntRange(0, len(parts)-1).Draw(r, "at")] = rapid.SampledFrom(others).Draw(r, "with")
		}
		t.Run("", func(t *testing.T) { useFully(t, strings.Join(parts, "")) })
	})
}
