package hazard

import (
	"encoding/json"
	"fmt"
	"slices"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
)

// The kinds of instant, beside those of findings.
const (
	engineFault = "fault"
	firstVisit  = "line"
)

// instant is when a work-item first does something on a line. It does not depend on how the engine runs the kernel.
type instant struct {
	Kind string
	Place
	// These tell the access of a race, whose other half may be far in the future.
	Address, Time uint64
	Writes        bool
}

func (i instant) String() string {
	text, _ := json.Marshal(i) // plain data cannot fail
	return string(text)
}

// FaultInstant is Finding.Instant for a fault that the engine itself reports.
func FaultInstant(f engine.Fault) string {
	return instant{Kind: engineFault, Place: Place{f.File, f.Line, f.WorkItem}}.String()
}

// LineInstant is the first time that a work-item runs a line.
func LineInstant(place Place) string { return instant{Kind: firstVisit, Place: place}.String() }

// Seek starts a Stepped run that pauses once: before the operation that a finding's Instant means, with its work-item
// active. It needs no other group to have run, unless that decides what the work-item does. It cannot go back to checkpoints.
func Seek(kernel *engine.Kernel, d *capture.Dispatch, memory [][]byte, options engine.Options, text string) (*engine.Execution, error) {
	var sought instant
	if err := json.Unmarshal([]byte(text), &sought); err != nil {
		return nil, fmt.Errorf("the finding's instant is damaged: %w", err)
	}
	kind := sought.Kind
	options.Mode = engine.Stepped
	w := &Watch{kernel: kernel, options: options, dispatch: d, sought: &sought, checks: Checks{Races: kind == Race, Uninitialized: true, Barriers: true, Accesses: true, Division: true}}
	err := w.start(memory)
	return w.execution, err
}

// seeker is a wave's part in that.
type seeker struct {
	// seeking is set while the wave has the work-item, in that lane.
	seeking, arrived bool
	lane             alu.Lane
}

func (v *wave) startSeeking() {
	v.seeker = seeker{}
	if v.sought == nil || v.WorkItem(0).Group != v.sought.WorkItem.Group {
		return
	}
	for lane := range alu.Lane(v.volume) {
		if v.WorkItem(lane) == v.sought.WorkItem {
			v.seeking, v.lane = true, lane
		}
	}
}

// pass is told what a lane does at the wave's present line.
func (v *wave) pass(kind string, lane alu.Lane) {
	v.arrived = v.arrived || v.seeking && lane == v.lane && kind == v.sought.Kind && lineOf(v.Site()) == line{v.sought.File, v.sought.Line}
}

func (v *wave) seek(s *engine.Step) (pause bool) {
	if !v.seeking {
		return false
	}
	value := s.Value()
	if _, active := slices.BinarySearch(s.Lanes(), v.lane); active && value != nil {
		if v.pass(firstVisit, v.lane); s.Faults(v.lane) {
			v.pass(engineFault, v.lane)
		}
	}
	if value == nil || value.Op != ssa.Line {
		v.before(s)
	}
	v.seeking = !v.arrived
	return v.arrived
}

// passAccess stands in for the race check, which finds a race only at its second access.
func (v *wave) passAccess(op *operation, r *engine.Reach, c class) {
	i, active := slices.BinarySearch(r.Lanes, v.lane)
	if !op.Varying {
		_, active = slices.BinarySearch(v.Lanes(), v.lane)
		i = 0
	}
	if op.copy > 0 {
		// The group makes a copy, and its first work-item stands for it.
		i, active = 0, true
	}
	if active && v.stamps[memoryOf(r.Region.Space)][v.lane]&v.timeMask >= v.sought.Time && c.writes() == v.sought.Writes &&
		(op.copy > 0 || v.sought.Address-addressOf(r, i) < r.Width) {
		v.pass(Race, v.lane)
	}
}
