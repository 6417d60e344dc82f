// Package trace reads a session's streams, also while they are written, into totals and an index of events.
//
// The streams of all threads are merged by time, so that one pass can follow handles as they are created and
// reused. A call costs 16 bytes of index, and 2 to 6 more on its track; its arguments stay on disk until they are
// shown. Keeping them in memory was turned down: at 100 million calls that alone would be gigabytes.
package trace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"clscope/opencl/stream"
	"clscope/session"
)

// Mode says how much of a session is kept in memory.
type Mode uint8

// The modes.
const (
	TotalsOnly Mode = iota // enough for a report
	Indexed                // every event can be found and read
)

// Trace is a session in memory. One goroutine at a time may call Refresh. Any other holds the read lock while
// it uses a field or method. Times are nanoseconds since the start of the run.
type Trace struct {
	sync.RWMutex
	Dir       session.Dir
	Manifest  session.Manifest
	Processes []*Process
	Programs  []*Program
	Totals    Totals
	// End is the time of the last event.
	End int64
	// Complete is set once the run has ended and all of it has been read.
	Complete bool
	// Locate finds the user's own frame in a stack, by reading debug information. It may be nil.
	Locate func(stack []Frame) Caller

	mode     Mode
	origin   int64
	calls    column[packedCall]
	long     map[CallID]int64 // durations too long to pack
	polls    map[CallID]PollRun
	commands column[Command]
	waits    column[wait]
	ranges   column[Range]
	names    []string // of ranges
	sites    column[site]
	siteUses column[siteUse]
	chunks   []placedChunk
	objects  objects
	figures  column[figuresPlace]
	loader   loader
	observer Observer
}

// Process is one process image: an exec starts another.
type Process struct {
	Name string
	// Rank is its number in a parallel job, or -1.
	Rank    int
	Threads []*Thread
	Devices []*Device
	Modules []Module
	// Memory is what its buffers, images and shared allocations hold over time, in an indexed trace.
	Memory Curve

	file        *stream.File
	started     int64
	parent      *Process // whose objects it inherited by fork
	handles     map[uint64][]Object
	devices     map[uint64]*Device
	pending     map[uint64]pendingCommand // by the agent's number
	mappings    map[uint64]uint64         // sizes of mapped regions, by address
	allocations map[uint64]Allocation     // by address
	sites       map[string]SiteID         // by their records
	creators    map[uint64]SiteID         // of the latest object of each handle
	held        int64                     // bytes of device memory
}

// Header returns what the process's stream says of it.
func (p *Process) Header() *stream.Header { return &p.file.Header }

// Thread is a host thread that has recorded something.
type Thread struct {
	Process *Process
	TID     uint32
	Name    string
	// Calls and Ranges have a track for each depth of nesting. Calls nest through callbacks.
	Calls, Ranges []*Track
	// OpenRanges have begun and not ended, outermost first.
	OpenRanges []RangeID

	reader threadReader
}

// Now returns the present on the streams' clock.
func Now() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC_RAW, &now) // cannot fail for a valid clock
	return now.Nano()
}

// Open prepares to read a session. Refresh reads it.
func Open(dir session.Dir, mode Mode) (*Trace, error) {
	if !dir.IsSession() {
		return nil, fmt.Errorf("%s has no %s", dir, session.ManifestFile)
	}
	t := &Trace{Dir: dir, mode: mode, long: map[CallID]int64{}, polls: map[CallID]PollRun{}}
	t.loader.init()
	if err := t.readManifest(); err != nil {
		return nil, err
	}
	t.origin = t.Manifest.StartClock
	return t, nil
}

// Load opens a session and reads all that it holds now.
func Load(ctx context.Context, dir session.Dir, mode Mode, progress func(fraction float64)) (*Trace, error) {
	t, err := Open(dir, mode)
	if err != nil {
		return nil, err
	}
	if err := t.Refresh(ctx, progress); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// A session without a readable manifest still has its calls.
func (t *Trace) readManifest() error {
	manifest, err := t.Dir.ReadManifest()
	if errors.As(err, new(session.VersionError)) {
		return err
	}
	if t.loader.manifestErr = err; err == nil {
		t.Manifest, t.Totals.Ranks = manifest, manifest.Ranks
	}
	return nil
}

// Close releases the files. Arguments can no longer be read after it.
func (t *Trace) Close() {
	for _, p := range t.Processes {
		_ = p.file.Close()
	}
}

// Relative converts a time of the streams' clock.
func (t *Trace) Relative(clock int64) int64 { return max(0, clock-t.origin) }

// OpenCalls returns the calls that have begun and not returned, outermost first.
func (th *Thread) OpenCalls() []CallID {
	var open []CallID
	for _, f := range th.reader.frames {
		if f.listed {
			open = append(open, f.id)
		}
	}
	return open
}

// Gaps returns the stretches in which recording was off. An open one ends with the trace.
func (t *Trace) Gaps() []Span {
	var gaps []Span
	for _, gap := range t.Manifest.Gaps {
		span := Span{t.Relative(gap.StartClock), t.Relative(gap.EndClock)}
		if gap.EndClock == 0 {
			span.End = max(span.Start, t.End, t.Relative(t.Manifest.EndClock))
		}
		gaps = append(gaps, span)
	}
	return gaps
}

// RecordedThroughout reports whether every call of the function within the span is in the trace.
func (t *Trace) RecordedThroughout(function string, span Span) bool {
	return !slices.Contains(t.Manifest.LeftOut, function) && !slices.ContainsFunc(t.Gaps(), span.Overlaps)
}
