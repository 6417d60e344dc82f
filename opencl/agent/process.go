package agent

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Listener hears what one process tells.
type Listener interface {
	// Hear gets notes in the order of the calls, and must not wait. It gets each conversation on a goroutine of
	// its own, after all earlier notes; the calling thread goes on when Hear returns.
	Hear(*Call)
	// Ended says that the process has ended or cannot be reached. Conversations may still be winding up.
	Ended()
}

// Process is the connection to one agent. Any goroutine may use it.
type Process struct {
	PID int

	conn *net.UnixConn
	done chan uint32 // answers to a pause; closed with the connection
}

// Release lets a held dispatch go on: with the results that are now in its file, or else on the device.
func (p *Process) Release(id uint32, withResults bool) {
	kind := uint32(MessageRunHeld)
	if withResults {
		kind = MessageResults
	}
	p.insist(message{kind, id})
}

// AskedFor is the function in whose name a conversation comes that Ask has asked for. The program's calls of it are not told.
const AskedFor = "clEnqueueReadBuffer"

// Ask has the agent's own thread begin a conversation, which needs no call of the program's.
func (p *Process) Ask() error { return send(p.conn, message{Kind: MessageAsk}) }

// MaxPrinted is the most text that one message holds.
const MaxPrinted = 4096

// Print writes to the program's standard output, as a kernel's printf does.
func (p *Process) Print(text []byte) {
	for part := range slices.Chunk(text, MaxPrinted) {
		packet, _ := binary.Append(nil, binary.LittleEndian, message{Kind: MessagePrint}) // its size is fixed
		p.insist(append(packet, part...))
	}
}

// insist waits for an agent that is busy with earlier messages, for as long as its process is there.
func (p *Process) insist(packet any) {
	for errors.Is(send(p.conn, packet), os.ErrDeadlineExceeded) {
	}
}

// receiveAll hands calls to the listener and other messages to handle, until the connection ends.
func (p *Process) receiveAll(listener Listener, handle func(message)) {
	var conversations sync.WaitGroup
	connected, disconnect := context.WithCancel(context.Background())
	packet, rights := make([]byte, MaxNotes+binary.Size(toldHeader{})+MaxToldParams*MaxToldData), make([]byte, unix.CmsgSpace(4))
	for {
		size, rightsSize, _, _, err := p.conn.ReadMsgUnix(packet, rights)
		var m message
		if err != nil {
			break
		} else if _, err := binary.Decode(packet[:size], binary.LittleEndian, &m); err != nil {
			break
		} else if m.Kind != MessageCall {
			handle(m)
			continue
		}
		line := passedFile(rights[:rightsSize])
		call, rest, err := decodeCall(packet[:size])
		for ; err == nil && len(rest) > 0; call, rest, err = decodeCall(rest) {
			listener.Hear(call)
		}
		switch {
		case err != nil:
			line.Close()
		case line != nil:
			call.line, call.answers = line, bufio.NewReader(line)
			conversations.Go(func() {
				defer line.Close()
				// A process that outlives the run must not keep us waiting for its answer.
				defer context.AfterFunc(connected, func() { _ = line.SetReadDeadline(time.Now().Add(answerTimeout)) })()
				listener.Hear(call)
			})
		default:
			listener.Hear(call)
		}
	}
	close(p.done)
	disconnect()
	listener.Ended()
	conversations.Wait()
}

func passedFile(rights []byte) *os.File {
	messages, _ := unix.ParseSocketControlMessage(rights) // none, then
	if len(messages) == 0 {
		return nil
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) == 0 {
		return nil
	}
	return os.NewFile(uintptr(descriptors[0]), "conversation")
}
