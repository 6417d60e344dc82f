package agent

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// answerTimeout bounds the wait for a process that is stopped or starved.
const answerTimeout = time.Second

// Events are called from a Channel's goroutines.
type Events struct {
	// Arrived tells of a process that has loaded the agent, and again of its first call. It waits meanwhile.
	Arrived  func(pid int, calling bool)
	Attached func(pid int)
	Stopped  func(pid int, cause error) // the agent can record no more
	Listen   func(*Process) Listener    // says who hears the calls that a process tells
	Request  func(pause bool)           // from `clscope pause` or `clscope resume`
}

// Channel is a run's socket, to which each of its agents connects. Any goroutine may use it.
// The socket has an abstract name, so nothing is left behind; both ends check that the other is the same user.
type Channel struct {
	Name     string
	listener *net.UnixListener
	events   Events
	serving  sync.WaitGroup

	mu     sync.Mutex // held for the whole of a pause or resume
	paused bool
	serial uint32
	agents map[*Process]struct{}
}

func address(name string) *net.UnixAddr { return &net.UnixAddr{Net: "unixpacket", Name: "@" + name} }

// Listen opens a channel under a new name.
func Listen(events Events) (*Channel, error) {
	c := &Channel{Name: "clscope-" + rand.Text(), events: events, agents: map[*Process]struct{}{}}
	var err error
	if c.listener, err = net.ListenUnix("unixpacket", address(c.Name)); err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := c.listener.AcceptUnix()
			if err != nil {
				return
			}
			go c.serve(conn)
		}
	}()
	return c, nil
}

func samePeer(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var user *unix.Ucred
	if controlErr := raw.Control(func(fd uintptr) {
		user, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	}); controlErr != nil || err != nil {
		return 0, errors.Join(controlErr, err)
	}
	if int(user.Uid) != os.Geteuid() {
		return 0, errors.New("the run belongs to another user")
	}
	return int(user.Pid), nil
}

func send(conn *net.UnixConn, m any) error {
	if err := conn.SetWriteDeadline(time.Now().Add(answerTimeout)); err != nil {
		return err
	}
	return binary.Write(conn, binary.LittleEndian, m)
}

func receive(conn *net.UnixConn) (m message, err error) {
	err = binary.Read(conn, binary.LittleEndian, &m)
	return m, err
}

func (c *Channel) serve(conn *net.UnixConn) {
	defer conn.Close()
	pid, err := samePeer(conn)
	if err != nil {
		return
	}
	first, err := receive(conn)
	switch {
	case err != nil || first.Value != ChannelVersion:
	case c.events.Arrived == nil && first.Kind != MessagePause && first.Kind != MessageResume:
	case first.Kind == MessageLoaded:
		c.events.Arrived(pid, false)
	case first.Kind == MessageHello:
		c.events.Arrived(pid, true)
		c.serveAgent(&Process{pid, conn, make(chan uint32, 1)})
	case first.Kind == MessagePause || first.Kind == MessageResume:
		c.events.Request(first.Kind == MessagePause)
		_ = send(conn, message{MessageDone, ChannelVersion})
	}
}

func (c *Channel) order() message {
	if c.paused {
		return message{MessagePause, c.serial}
	}
	return message{MessageResume, c.serial}
}

func (c *Channel) serveAgent(p *Process) {
	c.mu.Lock()
	open := c.agents != nil
	if open {
		c.agents[p] = struct{}{}
		c.serving.Add(1)
		_ = send(p.conn, c.order())
	}
	c.mu.Unlock()
	if !open {
		return
	}
	c.events.Attached(p.PID)
	defer c.serving.Done()
	p.receiveAll(c.events.Listen(p), func(m message) {
		switch m.Kind {
		case MessageStopped:
			c.events.Stopped(p.PID, syscall.Errno(m.Value))
		case MessageDone:
			// Only the newest answer matters.
			select {
			case <-p.done:
			default:
			}
			p.done <- m.Value
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.agents, p)
}

// SetPaused turns recording off or on in every agent, present and to come, and returns once they have obeyed.
func (c *Channel) SetPaused(paused bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.paused = paused
	c.serial++
	for p := range c.agents {
		_ = send(p.conn, c.order())
	}
	timeout := time.After(answerTimeout)
	for p := range c.agents {
		for waiting := true; waiting; {
			select {
			case serial, open := <-p.done:
				waiting = open && serial != c.serial
			case <-timeout:
				return
			}
		}
	}
}

// PIDs returns the processes that are connected.
func (c *Channel) PIDs() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	var pids []int
	for p := range c.agents {
		pids = append(pids, p.PID)
	}
	return pids
}

// Close releases the agents, whose programs go on.
func (c *Channel) Close() {
	_ = c.listener.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for p := range c.agents {
		_ = p.conn.Close()
	}
	c.agents = nil
}

// Wait returns, after Close, once every listener has heard the last of its process.
func (c *Channel) Wait() { c.serving.Wait() }

// Request asks the owner of the named channel to pause or resume, and waits until it has.
func Request(name string, pause bool) error {
	conn, err := net.DialUnix("unixpacket", nil, address(name))
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := samePeer(conn); err != nil {
		return err
	}
	request := message{MessageResume, ChannelVersion}
	if pause {
		request.Kind = MessagePause
	}
	if err := errors.Join(send(conn, request), conn.SetReadDeadline(time.Now().Add(5*answerTimeout))); err != nil {
		return err
	}
	if _, err := receive(conn); err != nil {
		return fmt.Errorf("the run's owner did not answer: %w", err)
	}
	return nil
}
