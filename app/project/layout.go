package project

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// entry is a key or a table heading in a file, with the comments that belong to it.
type entry struct {
	key      string // with its table, as in "recording.delay"; empty for comments at the end
	line     int
	above    []string
	trailing string
}

// nth tells the tables of an array apart in a key.
func nth(table string, i int) string { return fmt.Sprintf("%s[%d]", table, i) }

var tableNumber = regexp.MustCompile(`\[\d+\]`)

// entries lists what can be read of a file.
func entries(text []byte) (found []entry) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(text)
	var table, comments []string
	repeats := map[string]int{}
	for line, counted := 1, uint32(0); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.Comment {
			comments = append(comments, string(node.Data))
			continue
		}
		var key []string
		for parts := node.Key(); parts.Next(); {
			offset := parts.Node().Raw.Offset
			line, counted = line+bytes.Count(text[counted:offset], []byte("\n")), offset
			key = append(key, string(parts.Node().Data))
		}
		if node.Kind == unstable.KeyValue {
			key, comments = slices.Concat(table, key), append(comments, commentsWithin(node.Value())...)
		} else if table = key; node.Kind == unstable.ArrayTable {
			name := strings.Join(key, ".")
			key[len(key)-1] = nth(key[len(key)-1], repeats[name])
			repeats[name]++
		}
		e := entry{key: strings.Join(key, "."), line: line, above: comments}
		if next := node.Next(); next != nil && next.Kind == unstable.Comment {
			e.trailing = string(next.Data)
		}
		found, comments = append(found, e), nil
	}
	return append(found, entry{above: comments})
}

func commentsWithin(node *unstable.Node) (comments []string) {
	if node.Kind == unstable.Comment {
		comments = append(comments, string(node.Data))
	}
	for children := node.Children(); children.Next(); {
		comments = append(comments, commentsWithin(children.Node())...)
	}
	return comments
}

// lineOf returns the line of a key, or of the inline table that holds it, or else 1.
func lineOf(text []byte, key string) int {
	line := 1
	for _, e := range entries(text) {
		if e.key == key || (e.key != "" && strings.HasPrefix(key, e.key+".")) {
			line = e.line
		}
	}
	return line
}

// keyAt returns the key whose value covers a line.
func keyAt(text []byte, line int) (key string) {
	for _, e := range entries(text) {
		if e.key != "" && e.line <= line {
			key = e.key
		}
	}
	return key
}

// withComments gives a newly written file the comments of the old one. Those of a key that is gone go last.
func withComments(fresh, old []byte) []byte {
	lineOfKey := map[string]int{}
	for _, e := range entries(fresh) {
		lineOfKey[e.key] = e.line
	}
	lines := strings.Split(strings.TrimRight(string(fresh), "\n"), "\n")
	for _, e := range entries(decodeText(old)) {
		if line := lineOfKey[e.key]; line > 0 {
			lines[line-1] = strings.Join(append(e.above, strings.TrimSpace(lines[line-1]+" "+e.trailing)), "\n")
		} else if lines = append(lines, e.above...); e.trailing != "" {
			lines = append(lines, e.trailing)
		}
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}
