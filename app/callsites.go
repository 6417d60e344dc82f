package app

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"clscope/debugger/symbols"
	"clscope/profiler/trace"
)

// CallSite is one frame of the host stack of a call.
type CallSite struct {
	symbols.Location
	// Text names the frame as well as it can be named.
	Text string
}

// CallSites resolves a host stack. It reads debug information, so the first use of a module can take a moment.
func (a *App) CallSites(stack []trace.Frame) (sites []CallSite) {
	for _, frame := range stack {
		m, places := frame.Module, []symbols.Place{{}}
		text := fmt.Sprintf("%s+%#x", filepath.Base(cmp.Or(m.Path, "unknown")), frame.Address)
		if frame.Function+frame.File != "" {
			text, places[0].Location = "", symbols.Location{Function: frame.Function, File: frame.File, Line: frame.Line}
		} else if info, err := os.Stat(m.Path); err == nil && (info.Size() != m.Size || info.ModTime().UnixNano() != m.Modified) {
			text += " (rebuilt since the run)"
		} else if err == nil {
			// A return address lies after its call, and may be on the next line.
			places = a.symbols.Locate(m.Path, frame.Address-1)
		}
		for _, place := range places {
			site := CallSite{place.Location, text}
			if site.File != "" {
				site.Text = fmt.Sprintf("%s:%d", filepath.Base(site.File), site.Line)
			}
			// What lies above main is the C library's start-up.
			if sites = append(sites, site); site.Function == "main" {
				return sites
			}
		}
	}
	return sites
}

// ownCaller passes over the system's libraries and headers, such as the C++ bindings.
func (a *App) ownCaller(stack []trace.Frame) trace.Caller {
	sites := a.CallSites(slices.DeleteFunc(stack, func(f trace.Frame) bool { return symbols.IsSystem(f.Module.Path) }))
	if i := slices.IndexFunc(sites, func(s CallSite) bool { return s.File != "" && !symbols.IsSystem(s.File) }); i >= 0 {
		return trace.Caller(sites[i].Location)
	} else if len(sites) > 0 {
		return trace.Caller{Function: sites[0].Function}
	}
	return trace.Caller{}
}
