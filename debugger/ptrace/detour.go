package ptrace

import (
	"slices"

	"clscope/debugger/amd64"
)

// A detour is a copy of the instruction under a trap, followed by a jump back. A thread that is sent through it
// passes the trap at no further stop, and the other threads need not be held meanwhile.
type detour struct {
	at, original uint64
	length       uint64 // 0 if the instruction cannot be moved
}

// spareCode is unused room at the end of a mapping of code, which is near enough for relative addresses.
type spareCode struct{ low, free, high uint64 }

// OfferSpareCode tells that the mapping from low to high holds nothing from free on.
func (p *Process) OfferSpareCode(low, free, high uint64) {
	p.spare = append(p.spare, &spareCode{low, free, high})
}

func (p *Process) makeDetour(address uint64) *detour {
	d, code := &detour{original: address}, make([]byte, amd64.MaxInstruction)
	i := slices.IndexFunc(p.spare, func(s *spareCode) bool { return address >= s.low && address < s.high })
	if i < 0 || p.Read(address, code) != nil {
		return d
	}
	for offset := range code {
		if t := p.traps[address+uint64(offset)]; t != nil {
			code[offset] = t.original
		}
	}
	spare := p.spare[i]
	if moved, length := amd64.Relocate(code, address, spare.free); length > 0 && spare.free+uint64(len(moved)) <= spare.high && p.write(spare.free, moved) == nil {
		d.at, d.length, spare.free = spare.free, uint64(length), spare.free+uint64(len(moved))
	}
	return d
}

// takeDetour reports whether the thread, which stands at a trap, could be sent round it.
func (thread *Thread) takeDetour(t *trap) bool {
	if t.detour == nil {
		t.detour = thread.Process.makeDetour(thread.PC())
	}
	if t.detour.length == 0 || thread.Stepping || thread.signal != 0 {
		return false
	}
	thread.setPC(t.detour.at)
	thread.detour, thread.passing = t.detour, position{}
	return true
}

// leaveDetour puts a thread that has stopped in a detour where it would be without one.
func (thread *Thread) leaveDetour() {
	d := thread.detour
	if thread.detour = nil; d == nil {
		return
	}
	switch thread.PC() {
	case d.at:
		thread.setPC(d.original)
		thread.Seen()
	case d.at + d.length:
		thread.setPC(d.original + d.length)
	}
}
