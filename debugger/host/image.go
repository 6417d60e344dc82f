package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"clscope/debugger/amd64"
	"clscope/debugger/ptrace"
	"clscope/debugger/symbols"
	"clscope/opencl/agent"
)

const deletedSuffix = " (deleted)"

// image is what a process has run since its last exec.
type image struct {
	process    *ptrace.Process
	cache      *symbols.Cache
	executable string
	mappings   []*mapping // of code, by address
	// linkerTrap is where the dynamic linker tells of a change in the libraries, and linkerRecord its struct r_debug.
	linkerTrap, linkerRecord uint64
	linking                  bool
	sites                    map[uint64][]*site
	watches                  []*watch
	crashed                  bool
}

// mapping is a stretch of code in a process.
type mapping struct {
	*symbols.Module // one without a path for generated code
	low, high, bias uint64
	name            string // as the kernel lists it
	driver          *bool  // nil until asked
}

func (m *mapping) isAgent() bool  { return agent.IsLibrary(m.Path) }
func (m *mapping) isLinker() bool { return strings.HasPrefix(filepath.Base(m.Path), "ld-") }
func (m *mapping) isLoader() bool { return strings.HasPrefix(filepath.Base(m.Path), "libOpenCL") }

// isDriver goes by the functions through which a loader reaches a driver.
func (im *image) isDriver(m *mapping) bool {
	if m.driver == nil {
		defines := func(name string) bool {
			if !m.Exports(name) {
				return false
			}
			_, defined := m.Symbol(name)
			return defined
		}
		m.driver = new(!m.isAgent() && !m.isLoader() && !im.isExecutable(m) && (defines("clIcdGetPlatformIDsKHR") || defines("clGetExtensionFunctionAddress")))
	}
	return *m.driver
}

// linkerBegins is true at the start of a change in the libraries, whose end the linker tells of too. It is never true
// twice in a row: where a program refers to the record, an old linker goes on with the program's copy.
func (im *image) linkerBegins() bool {
	const stateAt, consistent = 24, 0
	state, err := amd64.ReadWord(im.process, im.linkerRecord+stateAt)
	im.linking = !im.linking && err == nil && uint32(state) != consistent
	return im.linking
}

// readMappings brings the list up to date, and returns what has come and gone.
func (im *image) readMappings() (added, removed []*mapping) {
	listing, _ := os.ReadFile(im.process.Path("maps")) // a process that is being killed has none
	im.executable, _ = os.Readlink(im.process.Path("exe"))
	removed, im.mappings = im.mappings, nil
	for line := range strings.Lines(string(listing)) {
		m, offset := codeMapping(line)
		if m == nil {
			continue
		}
		// A file that is rebuilt while it runs is still the same mapping.
		same := func(old *mapping) bool {
			return old.low == m.low && old.high == m.high && (old.name == m.name || old.name+deletedSuffix == m.name)
		}
		if i := slices.IndexFunc(removed, same); i >= 0 {
			m = removed[i]
			removed = slices.Delete(removed, i, i+1)
		} else {
			if m.Module = im.open(m); m.Path != "" {
				m.bias = m.Bias(m.low, offset)
			}
			added = append(added, m)
		}
		im.mappings = append(im.mappings, m)
	}
	return added, removed
}

// codeMapping reads a line of /proc/PID/maps, and returns nil for one that is not of code.
func codeMapping(line string) (m *mapping, offset uint64) {
	span, rest, _ := strings.Cut(line, " ")
	if len(rest) < len("r-xp") || rest[2] != 'x' {
		return nil, 0
	}
	number := func(digits string) uint64 {
		n, _ := strconv.ParseUint(digits, 16, 64)
		return n
	}
	low, high, _ := strings.Cut(span, "-")
	fields := strings.SplitN(rest, " ", 5) // rights, offset, device, inode, name
	name := strings.TrimLeft(strings.TrimSuffix(fields[4], "\n"), " ")
	return &mapping{low: number(low), high: number(high), name: name}, number(fields[1])
}

func (im *image) open(m *mapping) *symbols.Module {
	path, deleted := strings.CutSuffix(m.name, deletedSuffix)
	switch {
	case m.name == "[vdso]":
		contents := make([]byte, m.high-m.low)
		_ = im.process.Read(m.low, contents) // it then has no symbols
		return symbols.FromImage(m.name, contents)
	case !strings.HasPrefix(path, "/"):
		return symbols.FromImage("", nil)
	case deleted && m.name == im.executable:
		return symbols.Open(path, im.process.Path("exe"))
	case deleted:
		return symbols.Open(path, fmt.Sprintf("/proc/%d/map_files/%x-%x", im.process.PID, m.low, m.high))
	}
	return im.cache.Open(path)
}

// mappingAt returns nil for an address that holds no code.
func (im *image) mappingAt(address uint64) *mapping {
	i := sort.Search(len(im.mappings), func(i int) bool { return im.mappings[i].high > address })
	if i < len(im.mappings) && address >= im.mappings[i].low {
		return im.mappings[i]
	}
	return nil
}

func (im *image) isExecutable(m *mapping) bool {
	return m.Path == strings.TrimSuffix(im.executable, deletedSuffix)
}

func (im *image) hasAgent() bool { return slices.ContainsFunc(im.mappings, (*mapping).isAgent) }

// threadBlock returns where a thread keeps a module's thread-local variables.
func (im *image) threadBlock(m *mapping, registers *amd64.Registers) (block uint64, err error) {
	number := uint64(1)
	if !im.isExecutable(m) {
		slot, found := m.ThreadNumberSlot()
		if !found {
			return 0, errors.New("the library's thread-local variables cannot be found")
		} else if number, err = amd64.ReadWord(im.process, m.bias+slot); err != nil {
			return 0, err
		}
	}
	if block, err = registers.ThreadBlock(im.process, number); err == nil && block == 0 {
		err = errors.New("the thread has not used the library's thread-local variables yet")
	}
	return block, err
}
