package codexl

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"

	"clscope/profiler/dispatch"
	"clscope/profiler/occupancy"
	"clscope/profiler/trace"
)

// TableWriter writes a row for each dispatch. The header comes last, as it lists the devices.
type TableWriter struct {
	Trace     *trace.Trace
	Separator rune
	Launches  dispatch.Launches
	// Rows gets the rows.
	Rows *bufio.Writer

	count int
	// figures are the further columns that the first row of an imported file has.
	figures []string
	cells   map[string]string
}

// cell keeps the work of Cell out of the loop over rows.
func (w *TableWriter) cell(text string) string {
	safe, known := w.cells[text]
	if !known {
		if safe = Cell(text, w.Separator); w.cells == nil {
			w.cells = map[string]string{}
		}
		w.cells[text] = safe
	}
	return safe
}

func (w *TableWriter) row(cells []string) {
	w.count++
	_, _ = w.Rows.WriteString(strings.Join(cells, string(w.Separator)) + "\n") // Flush returns the error
}

func (w *TableWriter) header(comments, columns []string) string {
	var text strings.Builder
	for _, comment := range comments {
		// A spreadsheet splits a comment into cells too.
		text.WriteString("#" + guardInnerCells(comment) + "\n")
	}
	return fmt.Sprintf("%s#ListSeparator=%c\n%s\n", text.String(), w.Separator, strings.Join(columns, string(w.Separator)))
}

func sizesCell(sizes [3]uint64, width int) string {
	if sizes[0] == 0 {
		return "NULL"
	}
	return fmt.Sprintf("{%*d %*d %*d}", width, sizes[0], width, max(sizes[1], 1), width, max(sizes[2], 1))
}

func orNA(value int) string {
	if value == 0 {
		return "NA"
	}
	return strconv.Itoa(value)
}

func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// Counters writes a row of a counter file.
func (w *TableWriter) Counters(d *dispatch.Dispatch) {
	usage, time := w.Launches.Add(d).Usage, ""
	if d.Timed {
		time = strconv.FormatFloat(float64(d.Duration)/1e6, 'f', 6, 64)
	}
	cells := []string{
		w.cell(fmt.Sprintf("%s__k%d_%s1", d.Name, d.KernelNumber, rowName(d.Device.Name))), strconv.Itoa(w.count + 1), strconv.Itoa(int(d.Thread.TID)),
		strconv.Itoa(d.CallIndex), sizesCell(d.Global, 7), sizesCell(d.Local, 5), time, strconv.Itoa(usage.LDS), orNA(usage.VGPRs), orNA(usage.SGPRs),
	}
	if w.count == 0 {
		for _, f := range d.Figures {
			if spellings[folded(f.Name)] == "" {
				w.figures = append(w.figures, f.Name)
			}
		}
	}
	for _, name := range w.figures {
		if value, present := d.Figure(name); present {
			cells = append(cells, decimal(value))
		} else {
			cells = append(cells, "NA")
		}
	}
	if len(w.cells) > 1<<12 {
		clear(w.cells) // some programs make a kernel object for each dispatch
	}
	w.row(cells)
}

// CountersHeader returns what goes before the rows of a counter file.
func (w *TableWriter) CountersHeader() string {
	columns := []string{methodColumn, orderColumn, threadColumn, callColumn, globalColumn, localColumn, timeColumn, dispatch.CounterLDS, dispatch.CounterVGPRs, dispatch.CounterSGPRs}
	for _, name := range w.figures {
		columns = append(columns, w.cell(name))
	}
	return w.header(append([]string{"ProfileFileVersion=5.6", "API=OpenCL"}, headerLines(w.Trace, "=")...), columns)
}

var occupancyColumns = []string{
	"Thread ID", kernelColumn, deviceColumn, dispatch.ComputeUnits, dispatch.Slots, dispatch.MaxGroups, dispatch.MaxVGPRs, dispatch.MaxSGPRs, dispatch.MaxLDS,
	dispatch.UsedVGPRs, dispatch.UsedSGPRs, dispatch.UsedLDS, dispatch.WaveSize, dispatch.GroupSize, "Wavefronts per work-group", dispatch.MaxGroupSize,
	"Max wavefronts per work-group", dispatch.GlobalSize, "Maximum global work size", dispatch.ByVGPRs, dispatch.BySGPRs, dispatch.ByLDS, dispatch.ByGroups,
	dispatch.Percent, dispatch.Generation, dispatch.SIMDs,
}

// Occupancy writes a row of an occupancy file. Without an estimate it has the driver's figures, and -1 percent.
func (w *TableWriter) Occupancy(d *dispatch.Dispatch) {
	o := w.Launches.Add(d).Occupancy
	m, r, u := occupancy.Model{Wave: int(max(o.Driver.Multiple, 1)), LDS: int(o.Driver.DeviceLocal), MaxGroup: int(o.Driver.MaxGroupSize)}, occupancy.Result{Percent: -1}, o.Usage
	if o.Model != nil {
		m, r = *o.Model, *o.Result
	}
	cells := []string{strconv.Itoa(int(d.Thread.TID)), w.cell(d.Name), w.cell(d.Device.Name)}
	for i, value := range []int{
		int(o.Driver.ComputeUnits), m.Slots, m.Groups, m.VGPRs, m.SGPRs, m.LDS, u.VGPRs, u.SGPRs, u.LDS, m.Wave, u.GroupSize, m.WavesInGroup(u.GroupSize), m.MaxGroup,
		m.WavesInGroup(m.MaxGroup), int(dispatch.Product(d.Global)), 0, r.ByVGPRs, r.BySGPRs, r.ByLDS, r.ByGroups, 0, m.Generation, m.SIMDs,
	} {
		if stored, present := d.Figure(occupancyColumns[3+i]); present {
			cells = append(cells, decimal(stored))
		} else if occupancyColumns[3+i] == dispatch.Percent {
			cells = append(cells, decimal(r.Percent))
		} else {
			cells = append(cells, strconv.Itoa(value))
		}
	}
	w.row(cells)
}

// OccupancyHeader returns what goes before the rows of an occupancy file.
func (w *TableWriter) OccupancyHeader() string {
	return w.header(append(headerLines(w.Trace, "="), fmt.Sprint("KernelCount=", w.count)), occupancyColumns)
}
