// Package symbols finds the function and source line of an address in a host executable or library.
package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/ianlancetaylor/demangle"
)

// Location is what is known of an address. Any part may be empty.
type Location struct {
	Function string
	File     string
	Line     int
}

// Cache keeps the modules that have been read. Any goroutine may use it, and the zero value is ready.
type Cache struct {
	mu      sync.Mutex
	modules map[version]*module
}

type version struct {
	path     string
	modified time.Time
}

type module struct {
	path      string
	functions []elf.Symbol // by address
	debug     *dwarf.Data
	lines     map[dwarf.Offset][]dwarf.LineEntry // of each unit that has been asked for, by address
}

// Locate looks an address up in the module at path. The time of the file's last change tells its builds apart.
func (c *Cache) Locate(path string, modified time.Time, address uint64) Location {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := version{path, modified}
	if c.modules == nil {
		c.modules = map[version]*module{}
	}
	if c.modules[key] == nil {
		c.modules[key] = load(path)
	}
	m := c.modules[key]
	location := Location{Function: m.functionAt(address)}
	if entry, found := m.lineAt(address); found {
		location.File, location.Line = m.sourcePath(entry.File.Name), entry.Line
	}
	return location
}

// load takes whatever the file has: stripped modules are common, and then only the address is shown.
func load(path string) *module {
	m := &module{path: path, lines: map[dwarf.Offset][]dwarf.LineEntry{}}
	file, err := elf.Open(path)
	if err != nil {
		return m
	}
	defer file.Close()
	static, _ := file.Symbols()
	dynamic, _ := file.DynamicSymbols()
	m.functions = slices.DeleteFunc(append(static, dynamic...), func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0 })
	slices.SortFunc(m.functions, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	m.debug, _ = file.DWARF()
	return m
}

func (m *module) functionAt(address uint64) string {
	i := sort.Search(len(m.functions), func(i int) bool { return m.functions[i].Value > address }) - 1
	if i < 0 || address >= m.functions[i].Value+m.functions[i].Size {
		return ""
	}
	return demangle.Filter(m.functions[i].Name, demangle.NoParams)
}

func (m *module) lineAt(address uint64) (dwarf.LineEntry, bool) {
	if m.debug == nil {
		return dwarf.LineEntry{}, false
	}
	unit, err := m.debug.Reader().SeekPC(address)
	if err != nil {
		return dwarf.LineEntry{}, false
	}
	lines, read := m.lines[unit.Offset]
	if !read {
		lines = m.readLines(unit)
		m.lines[unit.Offset] = lines
	}
	i := sort.Search(len(lines), func(i int) bool { return lines[i].Address > address }) - 1
	if i < 0 || lines[i].EndSequence || lines[i].File == nil || lines[i].Line == 0 {
		return dwarf.LineEntry{}, false
	}
	return lines[i], true
}

// readLines sorts a unit's table, since optimised code has its sequences in any order.
func (m *module) readLines(unit *dwarf.Entry) (lines []dwarf.LineEntry) {
	reader, err := m.debug.LineReader(unit)
	for entry := (dwarf.LineEntry{}); err == nil && reader != nil && reader.Next(&entry) == nil; {
		// A row at the very end of its sequence covers no instruction.
		for entry.EndSequence && len(lines) > 0 && lines[len(lines)-1].Address == entry.Address && !lines[len(lines)-1].EndSequence {
			lines = lines[:len(lines)-1]
		}
		lines = append(lines, entry)
	}
	// Where one sequence ends and another starts, the start counts.
	sort.SliceStable(lines, func(i, j int) bool {
		a, b := lines[i], lines[j]
		return a.Address < b.Address || (a.Address == b.Address && a.EndSequence && !b.EndSequence)
	})
	return lines
}

// sourcePath places a relative name, as reproducible builds record, in the nearest folder above the module.
func (m *module) sourcePath(name string) string {
	for dir := filepath.Dir(m.path); !filepath.IsAbs(name) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return name
}
