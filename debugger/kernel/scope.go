package kernel

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/expr"
	"clscope/debugger/host"
	"clscope/opencl/ir"
)

var errNoMemory = errors.New("there is no memory to read")

// scope gives names the meaning that they have at a site, for a work-item of the cursor's group.
type scope struct {
	cursor *cursor
	site   *ssa.Site
	types  types
	// visible come before those that they hide. The first declared of them have been reached.
	visible  []engine.Variable
	declared int

	step *engine.Step
	lane alu.Lane
	// replay is set outside a run. A look at memory can then have the earlier groups run, which gives a new step.
	replay *Replay
	// expanding holds the macros that are being evaluated.
	expanding []string
}

func (c *cursor) scopeAt(site *ssa.Site) *scope {
	s := &scope{cursor: c, site: site, types: c.types, step: c.step}
	var later []engine.Variable
	for _, v := range c.stepped.Variables(site) {
		if v.Scope != nil && v.Parameter == 0 && site.Location != nil && v.Line > site.Line && v.Scope.File == site.Scope.File {
			later = append(later, v)
		} else {
			s.visible = append(s.visible, v)
		}
	}
	s.visible, s.declared = append(s.visible, later...), len(s.visible)
	return s
}

func (s *scope) present() *engine.Step {
	if s.replay != nil {
		return s.replay.step
	}
	return s.step
}

func (s *scope) variable(name string) (engine.Variable, bool) {
	for _, v := range s.visible {
		if v.Name == name {
			return v, true
		}
	}
	return engine.Variable{}, false
}

func (s *scope) formulaOf(v engine.Variable) *ssa.Value {
	if i := slices.IndexFunc(s.site.Call.Variables, func(own ssa.Variable) bool { return own.Variable == v.Variable }); i >= 0 {
		return s.cursor.formula(s.site.Call.Variables[i])
	}
	return nil
}

func (s *scope) valueOf(v engine.Variable) expr.Value {
	return expr.At(s.types.of(v.Type), s, v.Pointer)
}

func (s *scope) variables() (all []host.Variable) {
	for _, v := range s.visible[:s.declared] {
		if v.Scope != nil {
			all = append(all, host.Variable{Name: v.Name, Value: s.valueOf(v), IsArgument: v.Parameter > 0})
		}
	}
	return all
}

func (s *scope) Read(address uint64, into []byte) (err error) {
	target := s.present().Locate(address)
	switch {
	case target.Region == nil:
		return fmt.Errorf("%#x points into no memory of the kernel's", address)
	case !target.Valid || target.Size < int64(len(into)):
		return fmt.Errorf("byte %d is outside %s, which has %d", target.Offset+max(0, target.Size)*int64(alu.Truth(target.Valid)), nameOf(target.Region), target.Offset+target.Size)
	case s.replay != nil && isShared(target) && target.Store < len(s.cursor.written) && s.cursor.written[target.Store]:
		if err = s.replay.settle(); err != nil {
			return err
		}
	}
	copy(into, s.present().Memory(address, s.lane))
	return nil
}

// isShared reports whether all groups have the same memory there.
func isShared(t engine.Target) bool {
	return t.Region.Space != ir.Private && t.Region.Space != ir.Local
}

func (s *scope) Lookup(name string) (expr.Value, bool) {
	if v, found := s.variable(name); found {
		return s.valueOf(v), true
	}
	return s.constant(name, s)
}

// constant finds what is not a variable. A macro's text is evaluated in the given scope.
func (s *scope) constant(name string, in expr.Scope) (expr.Value, bool) {
	if name == DispatchVariable {
		return countScope(s.cursor.Nth).Lookup(name)
	}
	for _, t := range s.knownTypes() {
		if i := slices.IndexFunc(t.Enumerators, func(e expr.Enumerator) bool { return e.Name == name }); i >= 0 {
			return expr.Number(t, nil, uint64(t.Enumerators[i].Value)), true
		}
	}
	text, found := s.cursor.sources.Macro(name)
	if !found || slices.Contains(s.expanding, name) {
		return expr.Value{}, false
	}
	s.expanding = append(s.expanding, name)
	defer func() { s.expanding = s.expanding[:len(s.expanding)-1] }()
	value := expr.Evaluate(text, in)
	return value, value.Err == nil
}

func (s *scope) knownTypes() types {
	for _, v := range s.visible {
		s.types.of(v.Type)
	}
	return s.types
}

func (s *scope) Type(name string) *expr.Type {
	for _, t := range s.knownTypes() {
		if t.Name == name {
			return t
		}
	}
	return nil
}

func (s *scope) Call(name string, arguments []expr.Value) (expr.Value, bool) {
	return s.query(name, arguments, s.present().WorkItem(s.lane))
}

func idOf(function string, item engine.WorkItem) [3]uint64 {
	switch function {
	case "get_global_id":
		return item.Global
	case "get_local_id":
		return item.Local
	}
	return item.Group
}

// query answers the work-item functions.
func (s *scope) query(name string, arguments []expr.Value, item engine.WorkItem) (expr.Value, bool) {
	d, r := s.cursor.dispatch, &s.cursor.File.Range
	var all [3]uint64
	switch name {
	case "get_global_id", "get_local_id", "get_group_id":
		all = idOf(name, item)
	case "get_global_size":
		all = r.Global
	case "get_local_size":
		all = d.shapeOf(item.Group)
	case "get_enqueued_local_size":
		all = r.Local
	case "get_num_groups":
		all = d.groupCounts
	case "get_global_offset":
		all = r.Offset
	case "get_work_dim":
		return expr.Number(expr.UintType, nil, uint64(r.Dimensions)), true
	case "get_local_linear_id":
		return expr.Number(sizeType, nil, linear(item.Local, d.shapeOf(item.Group))), true
	case "get_global_linear_id":
		return expr.Number(sizeType, nil, linear(item.Global, r.Global)-linear(r.Offset, r.Global)), true
	default:
		return expr.Value{}, false
	}
	if len(arguments) != 1 || arguments[0].Type.Kind != expr.Integer {
		return expr.Failed(sizeType, fmt.Errorf("%s takes a dimension", name)), true
	}
	dimension, err := arguments[0].Uint()
	if err != nil {
		return expr.Failed(sizeType, err), true
	} else if dimension >= uint64(len(all)) {
		return expr.Number(sizeType, nil, uint64(alu.Truth(strings.HasSuffix(name, "size") || name == "get_num_groups"))), true
	}
	return expr.Number(sizeType, nil, all[dimension]), true
}
