package symbols

import (
	"debug/elf"
	"encoding/binary"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/frame"

	"clscope/debugger/amd64"
	"clscope/debugger/expr"
)

type unwinder struct {
	index             *frameIndex                   // nil until read
	exceptions, debug frame.FrameDescriptionEntries // nil until read
	rules             map[uint64]*Rules
}

// Rules say how to get from the frame at one address to its caller's.
type Rules struct {
	// InSignalReturn is set for the frame that the kernel puts between a handler and the code that it interrupted.
	InSignalReturn bool

	cfa       frame.DWRule
	registers map[uint64]frame.DWRule
}

var (
	// FramePointerRules serve code that has no tables, such as that which a driver has generated.
	FramePointerRules = &Rules{
		cfa: frame.DWRule{Rule: frame.RuleCFA, Reg: amd64.FramePointer, Offset: 2 * amd64.WordSize},
		registers: map[uint64]frame.DWRule{
			amd64.PC:           {Rule: frame.RuleOffset, Offset: -amd64.WordSize},
			amd64.FramePointer: {Rule: frame.RuleOffset, Offset: -2 * amd64.WordSize},
		},
	}
	// EntryRules hold at any function's first instruction, and so after a call to a wild address.
	EntryRules = &Rules{
		cfa:       frame.DWRule{Rule: frame.RuleCFA, Reg: amd64.StackPointer, Offset: amd64.WordSize},
		registers: map[uint64]frame.DWRule{amd64.PC: {Rule: frame.RuleOffset, Offset: -amd64.WordSize}},
	}
)

func parseFrames(data []byte, address uint64) frame.FrameDescriptionEntries {
	entries, _ := frame.Parse(data, binary.LittleEndian, 0, amd64.WordSize, address) // without them, frame pointers are tried
	return frame.FrameDescriptionEntries{}.Append(entries)
}

// Rules returns the rules at an address, or nil if the module has none for it.
func (m *Module) Rules(address uint64) *Rules {
	u := &m.unwinder
	rules, known := u.rules[address]
	if !known {
		if rules = m.readRules(address); u.rules == nil {
			u.rules = map[uint64]*Rules{}
		}
		u.rules[address] = rules
	}
	return rules
}

// exceptionFramesAt returns entries of .eh_frame, among which is the one for an address if there is any.
func (m *Module) exceptionFramesAt(address uint64) frame.FrameDescriptionEntries {
	u, section := &m.unwinder, m.file.Section(".eh_frame")
	if section == nil {
		return nil
	} else if u.index == nil {
		u.index = readFrameIndex(m.file)
	}
	if len(u.index.rows) > 0 {
		return u.index.entryAt(section, address)
	} else if u.exceptions == nil {
		u.exceptions = frame.FrameDescriptionEntries{}
		u.exceptions = parseFrames(sectionData(m.file, section.Name), section.Addr)
	}
	return u.exceptions
}

func (m *Module) readRules(address uint64) *Rules {
	defer m.survive()
	u := &m.unwinder
	if m.file.Class != elf.ELFCLASS64 {
		return nil
	}
	description, err := m.exceptionFramesAt(address).FDEForPC(address)
	if err != nil {
		if u.debug == nil {
			u.debug = frame.FrameDescriptionEntries{}
			u.debug = parseFrames(sectionData(m.debugFile(), ".debug_frame"), 0)
		}
		// Go calls C on another stack, which its tables do not tell. Its frame pointers lead back.
		if description, err = u.debug.FDEForPC(address); err != nil || strings.HasPrefix(m.symbolAt(address).Name, "runtime.asmcgocall") {
			return nil
		}
	}
	context, err := description.EstablishFrame(address)
	if err != nil {
		return nil
	}
	return &Rules{strings.Contains(description.CIE.Augmentation, "S"), context.CFA, context.Regs}
}

// CFA returns the frame's canonical address, which is the caller's stack pointer, or 0.
func (r *Rules) CFA(memory expr.Memory, registers *amd64.Registers) uint64 {
	if r.cfa.Rule == frame.RuleExpression {
		if cfa, err := (&Frame{Memory: memory, Registers: *registers}).compute(nil, r.cfa.Expression); err == nil {
			return cfa
		}
	} else if base, known := registers.Get(r.cfa.Reg); known {
		return base + uint64(r.cfa.Offset)
	}
	return 0
}

// Caller returns the caller's registers, and whether there is a caller.
func (r *Rules) Caller(memory expr.Memory, registers *amd64.Registers, cfa uint64) (amd64.Registers, bool) {
	caller, own := registers.Preserved(), &Frame{Memory: memory, Registers: *registers}
	caller.Set(amd64.StackPointer, cfa, true)
	for number, rule := range r.registers {
		value, err := cfa+uint64(rule.Offset), error(nil)
		switch rule.Rule {
		case frame.RuleOffset, frame.RuleValOffset:
		case frame.RuleExpression, frame.RuleValExpression:
			value, err = own.compute(nil, rule.Expression, cfa)
		case frame.RuleRegister:
			value, known := registers.Get(rule.Reg)
			caller.Set(number, value, known)
			continue
		default:
			// Delve gives a register that an epilogue has restored as undefined.
			continue
		}
		if err == nil && (rule.Rule == frame.RuleOffset || rule.Rule == frame.RuleExpression) {
			value, err = amd64.ReadWord(memory, value)
		}
		caller.Set(number, value, err == nil)
	}
	pc, known := caller.Get(amd64.PC)
	return caller, cfa != 0 && known && (pc != 0 || r.InSignalReturn)
}
