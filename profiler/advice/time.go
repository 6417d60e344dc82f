package advice

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"clscope/profiler/trace"
	"clscope/profiler/units"
)

const (
	// Commands end in no order, so they are held back and sorted, in batches of at least this size.
	sweepBatch = 256
	// maxHeld bounds what one command that never ends can hold back.
	maxHeld = 1 << 16

	serialGap     = 100 * microsecond
	serialGaps    = 8
	bulkBytes     = 64 << 10
	overlapRounds = 4
)

// Time says where the wall time went. The four parts add up to it.
type Time struct {
	Wall int64 `json:"wall_ns"`
	// Kernel is the time in which any kernel ran, and Transfer that in which only transfers did.
	Kernel   int64 `json:"kernel_ns"`
	Transfer int64 `json:"transfer_ns"`
	// In the rest no device worked: Build while a program was being built, and else Idle.
	Build int64 `json:"build_ns"`
	Idle  int64 `json:"idle_ns"`
	// Host divides Idle by what the thread did that enqueued the next command, longest first.
	Host []Activity `json:"idle"`
}

// Activity is something that the host did while no device worked.
type Activity struct {
	Name string `json:"activity"`
	Time int64  `json:"time_ns"`
	// Between is the part of it after the first command and before the last.
	Between int64 `json:"between_commands_ns"`
}

// work is a command that has run.
type work struct {
	trace.Span
	call     site
	enqueued int64
	queue    *trace.Queue
	bytes    uint64
	kind     trace.CommandKind
	prelude
}

// sweep goes over the commands of all devices in the order of their starts.
type sweep struct {
	activities
	held      []work
	nextSweep int

	last                  work  // its call is zero before the first
	busyEnd, kernelEnd    int64 // how far the commands so far reach
	kernel, worked, build int64
	idle                  []Activity // by activity
	own, launch           Activity

	gaps, serial evidence
	bulk         evidence
	bulkQueue    *trace.Queue // of the last bulk transfer, until a kernel follows
	rounds       int64
}

func (s *sweep) busy() int64 {
	busy := s.worked
	for i := range s.held {
		busy += s.held[i].Duration()
	}
	return busy
}

func (a *Adviser) addWork(w work) {
	if a.held = append(a.held, w); len(a.held) >= max(sweepBatch, a.nextSweep) {
		a.advance(a.trace.EarliestStart(w.call.time))
		a.nextSweep = 2 * len(a.held)
	}
}

// advance takes the commands that start before a time.
func (a *Adviser) advance(until int64) {
	// They are mostly in order already, and sorting copies them.
	for i := 1; i < len(a.held); i++ {
		if a.held[i].Start < a.held[i-1].Start {
			slices.SortStableFunc(a.held, func(x, y work) int { return cmp.Compare(x.Start, y.Start) })
			break
		}
	}
	taken := 0
	for ; taken < len(a.held) && (a.held[taken].Start <= until || len(a.held)-taken > maxHeld); taken++ {
		a.take(&a.held[taken])
	}
	a.held = slices.Delete(a.held, 0, taken)
}

func (a *Adviser) take(w *work) {
	if w.Start > a.busyEnd {
		a.takeGap(w)
	}
	uncovered := func(end *int64) int64 {
		time := max(0, w.End-max(w.Start, *end))
		*end = max(*end, w.End)
		return time
	}
	alone := uncovered(&a.busyEnd)
	a.worked, a.last = a.worked+alone, *w
	switch {
	case !w.kind.IsTransfer():
		if a.kernel += uncovered(&a.kernelEnd); a.bulkQueue == w.queue && !w.queue.OutOfOrder {
			a.rounds++
		}
		a.bulkQueue = nil
	case (w.kind == trace.Read || w.kind == trace.Write) && w.bytes >= bulkBytes:
		a.bulkQueue = w.queue
		a.note(&a.bulk, w.call, alone)
	}
}

// takeGap takes the stretch before a command in which nothing ran.
func (a *Adviser) takeGap(w *work) {
	between, ready := a.last.call.thread != nil, min(max(w.enqueued, a.busyEnd), w.Start)
	late := a.explain(trace.Span{Start: a.busyEnd, End: ready}, w.call.thread, between)
	building := a.building(trace.Span{Start: ready, End: w.Start})
	a.build += building
	if a.launch.add(w.Start-ready-building, between); !between {
		return
	}
	if w.needlessWait {
		// A driver may compile a kernel at its first launch, which no wait is to blame for.
		a.needless.time += late + min(w.Start-ready, serialGap)
	}
	if late >= serialGap {
		if a.note(&a.gaps, w.call, late); w.afterWait {
			a.note(&a.serial, w.call, late)
		}
	}
}

