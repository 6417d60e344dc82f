package session

import (
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// Version is the version of the layout and of the manifest.
const Version = 1

// Manifest describes a run. It is written before the program starts, and again as the run goes on.
// Times named Clock are nanoseconds on the clock of the streams.
type Manifest struct {
	Version          int      `json:"version"`
	Executable       string   `json:"executable"`
	Arguments        []string `json:"arguments"`
	WorkingDirectory string   `json:"working_directory"`
	SourceFolders    []string `json:"source_folders,omitempty"`
	// Environment holds the variables that concern OpenCL. Others may be secrets, so of those that the user
	// set for the run only the names are kept.
	Environment map[string]string `json:"environment,omitempty"`
	Variables   []string          `json:"variables,omitempty"`
	Platform    string            `json:"platform,omitempty"`
	LeftOut     []string          `json:"left_out,omitempty"`
	Gaps        []Gap             `json:"gaps,omitempty"`
	System      System            `json:"system"`
	Socket      string            `json:"socket,omitempty"`
	Started     time.Time         `json:"started"`
	StartClock  int64             `json:"start_clock"`
	// Debugged is set where the program ran under the debugger, whose stops are in its times.
	Debugged bool `json:"debugged,omitempty"`
	// OfCapture is set where Executable is a capture, which was replayed with no program.
	OfCapture bool `json:"of_capture,omitempty"`
	// Imported is set where the session was made from another profiler's file.
	Imported *Imported `json:"imported,omitempty"`
	// Remote is set where the program ran on a server.
	Remote *Remote `json:"remote,omitempty"`
	// Job is set for a parallel job, whose Ranks are read with it, and for each of those, which also has its Rank.
	Job   *Job    `json:"job,omitempty"`
	Rank  *int    `json:"rank,omitempty"`
	Ranks []*Rank `json:"-"`

	// The rest is absent if clscope did not see the program end.
	EndClock int64    `json:"end_clock,omitempty"`
	Exit     *Exit    `json:"exit,omitempty"`
	Streams  []string `json:"streams,omitempty"`
	Notices  []Notice `json:"notices,omitempty"`
}

// Imported describes the file that a session was made from. Its device times are on the host's clock already.
type Imported struct {
	Path     string `json:"path"`
	Producer string `json:"producer"`
	// NoCalls is set for a file of commands alone, whose calls only stand in for those that enqueued them.
	NoCalls bool `json:"no_calls,omitempty"`
	// RunsCountOnce is set where a run of polls counts as one call, as in the producer's own tables.
	RunsCountOnce bool `json:"runs_count_once,omitempty"`
	// Cut is set where the end of the run is missing.
	Cut bool `json:"cut,omitempty"`
}

// Remote says where a session is copied from.
type Remote struct {
	Host string `json:"host"`
	// Session is the original's path, or at first its name, until all of it has been copied and it is removed.
	Session string `json:"session,omitempty"`
	// Clock is the server's time up to which the copy is whole.
	Clock int64 `json:"clock"`
}

// IsPartial reports whether more of the session is on a server.
func (m *Manifest) IsPartial() bool { return m.Remote != nil && m.Remote.Session != "" }

// Gap is a stretch of the run in which the user had recording off. An open one has no end.
type Gap struct {
	StartClock int64 `json:"start_clock"`
	EndClock   int64 `json:"end_clock,omitempty"`
}

// System describes the machine.
type System struct {
	Host   string `json:"host"`
	OS     string `json:"os"`
	Kernel string `json:"kernel"`
	CPU    string `json:"cpu"`
}

// Exit says how the program ended.
type Exit struct {
	Code    int    `json:"code"` // as a shell reports it: 128 plus the number after a signal
	Signal  string `json:"signal,omitempty"`
	Stopped bool   `json:"stopped,omitempty"` // by the user
	// Detached is set where the debugger let go of a program that it had attached to, which then has no code.
	Detached bool `json:"detached,omitempty"`
	// Disconnected is set where the connection to the program's server ended first. No session keeps such an exit.
	Disconnected bool `json:"-"`
}

func (e Exit) String() string {
	switch {
	case e.Disconnected:
		return "is out of reach on its server"
	case e.Detached:
		return "was left running"
	case e.Stopped:
		return "was stopped"
	case e.Signal != "":
		return "was killed by " + e.Signal
	}
	return fmt.Sprintf("exited with code %d", e.Code)
}

// Notice tells the user of something that went wrong, and what to do about it.
type Notice struct {
	Cause  string `json:"cause"`
	Remedy string `json:"remedy,omitempty"`
}

func (n Notice) String() string {
	if n.Remedy == "" {
		return n.Cause
	}
	return n.Cause + "\n" + n.Remedy
}

// VersionError is returned for a session from a later release.
type VersionError struct {
	Path    string
	Version int
}

func (e VersionError) Error() string {
	return fmt.Sprintf("%s has format version %d, which is newer than this clscope reads", e.Path, e.Version)
}

// ReadManifest reads the session's manifest. That of a job is put together from those of its ranks.
func (d Dir) ReadManifest() (Manifest, error) {
	m, err := d.readOwnManifest()
	if err == nil && m.Job != nil && m.Rank == nil {
		return d.jobManifest(*m.Job)
	}
	return m, err
}

func (d Dir) readOwnManifest() (Manifest, error) {
	path := d.Path(ManifestFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return Manifest{}, err
	}
	var m Manifest
	// A later version may have changed the type of a field, so its number counts before any other error.
	err = json.Unmarshal(data, &m)
	if m.Version > Version {
		return Manifest{}, VersionError{path, m.Version}
	} else if err != nil {
		return Manifest{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return m, nil
}
