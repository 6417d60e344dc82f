// Bench measures clscope beside Intel's Intercept Layer, if cliloader is on PATH. Arguments choose among its
// parts. docs/performance.md has the method and the figures.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"clscope/internal/testbed"
)

// bench is one run of the benchmarks.
type bench struct {
	scratch string
	// tracers are the ways to run a program: alone, under clscope, and under the peer if that is there.
	tracers []tracer
}

func main() {
	log.SetFlags(0)
	scratch, err := os.MkdirTemp("", "clscope-bench-")
	check(err)
	b := &bench{scratch: scratch}
	defer os.RemoveAll(b.scratch) //nolint:errcheck // nothing is left to do about it
	check(testbed.Isolate(b.scratch))
	check(os.Setenv("OCL_ICD_VENDORS", cmp.Or(os.Getenv("OCL_ICD_VENDORS"), "pocl.icd")))
	b.findTracers()
	for _, part := range []struct {
		name string
		run  func()
	}{{"storm", b.storm}, {"threads", b.threads}, {"reading", b.reading}, {"analysis", b.analysis}, {"programs", b.programs}, {"debugger", b.debugger}, {"kernel-debugger", b.kernelDebugger}, {"replay", b.replay}, {"checks", b.checks}} {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], part.name) {
			fmt.Printf("\n== %s\n", part.name)
			part.run()
		}
	}
}

// check panics, so that the scratch folder is still removed.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.scratch, name) }

func (b *bench) compile(name string) string {
	check(testbed.Compile(b.path(name), "bench/workloads/"+name+".c", "-O2", "-lOpenCL"))
	return b.path(name)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
