package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

const steppedSource = `int twice(int x, int *calls) {
    ++*calls;
    return 2 * x;
}
kernel void k(global int *out) {
    local int shared[2];
    int id = get_local_id(0), calls = 0;
    shared[id] = 10 + id;
    if (id == 1) {
        int id = twice(shared[1], &calls);
        out[0] = id;
    }
    out[1 + id] = calls;
}`

var pauseAtLines = engine.Observer{Ops: engine.Ops(ssa.Line), Before: func(s *engine.Step) bool { return s.Value().Bits == 0 }}

// describe gives the stack, the active lanes, and the last one's int variables.
func describe(e *engine.Execution, step *engine.Step) string {
	var text strings.Builder
	for site := step.Site(); site != nil; site = site.Call.Caller {
		fmt.Fprintf(&text, "%s:%d ", site.Scope.Function, site.Line)
	}
	lane := step.Lanes()[len(step.Lanes())-1]
	fmt.Fprint(&text, step.Lanes())
	for _, v := range e.Variables(step.Site()) {
		memory := step.Memory(v.Pointer, lane)
		if v.Type.Size == 4 || v.Name == "shared" {
			fmt.Fprintf(&text, " %s=%v", v.Name, decode[int32](memory))
		} else if region, _ := step.Follow(alu.Decode(memory)); region != nil {
			fmt.Fprintf(&text, " %s->%s", v.Name, region.Name)
		}
	}
	return text.String()
}

func TestSteppingShowsLinesAndVariables(t *testing.T) {
	for _, program := range compile(t, steppedSource) {
		e, _ := newLaunch("k", shape{2}, shape{2}, ints(3)).start(t, program, engine.Options{Mode: engine.Stepped, Observers: []engine.Observer{pauseAtLines}})
		var stops []string
		for done, err := e.Continue(t.Context()); !done; done, err = e.Continue(t.Context()) {
			must(t, err)
			stops = append(stops, describe(e, e.Paused()))
		}
		want := []string{
			"k:7 [0 1] out->out id=[0] calls=[0] shared=[0 0]",
			"k:8 [0 1] out->out id=[1] calls=[0] shared=[0 0]",
			"k:9 [0 1] out->out id=[1] calls=[0] shared=[10 11]",
			"k:10 [1] id=[0] out->out id=[1] calls=[0] shared=[10 11]",
			"twice:2 k:10 [1] x=[11] calls->calls",
			"twice:3 k:10 [1] x=[11] calls->calls",
			"k:11 [1] id=[22] out->out id=[1] calls=[1] shared=[10 11]",
			"k:12 [1] id=[22] out->out id=[1] calls=[1] shared=[10 11]",
			"k:13 [0 1] out->out id=[1] calls=[1] shared=[10 11]",
			"k:14 [0 1] out->out id=[1] calls=[1] shared=[10 11]",
		}
		if !slices.Equal(stops, want) {
			t.Errorf("stops:\n%s\nwant:\n%s", strings.Join(stops, "\n"), strings.Join(want, "\n"))
		}
	}
}

