// Package units writes times and rates as text.
package units

import (
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Unit is a unit of time.
type Unit struct {
	Name        string
	Nanoseconds int64
}

// The units, smallest first.
var (
	Nanosecond  = Unit{"ns", 1}
	Microsecond = Unit{"µs", 1e3}
	Millisecond = Unit{"ms", 1e6}
	Second      = Unit{"s", 1e9}
)

// For returns the largest unit that a duration has at least one of.
func For(nanoseconds int64) Unit {
	for _, unit := range []Unit{Second, Millisecond, Microsecond} {
		if nanoseconds >= unit.Nanoseconds {
			return unit
		}
	}
	return Nanosecond
}

// Number writes a time in the unit, without its name.
func (u Unit) Number(nanoseconds int64, decimals int) string {
	return Decimal(float64(nanoseconds)/float64(u.Nanoseconds), decimals)
}

// Decimal writes a number with its thousands grouped.
func Decimal(value float64, decimals int) string {
	if value < 0 {
		return "-" + Decimal(-value, decimals)
	}
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	whole, _, _ := strings.Cut(text, ".")
	number, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return text
	}
	return humanize.Comma(number) + text[len(whole):]
}

// Duration writes a duration to three or four digits, such as "12.3 ms".
func Duration(nanoseconds int64) string {
	unit, decimals := For(nanoseconds), 2
	if unit == Nanosecond {
		decimals = 0
	} else if nanoseconds >= 100*unit.Nanoseconds {
		decimals = 1
	}
	return unit.Number(nanoseconds, decimals) + " " + unit.Name
}

// Time writes a moment of the run in full, such as "12.345678 ms".
func Time(nanoseconds int64) string { return Millisecond.Number(nanoseconds, 6) + " ms" }

// GigabytesPerSecond returns a bandwidth.
func GigabytesPerSecond(bytes uint64, nanoseconds int64) float64 {
	return float64(bytes) / float64(max(nanoseconds, 1))
}

// Bytes writes a size to about three digits, such as "4.0 MiB".
func Bytes(count uint64) string { return humanize.IBytes(count) }

// Plural writes a count with its noun.
func Plural(count int64, one, many string) string {
	return humanize.Comma(count) + " " + english.PluralWord(int(count), one, many)
}
