package ptrace

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fromKernel is SI_KERNEL, the code of int3, of a terminal's signals and of a fault that has no address.
const fromKernel = 0x80

// Signal is the start of a siginfo_t.
type Signal struct {
	Number, _, Code, _ int32
	// Address is that of a fault. For a signal that was sent, its lower half is the sender.
	Address uint64
	_       [104]byte
}

// crashSignals are those that dump core.
var crashSignals = []syscall.Signal{
	unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGABRT, unix.SIGTRAP, unix.SIGSYS, unix.SIGQUIT, unix.SIGXCPU, unix.SIGXFSZ,
}

func isCrash(signal syscall.Signal) bool { return slices.Contains(crashSignals, signal) }

// IsCrash reports whether a program that dies of the signal of that name has crashed.
func IsCrash(name string) bool { return isCrash(unix.SignalNum(name)) }

// Name returns a name such as "SIGSEGV".
func (s Signal) Name() string { return unix.SignalName(syscall.Signal(s.Number)) }

// IsFault reports whether the processor raised the signal, and gave an address.
func (s Signal) IsFault() bool { return s.Code > 0 && s.Code != fromKernel }

// Sender returns the process that sent the signal, or 0.
func (s Signal) Sender() int {
	if s.Code > 0 {
		return 0
	}
	return int(uint32(s.Address))
}

// Cause says what the kernel knows of the reason, or is empty.
func (s Signal) Cause() string {
	return map[syscall.Signal]map[int32]string{
		unix.SIGSEGV: {1: "the address is not mapped", 2: "the access is not permitted", fromKernel: "a wild or misaligned address"},
		unix.SIGBUS:  {1: "a misaligned address", 2: "the address lies past the end of a mapped file", fromKernel: "a wild address"},
		unix.SIGFPE:  {1: "integer division by zero, or its overflow", 3: "floating-point division by zero", 4: "floating-point overflow", 7: "an invalid floating-point operation"},
		unix.SIGILL:  {1: "an illegal instruction", 2: "an illegal instruction"},
		unix.SIGSYS:  {1: "a forbidden system call"},
	}[syscall.Signal(s.Number)][s.Code]
}

func (thread *Thread) signalInfo() (s Signal) {
	_ = thread.transfer(unix.PTRACE_GETSIGINFO, nil, unsafe.Pointer(&s)) // a thread that has been killed has none
	return s
}

// awaitsTrap reports whether the thread was interrupted between a trap and the signal for it.
func (thread *Thread) awaitsTrap() bool {
	var pending [4]Signal
	query := struct {
		offset       uint64
		flags, count uint32
	}{count: uint32(len(pending))}
	_ = thread.transfer(unix.PTRACE_PEEKSIGINFO, unsafe.Pointer(&query), unsafe.Pointer(&pending))
	return slices.ContainsFunc(pending[:], func(s Signal) bool { return s.Number == int32(unix.SIGTRAP) && s.Code > 0 })
}

var signalMasks = regexp.MustCompile(`(?m)^Sig(?:Ign|Cgt):\s*(\w+)`)

// handles reports whether the program catches or ignores a signal. Where that cannot hold, as for a fault while
// the signal is blocked, the kernel has already put the default back.
func (thread *Thread) handles(signal syscall.Signal) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread.ID))
	return slices.ContainsFunc(signalMasks.FindAllSubmatch(status, -1), func(m [][]byte) bool {
		mask, _ := strconv.ParseUint(string(m[1]), 16, 64)
		return mask>>(signal-1)&1 != 0
	})
}

func (thread *Thread) transferMask(kind int, mask *uint64) {
	_, _, _ = unix.RawSyscall6(unix.SYS_PTRACE, uintptr(kind), uintptr(thread.ID), unsafe.Sizeof(*mask), uintptr(unsafe.Pointer(mask)), 0, 0) // it may have been killed
}

// deferSignals blocks all but faults until the thread's next stop, so that a step does not end in a timer's handler.
func (thread *Thread) deferSignals() {
	mask := ^uint64(0)
	for _, signal := range crashSignals {
		mask &^= 1 << (signal - 1)
	}
	thread.ownMask = new(uint64)
	thread.transferMask(unix.PTRACE_GETSIGMASK, thread.ownMask)
	thread.transferMask(unix.PTRACE_SETSIGMASK, new(mask|*thread.ownMask))
}

func (thread *Thread) restoreMask() {
	if thread.ownMask != nil {
		thread.transferMask(unix.PTRACE_SETSIGMASK, thread.ownMask)
		thread.ownMask = nil
	}
}
