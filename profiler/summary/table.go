// Package summary turns a trace's totals into tables and reports. Callers hold the trace's read lock.
package summary

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"clscope/profiler/query"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// Table is one summary.
type Table struct {
	Title   string
	Columns []Column
	Rows    []Row
	// SortedBy is the column by which the rows come, largest first, or -1 for an order of their own.
	SortedBy int
}

// Column is a column of names, which has no unit, or of numbers.
type Column struct{ Name, Unit string }

// Plain is the unit of numbers that have none to show.
const Plain = " "

// Heading returns the name with the unit.
func (c Column) Heading() string {
	if c.Unit == "" || c.Unit == Plain {
		return c.Name
	}
	return c.Name + " (" + c.Unit + ")"
}

// Row is a row with the way to its events.
type Row struct {
	Cells []Cell
	Scope query.Scope
	Event trace.Event // the longest of them, if any
}

// Cell is a value with its text.
type Cell struct {
	Text   string
	Number float64
}

// Sort orders the rows by a column. Ties keep their order.
func (t *Table) Sort(column int, descending bool) {
	if column < 0 {
		return
	}
	slices.SortStableFunc(t.Rows, func(a, b Row) int {
		if descending {
			a, b = b, a
		}
		x, y := a.Cells[column], b.Cells[column]
		return cmp.Or(cmp.Compare(x.Number, y.Number), cmp.Compare(x.Text, y.Text))
	})
}

var absent = Cell{"–", math.Inf(-1)}

func text(value string) Cell { return Cell{Text: value} }

// Number returns the cell of a number, with two decimals unless it is whole.
func Number(value float64) Cell {
	return Cell{strings.TrimSuffix(units.Decimal(value, 2), ".00"), value}
}

func count[N int | int64 | uint64](value N) Cell {
	return Cell{humanize.Comma(int64(value)), float64(value)}
}

func timeIn(unit units.Unit, nanoseconds int64) Cell {
	return Cell{unit.Number(nanoseconds, 3), float64(nanoseconds)}
}

func totalTime(d trace.Durations) Cell {
	if d.Timed == 0 {
		return absent
	}
	return timeIn(units.Millisecond, d.Total)
}

func bandwidth(bytes uint64, nanoseconds int64) Cell {
	if nanoseconds == 0 {
		return absent
	}
	rate := units.GigabytesPerSecond(bytes, nanoseconds)
	return Cell{units.Decimal(rate, 2), rate}
}

var durationColumns = []Column{{"Total", "ms"}, {"Share", "%"}, {"Mean", "µs"}, {"Min", "µs"}, {"Max", "µs"}}

func durationCells(d trace.Durations, whole int64) []Cell {
	if d.Timed == 0 {
		return slices.Repeat([]Cell{absent}, len(durationColumns))
	}
	share := 100 * float64(d.Total) / float64(max(whole, 1))
	return []Cell{
		totalTime(d), {units.Decimal(share, 1), share},
		timeIn(units.Microsecond, d.Total/d.Timed), timeIn(units.Microsecond, d.Min), timeIn(units.Microsecond, d.Max),
	}
}
