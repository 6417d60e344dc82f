package lower

import (
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// dimensional gives one quantity in the dimension 0, 1 or 2.
type dimensional func(b *builder, dimension int) *ssa.Value

func input(quantity ssa.Quantity) dimensional {
	return func(b *builder, dimension int) *ssa.Value {
		return b.Input(ssa.Source{Quantity: quantity, Index: dimension, Size: 8})
	}
}

var (
	localID, localSize = input(ssa.LocalID), input(ssa.LocalSize)
	enqueuedSize       = input(ssa.EnqueuedSize)

	perDimension = map[string]dimensional{
		"get_global_id": globalID, "get_global_size": input(ssa.GlobalSize), "get_global_offset": input(ssa.Offset),
		"get_local_id": localID, "get_local_size": localSize, "get_enqueued_local_size": enqueuedSize,
		"get_group_id": input(ssa.GroupID), "get_num_groups": input(ssa.GroupCount),
	}
)

func (b *builder) multiplyAdd(x, y, z *ssa.Value) *ssa.Value {
	return b.Integer(alu.Add, b.Integer(alu.Multiply, x, y), z)
}

func globalID(b *builder, d int) *ssa.Value {
	return b.Integer(alu.Add, b.multiplyAdd(input(ssa.GroupID)(b, d), enqueuedSize(b, d), input(ssa.Offset)(b, d)), localID(b, d))
}

func (b *builder) linear(id, size dimensional) *ssa.Value {
	return b.multiplyAdd(b.multiplyAdd(id(b, 2), size(b, 1), id(b, 1)), size(b, 0), id(b, 0))
}

func (b *builder) volume(size dimensional) *ssa.Value {
	return b.Integer(alu.Multiply, b.Integer(alu.Multiply, size(b, 0), size(b, 1)), size(b, 2))
}

func (c *call) workItem() (values, bool) {
	var result *ssa.Value
	switch f := perDimension[c.name]; {
	case f != nil:
		result = c.inDimension(f, c.args[0][0])
	case c.name == "get_work_dim":
		result = input(ssa.Dimensions)(c.builder, 0)
	case c.name == "get_local_linear_id":
		result = c.linear(localID, localSize)
	case c.name == "get_global_linear_id":
		fromOffset := func(b *builder, d int) *ssa.Value {
			return b.Integer(alu.Subtract, globalID(b, d), input(ssa.Offset)(b, d))
		}
		result = c.linear(fromOffset, input(ssa.GlobalSize))
	case strings.HasPrefix(c.name, "get_") && strings.Contains(c.name, "sub_group"):
		result = c.subGroupQuery(c.name)
	}
	if result == nil {
		return nil, false
	}
	c.Groups = c.Groups || !strings.Contains(c.name, "global") && c.name != "get_work_dim"
	return values{c.Resize(result, false, uint8(c.in.Type.Size))}, true
}

// inDimension gives, beyond the third dimension, 1 for a size and 0 for an id.
func (c *call) inDimension(f dimensional, dimension *ssa.Value) *ssa.Value {
	result := c.Constant(8, uint64(alu.Truth(strings.HasSuffix(c.name, "_size") || c.name == "get_num_groups")))
	for d := range 3 {
		if dimension.Op != ssa.Constant || dimension.Bits == uint64(d) {
			result = c.Select(c.With(alu.Equal, dimension, uint64(d)), f(c.builder, d), result)
		}
	}
	return result
}

// subGroupQuery returns nil for a name that it does not know. Sub-groups are runs of linear local ids.
func (b *builder) subGroupQuery(name string) *ssa.Value {
	size, id := input(ssa.SubGroupSize)(b, 0), b.linear(localID, localSize)
	count := func(items *ssa.Value) *ssa.Value {
		return b.Integer(alu.Divide, b.With(alu.Subtract, b.Integer(alu.Add, items, size), 1), size)
	}
	switch name {
	case "get_max_sub_group_size":
		return size
	case "get_sub_group_id":
		return b.Integer(alu.Divide, id, size)
	case "get_sub_group_local_id":
		return b.Integer(alu.Remainder, id, size)
	case "get_num_sub_groups":
		return count(b.volume(localSize))
	case "get_enqueued_num_sub_groups":
		return count(b.volume(enqueuedSize))
	case "get_sub_group_size":
		first := b.Integer(alu.Subtract, id, b.Integer(alu.Remainder, id, size))
		return b.Integer("min", size, b.Integer(alu.Subtract, b.volume(localSize), first))
	}
	return nil
}
