package mirror

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"clscope/opencl/agent"
	"clscope/opencl/capture"
)

// A program that is ahead of the replays waits in its enqueue while the spool is full. That is safe only while a
// replay can run: the device may be waiting for something that the program has yet to do. So a spool that has
// stalled takes more, up to its limit, and past that the dispatches are skipped.
var (
	full  = load{bytes: 64 << 20, files: 256}
	limit = load{bytes: 4 << 30, files: 16384}
)

const (
	stallWhenFull = time.Second
	stallAtLimit  = 10 * time.Second
	// The device tells of its progress only by the marks, which are read this often.
	shortestPoll, longestPoll = 100 * time.Microsecond, 10 * time.Millisecond
)

// ErrCancelled is the cause for what the end of a Mirror's context has left undone.
var ErrCancelled = errors.New("it was cancelled")

type load struct{ bytes, files uint64 }

func (l load) with(p *pending) load { return load{l.bytes + p.order.FileSize, l.files + 1} }

func (l load) within(bound load) bool { return l.bytes <= bound.bytes && l.files <= bound.files }

// pending is a capture from its plan until its use.
type pending struct {
	file     *capture.File
	plan     Plan
	order    agent.Plan
	process  *agent.Process
	instance *Instance
	extents  []extent
	// inOrderOn is the queue, unless that is out of order.
	inOrderOn              uint64
	held, gap, processGone bool
}

func (p *pending) isReady() bool {
	inputs, outputs := p.file.Marks()
	return outputs != capture.MarkPending || p.processGone || ((p.held || p.plan.Enqueued != nil) && inputs == capture.MarkDone)
}

func (p *pending) mayRaceWith(other *pending) bool {
	if p.process != other.process || (p.inOrderOn != 0 && p.inOrderOn == other.inOrderOn) {
		return false
	}
	for i, e := range p.extents {
		if j := slices.IndexFunc(other.extents, e.overlaps); j >= 0 && p.plan.Written[i] && other.plan.Written[j] {
			return true
		}
	}
	return false
}

// spool holds the captures that wait for the device or for their turn, and hands them to their users one at a time.
type spool struct {
	ctx    context.Context
	dir    string
	client Client
	spare  *capture.Spare
	serial atomic.Uint32
	added  chan struct{}
	done   chan struct{}

	mu        sync.Mutex
	waiting   []*pending
	load      load
	busy      bool
	idleSince time.Time
	freed     chan struct{} // closed and replaced when a capture leaves
	gone      map[*agent.Process]bool
	finishing bool
}

func startSpool(ctx context.Context, dir string, client Client) *spool {
	s := &spool{ctx: ctx, dir: dir, client: client, spare: &capture.Spare{Dir: dir}, added: make(chan struct{}, 1), done: make(chan struct{}), freed: make(chan struct{}), gone: map[*agent.Process]bool{}}
	go s.work()
	return s
}

func (s *spool) newPath() string {
	return filepath.Join(s.dir, fmt.Sprintf("%s%d%s", capture.PendingPrefix, s.serial.Add(1), capture.Suffix))
}

// admit waits until there is room for a capture, and deletes its file if there will be none.
func (s *spool) admit(p *pending) error {
	for {
		freed, err := s.tryToAdmit(p)
		if err != nil {
			_ = os.Remove(p.file.Path) // the session goes on without it
		}
		if freed == nil {
			return err
		}
		select {
		case <-freed:
		case <-time.After(longestPoll):
		}
	}
}

