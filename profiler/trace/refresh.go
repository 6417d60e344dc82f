package trace

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"sort"

	"clscope/opencl/stream"
	"clscope/session"
)

// batchRecords are read under one hold of the write lock, which is about a millisecond.
const batchRecords = 1 << 16

// loader is the state that Refresh keeps between calls.
type loader struct {
	manifestErr error
	files       map[string]*Process
	unreadable  map[string]error
	threads     []*Thread
	threadOf    map[*stream.Thread]*Thread
	placeOf     map[*stream.Chunk]int64
	nextPlace   int64
	bytes       int64 // committed in all chunks, for progress
	bytesRead   int64
	malformed   int
	briefs      [briefBatch]stream.Brief
	nameIDs     map[string]uint32
	kernelNames map[kernelName]bool
	staleQueues []*Queue
	nextCall    CallID
	nextCommand CommandID
	// What observers are shown.
	returned Return
	enqueued Command
	ended    Ended
	maker    maker // for the objects that the record at hand creates
}

func (l *loader) init() {
	l.files, l.unreadable = map[string]*Process{}, map[string]error{}
	l.threadOf, l.placeOf = map[*stream.Thread]*Thread{}, map[*stream.Chunk]int64{}
	l.nameIDs, l.kernelNames = map[string]uint32{}, map[kernelName]bool{}
}

// placedChunk gives a chunk its place in one address space over all streams.
type placedChunk struct {
	*stream.Chunk
	place  int64
	thread *Thread
}

func (t *Trace) chunkAt(place int64) placedChunk {
	return t.chunks[sort.Search(len(t.chunks), func(i int) bool { return t.chunks[i].place > place })-1]
}

// Refresh reads what has been written since the last call. Progress may be nil. After an error from the
// context, another call goes on from where this one stopped.
func (t *Trace) Refresh(ctx context.Context, progress func(fraction float64)) error {
	if t.Complete {
		return nil
	}
	// Every record older than the cut-off has all that it depends on in the files, whichever thread wrote that.
	cutOff, final := t.present(), !t.Dir.IsLive()
	if final {
		cutOff = math.MaxInt64
	}
	t.Lock()
	ready, err := t.discover(final, cutOff)
	t.Unlock()
	for err == nil && len(ready) > 0 {
		t.Lock()
		err = t.readBatch(&ready, cutOff)
		t.Unlock()
		if err = errors.Join(err, ctx.Err()); progress != nil {
			progress(min(1, float64(t.loader.bytesRead)/float64(t.loader.bytes)))
		}
	}
	t.Lock()
	defer t.Unlock()
	if t.Complete = final && err == nil; t.Complete {
		t.finish()
	} else if err == nil {
		t.extendOpenEvents(cutOff)
	}
	t.placeCommands()
	return err
}

// discover finds new streams and chunks, and returns the threads that have a record to read.
func (t *Trace) discover(final bool, cutOff int64) (threadHeap, error) {
	if err := errors.Join(t.readManifest(), t.openStreams()); err != nil {
		return nil, err
	}
	for _, p := range t.Processes {
		for _, chunk := range p.file.Refresh(final) {
			t.addChunk(p, chunk)
		}
	}
	if t.loader.nextPlace > maxPlace {
		return nil, fmt.Errorf("%s has more than the limit of 1 TiB of streams", t.Dir)
	}
	t.loader.bytes = 1
	for _, chunk := range t.chunks {
		t.loader.bytes += int64(chunk.Committed) - stream.ChunkHeaderSize
	}
	var ready threadHeap
	for _, th := range t.loader.threads {
		if r := &th.reader; r.advance() && r.cursor.Time < cutOff {
			ready = append(ready, th)
		}
	}
	heap.Init(&ready)
	return ready, nil
}

func (t *Trace) openStreams() error {
	known := len(t.Processes)
	for _, part := range t.parts() {
		// Without its manifest, a rank's times cannot be placed.
		if part.Err == nil {
			if err := t.openStreamsOf(part); err != nil {
				return err
			}
		}
	}
	added := t.Processes[known:]
	sort.SliceStable(added, func(i, j int) bool { return added[i].file.Started < added[j].file.Started })
	for i, p := range added {
		started := p.file.Started + p.file.Shift
		if t.origin <= 0 {
			t.origin = started
		}
		p.started, p.parent = t.Relative(started), forkedFrom(p, t.Processes[:known+i])
	}
	sort.SliceStable(t.Processes, func(i, j int) bool { return t.Processes[i].Rank < t.Processes[j].Rank })
	return nil
}

