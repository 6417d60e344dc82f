package symbols

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"
	"strings"
)

// Function is a function's code, or one place where it was inlined.
type Function struct {
	entry *entry
	// host is the function whose frame holds this one: itself, unless it is inlined.
	host *entry
}

// Place is one level of the calls at an address.
type Place struct {
	Location
	Instance *Function // nil without debug information
}

type functionRange struct {
	low, high uint64
	entry     *entry
}

func (u *unit) functionAt(address uint64) *entry {
	if u.functions == nil {
		for _, e := range u.read() {
			if e.Tag == dwarf.TagSubprogram {
				for _, r := range e.ranges() {
					u.functions = append(u.functions, functionRange{r[0], r[1], e})
				}
			}
		}
		slices.SortStableFunc(u.functions, func(a, b functionRange) int { return cmp.Compare(a.low, b.low) })
	}
	i := sort.Search(len(u.functions), func(i int) bool { return u.functions[i].low > address }) - 1
	if i < 0 || address >= u.functions[i].high {
		return nil
	}
	return u.functions[i].entry
}

// innerAt returns the block or inlined call, directly inside this entry, that covers an address.
func (e *entry) innerAt(address uint64) *entry {
	for _, child := range e.children {
		isBlock := child.Tag == dwarf.TagLexDwarfBlock
		if (isBlock || child.Tag == dwarf.TagInlinedSubroutine) && child.covers(address) {
			return child
		} else if isBlock && len(child.ranges()) == 0 {
			if inner := child.innerAt(address); inner != nil {
				return inner
			}
		}
	}
	return nil
}

// Places returns the inlined calls at an address, innermost first, and last the function that holds them.
// There is always one. The caller must not change them.
func (m *Module) Places(address uint64) []Place {
	if m.places[address] == nil {
		places := m.placesFromDebugInfo(address)
		if len(places) == 0 {
			places = []Place{{}}
		}
		if outermost := &places[len(places)-1]; outermost.Function == "" {
			outermost.Function = readableName(m.symbolAt(address).Name)
		}
		m.places[address] = places
	}
	return m.places[address]
}

func (m *Module) placesFromDebugInfo(address uint64) (places []Place) {
	defer m.survive()
	u := m.unitAt(address)
	if u == nil {
		return nil
	}
	r, host := u.lineTable().at(address), u.functionAt(address)
	if host == nil {
		return []Place{{Location: Location{File: r.file, Line: r.line}}}
	}
	for e := host; e != nil; e = e.innerAt(address) {
		if e.Tag == dwarf.TagLexDwarfBlock {
			continue
		}
		if len(places) > 0 {
			places[0].File, places[0].Line = e.file(dwarf.AttrCallFile), int(e.number(dwarf.AttrCallLine))
		}
		places = slices.Insert(places, 0, Place{Location{e.qualifiedName(), r.file, r.line}, &Function{e, host}})
	}
	return places
}

// Is reports whether two are the same code. Either may be nil, and is then no function's.
func (f *Function) Is(other *Function) bool {
	return f != nil && other != nil && f.entry == other.entry
}

// IsInlined reports whether the function has no frame of its own.
func (f *Function) IsInlined() bool { return f.entry != f.host }

// Start returns the address at which the function is entered.
func (f *Function) Start() uint64 {
	ranges := f.entry.ranges()
	if start, ok := f.entry.Val(dwarf.AttrEntrypc).(uint64); ok && f.entry.covers(start) {
		return start
	} else if len(ranges) == 0 {
		return 0
	}
	return ranges[0][0]
}

// body returns the address past the prologue, from which on the arguments can be read.
func (f *Function) body() uint64 {
	start := f.Start()
	if f.IsInlined() || start == 0 {
		return start
	}
	rows := slices.DeleteFunc(slices.Clone(f.entry.unit.lineTable().between(start, f.entry.ranges()[0][1])), func(r row) bool { return r.end })
	if i := slices.IndexFunc(rows, func(r row) bool { return r.endsPrologue }); i >= 0 {
		return rows[i].address
	} else if len(rows) > 1 && !f.hasLocationLists() {
		return rows[1].address
	}
	return start
}

