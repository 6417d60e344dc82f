package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"clscope/internal/testbed"
	"clscope/session"
)

const readingRounds = 5

// reading measures sessions of three sizes, each with one dispatch for a hundred calls.
func (b *bench) reading() {
	display, err := testbed.StartDisplay()
	check(err)
	defer display.Close()
	storm := b.compile("storm")
	b.run(storm, "1", "1")
	var frameSessions []string
	for _, calls := range []int64{10_000, 10_000_000, 100_000_000} {
		dir := session.Dir(b.path(fmt.Sprint("storm-", calls)))
		var traced, reports, windows []testbed.Result
		for range readingRounds {
			check(os.RemoveAll(string(dir)))
			b.run(clscope, "profile", "-o", string(dir), "--", storm, fmt.Sprint(calls), fmt.Sprint(calls/100))
			manifest, err := dir.ReadManifest()
			check(err)
			traced = append(traced, testbed.Result{Elapsed: time.Duration(manifest.EndClock - manifest.StartClock)})
		}
		// Each is repeated back to back, so each reuses memory that its last round freed. In a virtual machine
		// the first touch of other memory costs several times as much.
		for range readingRounds {
			reports = append(reports, b.run(clscope, "report", string(dir)))
		}
		for range readingRounds {
			windows = append(windows, b.openWindow(display, dir))
		}
		size := float64(testbed.FolderSize(string(dir))) / float64(calls)
		fmt.Printf("%s calls: the traced run took %.2f s and wrote %.1f bytes a call\n", humanize.Comma(calls), medianSeconds(traced), size)
		for i, runs := range [][]testbed.Result{reports, windows} {
			memory := runs[len(runs)-1].PeakMemory
			perCall := float64(memory) / float64(calls)
			fmt.Printf("  %-16s %5.2f s, %8s resident", []string{"report", "first timeline"}[i], medianSeconds(runs), humanize.Bytes(uint64(memory)))
			if calls > 10_000 {
				fmt.Printf(", %4.1f bytes a call (%s)", perCall, verdict(size <= 48 && perCall <= 40 && medianSeconds(runs) < medianSeconds(traced)))
			}
			fmt.Println()
		}
		frameSessions = append(frameSessions, string(dir))
	}
	b.frames(frameSessions[0], frameSessions[1])
}

// openWindow times the window from its start until it logs that it has painted the whole session.
func (b *bench) openWindow(display *testbed.Display, dir session.Dir) testbed.Result {
	state := b.path("window-state")
	check(os.RemoveAll(state))
	window := display.Command(testbed.Root("bin", "clscope-gui"), string(dir))
	window.Env = append(window.Env, "XDG_STATE_HOME="+state)
	start := time.Now()
	check(window.Start())
	for text := []byte(nil); !strings.Contains(string(text), "painted the timeline"); time.Sleep(5 * time.Millisecond) {
		if text, _ = os.ReadFile(state + "/clscope/clscope.log"); time.Since(start) > time.Minute {
			log.Panicf("the window did not show %s", dir)
		}
	}
	elapsed := time.Since(start)
	time.Sleep(500 * time.Millisecond)
	check(window.Process.Kill())
	_ = window.Wait()
	return testbed.Result{Elapsed: elapsed, PeakMemory: testbed.PeakMemory(window)}
}

// frames runs package ui's benchmark, which has the widgets.
func (b *bench) frames(small, large string) {
	command := exec.Command("go", "test", "./ui", "-run", "^$", "-bench", "Frame", "-benchtime", "300x", "-args", "-small", small, "-large", large)
	command.Dir = testbed.Root()
	output, err := command.CombinedOutput()
	if err != nil {
		log.Panicf("%v\n%s", err, output)
	}
	var atSmall float64
	for _, m := range regexp.MustCompile(`BenchmarkFrame/(\w+)/(\w+)\S*\s+\d+\s+([\d.]+) ns/op`).FindAllStringSubmatch(string(output), -1) {
		ns, err := strconv.ParseFloat(m[3], 64)
		if check(err); m[2] == "small" {
			atSmall = ns
			continue
		}
		fmt.Printf("frame, %-7s %.2f ms at 10,000 calls, %.2f ms at 10,000,000: %.2fx (%s)\n", m[1]+":", atSmall/1e6, ns/1e6, ns/atSmall, verdict(ns <= 2*atSmall))
	}
}