func (t *Trace) openStreamsOf(part *session.Rank) error {
	names, err := part.Dir.Streams()
	if err != nil {
		return err
	}
	for _, name := range names {
		path := part.Dir.Path(session.StreamsDir, name)
		if t.loader.files[path] != nil {
			continue
		}
		file, err := stream.Open(part.Dir, name)
		if errors.As(err, new(session.VersionError)) {
			return err
		} else if err != nil {
			t.loader.unreadable[path] = err
			continue
		}
		delete(t.loader.unreadable, path)
		file.Shift = part.Shift()
		p := &Process{
			Name: filepath.Base(file.Arguments()[0]), Rank: part.Number, file: file, handles: map[uint64][]Object{},
			devices: map[uint64]*Device{}, pending: map[uint64]pendingCommand{}, mappings: map[uint64]uint64{}, allocations: map[uint64]Allocation{},
			sites: map[string]SiteID{}, creators: map[uint64]SiteID{},
		}
		t.loader.files[path], t.Processes = p, append(t.Processes, p)
	}
	return nil
}

func forkedFrom(child *Process, earlier []*Process) *Process {
	if child.file.ForkedFrom != 0 {
		for _, p := range slices.Backward(earlier) {
			if p.file.PID == child.file.ForkedFrom && p.file.Host == child.file.Host && p.Rank == child.Rank {
				return p
			}
		}
	}
	return nil
}

func (t *Trace) addChunk(p *Process, chunk *stream.Chunk) {
	l := &t.loader
	th := l.threadOf[chunk.Owner]
	if th == nil {
		th = &Thread{Process: p, TID: chunk.TID}
		th.reader = threadReader{cursor: stream.NewCursor(chunk.Owner, t.origin+maxTime/2), number: uint32(len(l.threads))}
		l.threadOf[chunk.Owner], l.threads, p.Threads = th, append(l.threads, th), append(p.Threads, th)
	}
	th.Name = chunk.ThreadName()
	l.placeOf[chunk] = l.nextPlace
	t.chunks = append(t.chunks, placedChunk{chunk, l.nextPlace, th})
	l.nextPlace += int64(chunk.Size)
}

// readBatch reads records in the order of their times.
func (t *Trace) readBatch(ready *threadHeap, cutOff int64) error {
	if max(t.calls.length, t.ranges.length) > maxEvents-2*batchRecords {
		return fmt.Errorf("%s has more than the limit of 4 billion calls", t.Dir)
	}
	for budget := batchRecords; budget > 0 && len(*ready) > 0; {
		th, until := (*ready)[0], min(cutOff-1, ready.secondTime())
		r := &th.reader
		before, briefsUntil := r.cursor.Passed(), until
		if t.mode == TotalsOnly {
			briefsUntil = cutOff - 1 // sums need no order
		}
		for first := true; budget > 0 && r.holding && (first || r.cursor.Time <= until || r.holdsPlainReturn()); first = false {
			t.apply(th)
			for taken := briefBatch; taken == briefBatch && budget > 0; budget -= taken {
				taken = t.readBriefs(th, briefsUntil)
			}
			r.holding = r.cursor.Next()
			budget--
		}
		t.loader.bytesRead += r.cursor.Passed() - before
		t.End = max(t.End, r.now)
		if r.holding && r.cursor.Time < cutOff {
			heap.Fix(ready, 0)
		} else {
			heap.Pop(ready)
		}
	}
	return nil
}

// finish settles what a run's end left open.
func (t *Trace) finish() {
	for _, th := range t.loader.threads {
		t.finishPolls(th)
	}
	for _, p := range t.Processes {
		t.finishCommands(p)
	}
	t.extendOpenEvents(t.Manifest.EndClock)
	if imported := t.Manifest.Imported; imported != nil && imported.NoCalls {
		clear(t.Totals.API[:])
	}
	if t.observer.Finished != nil {
		t.observer.Finished()
	}
}

// extendOpenEvents lets the trace last until then if a call or range is open, so that a hang shows its length.
func (t *Trace) extendOpenEvents(clock int64) {
	if slices.ContainsFunc(t.loader.threads, func(th *Thread) bool { return len(th.reader.frames)+len(th.OpenRanges) > 0 }) {
		t.End = max(t.End, min(t.Relative(clock), maxTime))
	}
}

// threadHeap has the thread with the oldest unread record on top.
type threadHeap []*Thread

func (h *threadHeap) time(i int) int64   { return (*h)[i].reader.cursor.Time }
func (h *threadHeap) Len() int           { return len(*h) }
func (h *threadHeap) Less(i, j int) bool { return h.time(i) < h.time(j) }
func (h *threadHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *threadHeap) Push(any)           { panic("threads are only taken from the heap") }

func (h *threadHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

func (h *threadHeap) secondTime() int64 {
	second := int64(math.MaxInt64)
	for i := 1; i < min(3, len(*h)); i++ {
		second = min(second, h.time(i))
	}
	return second
}
