package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"clscope/debugger/buffer"
	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

const (
	// MaxViewed is the most of a buffer that a viewer holds at once.
	MaxViewed = 64 << 20
	// readingTime bounds the wait for a driver to copy a buffer, beside a second for each readingRate bytes.
	readingTime = 3 * time.Second
	readingRate = 100 << 20
)

// Buffer is memory that can be looked at: a kernel's, by its name there, or an object of the program's.
type Buffer struct {
	Name, Description string
	Layout            buffer.Layout
	Versions          []kernel.Version
	// InKernel is set for the memory of the dispatch at hand, whose stores can be found.
	InKernel bool

	handle uint64
}

// Buffers lists the memory of the dispatch at hand, if there is one, and then the program's buffers and images.
func (d *Debugger) Buffers() (all []Buffer, err error) {
	err = d.visiting().look(func(r *kernel.Replay) error {
		for _, b := range r.Buffers() {
			versions := kernel.Versions[:1]
			if b.IsArgument {
				versions = slices.DeleteFunc(slices.Clone(kernel.Versions), func(v kernel.Version) bool { return v == kernel.Edit && !r.IsEdited() })
			}
			all = append(all, Buffer{Name: b.Name, Description: b.Description, Layout: b.Layout, Versions: versions, InKernel: true})
		}
		return nil
	})
	if err != nil && !errors.Is(err, ErrNotInKernel) {
		return nil, err
	}
	objects, objectsErr := d.Objects()
	for _, o := range objects {
		if o.Kind == trace.MemoryObject {
			all = append(all, Buffer{Name: o.Name, Description: "of the program", Layout: buffer.Layout{Type: "float", Width: 16}, Versions: kernel.Versions[:1], handle: o.Handle})
		}
	}
	if err != nil {
		return all, objectsErr
	}
	return all, nil
}

// Buffer finds a buffer by its name, or by that of a variable of the host's that holds its handle.
func (d *Debugger) Buffer(name string) (Buffer, error) {
	all, err := d.Buffers()
	if err != nil {
		return Buffer{}, err
	}
	var handle uint64
	if v, err := d.Evaluate(name, 0); err == nil && host.IsHandle(v.value.Type) {
		_, _ = fmt.Sscan(v.Text, &handle) // it then matches nothing
	}
	var names []string
	for _, b := range all {
		if names = append(names, b.Name); b.Name == name || strings.HasPrefix(b.Name, name+" (") || (handle != 0 && b.handle == handle) {
			return b, nil
		}
	}
	return Buffer{}, fmt.Errorf("there is no buffer %s, only %q", name, names)
}

// Contents copies a version of a buffer from an offset on, up to a limit. An image is copied whole.
func (d *Debugger) Contents(b Buffer, version kernel.Version, offset, limit int64) (c buffer.Contents, err error) {
	if !slices.Contains(b.Versions, version) {
		return c, fmt.Errorf("%s can be seen as %q, and not as %q", b.Name, b.Versions, version)
	} else if !b.InKernel {
		return d.objectContents(b.handle, offset, limit)
	}
	v := d.visiting()
	if v != nil && (version == kernel.Device || version == kernel.Difference) {
		select {
		case <-v.deviceDone:
		case <-v.ctx().Done():
		case <-time.After(readingTime):
		}
	}
	err = v.look(func(r *kernel.Replay) error {
		found, err := r.Buffer(b.Name)
		if err == nil {
			c, err = r.Contents(v.ctx(), found, version, offset, limit)
		}
		return err
	})
	return c, err
}

// objectContents has the agent read an object, on a queue of its own.
func (d *Debugger) objectContents(handle uint64, offset, limit int64) (c buffer.Contents, err error) {
	r := d.run()
	thread, _, err := r.selection()
	if err != nil {
		return c, err
	}
	defer r.letDriverRun()()
	read, err := r.mirror.Read(thread.PID, handle, uint64(max(0, offset)), uint64(limit), func(size uint64) time.Duration {
		return readingTime + time.Duration(size/readingRate)*time.Second
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the driver did not copy it within %s: a stopped thread may hold its lock, or a command be waiting; try again at another stop", units.Duration(readingTime.Nanoseconds()))
	}
	return buffer.Contents{Data: read.Data, Start: int64(read.Start), Size: int64(read.Size), Image: read.Image}, err
}

// Export writes a buffer to a new file, in the format that its extension names: .csv, .npy, .png, or else raw.
// Without a shading, a picture spans the buffer's numbers.
func (d *Debugger) Export(b Buffer, version kernel.Version, layout buffer.Layout, shading *buffer.Shading, path string) error {
	contents, err := d.Contents(b, version, layout.Offset, math.MaxInt64)
	if err != nil {
		return err
	}
	table, err := contents.Table(layout)
	if err != nil {
		return err
	} else if shading == nil {
		shading = new(table.Shading(buffer.AllComponents, table.Summarize(buffer.AllComponents)))
	}
	return writeNew(path, func(file *os.File) error { return table.Export(file, filepath.Ext(path), *shading) })
}

// WhoWroteBytes goes to the last store to some bytes of a kernel's buffer, as that version of it has them.
func (d *Debugger) WhoWroteBytes(b Buffer, version kernel.Version, offset, size int64) (Stop, error) {
	return d.moveKernel(d.visiting(), func(ctx context.Context, r *kernel.Replay) (kernel.Stop, error) {
		found, err := r.Buffer(b.Name)
		if err != nil {
			return kernel.Stop{}, err
		}
		return r.WhoWroteBytes(ctx, found, version, offset, size)
	})
}
