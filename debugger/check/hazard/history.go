package hazard

import "slices"

const (
	pageBits = 12
	// maxKinds bounds the search in a page's kinds.
	maxKinds = 63
)

// page is the history of some memory, cut into granules that no access has yet divided.
type page struct {
	granuleBits uint8
	// Most global memory is each granule's one work-item's, and then sole is all that the page has. A cell holds that
	// work-item and, counted from 1, which of the kinds the rest of its record is.
	sole  []uint32
	kinds []record
	// For each class, latest has a granule's last access, and rival one that is not ordered with that. If there was one
	// from another group, it is such a one. Each is nil until it is needed.
	latest, rival [classes][]record
	// against lists, for each class, those of them that it conflicts with.
	against [classes][][]record
	// An idle page keeps only which classes it has met: it is put off, or an earlier run has dealt with it.
	idle, putOff bool
	met          [classes]bool
	// charged is the size that the allowance knows of.
	charged int
	resized bool
}

func (p *page) size() int {
	const cellSize, recordSize = 4, 8
	size := cellSize * len(p.sole)
	for c := range classes {
		size += recordSize * (len(p.latest[c]) + len(p.rival[c]))
	}
	return size
}

func (p *page) granules() int { return 1 << pageBits >> p.granuleBits }

// indexOf returns 0 if the page has no room for another kind.
func (p *page) indexOf(kind record, l *layout) uint32 {
	i := slices.Index(p.kinds, kind)
	if i < 0 && len(p.kinds) < min(1<<l.kindBits-1, maxKinds) {
		i, p.kinds = len(p.kinds), append(p.kinds, kind)
	}
	return uint32(i + 1)
}

// share gives the page the form that can hold several work-items' accesses.
func (p *page) share(l *layout) {
	for granule, cell := range p.sole {
		if cell != 0 {
			access := uint64(cell>>l.kindBits)<<l.itemShift | p.kinds[cell&(1<<l.kindBits-1)-1]
			p.plane(&p.latest, l.classIn(access))[granule] = access
		}
	}
	p.sole, p.kinds = nil, nil
}

// plane returns a class's, which it makes if need be.
func (p *page) plane(planes *[classes][]record, c class) []record {
	if planes[c] == nil {
		planes[c] = make([]record, p.granules())
		p.relate()
	}
	return planes[c]
}

func (p *page) relate() {
	p.resized = true
	for c := range classes {
		p.against[c] = nil
		// Writes come first, so that a race with an update is told as one with its write.
		for _, other := range [classes]class{plainWrite, atomicWrite, plainRead, atomicRead} {
			for _, plane := range [][]record{p.latest[other], p.rival[other]} {
				if plane != nil && c.conflicts(other) {
					p.against[c] = append(p.against[c], plane)
				}
			}
		}
	}
}

// refine makes the granules smaller.
func (p *page) refine(granuleBits uint8) {
	by := p.granuleBits - granuleBits
	for c := range classes {
		p.latest[c], p.rival[c] = split(p.latest[c], by), split(p.rival[c], by)
	}
	p.sole, p.granuleBits = split(p.sole, by), granuleBits
	p.relate()
}

func split[T any](old []T, by uint8) []T {
	if old == nil {
		return nil
	}
	parts := make([]T, len(old)<<by)
	for i := range parts {
		parts[i] = old[i>>by]
	}
	return parts
}

// history is that of a store, or of a local region in all the groups of a wave. It is never cleared: in local memory,
// the records of other groups do not count.
type history struct{ pages []*page }

// page returns the one at an address, with granules of at most that size.
func (h *history) page(address uint64, granuleBits uint8, sole bool) *page {
	slot := at(&h.pages, int(address>>pageBits))
	if p := *slot; p == nil {
		if *slot = (&page{granuleBits: granuleBits, resized: true}); sole {
			(*slot).sole = make([]uint32, (*slot).granules())
		}
	} else if p.idle {
		p.granuleBits = granuleBits
	} else if p.granuleBits > granuleBits {
		p.refine(granuleBits)
	}
	return *slot
}
