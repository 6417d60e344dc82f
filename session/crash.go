package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// MaxCrashes is how many of a run's processes can leave a crash report.
const MaxCrashes = 16

// Crash is the report on a process that died of a signal.
type Crash struct {
	// Summary says what happened in one sentence.
	Summary    string `json:"summary"`
	PID        int    `json:"pid"`
	Executable string `json:"executable"`
	Signal     string `json:"signal"`
	Cause      string `json:"cause,omitempty"`
	// FaultAddress is in hexadecimal, since JSON's numbers do not hold every address.
	FaultAddress string `json:"fault_address,omitempty"`
	// Call and Frames are those of the thread that crashed, which is also the first of Threads.
	Call    string        `json:"call,omitempty"`
	Frames  []Frame       `json:"frames"`
	Threads []CrashThread `json:"threads"`
	// NoStacks says why there are none.
	NoStacks  string      `json:"no_stacks,omitempty"`
	Build     *CrashBuild `json:"build,omitempty"`
	LastCalls []string    `json:"last_calls"`
	// Running lists the oldest of the commands that were not seen to end.
	Running []string `json:"running"`
	// Kernels names those among them.
	Kernels []string `json:"kernels,omitempty"`
	// System has the operating system, the loader, the platforms, the devices and their drivers.
	System []Fact `json:"system"`
}

// CrashThread is one thread at the moment of a crash.
type CrashThread struct {
	ID        int     `json:"id"`
	Name      string  `json:"name"`
	Call      string  `json:"call,omitempty"`
	Arguments []Fact  `json:"arguments,omitempty"`
	Frames    []Frame `json:"frames"`
}

// CrashBuild is the build in which a crash happened.
type CrashBuild struct {
	Options string `json:"options"`
	Source  string `json:"source"`
}

// Fact is a named value.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Frame is one level of a stack. Any part but the level may be empty.
type Frame struct {
	// Level counts from 0 at the innermost. It jumps where the middle of a very deep stack is left out.
	Level    int    `json:"level"`
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Inlined  bool   `json:"inlined,omitempty"`
	// OpenCL marks the frame at which the program entered the OpenCL function of that name.
	OpenCL bool `json:"opencl,omitempty"`
	// Driver marks a frame in an OpenCL driver's own library.
	Driver bool `json:"driver,omitempty"`
	// Kernel marks a frame of a work-item in a replay.
	Kernel  bool   `json:"kernel,omitempty"`
	Module  string `json:"module,omitempty"`
	BuildID string `json:"build_id,omitempty"`
	// Offset is the address as the module's file has it, or the address itself outside any module.
	Offset uint64 `json:"offset"`
}

// Position returns a short "a.c:12", or else "liba.so+0x1f0".
func (f Frame) Position() string {
	switch {
	case f.File != "":
		return fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line)
	case f.OpenCL:
		return "OpenCL"
	case f.Module != "":
		return fmt.Sprintf("%s+%#x", filepath.Base(f.Module), f.Offset)
	}
	return fmt.Sprintf("%#x", f.Offset)
}

// String describes the frame on one line.
func (f Frame) String() string {
	text := f.Position()
	if f.File != "" {
		text = fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	switch {
	case f.OpenCL:
		return f.Function + " (OpenCL call)"
	case f.Function != "" && f.File != "":
		text = f.Function + " at " + text
	case f.Function != "":
		text = f.Function + " in " + text
	}
	if f.Inlined {
		text += " (inlined)"
	}
	return text
}

func (d Dir) crashPath(index int) string { return d.Path(fmt.Sprintf(CrashFile, index+1)) }

// HasCrash reports whether a process of the run crashed.
func (d Dir) HasCrash() bool { return exists(d.crashPath(0)) || d.inAnyRank(Dir.HasCrash) }

// Crashes returns the crash reports, in the order of the crashes. With an error come those before the damaged one.
func (d Dir) Crashes() (crashes []Crash, err error) {
	if !exists(d.crashPath(0)) {
		return d.crashesOfRanks()
	}
	for index := range MaxCrashes {
		var crash Crash
		data, err := os.ReadFile(d.crashPath(index))
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err == nil {
			err = json.Unmarshal(data, &crash)
		}
		if err != nil {
			return crashes, fmt.Errorf("%s cannot be read: %w", d.crashPath(index), err)
		}
		crashes = append(crashes, crash)
	}
	return crashes, nil
}

// WriteCrash adds or replaces a crash report.
func (w *Writer) WriteCrash(index int, crash Crash) error {
	return w.writeJSON(w.Dir.crashPath(index), crash)
}
