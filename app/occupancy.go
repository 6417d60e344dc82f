package app

import (
	"context"
	"errors"
	"slices"
	"sync"

	"clscope/profiler/analyzer"
	"clscope/profiler/dispatch"
	"clscope/profiler/occupancy"
	"clscope/profiler/trace"
	"clscope/session"
)

// registers compiles each of a trace's programs once for each chip that is asked for.
func (a *App) registers(ctx context.Context, t *trace.Trace) dispatch.Registers {
	type key struct {
		text, options, chip string
	}
	builds := map[key]func() (*analyzer.Build, error){}
	return func(kernel *trace.Kernel, chip string) (occupancy.Usage, error) {
		if kernel == nil {
			return occupancy.Usage{}, errors.New("the session does not have the kernel's creation")
		}
		source, err := KernelProgram(t, kernel.Program)
		if err != nil {
			return occupancy.Usage{}, err
		}
		k := key{source.Text, source.Options, chip}
		if builds[k] == nil {
			builds[k] = sync.OnceValues(func() (*analyzer.Build, error) { return a.analyzer.Build(ctx, source, chip) })
		}
		build, err := builds[k]()
		if err != nil {
			return occupancy.Usage{}, err
		} else if i := slices.IndexFunc(build.Kernels, func(k analyzer.Kernel) bool { return k.Name == kernel.Name }); i >= 0 && len(build.Warnings) == 0 {
			return build.Kernels[i].Usage(), nil
		}
		return occupancy.Usage{}, errors.New("clang cannot compile all of the program, as `clscope analyze` shows")
	}
}

// Occupancy estimates that of each of a session's dispatches. With keepCommands, each launch lists its own.
// Progress may be nil.
func (a *App) Occupancy(ctx context.Context, dir session.Dir, keepCommands bool, progress func(fraction float64)) ([]*dispatch.Launch, error) {
	t, err := a.OpenSession(string(dir), trace.TotalsOnly)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	launches := dispatch.Launches{Registers: a.registers(ctx, t), KeepCommands: keepCommands}
	t.Observe(dispatch.Observer(t, func(d *dispatch.Dispatch) { launches.Add(d) }))
	if err := a.Read(ctx, t, progress); err != nil {
		return nil, err
	}
	return launches.List(), nil
}
