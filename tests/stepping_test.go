package tests

import (
	"slices"
	"strings"
	"testing"
)

func TestStepsAndStacksAreAsGDBHasThem(t *testing.T) {
	at := func(name string) string { return mark(t, "steps.c", name) }
	isBounded := func(stop string) bool { return stop == at("bounded") }
	walks := map[string][]string{
		"over":        slices.Concat([]string{"break mix", "run"}, times(17, "next")),
		"into":        slices.Concat([]string{"break main", "run"}, times(5, "step"), []string{"backtrace"}, times(29, "step")),
		"recursion":   {"tbreak " + at("recurse") + " if n == 3", "run", "next", "backtrace", "finish", "next"},
		"out":         {"break factorial if n == 1", "run", "backtrace", "up", "finish", "delete", "finish"},
		"inlined":     {"break clamp", "run", "backtrace", "next", "next", "continue", "finish"},
		"until":       {"tbreak " + at("bounded"), "run", "until", "until", "until", "until", "until", "until"},
		"until place": {"break mix", "run", "until " + at("mixed"), "until " + at("last")},
		"callback":    {"break order", "run", "backtrace"},
	}
	onEachBuild(t, unoptimised[:2], func(t *testing.T, build string) {
		host := debuggee(t, "steps.c", build)
		for name, commands := range walks {
			got, want := debug(t, commands, host), gdb(t, nil, commands, host)
			// gdb stops a second time on a line that has an inlined call, and so falls behind.
			ours, theirs := slices.DeleteFunc(stops(got), isBounded), slices.DeleteFunc(stops(want), isBounded)
			same(t, name, ours[:min(len(ours), len(theirs))], theirs)
			if slices.Contains(commands, "backtrace") {
				same(t, name+" frames", sourceFrames(got), sourceFrames(want))
			}
		}
	})
}

func TestOptimisedCodeCanBeSteppedToItsEnd(t *testing.T) {
	onEachBuild(t, optimised[:2], func(t *testing.T, build string) {
		host := debuggee(t, "steps.c", build)
		commands := []string{"break clamp", "run", "backtrace"}
		same(t, "frames", sourceFrames(debug(t, commands, host))[1:], sourceFrames(gdb(t, nil, commands, host))[1:])
		for _, way := range []string{"next", "step"} {
			output := debug(t, []string{"start", way + " 400"}, host)
			contains(t, output, mark(t, "steps.c", "last"), "total -8 1\n", "exited with code 0")
			equal(t, way+" enters the inlined function", strings.Contains(output, "clamp at"), way == "step")
		}
	})
}

// gdb would single-step the loop's twenty million rounds.
func TestStepsOverALongLoopALibraryAndAJump(t *testing.T) {
	at := func(name string) string { return mark(t, "steps.c", name) }
	for _, way := range []string{"next", "step"} {
		output := debug(t, []string{"tbreak " + at("long"), "run", way, way, "next", "next", "next"}, debuggee(t, "steps.c", plainBuild))
		got := stops(output)
		same(t, way, []string{got[0], got[1], got[3], got[5]}, []string{at("long"), at("sort"), at("leap"), at("last")})
	}
}

func TestStepsFollowExceptionsAndTemplatesToTheUsersCode(t *testing.T) {
	at := func(name string) string { return mark(t, "classes.cpp", name) }
	onEachBuild(t, unoptimised[:2], func(t *testing.T, build string) {
		host := debuggee(t, "classes.cpp", build)
		contains(t, debug(t, []string{"break " + at("end"), "run", "step"}, host), "\noperator() at")
		contains(t, debug(t, []string{"break " + at("throw"), "run", "next 5"}, host), at("caught"))
	})
}

func TestConditionsHitCountsAndWatchpoints(t *testing.T) {
	host, bounded := debuggee(t, "steps.c", plainBuild), mark(t, "steps.c", "bounded")
	same(t, "values of i", matches(`(?m)^i = (\d+)`, debug(t, []string{
		"break " + bounded, "ignore 1 1", "run", "print i", "condition 1 i % 2 == 0", "ignore 1 0", "continue", "print i",
		"disable 1", "break " + bounded + " if sum < 1", "run", "print i",
	}, host)), []string{"1", "2", "0"})
	contains(t, debug(t, []string{"break " + bounded + " if nothing", "run", "info breakpoints"}, host),
		bounded+"\n", "The condition nothing cannot be evaluated: there is no variable nothing here.", "hit 1 time")
	contains(t, debug(t, []string{"watch total if total < -10", "run"}, host), "total changed from -10 to -13")
	output := debug(t, []string{"tbreak " + bounded, "run", "watch moving.low", "continue 9"}, host)
	same(t, "changes", matches(`changed from (\d+) to (\d+)`, output), []string{"1 2", "2 8", "8 10"})
	contains(t, output, "exited with code 0")
}

func TestMistakesAreExplained(t *testing.T) {
	host := debuggee(t, "values.c", plainBuild)
	for command, explanation := range map[string]string{
		"frobnicate": `there is no command "frobnicate"`, "break values.c:0": "lines counted from 1", "break main if": "a condition should follow",
		"break main if (1": "ends where ) should follow", "break zz*": "no OpenCL function matches", "delete 9": "there is no breakpoint 9",
		"print n = 2": "to compare, write ==", "print n / 0": "division by zero", "print list->missing": "struct node has no member missing",
		"print twice(2)": "functions of the program are not run", "print *opaque": "cast it first", "frame 7": "there is no frame 7",
		"thread 7": "there is no thread 7", "watch n + 1": "is not in memory", "watch table": "at most 4 aligned pieces", "x/3x 0": "cannot access memory at 0x0",
		"x/99999999x falling": "bytes can be read at once", "until values.c:9999": "has no code at or after line 9999", "info": "could be any of",
		"print " + strings.Repeat("(", 300) + "1": "nested deeper than the limit",
	} {
		d := debugWith(t, nil, []string{"break look", "run", command}, "--", host)
		equal(t, command, d.Code, 1)
		contains(t, d.Stderr, explanation)
	}
	contains(t, debugWith(t, nil, []string{"next"}, "--", host).Stderr, "the program is not running")
	missing := debugWith(t, nil, []string{"run", "backtrace"}, "--", "./missing")
	equal(t, "exit", missing.Code, 127)
	equal(t, "a session is left", missing.dir.IsSession(), false)
}
