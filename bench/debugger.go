package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"clscope/internal/testbed"
)

// debuggers returns the ways to run a program alone, under clscope and under gdb, with the same commands.
func (b *bench) debuggers(commands ...string) []tracer {
	var flags []string
	for _, command := range commands {
		flags = append(flags, "-ex", command)
	}
	return []tracer{
		{"alone", nil},
		{"clscope", slices.Concat([]string{clscope, "debug", "-o", b.path("trace"), "--batch"}, flags, []string{"--"})},
		{"gdb", slices.Concat([]string{"gdb", "-nx", "-batch", "-ex", "set breakpoint pending on"}, flags, []string{"--args"})},
	}
}

func (b *bench) debugger() {
	// Each program ends soon after its breakpoint, so that its time alone stands for the time to get there.
	storm, visits := []string{b.compile("storm"), "1", "1"}, b.compile("visits")
	conditional := []string{"break visit if round == 100000", "run", "backtrace"}
	for _, row := range []struct {
		what     string
		commands []string
		program  []string
		rounds   int
		target   float64
	}{
		{"first OpenCL breakpoint and its stack", []string{"break clFinish", "run", "backtrace"}, storm, rounds, 5},
		{"100,000 hits of a condition", conditional, []string{visits}, 3, 2},
		{"the same beside PoCL's threads", conditional, []string{visits, "threads"}, 1, 2},
	} {
		results := b.compare(b.debuggers(row.commands...), row.rounds, row.program)[0]
		for _, runs := range results[ours:] {
			if slices.ContainsFunc(runs, func(r testbed.Result) bool { return !strings.Contains(r.Stdout, "#1 ") }) {
				log.Panicf("%s: no stack in:\n%s", row.what, runs[0].Stdout)
			}
		}
		base := medianSeconds(results[alone])
		added, theirs := medianSeconds(results[ours])-base, medianSeconds(results[peer])-base
		fmt.Printf("%-38s alone %.3f s, clscope adds %.3f s, gdb adds %.3f s: %.1fx less (target %gx: %s)\n",
			row.what, base, added, theirs, theirs/max(added, 0.001), row.target, verdict(added*row.target <= theirs))
	}
}
