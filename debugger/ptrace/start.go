package ptrace

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// ErrArchitecture is returned on machines whose registers are not known here.
var ErrArchitecture = errors.New("only x86-64 is supported")

// Available returns why no process can be traced, or nil.
func Available() error {
	if runtime.GOARCH != "amd64" {
		return ErrArchitecture
	}
	// Where the system call is allowed at all, it says that there is no such process.
	if err := request(unix.PTRACE_PEEKUSR, 0, 0, 0); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return nil
}

// Try reports why a command cannot be started under ptrace, and ends it before it has done anything.
func Try(path string) error {
	if err := Available(); err != nil {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	command := exec.Command(path)
	command.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	if err := command.Start(); err != nil {
		return errors.Unwrap(err)
	}
	_ = command.Process.Kill()
	for waitFor(command.Process.Pid, 0).Stopped() {
		continue
	}
	return command.Process.Release()
}

func request(kind, id int, address, data uintptr) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(kind), uintptr(id), address, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func waitFor(id, options int) (status unix.WaitStatus) {
	for _, err := unix.Wait4(id, &status, unix.WALL|options, nil); errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(id, &status, unix.WALL|options, nil)
	}
	return status
}

func (t *Tracer) seize(id int) error {
	options := unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACEEXIT
	if t.debugging {
		options |= unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACEVFORKDONE
	}
	return request(unix.PTRACE_SEIZE, id, 0, uintptr(options))
}

func (t *Tracer) addProcess(pid int) *Process {
	p := &Process{PID: pid, tracer: t, traps: map[uint64]*trap{}}
	t.processes = append(t.processes, p)
	return p
}

// StartUntraced starts a command of which Next tells only the end.
func (t *Tracer) StartUntraced(command *exec.Cmd) (*Process, error) {
	if err := command.Start(); err != nil {
		return nil, err
	}
	return t.addProcess(command.Process.Pid), nil
}

// Start starts a command, whose first event is Execed. The caller must not wait for the command itself.
func (t *Tracer) Start(command *exec.Cmd) (*Process, error) {
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Ptrace = true
	p, err := t.StartUntraced(command)
	if err != nil {
		return nil, err
	}
	// Go starts it with PTRACE_TRACEME, under which threads cannot be interrupted and job control does not work.
	// So it is parked in an ordinary stop and seized. A step that fails finds the process killed.
	status := waitFor(p.PID, 0)
	if status.Stopped() {
		_ = request(unix.PTRACE_DETACH, p.PID, 0, uintptr(unix.SIGSTOP))
		status = waitFor(p.PID, unix.WUNTRACED)
	}
	if status.Stopped() && t.seize(p.PID) == nil {
		if status = waitFor(p.PID, 0); status.Stopped() {
			thread := p.addThread(p.PID)
			thread.stopped = true
			t.queue(Event{Kind: Execed, Thread: thread})
		}
	}
	if status.Stopped() {
		_ = unix.Kill(p.PID, unix.SIGCONT)
	} else {
		p.ended(status)
	}
	return p, nil
}

// Attach traces a running process, which runs on.
func (t *Tracer) Attach(pid int) (*Process, error) {
	var seized []int
	failure, tried := error(unix.ESRCH), map[int]bool{}
	// A thread that is not traced yet can start another.
	for before := -1; len(tried) > before; {
		before = len(tried)
		tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for _, task := range tasks {
			id, _ := strconv.Atoi(task.Name())
			if tried[id] {
				continue
			}
			if tried[id], failure = true, t.seize(id); failure == nil {
				seized = append(seized, id)
			}
		}
	}
	if len(seized) == 0 {
		return nil, failure
	}
	p := t.addProcess(pid)
	for _, id := range seized {
		p.addThread(id)
	}
	return p, nil
}

// Detach takes our traps out and lets the process run on. Next still tells of the end of one that we started.
func (p *Process) Detach() {
	t := p.tracer
	if p.IsTraced() {
		p.Freeze()
		_ = p.Watch(nil) // clearing fails only for a thread that has been killed
	}
	for _, e := range t.events {
		if e.Process == p && e.Kind == vforked {
			p.releaseChild(e.child)
		}
	}
	for _, thread := range p.Threads() {
		_ = request(unix.PTRACE_DETACH, thread.ID, 0, uintptr(thread.signal)) // it may have been killed
		p.dropThread(thread)
	}
	p.forgetImage()
	p.held = false
}

// Forget detaches from a process that we did not start, of which nothing more will be heard.
func (p *Process) Forget() {
	p.Detach()
	p.unlist()
}
