package app

import (
	"errors"
	"fmt"
	"slices"

	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/session"
)

// At a stop in a kernel, the thread that enqueued it has the work-item's frames on top of its own.

// Threads lists the threads at a stop.
func (d *Debugger) Threads() (threads []host.Thread, err error) {
	err = d.run().do(func(c *host.Controller) error {
		threads, err = c.Threads()
		return err
	})
	v := d.visiting()
	_ = v.look(func(r *kernel.Replay) error {
		frames, _ := r.Frames()
		if i := slices.IndexFunc(threads, func(t host.Thread) bool { return t.ID == v.thread }); i >= 0 {
			threads[i].Frame = frames[0]
		} else {
			threads, err = append(threads, host.Thread{Name: replayThread, Frame: frames[0]}), nil
		}
		return nil
	}) // the stop is the host's
	return threads, err
}

// replayThread stands for an enqueuing thread that is gone. Its number is 0.
const replayThread = "replay"

// selection returns the host's selected thread and its frames.
func (r *debugRun) selection() (thread host.Thread, frames []session.Frame, err error) {
	err = r.do(func(c *host.Controller) error {
		thread, frames, err = c.Selection()
		return err
	})
	return thread, frames, err
}

// Stack returns the selected thread, with the selected frame, and all its frames.
func (d *Debugger) Stack() (thread host.Thread, frames []session.Frame, err error) {
	thread, frames, err = d.run().selection()
	v := d.visiting()
	if v == nil {
		return thread, frames, err
	}
	hostErr := err
	err = v.look(func(r *kernel.Replay) error {
		if v.elsewhere {
			return hostErr
		} else if thread.ID != v.thread || hostErr != nil {
			thread = host.Thread{Name: replayThread}
		}
		own, selected := r.Frames()
		callers, depth := v.callersIn(frames), len(own)
		for _, f := range callers {
			f.Level += depth - callers[0].Level
			own = append(own, f)
		}
		if v.inHost {
			selected = slices.IndexFunc(own, func(f session.Frame) bool { return f.Level == v.level })
		}
		frames, thread.Frame = own, own[max(0, selected)]
		return nil
	})
	return thread, frames, err
}

// callersIn returns the host's frames from the call that enqueued the kernel, given the thread's present stack.
func (v *visit) callersIn(frames []session.Frame) []session.Frame {
	if !v.parked {
		frames = v.callers
	}
	if call := slices.IndexFunc(frames, func(f session.Frame) bool { return f.OpenCL }); call >= 0 {
		return frames[call:]
	}
	return nil
}

func (v *visit) checkHostFrame() error {
	if !v.parked && !v.elsewhere {
		return errors.New("the program has left this frame since it enqueued the kernel")
	}
	return nil
}

// SelectThread selects a thread by its number, and the user's own frame in it.
func (d *Debugger) SelectThread(number int) error {
	v, id := d.visiting(), 0
	if v == nil || number != 0 {
		if err := d.run().do(func(c *host.Controller) error {
			err := c.SelectThread(number)
			thread, _, _ := c.Selection() // a thread that is being killed has no frames
			id = thread.ID
			return err
		}); err != nil || v == nil {
			return err
		}
	}
	return v.look(func(r *kernel.Replay) error {
		v.elsewhere = number != 0 && id != v.thread
		v.inHost = v.elsewhere
		r.SelectFrame(0)
		return nil
	})
}

// SelectFrame selects a frame of the selected thread.
func (d *Debugger) SelectFrame(level int) error {
	r, v := d.run(), d.visiting()
	selectInHost := func(level int) error { return r.do(func(c *host.Controller) error { return c.SelectFrame(level) }) }
	if v == nil {
		return selectInHost(level)
	}
	_, frames, _ := r.selection() // the kernel's are then all that there are
	return v.look(func(replay *kernel.Replay) (err error) {
		own, _ := replay.Frames()
		callers := v.callersIn(frames)
		switch {
		case v.elsewhere:
			return selectInHost(level)
		case replay.SelectFrame(level):
			v.inHost = false
			return nil
		case len(callers) == 0 || level < 0 || level-len(own)+callers[0].Level > callers[len(callers)-1].Level:
			return fmt.Errorf("there is no frame %d", level)
		case v.parked:
			err = selectInHost(level - len(own) + callers[0].Level)
		}
		if err == nil {
			v.inHost, v.level = true, level
		}
		return err
	})
}
