package tests

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"clscope/internal/testbed"
	"clscope/opencl/stream"
	"clscope/profiler/describe"
	"clscope/profiler/query"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/session"
)

// seedStreams records real streams that have every kind of record between them.
func seedStreams(tb testing.TB) (streams [][]byte) {
	tb.Helper()
	host := filepath.Join(tb.TempDir(), "objects")
	if err := testbed.Compile(host, "testdata/objects.c", "-lOpenCL"); err != nil {
		tb.Fatal(err)
	}
	for _, scenario := range []string{"arguments_of_every_kind", "builds", "transfers", "chain", "polls", "ranges"} {
		dir := session.Dir(filepath.Join(tb.TempDir(), "s"))
		err := exec.Command(clscope, "profile", "--platform", "pocl", "--call-sites", "-o", string(dir), "--", host, scenario).Run()
		names, _ := dir.Streams()
		if err != nil || len(names) != 1 {
			tb.Fatalf("%s: %v, %v", scenario, err, names)
		}
		data, err := os.ReadFile(dir.Path(session.StreamsDir, names[0]))
		if err != nil {
			tb.Fatal(err)
		}
		streams = append(streams, bytes.TrimRight(data, "\x00"))
	}
	return streams
}

// readEverything takes a stream through all that the window and the command line do. It must not panic or hang.
func readEverything(t *testing.T, dir session.Dir, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(dir.Path(session.StreamsDir), 0o700))
	write(t, dir.Path(session.LoadedMark), "", 0o600)
	write(t, dir.Path(session.StreamsDir, "a"+session.StreamSuffix), string(data)+string(make([]byte, 2*stream.ChunkAlign)), 0o600)
	totals, err := trace.Load(t.Context(), dir, trace.TotalsOnly, nil)
	if errors.As(err, new(session.VersionError)) {
		return
	}
	must(t, err)
	defer totals.Close()
	tr, adviser := advised(t, dir)
	defer tr.Close()
	summary.Text(tr, adviser)
	tr.Within(t.Context(), trace.Span{Start: tr.End / 3, End: tr.End / 2})
	a, b := summary.NewReport(totals, &totals.Totals, nil), summary.NewReport(tr, &tr.Totals, nil)
	if !reflect.DeepEqual([]any{a.API, a.Kernels, a.Transfers}, []any{b.API, b.Kernels, b.Transfers}) {
		t.Errorf("the totals of the two modes differ: %+v and %+v", a, b)
	}
	describer := describe.New(tr)
	for _, p := range tr.Processes {
		var tracks []*trace.Track
		for _, thread := range p.Threads {
			tracks = slices.Concat(tracks, thread.Calls, thread.Ranges)
		}
		for _, device := range p.Devices {
			for _, queue := range device.Queues {
				tracks = slices.Concat(tracks, queue.Lanes, queue.Untimed)
			}
		}
		for _, track := range tracks {
			track.Scan(trace.Span{End: tr.End}, -1, func(piece trace.Piece) {
				if piece.Start < 0 || piece.End < piece.Start || piece.End > tr.End {
					t.Errorf("an event at %v in a trace that ends at %d", piece.Span, tr.End)
				}
				describer.Event(track.At(piece.Position))
				describer.Links(track.At(piece.Position))
			})
		}
	}
	_, _, err = query.Filter{Text: "e 0x"}.Calls(t.Context(), tr, 0, nil)
	must(t, err)
}

func FuzzReader(f *testing.F) {
	for _, data := range seedStreams(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { readEverything(t, newSession(t), data) })
}

func TestReaderSurvivesSeededDamage(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), newSession(t)
	for _, whole := range seedStreams(t) {
		for range 300 {
			data := slices.Clone(whole)
			for range 1 + random.IntN(6) {
				// Most of a stream is zeros, and changing those changes nothing.
				at := random.IntN(len(data))
				for data[at] == 0 {
					at = random.IntN(len(data))
				}
				data[at] = []byte{0, 1, 0x7f, 0x80, 0xff, byte(random.Uint32()), data[at] + 1}[random.IntN(7)]
			}
			readEverything(t, dir, data)
		}
	}
}
