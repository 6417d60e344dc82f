package ptrace

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"clscope/debugger/amd64"
)

// Thread is a thread of a traced process.
type Thread struct {
	ID      int
	Number  int // from 1, in the order of birth
	Process *Process
	// Stepping makes the thread stop again after one instruction.
	Stepping bool
	// Helper is set for a thread that Tracer.IsHelping has said so of, and for those that it starts.
	Helper bool
	// LastFault is the last fault that the program handled.
	LastFault Signal

	stopped bool
	// free is set while it runs though its process is frozen.
	free        bool
	queued      bool // an event of the thread waits to be taken
	inGroupStop bool
	signal      syscall.Signal // to deliver when it goes on
	offered     *Signal        // that signal, if it is a crash but for a handler
	registers   *amd64.UserRegisters
	steps       int
	ownMask     *uint64 // of blocked signals, while ours stands in for it
	// passing is where the thread has been seen at a trap, which it must therefore pass without another event.
	passing position
	detour  *detour // the one that it was last sent through
}

type position struct{ pc, sp uint64 }

// Name returns the name that the kernel has for the thread.
func (thread *Thread) Name() string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/comm", thread.Process.PID, thread.ID))
	return strings.TrimSpace(string(name))
}

// Free lets a thread of a frozen process, and those that it starts, run until the next Freeze or Release.
// The traps are out meanwhile. If it crashes, that is told once the process is released.
func (thread *Thread) Free() {
	if thread.free = true; thread.stopped && !thread.queued {
		thread.resume()
	}
}

func (thread *Thread) isHeld() bool { return thread.Process.held && !thread.free }

func (thread *Thread) isAlive() bool { return thread.Process.tracer.threads[thread.ID] == thread }

func (thread *Thread) transfer(kind int, address, data unsafe.Pointer) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(kind), uintptr(thread.ID), uintptr(address), uintptr(data), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// The requests have x86's numbers, which package unix has only when built for x86.
const (
	getRegisters      = 12
	setRegisters      = 13
	getFloatRegisters = 14
)

// user gives zeros for a thread that has just been killed.
func (thread *Thread) user() *amd64.UserRegisters {
	if thread.registers == nil {
		thread.registers = new(amd64.UserRegisters)
		_ = thread.transfer(getRegisters, nil, unsafe.Pointer(thread.registers))
	}
	return thread.registers
}

// PC returns the address of a stopped thread's next instruction.
func (thread *Thread) PC() uint64 { return thread.user().RIP }

// Is64Bit reports whether a stopped thread runs 64-bit code.
func (thread *Thread) Is64Bit() bool { return thread.user().Runs64BitCode() }

func (thread *Thread) setPC(address uint64) {
	thread.user().RIP = address
	_ = thread.transfer(setRegisters, nil, unsafe.Pointer(thread.registers))
}

// Registers returns a stopped thread's registers.
func (thread *Thread) Registers() amd64.Registers {
	return thread.user().Innermost(sync.OnceValue(func() *amd64.FloatRegisters {
		floats := new(amd64.FloatRegisters)
		if thread.transfer(getFloatRegisters, nil, unsafe.Pointer(floats)) != nil {
			return nil
		}
		return floats
	}))
}

func (thread *Thread) position() position { return position{thread.user().RIP, thread.user().RSP} }

// Seen notes that the thread's arrival where it stands has been dealt with, so that a trap there lets it pass.
func (thread *Thread) Seen() { thread.passing = thread.position() }

func (thread *Thread) owesPass() bool {
	return thread.passing.pc != 0 && thread.passing == thread.position()
}

func (thread *Thread) trapAhead() *trap {
	if t := thread.Process.traps[thread.PC()]; t != nil && t.users > 0 {
		return t
	}
	return nil
}

// Continue lets a thread go on after its event, while the others have been running.
func (thread *Thread) Continue() {
	if thread.owesPass() && thread.trapAhead() != nil && !thread.takeDetour(thread.trapAhead()) {
		thread.Process.hold()
		thread.Process.Release()
		return
	}
	thread.passTrap()
	thread.resume()
}

// passTrap runs the instruction under a trap, while the other threads are held so that none slips by.
// If a signal comes first, the pass is still owed when its handler has returned.
func (thread *Thread) passTrap() {
	if !thread.owesPass() {
		return
	}
	p, address, trap, steps := thread.Process, thread.PC(), thread.trapAhead(), thread.steps
	if trap == nil {
		thread.passing = position{}
		return
	}
	p.poke(address, trap.original)
	for thread.isAlive() && thread.steps == steps && thread.signal == 0 && !thread.queued && !thread.inGroupStop {
		thread.restart(unix.PTRACE_SINGLESTEP)
		p.awaitStops()
	}
	if p.traps[address] == trap {
		p.poke(address, amd64.Trap)
	}
	if thread.steps != steps {
		thread.passing = position{}
	}
}

func (thread *Thread) resume() {
	switch {
	case thread.offered != nil && !thread.offerFault():
	case thread.inGroupStop:
		thread.restart(unix.PTRACE_LISTEN)
	case thread.Stepping:
		thread.deferSignals()
		thread.restart(unix.PTRACE_SINGLESTEP)
	default:
		thread.restart(unix.PTRACE_CONT)
	}
}

func (thread *Thread) restart(kind int) {
	_ = request(kind, thread.ID, 0, uintptr(thread.signal)) // if it has been killed, its end is on its way
	thread.stopped, thread.signal, thread.registers = false, 0, nil
}

func (thread *Thread) setDebugRegister(number int, value uint64) error {
	return request(unix.PTRACE_POKEUSR, thread.ID, amd64.DebugRegisterOffset(number), uintptr(value))
}

func (thread *Thread) watch(pieces []amd64.Watched) error {
	// The kernel checks each address against the lengths that the control register has at that moment.
	err := thread.setDebugRegister(amd64.WatchControl, 0)
	for slot, piece := range pieces {
		err = cmp.Or(err, thread.setDebugRegister(slot, piece.Address))
	}
	return cmp.Or(err, thread.setDebugRegister(amd64.WatchControl, amd64.WatchControlValue(pieces)))
}

func (thread *Thread) hasWritten() bool {
	var status [amd64.WordSize]byte
	_, _ = unix.PtracePeekUser(thread.ID, amd64.DebugRegisterOffset(amd64.WatchStatus), status[:])
	_ = thread.setDebugRegister(amd64.WatchStatus, 0)
	return status[0]&(1<<amd64.WatchSlots-1) != 0
}
