package amd64

import "math/bits"

// Trap is the one-byte instruction int3. The processor reports it with the program counter just past it.
const Trap = 0xcc

// The debug registers, which watch memory.
const (
	WatchSlots   = 4
	WatchStatus  = 6
	WatchControl = 7
)

// DebugRegisterOffset returns where a debug register lies in the kernel's struct user.
func DebugRegisterOffset(number int) uintptr {
	const first = 848
	return first + uintptr(number)*WordSize
}

// Watched is a stretch of memory that one debug register can watch.
type Watched struct{ Address, Size uint64 }

// SplitForWatching cuts memory into aligned pieces of 1, 2, 4 or 8 bytes. It stops once they are too many.
func SplitForWatching(address, size uint64) (pieces []Watched) {
	for size > 0 && len(pieces) <= WatchSlots {
		piece := uint64(1) << min(bits.TrailingZeros64(address|WordSize), bits.Len64(size)-1)
		pieces, address, size = append(pieces, Watched{address, piece}), address+piece, size-piece
	}
	return pieces
}

// WatchControlValue returns the control register that traps writes to the pieces.
func WatchControlValue(pieces []Watched) (control uint64) {
	const onWrite = 1
	lengths := map[uint64]uint64{1: 0, 2: 1, 4: 3, 8: 2}
	for slot, piece := range pieces {
		control |= 1<<(2*slot) | (onWrite|lengths[piece.Size]<<2)<<(16+4*slot)
	}
	return control
}
