package ir

import (
	"strconv"
	"strings"
)

// File is a source file, as clang was told of it or as #line names it.
type File struct{ Name, Directory string }

// Scope is a function or a block in the source.
type Scope struct {
	// Parent is nil for a function.
	Parent *Scope
	// Function is the name in the source of the function that holds the scope.
	Function string
	File     File
	Line     int
}

// Location is a place in the source.
type Location struct {
	Line, Column int
	// Scope is never nil, and gives the file.
	Scope *Scope
}

// Variable is a variable or a parameter in the source.
type Variable struct {
	Name string
	Type *SourceType
	// Scope is nil at program scope.
	Scope *Scope
	Line  int
	// Parameter counts from 1, and is 0 for other variables.
	Parameter int
}

type debugCache struct {
	files     map[string]File
	scopes    map[string]*Scope
	locations map[string]*Location
	variables map[string]*Variable
	types     map[string]*SourceType
	pending   []pendingPointer
}

func newDebugCache() debugCache {
	return debugCache{map[string]File{}, map[string]*Scope{}, map[string]*Location{}, map[string]*Variable{}, map[string]*SourceType{}, nil}
}

// node is a metadata node: a record with fields, or a tuple. Values are their first tokens, so references keep their "!".
type node struct {
	*scanner
	kind   string
	fields map[string]string
	items  []string
}

func (n node) text(field string) string { return unquote(n.fields[field]) }

func (n node) integer(field string) int64 {
	value, err := strconv.ParseInt(n.fields[field], 10, 64)
	if err != nil {
		unsigned, _ := strconv.ParseUint(n.fields[field], 10, 64)
		return int64(unsigned)
	}
	return value
}

// node reads the node that a reference names. A missing one is empty.
func (m *Module) node(reference string) node {
	s := m.scan(m.nodeTexts[strings.TrimPrefix(reference, "!")])
	n := node{scanner: s}
	if s.token == "" {
		return n
	}
	first := func(closing string) string {
		s.accept("i32")
		token := s.token
		for s.token != "," && s.token != closing {
			s.skip()
		}
		return token
	}
	s.accept("distinct")
	if n.kind = s.take(); s.accept("{") {
		s.list("}", func() { n.items = append(n.items, first("}")) })
		return n
	}
	n.fields = map[string]string{}
	s.expect("(")
	s.list(")", func() {
		name := s.take()
		s.accept(":")
		n.fields[name] = first(")")
	})
	return n
}

// remember reads a node once.
func remember[T any](m *Module, cache map[string]T, reference string, read func(node) T) T {
	value, known := cache[reference]
	if !known {
		n := m.node(reference)
		defer n.nest()()
		value = read(n)
		cache[reference] = value
	}
	return value
}

func (m *Module) file(reference string) File {
	return remember(m, m.debug.files, reference, func(n node) File { return File{n.text("filename"), n.text("directory")} })
}

func (m *Module) scope(reference string) *Scope {
	return remember(m, m.debug.scopes, reference, func(n node) *Scope {
		scope := &Scope{File: m.file(n.fields["file"]), Line: int(n.integer("line"))}
		switch n.kind {
		case "!DISubprogram":
			scope.Function = n.text("name")
		case "!DILexicalBlock", "!DILexicalBlockFile":
			if scope.Parent = m.scope(n.fields["scope"]); scope.Parent == nil {
				return nil
			}
			scope.Function = scope.Parent.Function
		default:
			return nil
		}
		return scope
	})
}

func (m *Module) location(reference string) *Location {
	return remember(m, m.debug.locations, reference, func(n node) *Location {
		scope := m.scope(n.fields["scope"])
		if scope == nil {
			return nil
		}
		return &Location{Line: int(n.integer("line")), Column: int(n.integer("column")), Scope: scope}
	})
}

func (m *Module) variable(reference string) *Variable {
	return remember(m, m.debug.variables, reference, func(n node) *Variable {
		if n.text("name") == "" {
			return nil
		}
		return &Variable{
			Name: n.text("name"), Type: m.sourceType(n.fields["type"]), Scope: m.scope(n.fields["scope"]),
			Line: int(n.integer("line")), Parameter: int(n.integer("arg")),
		}
	})
}
