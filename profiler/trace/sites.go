package trace

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"clscope/opencl/stream"
)

// SiteID numbers the distinct host stacks from which calls were made. Zero stands for none.
type SiteID uint32

// site is a stack as it was recorded, with the number of modules that its process had then.
type site struct {
	process *Process
	record  string
	modules int
}

// siteUse says that the thread's calls from a place on were made from a site.
type siteUse struct {
	time, place int64
	thread      uint32
	site        SiteID
}

// Module is a file that was mapped into a process when a call site was recorded.
type Module struct {
	Path            string
	Bias, Low, High uint64
	Size, Modified  int64 // of the file, then
}

// Caller is the place in the user's own code from which a call was made. Any part may be empty.
type Caller struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Text is like "main at host.c:45".
func (c Caller) Text() string {
	if c.File == "" {
		return c.Function
	}
	// An imported file may have Windows's paths.
	place := fmt.Sprintf("%s:%d", c.File[strings.LastIndexAny(c.File, `/\`)+1:], c.Line)
	return strings.TrimPrefix(c.Function+" at "+place, " at ")
}

// Frame is a return address within its module.
type Frame struct {
	Module  Module // zero if the address lies in none
	Address uint64 // as in the module's file
	// An imported file names the caller instead.
	Caller
}

func (p *Process) addModule(fields *stream.Fields) {
	m := Module{Bias: fields.Number(), Low: fields.Number(), High: fields.Number(), Size: int64(fields.Number()), Modified: int64(fields.Number())}
	m.Path = string(fields.Bytes())
	p.Modules = append(p.Modules, m)
	// The same addresses may now be another library's.
	clear(p.sites)
}

func (t *Trace) addSite(th *Thread) {
	p, r := th.Process, &th.reader
	if r.site = p.sites[string(r.cursor.Body)]; r.site == 0 {
		record := string(r.cursor.Body)
		r.site = SiteID(t.sites.add(site{p, record, len(p.Modules)}) + 1)
		p.sites[record] = r.site
	}
	if t.mode == Indexed {
		t.siteUses.add(siteUse{r.now, t.place(r), r.number, r.site})
	}
}

// Stack returns the host stack of a call of an indexed trace, innermost first, or nil if call sites were not recorded.
func (t *Trace) Stack(id CallID) []Frame {
	packed, thread := t.calls.at(uint32(id)), t.ThreadOf(id)
	after := sort.Search(int(t.siteUses.length), func(i int) bool { return t.siteUses.at(uint32(i)).time > packed.start() })
	for i := after - 1; i >= 0; i-- {
		if use := t.siteUses.at(uint32(i)); use.thread == thread.reader.number && use.place <= packed.place() {
			return t.stackAt(use.site)
		}
	}
	return nil
}

func (t *Trace) stackAt(id SiteID) (frames []Frame) {
	if id == 0 {
		return nil
	}
	s := t.sites.at(uint32(id - 1))
	for fields := stream.FieldsOf([]byte(s.record)); fields.More(); {
		if address := fields.Number(); address != 0 || t.Manifest.Imported == nil {
			frames = append(frames, frameAt(s.process.Modules[:s.modules], address))
		} else if named := (Caller{string(fields.Bytes()), string(fields.Bytes()), int(fields.Number())}); named != (Caller{}) {
			frames = append(frames, Frame{Caller: named})
		}
	}
	return frames
}

func frameAt(modules []Module, address uint64) Frame {
	for _, m := range slices.Backward(modules) {
		if address >= m.Low && address < m.High {
			return Frame{Module: m, Address: address - m.Bias}
		}
	}
	return Frame{Address: address}
}

// Callers returns a function, for one goroutine, that looks each site up once.
func (t *Trace) Callers() func(SiteID) Caller {
	known := map[SiteID]Caller{}
	return func(id SiteID) Caller {
		caller, found := known[id]
		if found {
			return caller
		}
		if stack := t.stackAt(id); len(stack) > 0 && t.Manifest.Imported != nil {
			caller = stack[0].Caller
		} else if t.Locate != nil {
			caller = t.Locate(stack)
		}
		known[id] = caller
		return caller
	}
}
