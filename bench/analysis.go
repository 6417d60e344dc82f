package main

import (
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"clscope/internal/testbed"
	"clscope/session"
)

// analysis times advice, comparison, occupancy, export and import beside a bare report, and then the analyzer.
func (b *bench) analysis() {
	display, err := testbed.StartDisplay()
	check(err)
	defer display.Close()
	storm := b.compile("storm")
	for _, size := range [][2]int64{{10_000, 100}, {1_000_000, 10_000}, {10_000_000, 100_000}, {10, 1_000_000}} {
		dir := b.path(fmt.Sprint("analysis-", size[0]))
		b.run(clscope, "profile", "-o", dir, "--", storm, fmt.Sprint(size[0]), fmt.Sprint(size[1]))
		fmt.Printf("%s calls and %s dispatches\n", humanize.Comma(size[0]), humanize.Comma(size[1]))
		bare := b.timeCommand("report --no-advice", readingRounds, 0, "report", "--no-advice", dir)
		b.timeCommand("report", readingRounds, bare, "report", dir)
		b.timeCommand("compare", readingRounds, bare, "compare", dir, dir)
		b.timeCommand("occupancy", 1, 0, "occupancy", dir)
		for _, name := range []string{"run.json", "run.occupancy", "run.csv", "run.atp"} {
			b.timeCommand("export "+name, 1, 0, "export", "-o", b.path(name), dir)
			if !strings.HasSuffix(name, ".json") {
				b.timeCommand("report "+name, 1, 0, "report", b.path(name))
			}
			if !strings.HasSuffix(name, ".atp") {
				check(os.Remove(b.path(name)))
			}
		}
		b.timeWindow(display, session.Dir(dir), b.path("run.atp"))
		check(os.Remove(b.path("run.atp")))
		check(os.RemoveAll(dir))
	}
	for _, targets := range []string{"hawaii", "cedar,hawaii,gfx1030,ptx"} {
		b.timeCommand("analyze "+targets, 3, 0, "analyze", "--target", targets, testbed.Root("assets", "samples", "nbody", "nbody.cl"))
	}
}

// timeCommand prints and returns the median. With a base, the command is to take at most twice that.
func (b *bench) timeCommand(label string, rounds int, base float64, arguments ...string) float64 {
	var runs []testbed.Result
	for range rounds {
		runs = append(runs, b.run(append([]string{clscope}, arguments...)...))
	}
	seconds := medianSeconds(runs)
	fmt.Printf("  %-34s %6.2f s, %7s resident", label, seconds, humanize.Bytes(uint64(runs[0].PeakMemory)))
	if base > 0 {
		fmt.Printf(", %.2fx (%s)", seconds/base, verdict(seconds <= 2*base))
	}
	fmt.Println()
	return seconds
}

// timeWindow times each action from its last key until the window logs that it has shown the outcome.
func (b *bench) timeWindow(display *testbed.Display, dir session.Dir, file string) {
	state := b.path("window-state")
	check(os.RemoveAll(state))
	window := display.Command(testbed.Root("bin", "clscope-gui"), string(dir))
	window.Env = append(window.Env, "XDG_STATE_HOME="+state, "TMPDIR="+b.scratch)
	await := func(label, logged string, count int) {
		start := time.Now()
		for text := []byte(nil); strings.Count(string(text), logged) < count; time.Sleep(5 * time.Millisecond) {
			if text, _ = os.ReadFile(state + "/clscope/clscope.log"); time.Since(start) > 5*time.Minute {
				log.Panicf("the window never %s", logged)
			}
		}
		fmt.Printf("  %-34s %6.2f s\n", "window: "+label, time.Since(start).Seconds())
	}
	xdotool := func(arguments ...string) { check(display.Command("xdotool", arguments...).Run()) }
	answer := func(key, text string) {
		xdotool("key", key, "sleep", "0.5", "type", text)
		xdotool("sleep", "0.5", "key", "Return")
	}
	check(window.Start())
	await("start, timeline and advice", "showed the advice", 1)
	xdotool("search", "--sync", "--onlyvisible", "--name", "clscope", "windowfocus", "--sync", "sleep", "1", "key", "ctrl+m")
	await("occupancy", "showed the occupancy", 1)
	answer("ctrl+d", string(dir))
	await("compare", "showed the comparison", 1)
	answer("ctrl+g", b.path("window.atp"))
	await("export .atp", "exported the session", 1)
	check(os.Remove(b.path("window.atp")))
	answer("ctrl+o", file)
	await("open .atp", "showed the advice", 2)
	check(window.Process.Signal(os.Interrupt))
	_ = window.Wait()
}
