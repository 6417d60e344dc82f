package codexl

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"clscope/opencl/stream"
	"clscope/profiler/dispatch"
)

// occupancyRows has the rows of the occupancy file that belongs to a run, for its dispatches to take in turn.
type occupancyRows struct {
	distinct     []occupancyRow
	byThread     map[uint32][]uint32
	computeUnits map[string]uint64
}

type occupancyRow struct {
	method
	figures string
}

// occupancyBeside returns what can be read of the file, which may be nothing.
func (im *importer) occupancyBeside() *occupancyRows {
	rows, path := &occupancyRows{nil, map[uint32][]uint32{}, map[string]uint64{}}, im.beside(".occupancy")
	if err := rows.read(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		im.notice("", "The rest of %s is left out: %v.", filepath.Base(path), err)
	}
	return rows
}

func (o *occupancyRows) read(path string) error {
	file, err := openText(path)
	if err != nil {
		return err
	}
	defer file.close()
	t, err := readTable(path, file, newHeader())
	if err != nil {
		return err
	}
	numbers := map[occupancyRow]uint32{}
	for t.isOccupancy && t.next() {
		tid, _, tidErr := t.count(threadColumn)
		units, _, unitsErr := t.count(dispatch.ComputeUnits)
		figures, err := t.figures(nil)
		if err = cmp.Or(tidErr, unitsErr, err); err != nil {
			return err
		}
		row := occupancyRow{method{t.cell(kernelColumn), rowName(t.cell(deviceColumn))}, string(figures)}
		if _, known := numbers[row]; !known {
			numbers[row], o.distinct, o.computeUnits[row.device] = uint32(len(o.distinct)), append(o.distinct, row), uint64(units)
		}
		o.byThread[uint32(tid)] = append(o.byThread[uint32(tid)], numbers[row])
	}
	return t.err
}

// take returns the figures of a thread's next row, if that is of this kernel and device. Dispatches to a CPU, and
// kernels that were not profiled, have no row.
func (o *occupancyRows) take(tid uint32, kernel, device string) stream.Record {
	rows := o.byThread[tid]
	if len(rows) == 0 || o.distinct[rows[0]].method != (method{kernel, device}) {
		return nil
	}
	o.byThread[tid] = rows[1:]
	return stream.Record(o.distinct[rows[0]].figures)
}
