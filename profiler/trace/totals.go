package trace

import (
	"math"
	"slices"
	"sort"

	"clscope/opencl/api"
	"clscope/session"
)

// LongestKept is how many of the longest kernels, and of the longest transfers, are kept.
const LongestKept = 100

// Totals are the sums over a whole trace.
type Totals struct {
	API      [api.FunctionLimit]FunctionTotal
	Groups   []*Group
	Contexts []*Context
	// Commands counts the commands in each state.
	Commands                         [Aborted + 1]int64
	LongestKernels, LongestTransfers []LongCommand
	// NoPlatform is set if the loader told the program that there is no platform.
	NoPlatform bool
	// PeakMemory is the most bytes that buffers, images and shared allocations held at once.
	PeakMemory int64
	// Ranks are those of a parallel job.
	Ranks []*session.Rank

	held   int64
	groups map[groupKey]*Group
	last   *Group
	names  map[string]string
}

// Durations sums up the lengths of some events.
type Durations struct {
	Timed int64 // how many have a length
	// Min passes over lengths of 0, which only say that the clock is too coarse.
	Total, Min, Max int64
	Longest         Event // only in an indexed trace
	squares         float64
}

func (d *Durations) add(duration int64, e Event) {
	if d.Timed == 0 || duration > d.Max {
		d.Max, d.Longest = duration, e
	}
	if uint64(duration-1) < uint64(d.Min-1) {
		d.Min = duration
	}
	d.Timed++
	d.Total += duration
	d.squares += float64(duration) * float64(duration)
}

// addAlike adds polls of which only the mean length is known.
func (d *Durations) addAlike(run PollRun) {
	mean := run.Total / run.Count
	d.Timed, d.Total, d.squares = d.Timed+run.Count, d.Total+run.Total, d.squares+float64(mean)*float64(run.Total)
	d.Min, d.Max = min(d.Min, mean), max(d.Max, mean)
}

// Deviation returns the standard deviation of the lengths, taken as a sample. It is 0 for fewer than two.
func (d Durations) Deviation() float64 {
	if d.Timed < 2 {
		return 0
	}
	return math.Sqrt(max(0, d.squares-float64(d.Total)*float64(d.Total)/float64(d.Timed)) / float64(d.Timed-1))
}

// FunctionTotal sums up the calls of one function. Calls in flight are counted but not timed.
type FunctionTotal struct {
	Durations
	Calls, Errors int64
}

// Work sums up some commands.
type Work struct {
	Durations
	Calls             int64 // successful enqueues, timed or not
	Bytes, TimedBytes uint64
}

// Group sums up the dispatches of one kernel on devices of one name, or the commands of one other kind.
type Group struct {
	groupKey
	Work
	Index     uint32 // among the groups
	Histogram Histogram
	// Turns has the time of the Nth timed command in element N, and wraps around, so that two runs can be paired.
	// Its length is prime, lest it fall in step with a program's loop.
	Turns [61]int64
	// ByRank has the total time of each rank of a parallel job.
	ByRank map[int]int64
	// Figures sum up what an imported file says of the commands.
	Figures []FigureTotal
}

type groupKey struct {
	Kind         CommandKind
	Name, Device string
}

// LongCommand is an entry in a list of the longest commands.
type LongCommand struct {
	Span
	ID    CommandID
	Group *Group
	Queue *Queue
	Bytes uint64
}

// Calls returns the number of calls.
func (t *Totals) Calls() (calls int64) {
	for i := range t.API {
		calls += t.API[i].Calls
	}
	return calls
}

// intern shares names, for programs that create a kernel object for each dispatch.
func (t *Totals) intern(name []byte) string {
	shared, known := t.names[string(name)]
	if !known {
		if shared = string(name); t.names == nil {
			t.names = map[string]string{}
		}
		t.names[shared] = shared
	}
	return shared
}

func (t *Totals) group(kind CommandKind, name, device string) *Group {
	key := groupKey{kind, name, device}
	if t.last != nil && t.last.groupKey == key {
		return t.last
	}
	if t.last = t.groups[key]; t.last == nil {
		if t.groups == nil {
			t.groups = map[groupKey]*Group{}
		}
		t.last = &Group{groupKey: key, Index: uint32(len(t.Groups))}
		t.groups[key], t.Groups = t.last, append(t.Groups, t.last)
	}
	return t.last
}

func (t *Totals) addTimed(group *Group, queue *Queue, c *Command, id CommandID) {
	group.Turns[group.Timed%int64(len(group.Turns))] += c.Duration()
	for _, work := range workOf(group, queue) {
		work.add(c.Duration(), id.Event())
		work.TimedBytes += c.Bytes
	}
	group.Histogram.add(c.Duration())
	if len(t.Ranks) > 0 {
		group.addOfRank(queue.Context.Process.Rank, c.Duration())
	}
	t.addLong(group, queue, c, id)
}

func (t *Totals) addLong(group *Group, queue *Queue, c *Command, id CommandID) {
	list := &t.LongestKernels
	if group.Kind.IsTransfer() {
		list = &t.LongestTransfers
	} else if group.Kind != Dispatch {
		return
	}
	if n := len(*list); n < LongestKept || c.Duration() > (*list)[n-1].Duration() {
		at := sort.Search(n, func(i int) bool { return (*list)[i].Duration() < c.Duration() })
		*list = slices.Insert(*list, at, LongCommand{c.Span, id, group, queue, c.Bytes})[:min(n+1, LongestKept)]
	}
}
