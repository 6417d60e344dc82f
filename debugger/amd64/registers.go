// Package amd64 holds what the debugger knows of x86-64 Linux: registers, traps and the calling convention.
package amd64

import (
	"encoding/binary"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/regnum"
)

// WordSize is the size of an address.
const WordSize = 8

// Registers by their DWARF numbers.
const (
	FramePointer = regnum.AMD64_Rbp
	StackPointer = regnum.AMD64_Rsp
	PC           = regnum.AMD64_Rip
	// GeneralCount is the number of registers that unwinding follows.
	GeneralCount = regnum.AMD64_Rip + 1

	vectorCount = 16
	vectorSize  = 16
)

var names = []string{"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rip"}

// Named returns the number of a general register, such as "rax", "sp" or "pc".
func Named(name string) (uint64, bool) {
	if alias, ok := map[string]uint64{"pc": PC, "sp": StackPointer, "fp": FramePointer}[name]; ok {
		return alias, true
	}
	i := slices.Index(names, name)
	return uint64(i), i >= 0
}

// UserRegisters is the kernel's user_regs_struct.
type UserRegisters struct {
	R15, R14, R13, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI uint64
	SystemCall, RIP, CS, Flags, RSP, SS, FSBase, GSBase, DS, ES, FS, GS     uint64
}

// FloatRegisters is the kernel's user_fpregs_struct.
type FloatRegisters struct {
	_      [160]byte
	Vector [vectorCount][vectorSize]byte
	_      [96]byte
}

// Registers are those of one frame. In a caller, only what the callee had to preserve is known.
type Registers struct {
	// ThreadPointer leads to the thread's own variables.
	ThreadPointer uint64

	values [GeneralCount]uint64
	known  uint32
	floats func() *FloatRegisters
}

// Innermost returns the registers of a stopped thread's innermost frame. Floats is called only if they are needed,
// and may return nil.
func (u *UserRegisters) Innermost(floats func() *FloatRegisters) Registers {
	values := [...]uint64{u.RAX, u.RDX, u.RCX, u.RBX, u.RSI, u.RDI, u.RBP, u.RSP, u.R8, u.R9, u.R10, u.R11, u.R12, u.R13, u.R14, u.R15, u.RIP}
	return Registers{u.FSBase, values, 1<<GeneralCount - 1, floats}
}

// Runs64BitCode tells a 64-bit process from a 32-bit one.
func (u *UserRegisters) Runs64BitCode() bool {
	const userCodeSegment = 0x33
	return u.CS == userCodeSegment
}

// Preserved returns what a caller has if the callee has changed nothing that it must preserve.
func (r *Registers) Preserved() Registers {
	const calleeSaved = 1<<regnum.AMD64_Rbx | 1<<regnum.AMD64_Rbp | 1<<regnum.AMD64_R12 | 1<<regnum.AMD64_R13 | 1<<regnum.AMD64_R14 | 1<<regnum.AMD64_R15
	return Registers{ThreadPointer: r.ThreadPointer, values: r.values, known: r.known & calleeSaved}
}

// Get returns a general register, or the low half of a vector register.
func (r *Registers) Get(number uint64) (value uint64, known bool) {
	if number < GeneralCount {
		return r.values[number], r.known&(1<<number) != 0
	} else if data := r.Bytes(number); data != nil {
		return binary.LittleEndian.Uint64(data), true
	}
	return 0, false
}

// Set changes a general register, or makes it unknown.
func (r *Registers) Set(number, value uint64, known bool) {
	if number >= GeneralCount {
		return
	}
	if r.values[number], r.known = value, r.known&^(1<<number); known {
		r.known |= 1 << number
	}
}

// Bytes returns a register's contents, or nil if they are not known.
func (r *Registers) Bytes(number uint64) []byte {
	switch {
	case number < GeneralCount && r.known&(1<<number) != 0:
		return binary.LittleEndian.AppendUint64(nil, r.values[number])
	case number >= regnum.AMD64_XMM0 && number < regnum.AMD64_XMM0+vectorCount && r.floats != nil:
		if floats := r.floats(); floats != nil {
			return floats.Vector[number-regnum.AMD64_XMM0][:]
		}
	}
	return nil
}

// PC returns the address of the next instruction.
func (r *Registers) PC() uint64 { return r.values[PC] }

// SP returns the stack pointer.
func (r *Registers) SP() uint64 { return r.values[StackPointer] }
