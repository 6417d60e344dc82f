package shell

import (
	"fmt"
	"strconv"
	"strings"

	"clscope/debugger/host"
)

type command struct {
	name, short, arguments, help string
	// repeats lets an empty line at the prompt run it again.
	repeats bool
	run     func(s *Shell, argument string) error
}

// The tables are filled in init because help refers to them.
var commands, infoCommands []command

func init() {
	commands = []command{
		{name: "break", short: "b br", arguments: "[LOCATION] [if CONDITION]", help: "stop at FILE:LINE, LINE, FUNCTION, KERNEL, or an OpenCL call such as clEnqueue*", run: breakAt(false)},
		{name: "tbreak", arguments: "[LOCATION] [if CONDITION]", help: "stop there once", run: breakAt(true)},
		{name: "catch", arguments: "error [if CONDITION]", help: "stop after any OpenCL call that fails; $status is its code", run: (*Shell).catch},
		{name: "watch", arguments: "EXPRESSION [if CONDITION]", help: "stop when a value in memory changes", run: (*Shell).watch},
		{name: "condition", arguments: "N [CONDITION]", help: "set or clear a breakpoint's condition", run: (*Shell).condition},
		{name: "ignore", arguments: "N COUNT", help: "let a breakpoint's next hits pass", run: (*Shell).ignore},
		{name: "enable", arguments: "[N]...", help: "enable breakpoints, or all", run: enable(true)},
		{name: "disable", short: "dis", arguments: "[N]...", help: "disable breakpoints, or all", run: enable(false)},
		{name: "delete", short: "d", arguments: "[N]...", help: "delete breakpoints, or all", run: (*Shell).delete},
		{name: "save", help: "save the breakpoints in the project", run: (*Shell).save},
		{name: "run", short: "r", help: "start the program, or start it again", run: (*Shell).run},
		{name: "start", help: "run to main", run: (*Shell).start},
		{name: "attach", arguments: "PID", help: "stop a running process and debug it", run: (*Shell).attach},
		{name: "continue", short: "c cont", help: "run on; Ctrl+C pauses", repeats: true, run: steps(host.Continue)},
		{name: "next", short: "n", arguments: "[COUNT]", help: "step over a line", repeats: true, run: steps(host.StepOver)},
		{name: "step", short: "s", arguments: "[COUNT]", help: "step into a call of your own code, or into a kernel", repeats: true, run: steps(host.StepInto)},
		{name: "finish", help: "run until the selected frame returns", repeats: true, run: steps(host.StepOut)},
		{name: "until", short: "u advance", arguments: "[LOCATION]", help: "run to a place in this frame, or past the end of a loop", run: until(false)},
		{name: "nextcall", short: "nc", arguments: "[COUNT]", help: "run to the next OpenCL call", repeats: true, run: steps(host.NextCall)},
		{name: "nextdispatch", short: "nd", arguments: "[COUNT]", help: "run to the first line of the next kernel, starting the program if need be", repeats: true, run: steps(host.NextDispatch)},
		{name: "reverse-continue", short: "rc", help: "in a kernel: run backwards to a breakpoint or watchpoint", repeats: true, run: stepsBack(host.Continue)},
		{name: "reverse-next", short: "rn", arguments: "[COUNT]", help: "step back over a line", repeats: true, run: stepsBack(host.StepOver)},
		{name: "reverse-step", short: "rs", arguments: "[COUNT]", help: "step back, into calls", repeats: true, run: stepsBack(host.StepInto)},
		{name: "reverse-finish", help: "go back to where the selected frame was called", repeats: true, run: stepsBack(host.StepOut)},
		{name: "reverse-until", arguments: "LOCATION", help: "run back to a place", run: until(true)},
		{name: "nan", help: "run to the next line that stores a NaN or an infinity", repeats: true, run: steps(host.ToNaN)},
		{name: "reverse-nan", help: "run back to the last such line", repeats: true, run: stepsBack(host.ToNaN)},
		{name: "who", arguments: "EXPRESSION", help: "go to the store that wrote a variable or an element", run: (*Shell).who},
		{name: "workitem", short: "wi", arguments: "[X [Y [Z]]] | group X... local X...", help: "select a work-item by its global id, or by the others", run: (*Shell).workItem},
		{name: "lanes", arguments: "[/a] [/xduot] EXPRESSION", help: "show a value for each work-item of the group, or with /a of all", run: (*Shell).lanes},
		{name: "rerun", help: "replay the dispatch with the kernel's files as they are now", run: (*Shell).rerun},
		{name: "dump", arguments: "FILE BUFFER [VERSION] [as TYPE [WIDTH]]", help: "write a buffer as .csv, .npy, .png or raw; `dump FILE capture` saves the dispatch", run: (*Shell).dump},
		{name: "kill", short: "k detach", help: "end the program, or let go of one that was attached to", run: (*Shell).kill},
		{name: "backtrace", short: "bt where", arguments: "[COUNT]", help: "show the stack", run: (*Shell).backtrace},
		{name: "frame", short: "f", arguments: "[N]", help: "select a frame", run: (*Shell).frame},
		{name: "up", arguments: "[COUNT]", help: "select the caller", repeats: true, run: climb(1)},
		{name: "down", arguments: "[COUNT]", help: "select the callee", repeats: true, run: climb(-1)},
		{name: "thread", short: "t", arguments: "[N | apply all COMMAND]", help: "select a thread, or run a command in each", run: (*Shell).thread},
		{name: "list", short: "l", arguments: "[LOCATION]", help: "show source", repeats: true, run: (*Shell).list},
		{name: "print", short: "p", arguments: "[/xduotc] EXPRESSION", help: "show a value; *p@8 shows eight", run: (*Shell).print},
		{name: "whatis", arguments: "EXPRESSION", help: "show a value's type", run: (*Shell).whatis},
		{name: "x", arguments: "[/COUNT xduotcfs bhwg] ADDRESS", help: "show memory", run: (*Shell).examine},
		{name: "info", short: "i", arguments: "TOPIC", help: "see below", run: (*Shell).info},
		{name: "help", short: "h", help: "list the commands", run: (*Shell).help},
		{name: "quit", short: "q exit", help: "end the program and leave", run: func(*Shell, string) error { return errQuit }},
	}
	infoCommands = []command{
		{name: "locals", help: "the frame's local variables", run: variables(false)},
		{name: "args", help: "the frame's arguments", run: variables(true)},
		{name: "breakpoints", short: "b watchpoints", help: "the breakpoints, with their hits", run: (*Shell).listBreakpoints},
		{name: "threads", help: "the threads", run: (*Shell).listThreads},
		{name: "dispatch", short: "verdict", help: "the dispatch at hand, and whether its replay agrees with the device", run: (*Shell).describeDispatch},
		{name: "printf", help: "what the replay has printed so far", run: (*Shell).kernelOutput},
		{name: "buffers", help: "the memory that dump can write", run: (*Shell).listBuffers},
		{name: "calls", arguments: "[COUNT]", help: "the last OpenCL calls", run: (*Shell).listCalls},
		{name: "objects", arguments: "[NAME]", help: "the live OpenCL objects, or those such as `kernel` or `buffer 2`", run: (*Shell).listObjects},
	}
}

func (s *Shell) info(argument string) error {
	c, argument, err := find(infoCommands, argument)
	if err != nil {
		return err
	}
	return c.run(s, argument)
}

func (s *Shell) help(string) error {
	for _, c := range commands {
		if s.stopped == nil || IsConsoleCommand(c.name) {
			s.answer("%-46s %s", c.name+" "+c.arguments, c.help)
		}
	}
	for _, c := range infoCommands {
		s.answer("%-46s %s", "info "+c.name+" "+c.arguments, c.help)
	}
	return nil
}

// number reads a count or an ID. Where there is no text it returns the fallback, unless that is negative.
func number(text string, fallback int) (int, error) {
	if text = strings.TrimSpace(text); text == "" && fallback >= 0 {
		return fallback, nil
	} else if n, err := strconv.Atoi(text); err == nil && n >= 0 {
		return n, nil
	}
	return 0, fmt.Errorf("a number should follow, not %q", text)
}
