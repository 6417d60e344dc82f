package kernel

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"clscope/debugger/engine"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/host"
	"clscope/debugger/symbols"
)

// Breakpoints are those of a run that may be in its kernels. Any goroutine may use them.
type Breakpoints struct {
	mu  sync.Mutex
	all []*breakpoint
}

// breakpoint never changes, but for its record, which the lock guards.
type breakpoint struct {
	host.Breakpoint
	location host.Location
	*record
}

type record struct {
	hits   int
	places []symbols.Location
}

// Set replaces the breakpoints and watchpoints. Those that stay keep their hits.
func (s *Breakpoints) Set(wanted []host.Breakpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []*breakpoint
	for _, w := range wanted {
		b := newBreakpoint(w)
		if i := slices.IndexFunc(s.all, func(old *breakpoint) bool { return old.ID == w.ID && old.Location == w.Location }); i >= 0 {
			b.record = s.all[i].record
		}
		all = append(all, b)
	}
	s.all = all
}

func newBreakpoint(wanted host.Breakpoint) *breakpoint {
	b := &breakpoint{Breakpoint: wanted, record: &record{}}
	if !b.Watch {
		b.location, _ = host.ParseLocation(b.Location) // one that is wrong is found nowhere
	}
	return b
}

// Statuses returns the hits and the places of each breakpoint, by its ID.
func (s *Breakpoints) Statuses() map[int]host.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	statuses := map[int]host.Status{}
	for _, b := range s.all {
		statuses[b.ID] = host.Status{Hits: b.hits, Places: slices.Clone(b.places)}
	}
	return statuses
}

func (s *Breakpoints) enabled() []*breakpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.all), func(b *breakpoint) bool { return b.Disabled })
}

// count reports whether a hit is past those to skip.
func (s *Breakpoints) count(b *breakpoint) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	b.hits++
	return b.hits > b.Skip
}

// Reach reports whether the Nth dispatch of a kernel can stop. It notes where the breakpoints are in that kernel.
func (s *Breakpoints) Reach(k *Listing, nth int) (reached bool) {
	for _, b := range s.enabled() {
		reached = len(s.bind(b, k.listing)) > 0 && !excludesDispatch(b.Condition, nth) || reached
	}
	return reached
}

// Listing is a kernel's lines, which serve all its dispatches. One goroutine uses it at a time.
type Listing struct{ *listing }

// NewListing prepares a kernel for Reach.
func NewListing(k *engine.Kernel, sources Sources) (*Listing, error) {
	graph, err := k.SteppedGraph()
	if err != nil {
		return nil, err
	}
	return &Listing{newListing(graph, sources)}, nil
}

// bind returns the operations at which a breakpoint is tried.
func (s *Breakpoints) bind(b *breakpoint, l *listing) []*ssa.Value {
	if b.Watch || b.location.OnErrors || b.location.Calls != nil {
		return nil
	}
	found := l.locate(b.location)
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []*ssa.Value
	for _, line := range found.lines {
		first := !slices.ContainsFunc(lines, func(other *ssa.Value) bool { return other.Site.Call == line.Site.Call })
		firstInLoop := !slices.ContainsFunc(lines, func(other *ssa.Value) bool { return other.Block.Loop == line.Block.Loop })
		if first || (firstInLoop && b.location.Line > 0 && l.changesIn(line, b.Condition)) {
			lines = append(lines, line)
		}
	}
	if len(lines) > 0 && !slices.Contains(b.places, found.Location) {
		b.places = append(b.places, found.Location)
	}
	return lines
}

var identifier = regexp.MustCompile(`\w+`)

// changesIn reports whether a line's loop assigns a variable of a condition, which is then tried in every pass.
func (l *listing) changesIn(line *ssa.Value, condition string) bool {
	names := identifier.FindAllString(condition, -1)
	return slices.ContainsFunc(line.Site.Call.Variables, func(v ssa.Variable) bool {
		return slices.Contains(names, v.Name) && slices.ContainsFunc(l.stores[v.Region], func(store *ssa.Value) bool { return within(store.Block, line.Block.Loop) })
	})
}

// match is the code of a location.
type match struct {
	symbols.Location
	lines []*ssa.Value
}

// locate takes a line without code to mean the next one of its function.
func (l *listing) locate(location host.Location) match {
	key := fmt.Sprint(location.File, ":", location.Line, location.Function)
	found, known := l.matches[key]
	if known {
		return found
	} else if location.File != "" {
		l.sources.Consider(location.File)
	}
	named := map[string]bool{}
	inFile := func(place symbols.Location) bool {
		if _, known := named[place.File]; !known {
			named[place.File] = location.File == "" || symbols.NamesFile(location.File, place.File)
		}
		return named[place.File]
	}
	for _, line := range l.lines {
		if isReturn(line) || (location.Line == 0 && line.Site.Scope.Function != location.Function) {
			continue
		}
		for _, place := range l.sources.Places(line.Site.Location) {
			switch {
			case !inFile(place):
				continue
			case location.Line == 0:
			case place.Line < location.Line, found.Line > 0 && place.Line > found.Line, !l.slides(line.Site, place, location.Line):
				continue
			case place.Line < found.Line:
				found = match{}
			}
			found = match{cmp.Or(found.Location, place), append(found.lines, line)}
			break
		}
	}
	l.matches[key] = found
	return found
}

// slides reports whether a breakpoint on an earlier line is still in the function of a site.
func (l *listing) slides(site *ssa.Site, place symbols.Location, from int) bool {
	function := place
	function.Line -= site.Line - header(site).Line
	return place.Line == from || l.sources.Begins(function, from)
}
