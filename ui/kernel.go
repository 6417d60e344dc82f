package ui

import (
	"fmt"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/app/project"
	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/session"
	"clscope/ui/look"
)

const controlShift = fyne.KeyModifierControl | fyne.KeyModifierShift

// kernelBar stands over the source at a stop in a kernel. It picks the work-item, and says that this is a replay.
type kernelBar struct {
	debug    *debugging
	content  *fyne.Container
	workItem *keyedEntry
	ids      look.Hint
	verdict  *widget.Button
	dispatch app.Dispatch
}

func newKernelBar(d *debugging) *kernelBar {
	b := &kernelBar{debug: d, workItem: newEntry("27, 3 4, group 1 local 2"), ids: look.NewHint("", false)}
	b.workItem.OnSubmitted, b.verdict = b.choose, look.FlatButton("", nil, b.explainVerdict)
	back := func(label string, icon fyne.Resource, way host.Way) fyne.CanvasObject {
		return look.FlatButton(label, icon, func() { d.move(host.Move{Way: way, Backward: true}) })
	}
	left := container.NewHBox(back("Run back", theme.MediaFastRewindIcon(), host.Continue), back("Step back", theme.NavigateBackIcon(), host.StepOver),
		widget.NewSeparator(), widget.NewLabel("Work-item"), look.Width(100, b.workItem))
	b.content = look.On(look.Panel, container.NewPadded(container.NewBorder(nil, nil, left, b.verdict, b.ids.RichText)))
	b.content.Hide()
	return b
}

func (b *kernelBar) choose(text string) {
	global, err := b.dispatch.WorkItem.Parse(text)
	if err != nil {
		b.debug.window.status.say(err.Error())
		return
	}
	b.debug.window.main.Canvas().Unfocus()
	b.debug.selectWorkItem(global)
}

func (d *debugging) selectWorkItem(global [3]uint64) {
	d.jump(func(debugger *app.Debugger) (app.Stop, error) { return debugger.SelectWorkItem(global) })
}

// jump is a move within the dispatch at hand that is neither a step nor a run.
func (d *debugging) jump(how func(*app.Debugger) (app.Stop, error)) {
	if d.state == stopped {
		d.perform(host.Move{Way: host.StepOver}, how)
	}
}

func (b *kernelBar) show(dispatch app.Dispatch, inKernel bool) {
	if shown := b.content.Visible(); shown != inKernel {
		look.Show(b.content, inKernel)
		b.debug.window.middle.Refresh()
	}
	waited := b.dispatch.Judged
	if b.dispatch = dispatch; !inKernel {
		return
	}
	item, n := dispatch.WorkItem, dispatch.WorkItem.Range.Dimensions
	b.workItem.SetText(strings.Trim(kernel.ID(item.Global, n), "()"))
	b.ids.Set(fmt.Sprintf("group %s, local %s%s", kernel.ID(item.Group, n), kernel.ID(item.Local, n), [...]string{"", ", waiting", ", ended"}[item.State]))
	if b.showVerdict(); dispatch.Verdict.Word == "" && waited != dispatch.Judged {
		go func() {
			<-dispatch.Judged
			fyne.Do(b.debug.reloadDispatch)
		}()
	}
}

func (b *kernelBar) showVerdict() {
	text, icon := "Replay: "+string(b.dispatch.Verdict.Word), theme.NewWarningThemedResource(theme.WarningIcon())
	switch b.dispatch.Verdict.Word {
	case "":
		text, icon = "Replay: comparing…", theme.NewThemedResource(theme.HistoryIcon())
	case session.Match, session.Close:
		icon = theme.NewSuccessThemedResource(theme.ConfirmIcon())
	default:
	}
	if b.dispatch.Edited {
		text = "Replay: edited"
	}
	b.verdict.Text, b.verdict.Icon = text, icon
	b.verdict.Refresh()
	b.content.Refresh()
}

func (b *kernelBar) explainVerdict() {
	d := b.dispatch
	text := fmt.Sprintf("The values come from a replay of dispatch %d of %s, with the inputs that it had on %s. The program goes on with the device's own results.\n\nVerdict against the device: %s.",
		d.Nth, d.Kernel, d.Device, d.Verdict)
	if d.Verdict.Word == session.Differs {
		text += " Check looks for the races and uninitialised values that can cause that."
	}
	b.debug.window.ask("Replay", paragraph(text), nil, choice{label: "Close"})
}

func (d *debugging) reloadDispatch() {
	d.ask(func(debugger *app.Debugger) func() {
		dispatch, err := debugger.Dispatch(0)
		return func() {
			if d.state == stopped {
				d.kernelBar.show(dispatch, err == nil)
			}
		}
	})
}

func (d *debugging) listPrinted() {
	d.whileStopped(d.printed, func(debugger *app.Debugger) (func(), error) {
		text, err := debugger.KernelOutput()
		return func() {
			d.printed.Empty = "The replay has printed nothing so far."
			d.printed.SetText(strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }))
			d.printed.ScrollToEnd()
		}, err
	})
}

// whileLong is whileStopped for what may run a whole dispatch. It can be stopped, and the next move stops it.
func (d *debugging) whileLong(work func(*app.Debugger) (show func())) {
	ended := d.showProgress()
	d.longLooks++
	d.ask(func(debugger *app.Debugger) func() {
		show := work(debugger)
		return func() {
			ended()
			if d.longLooks--; d.state == stopped {
				show()
			}
		}
	})
}

