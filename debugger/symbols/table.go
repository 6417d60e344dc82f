package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// symbolTable holds the ELF symbols that a module defines, which even a stripped library has for what it exports.
type symbolTable struct {
	all       []elf.Symbol
	functions []elf.Symbol // by address; nil until an address is looked up
	byName    map[string]int
}

func (m *Module) readSymbols() *symbolTable {
	defer m.survive()
	// Either table may be missing.
	dynamic, _ := m.file.DynamicSymbols()
	static, _ := m.file.Symbols()
	if len(static) == 0 {
		static, _ = m.debugFile().Symbols()
	}
	return &symbolTable{all: slices.DeleteFunc(append(dynamic, static...), func(s elf.Symbol) bool { return s.Section == elf.SHN_UNDEF })}
}

func isFunction(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) == elf.STT_FUNC }

func (m *Module) symbols() *symbolTable { return cmp.Or(m.table(), &symbolTable{}) }

// symbolAt gives no name where none covers the address: the nearest one before it would mislead.
func (m *Module) symbolAt(address uint64) elf.Symbol {
	t := m.symbols()
	if t.functions == nil {
		t.functions = slices.DeleteFunc(slices.Clone(t.all), func(s elf.Symbol) bool { return !isFunction(s) || s.Size == 0 })
		// Of several names for one function, the plainest goes last.
		slices.SortFunc(t.functions, func(a, b elf.Symbol) int {
			return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(len(b.Name), len(a.Name)))
		})
	}
	i := sort.Search(len(t.functions), func(i int) bool { return t.functions[i].Value > address }) - 1
	if i < 0 || address >= t.functions[i].Value+t.functions[i].Size {
		return elf.Symbol{}
	}
	return t.functions[i]
}

func readableName(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, "@")
	return demangle.Filter(symbol, demangle.NoParams)
}

// Symbol returns the address of a function or a variable, by its name as the linker knows it.
func (m *Module) Symbol(name string) (uint64, bool) {
	t := m.symbols()
	if t.byName == nil {
		t.byName = make(map[string]int, len(t.all))
		for i, s := range slices.Backward(t.all) {
			t.byName[s.Name] = i
		}
	}
	i, ok := t.byName[name]
	if !ok {
		return 0, false
	}
	return t.all[i].Value, true
}

// Exports reports whether the module's dynamic symbols may have one of that name. It is quick, and reads no table.
func (m *Module) Exports(name string) bool {
	return bytes.Contains(sectionData(m.file, ".dynstr"), []byte(name+"\x00"))
}

// withoutTemplates drops template arguments, and the tags that gcc adds to some names.
func withoutTemplates(name string) string {
	if strings.Contains(name, "operator") {
		return name
	}
	var plain strings.Builder
	depth := 0
	for _, r := range name {
		switch {
		case r == '<' || r == '[':
			depth++
		case r == '>' || r == ']':
			depth--
		case depth == 0:
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

func lastPart(name string) string {
	name = withoutTemplates(name)
	return name[strings.LastIndex(name, ":")+1:]
}

// namesFunction lets the user leave out namespaces, classes and template arguments.
func namesFunction(wanted, qualified string) bool {
	if !strings.Contains(wanted, "<") {
		qualified = withoutTemplates(qualified)
	}
	return strings.HasSuffix("::"+qualified, "::"+wanted)
}

func (m *Module) symbolsNamed(wanted string) (addresses []uint64) {
	last := strings.TrimPrefix(lastPart(wanted), "~")
	for _, s := range m.symbols().all {
		if isFunction(s) && strings.Contains(s.Name, last) && (s.Name == wanted || namesFunction(wanted, readableName(s.Name))) {
			addresses = append(addresses, s.Value)
		}
	}
	return addresses
}
