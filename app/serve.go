package app

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"clscope/app/project"
	"clscope/app/remote"
	"clscope/debugger/check"
	"clscope/profiler/trace"
	"clscope/session"
)

// copyInterval is the rest between two looks at a session that is being copied.
const copyInterval = 100 * time.Millisecond

// order is a message to the server. One field is set.
type order struct {
	Start *startOrder
	// Fetch is the path of a session from an earlier connection.
	Fetch string
	// Input is for the program. No more is sent until it has been taken, so that it holds up no other order.
	Input                                        []byte
	EndInput, Pause, Resume, Stop, CancelReplays bool
	Signal                                       syscall.Signal
	// Received lets the server remove its session.
	Received bool
}

type startOrder struct {
	// Name is that of the session there. The near end chooses it, so that it can fetch the run even if no answer gets through.
	Name      string
	Target    project.Settings
	Folder    string
	OfProject bool
	// SplitOutput keeps standard error apart.
	SplitOutput bool
	Check       *CheckOptions
}

// tiding is a message from the server.
type tiding struct {
	Piece *remote.Piece
	// Manifest follows the pieces of one look at the session, with the progress of a check.
	Manifest *session.Manifest
	Progress *check.Progress
	// The rest comes after all the pieces that it may lead to.
	Started, InputTaken bool
	Notice              *session.Notice
	News                *session.Checks
	Failure             *Failure
	NeverStarted        bool // since it was stopped
	Ended               bool
}

// server is the far end of a run on an SSH host. It lives as long as its program, with or without a connection.
type server struct {
	app  *App
	link *remote.Link[order, tiding]
	// run and check are nil for a fetch.
	run      *Run
	check    *Check
	received chan bool

	mu     sync.Mutex
	queued []tiding
}

// Serve carries out the orders that come on standard input.
func (a *App) Serve() error {
	// These are caught, since the program would inherit them as ignored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	link, err := remote.Accept[order, tiding](os.Stdin, os.Stdout)
	if err != nil {
		return err
	}
	first, err := link.Receive()
	if err != nil {
		return err
	}
	s := &server{app: a, link: link, received: make(chan bool, 1)}
	if first.Start != nil {
		err = s.serveRun(*first.Start)
	} else {
		err = s.serveFetch(first.Fetch)
	}
	if errors.Is(err, ErrStopped) {
		return link.Send(tiding{NeverStarted: true})
	} else if err != nil {
		return link.Send(tiding{Failure: a.Explain(err)})
	}
	return nil
}

func (s *server) queue(t tiding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queued = append(s.queued, t)
}

func (s *server) sessionsDir() string { return filepath.Join(s.app.stateDir, "served") }

func (s *server) prepare(start startOrder) (err error) {
	base := project.Resolve(s.app.Getenv("HOME"), strings.TrimPrefix(start.Folder+"/", "~/"))
	if base = filepath.Clean(base); checkWorkingDirectory(base) != nil {
		return fail(ExitCannotStart, "Name the server's folder with host_folder in the project, or with --host-folder. \".\" is your home there.",
			"The folder %s, from which the program's paths start, does not exist or cannot be entered.", base)
	}
	target := Target{Settings: start.Target, Base: base}
	if target.Host = ""; start.OfProject {
		target.Project = &project.Project{Settings: target.Settings}
	}
	options := RunOptions{
		Session: filepath.Join(s.sessionsDir(), filepath.Base(start.Name)), served: true,
		Started: func() { s.queue(tiding{Started: true}) },
		Notify:  func(notice session.Notice) { s.queue(tiding{Notice: &notice}) },
	}
	if start.Check == nil {
		s.run, err = s.app.NewRun(target, options)
		return err
	}
	start.Check.News = func(news session.Checks) { s.queue(tiding{News: &news}) }
	if s.check, err = s.app.NewCheck(target, options, *start.Check); err == nil {
		s.run = s.check.Run
	}
	return err
}

