package engine_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"clscope/internal/testbed"
	"clscope/opencl/capture"
)

// device runs dispatches on PoCL, in a child process that lasts as long as a test.
type device struct {
	requests *json.Encoder
	replies  *json.Decoder
	log      bytes.Buffer
	child    *exec.Cmd
}

func openDevice(t *testing.T) *device {
	t.Helper()
	d := &device{child: exec.CommandContext(t.Context(), "/usr/bin/python3", testbed.Root("testdata", "device.py"))}
	d.child.Env, d.child.Stderr = append(os.Environ(), "OCL_ICD_VENDORS=pocl.icd", "XDG_CACHE_HOME="+t.TempDir()), &d.log
	input, err := d.child.StdinPipe()
	must(t, err)
	output, err := d.child.StdoutPipe()
	must(t, err)
	must(t, d.child.Start())
	t.Cleanup(func() { _ = d.child.Wait() })
	d.requests, d.replies = json.NewEncoder(input), json.NewDecoder(output)
	return d
}

func (d *device) run(t *testing.T, source string, l *launch) (memory [][]byte) {
	t.Helper()
	must(t, d.requests.Encode(struct {
		Source   string
		Dispatch capture.Dispatch
		Memory   [][]byte
	}{source, l.Dispatch, l.memory()}))
	if err := d.replies.Decode(&memory); err != nil {
		t.Fatalf("PoCL failed (%v):\n%s", d.child.Wait(), &d.log)
	}
	return memory
}
