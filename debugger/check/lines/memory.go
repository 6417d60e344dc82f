package lines

import (
	"slices"

	"clscope/debugger/engine"
	"clscope/opencl/ir"
	"clscope/session"
)

// The memory of the modelled device, in bytes. Every buffer and variable starts a segment, and in the first bank.
const (
	segmentSize = 32
	bankWidth   = 4
	banks       = 32
)

// regionShift keeps the addresses of different regions apart.
const regionShift = 44

// weigh adds what an access costs each of its wavefronts, so many times.
func (c *share) weigh(s *engine.Step, a *access, t *tally, times uint64) {
	reaches, wavefronts := s.Reaches(), c.wavefronts(s)
	if !a.Varying {
		times *= uint64(wavefronts)
	}
	global, local, current := c.addresses[0][:0], c.addresses[1][:0], -1
	flush := func() {
		add(&t.segments, segmentsOf(global, a.size), times)
		add(&t.passes, passesOf(local, a.size), times)
		global, local = global[:0], local[:0]
	}
	for _, r := range reaches {
		for lanes, offsets := r.Lanes, r.Offsets; len(lanes) > 0; {
			if own := int(c.wavefrontOf[lanes[0]]); own != current {
				flush()
				current = own
			}
			count := c.together(lanes)
			switch r.Region.Space {
			case ir.GlobalSpace:
				global = appendFrom(global, uint64(r.Store)<<regionShift+r.StoreOffset, offsets[:count])
			case ir.Local:
				local = appendFrom(local, uint64(r.Area)<<regionShift, offsets[:count])
			default:
			}
			lanes, offsets = lanes[count:], offsets[count:]
		}
	}
	flush()
	c.addresses = [2][]uint64{global, local}
}

func add(sum *session.Share, s session.Share, times uint64) {
	*sum = sum.Plus(session.Share{Needed: s.Needed * times, Taken: s.Taken * times})
}

func appendFrom(addresses []uint64, start uint64, offsets []uint64) []uint64 {
	for _, offset := range offsets {
		addresses = append(addresses, start+offset)
	}
	return addresses
}

func sortAddresses(addresses []uint64) {
	if !slices.IsSorted(addresses) {
		slices.Sort(addresses)
	}
}

// segmentsOf compares the segments that a wavefront touches with the fewest that could hold the bytes that it wants.
func segmentsOf(addresses []uint64, size uint64) (s session.Share) {
	sortAddresses(addresses)
	var bytes, end uint64
	for _, address := range addresses {
		bytes += address + size - max(address, end)
		s.Taken += (address+size+segmentSize-1)/segmentSize - max(address/segmentSize, (end+segmentSize-1)/segmentSize)
		end = address + size
	}
	s.Needed = (bytes + segmentSize - 1) / segmentSize
	return s
}

// passesOf counts a pass for each word that a wavefront wants of its busiest bank. Lanes that want one word share it.
func passesOf(addresses []uint64, size uint64) (s session.Share) {
	sortAddresses(addresses)
	var wanted [banks]uint64
	var words, next uint64
	for _, address := range addresses {
		for next = max(next, address/bankWidth); next*bankWidth < address+size; next++ {
			wanted[next%banks]++
			words++
		}
	}
	return session.Share{Needed: (words + banks - 1) / banks, Taken: slices.Max(wanted[:])}
}
