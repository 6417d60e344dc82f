package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/opencl/capture"
	"clscope/profiler/source"
)

// Resume lets the program run, or the replay of the dispatch at hand, and returns at the next stop or the end.
func (d *Debugger) Resume(move host.Move) (Stop, error) {
	v, r := d.visiting(), d.run()
	switch {
	case v == nil && (move.Backward || move.Way == host.ToNaN):
		return Stop{}, ErrNotInKernel
	case v == nil:
		return d.resumeHost(move)
	case !v.isFor(move) && r == nil:
		return Stop{}, errors.New("a capture holds one dispatch, and no program")
	case !v.isFor(move):
		return d.leave(v, move)
	}
	stop, err := d.moveKernel(v, func(ctx context.Context, r *kernel.Replay) (kernel.Stop, error) { return r.Move(ctx, move) })
	switch ended := err == nil && stop.Reason == host.Ended; {
	case ended && r == nil:
		return d.stayAtEnd(v, move)
	case r == nil || move.Backward:
	case ended || errors.Is(err, kernel.ErrElsewhere):
		return d.leave(v, move)
	case err != nil && move.Way == host.Continue && !errors.Is(err, errMoving):
		// The program must be able to go on whatever has become of the replay.
		r.dispatches.fail(v.given.File.Kernel, err)
		return d.leave(v, move)
	}
	return stop, err
}

var errMoving = errors.New("the kernel is running already")

func (v *visit) isFor(move host.Move) (is bool) {
	_ = v.look(func(*kernel.Replay) error {
		is = !v.inHost || move.Way == host.Continue || move.Way == host.RunTo || move.Way == host.ToNaN || move.Backward
		return nil
	}) // the move tells what is wrong
	return (is || v.moving.Load()) && move.Way != host.NextCall && move.Way != host.NextDispatch
}

func (d *Debugger) stayAtEnd(v *visit, move host.Move) (Stop, error) {
	return d.moveKernel(v, func(ctx context.Context, r *kernel.Replay) (stop kernel.Stop, err error) {
		if move.Way != host.Continue {
			return kernel.Stop{Notes: []string{"This is the work-item's last line."}}, nil
		}
		stop, err = r.Finish(ctx)
		stop.Notes = append(stop.Notes, "This is the end of the dispatch.")
		return stop, err
	})
}

func (d *Debugger) moveKernel(v *visit, how func(context.Context, *kernel.Replay) (kernel.Stop, error)) (stop Stop, err error) {
	if v == nil {
		return stop, ErrNotInKernel
	} else if v.moving.Swap(true) {
		return stop, errMoving
	}
	v.pause()
	var moved kernel.Stop
	err = v.do(func(r *kernel.Replay) (err error) {
		moved, err = how(v.ctx(), r)
		return err
	})
	v.moving.Store(false)
	if d.noteStop(nil, moved.Breakpoints); err != nil || moved.Reason == host.Ended {
		return Stop{Reason: moved.Reason}, err
	}
	return d.describeKernelStop(v, moved)
}

func (d *Debugger) describeKernelStop(v *visit, moved kernel.Stop) (Stop, error) {
	stop := Stop{Reason: moved.Reason, Breakpoints: moved.Breakpoints, Headline: headline(moved.Reason, moved.Breakpoints, moved.Watched), Notes: moved.Notes}
	err := v.do(func(r *kernel.Replay) error {
		v.inHost, v.elsewhere, stop.WorkItem = false, false, new(r.WorkItem())
		if verdict := v.verdictSoFar(); !v.verdictTold && verdict.Word != "" {
			v.verdictTold, stop.Verdict = true, &verdict
		}
		return nil
	})
	if err == nil {
		d.run().selectCaller(v)
		stop.Thread, _, err = d.Stack()
	}
	return stop, err
}

func (r *debugRun) selectCaller(v *visit) {
	_ = r.do(func(c *host.Controller) error {
		if thread, _, _ := c.Selection(); thread.ID != v.thread {
			c.SelectID(v.thread)
		}
		return nil
	}) // a kernel can be debugged without its program
}

// arrive makes a dispatch the one at hand, at its first stop.
func (d *Debugger) arrive(v *visit) (Stop, error) {
	// A small dispatch has its verdict in the time that it takes to look up.
	const smallDispatch, moment = 1 << 16, 250 * time.Millisecond
	// For a large one the device and the judging replay take all cores, so they wait until the stop is on show.
	const timeToShow = 10 * time.Millisecond
	d.mu.Lock()
	d.visit = v
	d.mu.Unlock()
	file, delay := v.given.File, timeToShow
	size := file.Range.Global
	small := size[0]*size[1]*size[2] <= smallDispatch
	if small {
		delay = 0
	}
	if r := d.run(); r != nil {
		r.selectCaller(v)
		r.letDeviceFinish(v, delay)
	}
	if v.startJudging(delay); small {
		v.awaitVerdict(moment)
	}
	d.noteStop(nil, v.first.Breakpoints)
	stop, err := d.describeKernelStop(v, v.first)
	stop.Entered = fmt.Sprintf("Values come from a replay of dispatch %d of %s, on %s.", v.given.Nth, file.Kernel, file.Device.Name)
	if d.run() == nil {
		stop.Entered = fmt.Sprintf("Values come from a replay of %s, captured on %s.", file.Kernel, file.Device.Name)
	} else if !v.parked {
		stop.Notes = append(stop.Notes, "The kernel could not start while its enqueue lasted, so the program has run on since.")
	}
	if v.variablesUnknown {
		stop.Notes = append(stop.Notes, "An earlier dispatch of this program was not replayed, so its program-scope variables may be wrong.")
	}
	return stop, err
}

