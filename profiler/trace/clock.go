package trace

import (
	"math"
	"sort"
)

// A device's clock has its own zero and runs at its own rate, and OpenCL 1.2 has no call that relates it to the
// host's. But a command is queued after its enqueue call begins, so each gives a lower bound on the offset
// between the clocks, and the quickest calls give bounds within a microsecond of it. The offset is the line
// that rests on those bounds: the edge of their convex hull at the middle of the stretch that they cover.
// This needs no second pass, so it works on a live run and never redraws the past.

const (
	// Clocks differ by far less than one part in driftLimit; more means that one has jumped.
	driftLimit = 500
	// slack allows for coarse device timers.
	slack = 1_000_000
	// Drift is estimated once there are driftSamples bounds over at least driftBaseline,
	// and from those of the last driftHorizon.
	driftSamples  = 8
	driftBaseline = 50_000_000
	driftHorizon  = 20_000_000_000
)

// plausible reports whether a command that the host saw live for `life` can have had these times.
func plausible(stamps [4]uint64, life int64) bool {
	queued, start, end := stamps[0], stamps[2], stamps[3]
	limit := uint64(life + life/driftLimit + slack)
	return queued != 0 && start != 0 && end >= start && end-start <= limit && start+slack-queued <= limit+slack
}

// bound says that at a device time, the host's was at least that plus offset.
type bound struct{ time, offset float64 }

type deviceClock struct {
	// Times count from the first command since the clock last jumped.
	deviceZero uint64
	hostZero   int64
	hull       []bound // upper hull, by time
	samples    int
	// The fitted line.
	through bound
	drift   float64
}

func (c *deviceClock) at(stamp uint64) int64 {
	time := int64(stamp - c.deviceZero)
	return c.hostZero + time + int64(c.through.offset+(float64(time)-c.through.time)*c.drift)
}

// toHost converts plausible stamps of a command that was enqueued by `call` and seen to have ended at `seen`.
// The duration stays the device's own, as the program would measure it.
func (c *deviceClock) toHost(stamps [4]uint64, call Span, seen int64) (host [4]int64) {
	first, start, end := min(stamps[0], stamps[2]), stamps[2], stamps[3]
	tolerance := slack + max(0, int64(end-c.deviceZero)-int64(c.through.time))/driftLimit
	if c.samples == 0 || c.at(end)-seen > tolerance || call.Start-c.at(first) > tolerance {
		*c = deviceClock{deviceZero: first, hostZero: call.Start, hull: c.hull[:0]}
	}
	time := int64(first - c.deviceZero)
	c.add(bound{float64(time), float64(call.Start - c.hostZero - time)})
	// Whatever the fit says, a command lies between its enqueue and the moment that it was seen to have ended.
	duration := int64(end - start)
	host[2] = max(min(c.at(start), seen-duration), call.Start)
	host[3] = host[2] + duration
	host[0] = min(max(c.at(stamps[0]), call.Start), host[2])
	host[1] = min(max(c.at(stamps[1]), host[0]), host[2])
	return host
}

func slope(a, b bound) float64 { return (b.offset - a.offset) / (b.time - a.time) }

func (c *deviceClock) add(next bound) {
	hull := c.hull
	if len(hull) > 0 && next.time <= hull[len(hull)-1].time {
		return // another queue's later command came first
	}
	for n := len(hull); n >= 2 && slope(hull[n-2], hull[n-1]) <= slope(hull[n-1], next); n-- {
		hull = hull[:n-1]
	}
	hull = append(hull, next)
	for len(hull) > 2 && hull[1].time < next.time-driftHorizon {
		hull = hull[1:]
	}
	c.hull, c.samples = hull, c.samples+1

	if span := min(next.time-hull[0].time, driftHorizon); c.samples >= driftSamples && span >= driftBaseline {
		i := sort.Search(len(hull), func(i int) bool { return hull[i].time >= next.time-span/2 })
		if drift := slope(hull[i-1], hull[i]); math.Abs(drift)*driftLimit <= 1 {
			c.through, c.drift = hull[i], drift
			return
		}
	}
	c.through, c.drift = next, 0
	for i := len(hull) - 2; i >= 0 && hull[i].time >= next.time-driftBaseline && hull[i].offset > c.through.offset; i-- {
		c.through = hull[i]
	}
}
