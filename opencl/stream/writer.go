package stream

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"os"

	"clscope/session"
)

const (
	maxRecord = math.MaxUint16
	// A chunk is ended where another record might not fit into this size.
	writtenChunk = 512 << 10
)

// Record is the fields of a record that is being put together.
type Record []byte

// Number adds numbers.
func (r Record) Number(values ...uint64) Record {
	for _, value := range values {
		r = binary.AppendUvarint(r, value)
	}
	return r
}

// Status adds an OpenCL status.
func (r Record) Status(status int32) Record { return r.Number(uint64(uint32(-status))) }

// Float adds what Fields.Float reads.
func (r Record) Float(value float64) Record {
	return r.Number(bits.ReverseBytes64(math.Float64bits(value)))
}

// Text adds texts, each cut to MaxData.
func (r Record) Text(texts ...string) Record {
	for _, text := range texts {
		text = text[:min(len(text), MaxData)]
		r = append(r.Number(uint64(len(text))+1), text...)
	}
	return r
}

// Entry adds the fields of a call's entry.
func (r Record) Entry(call *Call) Record {
	r = append(r, byte(call.Function.ID))
	for i, value := range call.Values {
		if value != 0 && call.Function.Params[i].IsPointer() {
			r = r.Number(PointerSlots + 1)
		}
		r = r.Number(value)
	}
	return r
}

// Leave adds the fields of a call's return.
func (r Record) Leave(call *Call) Record {
	if r = r.Status(call.Status); call.Function.ReturnsValue() {
		r = r.Number(call.Result)
	}
	if call.Function.EnqueuesCommand() {
		r = r.Number(call.Command, call.Queue)
	}
	for i, data := range call.Pointees {
		if data != nil && call.Function.Params[i].Shape.IsRecorded() {
			r = r.Text(string(data))
		} else if call.Function.Params[i].Shape.IsRecorded() {
			r = r.Number(0)
		}
	}
	return r
}

// Writer writes a stream of a 64-bit process, one thread after another. Close returns the first error.
type Writer struct {
	// Now is the time of the thread's last record.
	Now int64

	file   *os.File
	header Header
	chunk  ChunkHeader
	data   []byte
	err    error
}

// Create begins a stream, in which no record comes before started. A pid of 0 stands for the number of the first thread.
func Create(dir session.Dir, name, command string, pid uint32, started int64) (*Writer, error) {
	file, err := os.OpenFile(dir.Path(session.StreamsDir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	w := &Writer{file: file, header: Header{Version: Version, WordSize: 8, PID: pid, Started: started, FirstChunk: ChunkAlign, Length: ChunkAlign}}
	copy(w.header.Magic[:], Magic)
	copy(w.header.Command[:], command)
	return w, nil
}

// Thread begins the records of another thread.
func (w *Writer) Thread(tid uint32) {
	w.flush()
	w.header.PID = cmp.Or(w.header.PID, tid)
	w.chunk.Thread, w.chunk.TID, w.Now = w.chunk.Thread+1, tid, w.header.Started
}

// Write adds a record, at that time or at the last one's if that is later.
func (w *Writer) Write(kind Kind, time int64, fields Record) {
	if len(w.data) == 0 {
		w.data, w.chunk.BaseTime = append(w.data, make([]byte, ChunkHeaderSize)...), w.Now
	}
	var buffer [binary.MaxVarintLen64]byte
	step := binary.AppendUvarint(buffer[:0], uint64(max(0, time-w.Now)))
	switch size := len(step) + len(fields); {
	case size+shortHead <= math.MaxUint8:
		w.data = append(w.data, byte(kind), byte(size+shortHead))
	case size+longHead <= maxRecord:
		w.data = binary.LittleEndian.AppendUint16(append(w.data, byte(kind), 0), uint16(size+longHead))
	default:
		w.err = errors.New("a record is larger than 64 KiB")
		return
	}
	if w.data, w.Now = append(append(w.data, step...), fields...), max(w.Now, time); len(w.data) > writtenChunk-maxRecord {
		w.flush()
	}
}

func (w *Writer) flush() {
	if len(w.data) == 0 {
		return
	}
	w.chunk.Magic, w.chunk.Committed = ChunkMagic, uint32(len(w.data))
	w.data = append(w.data, make([]byte, -len(w.data)&(ChunkAlign-1))...)
	w.chunk.Size = uint32(len(w.data))
	w.put(w.header.Length, w.data, &w.chunk)
	w.header.Length, w.data = w.header.Length+int64(len(w.data)), w.data[:0]
}

// put writes data that begins with a header.
func (w *Writer) put(offset int64, data []byte, header any) {
	if w.err == nil {
		_, w.err = binary.Encode(data, binary.LittleEndian, header)
	}
	if w.err == nil {
		_, w.err = w.file.WriteAt(data, offset)
	}
}

// Close ends the stream.
func (w *Writer) Close() error {
	w.flush()
	w.put(0, make([]byte, ChunkAlign), &w.header)
	return errors.Join(w.err, w.file.Close())
}
