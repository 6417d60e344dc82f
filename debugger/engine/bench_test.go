package engine_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"

	"clscope/debugger/check/hazard"
	"clscope/debugger/engine"
	"clscope/internal/testbed"
)

var (
	workloads = flag.String("workloads", testbed.Root("bench", "workloads", "kernels.cl"), "the kernels to time")
	checked   = flag.Bool("checks", false, "time them with all checks on")
)

func processorTime(b *testing.B) int64 {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// BenchmarkKernels times the engine alone on one thread, for profiling. make bench measures the whole of a check.
func BenchmarkKernels(b *testing.B) {
	source, err := os.ReadFile(*workloads)
	must(b, err)
	program, r := compile(b, string(source))[0], rand.New(rand.NewPCG(1, 0))
	for _, name := range program.Kernels() {
		b.Run(name, func(b *testing.B) {
			global, local := shape{1 << 16}, shape{256}
			switch name {
			case "matmul", "stencil", "mandelbrot", "rays":
				global, local = shape{256, 256}, shape{16, 16}
			case "nbody":
				global = shape{4096}
			case "scan":
				local = shape{4}
			case "zoom", "filter":
				b.Skip("it needs other arguments")
			}
			items := int(global[0] * max(global[1], 1))
			random := func() []float32 { return tabulate(4*items, func(int) float32 { return r.Float32() }) }
			l := newLaunch(name, global, local, random(), random(), ints(4*items), int32(global[0]))
			kernel, err := program.Kernel(name)
			must(b, err)
			start := processorTime(b)
			for memory := l.memory(); b.Loop(); {
				all := *checked
				_, e, err := hazard.Start(kernel, &l.Dispatch, memory, engine.Options{Ordered: true}, hazard.Checks{Races: all, Uninitialized: all, Barriers: all, Accesses: all, Division: all})
				must(b, err)
				_, err = e.Continue(b.Context())
				must(b, err)
			}
			b.ReportMetric(float64(processorTime(b)-start)/float64(b.N*items), "cpu-ns/item")
		})
	}
}
