package capture

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func example() Dispatch {
	return Dispatch{
		Number: 7, Kernel: "k", Range: NDRange{Dimensions: 1, Global: [3]uint64{8, 1, 1}, Local: [3]uint64{4, 1, 1}},
		Program: Program{Units: []Unit{{Source: []byte("kernel \xff"), Files: map[string][]byte{"/a.h": []byte("a")}, Sealed: true}}}, Device: GenericDevice(),
		Arguments:   []Argument{{Size: 1, Value: []byte{3}}, {Size: 8, Memory: &View{Allocation: 1, Offset: 1, Size: 4}}},
		Allocations: []Allocation{{Size: 3, Before: []byte("one")}, {Size: 5, Before: []byte("early"), After: []byte("later")}},
	}
}

// stored plays the agent's part.
func stored(t testing.TB, d Dispatch) (path string, contents []byte) {
	t.Helper()
	source, err := NewSource(d.Program, d.Device)
	must(t, err)
	f, err := Create(filepath.Join(t.TempDir(), "pending"), source, d, []bool{false, true}, &Spare{})
	must(t, err)
	must(t, f.write(0, func(file *os.File) error {
		for offset, data := range map[uint64]string{f.Sections[0].Before: "one", f.Sections[1].Before: "early", f.Sections[1].After: "later", InputsMarkAt: "\x01", OutputsMarkAt: "\x01"} {
			must(t, writeAt(file, []byte(data), offset))
		}
		return nil
	}))
	must(t, f.Map())
	defer f.Close()
	must(t, f.Attach())
	must(t, f.Keep(f.Path+Suffix))
	contents, err = os.ReadFile(f.Path)
	must(t, err)
	return f.Path, contents
}

func TestEveryDamageIsRefusedOrHarmless(t *testing.T) {
	path, whole := stored(t, example())
	opens := func(contents []byte) bool {
		must(t, os.WriteFile(path, contents, 0o600))
		f, err := Open(path)
		if err != nil {
			return false
		}
		defer f.Close()
		if !reflect.DeepEqual(f.Dispatch, example()) {
			t.Fatalf("got %+v", f.Dispatch)
		}
		return true
	}
	if !opens(whole) {
		t.Fatal("the whole file does not open")
	}
	for at := range whole {
		if whole[at] == 0 && at > 64 && at%512 != 0 {
			continue
		} else if opens(whole[:at]) {
			t.Fatalf("the first %d bytes open", at)
		}
		damaged := bytes.Clone(whole)
		damaged[at] ^= 1
		opens(damaged)
	}
}

func TestImpossibleDispatchesAreRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*Dispatch){
		"no range of 4 dimensions":    func(d *Dispatch) { d.Range.Dimensions = 4 },
		"local size [0 1 1]":          func(d *Dispatch) { d.Range.Local[0] = 0 },
		"global size [8 4611686018":   func(d *Dispatch) { d.Range.Global[1] = 1 << 62 },
		"more than 64 GiB":            func(d *Dispatch) { d.Allocations[0].Size = 1 << 36 },
		"1 lies outside":              func(d *Dispatch) { d.Arguments[1].Memory.Offset = 1<<64 - 1 },
		"0 has 1 of its 2 bytes":      func(d *Dispatch) { d.Arguments[0].Size = 2 },
		"1 has pixels outside its me": func(d *Dispatch) { d.Arguments[1].Memory.Image = &Image{0, 0, 0, 2, 1, 1, 1, 4, 8, 8} },
	} {
		d := example()
		spoil(&d)
		if err := d.validate(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
