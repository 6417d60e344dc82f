package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"

	"clscope/app/project"
	"clscope/debugger/host"
	"clscope/debugger/kernel"
)

// MaxBreakpoints is how many breakpoints a debugger takes.
const MaxBreakpoints = 1000

// Breakpoint is a breakpoint with what has become of it in the last run.
type Breakpoint struct {
	host.Breakpoint
	host.Status
	// Temporary makes it go at its first stop.
	Temporary bool
	// InKernel marks a watchpoint on memory of the dispatch at hand, with which it goes.
	InKernel bool

	inHost host.Status
}

// Line returns the file and the line that a breakpoint was set on, or a line of 0.
func (b Breakpoint) Line() (file string, line int) {
	if l, err := host.ParseLocation(b.Location); err == nil && !b.Watch {
		return l.File, l.Line
	}
	return "", 0
}

// Remarks says what there is to know beyond the location, in words that can follow that.
func (b Breakpoint) Remarks() (text string) {
	if _, line := b.Line(); line > 0 && len(b.Places) > 0 && b.Places[0].Line != line {
		text = fmt.Sprintf(", moved to line %d", b.Places[0].Line)
	}
	for _, part := range []struct {
		applies bool
		text    string
	}{
		{b.Condition != "", " if " + b.Condition}, {len(b.Places) > 1, fmt.Sprintf(", in %d places", len(b.Places))},
		{b.Temporary, ", once"}, {b.Disabled, ", disabled"}, {b.Hits > 0, ", hit " + english.Plural(b.Hits, "time", "")},
		{b.Skip > b.Hits, fmt.Sprintf(", ignoring the next %d", b.Skip-b.Hits)}, {b.Pending != "", ", pending: " + b.Pending},
	} {
		if part.applies {
			text += part.text
		}
	}
	return text
}

// change edits the breakpoints and passes them to the program, or leaves them as they were.
func (d *Debugger) change(edit func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := slices.Clone(d.breakpoints)
	err := edit()
	if err == nil {
		err = d.send()
	}
	if err != nil {
		d.breakpoints = before
	}
	return err
}

func (d *Debugger) send() error {
	var wanted []host.Breakpoint
	for _, b := range d.breakpoints {
		if b.isForHost() {
			wanted = append(wanted, b.Breakpoint)
		}
	}
	var statuses map[int]host.Status
	err := d.current.do(func(c *host.Controller) error {
		err := c.SetBreakpoints(wanted)
		statuses = c.Statuses()
		return err
	})
	if d.setStatuses(statuses); errors.Is(err, ErrNotRunning) {
		return nil
	}
	return err
}

// setStatuses also drops the watchpoints whose variables are gone.
func (d *Debugger) setStatuses(statuses map[int]host.Status) {
	if statuses != nil {
		for i, b := range d.breakpoints {
			d.breakpoints[i].inHost, d.breakpoints[i].Status = statuses[b.ID], statuses[b.ID]
		}
		d.breakpoints = slices.DeleteFunc(d.breakpoints, func(b Breakpoint) bool {
			_, kept := statuses[b.ID]
			return b.Watch && !b.InKernel && !kept
		})
	}
	if d.side != nil {
		d.side.setBreakpoints(d.breakpoints, d.goal)
		inKernels := d.side.breakpoints.Statuses()
		for i, b := range d.breakpoints {
			d.breakpoints[i].Status = d.side.status(b, inKernels[b.ID])
		}
	}
}

func (d *Debugger) noteStop(statuses map[int]host.Status, hit []int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.breakpoints = slices.DeleteFunc(d.breakpoints, func(b Breakpoint) bool { return b.Temporary && slices.Contains(hit, b.ID) })
	d.setStatuses(statuses)
}

func (d *Debugger) forgetRun() {
	for i := range d.breakpoints {
		d.breakpoints[i].Status, d.breakpoints[i].inHost = host.Status{}, host.Status{}
	}
}

// Breakpoints returns the breakpoints, as they were at the last stop or change.
func (d *Debugger) Breakpoints() []Breakpoint {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.breakpoints)
}

