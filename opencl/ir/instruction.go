package ir

import "strings"

// NoResult is the Result of an instruction that defines no register.
const NoResult = -1

// Opcodes that the reader makes up.
const (
	// Declare says that its operand is the address of Variable. It stands for the intrinsic and for the debug record.
	Declare = "declare"
	// Assembly is a call of inline assembly.
	Assembly = "asm"
)

// Instruction is one instruction. One that the reader does not know has only its Opcode, Result and Location.
type Instruction struct {
	Opcode string
	Result int
	// Type is that of the result.
	Type *Type
	// Operands are in the order of the text. A call's first is the function, and a switch's later ones are its cases.
	Operands []*Value
	// Blocks are the targets of a branch, the default and the cases of a switch, or the predecessors of a phi.
	Blocks []int
	// Predicate is the condition of a comparison, or the operation of an atomicrmw.
	Predicate string
	// Element is the type that alloca makes room for, or that getelementptr steps through.
	Element *Type
	// Indices is the path of extractvalue and insertvalue.
	Indices          []int64
	Align            int64
	Volatile, Atomic bool
	// Location is nil without debug information.
	Location *Location
	Variable *Variable
}

var terminators = map[string]bool{"br": true, "switch": true, "ret": true, "unreachable": true, "indirectbr": true, "callbr": true}

// operandReaders read what lies between an instruction's flags and its trailer.
var operandReaders = map[string]func(*scanner, *Instruction){}

func init() {
	for opcodes, read := range map[string]func(*scanner, *Instruction){
		"add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem":                              (*scanner).binary,
		"trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast":              (*scanner).cast,
		"fneg freeze store select extractelement insertelement shufflevector atomicrmw cmpxchg extractvalue insertvalue": (*scanner).plain,
		"icmp fcmp": (*scanner).comparison, "alloca load getelementptr": (*scanner).memory, "phi": (*scanner).phi,
		"call": (*scanner).call, "br switch ret": (*scanner).branch,
	} {
		for opcode := range strings.FieldsSeq(opcodes) {
			operandReaders[opcode] = read
		}
	}
}

// instruction returns nil for debug records of no use.
func (s *scanner) instruction(opcode string) *Instruction {
	if strings.HasPrefix(opcode, "#dbg_") {
		return s.debugRecord(opcode[len("#dbg_"):])
	}
	if strings.HasSuffix(opcode, "tail") {
		opcode = s.take()
	}
	in := &Instruction{Opcode: opcode, Type: voidType}
	if read := operandReaders[opcode]; read != nil {
		s.flags(in)
		read(s, in)
	}
	if in.Opcode == "" {
		return nil
	}
	end := s.trailer()
	in.Align, in.Location = end.align, s.module.location(end.debug)
	return in
}

// flags reads the words before the first type.
func (s *scanner) flags(in *Instruction) {
	for !s.atType() && s.token != "label" {
		switch word := s.take(); word {
		case "volatile":
			in.Volatile = true
		case "atomic":
			in.Atomic = true
		default:
			in.Predicate = word
			if s.token == "(" {
				s.skip()
			}
		}
	}
}

// attributes reads what lies between a parameter's type and its value, and returns the type of byval.
func (s *scanner) attributes() (byValue *Type) {
	for !s.atValue() {
		switch word := s.take(); {
		case word == "align":
			s.count()
		case word == "byval":
			s.expect("(")
			byValue = s.readType()
			s.expect(")")
		case s.token == "(":
			s.skip()
		}
	}
	return byValue
}

func (s *scanner) binary(in *Instruction) {
	left := s.typedValue()
	s.expect(",")
	in.Operands, in.Type = []*Value{left, s.value(left.Type)}, left.Type
}

func (s *scanner) comparison(in *Instruction) {
	s.binary(in)
	if in.Type.Kind == Vector {
		in.Type = vectorType(boolType, in.Type.Length)
	} else {
		in.Type = boolType
	}
}

func (s *scanner) cast(in *Instruction) {
	in.Operands = []*Value{s.typedValue()}
	s.expect("to")
	in.Type = s.readType()
}

