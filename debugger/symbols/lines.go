package symbols

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
)

// lineTable is a unit's rows by address, since optimised code has its sequences in any order.
type lineTable struct {
	rows  []row
	files []string // by the number that entries give
}

type row struct {
	address                 uint64
	file                    string
	line                    int
	statement, endsPrologue bool
	end                     bool // of a sequence; the row covers no instruction
}

func (u *unit) lineTable() *lineTable {
	if u.lines != nil {
		return u.lines
	}
	t := &lineTable{}
	u.lines = t
	reader, _ := u.info.LineReader(u.head)
	if reader == nil {
		return t
	}
	paths := map[*dwarf.LineFile]string{nil: ""}
	for _, file := range reader.Files() {
		if file != nil {
			paths[file] = u.sourcePath(file.Name)
		}
		t.files = append(t.files, paths[file])
	}
	var sequence []row
	branches := false
	for next := (dwarf.LineEntry{}); reader.Next(&next) == nil; {
		if !next.EndSequence {
			r := row{next.Address, paths[next.File], next.Line, next.IsStmt, next.PrologueEnd, false}
			// As in gdb, the rows that only tell a line's branches apart begin no statement of their own.
			continues := len(sequence) > 0 && sequence[len(sequence)-1].line == r.line && sequence[len(sequence)-1].file == r.file
			if branches = (continues && branches) || next.Discriminator != 0; continues && branches && sequence[len(sequence)-1].address != r.address {
				r.statement = false
			}
			sequence = append(sequence, r)
			continue
		}
		sequence = slices.DeleteFunc(sequence, func(r row) bool { return r.address == next.Address })
		if len(sequence) > 0 && u.info.module.isCode(sequence[0].address) {
			t.rows = append(append(t.rows, sequence...), row{address: next.Address, end: true})
		}
		sequence = sequence[:0]
	}
	// Where one sequence ends and another starts, the start counts.
	sort.SliceStable(t.rows, func(i, j int) bool {
		a, b := &t.rows[i], &t.rows[j]
		return a.address < b.address || (a.address == b.address && a.end && !b.end)
	})
	return t
}

// sourcePath places a relative name, as reproducible builds record, in the nearest folder above the module.
func (u *unit) sourcePath(name string) string {
	if built, _ := u.head.Val(dwarf.AttrCompDir).(string); filepath.IsAbs(built) && !filepath.IsAbs(name) {
		name = filepath.Join(built, name)
	}
	module := u.info.module.Path
	for dir := filepath.Dir(module); !filepath.IsAbs(name) && !IsSystem(module) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return filepath.Clean(name)
}

// file returns the source file that an attribute names by its number.
func (e *entry) file(attribute dwarf.Attr) string {
	holder := e.holder(attribute)
	files := holder.unit.lineTable().files
	if i, ok := holder.Val(attribute).(int64); ok && i >= 0 && i < int64(len(files)) {
		return files[i]
	}
	return ""
}

// between returns the rows that start from low up to high.
func (t *lineTable) between(low, high uint64) []row {
	from := func(address uint64) int {
		return sort.Search(len(t.rows), func(i int) bool { return t.rows[i].address >= address })
	}
	return t.rows[from(low):from(high)]
}

// at returns the row of an address. Of several at one address, that is the last that begins a statement.
func (t *lineTable) at(address uint64) row {
	rows := t.between(0, address+1)
	if len(rows) == 0 || rows[len(rows)-1].end {
		return row{}
	}
	// Line zero marks what the compiler added, which is told as part of the line before.
	for len(rows) > 1 && rows[len(rows)-1].line == 0 && !rows[len(rows)-2].end {
		rows = rows[:len(rows)-1]
	}
	last := rows[len(rows)-1]
	for _, r := range slices.Backward(rows) {
		if r.address != last.address {
			break
		} else if r.statement && r.line != 0 {
			return r
		}
	}
	return last
}

// BeginsStatement reports whether a statement starts at an address.
func (m *Module) BeginsStatement(address uint64) bool {
	defer m.survive()
	u := m.unitAt(address)
	if u == nil {
		return false
	}
	r := u.lineTable().at(address)
	return r.address == address && r.statement
}