func TestObserversSeeWhatTheSourceDoes(t *testing.T) {
	program := compile(t, `kernel void k(global short2 *out, int zero) {
    int unset, id = get_global_id(0);
    for (int i = 0; i < 2; i++)
        if (id == 3) out[id + i].y = unset + 1 / zero;
}`)[0]
	var seen []string
	observer := engine.Observer{
		Ops:     engine.Ops(ssa.Store, ssa.Undefined, ssa.Compute),
		Started: func(s *engine.Step) { seen = append(seen, fmt.Sprint("group ", s.WorkItem(0).Group[0])) },
		Before: func(s *engine.Step) bool {
			_, args := s.Slots()
			switch v, lane := s.Value(), s.Lanes()[0]; {
			case v.Op == ssa.Store:
				target := s.Target(lane)
				seen = append(seen, fmt.Sprint(s.WorkItem(lane).Global[0], " stores at ", target.Region.Name, "+", target.Offset, " ", target.Valid))
			case v.Op == ssa.Undefined:
				seen = append(seen, "undefined "+v.Detail.(*ssa.Region).Name)
			case v.Is(alu.Divide):
				seen = append(seen, fmt.Sprint("line ", s.Site().Line, " divides by ", s.Frame().Get(args[1], lane)))
			}
			return false
		},
	}
	newLaunch("k", shape{4}, shape{2}, ints(4), int32(0)).runOnce(t, program, engine.Options{Mode: engine.Traced, Ordered: true, Observers: []engine.Observer{observer}})
	want := "group 0; group 1; undefined unset; line 4 divides by 0; 3 stores at out+14 true; undefined unset; line 4 divides by 0; 3 stores at out+18 false"
	if got := strings.Join(seen, "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCheckpointsRepeatTheRun(t *testing.T) {
	program := compile(t, `global int turns;
kernel void k(global int *out, volatile global int *turn, write_only image1d_t image) {
    local int shared[4];
    int id = get_global_id(0), own[3] = {0};
    for (int i = 0; i < id % 3; i++)
        own[i] = shared[id % 4]++ + 1;
    while (*turn != 7 - id) {}
    out[id * 700] = own[1] + turns++;
    write_imagei(image, id, turns);
    printf("%d ", id);
    ++*turn;
}`)[0]
	l := newLaunch("k", shape{8}, shape{4}, ints(4000), ints(1))
	l.addImage("IMAGE1D", "R", "SIGNED_INT8", 1, [4]uint64{8, 1, 1, 1}, make([]byte, 8))
	e, memory := l.start(t, program, engine.Options{Mode: engine.Stepped, Observers: []engine.Observer{pauseAtLines}})
	type moment struct {
		*engine.Checkpoint
		stops  int
		memory []byte
	}
	var moments []moment
	finish := func(mark bool) (stops []string) {
		for done, err := e.Continue(t.Context()); !done; done, err = e.Continue(t.Context()) {
			must(t, err)
			step := e.Paused()
			if stops = append(stops, fmt.Sprint(step.Site().Line, step.WorkItem(step.Lanes()[0]), step.Lanes())); mark && bits.OnesCount(uint(len(stops))) <= 2 {
				c, err := e.Checkpoint()
				must(t, err)
				moments = append(moments, moment{c, len(stops), slices.Concat(memory...)})
			}
		}
		return stops
	}
	stops, result, final := finish(true), e.Result(), slices.Concat(memory...)
	if string(result.Output) != "0 1 2 3 4 5 6 7 " || len(result.Faults) != 1 {
		t.Fatalf("result: %+v", result)
	}
	for i, m := range slices.Backward(moments) {
		if i%4 != 0 {
			e.Forget(m.Checkpoint)
			continue
		}
		if must(t, e.Restore(m.Checkpoint)); !bytes.Equal(slices.Concat(memory...), m.memory) {
			t.Fatalf("memory is not as it was at stop %d", m.stops)
		}
		if !slices.Equal(finish(false), stops[m.stops:]) || !reflect.DeepEqual(e.Result(), result) || !bytes.Equal(slices.Concat(memory...), final) {
			t.Fatalf("the run from stop %d is not the same", m.stops)
		}
	}
	if e.Restore(moments[4].Checkpoint) == nil {
		t.Error("a checkpoint that lies ahead was restored")
	}
}

func TestCheckpointsDoNotCopyBuffers(t *testing.T) {
	l := newLaunch("k", shape{2}, shape{2}, make([]byte, 32<<20))
	e, _ := l.start(t, compile(t, steppedSource)[0], engine.Options{Mode: engine.Stepped})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c, err := e.Checkpoint()
	must(t, err)
	_, err = e.Continue(t.Context())
	must(t, errors.Join(err, e.Restore(c)))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<20 {
		t.Errorf("going back allocated %d bytes", allocated)
	}
}
