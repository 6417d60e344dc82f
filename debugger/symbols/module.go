package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const systemDebugFolder = "/usr/lib/debug"

// Module is an executable or a library.
type Module struct {
	Path    string
	BuildID string
	// Err says why the file, or its debug information, cannot be read.
	Err error

	file      *elf.File
	opened    []io.Closer
	debugFile func() *elf.File // the file itself, or a separate one
	table     func() *symbolTable
	debug     func() *debugInfo // nil if there is none
	unwinder  unwinder
	places    map[uint64][]Place
}

// Open reads a module's headers from a file, which is another than its path for one that has been deleted.
func Open(path, readable string) *Module {
	file, err := os.Open(readable)
	if err != nil {
		m := FromImage(path, nil)
		m.Err = err
		return m
	}
	m := newModule(path, file)
	m.opened = append(m.opened, file)
	return m
}

// FromImage makes a module of a file's bytes, as for the kernel's vdso.
func FromImage(name string, image []byte) *Module { return newModule(name, bytes.NewReader(image)) }

func newModule(path string, contents io.ReaderAt) *Module {
	m := &Module{Path: path, places: map[uint64][]Place{}}
	if m.file, m.Err = elf.NewFile(contents); m.Err != nil {
		m.file = &elf.File{}
	}
	m.BuildID = buildID(m.file)
	m.debugFile, m.table, m.debug = sync.OnceValue(m.findDebugFile), sync.OnceValue(m.readSymbols), sync.OnceValue(m.readDebugInfo)
	return m
}

// Close closes the module's files.
func (m *Module) Close() {
	for _, file := range m.opened {
		_ = file.Close()
	}
}

// survive turns a panic on a malformed file, which the readers do not rule out, into the module's error.
func (m *Module) survive() {
	if cause := recover(); cause != nil {
		m.Err = fmt.Errorf("its debug information is damaged: %v", cause)
	}
}

// IsSystem reports whether a file came with the system rather than from the user's own build.
func IsSystem(path string) bool {
	folders := []string{"/usr/lib", "/usr/bin/", "/usr/sbin/", "/usr/include/", "/usr/local/include/CL/", "/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/", "["}
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder) })
}

func sectionData(file *elf.File, name string) []byte {
	if section := file.Section(name); section != nil && section.Type != elf.SHT_NOBITS {
		data, _ := section.Data() // a section that cannot be read counts as absent
		return data
	}
	return nil
}

func buildID(file *elf.File) string {
	const headerSize = 16 // with the name "GNU"
	note := sectionData(file, ".note.gnu.build-id")
	return hex.EncodeToString(note[min(headerSize, len(note)):])
}

// findDebugFile looks where gdb does: by build id, and by the name in .gnu_debuglink.
func (m *Module) findDebugFile() *elf.File {
	if m.file.Section(".debug_info") != nil || m.file.Section(".zdebug_info") != nil {
		return m.file
	}
	var paths []string
	if len(m.BuildID) > 2 {
		paths = append(paths, filepath.Join(systemDebugFolder, ".build-id", m.BuildID[:2], m.BuildID[2:]+".debug"))
	}
	link, dir := sectionData(m.file, ".gnu_debuglink"), filepath.Dir(m.Path)
	if name, rest, _ := bytes.Cut(link, []byte{0}); len(rest) >= crc32.Size {
		for _, folder := range []string{dir, filepath.Join(dir, ".debug"), filepath.Join(systemDebugFolder, dir)} {
			paths = append(paths, filepath.Join(folder, string(name)))
		}
	}
	for _, path := range paths {
		file, err := elf.Open(path)
		if err != nil {
			continue
		}
		// A file from another build would give wrong lines and values.
		if buildID(file) == m.BuildID && (m.BuildID != "" || hasChecksum(path, link[len(link)-crc32.Size:])) {
			m.opened = append(m.opened, file)
			return file
		}
		file.Close()
	}
	return m.file
}

func hasChecksum(path string, sum []byte) bool {
	data, err := os.ReadFile(path)
	return err == nil && crc32.ChecksumIEEE(data) == binary.LittleEndian.Uint32(sum)
}

// Bias returns what is added to the file's addresses, given a place where code from a file offset is mapped.
func (m *Module) Bias(start, offset uint64) uint64 {
	page := uint64(os.Getpagesize())
	for _, segment := range m.file.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X != 0 && offset >= segment.Off&^(page-1) && offset < segment.Off+segment.Filesz {
			return start - (segment.Vaddr - segment.Off + offset)
		}
	}
	return start - offset
}

// CodeEnd returns where the module's code ends within some mapped pages, or else their end.
func (m *Module) CodeEnd(low, high uint64) uint64 {
	for _, segment := range m.file.Progs {
		if end := segment.Vaddr + segment.Memsz; segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X != 0 && end > low && end <= high {
			return end
		}
	}
	return high
}

// InStub reports whether an address lies in the stubs through which the module calls into libraries.
func (m *Module) InStub(address uint64) bool {
	return slices.ContainsFunc(m.file.Sections, func(s *elf.Section) bool {
		return strings.HasPrefix(s.Name, ".plt") && address-s.Addr < s.Size
	})
}

// ThreadNumberSlot returns the address at which the dynamic linker leaves a library's number among those that have
// thread-local variables.
func (m *Module) ThreadNumberSlot() (uint64, bool) {
	data := sectionData(m.file, ".rela.dyn")
	relocations := make([]elf.Rela64, len(data)/binary.Size(elf.Rela64{}))
	_, _ = binary.Decode(data, binary.LittleEndian, relocations) // the sizes agree
	symbols, _ := m.file.DynamicSymbols()
	for _, r := range relocations {
		symbol := int(elf.R_SYM64(r.Info))
		own := symbol == 0 || (symbol <= len(symbols) && symbols[symbol-1].Section != elf.SHN_UNDEF)
		if elf.R_X86_64(elf.R_TYPE64(r.Info)) == elf.R_X86_64_DTPMOD64 && own {
			return r.Off, true
		}
	}
	return 0, false
}

// CarriesSanitizer reports whether an executable has a sanitizer's runtime linked into it. Those start from
// .preinit_array, which spares most other programs the search.
func (m *Module) CarriesSanitizer() bool {
	return m.file.Section(".preinit_array") != nil && bytes.Contains(sectionData(m.file, ".rodata"), []byte("Sanitizer"))
}
