package trace

import (
	"math"
	"slices"
	"sort"

	"clscope/opencl/stream"
)

// Figure is a number that an imported file gives for a command, such as a hardware counter.
type Figure struct {
	Name  string
	Value float64
}

// FigureTotal sums up one figure over a group.
type FigureTotal struct {
	Name          string
	Count         int64
	Sum, Min, Max float64
}

type figuresPlace struct {
	call  CallID
	place int64
}

// maxFigures is far above the counters that any chip has.
const maxFigures = 1024

func readFigures(fields *stream.Fields, name func([]byte) string) []Figure {
	figures := make([]Figure, 0, 32)
	for fields.More() && len(figures) < maxFigures {
		if f := (Figure{name(fields.Bytes()), fields.Float()}); !math.IsNaN(f.Value) && !math.IsInf(f.Value, 0) {
			figures = append(figures, f)
		}
	}
	return figures
}

// addFigures takes those of the thread's last command.
func (t *Trace) addFigures(th *Thread, fields *stream.Fields) {
	r := &th.reader
	group, figures := r.lastGroup, readFigures(fields, t.Totals.intern)
	if group == nil {
		return
	}
	for i, f := range figures {
		if i >= len(group.Figures) || group.Figures[i].Name != f.Name {
			i = slices.IndexFunc(group.Figures, func(total FigureTotal) bool { return total.Name == f.Name })
		}
		if i < 0 && len(group.Figures) < maxFigures {
			group.Figures = append(group.Figures, FigureTotal{f.Name, 1, f.Value, f.Value, f.Value})
		} else if i >= 0 {
			total := &group.Figures[i]
			total.Count, total.Sum, total.Min, total.Max = total.Count+1, total.Sum+f.Value, min(total.Min, f.Value), max(total.Max, f.Value)
		}
	}
	if t.mode == Indexed {
		t.figures.add(figuresPlace{t.Command(r.lastCommand).Call, t.place(r)})
	}
	if t.observer.Figures != nil {
		t.observer.Figures(r.lastCommand, figures)
	}
}

// Figures reads what an imported file says of a command.
func (r *Reader) Figures(command *Command) []Figure {
	t := r.trace
	// They are in the order in which the enqueue calls returned.
	end := t.callSpan(command.Call).End
	i := uint32(sort.Search(int(t.figures.length), func(i int) bool { return t.callSpan(t.figures.at(uint32(i)).call).End >= end }))
	for ; i < t.figures.length && t.callSpan(t.figures.at(i).call).End == end; i++ {
		if at := t.figures.at(i); at.call == command.Call {
			if c, err := r.recordAt(at.place, stream.Figures); err == nil {
				fields := c.Fields()
				return readFigures(&fields, func(name []byte) string { return string(name) })
			}
		}
	}
	return nil
}
