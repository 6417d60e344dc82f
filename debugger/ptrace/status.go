package ptrace

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"clscope/debugger/amd64"
)

// take notes a task's change of state. A stop that is of no interest ends at once, unless the process is held.
func (t *Tracer) take(id int, status unix.WaitStatus) {
	thread, leader, cause := t.threads[id], t.Process(id), int(status)>>16
	switch {
	case !status.Stopped() && leader != nil:
		leader.ended(status)
		return
	case cause == unix.PTRACE_EVENT_EXEC && leader != nil:
		leader.execed()
		return
	case !status.Stopped() || cause == unix.PTRACE_EVENT_EXIT:
		// A main thread that ends before the others says no more until they have, so it is dropped here.
		if thread != nil {
			thread.Process.dropThread(thread)
		}
		if delete(t.newborn, id); status.Stopped() {
			_ = request(unix.PTRACE_CONT, id, 0, 0)
		}
		return
	case thread == nil:
		t.newborn[id] = true
		return
	}
	thread.stopped, thread.registers = true, nil
	thread.received()
	thread.restoreMask()
	thread.leaveDetour()
	switch cause {
	case 0:
		thread.takeSignal(status.StopSignal())
	case unix.PTRACE_EVENT_STOP:
		thread.inGroupStop = status.StopSignal() != unix.SIGTRAP
	case unix.PTRACE_EVENT_CLONE, unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK:
		thread.takeChild(cause == unix.PTRACE_EVENT_VFORK)
	}
	if !thread.queued && !thread.isHeld() {
		thread.resume()
	}
}

func (p *Process) execed() {
	for _, thread := range p.Threads() {
		p.dropThread(thread)
	}
	p.forgetImage()
	if len(p.tracer.threads) == 0 {
		p.tracer.threadsSeen = 0
	}
	thread := p.addThread(p.PID)
	thread.stopped = true
	p.tracer.queue(Event{Kind: Execed, Thread: thread})
}

func (p *Process) ended(status unix.WaitStatus) {
	for _, thread := range p.Threads() {
		p.dropThread(thread)
	}
	p.forgetImage()
	p.unlist()
	p.tracer.queue(Event{Kind: Exited, Process: p, Status: syscall.WaitStatus(status)})
}

func (thread *Thread) takeChild(vfork bool) {
	p, t := thread.Process, thread.Process.tracer
	message, err := unix.PtraceGetEventMsg(thread.ID)
	child := int(message)
	if err != nil || t.threads[child] != nil {
		return
	}
	status := unix.WaitStatus(0)
	if !t.newborn[child] {
		if status = waitFor(child, 0); !status.Stopped() || int(status)>>16 == unix.PTRACE_EVENT_EXIT {
			t.take(child, status)
			return
		}
	}
	delete(t.newborn, child)
	if _, err := os.Stat(fmt.Sprintf("/proc/%d/task/%d", p.PID, child)); err == nil {
		born := p.addThread(child)
		born.stopped, born.inGroupStop = true, status.Stopped() && status.StopSignal() != unix.SIGTRAP
		born.Helper = thread.Helper || (t.IsHelping != nil && t.IsHelping(thread))
		if len(p.watched) > 0 {
			_ = born.watch(p.watched) // the other threads have taken the same
		}
		if born.free = thread.free; !born.isHeld() {
			born.resume()
		}
	} else if vfork && !thread.free {
		t.queue(Event{Kind: vforked, Thread: thread, child: child})
	} else {
		p.releaseChild(child)
	}
}

// releaseChild lets a new process run free of our traps. It is traced again if it loads the agent.
func (p *Process) releaseChild(child int) {
	if len(p.traps) > 0 {
		if memory, err := openMemory(child); err == nil {
			for address, trap := range p.traps {
				_, _ = memory.WriteAt([]byte{trap.original}, int64(address)) // a fork need not copy every mapping
			}
			memory.Close()
		}
	}
	_ = request(unix.PTRACE_DETACH, child, 0, 0)
}

// runVforked holds the other threads while the child, which shares their memory, needs it without traps.
func (p *Process) runVforked(parent *Thread, child int) {
	p.Freeze()
	p.releaseChild(child)
	for parent.resume(); parent.isAlive() && !parent.stopped; {
		p.tracer.collect()
	}
	p.Release()
}

func (thread *Thread) takeSignal(number syscall.Signal) {
	t := thread.Process.tracer
	if thread.signal = number; !isCrash(number) && (number != unix.SIGINT || !t.debugging) {
		return
	}
	signal := thread.signalInfo()
	switch {
	case number == unix.SIGINT:
		// Ctrl+C at the terminal is for the debugger.
		if signal.Code == fromKernel {
			thread.signal = 0
		}
	case number == unix.SIGTRAP && t.debugging && thread.takeTrap(signal.Code):
		thread.signal = 0
	case !thread.handles(number):
		t.queue(Event{Kind: Dying, Thread: thread, Signal: signal})
	default:
		thread.offered = &signal
	}
}

// takeTrap reports whether a SIGTRAP was of our making.
func (thread *Thread) takeTrap(code int32) bool {
	p := thread.Process
	switch {
	case code == fromKernel:
		address := thread.PC() - 1
		trap := p.traps[address]
		if trap == nil || trap.original == amd64.Trap {
			return false
		}
		// A thread that is being held meets the trap again when it goes on, if that is still there.
		if thread.setPC(address); trap.users > 0 && !p.held {
			p.tracer.queue(Event{Kind: Trapped, Thread: thread})
		}
	case code <= 0:
		return false
	case len(p.watched) > 0 && thread.hasWritten():
		thread.steps++
		p.tracer.queue(Event{Kind: Wrote, Thread: thread})
	default:
		if thread.steps++; thread.Stepping {
			p.tracer.queue(Event{Kind: Stepped, Thread: thread})
		}
	}
	return true
}
