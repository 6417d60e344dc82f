package engine_test

import (
	"context"
	"testing"
	"time"

	"clscope/debugger/engine"
	"clscope/opencl/capture"
)

// FuzzRun looks for IR that crashes or hangs the engine. An error is a good answer.
func FuzzRun(f *testing.F) {
	for _, compiler := range compilers() {
		output, err := compiler.Compile(f.Context(), capture.Program{Units: []capture.Unit{{Source: []byte(steppedSource)}}}, capture.GenericDevice())
		must(f, err)
		f.Add(output.IR)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		program, err := engine.Load(text)
		if err != nil {
			return
		}
		if kernel, err := program.Kernel("k"); err == nil {
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			defer cancel()
			l := newLaunch("k", shape{4}, shape{2}, ints(3))
			_, _ = kernel.Run(ctx, &l.Dispatch, l.memory(), engine.Options{})
		}
	})
}
