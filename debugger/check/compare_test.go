package check

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"clscope/opencl/api"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

var (
	float   = &ir.SourceType{Kind: ir.SourceFloat, Size: 4}
	double  = &ir.SourceType{Kind: ir.SourceFloat, Size: 8}
	integer = &ir.SourceType{Kind: ir.SourceSigned, Size: 4}
	float3  = &ir.SourceType{Kind: ir.SourceVector, Size: 16, Length: 3, Element: float}
	pair    = &ir.SourceType{Kind: ir.SourceStruct, Size: 12, Members: []ir.Member{
		{Name: "tag", Type: &ir.SourceType{Kind: ir.SourceSigned, Size: 1}},
		{Name: "at", Value: 4, Type: &ir.SourceType{Kind: ir.SourceArray, Size: 8, Length: 2, Element: integer}},
	}}
)

func encode(values any) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func TestComparison(t *testing.T) {
	type f = []float32
	nan, infinity := float32(math.NaN()), float32(math.Inf(1))
	pixels := &capture.Image{ChannelType: uint32(api.Value("CL_UNORM_INT8")), Width: 1, Height: 2, PixelSize: 2, RowPitch: 3, SlicePitch: 6}
	for name, c := range map[string]struct {
		element        *ir.SourceType
		image          *capture.Image
		least          tolerance
		device, replay any
		near           int64
		far            string
	}{
		"last bits":        {element: float, device: slices.Repeat(f{1}, 3000), replay: slices.Repeat(f{1.0000001}, 3000), near: 3000},
		"one among those":  {element: float, device: f{1, 1, 1, 1}, replay: f{1.0000001, 1.0000001, 1.001, 1.0000001}, near: 3, far: "1 value differs in argument 2 (a); first, a[2] is 1 on the device and 1.001 in the replay"},
		"native functions": {element: float, least: roughTolerance, device: f{1}, replay: f{1.001}, near: 1},
		"a sum cancels":    {element: float, device: f{100, 0}, replay: f{100, 1e-5}, near: 1},
		"a small result":   {element: float, device: f{1e-5, 0}, replay: f{1e-5, 1e-5}, far: "1 value differs in argument 2 (a); first, a[1] is 0 on the device and 1e-05 in the replay"},
		"special numbers":  {element: float, device: f{nan, 0, 0}, replay: f{-nan, float32(math.Copysign(0, -1)), 1e-40}, near: 3},
		"not numbers":      {element: float, device: f{1.0000001, infinity, nan, 1}, replay: f{1, math.MaxFloat32, 1, nan}, near: 1, far: "3 values differ in argument 2 (a); first, a[1] is +Inf on the device and 3.4028235e+38 in the replay"},
		"doubles":          {element: double, device: []float64{1, 1}, replay: []float64{1 + 1e-15, 1 + 1e-9}, near: 1, far: "1 value differs in argument 2 (a); first, a[1] is 1 on the device and 1.000000001 in the replay"},
		"integers":         {element: integer, device: []int32{1 << 30, -1}, replay: []int32{1<<30 + 1, 2}, far: "2 values differ in argument 2 (a); first, a[0] is 1073741824 on the device and 1073741825 in the replay"},
		"vector padding":   {element: float3, device: f{1, 2, 3, 4, 5, 6, 7, 8}, replay: f{1, 2, 3, 9, 5, 6, 0, 9}, far: "1 value differs in argument 2 (a); first, a[1].z is 7 on the device and 0 in the replay"},
		"struct padding":   {element: pair, device: []int32{0x7701, 2, -3}, replay: []int32{1, 2, 3}, far: "1 value differs in argument 2 (a); first, a[0].at[1] is -3 on the device and 3 in the replay"},
		"a cut element":    {element: integer, device: []byte{0, 0, 0, 0, 1}, replay: []byte{0, 0, 0, 0, 2}, far: "1 value differs in argument 2 (a); first, a[1] is 1 on the device and 2 in the replay"},
		"pixels":           {image: pixels, device: []byte{9, 9, 1, 9, 9, 1}, replay: []byte{8, 9, 7, 9, 7, 7}, near: 1, far: "1 value differs in argument 2 (a); first, a(0, 1, 0).y is 9 on the device and 7 in the replay"},
	} {
		after := encode(c.device)
		allocation := capture.Allocation{Before: make([]byte, len(after)), After: after}
		view := &capture.View{Size: uint64(len(after)), Image: c.image}
		// The second view stands for an alias, whose bytes must not count twice.
		layouts := []layout{newLayout("a", 2, view, c.element), newLayout("b", 3, &capture.View{Size: view.Size}, nil)}
		got := compare([]capture.Allocation{allocation}, [][]byte{encode(c.replay)}, [][]layout{layouts}, c.least)
		if got.near.count != c.near || got.far.first != c.far || got.farViews > 1 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestGuessesDivideTheRangeAndSuitTheDevice(t *testing.T) {
	device := capture.Device{MaxWorkGroupSize: 64, MaxWorkItemSizes: [3]uint64{64, 4, 1}}
	if got, want := fmt.Sprint(groupGuesses([3]uint64{35, 10, 2}, device)), "[[35 1 1] [7 2 1] [5 2 1] [7 1 1] [5 1 1] [1 2 1] [1 1 1]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
