package check

import (
	"bytes"
	"maps"
	"slices"

	"clscope/opencl/api"
	"clscope/opencl/capture"
	"clscope/opencl/clang"
)

// tolerance bounds the difference of two numbers that are close: by a share of the larger, or by a share of the
// mean size of the numbers that the device changed in that argument. The second allows for sums that cancel.
type tolerance struct{ relative, ofMean, smallestNormal float64 }

var (
	// By the size of the type. docs/check.md has the same table.
	tolerances = map[int64]tolerance{2: {0x1p-8, 0x1p-10, 0x1p-14}, 4: {0x1p-14, 0x1p-17, 0x1p-126}, 8: {0x1p-40, 0x1p-43, 0x1p-1022}}
	// The specification lets half_ functions be off by 2^-10, and does not bound native ones.
	roughTolerance = tolerance{relative: 0x1p-8, ofMean: 0x1p-10}
	// Nor does it bound a linear filter, which devices work out with eight bits.
	filterTolerance = tolerance{relative: 0x1p-8, ofMean: 0x1p-6}
)

// anyUnit reports whether the build options of one say something.
func (r *replay) anyUnit(says func(clang.Options) bool) bool {
	return slices.ContainsFunc(r.file.Program.Units, func(unit capture.Unit) bool {
		options, _ := clang.ReadOptions(unit, r.file.Device) // it has compiled
		return says(options)
	})
}

func (r *replay) mayFlush() bool {
	return r.file.Device.FlushesDenormals || r.anyUnit(func(o clang.Options) bool { return o.FlushDenormals })
}

func (r *replay) leastTolerance() tolerance {
	switch {
	case mayFilter(&r.file.Dispatch):
		return filterTolerance
	case r.kernel.NativeMaths || r.anyUnit(func(o clang.Options) bool { return o.RelaxedMath }):
		return roughTolerance
	}
	return tolerance{}
}

// mayFilter reports whether a dispatch has an image, and a linear sampler among its arguments or in its source.
func mayFilter(d *capture.Dispatch) bool {
	isImage := func(a capture.Argument) bool { return a.Memory != nil && a.Memory.Image != nil }
	isLinear := func(a capture.Argument) bool {
		return a.Sampler != nil && int64(a.Sampler.Filter) == api.Value("CL_FILTER_LINEAR")
	}
	namesLinear := func(text []byte) bool { return bytes.Contains(text, []byte("CLK_FILTER_LINEAR")) }
	return slices.ContainsFunc(d.Arguments, isImage) && (slices.ContainsFunc(d.Arguments, isLinear) || slices.ContainsFunc(d.Program.Units, func(u capture.Unit) bool {
		return namesLinear(u.Source) || slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Values(u.Files)), maps.Values(u.Headers)), namesLinear)
	}))
}
