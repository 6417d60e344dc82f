package buffer

import "math"

// Extremes are the lowest and the highest of the finite numbers of some elements. Without any, Low is above High.
type Extremes struct {
	Low, High float64
	// Marked is a number among them that is not finite, or 0.
	Marked float64
}

var noExtremes = Extremes{Low: math.Inf(1), High: math.Inf(-1)}

func (e *Extremes) add(other Extremes) {
	if e.Low, e.High = min(e.Low, other.Low), max(e.High, other.High); other.Marked != 0 {
		e.Marked = other.Marked
	}
}

const envelopeBlock = 128

// Envelope gives the extremes of any run of elements quickly enough to draw by, so that a plot loses no spike.
type Envelope struct {
	table     *Table
	component int
	blocks    []Extremes
}

// Envelope reads one component, or AllComponents, of the whole table.
func (t *Table) Envelope(component int) *Envelope {
	e := &Envelope{table: t, component: component}
	for first := 0; first+envelopeBlock <= t.Len; first += envelopeBlock {
		e.blocks = append(e.blocks, e.Between(first, first+envelopeBlock))
	}
	return e
}

// Between returns the extremes of the elements from first up to end.
func (e *Envelope) Between(first, end int) Extremes {
	all := noExtremes
	for i := first; i < end; i++ {
		if block := i / envelopeBlock; i%envelopeBlock == 0 && i+envelopeBlock <= end && block < len(e.blocks) {
			all.add(e.blocks[block])
			i += envelopeBlock - 1
			continue
		}
		for c := range e.table.Components {
			if e.component != AllComponents && c != e.component {
				continue
			} else if x := e.table.Number(i, c); NotFinite(x) {
				all.Marked = x
			} else {
				all.Low, all.High = min(all.Low, x), max(all.High, x)
			}
		}
	}
	return all
}
