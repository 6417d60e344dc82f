package lines

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"clscope/opencl/ir"
)

// arithmetic counts operations on single numbers.
type arithmetic struct{ float, integer uint64 }

var (
	operators = regexp.MustCompile(`^(f?(add|sub|mul)|[fsu](div|rem)|shl|[al]shr|and|or|xor)$`)
	// These built-ins move, compare, convert or ask. All others that give a number are arithmetic.
	notArithmetic = regexp.MustCompile(`^(get_|vload|convert_|atom|read_image|shuffle|select$|is|any$|all$|signbit$|(work|sub)_group_|async_|printf$|__|llvm\.expect)`)
	// Each of these is two operations.
	multiplyAdds = regexp.MustCompile(`^(fma$|mad|llvm\.(fma|fmuladd)\.)`)
)

func arithmeticOf(instructions []*ir.Instruction) (sum arithmetic) {
	for _, in := range instructions {
		// Truth values are the compiler's way to write a condition.
		if t := in.Type.Scalar(); t.Kind == ir.Float {
			sum.float += operationsOf(in)
		} else if t.Kind == ir.Integer && t.Bits > 1 {
			sum.integer += operationsOf(in)
		}
	}
	return sum
}

func components(t *ir.Type) uint64 { return uint64(max(t.Length, 1)) }

func operationsOf(in *ir.Instruction) uint64 {
	if operators.MatchString(in.Opcode) {
		return components(in.Type)
	} else if in.Opcode != "call" || len(in.Operands) < 2 {
		return 0
	}
	name, n := demangle.Filter(in.Operands[0].Text, demangle.NoParams), components(in.Operands[1].Type)
	switch strings.TrimPrefix(name, "fast_") {
	case "dot":
		return 2*n - 1
	case "length":
		return 2 * n
	case "distance", "normalize", "mix":
		return 3 * n
	case "cross":
		return 9
	}
	if notArithmetic.MatchString(name) {
		return 0
	} else if multiplyAdds.MatchString(name) {
		return 2 * components(in.Type)
	}
	return components(in.Type)
}
