package host

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"clscope/debugger/symbols"
	"clscope/opencl/agent"
	"clscope/opencl/api"
)

// OnErrors is the location of a breakpoint on every OpenCL call that fails.
const OnErrors = "OpenCL errors"

// everyCall is the location of a breakpoint before every OpenCL call.
const everyCall = "cl*"

// Location is where a breakpoint is meant to stop.
type Location struct {
	File     string // with Line, or else with Function
	Line     int
	Function string
	// Calls are the OpenCL functions that it names.
	Calls    []*api.Function
	OnErrors bool
}

var (
	fileAndRest  = regexp.MustCompile(`^(.*[^:]):([^:].*)$`)
	functionName = regexp.MustCompile(`^(::)?[\pL_~]`)
)

// ParseLocation reads FILE:LINE, FUNCTION, FILE:FUNCTION, a pattern of OpenCL functions, or OnErrors.
func ParseLocation(text string) (l Location, err error) {
	if text = strings.TrimSpace(text); text == OnErrors {
		return Location{OnErrors: true}, nil
	}
	if m := fileAndRest.FindStringSubmatch(text); m != nil {
		l.File, text = strings.Trim(m[1], `'" `), strings.TrimSpace(m[2])
		if l.Line, err = strconv.Atoi(text); err == nil && l.Line > 0 {
			return l, nil
		}
	}
	if !functionName.MatchString(text) || strings.HasSuffix(text, ":") {
		return l, errors.New("a breakpoint's place is FILE:LINE, with lines counted from 1, or a function's name")
	}
	for i := range api.Functions {
		if matches, _ := path.Match(text, api.Functions[i].Name); matches && l.File == "" {
			l.Calls = append(l.Calls, &api.Functions[i])
		}
	}
	if l.Calls == nil && strings.HasSuffix(text, "*") && !strings.Contains(text, "operator") {
		return l, fmt.Errorf("no OpenCL function matches %s, and a pattern can name no other", text)
	}
	// Every overload is taken, so a list of parameters adds nothing.
	if name, _, found := strings.Cut(text, "("); found && !strings.Contains(name, "operator") {
		text = name
	}
	l.Function = strings.TrimPrefix(strings.Trim(text, "' "), "::")
	return l, nil
}

// sitesIn finds the location in a module. Known is set if the module has code from the location's file.
func (l Location) sitesIn(im *image, m *mapping) (sites []symbols.Site, known bool) {
	bySymbol := func(symbol, function string) {
		if address, found := m.Symbol(symbol); found {
			sites = append(sites, symbols.Site{Address: address, Location: symbols.Location{Function: function}})
		}
	}
	switch {
	case l.OnErrors && m.isAgent():
		bySymbol(agent.FailureSymbol, OnErrors)
	case l.Calls != nil:
		for _, function := range l.Calls {
			if m.isAgent() {
				bySymbol(agent.CallSymbolPrefix+function.Name, function.Name)
			} else if m.isLoader() && !im.hasAgent() {
				bySymbol(function.Name, function.Name)
			}
		}
	case l.OnErrors || m.isAgent():
	case l.Line > 0:
		return m.LineSites(l.File, l.Line)
	default:
		sites = slices.DeleteFunc(m.FunctionSites(l.Function), func(s symbols.Site) bool { return l.File != "" && !symbols.NamesFile(l.File, s.File) })
	}
	return sites, false
}

// whyPending says why the location has not been found so far.
func (l Location) whyPending(fileKnown bool) string {
	switch {
	case l.OnErrors:
		return "the process has no agent, which only a program that clscope starts can have"
	case l.Calls != nil:
		return "the process has not loaded OpenCL"
	case fileKnown:
		return fmt.Sprintf("%s has no code at or after line %d", l.File, l.Line)
	case l.Line > 0:
		return fmt.Sprintf("no loaded code was built from %s with -g", l.File)
	}
	return "no loaded code has a function " + l.Function
}

// Find returns where the location is in an executable that is not running.
func (l Location) Find(executable string) (symbols.Location, error) {
	m := symbols.Open(executable, executable)
	defer m.Close()
	return l.first(&image{mappings: []*mapping{{Module: m}}})
}

// Find returns where a location is in the selected process.
func (c *Controller) Find(l Location) (symbols.Location, error) {
	if err := c.checkStopped(); err != nil {
		return symbols.Location{}, err
	}
	return l.first(c.images[c.thread.Process])
}

func (l Location) first(im *image) (symbols.Location, error) {
	fileKnown := false
	for _, m := range im.mappings {
		sites, known := l.sitesIn(im, m)
		if fileKnown = fileKnown || known; len(sites) > 0 {
			return sites[0].Location, nil
		}
	}
	return symbols.Location{}, errors.New(l.whyPending(fileKnown))
}
