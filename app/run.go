package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"go.uber.org/zap"

	"clscope/app/project"
	"clscope/debugger/host"
	"clscope/opencl/agent"
	"clscope/opencl/mirror"
	"clscope/profiler/trace"
	"clscope/session"
)

// RunOptions say where a run's session and output go.
type RunOptions struct {
	// Session is the session's path. Empty means a new name among the target's sessions.
	Session string
	// Console gives the program our own standard streams. Otherwise it writes to a file in the session.
	Console bool
	// Started, if set, is called once the program runs.
	Started func()
	// Notify, if set, is called from any goroutine with what goes wrong while the program runs.
	Notify func(session.Notice)

	local  bool // whatever host the target names
	served bool // for a clscope on another machine
}

// Run owns one launch of a program: its processes, output, session and socket.
// One goroutine calls Execute; any may call the other methods.
type Run struct {
	app         *App
	target      Target
	options     RunOptions
	environment map[string]string // the program's, less the agent's part
	writer      *session.Writer
	output      *os.File
	// input and errorOutput are only set on a server.
	input, errorOutput *os.File
	// onHost is set where this run only copies one on an SSH host.
	onHost *hostRun
	log    *zap.Logger
	// stopping ends when the user stops the run.
	stopping context.Context
	stop     context.CancelFunc
	// mirror follows the program's objects, and captures its dispatches where those are checked.
	mirror *mirror.Mirror
	// afterReplays, if set, completes the session of a program that has run.
	afterReplays  func()
	beforeDiscard func()

	pid      int // the program's, once it has started
	attachTo int // the process to debug, in place of starting one
	// controller is set before the program starts.
	controller *host.Controller
	unwatched  string // why the program was not traced
	crashes    []session.Crash

	mu       sync.Mutex
	manifest session.Manifest
	channel  *agent.Channel // nil except while the program runs
	process  *os.Process    // the build command or the program
	paused   bool
	pauseGap int // index of the open pause among the manifest's gaps
}

// ErrStopped is returned for a run that was stopped before its program started.
var ErrStopped = errors.New("the run was stopped before the program started")

// NewRun creates the session for a run. The caller must go on to Execute.
func (a *App) NewRun(target Target, options RunOptions) (*Run, error) {
	if _, err := target.Recording.Check(); err != nil {
		return nil, err
	}
	if options.local {
		target.Host = ""
	} else if err := project.CheckHost(target.Host); err != nil {
		return nil, err
	}
	job, rank := rankIn(a.environment)
	if target.Host != "" || options.served {
		job = nil
	}
	writer, err := createSession(target, options.Session, job, rank)
	if err != nil {
		return nil, err
	}
	r := &Run{app: a, target: target, options: options, environment: a.environmentWith(target.Environment), writer: writer}
	r.stopping, r.stop = context.WithCancel(context.Background())
	r.mirror = mirror.New(r.stopping, mirror.Options{CacheDir: a.cacheDir, Session: writer.Dir})
	r.log = newLogger(a.Log.Core(), logCore(writer.Log)).With(zap.String("session", string(writer.Dir)))
	r.manifest = describeTarget(target, r.environment)
	if target.Host != "" {
		const waitingOrders = 64
		r.onHost, r.paused = &hostRun{orders: make(chan order, waitingOrders)}, target.Recording.Paused
	} else if job != nil {
		r.manifest.Job, r.manifest.Rank = job, &rank
	}
	r.manifest.Started, r.manifest.StartClock = time.Now(), trace.Now()
	err = writer.WriteManifest(r.manifest)
	if err == nil && !options.Console {
		r.output, err = openOutput(writer.Dir, session.OutputFile)
	}
	if err != nil {
		writer.Discard()
		return nil, unwritable(string(writer.Dir), err)
	}
	return r, nil
}

