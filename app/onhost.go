package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"go.uber.org/zap"

	"clscope/app/project"
	"clscope/app/remote"
	"clscope/debugger/check"
	"clscope/opencl/agent"
	"clscope/profiler/trace"
	"clscope/session"
)

// EnvSSH is the variable that replaces the command ssh, such as with "ssh -F other-config".
const EnvSSH = "CLSCOPE_SSH"

// hostRun is the near end of a run on an SSH host.
type hostRun struct {
	check    *CheckOptions
	progress atomic.Pointer[check.Progress]
	// orders wait here for the connection, so that no caller does.
	orders chan order
	// connected is set once the server is sure to hear them.
	connected atomic.Bool
}

// order drops what a connection that has long been stuck could not carry anyway.
func (h *hostRun) order(o order) {
	select {
	case h.orders <- o:
	default:
	}
}

// IsRemote reports whether the program runs on an SSH host.
func (r *Run) IsRemote() bool { return r.onHost != nil }

type connection = remote.Connection[tiding, order]

func (a *App) connect(ctx context.Context, host string, console bool) (*connection, error) {
	ssh, err := shellquote.Split(cmp.Or(strings.TrimSpace(a.Getenv(EnvSSH)), "ssh"))
	if err != nil {
		return nil, fail(ExitOwnFailure, "Write it as for a shell.", "%s cannot be split into words: %v.", EnvSSH, err)
	} else if err := project.CheckHost(host); err != nil {
		return nil, err
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	} else if a.HasWindow {
		executable = filepath.Join(filepath.Dir(executable), "clscope")
	}
	c, err := remote.Dial[tiding, order](ctx, remote.Options{SSH: ssh, Host: host, Executable: executable, Console: console})
	if missing, ok := errors.AsType[*os.PathError](err); ok && missing.Path == executable {
		return nil, fail(ExitOwnFailure, "Install both programs into one folder.", "Cannot read %s, which is to run on %s: %v.", executable, host, missing.Err)
	} else if err != nil {
		remedy := fmt.Sprintf("Check that `%s true` works. The server needs this machine's architecture, glibc 2.28, and room for an executable in ~/.cache.", shellquote.Join(append(ssh, host)...))
		if !console {
			remedy += " The window cannot ask for a password: use ssh-agent, or set SSH_ASKPASS."
		}
		return nil, fail(ExitOwnFailure, remedy, "Cannot start clscope on %s: %v.", host, err)
	}
	return c, nil
}

// sessionCopy is a session that is coming from a server.
type sessionCopy struct {
	host     string
	writer   *session.Writer
	manifest session.Manifest
}

// take returns when the server has said all. Heard is told of each message once that is on disk.
func (c *sessionCopy) take(link *connection, heard func(tiding)) error {
	receiver, err := remote.NewReceiver(c.writer.Dir)
	if err != nil {
		return cmp.Or[error](link.Close(nil), unwritable(string(c.writer.Dir), err))
	}
	defer receiver.Close()
	for {
		t, err := link.Receive()
		switch {
		case err != nil:
			return fail(ExitOwnFailure, "", "The connection to %s was lost: %v.", c.host, link.Close(err))
		case t.Piece != nil:
			err = receiver.Take(*t.Piece)
		case t.Manifest != nil && t.Manifest.Remote != nil:
			t.Manifest.Remote.Host, t.Manifest.Socket = c.host, c.manifest.Socket
			if err = c.writer.WriteManifest(*t.Manifest); err == nil {
				c.manifest = *t.Manifest
			}
		}
		if err != nil {
			return cmp.Or[error](link.Close(nil), unwritable(string(c.writer.Dir), err))
		}
		switch heard(t); {
		case t.Failure != nil:
			t.Failure.Cause = "On " + c.host + ": " + t.Failure.Cause
			return cmp.Or[error](link.Close(nil), t.Failure)
		case t.NeverStarted:
			return cmp.Or(link.Close(nil), ErrStopped)
		case t.Ended:
			_ = link.Send(order{Received: true}) // or else the original stays
			return link.Close(nil)
		}
	}
}

