package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"

	"clscope/internal/testbed"
)

const rounds = 9

var clscope = testbed.Root("bin", "clscope")

type tracer struct {
	name   string
	prefix []string
}

// The positions of the tracers.
const (
	alone = iota
	ours
	peer
)

func (b *bench) findTracers() {
	b.tracers = []tracer{{"alone", nil}, {"clscope", []string{clscope, "profile", "-o", b.path("trace"), "--"}}}
	if _, err := exec.LookPath("cliloader"); err != nil {
		fmt.Println("cliloader is not on PATH, so there is no peer to compare with.")
		return
	}
	b.tracers = append(b.tracers, tracer{"cliloader", []string{"cliloader", "-q", "-ccl", "-cdt", "--dump-dir", b.path("trace")}})
}

func (b *bench) run(words ...string) testbed.Result {
	command := exec.Command(words[0], words[1:]...)
	command.Dir = b.scratch
	result, err := testbed.Run(command)
	check(err)
	if result.Code != 0 {
		log.Panicf("%q exited with %d:\n%s%s", words, result.Code, result.Stdout, result.Stderr)
	}
	return result
}

// compare runs each program under each tracer in turn, after a round that warms the caches.
// The results are by program, tracer and round.
func (b *bench) compare(tracers []tracer, rounds int, programs ...[]string) [][][]testbed.Result {
	results := make([][][]testbed.Result, len(programs))
	for round := -1; round < rounds; round++ {
		for p, words := range programs {
			for i, t := range tracers {
				check(os.RemoveAll(b.path("trace")))
				if result := b.run(slices.Concat(t.prefix, words)...); round < 0 {
					results[p] = append(results[p], nil)
				} else {
					results[p][i] = append(results[p][i], result)
				}
			}
		}
	}
	return results
}

// figures returns, by tracer, the median of the number that follows a word in the output.
func figures(results [][]testbed.Result, word string) (medians []float64) {
	pattern := regexp.MustCompile(word + `\s+([\d.]+)`)
	for _, runs := range results {
		var values []float64
		for _, result := range runs {
			value, err := strconv.ParseFloat(pattern.FindStringSubmatch(result.Stdout)[1], 64)
			check(err)
			values = append(values, value)
		}
		medians = append(medians, median(values))
	}
	return medians
}

func (b *bench) storm() {
	results := b.compare(b.tracers, rounds, []string{b.compile("storm"), "2000000", "100000"})[0]
	for _, row := range []struct {
		word, what string
		target     float64
	}{{"call_ns", "call", 10}, {"dispatch_ns", "dispatch", 3}} {
		ns := figures(results, row.word)
		fmt.Printf("per %-8s  alone %6.0f ns, clscope adds %4.0f ns", row.what, ns[alone], ns[ours]-ns[alone])
		if len(ns) > peer {
			added, theirs := ns[ours]-ns[alone], ns[peer]-ns[alone]
			fmt.Printf(", cliloader adds %4.0f ns: %.1fx less (target %gx: %s)", theirs, theirs/max(added, 1), row.target, verdict(added*row.target <= theirs))
		}
		fmt.Println()
	}
}

func (b *bench) threads() {
	const calls = 8_000_000
	counts, program := []int{1, 2, 8}, b.compile("threads")
	var programs [][]string
	for _, count := range counts {
		programs = append(programs, []string{program, strconv.Itoa(count), strconv.Itoa(calls / count)})
	}
	var single float64
	for i, results := range b.compare(b.tracers[:peer], rounds, programs...) {
		ns := figures(results, "call_ns")
		added := ns[ours] - ns[alone]
		if i == 0 {
			single = added
		}
		fmt.Printf("on %d threads clscope adds %.1f ns per call: %.2f times as much as on one\n", counts[i], added, added/single)
	}
}

func (b *bench) programs() {
	names := []string{"clblast_test_xaxpy", "PyOpenCL", "clpeak --kernel-latency", "hashcat -b -m 0"}
	programs := [][]string{
		{"clblast_test_xaxpy"}, {"/usr/bin/python3", testbed.Root("bench", "workloads", "relax.py")}, {"clpeak", "--kernel-latency"},
		{"hashcat", "-b", "-m", "0", "--force", "--quiet"},
	}
	for i, results := range b.compare(b.tracers, 5, programs...) {
		fmt.Printf("%-24s", names[i])
		for t, runs := range results {
			fmt.Printf("  %s %.2f s", b.tracers[t].name, medianSeconds(runs))
		}
		fmt.Println()
	}
}

func medianSeconds(runs []testbed.Result) float64 {
	var seconds []float64
	for _, result := range runs {
		seconds = append(seconds, result.Elapsed.Seconds())
	}
	return median(seconds)
}