// AddBreakpoint adds a breakpoint under a new ID, which it returns. A watchpoint is set in the selected frame.
func (d *Debugger) AddBreakpoint(b Breakpoint) (id int, err error) {
	v := d.visiting()
	err = d.change(func() error {
		if len(d.breakpoints) == MaxBreakpoints {
			return fmt.Errorf("there are %d breakpoints already, which is the limit", MaxBreakpoints)
		} else if err := host.CheckBreakpoint(b.Breakpoint); err != nil {
			return err
		}
		// Our copy of a source is in one session, and the breakpoint is to outlast that.
		if file, line := b.Line(); IsGenerated(file) {
			b.Location = fmt.Sprintf("%s:%d", filepath.Base(file), line)
		}
		if b.ID = d.lastID + 1; b.Watch && v != nil {
			if err := v.look(func(r *kernel.Replay) error {
				if b.InKernel = !v.inHost; b.InKernel {
					return r.Watch(b.ID, b.Location)
				}
				return nil
			}); err != nil {
				return err
			}
		}
		d.lastID, id, d.breakpoints = b.ID, b.ID, append(d.breakpoints, b)
		return nil
	})
	return id, err
}

func (d *Debugger) indexOf(id int) (int, error) {
	if i := slices.IndexFunc(d.breakpoints, func(b Breakpoint) bool { return b.ID == id }); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("there is no breakpoint %d", id)
}

// ChangeBreakpoint edits a breakpoint.
func (d *Debugger) ChangeBreakpoint(id int, edit func(*Breakpoint)) error {
	return d.change(func() error {
		i, err := d.indexOf(id)
		if err != nil {
			return err
		}
		edit(&d.breakpoints[i])
		return host.CheckBreakpoint(d.breakpoints[i].Breakpoint)
	})
}

// DeleteBreakpoint deletes a breakpoint.
func (d *Debugger) DeleteBreakpoint(id int) error {
	return d.change(func() error {
		i, err := d.indexOf(id)
		if err == nil {
			d.breakpoints = slices.Delete(d.breakpoints, i, i+1)
		}
		return err
	})
}

// withFile changes the file of a location that has one.
func withFile(location string, change func(string) string) string {
	if l, err := host.ParseLocation(location); err == nil && l.Line > 0 {
		return fmt.Sprintf("%s:%d", change(l.File), l.Line)
	}
	return location
}

// LoadBreakpoints adds a project's breakpoints.
func (d *Debugger) LoadBreakpoints(p *project.Project) error {
	for _, saved := range p.Breakpoints {
		location := withFile(saved.Location, func(file string) string {
			if _, err := os.Stat(project.Resolve(p.Dir(), file)); err == nil {
				return project.Resolve(p.Dir(), file)
			}
			return file
		})
		if _, err := d.AddBreakpoint(Breakpoint{Breakpoint: host.Breakpoint{Location: location, Condition: saved.Condition, Skip: saved.Skip, Disabled: saved.Disabled}}); err != nil {
			return err
		}
	}
	return nil
}

// SaveBreakpoints writes breakpoints and watches into a project's file, and keeps what others have changed in that.
func (a *App) SaveBreakpoints(p *project.Project, breakpoints []Breakpoint, watches []string) error {
	settings := p.Settings
	settings.Breakpoints, settings.Watches = nil, watches
	for _, b := range breakpoints {
		if !b.Watch && !b.Temporary {
			settings.Breakpoints = append(settings.Breakpoints, project.Breakpoint{Location: withFile(b.Location, p.Portable), Condition: b.Condition, Skip: b.Skip, Disabled: b.Disabled})
		}
	}
	if slices.Equal(settings.Breakpoints, p.Breakpoints) && slices.Equal(watches, p.Watches) {
		return nil
	}
	err := p.Save(settings)
	if errors.Is(err, project.ErrChanged) {
		changed, err := a.OpenProject(p.Path)
		if err != nil {
			return err
		}
		return a.SaveBreakpoints(changed, breakpoints, watches)
	} else if err != nil {
		return fail(ExitOwnFailure, "They last until clscope ends.", "Cannot save the breakpoints in %s: %v.", p.Path, reason(err))
	}
	return nil
}