// hasLocationLists marks optimised code, whose variables are described from its first instruction on.
func (f *Function) hasLocationLists() bool {
	return slices.ContainsFunc(f.entry.children, func(e *entry) bool {
		_, single := e.Val(dwarf.AttrLocation).([]byte)
		return e.Val(dwarf.AttrLocation) != nil && !single
	})
}

// site returns where a breakpoint on the function stops.
func (f *Function) site() Site {
	address := f.body()
	places := f.entry.unit.info.module.Places(address)
	hidden := max(0, slices.IndexFunc(places, func(p Place) bool { return f.Is(p.Instance) }))
	return Site{address, places[hidden].Location, hidden}
}

// Site returns where a breakpoint on the function stops.
func (f *Function) Site() Site {
	defer f.entry.unit.info.module.survive()
	return f.site()
}

// Statements returns the addresses at which statements begin, in the whole of the function that holds this one.
func (f *Function) Statements() (addresses []uint64) {
	for _, span := range f.host.ranges() {
		for _, r := range f.host.unit.lineTable().between(span[0], span[1]) {
			if r.statement && r.line != 0 {
				addresses = append(addresses, r.address)
			}
		}
	}
	return slices.Compact(addresses)
}

// blocksAt returns the function's blocks that cover an address, innermost first, and last the function itself.
func (f *Function) blocksAt(address uint64) []*entry {
	blocks := []*entry{f.entry}
	for inner := f.entry.innerAt(address); inner != nil && inner.Tag == dwarf.TagLexDwarfBlock; inner = inner.innerAt(address) {
		blocks = slices.Insert(blocks, 0, inner)
	}
	return blocks
}

// FunctionSites returns where breakpoints on the functions of a name stop. In the user's own modules that takes in
// the places where they were inlined.
func (m *Module) FunctionSites(name string) (sites []Site) {
	defer m.survive()
	for _, address := range m.symbolsNamed(name) {
		places := m.Places(address)
		if outermost := places[len(places)-1]; outermost.Instance != nil && outermost.Instance.Start() == address {
			sites = append(sites, outermost.Instance.site())
		} else {
			sites = append(sites, Site{address, outermost.Location, len(places) - 1})
		}
	}
	if !IsSystem(m.Path) && m.debug() != nil {
		for e := range m.debug().named(lastPart(name)) {
			if e.isCode() && namesFunction(name, e.qualifiedName()) && !e.isSplitOff() {
				sites = append(sites, e.asFunction().site())
			}
		}
	}
	slices.SortFunc(sites, func(a, b Site) int { return cmp.Compare(a.Address, b.Address) })
	return slices.CompactFunc(sites, func(a, b Site) bool { return a.Address == b.Address })
}

func (e *entry) isCode() bool {
	return (e.Tag == dwarf.TagSubprogram || e.Tag == dwarf.TagInlinedSubroutine) && len(e.ranges()) > 0
}

func (e *entry) asFunction() *Function {
	host := e
	for host.Tag != dwarf.TagSubprogram && host.parent != nil {
		host = host.parent
	}
	return &Function{e, host}
}

// isSplitOff marks the later part of a function that gcc has cut in two. Its first part has the breakpoint.
func (e *entry) isSplitOff() bool {
	if e.Tag == dwarf.TagSubprogram {
		return strings.Contains(e.unit.info.module.symbolAt(e.asFunction().Start()).Name, ".part.")
	}
	// Such a part, inlined back, is called from the line that declares the function.
	return e.number(dwarf.AttrCallLine) == e.number(dwarf.AttrDeclLine) && e.asFunction().host.name() == e.name()
}
