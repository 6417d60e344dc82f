package codexl

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A trace has all of a thread's calls in one section and their times in another. So a first pass finds where each
// thread's blocks are, and learns what only later lines tell; a second reads a thread's blocks side by side.

type section int

const (
	apiSection section = iota
	timeSection
	stackSection
	markerSection
	sectionCount
	otherSection = sectionCount
)

func sectionOf(title string) section {
	switch title = strings.ToLower(title); {
	case strings.Contains(title, "hsa"):
		return otherSection
	case strings.Contains(title, "perfmarker output"):
		return markerSection
	case strings.Contains(title, "stack trace output"):
		return stackSection
	case strings.Contains(title, "ocl timestamp output"), strings.Contains(title, "profiler timestamp output"):
		return timeSection
	case strings.Contains(title, "ocl api trace output"), strings.Contains(title, "profiler trace output"):
		return apiSection
	}
	return otherSection
}

// source is an open text file, without its byte-order mark.
type source struct {
	*io.SectionReader
	path string
}

// block is a thread's lines in a section.
type block struct {
	source          source
	start, end      int64
	line            int // before its first
	count, promised int
}

type threadBlocks struct {
	tid     uint32
	process *process
	blocks  [sectionCount][]*block
	// renamed has the names that ends have given to markers, by the number of the beginning.
	renamed map[int]string
	begun   int
	open    []int
}

func (t *threadBlocks) count(s section) (count int) {
	for _, b := range t.blocks[s] {
		count += b.count
	}
	return count
}

// traceIndex is what the first pass learns.
type traceIndex struct {
	*importer
	files    []*os.File
	threads  []*threadBlocks
	byTID    map[uint32]*threadBlocks
	sections [sectionCount + 1]bool
	cut      bool
	// first and last are the extremes of the host's times.
	first, last uint64
	processes

	call   apiLine
	timing timeLine
}

func (x *traceIndex) close() {
	for _, file := range x.files {
		file.Close()
	}
}

// open gives a text that can be read at any offset. One that is packed, or has a byte-order mark, is decoded into a
// file without a name.
func (x *traceIndex) open(path string) (source, error) {
	text, err := openText(path)
	if err != nil {
		return source{}, err
	}
	file := text.file
	x.files = append(x.files, file)
	var first [1]byte
	if _, _ = file.ReadAt(first[:], 0); first[0] >= utf8.RuneSelf || strings.HasSuffix(path, packedSuffix) {
		if file, err = ScratchFile(string(x.dir)); err != nil {
			return source{}, err
		}
		x.files = append(x.files, file)
		if _, err := io.Copy(file, text); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return source{}, fmt.Errorf("%s cannot be decoded: %w", path, err)
		}
	}
	size, err := file.Seek(0, io.SeekEnd)
	return source{io.NewSectionReader(file, 0, size), path}, err
}

// indexAll reads the trace and its side files. A fault in one of those only costs that file.
func (x *traceIndex) indexAll() error {
	if err := x.index(x.path, true); err != nil {
		return err
	} else if x.sections == [sectionCount + 1]bool{otherSection: true} {
		return fmt.Errorf("%s has no OpenCL section; a trace of an HSA program cannot be read", x.path)
	}
	for _, side := range []struct {
		extension string
		section
	}{{".clperfmarker", markerSection}, {".amdtperfmarker", markerSection}, {".st", stackSection}} {
		if path := x.beside(side.extension); !x.sections[side.section] && path != x.path {
			if err := x.index(path, false); err != nil && !errors.Is(err, os.ErrNotExist) {
				x.notice("", "The rest of %s is left out: %v.", filepath.Base(path), err)
			}
		}
	}
	for _, p := range x.inOrder {
		p.queues.sort()
		p.kernels.sort()
	}
	return x.ctx.Err()
}

// indexer is the first pass's place in a file.
type indexer struct {
	*traceIndex
	*lines
	source  source
	section section
	thread  *threadBlocks
	block   *block // nil between a thread's id and its count
}

