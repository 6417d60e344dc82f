package hazard

// A record is one access. From the top it has the linear ids of the group and within it, the number of the operation,
// and the time on the group's clock. Zero is no access.
type record = uint64

// class is a kind of access. Accesses of one class race with the same others, so two of them can stand for all.
type class uint8

const (
	plainRead class = iota
	plainWrite
	atomicRead
	atomicWrite
	classes
)

func (c class) conflicts(other class) bool {
	return (c&plainWrite != 0 || other&plainWrite != 0) && (c < atomicRead || other < atomicRead)
}

func (c class) String() string {
	return [...]string{"read", "write", "atomic read", "atomic update"}[c]
}

const pageBits = 12

// page is the history of some memory, cut into granules that no access has yet divided.
type page struct {
	granuleBits uint8
	// For each class, latest has a granule's last access, and rival one that is not ordered with that. If there was one
	// from another group, it is such a one. Each is nil until it is needed.
	latest, rival [classes][]record
	// against lists, for each class, those of them that it conflicts with.
	against [classes][][]record
}

func (p *page) add(planes *[classes][]record, c class) []record {
	planes[c] = make([]record, 1<<pageBits>>p.granuleBits)
	p.relate()
	return planes[c]
}

func (p *page) relate() {
	for c := range classes {
		p.against[c] = nil
		for other := range classes {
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
	for _, planes := range []*[classes][]record{&p.latest, &p.rival} {
		for c, old := range planes {
			if old == nil {
				continue
			}
			planes[c] = make([]record, 1<<pageBits>>granuleBits)
			for i := range planes[c] {
				planes[c][i] = old[i>>(p.granuleBits-granuleBits)]
			}
		}
	}
	p.granuleBits = granuleBits
	p.relate()
}

// history is that of a store, or of a local region in all the groups of a wave.
type history struct{ pages []*page }

// page returns the one at an address, with granules of at most that size and with room for a class.
func (h *history) page(address uint64, granuleBits uint8, c class) *page {
	slot := at(&h.pages, int(address>>pageBits))
	p := *slot
	if p == nil {
		p = &page{granuleBits: granuleBits}
		*slot = p
	} else if p.granuleBits > granuleBits {
		p.refine(granuleBits)
	}
	if p.latest[c] == nil {
		p.add(&p.latest, c)
	}
	return p
}

// forget clears the first bytes.
func (h *history) forget(size uint64) {
	for number, p := range h.pages {
		if start := uint64(number) << pageBits; p != nil && start < size {
			for c := range classes {
				for _, plane := range [2][]record{p.latest[c], p.rival[c]} {
					clear(plane[:min(uint64(len(plane)), (size-start-1)>>p.granuleBits+1)])
				}
			}
		}
	}
}

// at returns an element of a list that grows as needed.
func at[T any](list *[]T, index int) *T {
	if index >= len(*list) {
		*list = append(*list, make([]T, index+1-len(*list))...)
	}
	return &(*list)[index]
}
