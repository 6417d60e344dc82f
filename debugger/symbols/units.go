package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"strings"

	"clscope/debugger/expr"
)

// maxChain bounds every chain of references, which a damaged file could close into a circle.
const maxChain = 200

// debugInfo is a module's DWARF.
type debugInfo struct {
	*dwarf.Data
	module   *Module
	units    []*unit     // by offset
	code     []unitRange // by address
	sections map[string][]byte
	index    map[string][]*unit // nil until a name is looked up
	types    map[dwarf.Offset]*expr.Type
}

type unitRange struct {
	low, high uint64
	unit      *unit
}

// unit is one compilation unit.
type unit struct {
	info      *debugInfo
	head      *dwarf.Entry
	version   int
	entries   []*entry // by offset; nil until read
	functions []functionRange
	names     map[string][]*entry
	lines     *lineTable
}

// entry is a debugging information entry in its tree.
type entry struct {
	*dwarf.Entry
	unit     *unit
	parent   *entry
	children []*entry
}

func (d *debugInfo) section(name string) []byte {
	data, read := d.sections[name]
	if !read {
		file := d.module.debugFile()
		if data = sectionData(file, ".debug_"+name); data == nil {
			data = sectionData(file, ".zdebug_"+name)
		}
		d.sections[name] = data
	}
	return data
}

// readDebugInfo leaves out the sections, such as those of macros, that File.DWARF would also unpack.
func (m *Module) readDebugInfo() *debugInfo {
	defer m.survive()
	d := &debugInfo{module: m, sections: map[string][]byte{}, types: map[dwarf.Offset]*expr.Type{}}
	if d.section("info") == nil {
		return nil
	}
	var err error
	d.Data, err = dwarf.New(d.section("abbrev"), nil, nil, d.section("info"), d.section("line"), nil, d.section("ranges"), d.section("str"))
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		if data := d.section(name); data != nil && err == nil {
			err = d.AddSection(".debug_"+name, data)
		}
	}
	if err == nil {
		err = d.listUnits()
	}
	if err != nil {
		m.Err = fmt.Errorf("its debug information is damaged: %w", err)
		return nil
	}
	return d
}

func (d *debugInfo) listUnits() error {
	const lengthSize, longLength = 4, 0xffffffff
	info, reader := d.section("info"), d.Reader()
	for start := uint64(0); ; reader.SkipChildren() {
		head, err := reader.Next()
		if head == nil {
			slices.SortFunc(d.code, func(a, b unitRange) int { return cmp.Compare(a.low, b.low) })
			return err
		} else if head.Tag == 0 {
			continue
		}
		u := &unit{info: d, head: head}
		// Package dwarf keeps a unit's version to itself, and location lists depend on it.
		for start < uint64(head.Offset) {
			length := uint64(binary.LittleEndian.Uint32(info[start:]))
			if start += lengthSize; length == longLength {
				length, start = binary.LittleEndian.Uint64(info[start:]), start+8
			}
			u.version, start = int(info[start]), start+length
		}
		d.units = append(d.units, u)
		for _, r := range d.rangesOf(head) {
			d.code = append(d.code, unitRange{r[0], r[1], u})
		}
	}
}

// isCode is false for what the linker has dropped, whose debug information stays behind with an address near zero.
func (m *Module) isCode(address uint64) bool {
	return slices.ContainsFunc(m.file.Sections, func(s *elf.Section) bool { return s.Flags&elf.SHF_EXECINSTR != 0 && address-s.Addr < s.Size })
}

func (d *debugInfo) rangesOf(e *dwarf.Entry) [][2]uint64 {
	ranges, _ := d.Ranges(e) // an entry whose ranges cannot be read has no code
	return slices.DeleteFunc(ranges, func(r [2]uint64) bool { return r[0] >= r[1] || !d.module.isCode(r[0]) })
}

func (m *Module) unitAt(address uint64) *unit {
	d := m.debug()
	if d == nil {
		return nil
	}
	i := sort.Search(len(d.code), func(i int) bool { return d.code[i].low > address }) - 1
	// An inline function that several units define is in the ranges of them all, and the first one's code is kept.
	for i > 0 && d.code[i-1].high > address && d.code[i-1].unit.head.Offset < d.code[i].unit.head.Offset {
		i--
	}
	if i < 0 || address >= d.code[i].high {
		return nil
	}
	return d.code[i].unit
}

