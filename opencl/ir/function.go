package ir

import (
	"strconv"
	"strings"
)

// Function is a function with a body. Every block ends with a terminator, and every register is defined.
type Function struct {
	Name string
	// Parameters are the first registers.
	Parameters []Parameter
	// Blocks are in the order of the text, and the first is the entry.
	Blocks []*Block
	// Registers counts the parameters and results.
	Registers int
	// Scope is nil without debug information.
	Scope *Scope
}

// Parameter is a function's parameter.
type Parameter struct {
	Type *Type
	// ByValue is the type that a pointer points to, if the function gets a copy of it.
	ByValue *Type
}

// Block is a basic block.
type Block struct{ Instructions []*Instruction }

// Terminator returns the last instruction.
func (b *Block) Terminator() *Instruction { return b.Instructions[len(b.Instructions)-1] }

// numbering gives numbers to names as they are met, which may be before their definitions.
type numbering map[string]int

func (n numbering) number(name string) int {
	number, known := n[name]
	if !known {
		number = len(n)
		n[name] = number
	}
	return number
}

type functionReader struct {
	*Function
	module            *Module
	registers, labels numbering
	// positions holds the index in Blocks of each label's number.
	positions map[int]int
	defined   map[int]bool
}

func (m *Module) readFunction(text string) *Function {
	r := &functionReader{&Function{}, m, numbering{}, numbering{}, map[int]int{}, map[int]bool{}}
	header, body, _ := strings.Cut(text, "\n")
	r.readHeader(r.scan(header))
	for body != "" {
		var statement string
		statement, body = nextStatement(body)
		r.readStatement(r.scan(statement))
	}
	r.link(m.scan(text))
	return r.Function
}

func (r *functionReader) scan(text string) *scanner {
	s := r.module.scan(text)
	s.function = r
	return s
}

// nextStatement cuts off a line, or all the lines of a switch.
func nextStatement(text string) (statement, rest string) {
	statement, rest, _ = strings.Cut(text, "\n")
	if strings.HasSuffix(statement, "[") {
		cases, tail, _ := strings.Cut(text, "\n  ]")
		last, after, _ := strings.Cut(tail, "\n")
		return cases + "]" + last, after
	}
	return statement, rest
}

func (r *functionReader) readHeader(s *scanner) {
	for !strings.HasPrefix(s.token, "@") {
		s.take()
	}
	r.Name = s.name('@')
	s.expect("(")
	s.list(")", func() {
		if s.accept("...") {
			return
		}
		p := Parameter{Type: s.readType()}
		p.ByValue = s.attributes()
		r.define(s, s.take()[1:])
		r.Parameters = append(r.Parameters, p)
	})
	for s.token != "" {
		if s.take() == "!dbg" {
			r.Scope = r.module.scope(s.take())
		}
	}
}

func (r *functionReader) define(s *scanner, name string) int {
	register := r.registers.number(name)
	if r.defined[register] {
		s.fail("a second definition of %%%s", name)
	}
	r.defined[register] = true
	return register
}

func (r *functionReader) readStatement(s *scanner) {
	if s.token == "" {
		return
	}
	first := s.take()
	if s.token == ":" {
		r.positions[r.labels.number(first)] = len(r.Blocks)
		r.Blocks = append(r.Blocks, &Block{})
		return
	}
	if len(r.Blocks) == 0 {
		r.Blocks = []*Block{{}}
		r.positions[r.labels.number(r.implicitLabel())] = 0
	}
	result := NoResult
	if first[0] == '%' {
		result = r.define(s, first[1:])
		s.expect("=")
		first = s.take()
	}
	if in := s.instruction(first); in != nil {
		in.Result = result
		block := r.Blocks[len(r.Blocks)-1]
		block.Instructions = append(block.Instructions, in)
	}
}

// implicitLabel is the name of an entry block with no label: the number after those of the unnamed parameters.
func (r *functionReader) implicitLabel() string {
	unnamed := 0
	for name, register := range r.registers {
		if register < len(r.Parameters) && isNumber(name) {
			unnamed++
		}
	}
	return strconv.Itoa(unnamed)
}

// link replaces the numbers of labels by positions, and checks what Function promises.
func (r *functionReader) link(s *scanner) {
	if r.Registers = len(r.registers); len(r.defined) != r.Registers {
		s.fail("an undefined value")
	}
	if len(r.Blocks) == 0 || len(r.positions) != len(r.labels) {
		s.fail("an undefined block")
	}
	for _, block := range r.Blocks {
		if len(block.Instructions) == 0 {
			s.fail("an empty block")
		}
		for n, in := range block.Instructions {
			if terminators[in.Opcode] != (n == len(block.Instructions)-1) {
				s.fail("a block that does not end with its one terminator")
			}
			for i, label := range in.Blocks {
				in.Blocks[i] = r.positions[label]
			}
		}
	}
}
