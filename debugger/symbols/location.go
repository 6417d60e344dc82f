package symbols

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/leb128"
	"github.com/go-delve/delve/pkg/dwarf/op"

	"clscope/debugger/amd64"
	"clscope/debugger/expr"
)

// Delve's package op is not used to run expressions: it gives zeros for the missing pieces of a value, and lacks
// these operations.
const (
	opAddrx         = 0xa1
	opConstx        = 0xa2
	opEntryValue    = 0xa3
	opGNUThreadData = 0xe0
	opGNUEntryValue = 0xf3

	maxOperations = 10_000
	maxPieceSize  = 1 << 20
)

var errDamaged = errors.New("its debug information is damaged")

// machine runs a DWARF expression. It keeps its first error, and what it does not know counts as optimised out.
type machine struct {
	frame   *Frame
	unit    *unit
	program *bytes.Reader
	stack   []uint64
	err     error
	// held is the value where the expression so far gives no address.
	held   []byte
	isHeld bool
	// The pieces so far.
	data    []byte
	missing []bool
}

func (f *Frame) run(u *unit, program []byte, stack ...uint64) *machine {
	m := &machine{frame: f, unit: u, program: bytes.NewReader(program), stack: stack}
	for steps := 0; m.program.Len() > 0 && m.err == nil; steps++ {
		if m.execute(op.Opcode(m.fixed(1))); steps > maxOperations {
			m.fail(errDamaged)
		}
	}
	return m
}

// compute runs an expression that gives one number or address.
func (f *Frame) compute(u *unit, program []byte, stack ...uint64) (uint64, error) {
	m := f.run(u, program, stack...)
	if m.isHeld && m.err == nil {
		return expr.Held(expr.UlongType, nil, m.held, nil).Uint()
	}
	top := m.pop()
	return top, m.err
}

// locate runs an expression that says where a value is.
func (f *Frame) locate(u *unit, program []byte, t *expr.Type) expr.Value {
	switch m := f.run(u, program); {
	case m.err != nil:
		return expr.Failed(t, m.err)
	case m.data != nil:
		return expr.Held(t, f.Memory, m.data, m.missing)
	case m.isHeld || len(m.stack) == 0:
		return expr.Held(t, f.Memory, m.held, nil)
	default:
		return expr.At(t, f.Memory, m.pop())
	}
}

func (m *machine) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func (m *machine) push(n uint64, errs ...error) {
	if m.stack = append(m.stack, n); len(errs) > 0 {
		m.fail(errs[0])
	}
}

func (m *machine) pick(depth uint64) uint64 {
	if depth >= uint64(len(m.stack)) {
		m.fail(errDamaged)
		return 0
	}
	return m.stack[uint64(len(m.stack))-1-depth]
}

func (m *machine) pop() uint64 {
	n := m.pick(0)
	m.stack = m.stack[:max(0, len(m.stack)-1)]
	return n
}

func (m *machine) block(size uint64) []byte {
	if size > uint64(m.program.Len()) {
		m.fail(errDamaged)
		size = 0
	}
	data := make([]byte, size, size+amd64.WordSize)
	_, _ = m.program.Read(data) // the size is there
	return data
}

func (m *machine) fixed(size uint64) uint64 {
	return binary.LittleEndian.Uint64(m.block(size)[:amd64.WordSize])
}

func (m *machine) unsigned() uint64 {
	n, _ := leb128.DecodeUnsigned(m.program)
	return n
}

func (m *machine) signed() uint64 {
	n, _ := leb128.DecodeSigned(m.program)
	return uint64(n)
}

func (m *machine) execute(code op.Opcode) {
	switch {
	case code >= op.DW_OP_lit0 && code <= op.DW_OP_lit31:
		m.push(uint64(code - op.DW_OP_lit0))
	case code >= op.DW_OP_reg0 && code <= op.DW_OP_reg31:
		m.hold(m.frame.Registers.Bytes(uint64(code - op.DW_OP_reg0)))
	case code >= op.DW_OP_breg0 && code <= op.DW_OP_breg31:
		m.pushRegister(uint64(code - op.DW_OP_breg0))
	case code >= op.DW_OP_const1u && code <= op.DW_OP_const8s:
		size := uint64(1) << ((code - op.DW_OP_const1u) / 2)
		if n, shift := m.fixed(size), 64-8*size; (code-op.DW_OP_const1u)%2 == 1 {
			m.push(uint64(int64(n<<shift) >> shift))
		} else {
			m.push(n)
		}
	case binaryOperations[code] != nil:
		b, a := m.pop(), m.pop()
		if b == 0 && (code == op.DW_OP_div || code == op.DW_OP_mod) {
			m.fail(expr.ErrOptimisedOut)
			return
		}
		m.push(binaryOperations[code](a, b))
	case !m.executeOnStack(code):
		m.executeOnFrame(code)
	}
}

