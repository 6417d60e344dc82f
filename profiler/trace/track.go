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
	length uint32
	leaves column[leaf]
	listed column[uint32]
	levels []column[node]
	// The last leaf stays out of the tree until another begins, so its last event can still grow.
	last     leaf
	lastNode node
}

// leaf says which events a leaf has. Most have consecutive ones, and need no list.
type leaf struct {
	first  uint32 // its first event, or where its list starts
	listed bool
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
func (tr *Track) Len() int { return int(tr.length) }

// At returns the event at a position.
func (tr *Track) At(position int) Event { return Event{tr.kind, tr.index(uint32(position))} }

func (tr *Track) index(position uint32) uint32 {
	l := tr.last
	if position/leafEvents < tr.leaves.length {
		l = *tr.leaves.at(position / leafEvents)
	}
	if l.listed {
		return *tr.listed.at(l.first + position%leafEvents)
	}
	return l.first + position%leafEvents
}

func (tr *Track) add(index uint32, start, end int64) {
	tr.addRun(index, 1, node{Span{start, end}, end - start, end - start, 0})
}

// roomInLeaf returns the most events that the next run may have.
func (tr *Track) roomInLeaf() int { return int(leafEvents - tr.length%leafEvents) }

// addRun adds consecutive events. The position in their summary counts from the first of them.
func (tr *Track) addRun(first, count uint32, summary node) {
	if within := tr.length % leafEvents; within == 0 {
		tr.beginLeaf(first, summary.Start)
	} else if tr.last.listed || first != tr.last.first+within {
		tr.list(first, count)
	}
	tr.lastNode.include(summary.Start, summary.End, summary.busy, summary.longest, tr.length+summary.position)
	tr.length += count
}

// lengthen moves the end of the last event.
func (tr *Track) lengthen(start, oldEnd, end int64) {
	tr.lastNode.include(start, end, end-oldEnd, end-start, tr.length-1)
}

func (tr *Track) list(index, count uint32) {
	if !tr.last.listed {
		first := tr.last.first
		tr.last = leaf{tr.listed.length, true}
		for i := range tr.length % leafEvents {
			tr.listed.add(first + i)
		}
	}
	for i := range count {
		tr.listed.add(index + i)
	}
}

func (tr *Track) beginLeaf(index uint32, start int64) {
	if tr.length > 0 {
		tr.leaves.add(tr.last)
		tr.addNode(0, tr.lastNode)
	}
	tr.last, tr.lastNode = leaf{first: index}, node{Span: Span{start, start}, position: tr.length}
}

func (tr *Track) addNode(depth int, n node) {
	if depth == len(tr.levels) {
		tr.levels = append(tr.levels, column[node]{})
	}
	level := &tr.levels[depth]
	if level.add(n); level.length%fanOut == 0 {
		parent := *level.at(level.length - fanOut)
		for i := level.length - fanOut + 1; i < level.length; i++ {
			child := level.at(i)
			parent.include(child.Start, child.End, child.busy, child.longest, child.position)
		}
		tr.addNode(depth+1, parent)
	}
}

func (tr *Track) spanAt(position uint32) Span {
	switch index := tr.index(position); tr.kind {
	case CallEvent:
		return tr.trace.callSpan(CallID(index))
	case CommandEvent:
		return tr.trace.commands.at(index).Span
	default:
		return tr.trace.ranges.at(index).Span
	}
}

func (n *node) include(start, end, busy, longest int64, position uint32) {
	n.Start, n.End, n.busy = min(n.Start, start), max(n.End, end), n.busy+busy
	if longest > n.longest {
		n.longest, n.position = longest, position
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
	s.events(first, tr.length)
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
		switch n := s.track.spanAt(i); {
		case !n.Overlaps(s.window):
		case count > 0 && max(n.End, joined.End)-min(n.Start, joined.Start) <= s.resolution:
			joined.include(n.Start, n.End, n.Duration(), n.Duration(), i)
			count++
		default:
			flush()
			joined, count = node{n, n.Duration(), n.Duration(), i}, 1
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
