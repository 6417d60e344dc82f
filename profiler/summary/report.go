package summary

import (
	"cmp"
	"slices"

	"clscope/opencl/api"
	"clscope/profiler/advice"
	"clscope/profiler/trace"
	"clscope/session"
)

// Report is what `clscope report --json` prints. Scripts rely on its keys. Times are nanoseconds.
type Report struct {
	Exit       *Exit           `json:"exit"`
	Running    bool            `json:"running,omitempty"`
	API        []APITotal      `json:"api"`
	Kernels    []KernelTotal   `json:"kernels"`
	Transfers  []TransferTotal `json:"transfers"`
	Advice     []advice.Item   `json:"advice"`
	Time       *advice.Time    `json:"time,omitempty"`
	PeakMemory int64           `json:"peak_memory_bytes"`
	Processes  []Process       `json:"processes"`
	InFlight   []CallInFlight  `json:"in_flight,omitempty"`
	// Ranks and AcrossRanks are for a parallel job.
	Ranks       []RankTotal   `json:"ranks,omitempty"`
	AcrossRanks []AcrossRanks `json:"across_ranks,omitempty"`
	// Crash is the first crash of the run, and LaterCrashes are those of other processes.
	Crash        *session.Crash   `json:"crash,omitempty"`
	LaterCrashes []session.Crash  `json:"later_crashes,omitempty"`
	Notices      []session.Notice `json:"notices,omitempty"`
	session.Checks
	LineProfile *session.LineProfile `json:"line_profile,omitempty"`
}

// Exit has the code of a program that exited, or else the signal that killed it.
type Exit struct {
	Code   *int    `json:"code"`
	Signal *string `json:"signal"`
}

func exitOf(exit *session.Exit) *Exit {
	if exit == nil || exit.Detached {
		return nil
	} else if exit.Signal != "" {
		return &Exit{Signal: &exit.Signal}
	}
	return &Exit{Code: &exit.Code}
}

// APITotal sums up one function.
type APITotal struct {
	Name   string `json:"name"`
	Calls  int64  `json:"calls"`
	Errors int64  `json:"errors"`
	Total  int64  `json:"total_ns"`
}

// KernelTotal sums up one kernel on one device. Only the timed dispatches count in Total.
type KernelTotal struct {
	Name   string `json:"name"`
	Device string `json:"device"`
	Calls  int64  `json:"calls"`
	Timed  int64  `json:"timed"`
	Total  int64  `json:"total_ns"`
	// Spread is nil without times.
	*Spread
	// Figures are the means of what an imported file gives, by the names of its columns.
	Figures map[string]float64 `json:"figures,omitempty"`
}

// Spread describes the durations of a kernel.
type Spread struct {
	Min       int64       `json:"min_ns"`
	Median    int64       `json:"median_ns"`
	P95       int64       `json:"p95_ns"`
	Max       int64       `json:"max_ns"`
	Deviation int64       `json:"deviation_ns"`
	Histogram []trace.Bar `json:"histogram"`
}

// HistogramBars is the most that a report's histogram has.
const HistogramBars = 12

func kernelTotal(g *trace.Group) KernelTotal {
	total := KernelTotal{Name: g.Name, Device: g.Device, Calls: g.Calls, Timed: g.Timed, Total: g.Total, Figures: map[string]float64{}}
	if g.Timed > 0 {
		total.Spread = &Spread{g.Min, g.Quantile(0.5), g.Quantile(0.95), g.Max, int64(g.Deviation()), g.Histogram.Bars(HistogramBars)}
	}
	for _, f := range g.Figures {
		total.Figures[f.Name] = f.Sum / float64(f.Count)
	}
	return total
}

// TransferTotal sums up one kind of transfer.
type TransferTotal struct {
	Kind  string `json:"kind"`
	Calls int64  `json:"calls"`
	Timed int64  `json:"timed"`
	Bytes uint64 `json:"bytes"`
	Total int64  `json:"total_ns"`
}

// Process is one process image that used OpenCL.
type Process struct {
	PID     uint32   `json:"pid"`
	Host    string   `json:"host"`
	Command []string `json:"command"`
	Threads int      `json:"threads"`
}

// CallInFlight is a call that had not returned.
type CallInFlight struct {
	Name   string `json:"name"`
	PID    uint32 `json:"pid"`
	Thread uint32 `json:"thread"`
}

// Notices returns what the run's owner and the trace have to tell.
func Notices(t *trace.Trace) []session.Notice {
	notices := slices.Concat(crashNotices(t.Dir), crashLead(t), t.Manifest.Notices)
	for _, notice := range t.Notices() {
		if !slices.Contains(notices, notice) {
			notices = append(notices, notice)
		}
	}
	return append(notices, checksNotices(t.Dir)...)
}

// NewReport sums up a trace. Each list comes by total time, largest first.
// The totals are the trace's own or those of a part of it, and the adviser may be nil.
func NewReport(t *trace.Trace, totals *trace.Totals, adviser *advice.Adviser) Report {
	r := Report{Running: !t.Complete, Notices: Notices(t), PeakMemory: totals.PeakMemory, API: []APITotal{}, Kernels: []KernelTotal{}, Transfers: []TransferTotal{}, Processes: []Process{}}
	if adviser != nil {
		r.Advice, r.Time = append([]advice.Item{}, adviser.Items()...), adviser.Time()
	}
	r.Exit, r.Ranks, r.AcrossRanks = exitOf(t.Manifest.Exit), rankTotals(totals), acrossRanks(totals)
	// Notices tells of a report that cannot be read.
	if crashes, _ := t.Dir.Crashes(); len(crashes) > 0 {
		r.Crash, r.LaterCrashes = &crashes[0], crashes[1:]
	}
	for id, total := range totals.API {
		if total.Calls > 0 {
			r.API = append(r.API, APITotal{api.ByID(api.FunctionID(id)).Name, total.Calls, total.Errors, total.Total})
		}
	}
	slices.SortStableFunc(r.API, func(a, b APITotal) int { return cmp.Compare(b.Total, a.Total) })
	byTime := func(a, b *trace.Group) int { return cmp.Compare(b.Total, a.Total) }
	for _, g := range slices.SortedStableFunc(slices.Values(totals.Groups), byTime) {
		if g.Kind == trace.Dispatch && g.Calls > 0 {
			r.Kernels = append(r.Kernels, kernelTotal(g))
		} else if g.Kind.IsTransfer() && g.Calls > 0 {
			r.Transfers = append(r.Transfers, TransferTotal{g.Name, g.Calls, g.Timed, g.Bytes, g.Total})
		}
	}
	for _, p := range t.Processes {
		r.Processes = append(r.Processes, Process{p.Header().PID, p.Header().HostName(), p.Header().Arguments(), len(p.Threads)})
	}
	r.Checks, _ = t.Dir.ReadChecks() // Notices tells of that
	r.LineProfile, _ = t.Dir.ReadLineProfile()
	for _, call := range t.InFlight() {
		r.InFlight = append(r.InFlight, CallInFlight{call.Function, call.Thread.Process.Header().PID, call.Thread.TID})
	}
	return r
}
