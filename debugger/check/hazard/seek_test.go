package hazard_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"clscope/debugger/check/hazard"
	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// seek returns how often the work-item has begun the place's line when the run pauses there.
func seek(t *testing.T, program *engine.Program, kernel, instant string, place hazard.Place) int {
	t.Helper()
	visits := 0
	isThere := func(s *engine.Step) bool {
		return s.Site().Line == place.Line && slices.ContainsFunc(s.Lanes(), func(lane alu.Lane) bool { return s.WorkItem(lane) == place.WorkItem })
	}
	counter := engine.Observer{Ops: engine.Ops(ssa.Line), Before: func(s *engine.Step) bool {
		visits += int(alu.Truth(isThere(s)))
		return false
	}}
	d, memory := dispatch(kernel, 64, 16)
	e := must(hazard.Seek(must(program.Kernel(kernel)), d, memory, engine.Options{Observers: []engine.Observer{counter}}, instant))
	if must(e.Continue(t.Context())) || !isThere(e.Paused()) {
		t.Errorf("%s does not pause at %+v", kernel, place)
	}
	atPause := visits
	if !must(e.Continue(t.Context())) {
		t.Errorf("%s pauses twice", kernel)
	}
	return atPause
}

func TestEveryFindingCanBeSought(t *testing.T) {
	program := load(t, usualClang(), must(os.ReadFile(sourceFile)))
	for _, kernel := range program.Kernels() {
		d, memory := dispatch(kernel, 64, 16)
		for _, f := range findings(t, program, d, memory, everything) {
			seek(t, program, kernel, f.Instant, f.Place)
		}
	}
}

func TestSeekingPassesInnocentRounds(t *testing.T) {
	for _, line := range []string{
		"tile[lid] = i; out[id] = tile[lid ^ late];", "out[id] = late ? unset : 1;", "out[id] = 1 / !late;", "out[id] = own[3 * late];",
		"out[id] = ((global int (*)[2])a)[1][2 * late];", "out[id] = *(global int *)((global char *)a + late);",
	} {
		program := load(t, usualClang(), []byte(`kernel void k(global int *a, global int *b, global int *out, int n) {
    local int tile[16];
    int id = get_global_id(0), lid = id % 16, own[3] = {1, 1, 1}, unset;
    for (int i = 0; i < 5; i++) {
        int late = i == 3 && id == 37;
        `+line+`
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}`))
		d, memory := dispatch("k", 64, 16)
		got := findings(t, program, d, memory, everything)
		for _, f := range must(must(program.Kernel("k")).Run(t.Context(), d, memory, engine.Options{})).Faults {
			got = append(got, hazard.Finding{Place: hazard.Place{File: f.File, Line: f.Line, WorkItem: f.WorkItem}, Instant: hazard.FaultInstant(f)})
		}
		if len(got) != 1 {
			t.Fatalf("%s has the findings %+v", line, got)
		}
		// A line with a choice in it begins again after each arm.
		first := seek(t, program, "k", hazard.LineInstant(got[0].Place), got[0].Place)
		perRound := map[bool]int{false: 1, true: 3}[strings.Contains(line, "?")]
		if visits := seek(t, program, "k", got[0].Instant, got[0].Place); first != 1 || visits != 4*perRound {
			t.Errorf("%s is begun %d times before its first instant, and %d times before its fault", line, first, visits)
		}
	}
}
