package host

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"clscope/debugger/amd64"
	"clscope/debugger/expr"
	"clscope/debugger/symbols"
	"clscope/opencl/api"
)

// scope gives names the meaning that they have in one frame.
type scope struct {
	*activation
	instance *symbols.Function
	// extra are the arguments or the status of the OpenCL call at which the thread stands. They hide the frame's
	// own variables only if extraFirst is set.
	extra      []Variable
	extraFirst bool
}

// Variable is a value with its name.
type Variable struct {
	Name       string
	Value      expr.Value
	IsArgument bool
}

func (f Frame) scope() *scope { return &scope{activation: f.activation, instance: f.instance} }

func (s *scope) Read(address uint64, into []byte) error { return s.Memory.Read(address, into) }

func (s *scope) Call(string, []expr.Value) (expr.Value, bool) { return expr.Value{}, false }

func (s *scope) locals() []symbols.Variable {
	if s.instance == nil {
		return nil
	}
	return s.instance.Variables(s.Address)
}

// variables lists the frame's arguments and locals, less those that an inner block hides.
func (s *scope) variables() (variables []Variable) {
	if s.extraFirst {
		variables = slices.Clone(s.extra)
	}
	for _, v := range s.locals() {
		if !v.IsHidden() && !slices.ContainsFunc(variables, func(inner Variable) bool { return inner.Name == v.Name() }) {
			variables = append(variables, Variable{v.Name(), v.Value(&s.Frame), v.IsArgument()})
		}
	}
	return variables
}

func (s *scope) Lookup(name string) (expr.Value, bool) {
	if register, found := amd64.Named(strings.TrimPrefix(name, "$")); found && name[0] == '$' {
		return expr.Held(expr.UlongType, s.Memory, s.Registers.Bytes(register), nil), true
	}
	extra := slices.IndexFunc(s.extra, func(v Variable) bool { return v.Name == name })
	if extra < 0 || !s.extraFirst {
		if v, found := s.local(name); found {
			return v, true
		}
	}
	if extra >= 0 {
		return s.extra[extra].Value, true
	} else if n, found := api.Lookup(name); found {
		// The headers define these as macros, which debug information leaves out.
		return expr.Number(expr.LongType, nil, uint64(n)), true
	}
	return s.global(name)
}

// local also finds the members of the object whose method this is, and so what a lambda has captured.
func (s *scope) local(name string) (expr.Value, bool) {
	locals := s.locals()
	if i := slices.IndexFunc(locals, func(v symbols.Variable) bool { return v.Name() == name }); i >= 0 {
		return locals[i].Value(&s.Frame), true
	}
	if i := slices.IndexFunc(locals, func(v symbols.Variable) bool { return v.Name() == "this" }); i >= 0 {
		if this := locals[i].Value(&s.Frame); this.Type.Kind == expr.Pointer {
			return this.Target().Member(name)
		}
	}
	return expr.Value{}, false
}

// searchOrder has the frame's own module first, then the executable, and the system's libraries last.
func (s *scope) searchOrder() []*mapping {
	rank := func(m *mapping) int {
		return slices.Index([]bool{m == s.mapping, s.image.isExecutable(m), !symbols.IsSystem(m.Path), true}, true)
	}
	return slices.SortedStableFunc(slices.Values(s.image.mappings), func(a, b *mapping) int { return cmp.Compare(rank(a), rank(b)) })
}

func (s *scope) global(name string) (expr.Value, bool) {
	for _, m := range s.searchOrder() {
		if v, found := m.Global(name, s.instance); found {
			frame := s.image.globalFrame(m, &s.Registers)
			return s.copied(v, v.Value(&frame), m), true
		}
	}
	return expr.Value{}, false
}

// copied finds the live copy of a library's variable that the executable uses, and has therefore taken over.
func (s *scope) copied(v symbols.Variable, value expr.Value, owner *mapping) expr.Value {
	address, inMemory := value.Address()
	if own, linked := owner.Symbol(v.LinkName()); v.LinkName() == "" || !inMemory || !linked || own+owner.bias != address || !owner.Exports(v.LinkName()) {
		return value
	}
	for _, m := range s.image.mappings {
		if copied, found := m.Symbol(v.LinkName()); s.image.isExecutable(m) && found && m.Exports(v.LinkName()) {
			return expr.At(value.Type, s.Memory, copied+m.bias)
		}
	}
	return value
}

func (s *scope) Type(name string) *expr.Type {
	for _, m := range s.searchOrder() {
		if t := m.Type(name, s.instance); t != nil {
			return t
		}
	}
	return nil
}

// ErrNoFrame is returned where a thread has no frame to look at.
var ErrNoFrame = errors.New("the thread has no frame")
