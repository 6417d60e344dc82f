package stream

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"clscope/opencl/api"
)

// Fields reads the values of a record in order. Past the end, or after a malformed value, all are zero.
type Fields struct {
	data     []byte
	pointers *[8 * PointerSlots]byte
	// Malformed is set once a value could not be read.
	Malformed bool
}

// More reports whether a value is left.
func (f *Fields) More() bool { return len(f.data) > 0 }

// Number reads a varint.
func (f *Fields) Number() uint64 {
	if len(f.data) > 0 && f.data[0] < 0x80 {
		value := f.data[0]
		f.data = f.data[1:]
		return uint64(value)
	}
	return f.longNumber()
}

func (f *Fields) longNumber() uint64 {
	value, used := binary.Uvarint(f.data)
	if used <= 0 {
		f.data, f.Malformed = nil, true
		return 0
	}
	f.data = f.data[used:]
	return value
}

// Status reads an OpenCL status, which is stored negated.
func (f *Fields) Status() int32 { return -int32(f.Number()) }

// Function reads the byte that opens an entry record.
func (f *Fields) Function() api.FunctionID {
	if len(f.data) == 0 {
		f.Malformed = true
		return api.FunctionLimit
	}
	id := f.data[0]
	f.data = f.data[1:]
	return api.FunctionID(id)
}

// ArgumentPointer reads a pointer of an entry record.
func (f *Fields) ArgumentPointer() uint64 {
	switch slot := f.Number(); {
	case slot == 0:
		return 0
	case slot <= PointerSlots:
		return binary.LittleEndian.Uint64(f.pointers[8*(slot-1):])
	}
	return f.Number()
}

// Bytes reads a piece of the program's memory. It is nil where the agent did not read any.
func (f *Fields) Bytes() []byte {
	size := f.Number()
	if size == 0 {
		return nil
	} else if size--; size > uint64(len(f.data)) {
		f.data, f.Malformed = nil, true
		return nil
	}
	data := f.data[:size:size]
	f.data = f.data[size:]
	return data
}

// Call holds what the entry and leave records of a call say.
type Call struct {
	Function *api.Function
	Values   []uint64 // of the parameters
	// The rest is there once the call has returned.
	Returned bool
	Status   int32
	Result   uint64   // the returned handle or pointer
	Command  uint64   // the number of the enqueued command, or 0
	Queue    uint64   // its queue
	Pointees [][]byte // by parameter; nil where nothing was read
}

// ReadEntry fills the call from the fields that follow the function's number.
func (c *Call) ReadEntry(function *api.Function, fields *Fields) {
	*c = Call{Function: function, Values: c.Values[:0], Pointees: c.Pointees[:0]}
	for i := range function.Params {
		if function.Params[i].IsPointer() {
			c.Values = append(c.Values, fields.ArgumentPointer())
		} else {
			c.Values = append(c.Values, fields.Number())
		}
		c.Pointees = append(c.Pointees, nil)
	}
}

// ReadLeave fills the call from its leave record. The pointees lie in the cursor's buffer until Keep is called.
func (c *Call) ReadLeave(fields *Fields) {
	c.Returned, c.Status = true, fields.Status()
	if c.Function.ReturnsValue() {
		c.Result = fields.Number()
	}
	if c.Function.EnqueuesCommand() {
		c.Command, c.Queue = fields.Number(), fields.Number()
	}
	for i := range c.Function.Params {
		if c.Function.Params[i].Shape.IsRecorded() {
			c.Pointees[i] = fields.Bytes()
		}
	}
}

// Keep makes the call independent of the cursor that it was read from.
func (c *Call) Keep() {
	for i, data := range c.Pointees {
		c.Pointees[i] = slices.Clone(data)
	}
}

// Value returns the first parameter with one of the names, or 0.
func (c *Call) Value(names ...string) uint64 {
	if i := c.Function.Index(names...); i >= 0 {
		return c.Values[i]
	}
	return 0
}

// Pointee returns the memory behind the first parameter with one of the names, or nil.
func (c *Call) Pointee(names ...string) []byte {
	if i := c.Function.Index(names...); i >= 0 {
		return c.Pointees[i]
	}
	return nil
}

// Float reads a number whose bytes are stored in reverse, which makes round ones short.
func (f *Fields) Float() float64 { return math.Float64frombits(bits.ReverseBytes64(f.Number())) }

// FieldsOf reads a body that was kept, of any record but an entry.
func FieldsOf(body []byte) Fields { return Fields{data: body} }
