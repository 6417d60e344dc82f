package engine_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"clscope/debugger/engine"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
)

// compilers are the oldest and the newest clang, or the only one.
var compilers = sync.OnceValue(func() []*clang.Compiler {
	if all := clang.Installed(os.Getenv("PATH")); len(all) > 1 {
		return []*clang.Compiler{all[len(all)-1], all[0]}
	}
	only, err := clang.Find("", os.Getenv("PATH"))
	if err != nil {
		panic(err)
	}
	return []*clang.Compiler{only}
})

func compileFor(t testing.TB, compiler *clang.Compiler, device capture.Device, source string) *engine.Program {
	t.Helper()
	output, err := compiler.Compile(t.Context(), capture.Program{Units: []capture.Unit{{Source: []byte(source), Options: "-cl-std=CL3.0"}}}, device)
	if err != nil {
		t.Fatalf("clang %d: %v\n%s", compiler.Version, err, source)
	}
	program, err := engine.Load(output.IR)
	must(t, err)
	return program
}

// launch is a dispatch of a test.
type launch struct {
	capture.Dispatch
}

// The arguments of newLaunch, beside slices for buffers and numbers for values.
type (
	localBytes uint64
	shape      [3]uint64
)

func encode(value any) []byte {
	data, err := binary.Append(nil, binary.LittleEndian, value)
	if err != nil {
		panic(err)
	}
	return data
}

func decode[T any](data []byte) []T {
	values := make([]T, len(data)/binary.Size(*new(T)))
	if _, err := binary.Decode(data, binary.LittleEndian, values); err != nil {
		panic(err)
	}
	return values
}

func newLaunch(kernel string, global, local shape, arguments ...any) *launch {
	l := &launch{capture.Dispatch{Kernel: kernel}}
	for d := range global {
		if l.Range.Global[d], l.Range.Local[d] = max(global[d], 1), max(local[d], 1); global[d] > 0 {
			l.Range.Dimensions++
		}
	}
	for _, argument := range arguments {
		switch argument := argument.(type) {
		case capture.Argument:
			l.Arguments = append(l.Arguments, argument)
		case localBytes:
			l.Arguments = append(l.Arguments, capture.Argument{Size: uint64(argument)})
		default:
			if data := encode(argument); reflect.TypeOf(argument).Kind() == reflect.Slice {
				l.Arguments = append(l.Arguments, capture.Argument{Size: 8, Memory: l.allocate(data)})
			} else {
				l.Arguments = append(l.Arguments, capture.Argument{Size: uint64(len(data)), Value: data})
			}
		}
	}
	return l
}

func (l *launch) allocate(data []byte) *capture.View {
	l.Allocations = append(l.Allocations, capture.Allocation{Size: uint64(len(data)), Before: data})
	return &capture.View{Allocation: len(l.Allocations) - 1, Size: uint64(len(data))}
}

func (l *launch) memory() (memory [][]byte) {
	for _, allocation := range l.Allocations {
		memory = append(memory, slices.Clone(allocation.Before))
	}
	return memory
}

type outcome struct {
	*engine.Result
	memory [][]byte
}

func (l *launch) start(t testing.TB, program *engine.Program, options engine.Options) (*engine.Execution, [][]byte) {
	t.Helper()
	kernel, err := program.Kernel(l.Kernel)
	must(t, err)
	memory := l.memory()
	execution, err := kernel.Start(&l.Dispatch, memory, options)
	must(t, err)
	return execution, memory
}

func (l *launch) runOnce(t testing.TB, program *engine.Program, options engine.Options) outcome {
	t.Helper()
	execution, memory := l.start(t, program, options)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if done, err := execution.Continue(ctx); !done {
		t.Fatalf("%s did not end: %v", l.Kernel, err)
	}
	return outcome{execution.Result(), memory}
}

// suite is one source, as each compiler has it.
type suite []*engine.Program

func compile(t testing.TB, source string) (s suite) {
	t.Helper()
	device := capture.GenericDevice()
	device.Extensions = append(device.Extensions, "cl_khr_subgroup_ballot", "cl_khr_subgroup_shuffle", "cl_khr_subgroup_shuffle_relative",
		"cl_khr_subgroup_non_uniform_vote", "cl_khr_subgroup_non_uniform_arithmetic", "cl_khr_subgroup_clustered_reduce")
	for _, compiler := range compilers() {
		s = append(s, compileFor(t, compiler, device, source))
	}
	return s
}

// each runs a launch with every compiler and in every mode.
func (s suite) each(t *testing.T, l *launch, check func(*testing.T, outcome)) {
	t.Helper()
	for i, program := range s {
		for mode, name := range []string{engine.Fast: "fast", engine.Traced: "traced", engine.Stepped: "stepped"} {
			t.Run(fmt.Sprintf("%s/clang%d/%s", l.Kernel, compilers()[i].Version, name), func(t *testing.T) {
				check(t, l.runOnce(t, program, engine.Options{Mode: engine.Mode(mode)}))
			})
		}
	}
}

// expect checks what a launch leaves in its first buffer, and that it has no faults.
func expect[T comparable](t *testing.T, s suite, l *launch, want ...T) {
	t.Helper()
	s.each(t, l, func(t *testing.T, o outcome) {
		if !bytes.Equal(o.memory[0], encode(want)) {
			t.Errorf("got  %v\nwant %v", decode[T](o.memory[0]), want)
		}
		if len(o.Faults) > 0 {
			t.Errorf("faults: %+v", o.Faults)
		}
	})
}

// tabulate lists a function's values from 0.
func tabulate[T any](count int, f func(i int) T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
