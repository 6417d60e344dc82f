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

// Part is a file of the user's whose text is in the source that a program gave to its driver.
type Part struct {
	// Name is how a compiler would call the file, and Path is absolute.
	Name, Path string
	Text       []byte
	Lines      int
	// Start is what the compiler calls the part's first line. Its file is empty, unless a #line names one.
	Start session.Position
}

// places turns the lines of debug information into the user's. Any goroutine may use it.
type places struct {
	Host
	mu sync.Mutex
	// Both know a text by where it is, which all dispatches of a program share.
	parts  map[*byte][]Part
	copies map[*byte]string
}

func newPlaces(host Host) *places {
	return &places{Host: host, parts: map[*byte][]Part{}, copies: map[*byte]string{}}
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
		for _, part := range p.partsOf(unit.Source) {
			if own := line - part.Start.Line + 1; filepath.Clean(cmp.Or(part.Start.File, capture.UnitName(i))) == name && own >= 1 && own <= part.Lines {
				return session.Place{Position: session.Position{File: part.Name, Line: own}, Path: part.Path, Source: p.keep(part.Name, part.Text)}
			}
		}
		if name == capture.UnitName(i) {
			place.Source = p.keep(name, unit.Source)
			return place
		}
	}
	return place
}

func (p *places) partsOf(source []byte) []Part {
	if len(source) == 0 || p.Parts == nil {
		return nil
	}
	parts, known := p.parts[&source[0]]
	if !known {
		parts = p.Parts(source)
		p.parts[&source[0]] = parts
	}
	return parts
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