// NamesFile reports whether what the user wrote is a file's path, or its last parts.
func NamesFile(wanted, path string) bool {
	if !filepath.IsAbs(wanted) {
		return strings.HasSuffix("/"+path, "/"+filepath.Clean(wanted))
	} else if !filepath.IsAbs(path) {
		return strings.HasSuffix(wanted, "/"+path)
	}
	if filepath.Base(wanted) != filepath.Base(path) {
		return false
	}
	a, _ := os.Stat(wanted)
	b, _ := os.Stat(path)
	// A program that was built elsewhere is matched to the user's copy of its source by the name alone.
	return b == nil || os.SameFile(a, b)
}

// mayUseFile spares the reading of a system library's debug information, which every line breakpoint would cause.
func (m *Module) mayUseFile(name string) bool {
	if !IsSystem(m.Path) {
		return true
	}
	names := sectionData(m.debugFile(), ".debug_line_str")
	if names == nil {
		names = sectionData(m.debugFile(), ".debug_line")
	}
	name = filepath.Base(name) + "\x00"
	return bytes.Contains(names, []byte("\x00"+name)) || bytes.Contains(names, []byte("/"+name))
}

// unitsUsing returns the units that name a file, with the paths under which they do.
func (d *debugInfo) unitsUsing(wanted string) map[*unit][]string {
	using := map[*unit][]string{}
	for _, u := range d.units {
		reader, _ := d.LineReader(u.head)
		if reader == nil {
			continue
		}
		for _, file := range reader.Files() {
			if file != nil && filepath.Base(file.Name) == filepath.Base(wanted) && NamesFile(wanted, u.sourcePath(file.Name)) {
				using[u] = append(using[u], u.sourcePath(file.Name))
			}
		}
	}
	return using
}

// Site is an address at which a breakpoint stops.
type Site struct {
	Address uint64
	Location
	// Hidden is how many inlined calls begin at the address, inside the function that the breakpoint is in.
	Hidden int
}

// LineSites returns where a line's code starts, in each function or block that has some. A line without code
// stands for the next that has. Known tells whether the module has code from the file at all.
func (m *Module) LineSites(file string, line int) (sites []Site, known bool) {
	defer m.survive()
	if !m.mayUseFile(file) || m.debug() == nil {
		return nil, false
	}
	var best []row
	for u, paths := range m.debug().unitsUsing(file) {
		for _, r := range u.lineTable().rows {
			if !r.statement || !slices.Contains(paths, r.file) || m.unitAt(r.address) != u {
				continue
			}
			if known = true; r.line >= line && (best == nil || r.line < best[0].line) {
				best = []row{r}
			} else if best != nil && r.line == best[0].line {
				best = append(best, r)
			}
		}
	}
	slices.SortFunc(best, func(a, b row) int { return cmp.Compare(a.address, b.address) })
	seen := map[*entry]bool{}
	for _, r := range best {
		if site, block := m.siteOf(r); block == nil || !seen[block] {
			seen[block], sites = true, append(sites, site)
		}
	}
	return slices.CompactFunc(sites, func(a, b Site) bool { return a.Address == b.Address }), known
}

// siteOf also returns the innermost block of the function that the row's line is in.
func (m *Module) siteOf(r row) (Site, *entry) {
	places := m.Places(r.address)
	hidden, declared := 0, int64(-1)
	for i, p := range places {
		if p.Instance != nil && p.Instance.entry.file(dwarf.AttrDeclFile) == r.file {
			if line := p.Instance.entry.number(dwarf.AttrDeclLine); line <= int64(r.line) && line > declared {
				hidden, declared = i, line
			}
		}
	}
	f := places[hidden].Instance
	site := Site{r.address, Location{places[hidden].Function, r.file, r.line}, hidden}
	if f == nil {
		return site, nil
	}
	if !f.IsInlined() && r.address == f.Start() && f.body() != r.address {
		site = f.site()
	}
	return site, f.blocksAt(site.Address)[0]
}

// Sources lists the files, other than the system's, from which the module has code.
func (m *Module) Sources() (paths []string) {
	defer m.survive()
	if m.debug() == nil {
		return nil
	}
	found := map[string]bool{"": true}
	for _, u := range m.debug().units {
		for _, r := range u.lineTable().rows {
			if !found[r.file] {
				found[r.file], paths = true, append(paths, r.file)
			}
		}
	}
	return slices.DeleteFunc(paths, IsSystem)
}
