package adapter

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/go-dap"

	"clscope/app"
	"clscope/debugger/kernel"
)

// maxElements bounds the answer to an editor that asks for all of a long array.
const maxElements = 10_000

var (
	readOnly   = &dap.VariablePresentationHint{Attributes: []string{"readOnly"}}
	postfixing = regexp.MustCompile(`^[\w.\[\]]+$`)
)

// expressionOf returns what evaluates to one of a handle's variables, or nothing for a base or an anonymous member.
func (h handle) expressionOf(name string) string {
	whole := h.expression
	if !postfixing.MatchString(whole) {
		whole = "(" + whole + ")"
	}
	switch {
	case h.kind != parts:
		return name
	case name == "" || name[0] == '<' || h.expression == "":
		return ""
	case name == "*":
		return "*" + whole
	case name[0] == '[':
		return whole + name
	}
	return whole + "." + name
}

func (s *server) describeVariable(in handle, v app.Variable, expression string, format *dap.ValueFormat) dap.Variable {
	if format != nil && format.Hex {
		v, _ = s.debugger.Reformat(v, 'x') // it then stays as it is
	}
	described := dap.Variable{Name: v.Name, Value: v.Text, Type: v.Type, EvaluateName: expression, PresentationHint: readOnly}
	if v.Children > 0 {
		if in.kind != parts || expression != "" {
			in.expression = expression
		}
		in.kind, in.variable = parts, v
		if described.VariablesReference = s.handles.add(in); v.IsIndexed {
			described.IndexedVariables = int(min(v.Children, 1<<31-1))
		}
	}
	return described
}

func (s *server) scopes(arguments dap.ScopesArguments) (any, error) {
	frame, err := s.enter(arguments.FrameId)
	if err != nil {
		return nil, err
	}
	scopes := []dap.Scope{{Name: "Locals", PresentationHint: "locals", VariablesReference: arguments.FrameId}}
	if thread, _, err := s.debugger.Stack(); err == nil && thread.Frame.Kernel {
		frame.kind = workItemScope
		scopes = append(scopes, dap.Scope{Name: "Work-item", VariablesReference: s.handles.add(frame)})
	}
	return dap.ScopesResponseBody{Scopes: scopes}, nil
}

func (s *server) variables(arguments dap.VariablesArguments) (any, error) {
	h, err := s.enter(arguments.VariablesReference)
	var all []app.Variable
	switch {
	case err != nil:
	case arguments.Filter == "named" && h.variable.IsIndexed, arguments.Filter == "indexed" && !h.variable.IsIndexed:
	case h.kind == workItemScope:
		return s.workItem()
	case h.kind == frameScope:
		all, err = s.debugger.Variables()
		all = page(all, arguments.Start, arguments.Count)
	case arguments.Count > 0:
		all, err = s.debugger.Children(h.variable, int64(max(0, arguments.Start)), int64(min(arguments.Count, maxElements)))
	default:
		all, err = s.debugger.Children(h.variable, int64(max(0, arguments.Start)), maxElements)
		if rest := h.variable.Children - int64(max(0, arguments.Start)+len(all)); rest > 0 {
			all = append(all, app.Variable{Name: "<more>", Text: fmt.Sprintf("%d more; watch %s[N]@COUNT to see some", rest, h.expression)})
		}
	}
	body := dap.VariablesResponseBody{Variables: []dap.Variable{}}
	for _, v := range all {
		body.Variables = append(body.Variables, s.describeVariable(h, v, h.expressionOf(v.Name), arguments.Format))
	}
	return body, err
}

func (s *server) workItem() (any, error) {
	d, err := s.debugger.Dispatch(0)
	item, n := d.WorkItem, d.WorkItem.Range.Dimensions
	return dap.VariablesResponseBody{Variables: []dap.Variable{
		{Name: "global id", Value: kernel.ID(item.Global, n)},
		{Name: "group id", Value: kernel.ID(item.Group, n)},
		{Name: "local id", Value: kernel.ID(item.Local, n)},
		{Name: "sizes", Value: fmt.Sprintf("global %s, local %s", kernel.ID(item.Range.Global, n), kernel.ID(item.Range.Local, n)), PresentationHint: readOnly},
		{Name: "replay of", Value: fmt.Sprintf("dispatch %d of %s, on %s", d.Nth, d.Kernel, d.Device), PresentationHint: readOnly},
		{Name: "verdict", Value: d.Verdict.String(), PresentationHint: readOnly},
	}}, err
}

// setVariable is how a work-item is chosen with the mouse.
func (s *server) setVariable(arguments dap.SetVariableArguments) (any, error) {
	h, err := s.enter(arguments.VariablesReference)
	which, isID := strings.CutSuffix(arguments.Name, " id")
	if err != nil {
		return nil, err
	} else if h.kind != workItemScope || !isID {
		return nil, errors.New("clscope changes no value of a program; only a work-item's ids can be set, to choose another")
	}
	return s.command("workitem "+which+" "+arguments.Value, func(string) any { return dap.SetVariableResponseBody{Value: arguments.Value} }), nil
}