// showProgress shows how far the engine is through a dispatch, once that takes a while.
func (d *debugging) showProgress() (ended func()) {
	debugger, done := d.debugger, make(chan struct{})
	var progress *task
	last := uint64(0)
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(runTick):
			}
			name, group, groups, running := debugger.Progress()
			fyne.Do(func() {
				if moved := group != last; running && moved && progress == nil {
					progress = d.window.status.begin("Replaying "+name+"…", func() { go debugger.Pause() })
				}
				if last = group; progress != nil {
					progress.advance(float64(group) / float64(max(groups, 1)))
				}
			})
		}
	}()
	return func() {
		if close(done); progress != nil {
			progress.end()
		}
		// A tick that is on its way must not begin another.
		progress = &task{bar: d.window.status}
	}
}

// openCapture debugs a stored dispatch, from a fault that a check has found in it if there is one.
func (d *debugging) openCapture(path string, fault *session.Finding) {
	w, target := d.window, d.window.target()
	if d.state != idle && !d.ofCapture {
		w.fail("Cannot open the capture", errDebugging)
		return
	}
	d.endCapture()
	d.ofCapture = true
	w.arrange(true)
	d.perform(host.Move{}, func(debugger *app.Debugger) (stop app.Stop, err error) {
		if stop, err = debugger.OpenCapture(path, target, fault); err != nil {
			fyne.Do(func() {
				d.endCapture()
				w.fail("Cannot open the capture", err)
			})
		} else if fault != nil {
			stop.Notes = append(stop.Notes, fault.Message+".")
		}
		return stop, err
	})
}

func (d *debugging) endCapture() {
	if d.ofCapture {
		go d.debugger.Pause()
		d.ask(func(debugger *app.Debugger) func() {
			debugger.End()
			return func() {}
		})
		d.ofCapture = false
		d.setState(idle)
	}
}

// debugDispatch runs the program of a session again, up to one of its dispatches.
func (w *Window) debugDispatch(again app.Repeat) {
	start := func(target app.Target) {
		w.debug.change(func(debugger *app.Debugger) error {
			_, err := debugger.AddBreakpoint(again.Breakpoint)
			return err
		})
		w.debug.launch(target, host.Move{})
	}
	switch {
	case w.run != nil || w.debug.state != idle:
		w.fail("Cannot debug", errDebugging)
	case w.owns(again.Dir):
		w.whenReady("Cannot debug", func(p *project.Project) { start(app.ProjectTarget(p)) })
	default:
		w.confirm("Debug this dispatch", "This runs the session's program again, without any environment that it was given:\n\n"+again.Command, "Debug", func() { start(again.Target) })
	}
}

func (d *debugging) askSaveCapture() {
	debugger := d.debugger
	d.window.askPath("Save the capture", fmt.Sprintf("%s-%d.capture", d.kernelBar.dispatch.Kernel, d.kernelBar.dispatch.Nth), "One file with the kernel's source and memory. It opens here, and in clscope debug and check, on any machine.", debugger.SaveCapture)
}

func (w *Window) kernelMenu() *fyne.Menu {
	d, separator := w.debug, fyne.NewMenuItemSeparator
	moves := func(label string, key fyne.KeyName, held fyne.KeyModifier, way host.Way, backward bool) *fyne.MenuItem {
		return w.keyed(label, key, held, func() { d.move(host.Move{Way: way, Backward: backward}) })
	}
	inKernel := func(action func()) func() {
		return func() {
			if d.state == stopped && d.kernelBar.content.Visible() {
				action()
			} else {
				w.status.say(w.app.Explain(app.ErrNotInKernel).Cause)
			}
		}
	}
	refuse := w.item("Refuse cached binaries", "", func() {
		d.refusesBinaries = !d.refusesBinaries
		w.setMenu()
	})
	refuse.Checked = d.refusesBinaries
	return fyne.NewMenu("Kernel",
		moves("Next dispatch", fyne.KeyF8, 0, host.NextDispatch, false), moves("Run to a NaN or infinity", fyne.KeyF8, fyne.KeyModifierControl, host.ToNaN, false),
		w.keyed("Debug the selected dispatch", fyne.KeyF8, fyne.KeyModifierShift, func() { w.details.debugDispatch() }), separator(),
		moves("Run back", fyne.KeyF5, controlShift, host.Continue, true), moves("Step back over", fyne.KeyF10, fyne.KeyModifierShift, host.StepOver, true),
		moves("Step back into", fyne.KeyF11, fyne.KeyModifierControl, host.StepInto, true), moves("Step back out", fyne.KeyF11, controlShift, host.StepOut, true),
		w.keyed("Run back to cursor", fyne.KeyF10, controlShift, func() { w.documents.send(func(d *document) func() { return d.runBackToCursor }) }),
		moves("Run back to a NaN or infinity", fyne.KeyF8, controlShift, host.ToNaN, true), separator(),
		w.keyed("Choose a work-item", fyne.KeyF4, 0, inKernel(d.kernelBar.workItem.focus)), w.keyed("A value in all work-items", fyne.KeyF3, 0, inKernel(func() { d.lanes.show("") })),
		w.keyed("Buffers and images", fyne.KeyF12, 0, func() { d.showBuffer("", "") }), w.keyed("Edit and re-run", fyne.KeyF2, 0, inKernel(d.editKernel)), separator(),
		w.item("Save the capture…", "", inKernel(d.askSaveCapture)), refuse)
}
