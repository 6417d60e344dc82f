package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// MaxLength is the length of the longest expression.
const MaxLength = 4096

// Scope gives names their meaning.
type Scope interface {
	Memory
	// Lookup finds a variable, a constant or a function.
	Lookup(name string) (Value, bool)
	// Type finds a type by a name such as "size_t" or "struct node", or returns nil.
	Type(name string) *Type
	// Call runs one of the scope's built-in functions.
	Call(name string, arguments []Value) (Value, bool)
}

// Expression is a parsed expression, which any scope can evaluate. A failure is in the value's Err.
type Expression func(Scope) Value

// Evaluate parses an expression and evaluates it.
func Evaluate(text string, scope Scope) Value {
	e, err := Parse(text, scope)
	if err != nil {
		return Failed(VoidType, err)
	}
	return e(scope)
}

var (
	tokenPattern = regexp.MustCompile(`^(?:0[xX][\da-fA-F.]+(?:[pP][-+]?\d+)?\w*|\.?\d(?:[eE][-+]|[\w.])*|` +
		`(?:::)?[\pL_$][\pL\w$]*(?:::[\pL_~][\pL\w]*)*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'|->|<<|>>|<=|>=|==|!=|&&|\|\||\+\+|--|[-+*/%&|^~!<>?:.,()\[\]@=])`)
	namePattern = regexp.MustCompile(`^(?:::)?[\pL_$]`)

	precedence = map[string]int{
		"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, "<=": 7, ">": 7, ">=": 7,
		"<<": 8, ">>": 8, "@": 9, "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
	}
	qualifiers = []string{"const", "volatile", "restrict", "__global", "__local", "__constant", "__private"}
	tagWords   = []string{"struct", "union", "enum", "class"}
)

// parser keeps its first error, after which it has no tokens left.
type parser struct {
	tokens []string
	scope  Scope
	depth  int
	err    error
}

// Parse parses an expression. The scope, which may be nil, only tells a cast such as (size_t)&x from arithmetic.
func Parse(text string, scope Scope) (Expression, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the expression is longer than the limit of %d characters", MaxLength)
	}
	p := &parser{scope: scope}
	for rest := strings.TrimSpace(text); rest != ""; {
		token := tokenPattern.FindString(rest)
		switch token {
		case "":
			return nil, fmt.Errorf("cannot read the expression from %q on", rest)
		case "=", "++", "--":
			return nil, errors.New("an expression cannot change the program's variables; to compare, write ==")
		}
		p.tokens, rest = append(p.tokens, token), strings.TrimSpace(rest[len(token):])
	}
	e := p.conditional()
	if len(p.tokens) > 0 {
		p.expected("an operator")
	}
	return e, p.err
}

func (p *parser) fail(err error) {
	if p.tokens = nil; p.err == nil {
		p.err = err
	}
}

func (p *parser) expected(what string) {
	if len(p.tokens) == 0 {
		p.fail(fmt.Errorf("the expression ends where %s should follow", what))
	} else {
		p.fail(fmt.Errorf("the expression has %q where %s should be", p.tokens[0], what))
	}
}

func (p *parser) at(i int) string {
	if i < len(p.tokens) {
		return p.tokens[i]
	}
	return ""
}

func (p *parser) next() string {
	token := p.at(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *parser) take(token string) bool { return p.at(0) == token && p.next() != "" }

func (p *parser) need(token string) {
	if !p.take(token) {
		p.expected(token)
	}
}

func (p *parser) conditional() Expression {
	condition := p.binary(1)
	if !p.take("?") {
		return condition
	}
	then := p.conditional()
	p.need(":")
	return choose(condition, then, p.conditional())
}

func (p *parser) binary(lowest int) Expression {
	left := p.unary()
	for precedence[p.at(0)] >= lowest {
		operator := p.next()
		left = combine(operator, left, p.binary(precedence[operator]+1))
	}
	return left
}

func (p *parser) unary() Expression {
	if p.depth++; p.depth > maxNesting {
		p.fail(fmt.Errorf("the expression is nested deeper than the limit of %d", maxNesting))
	}
	defer func() { p.depth-- }()
	if slices.Contains([]string{"-", "+", "!", "~", "*", "&"}, p.at(0)) {
		operator, inner := p.next(), p.unary()
		return func(s Scope) Value { return unary(operator, inner(s)) }
	} else if p.take("sizeof") {
		if t := p.typeInParentheses(); t != nil {
			return sizeOf(t)
		}
		return sizeOf(p.unary())
	} else if t := p.typeInParentheses(); t != nil {
		return cast(t, p.unary())
	}
	return p.postfix(p.primary())
}

// typeInParentheses takes a type, if one comes next, as an expression whose value has only that type.
func (p *parser) typeInParentheses() Expression {
	if p.at(0) != "(" {
		return nil
	}
	var words []string
	end, stars := 1, 0
	for ; namePattern.MatchString(p.at(end)) || (p.at(end) == "*" && len(words) > 0); end++ {
		switch token := p.at(end); {
		case token == "*":
			stars++
		case slices.Contains(qualifiers, token):
		case stars > 0 || token == "sizeof":
			return nil
		default:
			words = append(words, token)
		}
	}
	name, after := strings.Join(words, " "), p.at(end+1)
	operandFollows := after != "" && precedence[after] == 0 && !slices.Contains([]string{")", ".", ",", "[", "]", "?", ":", "->"}, after)
	if p.at(end) != ")" || name == "" || (len(words) == 1 && stars == 0 && !operandFollows && !p.isType(name)) {
		return nil
	}
	p.tokens = p.tokens[end+1:]
	return typeNamed(name, stars)
}

func (p *parser) isType(name string) bool {
	if p.scope == nil || BasicType(name) != nil {
		return BasicType(name) != nil || standardType(name) != nil
	}
	_, isValue := p.scope.Lookup(name)
	return !isValue && findType(name, p.scope) != nil
}

func (p *parser) postfix(e Expression) Expression {
	for {
		switch inner := e; {
		case p.take("["):
			position := p.conditional()
			p.need("]")
			e = func(s Scope) Value { return index(inner(s), position(s)) }
		case p.take("."), p.take("->"):
			if !namePattern.MatchString(p.at(0)) {
				p.expected("a member's name")
			}
			if name := p.next(); p.take("(") {
				p.need(")")
				e = func(s Scope) Value { return method(inner(s), name) }
			} else {
				e = func(s Scope) Value { return selectMember(inner(s), name) }
			}
		default:
			return e
		}
	}
}

func (p *parser) primary() Expression {
	switch token := p.at(0); {
	case p.take("("):
		e := p.conditional()
		p.need(")")
		return e
	case namePattern.MatchString(token) && !slices.Contains(tagWords, token):
		if p.next(); p.take("(") {
			return call(token, p.arguments())
		}
		return variable(token)
	case token == "" || token == "." || !strings.ContainsAny(token[:1], `0123456789."'`):
		p.expected("a value")
		return nil
	}
	v, err := literal(p.next())
	if err != nil {
		p.fail(err)
	}
	return func(Scope) Value { return v }
}

func (p *parser) arguments() (arguments []Expression) {
	for p.err == nil && !p.take(")") {
		if len(arguments) > 0 {
			p.need(",")
		}
		arguments = append(arguments, p.conditional())
	}
	return arguments
}