// executeOnHost is Execute for a run whose session is a copy.
func (r *Run) executeOnHost() (session.Exit, error) {
	h, copied := r.onHost, &sessionCopy{r.target.Host, r.writer, r.manifest}
	connecting, disconnect := context.WithCancel(context.Background())
	defer disconnect()
	context.AfterFunc(r.stopping, func() {
		if h.order(order{Stop: true}); !h.connected.Load() {
			disconnect()
		}
	})
	r.log.Info("connecting", zap.String("host", r.target.Host))
	link, err := r.app.connect(connecting, r.target.Host, r.options.Console)
	if r.stopping.Err() != nil {
		if err == nil {
			_ = link.Close(nil)
		}
		err = ErrStopped
	}
	if err != nil {
		r.writer.Discard()
		return session.Exit{}, err
	}
	h.connected.Store(true)
	// This socket only hears `clscope pause` and `clscope resume`.
	if channel, err := agent.Listen(agent.Events{Request: r.SetPaused}); err == nil {
		defer channel.Close()
		copied.manifest.Socket = channel.Name
	}
	name, folder := time.Now().Format("2006-01-02_")+rand.Text()[:8], cmp.Or(r.target.HostFolder, r.target.Base)
	copied.manifest.Remote = &session.Remote{Host: r.target.Host, Session: name}
	if err := r.writer.WriteManifest(copied.manifest); err != nil {
		r.writer.Discard()
		return session.Exit{}, cmp.Or[error](link.Close(nil), unwritable(string(r.Dir()), err))
	}
	go h.sendOrders(connecting, link, startOrder{name, r.target.Settings, folder, r.target.Project != nil, r.options.Console, h.check})
	inputTaken := make(chan struct{}, 1)
	if r.options.Console {
		go h.sendInput(connecting, inputTaken)
	} else {
		h.order(order{EndInput: true})
	}
	var started, answered bool
	err = copied.take(link, func(t tiding) {
		started, answered = started || t.Started, t.Failure != nil || t.NeverStarted
		r.hear(t, inputTaken)
	})
	if err != nil && answered && !started {
		r.writer.Discard()
		return session.Exit{}, err
	}
	return r.finishCopy(copied.manifest, err), nil
}

func (r *Run) finishCopy(m session.Manifest, broken error) session.Exit {
	exit := session.Exit{Code: ExitOwnFailure, Disconnected: true}
	if broken != nil {
		notice := r.app.Explain(broken).Notice
		m.Notices = append(m.Notices, notice)
		r.notify(notice)
		r.notify(trace.LeftOnServer(r.Dir(), *m.Remote))
	} else if m.Exit != nil {
		exit = *m.Exit
	}
	r.log.Info("the program ended", zap.Stringer("exit", exit))
	m.Socket = ""
	if err := r.writer.Finish(m); err != nil {
		r.notify(unwritable(string(r.Dir()), err).Notice)
	}
	return exit
}

func (h *hostRun) sendOrders(ctx context.Context, link *connection, start startOrder) {
	for next := (order{Start: &start}); link.Send(next) == nil; {
		select {
		case next = <-h.orders:
		case <-ctx.Done():
			return
		}
	}
}

func (h *hostRun) sendInput(ctx context.Context, taken <-chan struct{}) {
	for {
		data := make([]byte, remote.PieceSize)
		n, _ := os.Stdin.Read(data)
		if n == 0 {
			h.order(order{EndInput: true})
			return
		}
		h.order(order{Input: data[:n]})
		select {
		case <-taken:
		case <-ctx.Done():
			return
		}
	}
}

func (r *Run) hear(t tiding, inputTaken chan<- struct{}) {
	h := r.onHost
	switch {
	case t.Piece != nil && r.options.Console:
		if stream := map[string]io.Writer{session.OutputFile: os.Stdout, session.ErrorsFile: os.Stderr}[t.Piece.Path]; stream != nil {
			if _, err := stream.Write(t.Piece.Data); errors.Is(err, syscall.EPIPE) {
				h.order(order{Signal: syscall.SIGPIPE}) // as it would get here
			}
		}
	case t.Manifest != nil:
		h.progress.Store(t.Progress)
	case t.Started && r.options.Started != nil:
		r.options.Started()
	case t.InputTaken:
		inputTaken <- struct{}{}
	case t.Notice != nil:
		r.notify(*t.Notice)
	case t.News != nil && h.check != nil && h.check.News != nil:
		h.check.News(*t.News)
	}
}

// Fetch completes a session whose connection to its server has ended early. It waits for the end of the program.
func (a *App) Fetch(ctx context.Context, path string, console bool) (session.Dir, error) {
	dir, err := sessionAt(path)
	if err != nil {
		return dir, err
	}
	m, err := dir.ReadManifest()
	if err != nil {
		return dir, explainVersion(err)
	} else if !m.IsPartial() {
		return dir, fail(ExitOwnFailure, "", "No part of %s is left on a server.", dir)
	}
	writer, err := session.Reopen(dir)
	if err != nil {
		return dir, err
	}
	link, err := a.connect(ctx, m.Remote.Host, console)
	m.Socket = ""
	copied := &sessionCopy{m.Remote.Host, writer, m}
	if err == nil {
		_ = link.Send(order{Fetch: m.Remote.Session}) // the answer fails too
		err = copied.take(link, func(tiding) {})
	}
	if finished := writer.Finish(copied.manifest); ctx.Err() != nil {
		err = fail(ExitOwnFailure, "Fetch it again for the rest.", "The copy was interrupted.")
	} else if err == nil && finished != nil {
		err = unwritable(string(dir), finished)
	}
	return dir, err
}
