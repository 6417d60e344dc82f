package lower

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// call is a call of a built-in function.
type call struct {
	*frame
	name string
	// t, length and handle describe the first parameter, or what it points to: only its mangling tells the sign.
	t      alu.Type
	length int64
	handle string
	// c11 is set if it is one of the atomic types of C11.
	c11  bool
	in   *ir.Instruction
	args []values
}

var (
	mangledName      = regexp.MustCompile(`^_Z(\d+)(.*)`)
	mangledParameter = regexp.MustCompile(`^(?:P|U3AS\d|U7_Atomic|[VKr])*(?:Dv(\d+)_)?(?:(Dh|[a-z])|(\d.*))?`)
	mangledTypes     = map[string]alu.Type{
		"c": alu.Char, "a": alu.Char, "h": alu.UChar, "s": alu.Short, "t": alu.UShort, "i": alu.Int, "j": alu.UInt,
		"l": alu.Long, "m": alu.ULong, "Dh": alu.Half, "f": alu.Float, "d": alu.Double,
	}
)

func (c *call) demangle(symbol string) {
	parts := mangledName.FindStringSubmatch(symbol)
	if c.name = symbol; parts == nil {
		return
	}
	length, _ := strconv.Atoi(parts[1])
	length = min(length, len(parts[2]))
	first := mangledParameter.FindStringSubmatch(parts[2][length:])
	c.name, c.t, c.handle = parts[2][:length], mangledTypes[first[2]], first[3]
	c.c11 = strings.Contains(first[0], "_Atomic")
	c.length, _ = strconv.ParseInt(cmp.Or(first[1], "1"), 10, 64)
}

// families translate the built-ins. Each reports whether it knows the name.
var families = []func(*call) (values, bool){
	(*call).intrinsic, (*call).workItem, (*call).elementwise, (*call).withSecondResult, (*call).relation, (*call).geometric,
	(*call).conversion, (*call).vectorMemory, (*call).atomicFunction, (*call).synchronisation, (*call).collective,
	(*call).ballotMask, (*call).image, (*call).miscellany,
}

var unsupportedFeatures = []struct {
	names     *regexp.Regexp
	construct string
}{
	{regexp.MustCompile(`_pipe|^is_valid_reserve_id`), "pipes"},
	{regexp.MustCompile(`enqueue_|^__get_kernel_|^ndrange_|^get_default_queue|_event|event_`), "device-side enqueue"},
	{regexp.MustCompile(`^(amd|intel|arm|qcom|img)_|^llvm\.(amdgcn|nvvm|r600)|^__(builtin|nv|ockl|ocml|spirv)_`), "a vendor's built-in function"},
}

func (fr *frame) builtin(symbol string, in *ir.Instruction) values {
	c := &call{frame: fr, in: in, args: fr.operands(in)}
	c.demangle(symbol)
	if c.name != symbol || strings.HasPrefix(symbol, "llvm.") || strings.HasPrefix(symbol, "__") || symbol == "printf" {
		for _, family := range families {
			if result, known := c.nudgedCall(family); known {
				return result
			}
		}
	}
	for _, feature := range unsupportedFeatures {
		if feature.names.MatchString(c.name) {
			fr.refuse("%s: %s", feature.construct, c.name)
		}
	}
	fr.refuse("the function %s, which neither the program nor OpenCL C defines", c.name)
	return nil
}

func (c *call) place(argument int) place {
	return place{c.args[argument][0], c.in.Operands[argument].Type.Space}
}

// output stores a result through the last argument.
func (c *call) output(scalars values) {
	c.store(c.place(len(c.args)-1), packed(len(scalars), scalars[0].Size), scalars)
}

// intrinsics gives the names in OpenCL C of those of LLVM that differ. The integer ones that begin with s are signed.
var intrinsics = map[string]string{
	"fmuladd": "mad", "minnum": "fmin", "maxnum": "fmax", "nearbyint": "rint", "roundeven": "rint", "powi": "pown",
	"ctlz": "clz", "cttz": "ctz", "ctpop": "popcount", "bitreverse": "bit_reverse",
	"smin": "min", "smax": "max", "umin": "min", "umax": "max",
	"sadd.sat": "add_sat", "uadd.sat": "add_sat", "ssub.sat": "sub_sat", "usub.sat": "sub_sat",
}

var intrinsicName = regexp.MustCompile(`^llvm\.(.*?)(\.[pvif]\d\w*)*$`)

