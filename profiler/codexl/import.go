package codexl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"clscope/opencl/stream"
	"clscope/profiler/trace"
	"clscope/session"
)

const (
	// origin is the time at which an imported session starts. Zero would mean none.
	origin = 1000
	// maxDuration is the longest run that a session can hold.
	maxDuration = 1 << 51
	// checkEvery is the number of lines between looks at the context.
	checkEvery = 1 << 14
)

// importer turns one file into a session.
type importer struct {
	ctx      context.Context
	path     string
	dir      session.Dir
	progress func(fraction float64)

	header   *header
	manifest session.Manifest
	notices  []session.Notice
	out      *stream.Writer
	record   stream.Record
	commands uint64
	devices  map[*trace.Device]uint64 // their handles
}

// Import fills a new session from a trace, a counter file or an occupancy file, and from the files beside it
// that belong to it. It ends the session, or on an error leaves it to be discarded. Progress may be nil.
func Import(ctx context.Context, path string, into *session.Writer, progress func(fraction float64)) error {
	kind, err := KindOf(path)
	if err != nil {
		return err
	} else if progress == nil {
		progress = func(float64) {}
	}
	im := &importer{ctx: ctx, path: path, dir: into.Dir, progress: progress, header: newHeader(), devices: map[*trace.Device]uint64{}}
	switch kind {
	case Trace:
		err = im.importTrace()
	case Table:
		err = im.importTable()
	case Project:
		err = fmt.Errorf("%s is XML, such as a CodeXL project, and holds no run; `clscope import` turns a project into one of ours", path)
	}
	if im.out != nil {
		err = errors.Join(err, im.out.Close())
	}
	if err != nil {
		return err
	}
	im.manifest.Notices = im.notices
	return into.Finish(im.manifest)
}

// beginProcess ends the stream before it. A process without a name gets that of the file's program.
func (im *importer) beginProcess(pid uint32, name string) (err error) {
	if im.out != nil {
		if err, im.out = im.out.Close(), nil; err != nil {
			return err
		}
	}
	file := fmt.Sprintf("imported-%06d%s", len(im.manifest.Streams)+1, session.StreamSuffix)
	name = strings.ReplaceAll(cmp.Or(name, im.manifest.Executable, filepath.Base(im.path)), `\`, "/")
	im.out, err = stream.Create(im.dir, file, name, pid, origin)
	im.manifest.Streams = append(im.manifest.Streams, file)
	return err
}

func (im *importer) notice(remedy, format string, args ...any) {
	im.notices = append(im.notices, session.Notice{Cause: fmt.Sprintf(format, args...), Remedy: remedy})
}

// beside returns the path of the file with the same base and another extension.
func (im *importer) beside(extension string) string {
	path := strings.TrimSuffix(im.path, packedSuffix)
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

// write takes fields that were added to im.record[:0].
func (im *importer) write(kind stream.Kind, time int64, fields stream.Record) {
	im.record = fields
	im.out.Write(kind, time, fields)
}

func (im *importer) writeQueue(handle, context uint64, outOfOrder bool, d *trace.Device) {
	if im.devices[d] == 0 {
		im.devices[d] = uint64(len(im.devices) + 1)
	}
	var flag uint64
	if outOfOrder {
		flag = 1
	}
	im.write(stream.Queue, 0, im.record[:0].Number(handle, context, im.devices[d], flag).Text(d.Platform, d.Name, d.Version, d.Driver, d.PlatformVersion).
		Number(d.Type, d.ComputeUnits, d.GroupSize, d.LocalBytes, d.FloatLanes))
}

func (im *importer) writeKernel(handle, program, clonedFrom uint64, name string) {
	im.write(stream.Kernel, 0, im.record[:0].Number(handle, program, clonedFrom, 0).Text(cmp.Or(name, "unknown kernel")))
}

// command is what a file says of the work behind an enqueue call.
type command struct {
	timed    bool
	stamps   [4]uint64 // on the session's clock
	hasBytes bool
	bytes    uint64
	figures  stream.Record
}

// noTimes is CL_PROFILING_INFO_NOT_AVAILABLE.
const noTimes = -7

// writeCall keeps a call's length even where it began inside the one before, as one from a callback does.
func (im *importer) writeCall(call *stream.Call, start, duration int64, c *command) {
	enqueued := call.Function.EnqueuesCommand() && call.Status == 0
	if enqueued {
		im.commands++
		call.Command = im.commands
	}
	im.write(stream.Enter, start, im.record[:0].Entry(call))
	leave := im.record[:0].Leave(call)
	if enqueued && c.hasBytes {
		leave = leave.Number(c.bytes)
	}
	if im.write(stream.Leave, min(im.out.Now+duration, maxDuration), leave); !enqueued {
		return
	} else if len(c.figures) > 0 {
		im.out.Write(stream.Figures, 0, c.figures)
	}
	times, last := im.record[:0].Number(call.Command).Status(0), uint64(0)
	if c.timed {
		times = times.Status(0)
	} else {
		times = times.Status(noTimes)
	}
	for _, stamp := range c.stamps {
		times, last = times.Number(stamp-last), stamp
	}
	im.write(stream.Times, 0, times)
}
