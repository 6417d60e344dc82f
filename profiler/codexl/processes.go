package codexl

import (
	"cmp"
	"slices"
	"strings"
)

// process is what the first pass learns of the handles that some threads share. A trace from CodeXL has one.
type process struct {
	pid             uint32
	name            string
	threads         []*threadBlocks
	queues, kernels sightings
	// created has the handles that a call in the file gave out, by their low halves, as kernel arguments show them.
	created map[uint32]uint64
	// answers has what the program learnt of each device.
	answers map[uint64]map[string]string
}

type processes struct {
	inOrder  []*process
	ofThread map[uint32]*process // nil until the first thread comes
	unlisted *process
}

func (all *processes) add(pid uint32, name string) *process {
	p := &process{pid: pid, name: name, queues: sightings{}, kernels: sightings{}, created: map[uint32]uint64{}, answers: map[uint64]map[string]string{}}
	all.inOrder = append(all.inOrder, p)
	return p
}

// join gives a thread to the process under which the header lists it.
func (all *processes) join(th *threadBlocks, h *header) {
	if all.ofThread == nil {
		all.ofThread, all.unlisted = map[uint32]*process{}, all.add(0, "")
		for _, line := range h.processes[:min(len(h.processes), maxThreads)] {
			pid, rest, _ := strings.Cut(line, " ")
			threads, name, _ := strings.Cut(rest, " ")
			p := all.add(uint32(number(pid)), name)
			eachNumber(threads, func(tid uint64) { all.ofThread[uint32(tid)] = p })
		}
	}
	th.process = cmp.Or(all.ofThread[th.tid], all.unlisted)
	th.process.threads = append(th.process.threads, th)
}

// sighting says what a handle was called from a time on.
type sighting struct {
	time    uint64
	name    string
	context uint64
}

// sightings has the changes of name of each handle.
type sightings map[uint64][]sighting

func (s sightings) add(handle uint64, seen sighting) {
	if list := s[handle]; len(list) == 0 || list[len(list)-1].name != seen.name {
		seen.name = strings.Clone(seen.name)
		s[handle] = append(list, seen)
	}
}

func (s sightings) sort() {
	for _, list := range s {
		slices.SortStableFunc(list, func(a, b sighting) int { return cmp.Compare(a.time, b.time) })
	}
}

// after returns the first name that a handle has after a time, or else its last. The lists must be sorted.
func (s sightings) after(handle, time uint64) sighting {
	list := s[handle]
	if len(list) == 0 {
		return sighting{}
	}
	i, _ := slices.BinarySearchFunc(list, time, func(seen sighting, time uint64) int { return cmp.Compare(seen.time, time) })
	return list[min(i, len(list)-1)]
}
