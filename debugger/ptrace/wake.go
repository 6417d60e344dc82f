package ptrace

import (
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// wakeSignal cuts the tracer's wait short. It is a real-time signal, for which Go has a handler that does nothing.
// Waiting in another goroutine was turned down: a hand-over for each event would double the cost of a breakpoint.
const wakeSignal = syscall.Signal(61)

// Go asks that system calls be restarted after every signal, and has no way to say otherwise.
var stopRestarting = sync.OnceFunc(func() {
	const restart, maskSize = 0x10000000, 8
	var action struct{ handler, flags, restorer, mask uint64 }
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(wakeSignal), 0, uintptr(unsafe.Pointer(&action)), maskSize, 0, 0)
	action.flags &^= restart
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(wakeSignal), uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
})

// allowWaking prepares the calling thread. None of its calls can fail with these arguments.
func allowWaking() {
	stopRestarting()
	var set unix.Sigset_t
	set.Val[0] = 1 << (wakeSignal - 1)
	_ = unix.PthreadSigmask(unix.SIG_UNBLOCK, &set, nil)
}
