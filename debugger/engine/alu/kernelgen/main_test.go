package main

import (
	"bytes"
	"os"
	"testing"
)

func TestKernelsAreCurrent(t *testing.T) {
	want, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../kernels_generated.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("run go generate ./debugger/engine/alu (%v)", err)
	}
}
