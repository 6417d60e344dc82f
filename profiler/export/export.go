// Package export writes a session in the formats of other tools. It streams: a session is read once, with no
// index, so memory does not grow with its calls.
package export

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"clscope/profiler/codexl"
	"clscope/profiler/dispatch"
	"clscope/profiler/trace"
)

// Format is a kind of file.
type Format struct {
	Name, Extension, Description string
	write                        func(*job) error
}

// Formats lists them. Of those with one extension, the first is its default.
var Formats = []Format{
	{"perfetto", ".json", "a trace for Perfetto", (*job).perfetto},
	{"atp", ".atp", "CodeXL's trace", (*job).atp},
	{"occupancy", ".occupancy", "CodeXL's occupancy file", (*job).occupancy},
	{"csv", ".csv", "a row for each dispatch, as in CodeXL's counter file", (*job).counters},
	{"csv-commands", ".csv", "a row for each command", (*job).commands},
	{"csv-calls", ".csv", "a row for each call", (*job).calls},
	{"csv-summary", ".csv", "a row for each kernel, kind of transfer and function", (*job).summary},
}

// FormatOf returns the format with a name or, if that is empty, the one for the path's extension.
func FormatOf(name, path string) (Format, error) {
	extension := strings.ToLower(filepath.Ext(strings.TrimSuffix(path, ".gz")))
	if i := slices.IndexFunc(Formats, func(f Format) bool { return f.Name == name || (name == "" && f.Extension == extension) }); i >= 0 {
		return Formats[i], nil
	}
	var names []string
	for _, f := range Formats {
		names = append(names, f.Name)
	}
	if name == "" {
		return Format{}, fmt.Errorf("the name %s does not tell the format; choose one of %s", path, strings.Join(names, ", "))
	}
	return Format{}, fmt.Errorf("there is no format %q; choose one of %s", name, strings.Join(names, ", "))
}

// Options say what to write.
type Options struct {
	Format Format
	// Path is replaced only once all has been written. With .gz at its end, the file is compressed.
	Path string
	// Separator divides cells. Zero means a comma.
	Separator rune
	// Kernels, unless empty, are the only ones in a file with a row for each dispatch.
	Kernels   []string
	Registers dispatch.Registers
	Progress  func(fraction float64)
}

// StandardOutput is the Path that stands for that.
const StandardOutput = "-"

type job struct {
	Options
	ctx   context.Context
	trace *trace.Trace
	out   *bufio.Writer
	// scratch is a folder with room for as much again as the file.
	scratch string
}

const bufferSize = 256 << 10

// Write reads a trace that has not been read yet, and writes it.
func Write(ctx context.Context, t *trace.Trace, o Options) error {
	j := &job{Options: o, ctx: ctx, trace: t, scratch: os.TempDir()}
	if j.Separator == 0 {
		j.Separator = ','
	}
	if o.Path == StandardOutput {
		return j.writeTo(os.Stdout)
	}
	// A pipe or a device is written to, never replaced.
	if info, err := os.Stat(o.Path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(o.Path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(j.writeTo(file), file.Close())
	}
	path := o.Path
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	j.scratch = filepath.Dir(path)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(j.scratch), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // it only removes what a failure has left
	if err := j.writeTo(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func (j *job) writeTo(w io.Writer) error {
	if !strings.HasSuffix(j.Path, ".gz") {
		j.out = bufio.NewWriterSize(w, bufferSize)
		return cmp.Or(j.Format.write(j), j.out.Flush())
	}
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	j.out = bufio.NewWriterSize(packed, bufferSize)
	return cmp.Or(j.Format.write(j), j.out.Flush(), packed.Close())
}

// read stops early where the output has failed.
func (j *job) read() error {
	ctx, stop := context.WithCancelCause(j.ctx)
	defer stop(nil)
	err := j.trace.Refresh(ctx, func(fraction float64) {
		if _, err := j.out.Write(nil); err != nil {
			stop(err)
		} else if j.Progress != nil {
			j.Progress(fraction)
		}
	})
	return cmp.Or(context.Cause(ctx), err)
}

// put leaves an error to the writer, which keeps it.
func (j *job) put(data []byte) { _, _ = j.out.Write(data) }

func (j *job) atp() error {
	w, err := codexl.NewTraceWriter(j.trace, j.scratch)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := j.read(); err != nil {
		return err
	}
	return w.Write(j.out, !j.trace.IsWhole())
}

func (j *job) counters() error {
	return j.table((*codexl.TableWriter).Counters, (*codexl.TableWriter).CountersHeader)
}

func (j *job) occupancy() error {
	return j.table((*codexl.TableWriter).Occupancy, (*codexl.TableWriter).OccupancyHeader)
}

func (j *job) table(row func(*codexl.TableWriter, *dispatch.Dispatch), header func(*codexl.TableWriter) string) error {
	rows, err := codexl.ScratchFile(j.scratch)
	if err != nil {
		return err
	}
	defer rows.Close()
	w := &codexl.TableWriter{Trace: j.trace, Separator: j.Separator, Launches: dispatch.Launches{Registers: j.Registers}, Rows: bufio.NewWriterSize(rows, bufferSize)}
	j.trace.Observe(dispatch.Observer(j.trace, func(d *dispatch.Dispatch) {
		if len(j.Kernels) == 0 || slices.Contains(j.Kernels, d.Name) {
			row(w, d)
		}
	}))
	if err := cmp.Or(j.read(), w.Rows.Flush()); err != nil {
		return err
	}
	j.put([]byte(header(w)))
	_, err = io.Copy(j.out, io.NewSectionReader(rows, 0, math.MaxInt64))
	return err
}
