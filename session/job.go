package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// The session of a parallel job holds a whole session for each rank, and a manifest that only names the job.
// No two ranks write one file, so they need no lock across machines. Readers put the ranks together.

// RanksDir holds the sessions of a job's ranks, by number.
const RanksDir = "ranks"

// claimPatience is how long another rank may take to fill the manifest that it has created.
const claimPatience = 10 * time.Second

// Job is one launch of a parallel program.
type Job struct {
	ID   string `json:"id"`
	Size int    `json:"size"`
}

// Rank is the part of a job's session that one rank has recorded.
type Rank struct {
	Number   int
	Dir      Dir
	Manifest Manifest
	// Err is set where the manifest cannot be read.
	Err error
}

// Shift turns the times of the rank's streams into those of its job, which count from 1970: machines share no other clock.
func (r *Rank) Shift() int64 {
	if r.Manifest.Started.IsZero() {
		return 0
	}
	return r.Manifest.Started.UnixNano() - r.Manifest.StartClock
}

// Join makes the session of one rank within that of its job, which the first rank to come creates.
func Join(path string, job Job, rank int) (*Writer, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	whole := Dir(path)
	if err := whole.claim(job); err != nil {
		return nil, err
	}
	w, err := Create(whole.Path(RanksDir, strconv.Itoa(rank)))
	if err != nil {
		return nil, err
	}
	w.Job = whole
	// A rank that failed to start may have given the claim up meanwhile.
	if !exists(whole.Path(ManifestFile)) {
		err = whole.writeClaim(job)
	}
	return w, err
}

// JoinIn joins a session in a folder of sessions, which is named after the job.
func JoinIn(parent string, job Job, rank int) (*Writer, error) {
	return underFreeName(filepath.Join(parent, "job-"+job.ID), func(path string) (*Writer, error) { return Join(path, job, rank) })
}

func (d Dir) claim(job Job) error {
	// The manifest comes before all else, so a folder that has entries but lacks it is not a job's.
	if entries, err := os.ReadDir(string(d)); errors.Is(err, unix.ENOTDIR) || len(entries) > 0 && !exists(d.Path(ManifestFile)) {
		return ErrExists
	} else if len(entries) == 0 {
		if err := errors.Join(makePrivate(string(d)), d.writeClaim(job)); err != nil {
			return err
		}
	}
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if info, err := os.Stat(d.Path(ManifestFile)); err == nil && info.Size() == 0 && time.Since(start) < claimPatience {
			continue
		}
		if m, err := d.readOwnManifest(); !errors.Is(err, fs.ErrNotExist) && (m.Job == nil || *m.Job != job) {
			return ErrExists
		}
		return nil
	}
}

// writeClaim leaves the manifest to whoever has made it first.
func (d Dir) writeClaim(job Job) error {
	file, err := os.OpenFile(d.Path(ManifestFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(Manifest{Version: Version, Job: &job}), file.Close())
}

// leaveIfEmpty removes a job's session that no rank is left in.
func (d Dir) leaveIfEmpty() {
	if err := os.Remove(d.Path(RanksDir)); err == nil || errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(d.Path(ManifestFile))
		_ = os.Remove(string(d))
	}
}

// rankDirs returns the ranks in order, without their manifests. Only the session of a job has any.
func (d Dir) rankDirs() (ranks []*Rank) {
	entries, _ := os.ReadDir(d.Path(RanksDir))
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil && number >= 0 && entry.IsDir() {
			ranks = append(ranks, &Rank{Number: number, Dir: Dir(d.Path(RanksDir, entry.Name()))})
		}
	}
	slices.SortFunc(ranks, func(a, b *Rank) int { return cmp.Compare(a.Number, b.Number) })
	return ranks
}

func (d Dir) inAnyRank(holds func(Dir) bool) bool {
	return slices.ContainsFunc(d.rankDirs(), func(r *Rank) bool { return holds(r.Dir) })
}

