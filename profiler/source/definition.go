// Package source finds kernels in OpenCL C text and in the user's files. It reads text, not macros:
// what it cannot find is shown without names and types, never guessed.
package source

import (
	"regexp"
	"slices"
	"strings"
)

// Definition is where a kernel is defined, and what it takes.
type Definition struct {
	Line       int // from 1
	Parameters []Parameter
}

// Parameter is one parameter of a kernel.
type Parameter struct {
	Name    string
	Type    string // without qualifiers; empty where it is uncertain
	Pointer bool
}

var (
	commentOrString = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"`)
	attribute       = regexp.MustCompile(`__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)`)
	word            = regexp.MustCompile(`\w+`)
	qualifier       = regexp.MustCompile(`^_*(const|volatile|restrict|global|local|constant|private|read_only|write_only|read_write)_*$`)
)

// blank keeps only the line breaks, so that lines keep their numbers.
func blank(text string) string { return " " + strings.Repeat("\n", strings.Count(text, "\n")) }

// FindKernel finds the definition of a kernel that has the given number of parameters, or any number if that
// is negative. Where conditional compilation offers several, the first is taken, less what they disagree on.
func FindKernel(text, name string, parameters int) (Definition, bool) {
	if name == "" || !strings.Contains(text, name) {
		return Definition{}, false
	}
	text = attribute.ReplaceAllStringFunc(commentOrString.ReplaceAllStringFunc(text, blank), blank)
	var found []Definition
	for offset := 0; ; {
		at := strings.Index(text[offset:], name)
		if at < 0 {
			break
		}
		at += offset
		offset = at + len(name)
		if list, ok := parameterList(text[offset:]); ok && (at == 0 || !word.MatchString(text[at-1:at])) {
			found = append(found, Definition{1 + strings.Count(text[:at], "\n"), parseParameters(list)})
		}
	}
	if len(found) == 0 {
		return Definition{}, false
	}
	fitting := slices.DeleteFunc(slices.Clone(found), func(d Definition) bool { return parameters >= 0 && len(d.Parameters) != parameters })
	if len(fitting) == 0 {
		return Definition{Line: found[0].Line}, true
	}
	for _, other := range fitting[1:] {
		for i, p := range fitting[0].Parameters {
			if i >= len(other.Parameters) || p != other.Parameters[i] {
				fitting[0].Parameters[i] = Parameter{}
			}
		}
	}
	return fitting[0], true
}

// maxParameterText bounds the search for a closing bracket.
const maxParameterText = 1 << 14

// parameterList returns what stands between the brackets that open the text, if a body follows them.
func parameterList(text string) (string, bool) {
	text = strings.TrimLeft(text, " \t\r\n")
	depth := 0
	for i, c := range text[:min(len(text), maxParameterText)] {
		switch {
		case c == '(':
			depth++
		case depth == 0 || c == ';' || c == '{':
			return "", false
		case c == ')':
			if depth--; depth == 0 {
				return text[1:i], strings.HasPrefix(strings.TrimLeft(text[i+1:], " \t\r\n\\"), "{")
			}
		}
	}
	return "", false
}

func parseParameters(list string) (parameters []Parameter) {
	if strings.ContainsAny(list, "#(") {
		return nil // macros decide what the list holds
	}
	for text := range strings.SplitSeq(list, ",") {
		words := slices.DeleteFunc(word.FindAllString(text, -1), qualifier.MatchString)
		if len(words) < 2 {
			return nil
		}
		ctype := strings.Join(words[:len(words)-1], " ")
		if rest, unsigned := strings.CutPrefix(ctype, "unsigned"); unsigned {
			ctype = "u" + strings.TrimSpace(rest)
			if rest == "" {
				ctype = "uint"
			}
		}
		parameters = append(parameters, Parameter{words[len(words)-1], ctype, strings.Contains(text, "*")})
	}
	return parameters
}
