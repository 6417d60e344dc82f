package capture

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"clscope/session"
)

// ErrNoInputs is returned for a dispatch whose turn on the device never came.
var ErrNoInputs = errors.New("the dispatch never ran, so its inputs are unknown")

var errCut = errors.New("it is cut short")

// IsFile reports whether a path is meant as a capture: by its name, or by how it starts.
func IsFile(path string) bool {
	start := make([]byte, len(Magic))
	if file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0); err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			_, _ = io.ReadFull(file, start) // a shorter file is none
		}
	}
	return string(start) == Magic || strings.HasSuffix(path, Suffix)
}

// Open reads and verifies a file, which may come from anyone.
func Open(path string) (*File, error) {
	f := &File{Path: path}
	err := f.Map()
	if err == nil {
		err = f.decode()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) decode() error {
	var h header
	if _, err := binary.Decode(f.mapping, binary.LittleEndian, &h); err != nil || string(h.Magic[:]) != Magic {
		return errors.New("it is not a capture")
	} else if h.Version > Version {
		return session.VersionError{Path: f.Path, Version: int(h.Version)}
	} else if h.Version == 0 || h.Inputs > MarkDone || h.Outputs > MarkFailed {
		return errors.New("its header is damaged")
	}
	var source sourcePart
	d := description{Dispatch: &f.Dispatch}
	if err := f.decodePart("source", h.Source, &source); err != nil {
		return err
	} else if err := f.decodePart("description", h.Description, &d); err != nil {
		return err
	}
	f.Program, f.Device, f.Sections = source.Program, source.Device, d.Sections
	// A capture has no business with the files of the machine that replays it.
	for i := range f.Program.Units {
		f.Program.Units[i].Sealed = true
	}
	if err := f.validate(); err != nil {
		return fmt.Errorf("its description is wrong: %w", err)
	} else if len(f.Sections) != len(f.Allocations) {
		return errors.New("its description is wrong: allocations and sections differ in number")
	}
	for i, s := range f.Sections {
		if size := f.Allocations[i].Size; !fits(s.Before, size, f.Size) || !fits(s.After, size, f.Size) {
			return errCut
		}
	}
	if err := f.Attach(); err != nil || !d.Summed {
		return err
	}
	return f.verifyMemory()
}

func (f *File) verifyMemory() error {
	for i, a := range f.Allocations {
		if s := f.Sections[i]; checksum(a.Before) != s.BeforeSum || checksum(a.After) != s.AfterSum {
			return fmt.Errorf("the contents of allocation %d are damaged", i)
		}
		forget(a.Before)
		forget(a.After)
	}
	return nil
}

func (f *File) decodePart(name string, p part, value any) error {
	if p.Size > maxPart {
		return fmt.Errorf("its %s takes more than 1 GiB", name)
	} else if !fits(p.Offset, uint64(p.Size), f.Size) {
		return errCut
	}
	text := f.mapping[p.Offset:][:p.Size]
	if checksum(text) != p.Sum {
		return fmt.Errorf("its %s is damaged", name)
	} else if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("its %s is malformed: %w", name, err)
	}
	return nil
}

func fits(offset, size, limit uint64) bool { return size <= limit && offset <= limit-size }

// product is false where it overflows, or a factor is 0.
func product(factors ...uint64) (uint64, bool) {
	result := uint64(1)
	for _, factor := range factors {
		var high uint64
		if high, result = bits.Mul64(result, factor); high != 0 {
			return 0, false
		}
	}
	return result, result != 0
}

// Limits of a dispatch, well above those of any device.
const (
	maxGroupSize = 1 << 16
	maxLocalSize = 1 << 28
	maxUnits     = 1024
)

// validate makes sure of all that a replay takes for granted.
func (d *Dispatch) validate() error {
	if n := len(d.Program.Units); n == 0 || n > maxUnits {
		return fmt.Errorf("the program has %d units, where 1 to %d are allowed", n, maxUnits)
	} else if err := d.Range.validate(); err != nil {
		return err
	}
	var total uint64
	for _, a := range d.Allocations {
		if a.Size == 0 {
			return errors.New("an allocation is empty")
		} else if !fits(total, a.Size, MaxMemory) {
			return fmt.Errorf("the kernel reaches more than %d GiB", MaxMemory>>30)
		}
		total += a.Size
		end := uint64(0)
		for _, span := range a.Unwritten {
			if span.Start < end || span.End < span.Start || span.End > a.Size {
				return errors.New("what is unwritten lies outside its allocation, or is out of order")
			}
			end = span.End
		}
	}
	for i, argument := range d.Arguments {
		if err := d.validateArgument(argument); err != nil {
			return fmt.Errorf("argument %d %w", i, err)
		}
	}
	return nil
}

func (r NDRange) validate() error {
	_, countable := product(r.Global[:]...)
	group, sized := product(r.Local[:]...)
	if r.Dimensions < 1 || r.Dimensions > 3 || !countable || !sized {
		return fmt.Errorf("there is no range of %d dimensions, global size %v and local size %v", r.Dimensions, r.Global, r.Local)
	} else if group > maxGroupSize {
		return fmt.Errorf("a work-group has more than %d work-items", maxGroupSize)
	}
	return nil
}

func (d *Dispatch) validateArgument(a Argument) error {
	v := a.Memory
	switch {
	case a.Size > maxLocalSize:
		return fmt.Errorf("takes more than %d MiB", maxLocalSize>>20)
	case a.Value != nil && uint64(len(a.Value)) != a.Size:
		return fmt.Errorf("has %d of its %d bytes", len(a.Value), a.Size)
	case v == nil:
		return nil
	case v.Allocation < 0 || v.Allocation >= len(d.Allocations) || !fits(v.Offset, v.Size, d.Allocations[v.Allocation].Size) || v.Pointer > v.Size:
		return errors.New("lies outside its allocation")
	case v.Image != nil && !v.Image.fits(v.Size):
		return errors.New("has pixels outside its memory")
	}
	return nil
}

func (i *Image) fits(size uint64) bool {
	row, hasRow := product(i.Width, i.PixelSize)
	plane, hasPlane := product(i.Height, i.RowPitch)
	whole, hasWhole := product(i.Depth, i.Layers, i.SlicePitch)
	return hasRow && hasPlane && hasWhole && row <= i.RowPitch && plane <= i.SlicePitch && whole <= size
}
