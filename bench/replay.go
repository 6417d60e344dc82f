package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"clscope/internal/testbed"
	"clscope/session"
)

// The quickest round counts, for both sides. Fresh pages can cost a virtual machine ten times as much in one run as in
// the next, which is more than a light kernel's whole replay.
const replayRounds, oclgrindRounds = 5, 2

func quickest(runs []testbed.Result) testbed.Result {
	return slices.MinFunc(runs, func(a, b testbed.Result) int { return cmp.Compare(a.Elapsed, b.Elapsed) })
}

// workload is a kernel of kernels.cl, whose work grows as a power of its size.
type workload struct {
	kernel     string
	dimensions int
	power      float64
	// Oclgrind gets the small size and clscope the large one, so that each takes about a second.
	small, large int
	group        int
	// items is how many work-items there are, unless the size says that.
	items int
}

var workloads = []workload{
	{"matmul", 2, 3, 96, 768, 16, 0}, {"reduce", 1, 1, 1 << 17, 1 << 23, 256, 0}, {"stencil", 2, 2, 256, 3072, 16, 0},
	{"nbody", 1, 2, 1024, 1 << 14, 256, 0}, {"mandelbrot", 2, 2, 192, 2048, 16, 0}, {"histogram", 1, 1, 1 << 19, 1 << 23, 256, 0},
	{"hash", 1, 1, 1 << 15, 1 << 23, 256, 0}, {"median", 1, 1, 1 << 14, 1 << 22, 256, 0}, {"rays", 2, 2, 128, 3072, 16, 0},
	{"collatz", 1, 1, 1 << 14, 1 << 21, 256, 0}, {"chase", 1, 1, 1 << 16, 1 << 22, 256, 0}, {"waves", 1, 1, 1 << 16, 1 << 22, 256, 0},
	{"scan", 1, 1, 1 << 18, 1 << 23, 4, 0}, {"blend", 1, 1, 1 << 14, 1 << 21, 256, 0}, {"options", 1, 1, 1 << 14, 1 << 21, 256, 0},
	{"words", 1, 1, 1 << 14, 1 << 22, 256, 0}, {"zoom", 2, 2, 128, 2048, 16, 0}, {"machine", 1, 1, 1 << 14, 1 << 21, 256, 0},
	{"filter", 1, 1, 1 << 16, 1 << 20, 1, 1},
}

func (w workload) command(program string, size int) []string {
	command := []string{program, testbed.Root("bench", "workloads", "kernels.cl"), w.kernel, strconv.Itoa(w.dimensions), strconv.Itoa(size), strconv.Itoa(w.group)}
	if w.items > 0 {
		return append(command, strconv.Itoa(w.items))
	}
	return command
}

// rivalry is a way to check kernels, and Oclgrind's way to do the same.
type rivalry struct {
	options, oclgrind []string
	// The targets are for the geometric mean of the ratios, for each ratio, and for memory in times the buffers' size.
	mean, each, memory float64
}

func (b *bench) replay() { b.raceOclgrind(rivalry{[]string{"--checks", "bounds"}, nil, 40, 15, 3}) }

func (b *bench) checks() {
	b.raceOclgrind(rivalry{nil, []string{"--data-races", "--uninitialized"}, 80, 30, 8})
}

// oclgrindSeconds drops options from the end while Oclgrind crashes, which can only be in its favour.
func (b *bench) oclgrindSeconds(options, program []string) float64 {
	for ; len(options) > 0; options = options[:len(options)-1] {
		if exec.Command("oclgrind", slices.Concat(options, program)...).Run() == nil {
			break
		}
		fmt.Printf("Oclgrind fails on the next kernel with %s, and is timed without that.\n", options[len(options)-1])
	}
	runs := b.compare([]tracer{{"oclgrind", append([]string{"oclgrind"}, options...)}}, oclgrindRounds, program)[0][0]
	return figures([][]testbed.Result{{quickest(runs)}}, "seconds")[0]
}

// replayMemory returns the peak of a check of the program's capture. With the program there, its own peak would hide that.
func (b *bench) replayMemory(options, program []string) int64 {
	kept, again := b.path("kept"), b.path("again")
	b.run(slices.Concat([]string{clscope, "check", "--checks", "bounds", "--keep", "-o", kept, "--"}, program)...)
	captures, err := filepath.Glob(filepath.Join(kept, session.CapturesDir, "*"))
	check(err)
	peak := b.run(slices.Concat([]string{clscope, "check", "-o", again}, options, captures)...).PeakMemory
	check(errors.Join(os.RemoveAll(kept), os.RemoveAll(again)))
	return peak
}

// raceOclgrind compares, for each unit of work, all the time that a check adds to a program with Oclgrind's time in the kernel.
func (b *bench) raceOclgrind(r rivalry) {
	if _, err := exec.LookPath("oclgrind"); err != nil {
		fmt.Println("oclgrind is not on PATH, so there is nothing to compare with.")
		return
	}
	program := b.compile("kernels")
	checker := tracer{"clscope", slices.Concat([]string{clscope, "check"}, r.options, []string{"-o", b.path("trace"), "--"})}
	var ratios, memories []float64
	fmt.Printf("%-11s %9s %9s %9s %9s %7s %8s %8s %8s\n", "kernel", "size", "Oclgrind", "size", "added", "ratio", "buffers", "clscope", "program")
	for _, w := range workloads {
		theirs := b.oclgrindSeconds(r.oclgrind, w.command(program, w.small))
		runs := b.compare([]tracer{b.tracers[alone], checker}, replayRounds, w.command(program, w.large))[0]
		last := runs[ours][replayRounds-1]
		if !regexp.MustCompile(w.kernel + ` +(match|close) `).MatchString(last.Stderr) {
			log.Panicf("the replay of %s does not agree with the device:\n%s", w.kernel, last.Stderr)
		}
		added := (quickest(runs[ours]).Elapsed - quickest(runs[alone]).Elapsed).Seconds()
		if added <= 0 {
			log.Panicf("%s ran sooner under clscope than alone, so the machine is too noisy to measure on", w.kernel)
		}
		ratios = append(ratios, theirs*math.Pow(float64(w.large)/float64(w.small), w.power)/added)
		// There are three buffers of four floats for each work-item.
		buffers := 3 * 16 * math.Pow(float64(w.large), float64(w.dimensions))
		memory := b.replayMemory(r.options, w.command(program, w.large))
		if buffers > 100e6 {
			memories = append(memories, float64(memory)/buffers)
		}
		fmt.Printf("%-11s %9d %8.2fs %9d %8.2fs %6.0fx %5.0f MB %5d MB %5d MB\n", w.kernel, w.small, theirs, w.large, added, ratios[len(ratios)-1], buffers/1e6, memory/1e6, last.PeakMemory/1e6)
	}
	mean := 1.0
	for _, ratio := range ratios {
		mean *= math.Pow(ratio, 1/float64(len(ratios)))
	}
	fmt.Printf("geometric mean %.0fx (target %gx: %s), lowest %.0fx (target %gx: %s)\n",
		mean, r.mean, verdict(mean >= r.mean), slices.Min(ratios), r.each, verdict(slices.Min(ratios) >= r.each))
	// Smaller buffers are dwarfed by clang.
	fmt.Printf("clscope's memory is at most %.1f times the buffers' size, where that is over 100 MB (target %g: %s)\n", slices.Max(memories), r.memory, verdict(slices.Max(memories) <= r.memory))
}