// jobManifest describes a job as one run: the command is that of the first rank, and the exit that of the first to fail.
func (d Dir) jobManifest(job Job) (Manifest, error) {
	ranks := d.rankDirs()
	var readable []*Rank
	for _, r := range ranks {
		if r.Manifest, r.Err = r.Dir.readOwnManifest(); errors.As(r.Err, new(VersionError)) {
			return Manifest{}, r.Err
		} else if r.Err == nil {
			readable = append(readable, r)
		}
	}
	m := Manifest{Version: Version}
	if len(readable) > 0 {
		m = readable[0].Manifest
	}
	m.Job, m.Ranks, m.Rank, m.Socket, m.Streams, m.Notices, m.Gaps, m.Exit, m.EndClock = &job, ranks, nil, "", nil, nil, nil, nil, 0
	for _, r := range readable {
		if own := r.Manifest; own.Started.Before(m.Started) {
			m.Started = own.Started
		}
		m.addRank(r)
	}
	if m.StartClock = 0; !m.Started.IsZero() {
		m.StartClock = m.Started.UnixNano()
	}
	ended := slices.DeleteFunc(readable, func(r *Rank) bool { return r.Manifest.Exit == nil })
	slices.SortStableFunc(ended, func(a, b *Rank) int { return cmp.Compare(a.end(), b.end()) })
	if failed := slices.IndexFunc(ended, func(r *Rank) bool { return *r.Manifest.Exit != Exit{} }); failed >= 0 {
		m.Exit = ended[failed].Manifest.Exit
	} else if len(ended) == len(ranks) && len(ranks) > 0 {
		m.Exit = &Exit{}
	}
	return m, nil
}

func (r *Rank) end() int64 { return r.Manifest.EndClock + r.Shift() }

func (m *Manifest) addRank(r *Rank) {
	if r.Manifest.EndClock != 0 {
		m.EndClock = max(m.EndClock, r.end())
	}
	for _, notice := range r.Manifest.Notices {
		if !slices.Contains(m.Notices, notice) {
			m.Notices = append(m.Notices, notice)
		}
	}
	for _, gap := range r.Manifest.Gaps {
		if gap.StartClock += r.Shift(); gap.EndClock != 0 {
			gap.EndClock += r.Shift()
		}
		m.addGap(gap)
	}
}

// addGap joins gaps that overlap, as those of ranks with the same delay do.
func (m *Manifest) addGap(gap Gap) {
	reaches := func(g Gap, clock int64) bool { return g.EndClock == 0 || g.EndClock >= clock }
	for i, known := range m.Gaps {
		if reaches(known, gap.StartClock) && reaches(gap, known.StartClock) {
			m.Gaps[i].StartClock = min(known.StartClock, gap.StartClock)
			if m.Gaps[i].EndClock = max(known.EndClock, gap.EndClock); known.EndClock == 0 || gap.EndClock == 0 {
				m.Gaps[i].EndClock = 0
			}
			return
		}
	}
	m.Gaps = append(m.Gaps, gap)
}

func (d Dir) crashesOfRanks() (crashes []Crash, err error) {
	for _, r := range d.rankDirs() {
		own, ownErr := r.Dir.Crashes()
		for _, crash := range own {
			crash.Summary = fmt.Sprintf("Rank %d: %s", r.Number, crash.Summary)
			crashes = append(crashes, crash)
		}
		err = cmp.Or(err, ownErr)
	}
	return crashes, err
}

// addChecksOfRanks counts what several ranks have found as one entry, whose example is that of the first.
func (d Dir) addChecksOfRanks(all *Checks) (err error) {
	for _, r := range d.rankDirs() {
		own, ownErr := r.Dir.ReadChecks()
		err = cmp.Or(err, ownErr)
		for _, replay := range own.Replays {
			same := func(known Replay) bool {
				return known.Kernel == replay.Kernel && known.Verdict == replay.Verdict && (known.Verdict != Skipped || known.Reason == replay.Reason)
			}
			if i := slices.IndexFunc(all.Replays, same); i >= 0 {
				all.Replays[i].Count += replay.Count
			} else {
				replay.Capture = r.fromJob(replay.Capture)
				all.Replays = append(all.Replays, replay)
			}
		}
		all.Findings, all.Suppressed = r.addFindings(all.Findings, own.Findings), r.addFindings(all.Suppressed, own.Suppressed)
	}
	return err
}

func (r *Rank) addFindings(all, own []Finding) []Finding {
	ofOthers := len(all)
	for _, f := range own {
		same := func(known Finding) bool {
			return known.Kind == f.Kind && known.Kernel == f.Kernel && known.Position == f.Position && known.Name == f.Name &&
				(known.Other == nil) == (f.Other == nil) && (f.Other == nil || known.Other.Position == f.Other.Position)
		}
		if i := slices.IndexFunc(all[:ofOthers], same); i >= 0 {
			all[i].Count += f.Count
			continue
		}
		if f.Capture, f.Source = r.fromJob(f.Capture), r.fromJob(f.Source); f.Other != nil {
			f.Other.Source = r.fromJob(f.Other.Source)
		}
		all = append(all, f)
	}
	return all
}

// fromJob makes a path in the rank's session start from that of the job.
func (r *Rank) fromJob(path string) string {
	if path == "" {
		return ""
	}
	return filepath.Join(RanksDir, r.Dir.Name(), path)
}
