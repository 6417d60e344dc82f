// Package stream defines the file in which the agent records one process image, and reads its records.
// docs/formats.md describes the format; opencl/agent/c/format.h is the writer's side of the two headers.
package stream

// Identity and sizes of the format.
const (
	Magic   = "CLSCOPE\x00"
	Version = 1

	HeaderSize      = 1152
	ChunkMagic      = 0x4b484c43
	ChunkHeaderSize = chunkFieldsSize + 8*PointerSlots
	chunkFieldsSize = 80
	// PointerSlots is the size of the table of pointers that ends a chunk's header.
	PointerSlots = 64
	// ChunkAlign divides the size and the offset of every chunk.
	ChunkAlign = 4096
	MaxChunk   = 2 << 20
	// MaxData is the most that is kept of the memory behind one parameter.
	MaxData = 8192

	// FlagOutOfRoutes is set where a function had more implementations than the agent can tell apart.
	FlagOutOfRoutes = 1
)

// Kind says what a record holds.
type Kind uint8

// The kinds of record.
const (
	Enter Kind = iota + 1
	EnterUnlisted
	Leave
	Polls
	Times
	Queue
	Kernel
	Image
	Source
	Options
	BuildLog
	RangeBegin
	RangeEnd
	Site
	Module
	Figures
	kindLimit
)

// KindNames gives the agent's name for each kind.
var KindNames = [kindLimit]string{
	Enter: "ENTER", EnterUnlisted: "ENTER_UNLISTED", Leave: "LEAVE", Polls: "POLLS", Times: "TIMES", Queue: "QUEUE",
	Kernel: "KERNEL", Image: "IMAGE", Source: "SOURCE", Options: "OPTIONS", BuildLog: "BUILD_LOG",
	RangeBegin: "RANGE_BEGIN", RangeEnd: "RANGE_END", Site: "SITE", Module: "MODULE", Figures: "FIGURES",
}

// Header opens a stream. Times are nanoseconds of the host's CLOCK_MONOTONIC_RAW.
type Header struct {
	Magic      [8]byte
	Version    uint32
	WordSize   uint32
	PID        uint32
	ForkedFrom uint32
	Length     int64
	Started    int64
	Stopped    int64
	StopErrno  uint32
	Flags      uint32
	FirstChunk uint32
	Host       [68]byte
	Command    [1024]byte
}

// ChunkHeader opens a chunk, which holds records of one thread.
type ChunkHeader struct {
	Magic       uint32
	Size        uint32
	Thread      uint32
	TID         uint32
	BaseTime    int64
	Committed   uint32
	PollsAt     uint32
	Polls       int64
	PollsTotal  int64
	PollsEnd    int64
	PollEntered int64
	Name        [16]byte
}