func (s *server) serveRun(start startOrder) error {
	if err := s.prepare(start); err != nil {
		return err
	}
	r := s.run
	input, toProgram, err := os.Pipe()
	if err == nil && start.SplitOutput {
		r.errorOutput, err = openOutput(r.Dir(), session.ErrorsFile)
	}
	if r.input = input; err != nil {
		r.writer.Discard()
		return unwritable(string(r.Dir()), err)
	}
	terminated, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	context.AfterFunc(terminated, r.Stop)
	go s.obey(toProgram)

	sender := s.newSender(r.Dir())
	defer sender.Close()
	ended, sending := make(chan struct{}), make(chan error, 1)
	settle := sync.OnceValue(func() error {
		close(ended)
		return <-sending
	})
	go func() {
		sending <- s.follow(r.Dir(), sender, func() bool {
			select {
			case <-ended:
				return true
			case <-time.After(copyInterval):
				return false
			}
		})
	}()
	// What a failed build has printed goes with the session.
	r.beforeDiscard = func() { _ = settle() }
	if _, err := r.Execute(); err != nil {
		return err
	}
	return s.conclude(r.Dir(), sender, settle())
}

func (s *server) serveFetch(path string) error {
	dir := session.Dir(filepath.Join(s.sessionsDir(), filepath.Base(path)))
	if !dir.IsSession() {
		return fail(ExitOwnFailure, "What had been copied can still be read.", "The session %s is not there.", dir)
	}
	go s.obey(nil)
	sender := s.newSender(dir)
	defer sender.Close()
	return s.conclude(dir, sender, s.follow(dir, sender, func() bool {
		if !dir.IsLive() {
			return true
		}
		time.Sleep(copyInterval)
		return false
	}))
}

func (s *server) newSender(dir session.Dir) *remote.Sender {
	return remote.NewSender(dir, func(piece remote.Piece) error { return s.link.Send(tiding{Piece: &piece}) })
}

// follow sends the session, and again after each rest until that says that it has ended.
func (s *server) follow(dir session.Dir, sender *remote.Sender, rest func() (ended bool)) error {
	for ended := false; ; ended = rest() {
		if err := s.look(dir, sender, false); err != nil || ended {
			return err
		}
	}
}

// look sends what is new. After the last look, the manifest no longer points to the server.
func (s *server) look(dir session.Dir, sender *remote.Sender, last bool) error {
	s.mu.Lock()
	queued := s.queued
	s.queued = nil
	s.mu.Unlock()
	place := session.Remote{Session: string(dir), Clock: trace.Now()}
	manifest, err := dir.ReadManifest()
	if manifest.Remote = &place; last {
		place.Session = ""
	}
	state := tiding{Manifest: &manifest}
	if s.check != nil {
		if progress, replaying := s.check.Progress(); replaying {
			state.Progress = &progress
		}
	}
	if err == nil {
		err = sender.Update()
	}
	for _, t := range append([]tiding{state}, queued...) {
		if err == nil {
			err = s.link.Send(t)
		}
	}
	return err
}

// conclude keeps the session unless all of it has arrived. Processes that the program has left may still add to it.
func (s *server) conclude(dir session.Dir, sender *remote.Sender, err error) error {
	whole := !dir.IsLive()
	if err == nil {
		err = s.look(dir, sender, whole)
	}
	if err == nil {
		err = s.link.Send(tiding{Ended: true})
	}
	if err == nil && <-s.received && whole {
		return dir.Delete()
	}
	return err
}

// obey ends with the connection, as does the program's input.
func (s *server) obey(toProgram *os.File) {
	defer close(s.received)
	defer toProgram.Close()
	for {
		o, err := s.link.Receive()
		switch {
		case err != nil:
			return
		case o.Received:
			s.received <- true
			return
		case s.run == nil:
		case o.Input != nil:
			go func() {
				if _, err := toProgram.Write(o.Input); err == nil {
					_ = s.link.Send(tiding{InputTaken: true})
				}
			}()
		case o.EndInput:
			toProgram.Close()
		case o.Pause, o.Resume:
			s.run.SetPaused(o.Pause)
		case o.Stop:
			s.run.Stop()
		case o.CancelReplays && s.check != nil:
			s.check.CancelReplays()
		case o.Signal != 0:
			s.run.signalAsTerminal(o.Signal)
		}
	}
}

// signalAsTerminal gives the keyboard's signals to all that the program has started.
func (r *Run) signalAsTerminal(signal syscall.Signal) {
	r.mu.Lock()
	process := r.process
	r.mu.Unlock()
	if process != nil && (signal == syscall.SIGINT || signal == syscall.SIGQUIT) {
		_ = syscall.Kill(-process.Pid, signal) // it may have ended
	} else {
		r.Signal(signal)
	}
}