func openOutput(dir session.Dir, name string) (*os.File, error) {
	return os.OpenFile(dir.Path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func createSession(target Target, path string, job *session.Job, rank int) (writer *session.Writer, err error) {
	switch {
	case job != nil && path == "":
		writer, err = session.JoinIn(target.SessionsDir, *job, rank)
	case job != nil:
		writer, err = session.Join(path, *job, rank)
	case path == "":
		writer, err = session.CreateIn(target.SessionsDir, time.Now())
	default:
		writer, err = session.Create(path)
	}
	path = cmp.Or(path, target.SessionsDir)
	if errors.Is(err, session.ErrExists) {
		return nil, fail(ExitOwnFailure, "Choose another name for the session, or delete that one.", "%s exists already, and clscope overwrites nothing.", path)
	} else if err != nil {
		return nil, unwritable(path, err)
	}
	return writer, nil
}

func unwritable(path string, err error) *Failure {
	return fail(ExitOwnFailure, "Make the folder writable, or put the session elsewhere: with -o, or by moving the project.", "Cannot write a session to %s: %v.", path, reason(err))
}

// Dir returns the run's session. It is gone again if Execute returns an error.
func (r *Run) Dir() session.Dir { return r.writer.Dir }

// JobDir returns the session of the parallel job that the run is a rank of, or "".
func (r *Run) JobDir() session.Dir { return r.writer.Job }

// Execute runs the build command and then the program, and returns when that has ended.
// An error means that the program never ran.
func (r *Run) Execute() (session.Exit, error) {
	defer r.stop()
	if r.output != nil {
		defer r.output.Close()
	}
	if r.IsRemote() {
		return r.executeOnHost()
	}
	exit, err := r.launch()
	r.mirror.Finish()
	if err != nil {
		if r.beforeDiscard != nil {
			r.beforeDiscard()
		}
		r.writer.Discard()
		return exit, err
	}
	if r.afterReplays != nil {
		r.afterReplays()
	}
	r.log.Info("the program ended", zap.Stringer("exit", exit))
	r.completeCrashes(exit)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.manifest.Exit = &exit
	r.manifest.Streams, _ = r.Dir().Streams() // a reader reports a folder that cannot be listed
	if err := r.writer.Finish(r.manifest); err != nil {
		r.notify(unwritable(string(r.Dir()), err).Notice)
	}
	return exit, nil
}

func (r *Run) notify(notice session.Notice) {
	r.log.Warn(notice.Cause, zap.String("remedy", notice.Remedy))
	if r.options.Notify != nil {
		r.options.Notify(notice)
	}
}

// keep stores a notice in the session, for whoever opens that.
func (r *Run) keep(notice session.Notice) {
	r.log.Warn(notice.Cause, zap.String("remedy", notice.Remedy))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.manifest.Notices = append(r.manifest.Notices, notice)
}

func (r *Run) listen() (*agent.Channel, error) {
	return agent.Listen(agent.Events{
		Arrived:  r.controller.Adopt,
		Attached: func(pid int) { r.log.Info("the agent attached", zap.Int("process", pid)) },
		Listen:   r.mirror.Listen,
		Request:  r.SetPaused,
		Stopped: func(pid int, cause error) {
			notice := trace.RecordingStopped(r.Dir(), pid, cause)
			r.mu.Lock()
			r.manifest.Notices = append(r.manifest.Notices, notice)
			r.mu.Unlock()
			r.notify(notice)
		},
	})
}

// Paused reports whether the user has turned recording off.
func (r *Run) Paused() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.paused
}

// SetPaused turns recording off or on while the program runs. It returns once the agents have obeyed.
func (r *Run) SetPaused(paused bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.IsRemote() {
		r.paused = paused
		r.onHost.order(order{Pause: paused, Resume: !paused})
		return
	} else if r.channel == nil || r.paused == paused {
		return
	}
	r.setPaused(paused)
	if err := r.writer.WriteManifest(r.manifest); err != nil {
		r.log.Warn("cannot note the pause in the session", zap.Error(err))
	}
}

// setPaused makes the gap cover all the time in which an agent may have been paused.
func (r *Run) setPaused(paused bool) {
	if r.paused = paused; paused {
		r.pauseGap, r.manifest.Gaps = len(r.manifest.Gaps), append(r.manifest.Gaps, session.Gap{StartClock: trace.Now()})
	}
	r.channel.SetPaused(paused)
	if !paused {
		r.manifest.Gaps[r.pauseGap].EndClock = trace.Now()
	}
}

// SetSessionPaused pauses or resumes the recording of a run that another clscope owns.
func (a *App) SetSessionPaused(path string, paused bool) error {
	dir, err := sessionAt(path)
	if err != nil {
		return err
	}
	manifest, err := dir.ReadManifest()
	if err != nil {
		return err
	}
	if err := agent.Request(manifest.Socket, paused); err != nil {
		return fail(ExitOwnFailure, "Only a run in progress on this machine can be paused or resumed.", "No run is recording into %s: %v.", dir, reason(err))
	}
	return nil
}

// Stop ends the run: it asks the program and all that it started to end, and soon after makes them.
func (r *Run) Stop() { r.stop() }

// Signal passes a signal on to the program, or stops the run if there is no process to take it.
func (r *Run) Signal(signal os.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if number, ok := signal.(syscall.Signal); ok && r.IsRemote() && r.onHost.connected.Load() {
		r.onHost.order(order{Signal: number})
	} else if r.process == nil {
		r.stop()
	} else if err := r.process.Signal(signal); err != nil {
		r.log.Info("cannot pass a signal on", zap.Error(err))
	}
}