// intrinsic translates some of LLVM's intrinsics, and leaves others to the built-ins of the same meaning.
func (c *call) intrinsic() (values, bool) {
	parts := intrinsicName.FindStringSubmatch(c.name)
	if parts == nil {
		return nil, false
	}
	switch name := parts[1]; name {
	case "memcpy", "memcpy.inline":
		c.copyMemory(c.place(0), c.place(1), c.args[2][0], cmp.Or(c.pointee(c.in.Operands[0]), c.pointee(c.in.Operands[1])))
	case "memmove":
		c.moveMemory(c.place(0), c.place(1), c.args[2][0])
	case "memset":
		c.fillMemory(c.place(0), c.args[1][0], c.args[2][0], c.pointee(c.in.Operands[0]))
	case "lifetime.start", "lifetime.end", "assume", "trap", "debugtrap", "prefetch", "var.annotation":
	case "expect":
		return c.args[0], true
	default:
		if c.in.Type.Scalar().Bits == 0 || strings.Count(name, ".") > 0 && intrinsics[name] == "" {
			return nil, false
		}
		c.name, c.t = cmp.Or(intrinsics[name], name), c.scalarType(c.in.Type)
		if !c.t.IsFloat() && (name[0] == 's' || name == "abs") {
			c.t = c.t.Signed()
		}
		if name == "abs" || name == "ctlz" || name == "cttz" {
			c.args = c.args[:1]
		}
		return nil, false
	}
	return nil, true
}

var conversionName = regexp.MustCompile(`^convert_([a-z]+)\d*((?:_sat)?(?:_rt[ezpn])?)$`)

func (c *call) conversion() (values, bool) {
	parts := conversionName.FindStringSubmatch(c.name)
	if parts == nil {
		return nil, false
	}
	to := c.scalarType(c.in.Type)
	if !to.IsFloat() && parts[1][0] != 'u' {
		to = to.Signed()
	}
	return each(c.args, func(x values) *ssa.Value { return c.convert(x[0], c.t, to, parts[2]) }), true
}

var vectorMemoryName = regexp.MustCompile(`^v(load|store)(a?)(_half)?\d*(_rt[ezpn])?$`)

func (c *call) vectorMemory() (values, bool) {
	parts := vectorMemoryName.FindStringSubmatch(c.name)
	if parts == nil {
		return nil, false
	}
	loads, aligned, halves, rounding := parts[1] == "load", parts[2] != "", parts[3] != "", parts[4]
	vector := c.in.Operands[0].Type
	if loads {
		vector = c.in.Type
	}
	t, count := c.scalarType(vector), max(vector.Length, 1)
	stored := t
	if halves {
		stored = alu.Half
	}
	l := packed(int(count), stored.Size())
	stride := count * int64(stored.Size())
	if aligned {
		stride = vector.Size / int64(t.Size()) * int64(stored.Size())
		l.Align = stride
	}
	p := c.advance(c.place(len(c.args)-1), c.args[len(c.args)-2][0], stride)
	if loads {
		return each([]values{c.load(p, l)}, func(x values) *ssa.Value { return c.convert(x[0], stored, t, "") }), true
	}
	c.store(p, l, each(c.args[:1], func(x values) *ssa.Value { return c.convert(x[0], t, stored, rounding) }))
	return nil, true
}

func (c *call) miscellany() (values, bool) {
	switch c.name {
	case "shuffle", "shuffle2":
		choices := slices.Concat(c.args[:len(c.args)-1]...)
		return each(c.args[len(c.args)-1:], func(x values) *ssa.Value { return c.pick(x[0], choices) }), true
	case "printf":
		var printed []ssa.Printed
		for i, operand := range c.in.Operands[1:] {
			printed = append(printed, ssa.Printed{Type: c.scalarType(operand.Type), Components: len(c.args[i+1])})
		}
		return values{c.Emit(ssa.Print, 4, printed, slices.Concat(c.args...)...)}, true
	case "__to_global", "__to_local", "__to_private":
		pointer := c.args[0][0]
		return values{c.Select(c.pointsInto(pointer, c.in.Type.Space), pointer, c.Constant(8, 0))}, true
	case "get_fence":
		return values{c.Select(c.pointsInto(c.args[0][0], ir.Local), c.Constant(4, ssa.LocalFence), c.Constant(4, ssa.GlobalFence))}, true
	case "prefetch":
		return nil, true
	}
	return nil, false
}

func (b *builder) pointsInto(pointer *ssa.Value, space ir.Space) *ssa.Value {
	tag := b.With(alu.ShiftRight, pointer, ssa.SpaceShift)
	tagged := b.With(alu.Equal, tag, ssa.SpaceTag(space))
	if space == ir.GlobalSpace {
		return b.Integer(alu.Or, tagged, b.With(alu.Equal, tag, 0))
	}
	return tagged
}
