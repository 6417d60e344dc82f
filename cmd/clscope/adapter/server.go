// Package adapter is `clscope dap`: the Debug Adapter Protocol, over the debugger that the window also uses.
package adapter

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/google/go-dap"

	"clscope/app"
)

const outputInterval = 50 * time.Millisecond

// server is one editor's session. All but its connection belongs to the goroutine of Serve.
type server struct {
	*connection
	app      *app.App
	debugger *app.Debugger
	client   dap.InitializeRequestArguments
	// tasks takes what other goroutines have for the goroutine of Serve.
	tasks chan func()

	run
	motion
	breakpoints []breakpoint
	handles     handles
	// afterwards is what follows the answer to the request at hand.
	afterwards   []func()
	disconnected bool
}

type request struct {
	dap.Request
	Arguments json.RawMessage `json:"arguments"`
}

// later is returned in place of a body by a handler that answers when some work is done.
type later func(answer func(body any, err error))

type handler func(*server, json.RawMessage) (body any, err error)

func taking[Arguments any](handle func(*server, Arguments) (any, error)) handler {
	return func(s *server, text json.RawMessage) (any, error) {
		var arguments Arguments
		if err := json.Unmarshal(text, &arguments); err != nil && len(text) > 0 {
			return nil, fmt.Errorf("cannot read the arguments: %w", err)
		}
		return handle(s, arguments)
	}
}

// Serve answers an editor until that disconnects, and then ends the program.
func Serve(ctx context.Context, a *app.App, in io.Reader, out io.Writer) error {
	s := &server{connection: &connection{out: out}, app: a, debugger: a.NewDebugger(), tasks: make(chan func())}
	defer s.debugger.End()
	requests, failed := make(chan request), make(chan error, 1)
	go func() { failed <- readRequests(bufio.NewReader(in), requests) }()
	poll := time.NewTicker(outputInterval)
	defer poll.Stop()
	for !s.disconnected {
		select {
		case r := <-requests:
			s.handle(r)
		case task := <-s.tasks:
			task()
		case <-poll.C:
			s.passOutput()
			s.keepPausing()
		case <-ctx.Done():
			return nil
		case err := <-failed:
			if errors.Is(err, io.EOF) {
				return nil
			}
			return fmt.Errorf("the input is not the Debug Adapter Protocol: %w\nThis command is for an editor to start; `clscope debug` is for a terminal", err)
		}
		for ; len(s.afterwards) > 0; s.afterwards = s.afterwards[1:] {
			s.afterwards[0]()
		}
	}
	return nil
}

func readRequests(in *bufio.Reader, requests chan<- request) error {
	for {
		text, err := dap.ReadBaseMessage(in)
		var r request
		if err == nil {
			err = json.Unmarshal(text, &r)
		}
		if err != nil {
			return err
		} else if r.Type == "request" {
			requests <- r
		}
	}
}

func (s *server) then(task func()) { s.afterwards = append(s.afterwards, task) }

func (s *server) handle(r request) {
	answer := func(body any, err error) {
		if failure, ok := errors.AsType[*app.Failure](err); ok {
			err = s.app.Explain(failure)
		}
		s.respond(r.Request, body, err)
	}
	handle := handlers[r.Command]
	if handle == nil {
		answer(nil, fmt.Errorf("clscope does not support the request %q", r.Command))
		return
	}
	body, err := handle(s, r.Arguments)
	if start, ok := body.(later); ok && err == nil {
		start(answer)
	} else {
		answer(body, err)
	}
}

// connection writes messages. Any goroutine may use it.
type connection struct {
	mu       sync.Mutex
	out      io.Writer
	sequence int
}

func (c *connection) send(header *dap.ProtocolMessage, message dap.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sequence++
	header.Seq = c.sequence
	_ = dap.WriteProtocolMessage(c.out, message) // an editor that is gone also ends our input
}

func (c *connection) respond(to dap.Request, body any, err error) {
	response := &struct {
		dap.Response
		Body any `json:"body,omitempty"`
	}{Body: body}
	response.Type, response.RequestSeq, response.Command, response.Success = "response", to.Seq, to.Command, err == nil
	if err != nil {
		// Braces in a format name variables, so the text is one of those.
		message := &dap.ErrorMessage{Id: 1, Format: "{_text}", Variables: map[string]string{"_text": err.Error()}, ShowUser: to.Command == "launch" || to.Command == "attach"}
		response.Message, response.Body = err.Error(), dap.ErrorResponseBody{Error: message}
	}
	c.send(&response.ProtocolMessage, response)
}

func (c *connection) event(name string, body any) {
	event := &struct {
		dap.Event
		Body any `json:"body,omitempty"`
	}{dap.Event{ProtocolMessage: dap.ProtocolMessage{Type: "event"}, Event: name}, body}
	c.send(&event.ProtocolMessage, event)
}

// say writes a line to the editor's debug console.
func (c *connection) say(format string, args ...any) {
	c.event("output", dap.OutputEventBody{Category: "console", Output: fmt.Sprintf(format, args...) + "\n"})
}
