package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"clscope/profiler/trace"
	"clscope/session"
)

// mpirun keeps to this machine.
var mpirun = []string{"mpirun", "--allow-run-as-root", "--oversubscribe", "--host", "localhost", "--mca", "oob_tcp_if_include", "lo", "-n"}

// unevenWork makes ten dispatches for each of the rank's number plus one.
func unevenWork(t *testing.T) []string {
	t.Helper()
	return []string{"--", "sh", "-c", `seq 0 "${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}" | "$0" rounds`, program(t, "endings")}
}

func (r report) dispatchesByRank() (text string) {
	for _, rank := range r.Ranks {
		text += fmt.Sprintf("%d:%d ", rank.Rank, rank.Dispatches)
	}
	return strings.TrimSpace(text)
}

func slurmTask(step string, rank, size int) environment {
	return pocl.with("SLURM_JOB_ID=4711", "SLURM_STEP_ID="+step, fmt.Sprint("SLURM_PROCID=", rank), fmt.Sprint("SLURM_STEP_NUM_TASKS=", size))
}

func TestMpirunGivesOneSession(t *testing.T) {
	dir := newSession(t)
	words := slices.Concat(mpirun, []string{"4", clscope, "profile", "-o", string(dir)}, unevenWork(t))
	succeeds(t, slurmTask("0", 0, 2), words...)
	r := readReport(t, dir)
	equal(t, "dispatches", r.dispatchesByRank(), "0:10 1:20 2:30 3:40")
	equal(t, "notices", r.notices(), "[]")
	equal(t, "exit", *r.Exit.Code, 0)
	var alone []int64
	for _, rank := range r.Ranks {
		alone = append(alone, readReport(t, session.Dir(dir.Path(session.RanksDir, fmt.Sprint(rank.Rank)))).kernel("bump").Total)
		equal(t, "kernel time", rank.KernelTime, alone[rank.Rank])
	}
	for _, across := range r.AcrossRanks {
		if across.Name == "bump" {
			equal(t, "across ranks", fmt.Sprint(across.Ranks, across.Min, across.Mean, across.Max, across.Slowest),
				fmt.Sprint(4, slices.Min(alone), (alone[0]+alone[1]+alone[2]+alone[3])/4, slices.Max(alone), slices.Index(alone, slices.Max(alone))))
			alone = nil
		}
	}
	equal(t, "the kernel is summed up across ranks", alone == nil, true)
	contains(t, succeeds(t, nil, clscope, "report", string(dir)), "4 ranks", "Across ranks", "rank 3, endings (process")
	source, err := dir.Text(index(t, dir).Programs[0].Source)
	must(t, err)
	contains(t, source, "kernel void bump")

	contains(t, run(t, pocl, words...).Stderr, "exists already")
	equal(t, "dispatches after another job was refused", readReport(t, dir).dispatchesByRank(), r.dispatchesByRank())
}

func TestCheckUnderMpirunCountsAFindingOnce(t *testing.T) {
	dir := newSession(t)
	run(t, pocl, slices.Concat(mpirun, []string{"2", "--mca", "orte_abort_on_non_zero_status", "0", clscope, "check", "-o", string(dir)}, smallKernel(t, "out[i] = in[i + 1] & 0;"))...)
	r := readReport(t, dir)
	if r.verdicts() != "map[match:2]" || len(r.Findings) != 1 || r.Findings[0].Count != 2 {
		t.Fatalf("got %+v", r.Checks)
	}
	check(t, nil, dir.Path(r.Findings[0].Capture)).expect(t, 1, "map[match:1]")
}

func TestSlurmTasksJoinByJobAndStep(t *testing.T) {
	folder := t.TempDir()
	task := func(env environment, words ...string) {
		c := command(t, env, append([]string{clscope, "profile"}, words...)...)
		c.Dir = folder
		_ = c.Run() // the session tells how it ended
	}
	task(slurmTask("0", 2, 3), unevenWork(t)...)
	task(slurmTask("0", 0, 3), unevenWork(t)...)
	task(slurmTask("1", 1, 2), unevenWork(t)...)
	dir := session.Dir(filepath.Join(folder, "sh.sessions", "job-4711.0"))
	equal(t, "the first step", readReport(t, dir).dispatchesByRank(), "0:10 2:30")
	contains(t, readReport(t, dir).notices(), "2 of the job's 3 ranks")
	equal(t, "the second step", readReport(t, session.Dir(filepath.Join(folder, "sh.sessions", "job-4711.1"))).dispatchesByRank(), "1:20")

	contains(t, run(t, slurmTask("1", 1, 3), clscope, "profile", "-o", string(dir), "--", "true").Stderr, "exists already")
	task(slurmTask("0", 1, 3), "-o", string(dir), "--", program(t, "endings"), "wait_and_die", "finish", "abort")
	r := readReport(t, dir)
	equal(t, "the job's exit", *r.Exit.Signal, "SIGABRT")
	contains(t, r.Crash.Summary, "Rank 1: ")

	inBatchScript := profile(t, pocl.with("SLURM_JOB_ID=4711", "SLURM_PROCID=0", "SLURM_NTASKS=3"), "true")
	equal(t, "ranks outside srun", len(inBatchScript.Ranks), 0)
	never := newSession(t)
	equal(t, "exit", run(t, slurmTask("2", 0, 2), clscope, "profile", "-o", string(never), "--", "/no/such").Code, 127)
	equal(t, "a session is left of a job that never started", never.IsSession(), false)
}

func TestRanksArePlacedByTheTimeOfDay(t *testing.T) {
	dir := newSession(t)
	for rank := range 2 {
		succeeds(t, slurmTask("0", rank, 2), append([]string{clscope, "profile", "-o", string(dir)}, unevenWork(t)...)...)
	}
	lastCall := func() int64 {
		loaded := index(t, dir)
		equal(t, "timed commands", loaded.Totals.Commands[trace.Suspect]+loaded.Totals.Commands[trace.Pending], 0)
		equal(t, "whole", loaded.IsWhole(), true)
		return loaded.End
	}
	before := lastCall()
	// To a reader, this is a node that started an hour later and whose own clock is an hour behind.
	second := session.Dir(dir.Path(session.RanksDir, "1"))
	m, err := second.ReadManifest()
	must(t, err)
	m.Started = m.Started.Add(time.Hour)
	text, err := json.Marshal(m)
	must(t, err)
	must(t, os.WriteFile(second.Path(session.ManifestFile), text, 0o600))
	equal(t, "the shift", time.Duration(lastCall()-before), time.Hour)
}

func TestManyRanksRaceForOneSession(t *testing.T) {
	const size = 48
	dir := newSession(t)
	var tasks []running
	for rank := range size {
		tasks = append(tasks, talkTo(t, slurmTask("0", rank, size), "sh", "-c", `read go; exec "$@"`, "sh", clscope, "profile", "-o", string(dir), "--", "true"))
	}
	for _, task := range tasks {
		must(t, task.input.Close())
	}
	for _, task := range tasks {
		equal(t, "exit", task.wait(), 0)
	}
	equal(t, "ranks", len(readReport(t, dir).Ranks), size)
}
