package advice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// leakSizes is how many sizes of leaked memory get an item of their own.
const leakSizes = 8

// leakKey tells apart what probably came from different places in the program.
type leakKey struct {
	kind    string
	creator *api.Function
	caller  trace.Caller
	size    uint64
}

type leaked struct {
	evidence
	first string
}

func (a *Adviser) leakItems(callerAt func(trace.SiteID) trace.Caller) (items []Item) {
	if !a.trace.IsWhole() || !a.sawAll(hasAny("Create", "Retain", "Release", "Free")) {
		return nil
	}
	t, groups := a.trace, map[leakKey]*leaked{}
	add := func(o trace.Object, from trace.SiteID, kind, name string, size uint64) {
		function, thread, time := t.Creation(o)
		if strings.Contains(function.Name, "Image") && o.Kind == trace.MemoryObject {
			kind = "image"
		}
		l := entry(&groups, leakKey{kind, function, callerAt(from), size})
		a.note(&l.evidence, site{function, thread, trace.CallID(o.Maker().Index), from, time}, 0)
		l.bytes, l.first = l.bytes+size, cmp.Or(l.first, name)
	}
	for _, p := range t.Processes {
		for _, o := range p.LiveObjects() {
			if name := t.ObjectName(o.Object); t.Created(p, o.Object) {
				if o.Kind == trace.MemoryObject {
					name, _, _ = strings.Cut(name, " (")
				}
				add(o.Object, o.Site, o.Kind.String(), name, t.Bytes(o.Object))
			}
		}
		for _, block := range p.Allocations() {
			add(block.Object, block.Site, "shared allocation", "a shared allocation", block.Bytes)
		}
	}
	keys := slices.SortedFunc(maps.Keys(groups), func(x, y leakKey) int {
		return cmp.Or(cmp.Compare(groups[y].bytes, groups[x].bytes), cmp.Compare(x.size, y.size), cmp.Compare(x.creator.ID, y.creator.ID),
			cmp.Compare(groups[x].calls[0].Time, groups[y].calls[0].Time))
	})
	var others map[leakKey]*leaked
	for i, key := range keys {
		if i < leakSizes || key.size == 0 {
			items = append(items, groups[key].describe(key))
		} else {
			entry(&others, leakKey{key.kind, key.creator, key.caller, 0}).merge(&groups[key].evidence)
		}
	}
	for key, l := range others {
		items = append(items, l.describe(key))
	}
	return items
}

func (l *leaked) describe(key leakKey) Item {
	what, size := units.Plural(l.count, key.kind, key.kind+"s"), ""
	if l.count == 1 && l.first != "" {
		what = l.first
	}
	switch {
	case key.size != 0 && l.count == 1:
		size = " of " + exactly(key.size)
	case key.size != 0:
		size = fmt.Sprintf(" of %s each, %s in all", exactly(key.size), units.Bytes(l.bytes))
	case l.bytes != 0:
		size = " of other sizes, " + exactly(l.bytes) + " in all"
	}
	remedy := "Release each object when it is no longer needed, once for its creation and once for each retain."
	if key.kind == trace.EventObject.String() {
		remedy = "Call clReleaseEvent on each, or pass NULL where the event is not needed."
	}
	creator := key.creator.Name
	if key.caller != (trace.Caller{}) {
		creator += ", called from " + key.caller.Text()
	}
	return l.item(Leak, fmt.Sprintf("Never released: %s%s, created by %s.", what, size, creator), remedy)
}

func exactly(bytes uint64) string {
	if bytes < 1024 {
		return fmt.Sprint(bytes, " bytes")
	}
	return fmt.Sprintf("%d bytes (%s)", bytes, humanize.IBytes(bytes))
}
