package trace

// A device's clock has its own zero and runs at its own rate. OpenCL 1.2 has no call that relates it to the
// host's, but each command bounds the relation: it was queued after its enqueue call began, usually before
// that call returned, and it ended before the agent saw so. The fit is kept as long as it meets these bounds
// and moved as little as possible when it does not, so it works on a live run and never redraws the past.

const (
	// Clocks differ by far less than one part in driftLimit; more means that one has jumped.
	driftLimit = 200
	// slack allows for coarse device timers.
	slack = 1_000_000
	// driftBaseline is the shortest stretch over which a drift is estimated.
	driftBaseline = 200_000_000
)

// plausible reports whether a command that the host saw live for `life` can have had these times.
func plausible(stamps [4]uint64, life int64) bool {
	queued, start, end := stamps[0], stamps[2], stamps[3]
	limit := uint64(life + life/driftLimit + slack)
	return queued != 0 && start != 0 && end >= start && end-start <= limit && start+slack-queued <= limit+slack
}

type clockPoint struct {
	device uint64
	host   int64
}

type deviceClock struct {
	fitted    bool
	anchor    clockPoint // where the fit was last moved
	reference clockPoint // an earlier point of the fit, from which the drift is measured
	drift     float64    // host nanoseconds gained for each of the device's
}

func (c *deviceClock) at(stamp uint64) int64 {
	elapsed := int64(stamp - c.anchor.device)
	return c.anchor.host + elapsed + int64(float64(elapsed)*c.drift)
}

// toHost converts plausible stamps of a command that was enqueued by `call` and seen to have ended at `seen`.
// The duration stays the device's own, as the program would measure it.
func (c *deviceClock) toHost(stamps [4]uint64, call Span, seen int64) (host [4]int64) {
	first, start, end := min(stamps[0], stamps[2]), stamps[2], stamps[3]
	c.fit(first, end, call, seen)
	host[2] = max(c.at(start), call.Start)
	host[3] = host[2] + int64(end-start)
	host[0] = min(max(c.at(stamps[0]), call.Start), host[2])
	host[1] = min(max(c.at(stamps[1]), host[0]), host[2])
	return host
}

func (c *deviceClock) fit(queued, end uint64, call Span, seen int64) {
	predicted, elapsed := c.at(queued), max(0, int64(queued-c.anchor.device))
	early, late := call.Start-predicted, c.at(end)-seen
	if jump := slack + elapsed/driftLimit; !c.fitted || early > jump || late > jump {
		point := clockPoint{queued, call.Start}
		*c = deviceClock{fitted: true, anchor: point, reference: point, drift: c.drift}
		return
	}
	// A driver may stamp a command only when it is flushed, so the call's end counts only as far as drift explains.
	back := max(0, late, min(predicted-call.End, elapsed/driftLimit))
	fitted := max(predicted-back, call.Start)
	if fitted == predicted {
		return
	}
	c.anchor = clockPoint{queued, fitted}
	if baseline := int64(queued - c.reference.device); baseline >= driftBaseline {
		drift := float64(fitted-c.reference.host-baseline) / float64(baseline)
		c.drift = min(max(drift, -1.0/driftLimit), 1.0/driftLimit)
	} else if baseline < driftBaseline/100 {
		// The first commands are still finding the offset, which must not count as drift.
		c.reference = c.anchor
	}
}
