package symbols

import (
	"debug/dwarf"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/dwarf/loclist"

	"clscope/debugger/amd64"
	"clscope/debugger/expr"
)

// Frame is a module in a process, at one moment of one call.
type Frame struct {
	Memory expr.Memory
	Bias   uint64
	// ThreadBlock returns where the thread keeps the module's thread-local variables.
	ThreadBlock func() (uint64, error)

	// The rest is not needed for a global.
	Registers amd64.Registers
	CFA       uint64 // the stack pointer before the call; 0 if not known
	// Address is the instruction in the module's file. In a caller it lies within the call.
	Address  uint64
	Function *Function
	// Caller returns the frame that called this one, or nil.
	Caller func() *Frame
}

// Variable is a variable, an argument, a named constant or a function.
type Variable struct{ entry *entry }

// Name returns the variable's name.
func (v Variable) Name() string { return v.entry.name() }

// IsArgument tells an argument from a local.
func (v Variable) IsArgument() bool { return v.entry.Tag == dwarf.TagFormalParameter }

// LinkName returns the name by which other modules know a global, or "".
func (v Variable) LinkName() string {
	if v.entry.Tag != dwarf.TagVariable || v.entry.attr(dwarf.AttrExternal) == nil {
		return ""
	}
	return v.entry.linkageName()
}

// Variables returns what is in scope at an address, from the innermost block outwards.
func (f *Function) Variables(address uint64) (variables []Variable) {
	defer f.entry.unit.info.module.survive()
	for _, block := range f.blocksAt(address) {
		own := block.variables()
		// What was optimised away altogether may be listed only in the abstract form, and still hides a global.
		if abstract := block.ownRef(dwarf.AttrAbstractOrigin); abstract != nil {
			for _, v := range abstract.variables() {
				if !slices.ContainsFunc(own, func(other Variable) bool { return other.Name() == v.Name() }) {
					own = append(own, v)
				}
			}
		}
		if block.Tag == dwarf.TagInlinedSubroutine {
			slices.SortStableFunc(own, func(a, b Variable) int {
				return int(a.entry.holder(dwarf.AttrName).Offset) - int(b.entry.holder(dwarf.AttrName).Offset)
			})
		}
		variables = append(variables, own...)
	}
	return variables
}

func (e *entry) variables() (variables []Variable) {
	for _, child := range e.children {
		if (child.Tag == dwarf.TagVariable || child.Tag == dwarf.TagFormalParameter) && child.name() != "" && !child.isDeclaration() {
			variables = append(variables, Variable{child})
		}
	}
	return variables
}

// IsHidden marks what the compiler made up and users do not look for.
func (v Variable) IsHidden() bool {
	return v.entry.attr(dwarf.AttrArtificial) != nil && strings.HasPrefix(v.Name(), "__")
}

// Result returns the type of what the function returns.
func (f *Function) Result() *expr.Type { return f.entry.declaredType(nil, 0) }

// KeepsConvention is false for a function that the compiler has changed to suit its callers, and that may return
// nothing at all.
func (f *Function) KeepsConvention() bool {
	const noCall = 3
	cloned := strings.Contains(f.entry.unit.info.module.symbolAt(f.Start()).Name, ".")
	return !cloned && f.entry.number(dwarf.AttrCalling) != noCall && (f.entry.attr(dwarf.AttrExternal) != nil || !f.hasLocationLists())
}

// Value returns the variable as it is in a frame.
func (v Variable) Value(f *Frame) (value expr.Value) {
	e := v.entry
	value = expr.Failed(expr.VoidType, errDamaged)
	defer e.unit.info.module.survive()
	switch e.Tag {
	case dwarf.TagSubprogram:
		return expr.At(typeOf(e, nil, 0), f.Memory, f.Bias+e.asFunction().Start())
	case dwarf.TagEnumerator:
		return f.read(e, typeOf(e.parent, nil, 0))
	default:
		return f.read(e, e.declaredType(f, 0))
	}
}

func (f *Frame) read(e *entry, t *expr.Type) expr.Value {
	if holder := e.holder(dwarf.AttrLocation); holder.Val(dwarf.AttrLocation) != nil {
		program, err := holder.programAt(dwarf.AttrLocation, f.Address)
		if err != nil {
			return expr.Failed(t, err)
		}
		return f.locate(holder.unit, program, t)
	}
	switch constant := e.attr(dwarf.AttrConstValue).(type) {
	case int64:
		return expr.Number(t, f.Memory, uint64(constant))
	case []byte:
		return expr.Held(t, f.Memory, constant, nil)
	case string:
		return expr.Held(expr.ArrayOf(expr.CharType, int64(len(constant))), f.Memory, []byte(constant), nil)
	}
	return expr.Failed(t, expr.ErrOptimisedOut)
}

// programAt returns the expression that an attribute has for an address.
func (e *entry) programAt(attribute dwarf.Attr, address uint64) ([]byte, error) {
	u, info := e.unit, e.unit.info
	var offset int
	switch value := e.Val(attribute).(type) {
	case []byte:
		return value, nil
	case int64:
		offset = int(value)
	case uint64:
		base, _ := u.head.Val(dwarf.AttrLoclistsBase).(int64)
		offset = int(base) + int(binary.LittleEndian.Uint32(info.section("loclists")[base+4*int64(value):]))
	default:
		return nil, expr.ErrOptimisedOut
	}
	var lists loclist.Reader = loclist.NewDwarf2Reader(info.section("loc"), amd64.WordSize)
	if u.version >= 5 {
		lists = loclist.NewDwarf5Reader(info.section("loclists"))
	}
	base, _ := u.head.Val(dwarf.AttrLowpc).(uint64)
	found, err := lists.Find(offset, 0, base, address, u.addresses())
	if err != nil {
		return nil, err
	} else if found == nil {
		return nil, expr.ErrOptimisedOut
	}
	return found.Instr, nil
}

func (u *unit) addresses() *godwarf.DebugAddr {
	base, _ := u.head.Val(dwarf.AttrAddrBase).(int64)
	return godwarf.ParseAddr(u.info.section("addr")).GetSubsection(uint64(base))
}
