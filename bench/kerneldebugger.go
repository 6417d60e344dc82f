package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// dialogue is a program whose lines are timed as they come.
type dialogue struct {
	*exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

func talk(words ...string) dialogue {
	d := dialogue{Cmd: exec.Command(words[0], words[1:]...)}
	output, err := d.StdoutPipe()
	check(err)
	d.input, err = d.StdinPipe()
	check(err)
	d.output = bufio.NewReader(output)
	check(d.Start())
	return d
}

// await sends commands, and returns the seconds until a line with the text comes.
func (d dialogue) await(commands, text string) float64 {
	start := time.Now()
	_, err := io.WriteString(d.input, commands)
	for line := ""; err == nil && !strings.Contains(line, text); {
		line, err = d.output.ReadString('\n')
	}
	if err != nil {
		log.Panicf("%q gave no %q: %v", commands, text, err)
	}
	return time.Since(start).Seconds()
}

func (d dialogue) end() {
	check(d.input.Close())
	_, _ = io.Copy(io.Discard, d.output)
	_ = d.Wait() // it has given all that was wanted
}

func (b *bench) debugging(program ...string) dialogue {
	check(os.RemoveAll(b.path("trace")))
	return talk(slices.Concat([]string{clscope, "debug", "-o", b.path("trace"), "--"}, program)...)
}

func (b *bench) kernelDebugger() {
	b.lastWorkItem()
	program := b.compile("stepping")
	small, large := b.stepTimes(program, 1, 1000), b.stepTimes(program, 1024, 1000)
	for i, what := range []string{"a step forward", "a step back"} {
		fmt.Printf("%-15s %4.0f µs with 1 MB, %4.0f µs with 1 GB: %.2fx (target 2x at most: %s)\n", what, 1e6*small[i], 1e6*large[i], large[i]/small[i], verdict(large[i] <= 2*small[i]))
	}
	late := b.stepTimes(program, 1, 10_000_000)
	fmt.Printf("a step back     %4.0f µs after 1,000 steps, %4.0f µs after 10,000,000: %.2fx (target 2x at most: %s)\n", 1e6*small[1], 1e6*late[1], late[1]/small[1], verdict(late[1] <= 2*small[1]))
	fmt.Printf("memory          %.0f MB after 1,000 steps, %.0f MB after 10,000,000\n", small[2]/1e6, late[2]/1e6)
}

// lastWorkItem times the way to a breakpoint from the start, less what the program alone takes to come to its enqueue.
func (b *bench) lastWorkItem() {
	if _, err := exec.LookPath("oclgrind"); err != nil {
		fmt.Println("oclgrind is not on PATH, so there is nothing to compare with.")
		return
	}
	program := b.compile("kernels")
	for _, name := range []string{"stencil", "reduce", "histogram", "chase"} {
		w := workloads[slices.IndexFunc(workloads, func(w workload) bool { return w.kernel == name })]
		command, condition := w.command(program, 1<<20), "get_global_id(0) == 1048575"
		if w.dimensions == 2 {
			command, condition = w.command(program, 1<<10), "get_global_id(0) == 1023 && get_global_id(1) == 1023"
		}
		var alone, ours []float64
		for range rounds {
			d := talk(command...)
			alone = append(alone, d.await("", "launching"))
			d.end()
			d = b.debugging(command...)
			ours = append(ours, d.await(fmt.Sprintf("break %s if %s\nrun\n", name, condition), "work-item"))
			d.end()
		}
		theirs := figures(b.compare([]tracer{{"oclgrind", []string{"oclgrind"}}}, 1, command)[0], "seconds")[0]
		added := median(ours) - median(alone)
		fmt.Printf("%-10s the last of 1,048,576 work-items: clscope %.3f s, Oclgrind %.1f s: %.0fx sooner (target 40x: %s)\n", name, added, theirs, theirs/added, verdict(40*added <= theirs))
	}
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// stepTimes returns the mean seconds of a step forward and of one back at the prompt, after some steps, and the peak of memory.
func (b *bench) stepTimes(program string, megabytes, after int) [3]float64 {
	const linesPerTurn, steps = 4, 200
	d := b.debugging(program, strconv.Itoa(megabytes), strconv.Itoa(after/linesPerTurn+rounds*steps))
	defer d.end()
	d.await(fmt.Sprintf("tbreak walk.generated.cl:5 if turn == %d\nrun\ninfo dispatch\n", after/linesPerTurn), "Global size")
	var times [2][]float64
	for range rounds {
		for i, command := range []string{"reverse-next\n", "next\n"} {
			total := 0.0
			for range steps {
				total += d.await(command, "work-item")
			}
			times[i] = append(times[i], total/steps)
		}
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.Process.Pid))
	check(err)
	kilobytes, err := strconv.ParseFloat(string(peakMemory.FindSubmatch(status)[1]), 64)
	check(err)
	return [3]float64{median(times[1]), median(times[0]), 1024 * kilobytes}
}
