package ui

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/ui/lines"
)

// programList lists a session's OpenCL programs, and opens their source.
type programList struct {
	session  *sessionView
	view     *lines.View
	programs []*trace.Program
}

var programColumns = lines.Columns{
	{Title: "Program", Width: 13}, {Title: "Made from", Width: 12}, {Title: "Build time (ms)", Width: 14, Right: true},
	{Title: "Last build", Width: 26}, {Title: "Kernels"},
}

func newProgramList(s *sessionView) *programList {
	p := &programList{session: s, view: lines.NewView()}
	p.view.Header, p.view.Load, p.view.Striped, p.view.Empty = programColumns.Header(), p.rows, true, "The program created none."
	p.view.OnClicked = func(row int) { s.showProgram(p.programs[row], "") }
	p.view.OnActivated = p.view.OnClicked
	p.view.Menu = func(row int) []*fyne.MenuItem {
		return []*fyne.MenuItem{fyne.NewMenuItem("Open in the analyzer", func() { s.analyze(p.programs[row], "") })}
	}
	return p
}

func (p *programList) update() {
	t := p.session.trace
	t.RLock()
	p.programs = t.Programs
	t.RUnlock()
	p.view.SetLen(len(p.programs))
}

func (p *programList) rows(first, count int) (rows []lines.Row) {
	t := p.session.trace
	t.RLock()
	defer t.RUnlock()
	for _, program := range p.programs[first : first+count] {
		outcome, failed, spent := "not built", false, int64(0)
		for _, build := range program.Builds {
			outcome, failed, spent = api.StatusName(build.Status), build.Status != 0 || !build.Returned, spent+build.Duration()
			if !build.Returned {
				outcome = "in flight"
			}
		}
		row := programColumns.Row(fmt.Sprint("program ", program.Number), program.Origin, units.Millisecond.Number(spent, 3), outcome, strings.Join(program.Kernels, ", "))
		if row.Spans[0].Colour = theme.ColorNameHyperlink; failed {
			row.Spans[3].Colour = theme.ColorNameError
		}
		rows = append(rows, row)
	}
	return rows
}