// tryToAdmit returns a channel if it is worth waiting.
func (s *spool) tryToAdmit(p *pending) (<-chan struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy || s.load.files == 0 {
		s.idleSince = time.Now()
	}
	idle, then := time.Since(s.idleSince), s.load.with(p)
	switch {
	case s.ctx.Err() != nil:
		return nil, ErrCancelled
	case s.gone[p.process]:
		return nil, capture.ErrNoInputs
	case (s.load.files == 0 || then.within(full) || (idle > stallWhenFull && then.within(limit))) && s.diskHasRoom(p):
	case s.load.files == 0:
		return nil, fmt.Errorf("the capture would take more than half of what is free in %s", s.dir)
	case idle > stallAtLimit:
		return nil, errors.New("too many earlier captures were waiting for the device")
	default:
		return s.freed, nil
	}
	s.load, p.order.ID = then, s.serial.Add(1)
	// Some drivers start nothing until the queue is flushed.
	if !then.within(load{full.bytes / 2, full.files / 2}) {
		p.order.Flags |= agent.PlanFlush
	}
	return nil, nil
}

// diskHasRoom leaves the program as much as the capture takes.
func (s *spool) diskHasRoom(p *pending) bool {
	free, known := capture.FreeSpace(s.dir)
	return !known || free/2 >= p.order.FileSize
}

// withdraw ends a capture that has been admitted, if there is one.
func (s *spool) withdraw(p *pending) {
	if p == nil {
		return
	}
	p.file.Close()
	_ = os.Remove(p.order.Path) // one that is kept has another name
	s.mu.Lock()
	defer s.mu.Unlock()
	s.load.bytes -= p.order.FileSize
	s.load.files--
	close(s.freed)
	s.freed = make(chan struct{})
}

// add queues a capture whose file is mapped.
func (s *spool) add(p *pending, processGone bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.waiting {
		if p.mayRaceWith(other) {
			p.file.Overlapped, other.file.Overlapped = true, true
		}
	}
	p.processGone = processGone || s.gone[p.process]
	s.waiting = append(s.waiting, p)
	s.wake()
}

func (s *spool) wake() {
	select {
	case s.added <- struct{}{}:
	default:
	}
}

func (s *spool) processEnded(process *agent.Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gone[process] = true
	for _, p := range s.waiting {
		p.processGone = p.processGone || p.process == process
	}
	s.wake()
}

func (s *spool) finish() {
	s.mu.Lock()
	s.finishing = true
	s.wake()
	s.mu.Unlock()
	<-s.done
	s.spare.Close()
}

// take returns the first capture that is ready, and how many wait.
func (s *spool) take() (next *pending, waiting int, finishing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy {
		s.idleSince = time.Now()
	}
	i := slices.IndexFunc(s.waiting, (*pending).isReady)
	if i > 0 {
		// An earlier one may have become ready since it was looked at.
		i = slices.IndexFunc(s.waiting, (*pending).isReady)
	}
	if s.busy = i >= 0; s.busy {
		next = s.waiting[i]
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
	return next, len(s.waiting), s.finishing
}

func (s *spool) isBusy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.busy || slices.ContainsFunc(s.waiting, (*pending).isReady)
}

func (s *spool) work() {
	defer close(s.done)
	for poll := shortestPoll; ; {
		next, waiting, finishing := s.take()
		switch {
		case next != nil:
			s.use(next)
			poll = shortestPoll
		case waiting > 0:
			poll = s.await(poll)
		case finishing:
			return
		default:
			<-s.added
		}
	}
}

// await waits for one poll, and returns the length of the next. They grow so that a mark is seen about 3% late.
func (s *spool) await(poll time.Duration) time.Duration {
	// Go's timers wake no sooner than after a millisecond.
	if poll < time.Millisecond {
		_ = unix.Nanosleep(new(unix.NsecToTimespec(poll.Nanoseconds())), nil) // a signal may cut it short
	} else {
		select {
		case <-s.added:
			return shortestPoll
		case <-time.After(poll):
		}
	}
	return min(poll+poll/32, longestPoll)
}

func (s *spool) use(p *pending) {
	c := &Captured{File: p.file, Held: p.held, process: p.process}
	p.instance.Unknown = p.instance.Unknown || p.gap
	if err := p.file.Attach(); err != nil {
		s.client.Skipped(c.Number, c.Kernel, err)
	} else if p.plan.Use(s.ctx, c); p.held {
		p.process.Release(p.order.ID, c.supplied)
	}
	s.withdraw(p)
}
