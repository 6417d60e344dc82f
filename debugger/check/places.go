package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"sync"

	"clscope/opencl/capture"
	"clscope/opencl/ir"
	"clscope/session"
)

// Locator takes a line as the compiler names it, and returns it in a file of the user's, with that file's text.
type Locator func(session.Position) (place session.Place, text []byte, found bool)

// places turns the lines of debug information into the user's. Any goroutine may use it.
type places struct {
	Host
	mu sync.Mutex
	// Both know a text by where it is, which all dispatches of a program share.
	locators map[*byte]Locator
	copies   map[*byte]string
}

func newPlaces(host Host) *places {
	return &places{Host: host, locators: map[*byte]Locator{}, copies: map[*byte]string{}}
}

func (p *places) moment(program capture.Program, file ir.File, line int, item [3]uint64) session.Moment {
	return session.Moment{Place: p.find(program, file, line), Compiled: session.Position{File: fileName(file), Line: line}, WorkItem: item}
}

func fileName(file ir.File) string {
	if file.Name == "" || filepath.IsAbs(file.Name) {
		return filepath.Clean(cmp.Or(file.Name, capture.UnitName(0)))
	}
	return filepath.Join(file.Directory, file.Name)
}

func (p *places) find(program capture.Program, file ir.File, line int) session.Place {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := fileName(file)
	place := session.Place{Position: session.Position{File: name, Line: line}}
	for i, unit := range program.Units {
		if text, included := unit.Files[name]; included {
			place.Path, place.Source = name, p.keep(name, text)
			return place
		} else if text, given := unit.Headers[name]; given {
			place.Source = p.keep(name, text)
			return place
		}
		if own, found := p.inUsersFile(capture.UnitName(i), unit, place.Position); found {
			return own
		} else if name == capture.UnitName(i) {
			place.Source = p.keep(name, unit.Source)
			return place
		}
	}
	return place
}

func (p *places) inUsersFile(name string, unit capture.Unit, compiled session.Position) (session.Place, bool) {
	source := unit.Source
	if len(source) == 0 || p.Origins == nil {
		return session.Place{}, false
	} else if p.locators[&source[0]] == nil {
		p.locators[&source[0]] = p.Origins(name, unit)
	}
	place, text, found := p.locators[&source[0]](compiled)
	place.Source = p.keep(place.File, text)
	return place, found
}

func (p *places) keep(name string, text []byte) string {
	if len(text) == 0 || p.Session == "" {
		return ""
	}
	path, known := p.copies[&text[0]]
	if !known {
		var err error
		if path, err = p.Session.KeepSource(name, string(text)); err != nil {
			p.Notify(session.Notice{Cause: fmt.Sprintf("The source %s cannot be kept in the session: %v.", name, err)})
		}
		p.copies[&text[0]] = path
	}
	return path
}
