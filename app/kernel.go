package app

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"clscope/debugger/engine"
	"clscope/debugger/kernel"
	"clscope/debugger/symbols"
	"clscope/opencl/capture"
	"clscope/profiler/source"
	"clscope/session"
)

func (d *Debugger) visiting() *visit {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.visit
}

// InKernel reports whether the stop is in a kernel.
func (d *Debugger) InKernel() bool { return d.visiting() != nil }

// OpenCapture debugs a stored dispatch, with no program. It stops at the first breakpoint, or if none stops at the
// first line; or else at a fault that a check has found. The user's files are looked for in the target's folders, and beside the capture's session.
func (d *Debugger) OpenCapture(path string, target Target, fault *session.Finding) (Stop, error) {
	v, err := d.openCapture(path, target, fault)
	if err != nil {
		return Stop{}, err
	}
	return d.arrive(v)
}

// CheckCapture returns why a file cannot be opened as a capture.
func CheckCapture(path string) error {
	file, err := openCapture(path)
	if err == nil {
		file.Close()
	}
	return err
}

func (d *Debugger) openCapture(path string, target Target, fault *session.Finding) (*visit, error) {
	if d.IsActive() {
		return nil, errAlreadyDebugging
	}
	file, err := openCapture(path)
	if err != nil {
		return nil, err
	}
	folders := append(target.sourceFolders(), target.workingDirectory(), file.Program.Units[0].Directory)
	folders = append(folders, headerFolders(file.Program.Units[0])...)
	files := &kernelFiles{}
	if m, err := session.Dir(filepath.Dir(filepath.Dir(file.Path))).ReadManifest(); err == nil {
		files = newKernelFiles(recordedTarget(m), nil)
	}
	files.folders = slices.DeleteFunc(append(folders, files.folders...), func(folder string) bool { return !filepath.IsAbs(folder) })
	side := d.app.newKernelSide(files.places(filepath.Join(d.app.cacheDir, "sources")))
	k, sources, err := side.compile(context.Background(), file.Program, file, nil)
	if err != nil {
		file.Close()
		return nil, err
	}
	d.mu.Lock()
	d.current, d.side = nil, side
	d.forgetRun()
	side.setBreakpoints(d.breakpoints, "")
	v := side.newVisit(context.Background(), kernel.Dispatch{Kernel: k, Nth: 1}, sources)
	v.deviceLost.Store(true)
	d.visit = v
	d.mu.Unlock()
	v.moving.Store(true)
	if err = v.begin(file, true); err == nil && fault != nil {
		if v.first, err = v.current.Load().GoToInstant(v.ctx(), fault.Instant, fault.WorkItem); err != nil {
			v.first, err = kernel.Stop{Notes: []string{"This is the first line, as " + err.Error() + "."}}, nil
		}
	} else if err == nil {
		v.first, err = v.current.Load().Restart(v.ctx())
	}
	v.moving.Store(false)
	if side.noteUse(sources); err != nil {
		d.End()
		return nil, fail(ExitOwnFailure, "", "Cannot replay %s: %v.", path, err)
	}
	return v, nil
}

func (s *kernelSide) compile(ctx context.Context, program capture.Program, file *capture.File, edits []source.File) (*engine.Kernel, *kernelSources, error) {
	if s.noCompiler != nil {
		return nil, nil, s.noCompiler
	}
	output, err := s.compiler.Compile(ctx, program, file.Device)
	if err != nil {
		return nil, nil, s.places.sourcesOf(program, file.Kernel, edits).explainCompiling(err)
	}
	loaded, err := engine.Load(output.IR)
	if err != nil {
		return nil, nil, err
	}
	sources := s.places.sourcesOf(output.Program, file.Kernel, edits)
	k, err := loaded.KernelForStepping(file.Kernel)
	return k, sources, sources.inUsersTerms(err)
}

// Dispatch describes the dispatch at hand.
type Dispatch struct {
	Kernel, Device string
	// Nth counts the run's dispatches of the kernel.
	Nth      int
	WorkItem kernel.WorkItem
	Verdict  Verdict
	// Judged is closed once the verdict is known.
	Judged <-chan struct{}
	Edited bool
}

// Dispatch describes the dispatch at hand. It waits for the verdict for as long as it is told to.
func (d *Debugger) Dispatch(patience time.Duration) (described Dispatch, err error) {
	v := d.visiting()
	if v != nil {
		described.Verdict = v.awaitVerdict(patience)
	}
	err = v.look(func(r *kernel.Replay) error {
		described = Dispatch{r.File.Kernel, r.File.Device.Name, r.Nth, r.WorkItem(), described.Verdict, v.judged, r.IsEdited()}
		return nil
	})
	return described, err
}

