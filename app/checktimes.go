package app

import (
	"cmp"
	"context"
	"slices"

	"clscope/opencl/mirror"
	"clscope/profiler/trace"
	"clscope/session"
)

// addDeviceTimes finds each dispatch of a line profile in the session's trace, by a moment within its call.
func addDeviceTimes(dir session.Dir, dispatches []session.DispatchProfile, calls []mirror.Moment) error {
	t, err := trace.Load(context.Background(), dir, trace.Indexed, nil)
	if err != nil {
		return err
	}
	defer t.Close()
	// One thread's dispatches follow each other.
	byThread := map[uint32][]trace.CommandID{}
	for i := range t.CommandCount() {
		if command := t.Command(trace.CommandID(i)); t.KernelOf(command) != nil && command.State != trace.NotEnqueued {
			thread := t.ThreadOf(command.Call).TID
			byThread[thread] = append(byThread[thread], trace.CommandID(i))
		}
	}
	for i, call := range calls {
		// The two clocks are fitted to each other, so a moment may seem to lie just past its call.
		const slack = 20_000
		commands, moment := byThread[call.Thread], t.Relative(call.Clock)
		next, _ := slices.BinarySearchFunc(commands, moment, func(id trace.CommandID, moment int64) int {
			return cmp.Compare(t.Call(t.Command(id).Call).Start, moment)
		})
		if next == 0 {
			continue
		}
		id := commands[next-1]
		if command := t.Command(id); moment <= t.Call(command.Call).End+slack && t.GroupOf(command).Name == dispatches[i].Kernel {
			if dispatches[i].Command = new(uint32(id)); command.State == trace.Timed {
				dispatches[i].SetDeviceTime(command.Duration())
			}
		}
	}
	return nil
}
