package ptrace

import (
	"fmt"
	"math"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"clscope/debugger/amd64"
)

// Process is a process that we trace or have started.
type Process struct {
	PID int

	tracer  *Tracer
	threads []*Thread
	held    bool
	// receiving is the thread that is on its way into a handler for a fault.
	receiving *Thread
	memory    *os.File
	// traps keeps those that are no longer in use too, since a thread may have met one just before it went.
	traps   map[uint64]*trap
	lifted  bool
	spare   []*spareCode
	watched []amd64.Watched
}

type trap struct {
	original byte
	users    int
	detour   *detour // nil until one is needed
}

// Threads returns the live threads, oldest first.
func (p *Process) Threads() []*Thread { return slices.Clone(p.threads) }

// IsTraced is false for a process that has ended, or that runs free.
func (p *Process) IsTraced() bool { return len(p.threads) > 0 }

// Path returns the path of a file in /proc, by way of a live thread: a main thread that has ended has few.
func (p *Process) Path(name string) string { return fmt.Sprintf("/proc/%d/%s", p.liveID(), name) }

func (p *Process) liveID() int {
	if p.IsTraced() {
		return p.threads[0].ID
	}
	return p.PID
}

func (p *Process) addThread(id int) *Thread {
	p.tracer.threadsSeen++
	thread := &Thread{ID: id, Number: p.tracer.threadsSeen, Process: p}
	p.threads, p.tracer.threads[id] = append(p.threads, thread), thread
	return thread
}

func (p *Process) dropThread(thread *Thread) {
	t := p.tracer
	p.threads = slices.DeleteFunc(p.threads, func(other *Thread) bool { return other == thread })
	t.events = slices.DeleteFunc(t.events, func(e Event) bool { return e.Thread == thread })
	delete(t.threads, thread.ID)
	thread.received()
}

func (p *Process) unlist() {
	p.tracer.processes = slices.DeleteFunc(p.tracer.processes, func(other *Process) bool { return other == p })
}

func (p *Process) forgetImage() {
	if p.memory != nil {
		p.memory.Close()
	}
	p.memory, p.traps, p.watched, p.spare = nil, map[uint64]*trap{}, nil, nil
}

func openMemory(id int) (*os.File, error) {
	return os.OpenFile(fmt.Sprintf("/proc/%d/mem", id), os.O_RDWR, 0)
}

func (p *Process) access(address uint64, data []byte, transfer func(int, []byte, int64) (int, error)) (err error) {
	if p.memory == nil {
		if p.memory, err = openMemory(p.liveID()); err != nil {
			return err
		}
	}
	if n, _ := transfer(int(p.memory.Fd()), data, int64(min(address, math.MaxInt64))); n != len(data) && len(data) > 0 {
		return fmt.Errorf("cannot access memory at %#x", address+uint64(max(0, n)))
	}
	return nil
}

// Read reads the process's memory.
func (p *Process) Read(address uint64, into []byte) error { return p.access(address, into, unix.Pread) }

func (p *Process) write(address uint64, data []byte) error {
	return p.access(address, data, unix.Pwrite)
}

// poke ignores a failure, which comes only once the process or the mapping is gone.
func (p *Process) poke(address uint64, b byte) { _ = p.write(address, []byte{b}) }

// AddTrap makes threads stop at an address, until RemoveTrap has been called as often. They may be running.
func (p *Process) AddTrap(address uint64) error {
	if t := p.traps[address]; t != nil {
		if t.users++; t.users == 1 && !p.lifted {
			p.poke(address, amd64.Trap)
		}
		return nil
	}
	var original [1]byte
	err := p.Read(address, original[:])
	if err == nil && !p.lifted {
		err = p.write(address, []byte{amd64.Trap})
	}
	if err == nil {
		p.traps[address] = &trap{original: original[0], users: 1}
	}
	return err
}

// RemoveTrap undoes AddTrap.
func (p *Process) RemoveTrap(address uint64) {
	if t := p.traps[address]; t != nil && t.users > 0 {
		if t.users--; t.users == 0 && !p.lifted {
			p.poke(address, t.original)
		}
	}
}

// ForgetTraps drops the traps in code that has been unmapped.
func (p *Process) ForgetTraps(low, high uint64) {
	p.spare = slices.DeleteFunc(p.spare, func(s *spareCode) bool { return s.low == low })
	for address := range p.traps {
		if address >= low && address < high {
			delete(p.traps, address)
		}
	}
}

func (p *Process) setLifted(lifted bool) {
	if p.lifted == lifted {
		return
	}
	p.lifted = lifted
	for address, t := range p.traps {
		if t.users > 0 && lifted {
			p.poke(address, t.original)
		} else if t.users > 0 {
			p.poke(address, amd64.Trap)
		}
	}
}

func (p *Process) hold() {
	p.held = true
	for _, thread := range p.threads {
		if thread.free = false; !thread.stopped {
			_ = request(unix.PTRACE_INTERRUPT, thread.ID, 0, 0) // if it has been killed, its end is on its way
		}
	}
	p.awaitStops()
}

func (p *Process) awaitStops() {
	for slices.ContainsFunc(p.threads, func(thread *Thread) bool { return !thread.stopped }) {
		p.tracer.collect()
	}
}

// Freeze stops all threads until Release. It also takes the traps out, so that memory reads as the program's own
// and the program comes to no harm if we are killed meanwhile.
func (p *Process) Freeze() {
	p.hold()
	for _, thread := range p.Threads() {
		if p.tracer.debugging && thread.signal == 0 && !thread.queued && thread.awaitsTrap() {
			thread.inGroupStop = false
			thread.resume()
		}
	}
	p.awaitStops()
	// Traps and steps that were met on the way are out of date by the time that the process goes on.
	p.tracer.events = slices.DeleteFunc(p.tracer.events, func(e Event) bool {
		stale := e.Process == p && (e.Kind == Trapped || (e.Kind == Stepped && !e.Thread.Stepping))
		if stale {
			e.Thread.queued = false
		}
		return stale
	})
	p.setLifted(true)
}

// Release lets all threads go on.
func (p *Process) Release() {
	if slices.ContainsFunc(p.threads, func(thread *Thread) bool { return thread.free }) {
		p.Freeze()
	}
	p.setLifted(false)
	for _, thread := range p.Threads() {
		if thread.stopped && !thread.queued {
			thread.passTrap()
		}
	}
	p.held = false
	for _, thread := range p.threads {
		if thread.stopped && !thread.queued {
			thread.resume()
		}
	}
}

// Watch makes the threads, which must be frozen, stop after they have written to any of these pieces of memory.
func (p *Process) Watch(pieces []amd64.Watched) (err error) {
	if len(pieces)+len(p.watched) > 0 {
		p.watched = pieces
		for _, thread := range p.threads {
			err = thread.watch(pieces)
		}
	}
	return err
}
