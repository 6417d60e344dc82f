package agent

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"

	"clscope/opencl/api"
	"clscope/session"
)

// Bounds of a told call. c/tell.h has the layouts that this file reads and writes.
const (
	MaxToldParams = 16
	MaxToldData   = 16 << 10 // of one parameter
	MaxNotes      = 64 << 10 // that wait to be sent
	MaxAnswer     = 1 << 30
)

// The kinds of order in a conversation. Hanging up orders the call to go on.
const (
	OrderQuery   = iota + 1 // call a clGet*Info function, and answer with its value
	OrderRead               // answer with memory
	OrderText               // answer with a C string
	OrderCopy               // a Copy follows; answer with that object's contents
	OrderRefuse             // fail the call
	OrderRecall             // record the texts from which a binary was built
	OrderCapture            // a plan follows; answer with the call's outcome
)

// Call is a call of the program's that its agent has told of.
type Call struct {
	*api.Function
	WordSize int
	// Returned is false before the driver is called.
	Returned bool
	Status   int32
	Result   uint64

	words [MaxToldParams]uint64
	data  [MaxToldParams][]byte
	// The conversation, which is nil for a note.
	line    *os.File
	answers *bufio.Reader
}

type toldHeader struct {
	Kind, Function, Returned, WordSize uint32
	Status                             int64
	Result                             uint64
	Words                              [MaxToldParams]uint64
	Sizes                              [MaxToldParams]uint32
}

var errMalformed = errors.New("the agent's message is malformed")

// decodeCall also returns the rest of the packet. The call has a copy of its data.
func decodeCall(packet []byte) (*Call, []byte, error) {
	var h toldHeader
	size, err := binary.Decode(packet, binary.LittleEndian, &h)
	function := api.ByID(api.FunctionID(h.Function))
	if err != nil || function == nil || (h.WordSize != 4 && h.WordSize != 8) {
		return nil, nil, errMalformed
	}
	c := &Call{Function: function, WordSize: int(h.WordSize), Returned: h.Returned != 0, Status: int32(h.Status), Result: h.Result, words: h.Words}
	rest := packet[size:]
	for i, size := range h.Sizes {
		if int(size) > len(rest) {
			return nil, nil, errMalformed
		} else if size > 0 {
			c.data[i], rest = bytes.Clone(rest[:size]), rest[size:]
		}
	}
	return c, rest, nil
}

// Word returns the value of the first parameter that has one of the names, or 0 if there is none.
func (c *Call) Word(names ...string) uint64 {
	if i := c.Index(names...); i >= 0 {
		return c.words[i]
	}
	return 0
}

// Data returns up to MaxToldData bytes of what such a parameter points to.
func (c *Call) Data(names ...string) []byte {
	if i := c.Index(names...); i >= 0 {
		return c.data[i]
	}
	return nil
}

// Words returns Data as sizes, handles or pointers.
func (c *Call) Words(names ...string) []uint64 { return api.Numbers(c.Data(names...), c.WordSize) }

// Question is an order that the agent answers with bytes.
type Question struct {
	Kind, Function, Count uint32
	// More is 1 where another question follows, so that the answers come in one piece.
	More  uint32
	Words [5]uint64
}

// Query asks a clGet*Info function. The objects are its parameters before the query.
func Query(function, query string, objects ...uint64) Question {
	q := Question{Kind: OrderQuery, Function: uint32(api.ByName(function).ID), Count: uint32(len(objects) + 1)}
	q.Words[copy(q.Words[:], objects)] = uint64(api.Value(query))
	return q
}

// WithInput adds the input that a query about sub-groups takes, which lies in the program's memory.
func (q Question) WithInput(size, address uint64) Question {
	q.Count += uint32(copy(q.Words[q.Count:], []uint64{size, address}))
	return q
}

// Read asks for the program's memory.
func Read(address, size uint64) Question {
	return Question{Kind: OrderRead, Words: [5]uint64{address, size}}
}

// Text asks for a C string of the program's.
func Text(address uint64) Question { return Question{Kind: OrderText, Words: [5]uint64{address}} }

// Answer is empty where the driver refused the query, the memory is unreadable or the process has gone.
type Answer []byte

// Number reads an answer that is one number, of any size.
func (a Answer) Number() uint64 {
	var number [8]byte
	copy(number[:], a)
	return binary.LittleEndian.Uint64(number[:])
}

