package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// RankTotal sums up one rank of a parallel job.
type RankTotal struct {
	Rank         int    `json:"rank"`
	Host         string `json:"host"`
	Exit         *Exit  `json:"exit"`
	Dispatches   int64  `json:"dispatches"`
	KernelTime   int64  `json:"kernel_ns"`
	Transfers    int64  `json:"transfers"`
	Bytes        uint64 `json:"bytes"`
	TransferTime int64  `json:"transfer_ns"`

	outcome string
	longest trace.Durations
}

// AcrossRanks compares the time that the ranks spend on one kernel or kind of transfer. Only those that have times for it count.
type AcrossRanks struct {
	Name    string `json:"name"`
	Device  string `json:"device,omitempty"`
	Ranks   int    `json:"ranks"`
	Min     int64  `json:"min_ns"`
	Mean    int64  `json:"mean_ns"`
	Max     int64  `json:"max_ns"`
	Slowest int    `json:"slowest_rank"`

	group *trace.Group
}

func rankTotals(totals *trace.Totals) []RankTotal {
	var ranks []RankTotal
	place := map[int]int{}
	for i, r := range totals.Ranks {
		total := RankTotal{Rank: r.Number, Host: r.Manifest.System.Host, Exit: exitOf(r.Manifest.Exit), outcome: absent.Text}
		if r.Manifest.Exit != nil {
			total.outcome = r.Manifest.Exit.String()
		}
		place[r.Number], ranks = i, append(ranks, total)
	}
	for _, c := range totals.Contexts {
		if i, known := place[c.Process.Rank]; known {
			r := &ranks[i]
			r.Dispatches, r.KernelTime = r.Dispatches+c.Kernels.Calls, r.KernelTime+c.Kernels.Total
			r.Transfers, r.Bytes, r.TransferTime = r.Transfers+c.Transfers.Calls, r.Bytes+c.Transfers.Bytes, r.TransferTime+c.Transfers.Total
			if c.Kernels.Max > r.longest.Max {
				r.longest = c.Kernels.Durations
			}
		}
	}
	return ranks
}

func acrossRanks(totals *trace.Totals) (spreads []AcrossRanks) {
	for _, g := range totals.Groups {
		if len(g.ByRank) == 0 || !isDispatch(g.Kind) && !g.Kind.IsTransfer() {
			continue
		}
		ranks := slices.Sorted(maps.Keys(g.ByRank))
		byTime := func(a, b int) int { return cmp.Compare(g.ByRank[a], g.ByRank[b]) }
		slowest := slices.MaxFunc(ranks, byTime)
		spreads = append(spreads, AcrossRanks{g.Name, g.Device, len(ranks), g.ByRank[slices.MinFunc(ranks, byTime)], g.Total / int64(len(ranks)), g.ByRank[slowest], slowest, g})
	}
	slices.SortStableFunc(spreads, func(a, b AcrossRanks) int { return cmp.Compare(b.Max, a.Max) })
	return spreads
}

func milliseconds(nanoseconds int64) Cell { return timeIn(units.Millisecond, nanoseconds) }

func ranksTable(totals *trace.Totals) Table {
	table := Table{Title: "Ranks", SortedBy: -1, Columns: []Column{
		{"Rank", ""}, {"Host", ""}, {"Dispatches", "count"}, {"Kernel time", "ms"}, {"Transfers", "count"}, {"Transferred", "bytes"}, {"Transfer time", "ms"}, {"Outcome", ""},
	}}
	for _, r := range rankTotals(totals) {
		table.Rows = append(table.Rows, Row{Event: r.longest.Longest, Cells: []Cell{
			{fmt.Sprintf("rank %d", r.Rank), float64(r.Rank)}, text(r.Host), count(r.Dispatches), milliseconds(r.KernelTime),
			count(r.Transfers), count(r.Bytes), milliseconds(r.TransferTime), text(r.outcome),
		}})
	}
	return table
}

func acrossRanksTable(totals *trace.Totals) Table {
	table := Table{Title: "Across ranks", SortedBy: 4, Columns: []Column{
		{"Kernel or transfer", ""}, {"Ranks", "count"}, {"Least", "ms"}, {"Mean", "ms"}, {"Most", "ms"}, {"Imbalance", "%"}, {"Slowest rank", Plain}, {"Device", ""},
	}}
	for _, s := range acrossRanks(totals) {
		imbalance := 100 * float64(s.Max-s.Mean) / float64(max(s.Mean, 1))
		table.Rows = append(table.Rows, groupRow(s.group, []Cell{
			text(s.Name), count(s.Ranks), milliseconds(s.Min), milliseconds(s.Mean), milliseconds(s.Max), {units.Decimal(imbalance, 1), imbalance}, count(s.Slowest), text(s.Device),
		}))
	}
	return table
}