// Progress tells how far through a dispatch's work-groups a long run of the engine is.
func (d *Debugger) Progress() (name string, group, groups uint64, running bool) {
	v := d.visiting()
	if r := d.run(); v == nil && r != nil && r.dispatches != nil {
		r.dispatches.mu.Lock()
		v = r.dispatches.searching
		r.dispatches.mu.Unlock()
	}
	if v == nil {
		return "", 0, 0, false
	} else if replay := v.current.Load(); replay != nil {
		group, groups = replay.Progress()
		return replay.Kernel.Name, group, groups, true
	}
	return "", 0, 0, false
}

// SelectWorkItem selects a work-item by its global id. One of another group has that group run to the same place.
func (d *Debugger) SelectWorkItem(global [3]uint64) (Stop, error) {
	return d.moveKernel(d.visiting(), func(ctx context.Context, r *kernel.Replay) (kernel.Stop, error) { return r.Select(ctx, global) })
}

// WhoWrote goes to the last store to a variable or an element.
func (d *Debugger) WhoWrote(expression string) (Stop, error) {
	return d.moveKernel(d.visiting(), func(ctx context.Context, r *kernel.Replay) (kernel.Stop, error) { return r.WhoWrote(ctx, expression) })
}

// Lanes evaluates an expression for each work-item of the group, or of the whole dispatch.
func (d *Debugger) Lanes(expression string, all bool) (lanes *kernel.Lanes, err error) {
	v := d.visiting()
	err = v.look(func(r *kernel.Replay) error {
		lanes, err = r.Lanes(v.ctx(), expression, all)
		return err
	})
	return lanes, err
}

// KernelOutput returns what the replay has printed so far.
func (d *Debugger) KernelOutput() (text []byte, err error) {
	err = d.visiting().look(func(r *kernel.Replay) error {
		text, err = r.Output()
		return err
	})
	return text, err
}

// EditedSource returns a file as the replay has it, if that is not as it is on disk.
func (d *Debugger) EditedSource(path string) (text string, edited bool) {
	if v := d.visiting(); v != nil {
		for _, edit := range v.sources.Load().edits {
			if edit.Path == path {
				return edit.Text, true
			}
		}
	}
	return "", false
}

// Rerun replays the dispatch at hand with other contents for some of the kernel's files, and tells which outputs
// change. With no edits it takes the files as they are on disk now. It stops as OpenCapture does.
func (d *Debugger) Rerun(edits []source.File) (stop Stop, changes []kernel.Change, err error) {
	v := d.visiting()
	stop, err = d.moveKernel(v, func(ctx context.Context, r *kernel.Replay) (kernel.Stop, error) {
		old := v.sources.Load()
		if edits == nil {
			for _, path := range old.usedFiles() {
				if text := HostSource(symbols.Location{File: path}).Text; text != "" {
					edits = append(edits, source.File{Path: path, Text: text})
				}
			}
		}
		program, allEdits, err := old.edited(edits)
		if err != nil {
			return kernel.Stop{}, err
		}
		k, sources, err := v.side.compile(ctx, program, r.File, allEdits)
		if err != nil {
			return kernel.Stop{}, err
		}
		edited, found, err := r.Edited(ctx, k, sources)
		if err != nil {
			return kernel.Stop{}, sources.inUsersTerms(err)
		}
		changes, v.verdictTold = found, false
		v.current.Store(edited)
		v.sources.Store(sources)
		return edited.Restart(ctx)
	})
	return stop, changes, err
}

// SaveCapture writes the dispatch at hand to a new file, with the device's results if those are there.
func (d *Debugger) SaveCapture(path string) error {
	v := d.visiting()
	if v != nil {
		v.awaitVerdict(time.Second)
	}
	return v.look(func(r *kernel.Replay) error {
		return writeNew(path, func(to *os.File) error {
			from, err := os.Open(r.File.Path)
			if err != nil {
				return err
			}
			defer from.Close()
			if _, err := io.CopyN(to, from, int64(r.File.Size)); err != nil {
				return err
			}
			copied, err := capture.Open(path)
			if err != nil {
				return err
			}
			defer copied.Close()
			copied.Range, copied.Variables = r.File.Range, r.File.Variables
			return copied.Keep(path)
		})
	})
}
