package engine_test

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestLongLongAgreesWithBigIntegers(t *testing.T) {
	s := compile(t, `typedef unsigned long long wide;
	constant wide table[] = {1, (wide)-2};
	kernel void k(global wide *out, global const wide *in) {
		wide x = in[2 * get_global_id(0)], y = in[2 * get_global_id(0) + 1];
		long long a = x, b = y;
		int count = y & 127;
		out += 16 * get_global_id(0);
		out[0] = x + y, out[1] = x - y, out[2] = x * y, out[3] = x / y, out[4] = x % y, out[5] = a / b, out[6] = a % b;
		out[7] = x << count, out[8] = x >> count, out[9] = a >> count, out[10] = (x ^ y) & table[x & 1];
		out[11] = (x < y) + 2 * (a <= b) + 4 * (x == y) + 8 * (x != y) + 16 * (a > b);
		out[12] = (ulong)x * 0x9E3779B97F4A7C15ULL, out[13] = (int)x * -3LL;
		out[14] = (long long)(double)(a >> 1), out[15] = (wide)(float)(x >> 1);
	}`)
	r, modulus := rand.New(rand.NewPCG(1, 0)), new(big.Int).Lsh(big.NewInt(1), 128)
	n := func() *big.Int { return new(big.Int) }
	halves := func(x *big.Int) []uint64 {
		x = n().Mod(x, modulus)
		return []uint64{x.Uint64(), n().Rsh(x, 64).Uint64()}
	}
	random := func() (unsigned, signed *big.Int) {
		x := n().Add(n().Lsh(n().SetUint64(r.Uint64()), 64), n().SetUint64(r.Uint64()))
		if x.Add(x.Rsh(x, 1+r.UintN(128)), big.NewInt(1)); r.IntN(3) == 0 {
			x.Neg(x)
		}
		return n().Mod(x, modulus), x
	}
	rounded := func(x *big.Int, precision uint) *big.Int {
		whole, _ := new(big.Float).SetPrec(precision).SetInt(x).Int(nil)
		return whole
	}
	const items = 2048
	var in, want []uint64
	for i := range items {
		x, a := random()
		y, b := random()
		if i%50 == 0 {
			y, b = x, a
		}
		var relations int64
		for bit, holds := range []bool{x.Cmp(y) < 0, a.Cmp(b) <= 0, x.Cmp(y) == 0, x.Cmp(y) != 0, a.Cmp(b) > 0} {
			if holds {
				relations |= 1 << bit
			}
		}
		count := uint(y.Uint64() & 127)
		in = append(append(in, halves(x)...), halves(y)...)
		for _, result := range []*big.Int{
			n().Add(x, y), n().Sub(x, y), n().Mul(x, y), n().Quo(x, y), n().Rem(x, y), n().Quo(a, b), n().Rem(a, b),
			n().Lsh(x, count), n().Rsh(x, count), n().Rsh(a, count), n().And(n().Xor(x, y), big.NewInt(1-3*int64(x.Bit(0)))), big.NewInt(relations),
			n().Mul(n().SetUint64(x.Uint64()), n().SetUint64(0x9E3779B97F4A7C15)), big.NewInt(-3 * int64(int32(x.Uint64()))),
			rounded(n().Rsh(a, 1), 53), rounded(n().Rsh(x, 1), 24),
		} {
			want = append(want, halves(result)...)
		}
	}
	s.each(t, newLaunch("k", shape{items}, shape{64}, make([]uint64, len(want)), in), func(t *testing.T, o outcome) {
		for i, got := range decode[uint64](o.memory[0]) {
			if got != want[i] {
				t.Fatalf("result %d of %#x is %#x, want %#x", i%32/2, in[i/32*4:][:4], got, want[i])
			}
		}
	})
}
