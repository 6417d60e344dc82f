package amd64

import (
	"encoding/binary"

	"github.com/go-delve/delve/pkg/dwarf/regnum"

	"clscope/debugger/expr"
)

// ReadWord reads an address from memory.
func ReadWord(memory expr.Memory, address uint64) (uint64, error) {
	var word [WordSize]byte
	err := memory.Read(address, word[:])
	return binary.LittleEndian.Uint64(word[:]), err
}

// Argument returns an integer or pointer argument, at a function's first instruction. The upper half of a
// 32-bit one may hold anything.
func (r *Registers) Argument(memory expr.Memory, position int) (uint64, error) {
	inRegisters := [...]uint64{regnum.AMD64_Rdi, regnum.AMD64_Rsi, regnum.AMD64_Rdx, regnum.AMD64_Rcx, regnum.AMD64_R8, regnum.AMD64_R9}
	if position < len(inRegisters) {
		return r.values[inRegisters[position]], nil
	}
	return ReadWord(memory, r.SP()+WordSize*uint64(1+position-len(inRegisters)))
}

// Result returns the number or pointer that a function has just returned.
func (r *Registers) Result(memory expr.Memory, t *expr.Type) (expr.Value, bool) {
	register := uint64(regnum.AMD64_Rax)
	if t.Kind == expr.Float {
		register = regnum.AMD64_XMM0
	}
	return expr.Held(t, memory, r.Bytes(register), nil), (t.IsScalar() || t.Kind == expr.Reference) && t.Size <= WordSize
}

// ThreadBlock returns where the thread keeps the variables of the module with that number, by glibc's table.
func (r *Registers) ThreadBlock(memory expr.Memory, module uint64) (uint64, error) {
	const entrySize = 2 * WordSize
	table, err := ReadWord(memory, r.ThreadPointer+WordSize)
	if err != nil {
		return 0, err
	}
	length, err := ReadWord(memory, table-entrySize)
	if err != nil || module > length {
		return 0, err
	}
	block, err := ReadWord(memory, table+module*entrySize)
	if block == ^uint64(0) {
		block = 0 // not allocated yet
	}
	return block, err
}

// RedZone is how far below the stack pointer a function may keep its variables.
const RedZone = 128
