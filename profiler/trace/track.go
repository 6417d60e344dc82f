package trace

// A track is summarised by a tree. Drawing descends only into nodes wider than a pixel, so its cost follows
// the pixels. Leaves are wide to keep the tree near a byte an event.
const (
	leafEvents = 32
	fanOut     = 8
)

// Track is one line of a timeline: events of one kind, in order.
type Track struct {
	trace  *Trace
	kind   EventKind
	events column[uint32]
	levels []column[node]
	end    int64 // of the latest event, for choosing a lane
	stale  bool  // has events that the tree may lack
}

type node struct {
	Span
	busy, longest int64
	position      uint32 // of the longest event
}

// Piece is one event of a track, or several that lie close together.
type Piece struct {
	Span
	Count int
	// Busy is the sum of their durations. Longest is the duration of the one at Position.
	Busy, Longest int64
	Position      int
}

// Len returns the number of events.
func (tr *Track) Len() int { return int(tr.events.length) }

// At returns the event at a position.
func (tr *Track) At(position int) Event { return Event{tr.kind, *tr.events.at(uint32(position))} }

func (tr *Track) add(index uint32) {
	if tr.events.add(index)%leafEvents == 0 && !tr.stale {
		tr.stale = true
		tr.trace.loader.staleTracks = append(tr.trace.loader.staleTracks, tr)
	}
}

func (tr *Track) single(position uint32) node {
	var span Span
	switch index := *tr.events.at(position); tr.kind {
	case CallEvent:
		span = tr.trace.callSpan(CallID(index))
	case CommandEvent:
		span = tr.trace.commands.at(index).Span
	case RangeEvent:
		span = tr.trace.ranges.at(index).Span
	}
	return node{span, span.Duration(), span.Duration(), position}
}

func (n *node) merge(other node) {
	n.Start, n.End, n.busy = min(n.Start, other.Start), max(n.End, other.End), n.busy+other.busy
	if other.longest > n.longest {
		n.longest, n.position = other.longest, other.position
	}
}

// summarise extends the tree. It leaves out the last event, which may be a run of polls that still grows.
func (tr *Track) summarise() {
	tr.stale = false
	children, width, child := tr.events.length-1, uint32(leafEvents), tr.single
	for depth := 0; children >= width; depth++ {
		if depth == len(tr.levels) {
			tr.levels = append(tr.levels, column[node]{})
		}
		level := &tr.levels[depth]
		for first := level.length * width; first+width <= children; first += width {
			n := child(first)
			for i := first + 1; i < first+width; i++ {
				n.merge(child(i))
			}
			level.add(n)
		}
		children, width = level.length, fanOut
		child = func(i uint32) node { return *tr.levels[depth].at(i) }
	}
}

// Scan visits the events that touch the window, in order. Neighbours that together span no more than
// resolution may come as one piece.
func (tr *Track) Scan(window Span, resolution int64, visit func(Piece)) {
	s := scan{tr, window, resolution, visit}
	// Each level holds whole nodes only, and the one below goes on where it stops.
	first := uint32(0)
	for depth := len(tr.levels) - 1; depth >= 0; depth-- {
		s.nodes(depth, first, tr.levels[depth].length)
		first = tr.levels[depth].length * childrenAt(depth)
	}
	s.events(first, tr.events.length)
}

func childrenAt(depth int) uint32 {
	if depth == 0 {
		return leafEvents
	}
	return fanOut
}

type scan struct {
	track      *Track
	window     Span
	resolution int64
	visit      func(Piece)
}

func (s *scan) nodes(depth int, first, limit uint32) {
	count := leafEvents
	for range depth {
		count *= fanOut
	}
	for i := first; i < limit; i++ {
		switch n := s.track.levels[depth].at(i); {
		case !n.Overlaps(s.window):
		case n.Duration() <= s.resolution:
			s.visit(Piece{n.Span, count, n.busy, n.longest, int(n.position)})
		case depth == 0:
			s.events(i*leafEvents, (i+1)*leafEvents)
		default:
			s.nodes(depth-1, i*fanOut, (i+1)*fanOut)
		}
	}
}

// events joins neighbours too, so that no zoom level hands out more than a few pieces for each pixel.
func (s *scan) events(first, limit uint32) {
	var joined node
	count := 0
	flush := func() {
		if count > 0 {
			s.visit(Piece{joined.Span, count, joined.busy, joined.longest, int(joined.position)})
		}
	}
	for i := first; i < limit; i++ {
		switch n := s.track.single(i); {
		case !n.Overlaps(s.window):
		case count > 0 && max(n.End, joined.End)-min(n.Start, joined.Start) <= s.resolution:
			joined.merge(n)
			count++
		default:
			flush()
			joined, count = n, 1
		}
	}
	flush()
}

// Find returns an event's position, or -1.
func (tr *Track) Find(e Event) int {
	found := -1
	if e.Kind == tr.kind {
		start := tr.trace.SpanOf(e).Start
		tr.Scan(Span{start, start}, -1, func(p Piece) {
			if tr.At(p.Position) == e {
				found = p.Position
			}
		})
	}
	return found
}

// maxDepth bounds the tracks of one thread or queue. What lies deeper shares the last one.
const maxDepth = 24

func (t *Trace) trackAt(tracks *[]*Track, depth int, kind EventKind) *Track {
	depth = min(depth, maxDepth-1)
	for len(*tracks) <= depth {
		*tracks = append(*tracks, &Track{trace: t, kind: kind})
	}
	return (*tracks)[depth]
}
