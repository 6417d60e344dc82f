package lower

import (
	"regexp"
	"slices"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

func (c *call) barrier(scope ssa.Scope, purpose ssa.Purpose, args ...*ssa.Value) {
	if purpose != ssa.Synchronise {
		args = append(values{c.Constant(4, 0)}, args...)
	}
	c.Groups, c.Barriers = true, true
	meeting := ssa.Meeting{Scope: scope, Purpose: purpose, Function: c.name}
	if purpose == ssa.StartCopy {
		meeting.Copy = c.Copies
	}
	c.lastWrite = c.Emit(ssa.Barrier, 0, meeting, args...).ID
}

func (c *call) synchronisation() (values, bool) {
	switch c.name {
	case "barrier", "work_group_barrier":
		c.barrier(ssa.WorkGroup, ssa.Synchronise, c.args[0][0])
	case "sub_group_barrier":
		c.barrier(ssa.SubGroup, ssa.Synchronise, c.args[0][0])
	case "mem_fence", "read_mem_fence", "write_mem_fence", "atomic_work_item_fence":
		c.Emit(ssa.Fence, 0, nil, c.args[0][0])
	case "wait_group_events":
		c.awaitCopies()
	case "async_work_group_copy", "async_work_group_strided_copy":
		return values{c.asyncCopy()}, true
	default:
		return nil, false
	}
	return nil, true
}

func (c *call) awaitCopies() {
	const eventSize, mostUnrolled = 8, 16
	await := func(index *ssa.Value) {
		c.barrier(ssa.WorkGroup, ssa.AwaitCopies, c.load(c.advance(c.place(1), index, eventSize), packed(1, eventSize))...)
	}
	count := c.Resize(c.Apply("max", alu.Int, c.args[0][0], c.Constant(4, 0)), false, 8)
	if count.Op != ssa.Constant || count.Bits > mostUnrolled {
		c.loop(c.Constant(8, 0), count, c.Constant(8, 1), await)
		return
	}
	for i := range count.Bits {
		await(c.Constant(8, i))
	}
}

// asyncCopy shares the elements among the work-items. Waiting for it is then a barrier. A new event is the copy's number.
func (c *call) asyncCopy() (event *ssa.Value) {
	c.Copies++
	event = c.args[len(c.args)-1][0]
	event = c.Select(c.With(alu.Equal, event, 0), c.Constant(8, uint64(c.Copies)), event)
	c.barrier(ssa.WorkGroup, ssa.StartCopy, append(slices.Concat(c.args[:len(c.args)-1]...), event)...)
	// A vector of three is copied as one of four.
	length := c.length + int64(alu.Truth(c.length == 3))
	l, size := packed(int(length), c.t.Size()), length*int64(c.t.Size())
	l.Bulk, l.Copy = true, c.Copies
	element := func(p place, index *ssa.Value) place {
		if strings.Contains(c.name, "strided") && p.space != ir.Local {
			index = c.Integer(alu.Multiply, index, c.args[3][0])
		}
		return c.advance(p, index, size)
	}
	c.loop(c.linear(localID, localSize), c.args[2][0], c.volume(localSize), func(index *ssa.Value) {
		c.store(element(c.place(0), index), l, c.load(element(c.place(1), index), l))
	})
	return event
}

var (
	collectiveName = regexp.MustCompile(`^(work|sub)_group_(?:non_uniform_|clustered_)?(\w+)$`)
	// All members must reach these together.
	convergentName = regexp.MustCompile(`_group_(all|any|broadcast|reduce_\w+|scan_\w+)$`)
	combiningName  = regexp.MustCompile(`^(reduce|scan_inclusive|scan_exclusive)_(logical_)?(\w+)$`)
	patterns       = map[string]ssa.Pattern{"reduce": ssa.Reduce, "scan_inclusive": ssa.InclusiveScan, "scan_exclusive": ssa.ExclusiveScan}
)

// party is the work-items that a collective spans.
type party struct {
	*builder
	scope ssa.Scope
}

func (p party) combine(pattern ssa.Pattern, combiner ssa.Combiner, t alu.Type, x *ssa.Value, cluster ...*ssa.Value) *ssa.Value {
	second := append(cluster, p.Constant(4, 0))[0]
	return p.Emit(ssa.Collective, x.Size, &ssa.Collection{Scope: p.scope, Pattern: pattern, Combiner: combiner, Type: t}, x, second)
}

func (p party) shuffle(vector values, member *ssa.Value) values {
	member = p.Resize(member, false, 4)
	return mapped(vector, func(x *ssa.Value) *ssa.Value {
		return p.combine(ssa.Shuffle, ssa.Keep, alu.UnsignedOf(x.Size), x, member)
	})
}

func (p party) member() *ssa.Value {
	return p.Resize(p.subGroupQuery("get_sub_group_local_id"), false, 4)
}

func (p party) first() *ssa.Value { return p.combine(ssa.Reduce, ssa.Minimum, alu.UInt, p.member()) }

func (b *builder) asInt(truth *ssa.Value) *ssa.Value { return b.Resize(truth, false, 4) }

func (b *builder) zeroOrOne(x *ssa.Value) *ssa.Value { return b.asInt(b.With(alu.Unequal, x, 0)) }

func (c *call) collective() (values, bool) {
	parts := collectiveName.FindStringSubmatch(c.name)
	if parts == nil {
		return nil, false
	}
	p := party{c.builder, ssa.SubGroup}
	if c.Groups, c.Barriers = true, true; parts[1] == "work" {
		p.scope = ssa.WorkGroup
	}
	if convergentName.MatchString(c.name) {
		c.barrier(p.scope, ssa.Collect)
	}
	combining := combiningName.FindStringSubmatch(parts[2])
	if combining == nil {
		result := c.exchange(p, parts[2])
		return result, result != nil
	}
	combiner, known := combiners[combining[3]]
	x, logical := c.args[0][0], combining[2] != ""
	if logical {
		x = c.zeroOrOne(x)
	}
	if x = p.combine(patterns[combining[1]], combiner, c.t, x, c.args[len(c.args)-1][:len(c.args)-1]...); logical {
		x = c.zeroOrOne(x)
	}
	return values{x}, known
}

// shuffles give the member to read, from one's own and the argument.
var shuffles = map[string]string{"shuffle_xor": alu.Xor, "shuffle_up": alu.Subtract, "shuffle_down": alu.Add}

// exchange translates the votes, broadcasts and shuffles. It returns nil for a name that it does not know.
func (c *call) exchange(p party, name string) values {
	switch name {
	case "all":
		return values{p.combine(ssa.Reduce, ssa.BitAnd, alu.UInt, c.zeroOrOne(c.args[0][0]))}
	case "any":
		return values{p.combine(ssa.Reduce, ssa.BitOr, alu.UInt, c.zeroOrOne(c.args[0][0]))}
	case "all_equal":
		same := c.apply(alu.Equal, c.t, c.args[0][0], p.shuffle(c.args[0], p.first())[0])
		return values{p.combine(ssa.Reduce, ssa.BitAnd, alu.UInt, c.asInt(same))}
	case "elect":
		return values{c.asInt(c.Integer(alu.Equal, p.member(), p.first()))}
	case "broadcast_first":
		return p.shuffle(c.args[0], p.first())
	case "broadcast", "shuffle":
		return p.shuffle(c.args[0], c.linear(func(b *builder, d int) *ssa.Value {
			if d+1 >= len(c.args) {
				return b.Constant(8, 0)
			}
			return b.Resize(c.args[d+1][0], false, 8)
		}, localSize))
	case "shuffle_xor", "shuffle_up", "shuffle_down":
		return p.shuffle(c.args[0], c.Integer(shuffles[name], p.member(), c.args[1][0]))
	case "rotate":
		size := c.Resize(c.subGroupQuery("get_max_sub_group_size"), false, 4)
		if len(c.args) > 2 {
			size = c.args[2][0]
		}
		within := c.With(alu.Subtract, size, 1)
		moved := c.Integer(alu.Add, p.member(), c.args[1][0])
		return p.shuffle(c.args[0], generalFormulas["bitselect"](arithmetic{c.builder, alu.UInt}, values{p.member(), moved, within}))
	}
	return c.ballot(p, name)
}
