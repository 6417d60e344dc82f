// Package advice tells users what to fix, and where the time of a run went. It watches a trace being read, so it
// needs no index and no second pass. docs/advice.md has each rule with its thresholds.
package advice

import (
	"cmp"
	"slices"
	"time"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// The names of the rules, which scripts rely on.
const (
	Leak           = "leak"
	FailedCall     = "failed-call"
	Deprecated     = "deprecated"
	BlockingWrite  = "blocking-write"
	NeedlessSync   = "needless-sync"
	WorkSize       = "work-size"
	DeviceIdle     = "device-idle"
	RepeatedBuild  = "repeated-build"
	TinyTransfers  = "tiny-transfers"
	TinyDispatches = "tiny-dispatches"
	BufferChurn    = "buffer-churn"
	Overlap        = "overlap"
)

const (
	microsecond = int64(time.Microsecond)
	millisecond = int64(time.Millisecond)
	// examples is how many of its calls an item names.
	examples = 3
)

// Item is one piece of advice.
type Item struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	// Time and Bytes are what is at stake.
	Time  int64  `json:"time_ns"`
	Bytes uint64 `json:"bytes"`
	// Count is the number of its calls, and Calls are the first few.
	Count int64  `json:"count"`
	Calls []Call `json:"calls"`
	// All has every call in ascending order, for an indexed trace.
	All []trace.CallID `json:"-"`
}

// Call says where a call is.
type Call struct {
	Function string `json:"function"`
	PID      uint32 `json:"pid"`
	Thread   uint32 `json:"thread"`
	// Time is when it returned.
	Time int64 `json:"time_ns"`
	// Caller is known where call sites were recorded.
	Caller trace.Caller `json:"caller,omitzero"`

	from trace.SiteID
}

// Stake returns what is at stake as text, which may be empty.
func (i Item) Stake() string {
	switch {
	case i.Bytes > uint64(i.Time):
		return units.Bytes(i.Bytes)
	case i.Time > 0:
		return units.Duration(i.Time)
	}
	return ""
}

// evidence gathers the calls for which a rule holds.
type evidence struct {
	count, time int64
	bytes       uint64
	calls       []Call
	all         []trace.CallID
}

// site is a call, as far as advice keeps it.
type site struct {
	function *api.Function
	thread   *trace.Thread
	id       trace.CallID
	from     trace.SiteID
	time     int64
}

func siteOf(r *trace.Return) site { return site{r.Function, r.Thread, r.ID, r.Site, r.End} }

func (a *Adviser) note(e *evidence, at site, time int64) {
	if e.count, e.time = e.count+1, e.time+time; len(e.calls) < examples {
		e.calls = append(e.calls, Call{at.function.Name, at.thread.Process.Header().PID, at.thread.TID, at.time, trace.Caller{}, at.from})
	}
	if a.trace.IsIndexed() {
		e.all = append(e.all, at.id)
	}
}

func (e *evidence) item(rule, message, remedy string) Item {
	return Item{rule, message, remedy, e.time, e.bytes, e.count, slices.Clone(e.calls), slices.Compact(slices.Sorted(slices.Values(e.all)))}
}

// entry returns a map's value for a key, adding an empty one if need be.
func entry[K comparable, V any](m *map[K]*V, key K) *V {
	value := (*m)[key]
	if value == nil {
		if value = new(V); *m == nil {
			*m = map[K]*V{}
		}
		(*m)[key] = value
	}
	return value
}

// Adviser follows one trace. Its methods need the trace's read lock.
type Adviser struct {
	// Silenced names the rules that Items leaves out.
	Silenced []string

	trace *trace.Trace
	usage
	objects
	waits
	commands
	sweep
}

// Watch makes an adviser the observer of a trace that has yet to be read.
func Watch(t *trace.Trace) *Adviser {
	a := &Adviser{trace: t}
	a.byLastEvent, a.enqueues = map[eventKey]*queueState{}, map[trace.CommandID]enqueue{}
	t.Observe(trace.Observer{
		Returned: a.returned, Briefs: a.briefs, Polled: a.polled, Ended: a.ended,
		RangeBegun: a.rangeBegun, RangeEnded: a.rangeEnded, Finished: a.finish,
	})
	return a
}

func (a *Adviser) returned(r *trace.Return) {
	a.logCall(r)
	a.checkUsage(r)
	switch {
	case r.Status != 0:
	case r.Command != nil:
		a.enqueued(r)
	default:
		a.followWaits(r)
		a.followObjects(r)
	}
}

// Items returns the advice, ranked by what is at stake, where a byte weighs as much as a nanosecond.
func (a *Adviser) Items() []Item {
	items, callerAt := a.workSizeItems(), a.trace.Callers()
	if imported := a.trace.Manifest.Imported; imported == nil || !imported.NoCalls {
		items = slices.Concat(items, a.usageItems(), a.leakItems(callerAt), a.objectItems(), a.waitItems(), a.commandItems(), a.timeItems())
	}
	items = slices.DeleteFunc(items, func(i Item) bool { return slices.Contains(a.Silenced, i.Rule) })
	for _, item := range items {
		for i := range item.Calls {
			item.Calls[i].Caller = callerAt(item.Calls[i].from)
		}
	}
	weight := func(i Item) uint64 { return max(i.Bytes, uint64(i.Time)) }
	slices.SortFunc(items, func(x, y Item) int {
		return cmp.Or(cmp.Compare(weight(y), weight(x)), cmp.Compare(y.Count, x.Count), cmp.Compare(x.Message, y.Message))
	})
	return items
}

// matters reports whether a time is at least a twentieth of that for which the devices worked.
func (a *Adviser) matters(time int64) bool { return 20*time >= a.busy() }

// sawAll reports whether no call of these functions can be missing from the trace.
func (a *Adviser) sawAll(wanted func(function string) bool) bool {
	m := a.trace.Manifest
	return len(m.Gaps) == 0 && !slices.ContainsFunc(m.LeftOut, wanted) && !a.trace.IsDamaged()
}
