package trace

import (
	"errors"

	"clscope/opencl/api"
	"clscope/opencl/stream"
)

// ErrUnreadable is returned where a record that was indexed can no longer be read.
var ErrUnreadable = errors.New("the record cannot be read; the session's files have changed or are damaged")

// Reader fetches what the index leaves on disk. One goroutine may use it, holding the trace's read lock.
// It is quickest on calls in ascending order.
type Reader struct {
	trace   *Trace
	cursors map[*Thread]*stream.Cursor
}

// NewReader returns a reader of an indexed trace.
func (t *Trace) NewReader() *Reader { return &Reader{t, map[*Thread]*stream.Cursor{}} }

// maxCursors bounds a reader's buffers in a session with thousands of threads.
const maxCursors = 64

func (r *Reader) recordAt(place int64, kind stream.Kind) (*stream.Cursor, error) {
	chunk := r.trace.chunkAt(place)
	c := r.cursors[chunk.thread]
	if c == nil {
		if len(r.cursors) == maxCursors {
			clear(r.cursors)
		}
		c = new(stream.Cursor)
		r.cursors[chunk.thread] = c
	}
	c.Seek(chunk.Chunk, uint32(place-chunk.place))
	if !c.Next() || c.Kind != kind || c.Broken {
		return nil, ErrUnreadable
	}
	return c, nil
}

// Call reads a call's arguments and results.
func (r *Reader) Call(id CallID) (*stream.Call, error) {
	packed := r.trace.calls.at(uint32(id))
	c, err := r.recordAt(packed.place(), stream.Enter)
	if err != nil {
		return nil, err
	}
	fields, call := c.Fields(), new(stream.Call)
	if fields.Function() != packed.function() {
		return nil, ErrUnreadable
	}
	call.ReadEntry(api.ByID(packed.function()), &fields)
	for depth := 1; packed.head&flagReturned != 0 && depth > 0; {
		if !c.Next() || c.Broken {
			return nil, ErrUnreadable
		}
		switch c.Kind {
		case stream.Enter, stream.EnterUnlisted:
			depth++
		case stream.Leave:
			if depth--; depth == 0 {
				fields = c.Fields()
				call.ReadLeave(&fields)
				call.Keep()
			}
		default:
		}
	}
	return call, nil
}

// DeviceTimes reads what the driver said of a command that has ended.
func (r *Reader) DeviceTimes(command *Command) (DeviceTimes, error) {
	if command.times == 0 {
		return DeviceTimes{}, ErrUnreadable
	}
	c, err := r.recordAt(command.times, stream.Times)
	if err != nil {
		return DeviceTimes{}, err
	}
	fields := c.Fields()
	_, times := readDeviceTimes(&fields)
	return times, nil
}
