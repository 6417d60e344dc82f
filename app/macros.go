package app

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"clscope/profiler/source"
)

var macroDefinition = regexp.MustCompile(`^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(.*?)[ \t]*(?:/[/*].*)?$`)

// macrosOf returns what the macros without parameters stand for. It leaves out one that the texts define in several ways.
func macrosOf(options string, texts []source.Text) map[string]string {
	definitions := map[string][]string{}
	for _, text := range texts {
		for line := range strings.SplitSeq(text.Content, "\n") {
			if !strings.Contains(line, "define") {
				continue
			} else if m := macroDefinition.FindStringSubmatch(line); m != nil {
				definitions[m[1]] = append(definitions[m[1]], m[2])
			}
		}
	}
	macros := map[string]string{}
	for name, all := range definitions {
		if len(slices.Compact(all)) == 1 {
			macros[name] = all[0]
		}
	}
	words, _ := shellquote.Split(options) // options that cannot be split define nothing here
	for i, word := range words {
		if definition, joined := strings.CutPrefix(word, "-D"); joined || (i > 0 && words[i-1] == "-D") {
			name, text, hasText := strings.Cut(definition, "=")
			if macros[name] = text; !hasText {
				macros[name] = "1"
			}
		}
	}
	delete(macros, "")
	return macros
}