// Ask has the calling thread answer questions, all in one exchange.
func (c *Call) Ask(questions ...Question) []Answer {
	// More might fill the socket, whose other end is busy answering.
	const atOnce = 256
	answers := make([]Answer, 0, len(questions))
	for batch := range slices.Chunk(questions, atOnce) {
		for i := range len(batch) - 1 {
			batch[i].More = 1
		}
		// Writing fails too for a call that came without its socket, since the program had no descriptor to spare.
		if binary.Write(c.line, binary.LittleEndian, batch) != nil {
			break
		}
		for range batch {
			answer, _ := c.answer()
			answers = append(answers, answer)
		}
	}
	return answers[:len(questions)]
}

func (c *Call) answer() (Answer, error) {
	var size uint64
	if err := binary.Read(c.answers, binary.LittleEndian, &size); err != nil {
		return nil, err
	} else if size > MaxAnswer {
		return nil, errMalformed
	}
	answer := make(Answer, size)
	if _, err := io.ReadFull(c.answers, answer); err != nil {
		return nil, err
	}
	return answer, nil
}

// Refuse makes clCreateProgramWithBinary fail with CL_INVALID_BINARY.
func (c *Call) Refuse() {
	_ = binary.Write(c.line, binary.LittleEndian, Question{Kind: OrderRefuse}) // the process may have gone
}

// Recall has the source and the options of the binary in clCreateProgramWithBinary's result recorded.
func (c *Call) Recall(source, options session.TextID) {
	_ = binary.Write(c.line, binary.LittleEndian, Question{Kind: OrderRecall, Words: [5]uint64{uint64(source), uint64(options)}}) // the process may have gone
}

// The kinds of memory that a plan copies.
const (
	CopyBuffer = iota + 1
	CopyImage
	CopySVM
	// These move nothing. They keep their objects alive while the kernel is held.
	KeepObject
	KeepSampler
)

// Copy has a memory object or a block of shared virtual memory copied into a capture's file.
type Copy struct {
	Kind uint32
	// Staged is 1 for an object that the host may not read or write, which goes through a buffer of the agent's.
	Staged uint32
	Object uint64 // a handle, or an address
	Size   uint64
	Region [3]uint64 // of an image
	// Before and After are places in the file. An After of 0 leaves out the copy after the kernel.
	Before, After uint64
}

// Contents has an object of a context read, on a queue that is made for that. The answer is empty if it cannot be.
func (c *Call) Contents(context uint64, object Copy) (Answer, error) {
	packet, _ := binary.Append(nil, binary.LittleEndian, Question{Kind: OrderCopy, Words: [5]uint64{context}}) // their sizes are fixed
	packet, _ = binary.Append(packet, binary.LittleEndian, object)
	if _, err := c.line.Write(packet); err != nil {
		return nil, err
	}
	return c.answer()
}

// The flags of a plan.
const (
	// PlanHold keeps the kernel from the device, and the queue waiting, until Process.Release.
	PlanHold  = 1 << iota
	PlanClone // the driver has clCloneKernel, so a held kernel can still go to the device
	PlanFlush // flush the queue after the dispatch
	PlanShed  // keep the file's pages out of the program's resident memory
)

// Plan orders the capture of a dispatch.
type Plan struct {
	ID, Flags uint32
	Path      string
	FileSize  uint64
	Copies    []Copy
}

// Outcome is what became of a dispatch's call.
type Outcome struct {
	Status int32
	// Errno and CopyStatus say why an ordered capture was not made. The kernel then went to the device.
	Errno, CopyStatus int32
	// Thread is the caller's id, as its own process sees it.
	Thread uint32
}

// Proceed lets a dispatch go on, with a capture if the plan has a path. An error means that the process ended in the call.
func (c *Call) Proceed(plan Plan) (outcome Outcome, err error) {
	order := Question{Kind: OrderCapture, Count: uint32(len(plan.Copies)), Words: [5]uint64{uint64(plan.ID), uint64(plan.Flags), plan.FileSize, uint64(len(plan.Path))}}
	packet, _ := binary.Append(nil, binary.LittleEndian, order) // these fail only for types of no fixed size
	packet, _ = binary.Append(packet, binary.LittleEndian, plan.Copies)
	if _, err := c.line.Write(append(packet, plan.Path...)); err != nil {
		return outcome, err
	}
	answer, err := c.answer()
	if err == nil {
		_, err = binary.Decode(answer, binary.LittleEndian, &outcome)
	}
	return outcome, err
}