// letDeviceFinish lets the driver's threads work, after a delay, until the device has given its results.
func (r *debugRun) letDeviceFinish(v *visit, delay time.Duration) {
	_ = r.do(func(c *host.Controller) error {
		c.Disregard()
		return nil
	}) // the program may have ended
	if _, outputs := v.given.File.Marks(); outputs == capture.MarkPending {
		go func() {
			if closesWithin(v.deviceDone, delay) {
				return
			}
			defer r.letDriverRun()()
			for lost := false; !lost && !closesWithin(v.deviceDone, 20*time.Millisecond); v.deviceLost.Store(lost) {
				lost = true
				_ = r.do(func(c *host.Controller) error {
					lost = c.HasCrashed()
					return nil
				}) // the program has ended
			}
		}()
	}
}

// letDriverRun lets the driver's and the agent's threads run during this stop, for as long as anybody needs that.
func (r *debugRun) letDriverRun() (done func()) {
	change := func(by int) {
		_ = r.do(func(c *host.Controller) error {
			r.driverUsers += by
			c.LetDriverRun(r.driverUsers > 0)
			return nil
		}) // the program may have ended
	}
	change(1)
	return func() { change(-1) }
}

// leave ends the visit, and carries a move on in the host.
func (d *Debugger) leave(v *visit, move host.Move) (Stop, error) {
	inHost := false
	_ = v.do(func(*kernel.Replay) error {
		inHost = v.inHost && v.checkHostFrame() == nil
		return nil
	}) // it is left whatever its state
	d.endVisit()
	close(v.leaving)
	if _, _, err := d.Stack(); err != nil {
		return d.resumeHost(host.Move{})
	} else if move.Way > host.Until || move.Way == host.Continue || inHost {
		return d.resumeHost(move)
	} else if move.Location != "" {
		return d.resumeHost(host.Move{Way: host.RunTo, Location: move.Location})
	}
	return d.move(func(c *host.Controller) (host.Stop, error) {
		if !v.parked || !c.SelectID(v.thread) {
			return host.Stop{Reason: host.Paused}, nil
		}
		thread, _, err := c.Selection()
		if err == nil && (move.Way == host.StepOut || !host.IsUsers(thread.Frame)) {
			move.Way, err = host.StepOut, c.SelectFrame(thread.Frame.Level-1)
		} else {
			move.Way = host.StepOver
		}
		if err != nil {
			return host.Stop{}, err
		}
		return c.Resume(move)
	})
}

// resumeHost lets a step end in a kernel that it enqueues.
func (d *Debugger) resumeHost(move host.Move) (Stop, error) {
	r := d.run()
	if r == nil || r.dispatches == nil {
		return d.move(func(c *host.Controller) (host.Stop, error) { return c.Resume(move) })
	}
	if l, _ := host.ParseLocation(move.Location); source.IsKernelFile(l.File) {
		d.setGoal(move.Location)
		defer d.setGoal("")
		move = host.Move{}
	}
	defer r.dispatches.enter(nil)
	return d.move(func(c *host.Controller) (host.Stop, error) {
		if thread, _, err := c.Selection(); move.Way == host.StepInto && err == nil {
			r.dispatches.enter(&entry{thread.ID})
		} else if move.Way == host.NextDispatch {
			r.dispatches.enter(&entry{})
		}
		return c.Resume(move)
	})
}

func (d *Debugger) setGoal(location string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.goal = location
	d.setStatuses(nil)
}

// move runs the host. A kernel's stop comes before one of the host's that followed its dispatch, which is then held back.
func (d *Debugger) move(how func(*host.Controller) (host.Stop, error)) (stop Stop, err error) {
	r := d.run()
	if r == nil {
		return stop, ErrNotRunning
	}
	select {
	case <-r.started:
	case <-r.finished:
	}
	_ = d.change(func() error { return nil }) // sends what was set before the start, which has been checked
	if r.heldBack != nil {
		stop, r.heldBack = *r.heldBack, nil
		_ = d.SelectThread(stop.Thread.Number) // it may have been killed
	} else {
		stop, err = d.moveHost(r, how)
	}
	ended := stop.Reason == host.Ended || errors.Is(err, ErrNotRunning)
	if r.dispatches != nil && (err == nil || ended) {
		if v := r.dispatches.next(ended || stop.Reason == host.Interrupted); v != nil {
			if !ended && stop.Reason != host.Interrupted && stop.Reason != host.Paused {
				r.heldBack = new(stop)
			}
			return d.arrive(v)
		}
	}
	if ended || stop.Reason == host.Interrupted {
		<-r.finished
		d.noteStop(nil, nil)
		return Stop{Reason: host.Ended, Headline: "The program " + r.exit.String() + ".", Exit: r.exit}, r.err
	}
	return stop, err
}

func (d *Debugger) moveHost(r *debugRun, how func(*host.Controller) (host.Stop, error)) (stop Stop, err error) {
	var statuses map[int]host.Status
	err = r.do(func(c *host.Controller) error {
		moved, err := how(c)
		if statuses = c.Statuses(); err == nil {
			r.history.outdate()
			stop = r.describeStop(c, moved)
		}
		return err
	})
	d.noteStop(statuses, stop.Breakpoints)
	return stop, err
}

// Pause makes the Resume in progress return, or the long look at a kernel that is.
func (d *Debugger) Pause() {
	if v := d.visiting(); v != nil {
		v.pause()
		return
	}
	r := d.run()
	if r != nil && r.dispatches != nil {
		r.dispatches.pause()
	}
	_ = r.do(func(c *host.Controller) error {
		c.Pause()
		return nil
	}) // without a program there is nothing to pause
}
