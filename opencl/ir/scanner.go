package ir

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// scanner reads the tokens of one statement. It reports errors by panicking with a *SyntaxError.
type scanner struct {
	module *Module
	// function numbers the local names. It is nil outside functions.
	function *functionReader
	text     string
	// token is the next one, text[start:end], and is empty at the end.
	token      string
	start, end int
}

func (m *Module) scan(text string) *scanner {
	s := &scanner{module: m, text: text}
	s.advance()
	return s
}

func (s *scanner) fail(format string, arguments ...any) {
	const shown = 160
	panic(&SyntaxError{Problem: fmt.Sprintf(format, arguments...), Text: strings.TrimSpace(s.text[:min(len(s.text), shown)])})
}

// nest guards a recursive rule. The caller defers the result.
func (s *scanner) nest() func() {
	if s.module.depth == MaxNesting {
		s.fail("nesting deeper than %d", MaxNesting)
	}
	s.module.depth++
	return func() { s.module.depth-- }
}

func isWordByte(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c >= 'A' && c <= 'Z' || c == '.' || c == '_' || c == '-' || c == '+' || c == '$'
}

func (s *scanner) advance() {
	text, i := s.text, s.end
	for i < len(text) && text[i] <= ' ' {
		i++
	}
	s.start = i
	if i == len(text) || text[i] == ';' {
		s.token, s.end = "", i
		return
	}
	switch text[i] {
	case '%', '@', '!', '#':
		i++
	}
	if i < len(text) && text[i] == '"' {
		length := strings.IndexByte(text[i+1:], '"')
		if length < 0 {
			s.fail("a string with no end")
		}
		i += length + 2
	} else {
		for i < len(text) && isWordByte(text[i]) {
			i++
		}
	}
	s.end = max(i, s.start+1)
	s.token = text[s.start:s.end]
}

func (s *scanner) rest() string { return s.text[s.start:] }

func (s *scanner) take() string {
	token := s.token
	if token == "" {
		s.fail("an early end")
	}
	s.advance()
	return token
}

func (s *scanner) accept(token string) bool {
	if s.token != token {
		return false
	}
	s.advance()
	return true
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.fail("%q where %q belongs", s.token, token)
	}
}

// list reads items with commas between them, and the closing token.
func (s *scanner) list(closing string, item func()) {
	for first := true; !s.accept(closing); first = false {
		if !first {
			s.expect(",")
		}
		item()
	}
}

// skip passes one token, or a whole group if it opens one.
func (s *scanner) skip() {
	for depth := 0; ; {
		switch s.take() {
		case "(", "{", "[":
			depth++
		case ")", "}", "]":
			depth--
		}
		if depth <= 0 {
			return
		}
	}
}

func (s *scanner) name(sigil byte) string {
	token := s.take()
	if token[0] != sigil {
		s.fail("%q where a name with %c belongs", token, sigil)
	}
	return unquote(token[1:])
}

func (s *scanner) count() int64 {
	token := s.take()
	n, err := strconv.ParseInt(token, 10, 64)
	if err != nil || n < 0 {
		s.fail("%q where a count belongs", token)
	}
	return n
}

// space reads what follows "addrspace".
func (s *scanner) space() Space {
	s.expect("(")
	space := s.count()
	if space > int64(Generic) {
		s.fail("address space %d", space)
	}
	s.expect(")")
	return Space(space)
}

// trailer is what ends an instruction or a definition.
type trailer struct {
	align int64
	debug string
}

func (s *scanner) trailer() (t trailer) {
	for s.token != "" {
		switch s.take() {
		case "align":
			t.align = s.count()
		case "!dbg":
			t.debug = s.take()
		}
	}
	return t
}

// unquote decodes a string, and leaves other tokens as they are.
func unquote(token string) string {
	if len(token) < 2 || token[0] != '"' {
		return token
	}
	var decoded []byte
	for rest := token[1 : len(token)-1]; ; {
		plain, escaped, found := strings.Cut(rest, `\`)
		decoded = append(decoded, plain...)
		if !found {
			return string(decoded)
		}
		if code, err := hex.DecodeString(escaped[:min(2, len(escaped))]); err == nil && len(code) == 1 {
			decoded, rest = append(decoded, code[0]), escaped[2:]
		} else {
			decoded, rest = append(decoded, '\\'), strings.TrimPrefix(escaped, `\`)
		}
	}
}
