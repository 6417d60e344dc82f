package timeline

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"clscope/profiler/describe"
	"clscope/profiler/trace"
)

// Sizes, in Fyne's units.
const (
	labelWidth    = 150
	rulerHeight   = 24
	headingHeight = 21
	laneHeight    = 20
	rowPadding    = 3
)

// row is a heading, or a thread or queue with its lanes.
type row struct {
	label   string
	owner   any // the process, device, thread or queue
	heading bool
	lanes   []lane
	curve   *trace.Curve // in place of lanes
	top     float64
}

// lane is one line of events.
type lane struct {
	track *trace.Track // nil for a depth that has only the open event
	open  trace.Event  // begun and not ended
}

func (r *row) height() float64 {
	if r.heading {
		return headingHeight
	} else if r.curve != nil {
		return curveHeight + 2*rowPadding
	}
	return float64(len(r.lanes))*laneHeight + 2*rowPadding
}

func (r *row) laneTop(i int) float64 { return r.top + rowPadding + float64(i)*laneHeight }

// maxOpenLanes bounds the lanes of a program that begins ranges and never ends them.
const maxOpenLanes = 24

func lanesOf[ID interface{ Event() trace.Event }](tracks []*trace.Track, open []ID) []lane {
	lanes := make([]lane, max(len(tracks), min(len(open), maxOpenLanes)))
	for i := range lanes {
		if i < len(tracks) {
			lanes[i].track = tracks[i]
		}
		if i < len(open) {
			lanes[i].open = open[i].Event()
		}
	}
	return lanes
}

// layout is the rows of a trace, from top to bottom.
type layout struct {
	rows      []row
	height    float64
	collapsed map[any]bool
	filter    string
}

// build follows the trace, which must be locked.
func (l *layout) build(t *trace.Trace) {
	l.rows, l.height = l.rows[:0], 0
	for _, p := range t.Processes {
		var threads []row
		for _, thread := range p.Threads {
			threads = append(threads,
				row{label: "ranges", owner: thread, lanes: lanesOf(thread.Ranges, thread.OpenRanges)},
				row{label: describe.ThreadName(thread), owner: thread, lanes: lanesOf(thread.Calls, thread.OpenCalls())})
			if len(p.Threads) > 1 {
				threads[len(threads)-2].label = fmt.Sprintf("ranges of %d", thread.TID)
			}
		}
		l.addGroup("Host: "+describe.ProcessName(p), p, threads)
		memory := row{label: "device memory", owner: &p.Memory, curve: &p.Memory}
		for _, device := range p.Devices {
			var queues []row
			for _, queue := range device.Queues {
				name := fmt.Sprintf("queue %d", queue.Number)
				queues = append(queues,
					row{label: name, owner: queue, lanes: lanesOf[trace.CommandID](queue.Lanes, nil)},
					row{label: name + ", no times", owner: queue, lanes: lanesOf[trace.CommandID](queue.Untimed, nil)})
			}
			if len(p.Devices) == 1 {
				queues = append(queues, memory)
			}
			l.addGroup(strings.TrimSuffix(fmt.Sprintf("Device: %s (%s)", device.Name, device.Platform), " ()")+describe.OfRank(p), device, queues)
		}
		if len(p.Devices) != 1 {
			l.addGroup("All devices of "+describe.ProcessName(p), &p.Memory, []row{memory})
		}
	}
}

func (l *layout) addGroup(label string, owner any, rows []row) {
	matches := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(l.filter)) }
	rows = slices.DeleteFunc(rows, func(r row) bool {
		return (len(r.lanes) == 0 && (r.curve == nil || r.curve.Peak == 0)) || (!matches(r.label) && !matches(label))
	})
	if len(rows) == 0 {
		return
	} else if l.collapsed[owner] {
		rows = nil
	}
	for _, r := range append([]row{{label: label, owner: owner, heading: true}}, rows...) {
		r.top = l.height
		l.rows, l.height = append(l.rows, r), l.height+r.height()
	}
}

// rowAt returns the index of the first row that reaches below y.
func (l *layout) rowAt(y float64) int {
	return sort.Search(len(l.rows), func(i int) bool { return l.rows[i].top+l.rows[i].height() > y })
}

// place is where an event lies among the rows.
type place struct {
	top, height float64
	track       *trace.Track // nil for an open event, or one under a collapsed heading
	position    int
}

// locate finds an event's lane, or the heading that hides it.
func (l *layout) locate(t *trace.Trace, e trace.Event) (place, bool) {
	owner, group := ownersOf(t, e)
	for i := range l.rows {
		r := &l.rows[i]
		if r.heading && r.owner == group && l.collapsed[group] {
			return place{top: r.top, height: headingHeight}, true
		} else if r.owner != owner {
			continue
		}
		for depth, lane := range r.lanes {
			found := place{top: r.laneTop(depth), height: laneHeight}
			if lane.open == e {
				return found, true
			} else if lane.track == nil {
				continue
			}
			if found.track, found.position = lane.track, lane.track.Find(e); found.position >= 0 {
				return found, true
			}
		}
	}
	return place{}, false
}

func ownersOf(t *trace.Trace, e trace.Event) (owner, group any) {
	switch e.Kind {
	case trace.CallEvent:
		thread := t.ThreadOf(trace.CallID(e.Index))
		return thread, thread.Process
	case trace.CommandEvent:
		queue := t.QueueOf(t.Command(trace.CommandID(e.Index)))
		return queue, queue.Device
	case trace.RangeEvent:
		_, _, thread := t.Range(trace.RangeID(e.Index))
		return thread, thread.Process
	}
	return nil, nil
}
