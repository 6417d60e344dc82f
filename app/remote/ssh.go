// Package remote reaches a clscope on a server through the user's ssh, and copies a session from there as it grows.
//
// Both ends are always the same build, since the executable is sent where it is missing. So their messages need no
// version. The server's shell is given a fixed script; all that the user wrote travels inside the messages.
package remote

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"clscope/internal/tail"
)

// ServeCommand is the hidden command that the server's clscope is started with.
const ServeCommand = "serve-ssh"

// The lines by which the server is told apart from what its login scripts print.
const (
	wantedLine = "clscope-is-wanted"
	readyLine  = "clscope-is-ready"
)

// bootstrap is one line with no single quote, backslash or exclamation mark, so that any login shell hands it to sh as it is.
const bootstrap = `sh -c 'd="${XDG_CACHE_HOME:-$HOME/.cache}/clscope"; f="$d/clscope-%[1]x"; ` +
	`[ -x "$f" ] || { t="$f.$(uname -n).$$"; mkdir -p -m 755 "$d" && echo && echo ` + wantedLine + ` && head -c %[2]d >"$t" && ` +
	`[ $(wc -c <"$t") = %[2]d ] && chmod 700 "$t" && mv "$t" "$f" || { rm -f "$t"; exit 1; }; }; exec "$f" ` + ServeCommand + `'`

// Silence is how long a server may say nothing before the connection counts as lost. A server speaks several times a second.
const Silence = time.Minute

// Options say how to connect.
type Options struct {
	SSH  []string // the command, with any options of the user's
	Host string
	// Executable is the clscope to run there.
	Executable string
	// Console lets ssh ask on the terminal, and shows what it says.
	Console bool
}

// Link carries messages of one type in and of another out. Any goroutine may send; one may receive.
type Link[In, Out any] struct {
	decoder *gob.Decoder
	mu      sync.Mutex
	encoder *gob.Encoder
}

func newLink[In, Out any](in io.Reader, out io.Writer) *Link[In, Out] {
	return &Link[In, Out]{decoder: gob.NewDecoder(in), encoder: gob.NewEncoder(out)}
}

// Send sends a message.
func (l *Link[In, Out]) Send(message Out) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.encoder.Encode(&message)
}

// Receive waits for a message.
func (l *Link[In, Out]) Receive() (message In, err error) {
	err = l.decoder.Decode(&message)
	return message, err
}

// Accept is the server's end of Dial.
func Accept[In, Out any](in io.Reader, out io.Writer) (*Link[In, Out], error) {
	_, err := fmt.Fprintf(out, "\n%s\n", readyLine)
	return newLink[In, Out](in, out), err
}

// Connection is a running ssh.
type Connection[In, Out any] struct {
	*Link[In, Out]
	ssh      *exec.Cmd
	in       *patientReader
	out      io.Closer
	messages tail.Writer
}

// patientReader gives up on a connection that has died without a word.
type patientReader struct {
	*os.File
	patience time.Duration // zero while ssh may be asking for a password
}

func (r *patientReader) Read(data []byte) (int, error) {
	if r.patience > 0 {
		_ = r.SetReadDeadline(time.Now().Add(r.patience)) // pipes have deadlines
	}
	return r.File.Read(data)
}

// Dial starts clscope on the server. Ending the context breaks the connection.
func Dial[In, Out any](ctx context.Context, options Options) (*Connection[In, Out], error) {
	executable, err := os.ReadFile(options.Executable)
	if err != nil {
		return nil, err
	}
	script := fmt.Sprintf(bootstrap, crc64.Checksum(executable, crc64.MakeTable(crc64.ECMA)), len(executable))
	// Ctrl+C is for the program. ssh leaves alone the signals that it finds ignored.
	words := slices.Concat([]string{"-c", `trap "" INT QUIT; exec "$@"`, "sh"}, options.SSH, []string{"-T", "-o", "RemoteCommand=none", "--", options.Host, script})
	c := &Connection[In, Out]{ssh: exec.CommandContext(ctx, "/bin/sh", words...)}
	c.ssh.Cancel, c.ssh.WaitDelay = func() error { return c.ssh.Process.Signal(syscall.SIGTERM) }, time.Second
	if c.ssh.Stderr = &c.messages; options.Console {
		c.ssh.Stderr = io.MultiWriter(&c.messages, os.Stderr)
	} else {
		c.ssh.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // with no terminal, ssh asks through SSH_ASKPASS
	}
	out, err := c.ssh.StdinPipe()
	if err != nil {
		return nil, err
	}
	in, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c.ssh.Stdout, c.in, c.out = stdout, &patientReader{File: in}, out
	err = errors.Join(c.ssh.Start(), stdout.Close())
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	// A master of shared connections holds the pipe beyond the end of our ssh.
	context.AfterFunc(ctx, func() { in.Close() })
	lines := bufio.NewReaderSize(c.in, 64<<10)
	for {
		line, err := lines.ReadString('\n')
		if err == nil && line == wantedLine+"\n" {
			_, err = out.Write(executable)
		}
		if err != nil {
			return nil, c.Close(err)
		} else if line == readyLine+"\n" {
			c.messages.Reset() // a banner explains no later failure
			c.Link, c.in.patience = newLink[In, Out](lines, out), Silence
			return c, nil
		}
	}
}

// Close ends ssh. Given the error that has broken the connection, it returns a better explanation.
func (c *Connection[In, Out]) Close(broken error) error {
	_ = errors.Join(c.out.Close(), c.in.Close())
	impatience := time.AfterFunc(2*time.Second, func() { _ = c.ssh.Process.Kill() })
	defer impatience.Stop()
	ended := c.ssh.Wait()
	switch words := strings.TrimSuffix(c.messages.LastLine(), "."); {
	case broken == nil:
		return nil
	case errors.Is(broken, os.ErrDeadlineExceeded):
		return fmt.Errorf("nothing came for %v", Silence)
	case words != "":
		return errors.New(words)
	case ended != nil:
		return fmt.Errorf("ssh has ended (%w)", ended)
	}
	return broken
}
