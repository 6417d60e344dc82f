package check

import (
	"cmp"
	"slices"

	"clscope/opencl/capture"
)

// The engine is fastest on groups of about this size, and most drivers choose one near it.
const usualGroup = 256

// maxGuesses bounds how many sizes are tried where the driver chose the size of a group.
const maxGuesses = 48

// anyGroup suits a kernel that cannot tell the size of its group, which then need not divide the range.
func anyGroup(global [3]uint64) (local [3]uint64) {
	room := uint64(usualGroup)
	for i, size := range global {
		local[i] = min(size, room)
		room /= local[i]
	}
	return local
}

// groupGuesses lists sizes that the driver may have chosen, the likeliest first.
func groupGuesses(global [3]uint64, device capture.Device) [][3]uint64 {
	const largest = 8192
	guesses := [][3]uint64{{1, 1, 1}}
	items := func(local [3]uint64) uint64 { return local[0] * local[1] * local[2] }
	for i := range global {
		for _, local := range guesses {
			limit := min(global[i], device.MaxWorkItemSizes[i], min(device.MaxWorkGroupSize, largest)/items(local))
			for size := uint64(2); size <= limit; size++ {
				if local[i] = size; global[i]%size == 0 {
					guesses = append(guesses, local)
				}
			}
		}
	}
	// Sizes up to the usual one come first, so that a kernel whose results do not show the size gets one of those.
	unusual := func(local [3]uint64) uint64 { return max(items(local), usualGroup) / min(items(local), usualGroup) }
	slices.SortStableFunc(guesses, func(a, b [3]uint64) int {
		return cmp.Or(cmp.Compare(unusual(a), unusual(b)), cmp.Compare(items(a), items(b)), cmp.Compare(b[0], a[0]))
	})
	return guesses[:min(len(guesses), maxGuesses)]
}
