package check

import (
	"context"

	"clscope/debugger/engine"
	"clscope/opencl/capture"
	"clscope/session"
)

// Judgement says how the replay of one capture compares with the device.
type Judgement struct {
	Verdict session.Verdict
	Reason  string
	// Unfused and Flushed are the choices for engine.Options with which the replay came closest.
	Unfused, Flushed bool
}

// Judge replays a capture that has its contents, as a Checker does. Where the driver chose the size of a group, the
// file's range gets the size that agrees with the device, if one is found.
func Judge(ctx context.Context, k *engine.Kernel, file *capture.File) Judgement {
	if err := (kernel{k}).fits(&file.Dispatch); err != nil {
		return Judgement{Verdict: session.Skipped, Reason: err.Error()}
	}
	o := (&replay{Checker: New(boundsAlone, Host{Notify: func(session.Notice) {}}), kernel: kernel{k}, file: file}).judge(ctx)
	return Judgement{o.verdict, o.reason, o.unfused, o.flushed}
}
