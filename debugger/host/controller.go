// Package host watches a run's processes for crashes, and debugs them: breakpoints, stepping, stacks and variables.
package host

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"clscope/debugger/ptrace"
	"clscope/debugger/symbols"
)

// Options say what a controller is for.
type Options struct {
	// Debugging keeps the program from running except during Resume. Otherwise it is only watched.
	Debugging bool
	// Crashed is called, on the controller's goroutine, for a process that is about to die of a signal.
	Crashed func(*Crash)
}

// Controller controls the processes of one run. Any goroutine may call Do and Adopt, once Launch or Attach has been
// called. Every other method must be called inside Do.
type Controller struct {
	options Options
	tracer  *ptrace.Tracer
	cache   symbols.Cache
	root    *ptrace.Process
	images  map[*ptrace.Process]*image
	ending  *Ending
	// unwatched says why the root process is not traced.
	unwatched string

	breakpoints, temporary  []*breakpoint
	frozen, moving, pausing bool
	// interrupting is the id of the thread that an Interrupt is for, or 0.
	interrupting int
	// driverRuns is set while the driver's threads run though the program is stopped.
	driverRuns bool
	// waiting is the thread whose event was taken last, if that is all that keeps it from running.
	waiting *ptrace.Thread

	stop   *Stop
	thread *ptrace.Thread // the selected one
	frames []Frame
	frame  int // the selected one, among frames
}

// Ending says how control of the program ended.
type Ending struct {
	Status   syscall.WaitStatus
	Detached bool // the program runs on
	// Unwatched says why a crash would not have been seen, or is empty.
	Unwatched string
}

// ForbiddenError is returned where a process cannot be traced.
type ForbiddenError struct{ Err error }

func (e ForbiddenError) Error() string { return "ptrace is not permitted: " + e.Err.Error() }
func (e ForbiddenError) Unwrap() error { return e.Err }

// New returns a controller for one program.
func New(options Options) *Controller {
	c := &Controller{options: options, tracer: ptrace.New(options.Debugging), images: map[*ptrace.Process]*image{}}
	if options.Debugging {
		c.tracer.IsHelping = c.isInAgent
	}
	return c
}

// Do runs work on the controller's goroutine, also while the program runs. It returns false once control has ended.
func (c *Controller) Do(work func()) bool { return c.tracer.Do(work) }

// Launch starts a command, calls started, and returns when the command has ended.
func (c *Controller) Launch(command *exec.Cmd, started func(*os.Process)) (Ending, error) {
	return c.control(func() (err error) {
		if c.root, command, err = c.start(command); err == nil {
			started(command.Process)
		}
		return err
	})
}

func (c *Controller) start(command *exec.Cmd) (*ptrace.Process, *exec.Cmd, error) {
	untraced := &exec.Cmd{Path: command.Path, Args: command.Args, Env: command.Env, Dir: command.Dir, Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr}
	if command.SysProcAttr != nil {
		untraced.SysProcAttr = new(*command.SysProcAttr)
	}
	forbidden := ptrace.Available()
	if forbidden == nil && !c.options.Debugging && gainsPrivileges(command.Path) {
		forbidden = errors.New("it would cost the program its privileges")
	}
	if forbidden == nil {
		p, err := c.tracer.Start(command)
		if !errors.Is(err, syscall.EPERM) {
			return p, command, err
		}
		forbidden = syscall.EPERM
	}
	if c.options.Debugging {
		return nil, nil, ForbiddenError{forbidden}
	}
	c.unwatched = ForbiddenError{forbidden}.Error()
	p, err := c.tracer.StartUntraced(untraced)
	return p, untraced, err
}

func gainsPrivileges(path string) bool {
	info, err := os.Stat(path)
	_, noCapabilities := unix.Getxattr(path, "security.capability", nil)
	return err == nil && (info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 || noCapabilities == nil)
}

// Attach stops a running process, calls started, and returns when that has ended or has been let go.
func (c *Controller) Attach(pid int, started func()) (Ending, error) {
	return c.control(func() (err error) {
		if err = ptrace.Available(); err == nil {
			c.root, err = c.tracer.Attach(pid)
		}
		if err != nil {
			return ForbiddenError{err}
		}
		c.addImage(c.root)
		c.halt(&Stop{Reason: Paused})
		started()
		return nil
	})
}

func (c *Controller) control(begin func() error) (ending Ending, err error) {
	c.tracer.Run(func() {
		defer c.cache.Close()
		if err = begin(); err != nil {
			return
		}
		if c.options.Debugging {
			c.freeze()
		}
		for c.ending == nil {
			if !c.options.Debugging {
				c.advance(nil)
			} else if event := c.tracer.Next(); event.Kind == ptrace.Exited {
				c.exited(event)
			}
		}
		ending = *c.ending
		ending.Unwatched = c.unwatched
	})
	return ending, err
}

func (c *Controller) exited(event ptrace.Event) {
	if delete(c.images, event.Process); event.Process == c.root {
		c.ending = &Ending{Status: event.Status}
	}
	if c.thread != nil && c.thread.Process == event.Process {
		c.thread, c.frames = nil, nil
	}
}

// addImage begins anew after an exec. A mere watch reads nothing until there is a crash.
func (c *Controller) addImage(p *ptrace.Process) *image {
	im := &image{process: p, cache: &c.cache, sites: map[uint64][]*site{}}
	if c.images[p] = im; c.options.Debugging {
		c.refresh(im)
	}
	return im
}

// Adopt traces a process that has loaded the agent. The system's own programs are left alone until they use
// OpenCL: most are a script's or a driver's helpers, and a traced shell could not start sudo.
func (c *Controller) Adopt(pid int, usesOpenCL bool) {
	c.Do(func() {
		p := c.tracer.Process(pid)
		executable, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		switch {
		case p == nil && !usesOpenCL && symbols.IsSystem(executable):
		case c.leavesToSanitizer(pid):
		case p == nil:
			// Where that is forbidden, the process runs unwatched.
			if p, err := c.tracer.Attach(pid); err == nil {
				if c.addImage(p); c.frozen {
					p.Freeze()
				}
			}
		}
	})
}

var sanitizerLibrary = regexp.MustCompile(`/lib((a|l|t|m|hwa)san\.|clang_rt\.)`)

// leavesToSanitizer lets go of a process that a mere watch would change: LeakSanitizer must trace it itself.
func (c *Controller) leavesToSanitizer(pid int) bool {
	if c.options.Debugging {
		return false
	}
	executable, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	mappings, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	if !sanitizerLibrary.Match(mappings) && !c.cache.Open(executable).CarriesSanitizer() {
		return false
	}
	if p := c.tracer.Process(pid); p == c.root {
		c.unwatched = "the program has a sanitizer, which cannot work under ptrace"
		p.Detach()
	} else if p != nil {
		p.Forget()
		delete(c.images, p)
	}
	return true
}

// Kill ends every traced process at once.
func (c *Controller) Kill() {
	for _, p := range slices.Backward(c.tracer.Processes()) {
		_ = syscall.Kill(p.PID, syscall.SIGKILL) // its number is ours until we have reaped it
	}
}

// Detach ends control, and leaves the program running.
func (c *Controller) Detach() { c.ending = &Ending{Detached: true} }