func (a *Activity) add(time int64, between bool) {
	if a.Time += time; between {
		a.Between += time
	}
}

// explain puts a gap down to what a thread did, and returns the part that was no build.
func (s *sweep) explain(gap trace.Span, th *trace.Thread, between bool) int64 {
	if gap.Duration() <= 0 {
		return 0
	}
	building := s.building(gap)
	s.build += building
	rest := gap.Duration() - building
	s.logOf(th).spent(gap, func(activity int32, time int64) {
		if missing := int(activity) + 1 - len(s.idle); missing > 0 {
			s.idle = append(s.idle, make([]Activity, missing)...)
		}
		time = min(time, rest)
		s.idle[activity].add(time, between)
		rest -= time
	})
	s.own.add(rest, between)
	return gap.Duration() - building
}

func (a *Adviser) finish() {
	a.advance(math.MaxInt64)
	t, th := a.trace, a.last.call.thread
	if th == nil {
		th = a.lastThread
	}
	a.explain(trace.Span{Start: a.busyEnd, End: max(t.End, t.Relative(t.Manifest.EndClock))}, th, false)
}

// Time returns where the time went. It is nil until the run has ended, and where commands lack times or may be missing.
func (a *Adviser) Time() *Time {
	totals, imported := &a.trace.Totals, a.trace.Manifest.Imported
	untimed := totals.Commands[trace.Suspect] + totals.Commands[trace.Unavailable]
	if !a.trace.Complete || totals.Calls() == 0 || untimed > totals.Commands[trace.Timed] || !a.sawAll(hasAny("Enqueue")) || (imported != nil && imported.NoCalls) {
		return nil
	}
	t := &Time{Kernel: a.kernel, Transfer: a.worked - a.kernel, Build: a.build, Host: a.hostActivities()}
	for _, activity := range t.Host {
		t.Idle += activity.Time
	}
	t.Wall = t.Kernel + t.Transfer + t.Build + t.Idle
	return t
}

func (s *sweep) hostActivities() []Activity {
	all := []Activity{{ownCode, s.own.Time, s.own.Between}, {launching, s.launch.Time, s.launch.Between}}
	for activity, spent := range s.idle {
		if spent.Time > 0 {
			all = append(all, Activity{s.name(int32(activity)), spent.Time, spent.Between})
		}
	}
	slices.SortStableFunc(all, func(x, y Activity) int { return cmp.Compare(y.Time, x.Time) })
	return slices.DeleteFunc(all, func(a Activity) bool { return a.Time == 0 })
}

func (a *Adviser) timeItems() (items []Item) {
	t := a.Time()
	if t == nil {
		return nil
	}
	gaps := &a.gaps
	if gaps.time < max(100*millisecond, a.worked) {
		gaps = &a.serial
	}
	if gaps == &a.gaps || (gaps.count >= serialGaps && gaps.time >= max(10*millisecond, a.worked/10)) {
		doing := slices.DeleteFunc(t.Host, func(a Activity) bool { return a.Name == launching })
		most := slices.MaxFunc(doing, func(x, y Activity) int { return cmp.Compare(x.Between, y.Between) })
		items = append(items, gaps.item(DeviceIdle,
			fmt.Sprintf("The device was idle for %s, in %s between commands, and worked for %s. Between commands the host was mostly in %s.",
				units.Duration(gaps.time), units.Plural(gaps.count, "gap", "gaps"), units.Duration(a.worked), most.Name),
			"Enqueue the next commands before the host turns to its own work, and wait only when it needs a result. The calls are those that ended the gaps."))
	}
	if gain := min(a.bulk.time, a.kernel); a.rounds >= overlapRounds && gain >= max(2*millisecond, a.worked/10) {
		item := a.bulk.item(Overlap,
			fmt.Sprintf("Transfers and kernels take turns on one queue, %s: the transfers ran alone for %s, and the kernels for %s. They could overlap.",
				times(a.rounds), units.Duration(a.bulk.time), units.Duration(a.kernel)),
			"Move the next piece of data on a second queue, into a second buffer, while the kernels work on this one, and order them by events.")
		item.Time = gain
		items = append(items, item)
	}
	return items
}