func (x *traceIndex) index(path string, isMain bool) error {
	source, err := x.open(path)
	if err != nil {
		return err
	}
	at := &indexer{traceIndex: x, lines: newLines(path, source, readSize), source: source, section: -1}
	for at.fleeting = true; at.next(); {
		if at.number%checkEvery == 0 && isMain {
			if x.progress(0.3 * float64(at.end) / float64(source.Size())); x.ctx.Err() != nil {
				return x.ctx.Err()
			}
		}
		if err := at.take(isMain); err != nil && at.unended {
			x.cut = x.cut || isMain
		} else if err != nil {
			return at.fault("%w", err)
		}
	}
	x.cut = x.cut || (isMain && at.section <= timeSection && at.block == nil)
	return at.err
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

func (at *indexer) take(isMain bool) error {
	switch text := strings.TrimSpace(at.text); {
	case strings.HasPrefix(text, "====="):
		if at.section, at.thread, at.block = sectionOf(text), nil, nil; !strings.HasSuffix(text[5:], "=====") {
			return errors.New("a section's title does not end with =====")
		}
		at.sections[at.section] = true
	case at.section < 0 && strings.HasPrefix(text, "//"):
		return errors.New("this is a Direct3D or Vulkan frame trace, which holds no OpenCL data")
	case at.section < 0 && !strings.Contains(text, "="):
		return fmt.Errorf("%s is neither KEY=VALUE nor a section's title", quoted(text))
	case at.section < 0 && isMain:
		at.header.add(strings.Clone(text))
	case at.section < 0, at.section == otherSection, at.thread == nil && strings.HasPrefix(text, "ProfilerVersion="):
	case isDigits(text):
		return at.takeNumber(text)
	case at.block == nil:
		return fmt.Errorf("%s stands where a thread's id and its count of lines belong", quoted(text))
	case at.block.count == at.block.promised:
		return fmt.Errorf("thread %d has more than the %d lines that line %d gives it", at.thread.tid, at.block.promised, at.block.line)
	case at.unended && at.block.count+1 < at.block.promised:
		return io.ErrUnexpectedEOF
	default:
		if err := at.takeEntry(text); err != nil {
			return err
		}
		at.block.count, at.block.end = at.block.count+1, at.end
	}
	return nil
}

// maxThreads bounds the memory of a file that is all thread ids.
const maxThreads = 1 << 16

func (at *indexer) takeNumber(text string) error {
	value, err := strconv.ParseUint(text, 10, 64)
	switch {
	case err != nil:
		return fmt.Errorf("%s is too large", quoted(text))
	case at.thread != nil && at.block == nil:
		at.block = &block{source: at.source, start: at.end, end: at.end, line: at.number, promised: int(min(value, 1<<40))}
		at.thread.blocks[at.section] = append(at.thread.blocks[at.section], at.block)
	case at.unended:
		return io.ErrUnexpectedEOF
	case at.byTID[uint32(value)] != nil:
		at.thread, at.block = at.byTID[uint32(value)], nil
	case len(at.threads) == maxThreads:
		return fmt.Errorf("there are more than the limit of %d threads", maxThreads)
	default:
		at.thread, at.block = &threadBlocks{tid: uint32(value), renamed: map[int]string{}}, nil
		at.join(at.thread, at.header)
		at.threads, at.byTID[at.thread.tid] = append(at.threads, at.thread), at.thread
	}
	return nil
}

func (at *indexer) takeEntry(text string) error {
	switch at.section {
	case apiSection:
		return at.takeCall(text)
	case timeSection:
		t := &at.timing
		if err := t.parse(text); err != nil {
			return err
		}
		if t.device != "" {
			at.thread.process.queues.add(t.queue, sighting{t.start, t.device, t.context})
		}
		if t.kernelName != "" {
			at.thread.process.kernels.add(t.kernel, sighting{time: t.start, name: t.kernelName})
		}
		return at.takeTimes(t.start, t.end)
	case markerSection:
		m, err := parseMarker(text)
		if err != nil {
			return err
		}
		if th := at.thread; m.begins {
			th.open, th.begun = append(th.open, th.begun), th.begun+1
		} else if n := len(th.open); n > 0 {
			if m.name != "" {
				th.renamed[th.open[n-1]] = strings.Clone(m.name)
			}
			th.open = th.open[:n-1]
		}
		return at.takeTimes(m.time, m.time)
	default:
		return nil
	}
}

func (x *traceIndex) takeTimes(start, end uint64) error {
	first, last := min(x.first, start), max(x.last, end)
	if last-first > maxDuration/2 {
		return errors.New("its time is more than 13 days from that of another line")
	}
	x.first, x.last = first, last
	return nil
}

func (at *indexer) takeCall(text string) error {
	// Most lines tell nothing that is needed early, and the second pass checks them.
	function := strings.TrimPrefix(text[strings.IndexByte(text, '=')+1:], " cl")
	if !strings.HasPrefix(function, "Create") && !strings.HasPrefix(function, "GetDeviceInfo") && !strings.HasPrefix(function, "Clone") && strings.HasSuffix(text, ")") {
		return nil
	}
	c, p := &at.call, at.thread.process
	if err := c.parse(text); err != nil {
		return err
	}
	add := func(handle uint64) { p.created[uint32(handle)] = handle }
	switch {
	case c.function == "clCreateKernelsInProgram" && len(c.arguments) > 2:
		eachNumber(c.arguments[2], add)
	case c.function != "clGetDeviceInfo":
		add(number(c.result))
	case len(c.arguments) > 3 && strings.HasPrefix(c.arguments[3], "["):
		device := number(c.arguments[0])
		if p.answers[device] == nil {
			p.answers[device] = map[string]string{}
		}
		p.answers[device][strings.Clone(c.arguments[1])] = strings.Clone(strings.Trim(c.arguments[3], `["]`))
	}
	return nil
}
