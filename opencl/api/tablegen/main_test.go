package main

import (
	"testing"

	"clscope/opencl/api"
)

// Headers of other years rename parameters and add constants, so this compares what traces depend on.
func TestTableAgreesWithTheInstalledHeaders(t *testing.T) {
	text, err := readHeaders("/usr/include/CL")
	if err != nil {
		t.Fatal(err)
	}
	functions, err := parseFunctions(text)
	if err != nil || len(functions) != len(api.Functions) {
		t.Fatalf("%d functions, where the table has %d: %v", len(functions), len(api.Functions), err)
	}
	widths := []string{"Void", "Bits32", "Bits64", "Word"}
	shapes := []string{"Scalar", "Array", "Triple", "Single", "Blob", "Text", "Properties", "OutSingle", "OutArray", "OutBlob", "OutStatus"}
	for i, f := range functions {
		known := api.Functions[i]
		if known.Name != f.name || int(known.ID) != f.id || known.Returns != f.returns || len(known.Params) != len(f.params) {
			t.Fatalf("the table has %+v, the headers %+v; run go generate", known, f)
		}
		for j, p := range f.params {
			if k := known.Params[j]; widths[k.Width] != p.width || shapes[k.Shape] != p.shape {
				t.Errorf("%s: the table has %+v, the headers %+v; run go generate", f.name, k, p)
			}
		}
	}
	installed := map[string]int64{}
	for _, c := range parseConstants(text) {
		installed[c.name] = c.value
	}
	for _, c := range api.Constants {
		if value, defined := installed[c.Name]; c.Group != "extension" && c.Group != "status" && (!defined || value != c.Value) {
			t.Errorf("%s is %d in the table and %d in the headers; run go generate", c.Name, c.Value, value)
		}
	}
}
