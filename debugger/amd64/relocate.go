package amd64

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"golang.org/x/arch/x86/x86asm"
)

// MaxInstruction is the length of the longest instruction.
const MaxInstruction = 15

// movable are the operations that statements mostly begin with. None of them jumps.
var movable = []x86asm.Op{
	x86asm.MOV, x86asm.MOVZX, x86asm.MOVSX, x86asm.MOVSXD, x86asm.LEA, x86asm.PUSH, x86asm.POP, x86asm.NOP,
	x86asm.ADD, x86asm.SUB, x86asm.INC, x86asm.DEC, x86asm.IMUL, x86asm.AND, x86asm.OR, x86asm.XOR, x86asm.SHL, x86asm.SHR, x86asm.SAR,
	x86asm.CMP, x86asm.TEST, x86asm.PXOR, x86asm.MOVSS, x86asm.MOVSD_XMM, x86asm.MOVAPS, x86asm.MOVAPD, x86asm.MOVUPS, x86asm.MOVD, x86asm.MOVQ,
}

var endBranch = []byte{0xf3, 0x0f, 0x1e, 0xfa}

// Relocate returns code that does at another address what the first instruction of code does at its own, and then
// jumps to the instruction after that. The length is the instruction's, and 0 if it cannot be moved.
func Relocate(code []byte, from, to uint64) (moved []byte, length int) {
	const jump, jumpLength, displacementSize = 0xe9, 5, 4
	instruction, err := x86asm.Decode(code, 64)
	if bytes.HasPrefix(code, endBranch) {
		instruction, err = x86asm.Inst{Op: x86asm.NOP, Len: len(endBranch)}, nil
	}
	distance := int64(from - to)
	if err != nil || !slices.Contains(movable, instruction.Op) || distance < math.MinInt32/2 || distance > math.MaxInt32/2 {
		return nil, 0
	}
	moved = slices.Clone(code[:instruction.Len])
	if instruction.PCRel != 0 {
		displacement := int64(int32(binary.LittleEndian.Uint32(moved[instruction.PCRelOff:]))) + distance
		if instruction.PCRel != displacementSize || displacement != int64(int32(displacement)) {
			return nil, 0
		}
		binary.LittleEndian.PutUint32(moved[instruction.PCRelOff:], uint32(displacement))
	}
	return binary.LittleEndian.AppendUint32(append(moved, jump), uint32(distance-jumpLength)), instruction.Len
}
