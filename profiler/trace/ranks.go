package trace

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"clscope/session"
)

// parts returns the folders that hold streams: the ranks of a job, or else the session itself.
func (t *Trace) parts() []*session.Rank {
	if t.Manifest.Job != nil && t.Manifest.Rank == nil {
		return t.Manifest.Ranks
	}
	return []*session.Rank{{Number: -1, Dir: t.Dir, Manifest: session.Manifest{Streams: t.Manifest.Streams}}}
}

// present returns a time before which all records are in the files.
func (t *Trace) present() int64 {
	if remote := t.Manifest.Remote; remote != nil {
		return remote.Clock
	} else if t.Manifest.Job != nil && t.Manifest.Rank == nil {
		return time.Now().UnixNano()
	}
	return Now()
}

// IsJob reports whether the processes belong to the ranks of a parallel job.
func (t *Trace) IsJob() bool { return len(t.Manifest.Ranks) > 0 }

func (g *Group) addOfRank(rank int, duration int64) {
	if g.ByRank == nil {
		g.ByRank = map[int]int64{}
	}
	g.ByRank[rank] += duration
}

func (t *Trace) lacksRanks() bool { return t.IsJob() && len(t.rankNotices()) > 0 }

// rankNotices is for a job that has ended.
func (t *Trace) rankNotices() (notices []session.Notice) {
	var unobserved []string
	for _, r := range t.Manifest.Ranks {
		if r.Err != nil {
			notices = append(notices, session.Notice{Cause: fmt.Sprintf("Rank %d is left out, as its description cannot be read: %v.", r.Number, r.Err)})
		} else if r.Manifest.Exit == nil {
			unobserved = append(unobserved, fmt.Sprint(r.Number))
		}
	}
	if n := len(unobserved); n > 0 {
		const listed = 8
		if n > listed {
			unobserved = append(slices.Clone(unobserved[:listed]), fmt.Sprintf("%d more", n-listed))
		}
		notices = append(notices, session.Notice{
			Cause:  fmt.Sprintf("clscope was killed in %s %s, so the exit status there is unknown.", english.PluralWord(n, "rank", ""), english.WordSeries(unobserved, "and")),
			Remedy: "Every call that was recorded is here.",
		})
	}
	if have, size := len(t.Manifest.Ranks), t.Manifest.Job.Size; have < size {
		notices = append(notices, session.Notice{
			Cause:  fmt.Sprintf("The session has %d of the job's %d ranks.", have, size),
			Remedy: "Start each rank through clscope, with a session on a file system that all nodes share, or copy each node's folder " + session.RanksDir + " into this one.",
		})
	}
	return notices
}