func flag(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

var binaryOperations = map[op.Opcode]func(a, b uint64) uint64{
	op.DW_OP_and:   func(a, b uint64) uint64 { return a & b },
	op.DW_OP_or:    func(a, b uint64) uint64 { return a | b },
	op.DW_OP_xor:   func(a, b uint64) uint64 { return a ^ b },
	op.DW_OP_plus:  func(a, b uint64) uint64 { return a + b },
	op.DW_OP_minus: func(a, b uint64) uint64 { return a - b },
	op.DW_OP_mul:   func(a, b uint64) uint64 { return a * b },
	op.DW_OP_div:   func(a, b uint64) uint64 { return uint64(int64(a) / int64(b)) },
	op.DW_OP_mod:   func(a, b uint64) uint64 { return a % b },
	op.DW_OP_shl:   func(a, b uint64) uint64 { return a << b },
	op.DW_OP_shr:   func(a, b uint64) uint64 { return a >> b },
	op.DW_OP_shra:  func(a, b uint64) uint64 { return uint64(int64(a) >> b) },
	op.DW_OP_eq:    func(a, b uint64) uint64 { return flag(a == b) },
	op.DW_OP_ne:    func(a, b uint64) uint64 { return flag(a != b) },
	op.DW_OP_lt:    func(a, b uint64) uint64 { return flag(int64(a) < int64(b)) },
	op.DW_OP_le:    func(a, b uint64) uint64 { return flag(int64(a) <= int64(b)) },
	op.DW_OP_gt:    func(a, b uint64) uint64 { return flag(int64(a) > int64(b)) },
	op.DW_OP_ge:    func(a, b uint64) uint64 { return flag(int64(a) >= int64(b)) },
}

// executeOnStack reports whether the operation was one that needs nothing of the process.
func (m *machine) executeOnStack(code op.Opcode) bool {
	switch code {
	case op.DW_OP_nop:
	case op.DW_OP_constu:
		m.push(m.unsigned())
	case op.DW_OP_consts:
		m.push(m.signed())
	case op.DW_OP_plus_uconst:
		m.push(m.pop() + m.unsigned())
	case op.DW_OP_neg:
		m.push(-m.pop())
	case op.DW_OP_not:
		m.push(^m.pop())
	case op.DW_OP_abs:
		n := int64(m.pop())
		m.push(uint64(max(n, -n)))
	case op.DW_OP_dup:
		m.push(m.pick(0))
	case op.DW_OP_over:
		m.push(m.pick(1))
	case op.DW_OP_pick:
		m.push(m.pick(m.fixed(1)))
	case op.DW_OP_drop:
		m.pop()
	case op.DW_OP_swap:
		top, second := m.pop(), m.pop()
		m.stack = append(m.stack, top, second)
	case op.DW_OP_rot:
		top, second, third := m.pop(), m.pop(), m.pop()
		m.stack = append(m.stack, top, third, second)
	case op.DW_OP_skip, op.DW_OP_bra:
		if distance := int16(m.fixed(2)); code == op.DW_OP_skip || m.pop() != 0 {
			_, err := m.program.Seek(int64(distance), io.SeekCurrent)
			m.fail(err)
		}
	case op.DW_OP_stack_value:
		m.hold(binary.LittleEndian.AppendUint64(nil, m.pop()))
	case op.DW_OP_implicit_value:
		m.hold(m.block(m.unsigned()))
	default:
		return false
	}
	return true
}

func (m *machine) executeOnFrame(code op.Opcode) {
	switch f := m.frame; code {
	case op.DW_OP_addr:
		m.pushAddress(m.fixed(amd64.WordSize), nil)
	case opAddrx:
		m.pushAddress(m.unit.addresses().Get(m.unsigned()))
	case opConstx:
		m.push(m.unit.addresses().Get(m.unsigned()))
	case op.DW_OP_regx:
		m.hold(f.Registers.Bytes(m.unsigned()))
	case op.DW_OP_bregx:
		m.pushRegister(m.unsigned())
	case op.DW_OP_fbreg:
		base, err := f.base()
		m.push(base+m.signed(), err)
	case op.DW_OP_call_frame_cfa:
		if m.push(f.CFA); f.CFA == 0 {
			m.fail(expr.ErrOptimisedOut)
		}
	case op.DW_OP_deref:
		m.push(expr.At(expr.UlongType, f.Memory, m.pop()).Uint())
	case op.DW_OP_deref_size:
		m.push(expr.At(&expr.Type{Kind: expr.Integer, Size: int64(m.fixed(1))}, f.Memory, m.pop()).Uint())
	case op.DW_OP_form_tls_address, opGNUThreadData:
		block, err := f.ThreadBlock()
		m.push(block+m.pop(), err)
	case opEntryValue, opGNUEntryValue:
		m.push(f.entryValue(m.block(m.unsigned())))
	case op.DW_OP_piece:
		m.endPiece(m.unsigned())
	default:
		m.fail(expr.ErrOptimisedOut)
	}
}

// The linker leaves zero as the address of a variable that it has dropped.
func (m *machine) pushAddress(address uint64, err error) {
	if m.push(address+m.frame.Bias, err); address == 0 {
		m.fail(expr.ErrOptimisedOut)
	}
}

func (m *machine) hold(data []byte) { m.held, m.isHeld = data, true }

func (m *machine) pushRegister(number uint64) {
	value, known := m.frame.Registers.Get(number)
	if m.push(value + m.signed()); !known {
		m.fail(expr.ErrOptimisedOut)
	}
}

func (m *machine) endPiece(size uint64) {
	if size > maxPieceSize-uint64(len(m.data)) {
		m.fail(errDamaged)
		return
	}
	piece := m.held
	if !m.isHeld && len(m.stack) > 0 {
		piece = make([]byte, size)
		m.fail(m.frame.Memory.Read(m.pop(), piece))
	}
	piece = piece[:min(size, uint64(len(piece)))]
	absent := int(size) - len(piece)
	m.data = slices.Concat(m.data, piece, make([]byte, absent))
	m.missing = slices.Concat(m.missing, make([]bool, len(piece)), slices.Repeat([]bool{true}, absent))
	m.held, m.isHeld, m.stack = nil, false, nil
}

// base returns the address from which the function's locals are counted.
func (f *Frame) base() (uint64, error) {
	if f.Function == nil {
		return 0, expr.ErrOptimisedOut
	}
	host := f.Function.host
	program, err := host.programAt(dwarf.AttrFrameBase, f.Address)
	if err != nil {
		return 0, err
	}
	return (&Frame{Memory: f.Memory, Registers: f.Registers, CFA: f.CFA}).compute(host.unit, program)
}
