package trace

import "context"

// Within sums up what lies in a span of an indexed trace. An event that crosses an edge counts with the time that
// it has inside, and with as great a share of its bytes. The groups and contexts are copies, at the same places.
func (t *Trace) Within(ctx context.Context, span Span) *Totals {
	totals := &Totals{Ranks: t.Totals.Ranks}
	for _, g := range t.Totals.Groups {
		totals.Groups = append(totals.Groups, &Group{groupKey: g.groupKey, Index: g.Index})
	}
	for _, c := range t.Totals.Contexts {
		totals.Contexts = append(totals.Contexts, &Context{Number: c.Number, Process: c.Process, Queues: c.Queues, Buffers: c.Buffers, BufferBytes: c.BufferBytes})
	}
	each := func(tracks []*Track, visit func(index uint32, inside Span)) {
		for _, track := range tracks {
			if ctx.Err() == nil {
				track.Scan(span, -1, func(p Piece) {
					visit(track.index(uint32(p.Position)), Span{max(p.Start, span.Start), min(p.End, span.End)})
				})
			}
		}
	}
	for _, p := range t.Processes {
		totals.PeakMemory += p.Memory.Highest(span)
		for _, th := range p.Threads {
			each(th.Calls, func(index uint32, inside Span) { t.addCallPart(totals, CallID(index), inside) })
		}
	}
	for _, queue := range t.objects.queues {
		copied := &Queue{Number: queue.Number, Device: queue.Device, Context: totals.Contexts[queue.Context.Number-1]}
		add := func(index uint32, inside Span) {
			totals.addCommandPart(*t.commands.at(index), CommandID(index), copied, inside)
		}
		each(queue.Lanes, add)
		each(queue.Untimed, add)
	}
	return totals
}

func (t *Trace) addCallPart(totals *Totals, id CallID, inside Span) {
	c := t.calls.at(uint32(id))
	total := &totals.API[c.function()]
	if c.head&flagFailed != 0 {
		total.Errors++
	}
	if imported := t.Manifest.Imported; c.head&flagPolls == 0 || imported != nil && imported.RunsCountOnce {
		total.Calls++
		total.add(inside.Duration(), id.Event())
		return
	}
	share := float64(inside.Duration()+1) / float64(t.callSpan(id).Duration()+1)
	run := PollRun{max(1, int64(share*float64(t.polls[id].Count))), int64(share * float64(t.polls[id].Total))}
	total.Calls += run.Count
	if total.add(run.Total/run.Count, id.Event()); run.Count > 1 {
		total.addAlike(PollRun{run.Count - 1, run.Total - run.Total/run.Count})
	}
}

func (t *Totals) addCommandPart(c Command, id CommandID, queue *Queue, inside Span) {
	if inside != c.Span {
		c.Bytes, c.Span = uint64(float64(c.Bytes)*float64(inside.Duration())/float64(c.Duration())), inside
	}
	group := t.Groups[c.group]
	for _, work := range workOf(group, queue) {
		work.Calls, work.Bytes = work.Calls+1, work.Bytes+c.Bytes
	}
	if t.Commands[c.State]++; c.State == Timed {
		t.addTimed(group, queue, &c, id)
	}
}
