package kernel

import (
	"regexp"
	"slices"

	"clscope/debugger/engine/ssa"
	"clscope/debugger/symbols"
	"clscope/opencl/ir"
)

// Sources relates what the compiler calls a line to what the user does.
type Sources interface {
	// Consider tells of a file that the user has named.
	Consider(file string)
	// Places returns the names of a line, at least one, with the one to show first.
	Places(at *ir.Location) []symbols.Location
	// Begins reports whether a function's text begins, with what introduces it, at or before a line of a file.
	Begins(function symbols.Location, line int) bool
	// Macro returns what a macro without parameters stands for.
	Macro(name string) (string, bool)
}

// listing is an index of a kernel's graph.
type listing struct {
	graph   *ssa.Graph
	sources Sources
	// lines are the operations that begin a line or return to one, in the order of the code.
	lines  []*ssa.Value
	stores map[*ssa.Region][]*ssa.Value
	// reads are the regions of global and constant memory whose contents the kernel gets to see, with nil for one that
	// is not known. An atomic whose result is dropped sees nothing.
	reads  []*ssa.Region
	prints bool
	// matches and types are kept once they have been worked out.
	matches map[string]match
	types   types
}

func newListing(graph *ssa.Graph, sources Sources) *listing {
	l := &listing{graph: graph, sources: sources, stores: map[*ssa.Region][]*ssa.Value{}, matches: map[string]match{}, types: types{}}
	seen := graph.UsedAtomics()
	for _, b := range graph.Blocks {
		for _, v := range b.Values {
			switch access := v.Access(); {
			case v.Op == ssa.Line && v.Site.Location != nil:
				l.lines = append(l.lines, v)
			case v.Op == ssa.Store:
				l.stores[access.Region] = append(l.stores[access.Region], v)
			case v.Op == ssa.Print:
				l.prints = true
			case v.Op == ssa.ImageRead:
				region, _ := ssa.ConstantAddress(v.Args[0])
				l.reads = append(l.reads, region)
			case access != nil && access.Space != ir.Private && access.Space != ir.Local && (v.Op != ssa.Atomic || seen[v]):
				l.reads = append(l.reads, access.Region)
			}
		}
	}
	return l
}

var dereference = regexp.MustCompile(`\[|->|(^|[^\w)\s])\s*\*|\)\s*\*`)

// dereferences reports whether an expression, or a macro in it, may follow a pointer.
func (l *listing) dereferences(expression string) bool {
	texts := []string{expression}
	for i := 0; i < len(texts); i++ {
		for _, name := range identifier.FindAllString(texts[i], -1) {
			if text, isMacro := l.sources.Macro(name); isMacro && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return slices.ContainsFunc(texts, dereference.MatchString)
}

func isReturn(line *ssa.Value) bool { return line.Bits != 0 }

// header returns the first line of the function that a site is in.
func header(site *ssa.Site) *ir.Location {
	scope := site.Scope
	for scope.Parent != nil {
		scope = scope.Parent
	}
	return &ir.Location{Line: scope.Line, Scope: scope}
}

// place is a line in one inlined call.
type place struct {
	call *ssa.Call
	file ir.File
	line int
}

func placeOf(site *ssa.Site) place {
	if site.Location == nil {
		return place{call: site.Call}
	}
	return place{site.Call, site.Scope.File, site.Line}
}

// leadsTo reports whether a call is another, or one of its callers.
func leadsTo(outer, inner *ssa.Call) bool {
	for inner != outer && inner.Caller != nil {
		inner = inner.Caller.Call
	}
	return inner == outer
}

// within reports whether a block is in a loop, however deep.
func within(block *ssa.Block, loop *ssa.Loop) bool {
	inner := block.Loop
	for inner != nil && inner != loop {
		inner = inner.Parent
	}
	return inner == loop
}
