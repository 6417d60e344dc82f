package kernel

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/expr"
)

// Evaluating a condition takes a hundred times as long as running a line. So its plain comparisons, such as i == n-1,
// first rule out what they can: whole groups where they are about ids, and else work-items. The condition itself has
// the last word, so a filter may let too much through, and never too little.

// DispatchVariable is how a condition names Dispatch.Nth.
const DispatchVariable = "$dispatch"

// comparison is one of the terms of a condition that must all hold.
type comparison struct{ subject, operator, bound string }

var comparisonPattern = regexp.MustCompile(`^([\w$]+|get_(?:global|local|group)_id\([012]\))(==|<=|>=|<|>)([^&|^=<>?:]+)$`)

func comparisonsIn(condition string) (all []comparison) {
	condition = strings.Join(strings.Fields(condition), "")
	var terms []string
	depth, start := 0, 0
	for i := range len(condition) {
		switch rest := condition[i:]; {
		case rest[0] == '(' || rest[0] == '[':
			depth++
		case rest[0] == ')' || rest[0] == ']':
			depth--
		case rest[0] == '"' || rest[0] == '\'' || depth == 0 && (rest[0] == '?' || strings.HasPrefix(rest, "||")):
			return nil
		case depth == 0 && strings.HasPrefix(rest, "&&"):
			terms, start = append(terms, condition[start:i]), i+len("&&")
		}
	}
	for _, term := range append(terms, condition[start:]) {
		if m := comparisonPattern.FindStringSubmatch(term); m != nil {
			all = append(all, comparison{m[1], m[2], m[3]})
		}
	}
	return all
}

// interval includes its ends, since a float64 does not tell large integers apart.
type interval struct{ low, high float64 }

// allowed returns what the subject must lie in, if the bound is the same throughout the scope.
func (c comparison) allowed(fixed expr.Scope, subject *expr.Type) (interval, bool) {
	const exactInFloat = 1 << 24
	bound := expr.Evaluate(c.bound, fixed)
	if bound.Err != nil || (bound.Type.Kind != expr.Integer && bound.Type.Kind != expr.Float) {
		return interval{}, false
	}
	x, err := bound.Float()
	within := interval{x, x}
	switch c.operator[0] {
	case '<':
		within.low = math.Inf(-1)
	case '>':
		within.high = math.Inf(1)
	}
	// C's conversions must change neither side. A negative subject becomes large beside an unsigned bound.
	switch {
	case err != nil:
		return within, false
	case subject.Kind == expr.Float:
		return within, bound.Type.Kind == expr.Float || math.Abs(x) <= exactInFloat
	case bound.Type.Kind == expr.Float:
		return within, false
	case subject.Signed:
		return within, bound.Type.Signed || (c.operator[0] != '>' && x <= math.MaxInt32)
	}
	return within, x >= 0
}

// filter is a comparison at one line of one dispatch.
type filter struct {
	interval
	value func(*engine.Step, alu.Lane) float64
	// span bounds the subject in a group. It may be nil.
	span func(group [3]uint64) (span, bool)
}

func (f filter) admitsGroup(group [3]uint64) bool {
	if f.span == nil {
		return true
	}
	s, known := f.span(group)
	return !known || (float64(s.low) <= f.high && float64(s.high) >= f.low)
}

func (f filter) admits(s *engine.Step, lane alu.Lane) bool {
	x := f.value(s, lane)
	return x >= f.low && x <= f.high
}

func (c *cursor) filtersFor(condition string, site *ssa.Site) (filters []filter) {
	scope := c.scopeAt(site)
	for _, term := range comparisonsIn(condition) {
		f, subject := c.subject(term.subject, scope)
		if subject == nil {
			continue
		} else if within, usable := term.allowed(fixedScope{scope}, subject); usable {
			f.interval = within
			filters = append(filters, f)
		}
	}
	return filters
}

// subject returns a filter without its interval, or no type for what cannot be filtered by.
func (c *cursor) subject(name string, in *scope) (filter, *expr.Type) {
	if function, dimension, isCall := strings.Cut(name, "("); isCall {
		return c.idFilter(function, int(dimension[0]-'0')), sizeType
	}
	v, found := in.variable(name)
	if !found {
		return filter{}, nil
	}
	t := in.types.of(v.Type)
	scalar, isNumber := numberType(t)
	if !isNumber {
		return filter{}, nil
	}
	f := filter{value: func(s *engine.Step, lane alu.Lane) float64 { return number(scalar, s.Memory(v.Pointer, lane)) }}
	if formula := in.formulaOf(v); formula != nil && !scalar.IsFloat() {
		f.span = func(group [3]uint64) (span, bool) { return c.spanOf(formula, group, 0) }
	}
	return f, t
}

func (d *dispatch) idFilter(function string, i int) filter {
	return filter{
		value: func(s *engine.Step, lane alu.Lane) float64 { return float64(idOf(function, s.WorkItem(lane))[i]) },
		span: func(group [3]uint64) (span, bool) {
			first := engine.WorkItem{Group: group}
			first.Global[i] = d.File.Range.Offset[i] + group[i]*d.File.Range.Local[i]
			low := idOf(function, first)[i]
			if function == "get_group_id" {
				return span{low, low}, true
			}
			return span{low, low + d.shapeOf(group)[i] - 1}, true
		},
	}
}

// excludesDispatch reports whether a condition is false throughout the Nth dispatch, whatever that does.
func excludesDispatch(condition string, nth int) bool {
	return slices.ContainsFunc(comparisonsIn(condition), func(term comparison) bool {
		if term.subject != DispatchVariable {
			return false
		}
		holds, err := expr.Evaluate(term.subject+term.operator+term.bound, countScope(nth)).IsTrue()
		return err == nil && !holds
	})
}

// countScope has nothing but the dispatch's number.
type countScope int

func (countScope) Read(uint64, []byte) error                    { return errNoMemory }
func (countScope) Type(string) *expr.Type                       { return nil }
func (countScope) Call(string, []expr.Value) (expr.Value, bool) { return expr.Value{}, false }

func (nth countScope) Lookup(name string) (expr.Value, bool) {
	return expr.Number(expr.IntType, nil, uint64(nth)), name == DispatchVariable
}

// fixedScope has what is the same for all work-items at all times.
type fixedScope struct{ *scope }

func (fixedScope) Read(uint64, []byte) error { return errNoMemory }

func (s fixedScope) Lookup(name string) (expr.Value, bool) {
	v, found := s.variable(name)
	if !found {
		return s.constant(name, s)
	}
	formula := s.formulaOf(v)
	if formula == nil || formula.Op == ssa.Compute {
		return expr.Value{}, false
	} else if source, isInput := formula.Detail.(ssa.Source); isInput && source.Quantity <= ssa.LocalSize {
		return expr.Value{}, false
	}
	value, known := s.cursor.spanOf(formula, [3]uint64{}, 0)
	return expr.Number(s.types.of(v.Type), nil, value.low), known
}

func (s fixedScope) Call(name string, arguments []expr.Value) (expr.Value, bool) {
	if !slices.Contains([]string{"get_global_size", "get_num_groups", "get_global_offset"}, name) {
		return expr.Value{}, false
	}
	return s.query(name, arguments, engine.WorkItem{})
}
