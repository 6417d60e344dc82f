package lower

import (
	"slices"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// A ballot is four words, with a bit for each member of a sub-group.
const ballotWords, wordBits = 4, 32

// below returns the ballot of the members below a number.
func (b *builder) below(limit *ssa.Value) (words values) {
	for word := range uint64(ballotWords) {
		count := arithmetic{b, alu.Int}.clamp(b.With(alu.Subtract, limit, word*wordBits), b.Constant(4, 0), b.Constant(4, wordBits))
		bit := b.Integer(alu.ShiftLeft, b.Constant(8, 1), b.Resize(count, false, 8))
		words = append(words, b.Resize(b.With(alu.Subtract, bit, 1), false, 4))
	}
	return words
}

func (b *builder) bitwise(name string, x, y values) values {
	return each([]values{x, y}, func(pair values) *ssa.Value { return b.Integer(name, pair...) })
}

// ballotBounds returns the ballots of the members below this one, of those up to it, and of all.
func (p party) ballotBounds() (before, through, all values) {
	return p.below(p.member()), p.below(p.With(alu.Add, p.member(), 1)), p.below(p.Resize(p.subGroupQuery("get_sub_group_size"), false, 4))
}

// ballotMask translates get_sub_group_eq_mask and its kin.
func (c *call) ballotMask() (values, bool) {
	relation, found := strings.CutPrefix(c.name, "get_sub_group_")
	if !found {
		return nil, false
	}
	c.Groups = true
	before, through, all := party{c.builder, ssa.SubGroup}.ballotBounds()
	mask := map[string]values{
		"lt_mask": before, "le_mask": through, "eq_mask": c.bitwise(alu.Xor, before, through),
		"ge_mask": c.bitwise(alu.Xor, before, all), "gt_mask": c.bitwise(alu.Xor, through, all),
	}[relation]
	return mask, mask != nil
}

// ballot returns nil for a name that it does not know.
func (c *call) ballot(p party, name string) values {
	before, through, all := p.ballotBounds()
	count := func(among values) values {
		counts := mapped(c.bitwise(alu.And, c.args[0], among), func(x *ssa.Value) *ssa.Value { return c.Integer("popcount", x) })
		return values{reduce(counts, func(x, y *ssa.Value) *ssa.Value { return c.Integer(alu.Add, x, y) })}
	}
	switch name {
	case "ballot":
		votes := c.bitwise(alu.And, c.bitwise(alu.Xor, before, through), values{c.mask(c.With(alu.Unequal, c.args[0][0], 0), 4)})
		return mapped(votes, func(x *ssa.Value) *ssa.Value { return p.combine(ssa.Reduce, ssa.BitOr, alu.UInt, x) })
	case "inverse_ballot":
		return count(c.bitwise(alu.Xor, before, through))
	case "ballot_bit_extract":
		return count(c.bitwise(alu.Xor, c.below(c.args[1][0]), c.below(c.With(alu.Add, c.args[1][0], 1))))
	case "ballot_bit_count":
		return count(all)
	case "ballot_inclusive_scan":
		return count(through)
	case "ballot_exclusive_scan":
		return count(before)
	case "ballot_find_lsb":
		return values{c.zerosAtEnd("ctz", c.bitwise(alu.And, c.args[0], all))}
	case "ballot_find_msb":
		words := c.bitwise(alu.And, c.args[0], all)
		slices.Reverse(words)
		return values{c.Integer(alu.Subtract, c.Constant(4, ballotWords*wordBits-1), c.zerosAtEnd("clz", words))}
	}
	return nil
}

// zerosAtEnd continues ctz or clz through words, until one has a bit set.
func (b *builder) zerosAtEnd(name string, words values) *ssa.Value {
	total := b.Constant(4, 0)
	for _, word := range slices.Backward(words) {
		total = b.Select(b.With(alu.Equal, word, 0), b.With(alu.Add, total, wordBits), b.Integer(name, word))
	}
	return total
}