// read builds the unit's tree, of as much as can be read.
func (u *unit) read() []*entry {
	if u.entries != nil {
		return u.entries
	}
	reader := u.info.Reader()
	reader.Seek(u.head.Offset)
	for parent := (*entry)(nil); parent != nil || u.entries == nil; {
		next, _ := reader.Next()
		if next == nil {
			break
		} else if next.Tag == 0 && parent != nil {
			parent = parent.parent
			continue
		}
		e := &entry{Entry: next, unit: u, parent: parent}
		if u.entries = append(u.entries, e); parent != nil {
			parent.children = append(parent.children, e)
		}
		if next.Children {
			parent = e
		}
	}
	return u.entries
}

func (d *debugInfo) entryAt(offset dwarf.Offset) *entry {
	i := sort.Search(len(d.units), func(i int) bool { return d.units[i].head.Offset > offset }) - 1
	if i < 0 {
		return nil
	}
	entries := d.units[i].read()
	if i, found := slices.BinarySearchFunc(entries, offset, func(e *entry, offset dwarf.Offset) int { return cmp.Compare(e.Offset, offset) }); found {
		return entries[i]
	}
	return nil
}

// ownRef follows a reference of the entry itself.
func (e *entry) ownRef(attribute dwarf.Attr) *entry {
	if offset, ok := e.Val(attribute).(dwarf.Offset); ok {
		return e.unit.info.entryAt(offset)
	}
	return nil
}

// origin returns the entry that this one completes: an inline function's abstract form, or a declaration.
func (e *entry) origin() *entry {
	return cmp.Or(e.ownRef(dwarf.AttrAbstractOrigin), e.ownRef(dwarf.AttrSpecification))
}

// holder returns the entry that has an attribute for this one, or else the last of its origins.
func (e *entry) holder(attribute dwarf.Attr) *entry {
	for range maxChain {
		if e.Val(attribute) != nil {
			break
		}
		next := e.origin()
		if next == nil {
			break
		}
		e = next
	}
	return e
}

func (e *entry) attr(attribute dwarf.Attr) any   { return e.holder(attribute).Val(attribute) }
func (e *entry) ref(attribute dwarf.Attr) *entry { return e.holder(attribute).ownRef(attribute) }

func (e *entry) number(attribute dwarf.Attr) int64 {
	n, _ := e.attr(attribute).(int64)
	return n
}

func (e *entry) name() string {
	name, _ := e.attr(dwarf.AttrName).(string)
	return name
}

func (e *entry) linkageName() string {
	name, _ := e.attr(dwarf.AttrLinkageName).(string)
	return cmp.Or(name, e.name())
}

func (e *entry) isDeclaration() bool { return e.Val(dwarf.AttrDeclaration) != nil }

func (e *entry) isAggregate() bool {
	return e.Tag == dwarf.TagStructType || e.Tag == dwarf.TagClassType || e.Tag == dwarf.TagUnionType
}

// scopes returns the namespaces and classes around an entry's declaration, outermost first.
func (e *entry) scopes() (names []string) {
	const noAttribute = 0
	for p := e.holder(noAttribute).parent; p != nil && len(names) < maxChain; p = p.holder(noAttribute).parent {
		scoped := p.Tag == dwarf.TagNamespace || p.isAggregate() || (p.Tag == dwarf.TagEnumerationType && p.Val(dwarf.AttrEnumClass) != nil)
		if scoped && p.name() != "" {
			names = append(names, p.name())
		}
	}
	slices.Reverse(names)
	return names
}

func (e *entry) qualifiedName() string {
	if e.name() == "" {
		return ""
	}
	return strings.Join(append(e.scopes(), e.name()), "::")
}

func (e *entry) ranges() [][2]uint64 { return e.unit.info.rangesOf(e.Entry) }

func (e *entry) covers(address uint64) bool {
	return slices.ContainsFunc(e.ranges(), func(r [2]uint64) bool { return address >= r[0] && address < r[1] })
}
