// Package ir reads the textual LLVM IR that clang 14 to 22 writes for the spir64 target, with its debug information.
//
// Parse only finds where each definition lies. A definition is read when it is first asked for, because a kernel often
// reaches a small part of its module.
package ir

import (
	"errors"
	"fmt"
	"strings"
)

// MaxNesting bounds the depth of types, constants and debug records.
const MaxNesting = 1000

// Module is one translation unit. It is for one goroutine at a time.
type Module struct {
	// Source text by name, without the sigil.
	typeTexts, globalTexts, functionTexts, nodeTexts map[string]string
	globalNames, kernelNames                         []string

	types     map[string]*Type
	globals   map[string]*Global
	functions map[string]*Function
	debug     debugCache
	depth     int
}

// SyntaxError is IR that the reader does not understand.
type SyntaxError struct {
	Problem string
	// Text is the start of the statement at fault.
	Text string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("unreadable LLVM IR: %s in %q", e.Problem, e.Text)
}

// Parse indexes a module.
func Parse(text string) (m *Module, err error) {
	if strings.HasPrefix(text, "BC\xc0\xde") {
		return nil, errors.New("this is LLVM bitcode, and only textual IR can be read")
	}
	m = &Module{
		typeTexts: map[string]string{}, globalTexts: map[string]string{}, functionTexts: map[string]string{},
		nodeTexts: map[string]string{}, types: map[string]*Type{}, globals: map[string]*Global{},
		functions: map[string]*Function{}, debug: newDebugCache(),
	}
	defer m.catch(&err)
	for text != "" {
		text = m.index(text)
	}
	return m, nil
}

// index records the definition with which text starts, and returns what follows it.
func (m *Module) index(text string) string {
	line, rest, _ := strings.Cut(text, "\n")
	switch {
	case strings.HasPrefix(line, "!"):
		name, node, _ := strings.Cut(line[1:], " = ")
		m.nodeTexts[name] = node
	case strings.HasPrefix(line, "%"):
		s := m.scan(line)
		name := s.name('%')
		s.expect("=")
		m.typeTexts[name] = s.rest()
	case strings.HasPrefix(line, "@"):
		name := m.scan(line).name('@')
		m.globalTexts[name] = line
		m.globalNames = append(m.globalNames, name)
	case strings.HasPrefix(line, "define "):
		s := m.scan(line)
		body, after, closed := strings.Cut(text, "\n}")
		if !closed {
			s.fail("a function with no end")
		}
		kernel := false
		for !strings.HasPrefix(s.token, "@") {
			kernel = s.take() == "spir_kernel" || kernel
		}
		name := s.name('@')
		m.functionTexts[name] = body
		if kernel {
			m.kernelNames = append(m.kernelNames, name)
		}
		return after
	}
	return rest
}

// catch turns the reader's panic into the error of an exported function.
func (m *Module) catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case *SyntaxError:
		*err = failure
	default:
		panic(failure)
	}
}

// Kernels lists the names of the kernels, in the order of the module.
func (m *Module) Kernels() []string { return m.kernelNames }

// Globals lists the names of the variables outside functions, in the order of the module.
func (m *Module) Globals() []string { return m.globalNames }

// Function reads a function. It returns nil if the module does not define it.
func (m *Module) Function(name string) (f *Function, err error) {
	defer m.catch(&err)
	return lookUp(m.functions, m.functionTexts, name, m.readFunction), nil
}

// Global reads a variable outside functions. It returns nil if the module does not declare it.
func (m *Module) Global(name string) (g *Global, err error) {
	defer m.catch(&err)
	return lookUp(m.globals, m.globalTexts, name, m.readGlobal), nil
}

func lookUp[T any](cache map[string]*T, texts map[string]string, name string, read func(string) *T) *T {
	if text, defined := texts[name]; defined && cache[name] == nil {
		cache[name] = read(text)
	}
	return cache[name]
}

// Global is a variable in global, constant or local memory.
type Global struct {
	Name  string
	Type  *Type
	Space Space
	// Initial is nil if the module only declares the variable.
	Initial  *Value
	Constant bool
	// Variable is nil for what the compiler made up.
	Variable *Variable
}

func (m *Module) readGlobal(text string) *Global {
	s := m.scan(text)
	g := &Global{Name: s.name('@')}
	external := false
	for word := s.take(); word != "global" && !g.Constant; {
		switch word {
		case "external", "extern_weak":
			external = true
		case "addrspace":
			g.Space = s.space()
		case "constant":
			g.Constant = true
			continue
		}
		word = s.take()
	}
	g.Type = s.readType()
	if !external {
		g.Initial = s.value(g.Type)
	}
	if node := s.trailer().debug; node != "" {
		g.Variable = m.variable(m.node(node).fields["var"])
	}
	return g
}
