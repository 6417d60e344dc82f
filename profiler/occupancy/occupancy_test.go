package occupancy

import (
	"fmt"
	"testing"
)

func TestThePublishedValues(t *testing.T) {
	for _, c := range []struct {
		model Model
		usage Usage
		want  string
	}{
		{GCN(6), Usage{11, 28, 1544, 64}, "{40 40 40 21 21 52.5 [local memory]}"},
		{GCN(6), Usage{13, 28, 1296, 256}, "{40 40 40 40 40 100 []}"},
		{GCN(6), Usage{11, 20, 4096, 256}, "{40 40 40 32 32 80 [local memory]}"},
		{GCN(6), Usage{48, 16, 0, 128}, "{32 20 32 32 20 50 [VGPRs]}"},
		{GCN(7), Usage{8, 100, 0, 256}, "{40 40 16 40 16 40 [SGPRs]}"},
		{GCN(8), Usage{8, 100, 0, 256}, "{40 40 28 40 28 70 [SGPRs]}"},
		{GCN(6), Usage{8, 8, 40000, 256}, "{40 40 40 0 0 0 [local memory]}"},
		{VLIW(), Usage{6, 0, 1544, 64}, "{8 8 0 8 8 25 [work-group size]}"},
		{VLIW(), Usage{4, 0, 0, 256}, "{32 32 0 32 32 100 []}"},
	} {
		if got := fmt.Sprint(c.model.Estimate(c.usage)); got != c.want {
			t.Errorf("generation %d, %+v: got %s, want %s", c.model.Generation, c.usage, got, c.want)
		}
	}
}

func TestChipsAreFoundInTheNamesOfDevices(t *testing.T) {
	for device, want := range map[string]string{
		"Ellesmere": "gfx803", "gfx90a:sramecc+:xnack-": "gfx90a", "Barts": "barts", "AMD Radeon RX 6800 XT (radeonsi, navi21, LLVM 15.0.7, DRM 3.49)": "gfx1030",
		"AMD Radeon RX Vega (VEGA20, DRM 3.40)": "gfx906", "NVIDIA GeForce RTX 4090": "", "cpu-haswell-AMD Ryzen 5 2400G with Radeon Vega Graphics": "", "gfx1250": "",
	} {
		if got, _ := ChipOfDevice(device); got != want {
			t.Errorf("%s: got %q, want %q", device, got, want)
		}
	}
}