// further reads the typed values and indices that follow commas.
func (s *scanner) further(in *Instruction) {
	for s.accept(",") {
		switch {
		case s.atType():
			in.Operands = append(in.Operands, s.typedValue())
		case isNumber(s.token):
			in.Indices = append(in.Indices, s.count())
		}
	}
}

// plain reads a list of typed values, from which the result's type follows.
func (s *scanner) plain(in *Instruction) {
	in.Operands = []*Value{s.typedValue()}
	s.further(in)
	first, last := in.Operands[0].Type, in.Operands[len(in.Operands)-1].Type
	switch in.Opcode {
	case "store":
	case "select", "atomicrmw":
		in.Type = last
	case "extractelement":
		in.Type = first.Scalar()
	case "shufflevector":
		in.Type = vectorType(first.Scalar(), last.Length)
	case "cmpxchg":
		in.Type = &Type{Kind: Struct, Fields: []Field{{last, 0}, {boolType, last.Size}}, Size: 2 * last.Size, Align: last.Align}
	case "extractvalue":
		in.Type = first
		for _, index := range in.Indices {
			if in.Type = in.Type.Member(index).Type; in.Type == nil {
				s.fail("an index outside its type")
			}
		}
	default:
		in.Type = first
	}
}

func (s *scanner) memory(in *Instruction) {
	t := s.readType()
	s.further(in)
	switch {
	case in.Opcode == "alloca":
		in.Element, in.Type = t, pointerTypes[Private]
	case len(in.Operands) == 0:
		s.fail("no address")
	case in.Opcode == "load":
		in.Type = t
	default:
		in.Element, in.Type = t, in.Operands[0].Type
	}
}

func (s *scanner) label(in *Instruction) {
	if s.function == nil || !strings.HasPrefix(s.token, "%") {
		s.fail("%q where a label belongs", s.token)
	}
	in.Blocks = append(in.Blocks, s.function.labels.number(s.take()[1:]))
}

func (s *scanner) phi(in *Instruction) {
	in.Type = s.readType()
	for s.accept("[") {
		in.Operands = append(in.Operands, s.value(in.Type))
		s.expect(",")
		s.label(in)
		s.expect("]")
		s.accept(",")
	}
}

func (s *scanner) branch(in *Instruction) {
	for {
		switch {
		case s.accept(","), s.accept("void"):
		case s.accept("label"):
			s.label(in)
			s.accept("[")
		case s.atType():
			in.Operands = append(in.Operands, s.typedValue())
		default:
			operands, blocks := len(in.Operands), len(in.Blocks)
			valid := map[string]bool{"ret": blocks == 0 && operands <= 1, "br": operands <= 1 && blocks == operands+1, "switch": blocks > 0 && blocks == operands}
			if !valid[in.Opcode] {
				s.fail("a malformed %s", in.Opcode)
			}
			return
		}
	}
}

func (s *scanner) call(in *Instruction) {
	in.Type = s.readType()
	if s.token == "asm" {
		in.Opcode = Assembly
		return
	}
	callee := s.value(pointerTypes[Private])
	if kind, debug := strings.CutPrefix(callee.Text, "llvm.dbg."); debug {
		in.Opcode = ""
		if declaration := s.debugRecord(kind); declaration != nil {
			*in = *declaration
		}
		return
	}
	in.Operands = []*Value{callee}
	s.expect("(")
	s.list(")", func() {
		if s.accept("metadata") {
			s.take()
			return
		}
		t := s.readType()
		s.attributes()
		in.Operands = append(in.Operands, s.value(t))
	})
}

// debugRecord reads the arguments of a debug record or of the intrinsic that came before such records.
func (s *scanner) debugRecord(kind string) *Instruction {
	if kind != "declare" {
		return nil
	}
	s.expect("(")
	s.accept("metadata")
	if !s.atType() {
		return nil
	}
	in := &Instruction{Opcode: Declare, Type: voidType, Operands: []*Value{s.typedValue()}}
	s.expect(",")
	s.accept("metadata")
	if in.Variable = s.module.variable(s.take()); in.Variable == nil {
		return nil
	}
	return in
}
