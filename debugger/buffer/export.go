package buffer

import (
	"bufio"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"strings"
)

// Export writes the table in the format that a file's extension names: .csv, .npy, .png, or for any other raw bytes.
// A picture has the slices one under another.
func (t *Table) Export(w io.Writer, extension string, s Shading) error {
	out := bufio.NewWriter(w)
	var err error
	switch strings.ToLower(extension) {
	case ".csv":
		err = t.writeCSV(out)
	case ".npy":
		t.writeNumPy(out)
	case ".png":
		err = t.writePNG(out, s)
	default:
		if t.IsDifference() {
			return errors.New("a difference has no raw form; write it as .csv, .npy or .png")
		}
		_, err = out.Write(t.data)
	}
	return errors.Join(err, out.Flush())
}

func (t *Table) writeCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	var row []string
	for i := range t.Len {
		for c := range t.Components {
			row = append(row, t.componentText(i, c))
		}
		if (i+1)%t.Width == 0 || i+1 == t.Len {
			if err := out.Write(row); err != nil {
				return err
			}
			row = row[:0]
		}
	}
	out.Flush()
	return out.Error()
}

func (t *Table) shape() (shape string) {
	sizes := []int{t.Slices, t.Height, t.Width}
	if t.Width*t.Height*t.Slices != t.Len || t.Height*t.Slices == 1 {
		sizes = []int{t.Len}
	} else if t.Slices == 1 {
		sizes = sizes[1:]
	}
	if t.Components > 1 {
		sizes = append(sizes, t.Components)
	}
	for _, size := range sizes {
		shape += fmt.Sprint(size, ",")
	}
	return shape
}

// writeNumPy follows version 1.0 of the format. The writer keeps any error for Flush.
func (t *Table) writeNumPy(w *bufio.Writer) {
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	kind, size := 'u', int(t.scalar.Size())
	switch {
	case t.IsDifference():
		kind, size = 'f', 8
	case t.scalar.IsFloat():
		kind = 'f'
	case t.scalar.IsSigned():
		kind = 'i'
	}
	header := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s)}", kind, size, t.shape())
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	_, _ = w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...))
	var word [8]byte
	for i := range t.Len {
		for c := range t.Components {
			bits := t.bits(0, i, c)
			if t.IsDifference() {
				bits = math.Float64bits(t.Number(i, c))
			}
			binary.LittleEndian.PutUint64(word[:], bits)
			_, _ = w.Write(word[:size])
		}
	}
}

func (t *Table) writePNG(w io.Writer, s Shading) error {
	picture := image.NewRGBA(image.Rect(0, 0, t.Width, t.Height*t.Slices))
	for i := range t.Len {
		picture.SetRGBA(i%t.Width, i/t.Width, t.Colour(i, s))
	}
	return png.Encode(w, picture)
}
