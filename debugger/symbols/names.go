package symbols

import (
	"debug/dwarf"
	"iter"
	"slices"
	"strings"

	"clscope/debugger/expr"
)

func (e *entry) isType() bool {
	return e.isAggregate() || e.Tag == dwarf.TagTypedef || e.Tag == dwarf.TagEnumerationType || e.Tag == dwarf.TagBaseType
}

func (e *entry) isLocal() bool {
	for p := e.parent; p != nil; p = p.parent {
		if p.Tag == dwarf.TagSubprogram {
			return true
		}
	}
	return false
}

// key returns the name under which an entry is listed, or "" for one that cannot be looked up from outside.
func (e *entry) key() string {
	switch {
	case e.Tag == dwarf.TagSubprogram || e.Tag == dwarf.TagInlinedSubroutine:
		if e.Val(dwarf.AttrLowpc) != nil || e.Val(dwarf.AttrRanges) != nil {
			return withoutTemplates(e.name())
		}
	case e.Tag == dwarf.TagVariable || e.Tag == dwarf.TagMember:
		if (e.Val(dwarf.AttrConstValue) != nil || (e.Tag == dwarf.TagVariable && !e.isDeclaration())) && !e.isLocal() {
			return e.name()
		}
	case e.Tag == dwarf.TagEnumerator, e.isType() && !e.isDeclaration():
		return e.name()
	}
	return ""
}

func (u *unit) named(key string) []*entry {
	if u.names == nil {
		u.names = map[string][]*entry{}
		for _, e := range u.read() {
			if key := e.key(); key != "" {
				u.names[key] = append(u.names[key], e)
			}
		}
	}
	return u.names[key]
}

// mentions lists the names that a unit has outside its functions' bodies, without building its tree.
func (u *unit) mentions(note func(name string)) {
	reader := u.info.Reader()
	reader.Seek(u.head.Offset)
	for depth := 0; ; {
		next, _ := reader.Next()
		if next == nil {
			return
		}
		e := entry{Entry: next}
		name, _ := e.Val(dwarf.AttrName).(string)
		switch {
		case name == "", e.Tag == dwarf.TagMember && !e.isDeclaration(), e.isType() && e.isDeclaration():
		case e.Tag == dwarf.TagSubprogram:
			note(withoutTemplates(name))
		default:
			note(name)
		}
		switch {
		case e.Tag == 0:
			depth--
		case e.Children && (depth == 0 || e.Tag == dwarf.TagNamespace || e.isType()):
			depth++
		default:
			reader.SkipChildren()
		}
		if depth <= 0 {
			return
		}
	}
}

// named reads only the units that mention the name, and those of link-time optimisation, which name nothing
// themselves.
func (d *debugInfo) named(key string) iter.Seq[*entry] {
	const linkTime = "<artificial>"
	if d.index == nil {
		d.index = map[string][]*unit{}
		for _, u := range d.units {
			u.mentions(func(name string) {
				if units := d.index[name]; len(units) == 0 || units[len(units)-1] != u {
					d.index[name] = append(units, u)
				}
			})
		}
	}
	return func(yield func(*entry) bool) {
		if len(d.index[key]) == 0 {
			return
		}
		for _, u := range slices.Concat(d.index[key], d.index[linkTime]) {
			for _, e := range u.named(key) {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// candidates returns the qualified names that a name can stand for inside a function, nearest first.
func (f *Function) candidates(name string) (names []string) {
	if rest, global := strings.CutPrefix(name, "::"); global || f == nil {
		return []string{rest}
	}
	scopes := f.entry.scopes()
	for n := len(scopes); n >= 0; n-- {
		names = append(names, strings.Join(append(scopes[:n:n], name), "::"))
	}
	return names
}

// find looks for a name in the unit of the function from which it is seen, and then in the whole module.
func (m *Module) find(name string, from *Function, wanted func(*entry) bool) *entry {
	key := name[strings.LastIndex(name, ":")+1:]
	var sources []func() iter.Seq[*entry]
	if from != nil && from.entry.unit.info.module == m {
		sources = append(sources, func() iter.Seq[*entry] { return slices.Values(from.entry.holder(dwarf.AttrName).unit.named(key)) })
	}
	if _, linked := m.Symbol(key); (linked || !IsSystem(m.Path)) && m.debug() != nil {
		sources = append(sources, func() iter.Seq[*entry] { return m.debug().named(key) })
	}
	for _, source := range sources {
		for _, candidate := range from.candidates(name) {
			for e := range source() {
				if wanted(e) && e.hasName(candidate) {
					return e
				}
			}
		}
	}
	return nil
}

// hasName also takes a plain enum's name before one of its own.
func (e *entry) hasName(name string) bool {
	return e.qualifiedName() == name || (e.Tag == dwarf.TagEnumerator && e.parent.qualifiedName()+"::"+e.name() == name)
}

// Global finds a variable, a constant or a function outside any function. The function from which it is seen may be nil.
func (m *Module) Global(name string, from *Function) (v Variable, found bool) {
	defer m.survive()
	isValue := func(e *entry) bool {
		return !e.isType() && e.Tag != dwarf.TagInlinedSubroutine && (e.Tag != dwarf.TagSubprogram || e.isCode())
	}
	e := m.find(name, from, isValue)
	// With link-time optimisation one entry describes a variable, and another says where it is.
	if e != nil && e.Tag == dwarf.TagVariable && e.Val(dwarf.AttrLocation) == nil {
		if placed := m.find(name, from, func(other *entry) bool { return other.origin() != nil && other.origin().Offset == e.Offset }); placed != nil {
			e = placed
		}
	}
	return Variable{e}, e != nil
}

// Type finds a type by a name such as "size_t" or "struct node", or returns nil.
func (m *Module) Type(name string, from *Function) *expr.Type {
	defer m.survive()
	keyword, tag, tagged := strings.Cut(name, " ")
	if !tagged {
		tag = keyword
	}
	if e := m.find(tag, from, func(e *entry) bool { return e.isType() && (!tagged || e.Tag != dwarf.TagTypedef) }); e != nil {
		return typeOf(e, nil, 0)
	}
	return nil
}
