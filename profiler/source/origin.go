package source

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Text is one of the texts that a program is compiled from, under the compiler's name for it.
type Text struct{ Name, Content string }

// Mention is a line as a compiler names it, which is after any #line.
type Mention struct {
	Name string
	Line int
	// Function holds the line, and begins on FunctionLine. It may be empty.
	Function     string
	FunctionLine int
}

// Place is a line of a file.
type Place struct {
	Path string
	Line int
}

// Origins finds the user's files in the texts of a program, by their contents. A file counts where a text holds all
// of it, or else for each function that both have, as when the file is a script with a kernel in a string.
// One goroutine uses it at a time.
type Origins struct {
	texts []*text
	files []File
}

type text struct {
	Text
	// starts holds the offset of each line.
	starts    []int
	numbering []numbering
	whole     []piece
	// functions holds the pieces for a function, by its first line. headers are the lines on which one may begin.
	headers   []int
	functions map[int][]piece
}

// numbering names the lines from one of a text's own on.
type numbering struct {
	from, line int
	name       string
}

// piece is a stretch that a text and a file have in common.
type piece struct {
	path                       string
	offset, fileOffset, length int
	line, lastLine, fileLine   int
}

var lineDirective = regexp.MustCompile(`^[ \t]*#[ \t]*(?:line[ \t]+)?(\d+)(?:[ \t]+"(.*)")?`)

// NewOrigins knows no files yet.
func NewOrigins(texts []Text) *Origins {
	o := &Origins{}
	for _, given := range texts {
		t := &text{Text: Text{given.Name, Normalize(given.Content)}, numbering: []numbering{{1, 1, filepath.Clean(given.Name)}}, functions: map[int][]piece{}}
		offset := 0
		for line := range strings.Lines(t.Content) {
			t.starts, offset = append(t.starts, offset), offset+len(line)
			if !strings.Contains(line, "#") {
				continue
			} else if m := lineDirective.FindStringSubmatch(line); m != nil {
				n := numbering{from: len(t.starts) + 1, name: t.numbering[len(t.numbering)-1].name}
				if n.line, _ = strconv.Atoi(m[1]); m[2] != "" {
					n.name = filepath.Clean(m[2])
				}
				t.numbering = append(t.numbering, n)
			}
		}
		o.texts = append(o.texts, t)
	}
	return o
}

// Offer adds a file, unless its path is known. Of files with the same contents, the first is preferred.
func (o *Origins) Offer(file File) {
	trimmed := strings.TrimSpace(file.Text)
	if trimmed == "" || slices.ContainsFunc(o.files, func(f File) bool { return f.Path == file.Path }) {
		return
	}
	o.files = append(o.files, file)
	for _, t := range o.texts {
		clear(t.functions)
		for offset := 0; ; offset += len(trimmed) {
			found := strings.Index(t.Content[offset:], trimmed)
			if offset += found; found < 0 {
				break
			}
			t.whole = append(t.whole, t.piece(file, offset, strings.Index(file.Text, trimmed), len(trimmed)))
		}
		// One file may hold another.
		slices.SortStableFunc(t.whole, func(a, b piece) int { return b.length - a.length })
	}
}

func (t *text) lineAt(offset int) int {
	line, _ := slices.BinarySearch(t.starts, offset+1)
	return line
}

func (t *text) piece(file File, offset, fileOffset, length int) piece {
	return piece{file.Path, offset, fileOffset, length, t.lineAt(offset), t.lineAt(offset + length - 1), 1 + strings.Count(file.Text[:fileOffset], "\n")}
}

func (t *text) hasOnLine(line int, word string) bool {
	if line < 1 || line > len(t.starts) {
		return false
	}
	content, _, _ := strings.Cut(t.Content[t.starts[line-1]:], "\n")
	return strings.Contains(content, word)
}

// find undoes #line. Where several lines have one name, that in the right function is taken.
func (o *Origins) find(m Mention) (index, line int) {
	index = -1
	for i, t := range o.texts {
		for j, n := range t.numbering {
			own := n.from + m.Line - n.line
			if n.name != filepath.Clean(m.Name) || own < n.from || own > len(t.starts) || (j+1 < len(t.numbering) && own >= t.numbering[j+1].from) {
				continue
			} else if index, line = i, own; m.Function != "" && t.hasOnLine(own+m.FunctionLine-m.Line, m.Function) {
				return index, line
			}
		}
	}
	return index, line
}

// Locate returns the text and the line of it that are meant, or a text of -1, and the same line in the user's files.
func (o *Origins) Locate(m Mention) (index, line int, places []Place) {
	if index, line = o.find(m); index < 0 {
		return index, m.Line, nil
	}
	t := o.texts[index]
	placesIn := func(pieces []piece) (places []Place) {
		for _, p := range pieces {
			if line >= p.line && line <= p.lastLine {
				places = append(places, Place{p.path, p.fileLine + line - p.line})
			}
		}
		return places
	}
	places = placesIn(t.whole)
	first := line + m.FunctionLine - m.Line
	if m.Function == "" || !t.hasOnLine(first, m.Function) {
		first = t.functionAround(line)
	}
	if first > 0 {
		places = append(places, placesIn(o.copiesOfFunction(t, first))...)
	}
	return index, line, places
}

// functionAround returns the line on which the parameters of the function that holds a line begin, or 0.
func (t *text) functionAround(line int) int {
	if t.headers == nil {
		t.headers = []int{0}
		depth := 0
		for _, at := range bracketOrLiteral.FindAllStringIndex(t.Content, -1) {
			token := t.Content[at[0]:at[1]]
			if token == "(" && depth == 0 {
				t.headers = append(t.headers, t.lineAt(at[0]))
			}
			depth = max(0, depth+nesting[token])
		}
	}
	after, _ := slices.BinarySearch(t.headers, line+1)
	return t.headers[after-1]
}

var nesting = map[string]int{"{": 1, "}": -1, "(": 1, ")": -1}

var bracketOrLiteral = regexp.MustCompile(`[{}()]|'(?:\\.|[^'\\\n])'|` + commentOrString.String())

func (o *Origins) copiesOfFunction(t *text, first int) []piece {
	pieces, known := t.functions[first]
	if known {
		return pieces
	}
	rest := strings.TrimLeft(t.Content[t.starts[first-1]:], " \t")
	length := 0
	for depth, token := 0, ""; token != "}" || depth > 0; {
		at := bracketOrLiteral.FindStringIndex(rest[length:])
		if at == nil {
			length = len(strings.TrimSpace(rest))
			break
		}
		token = rest[length:][at[0]:at[1]]
		depth, length = depth+nesting[token], length+at[1]
	}
	// Kernel files often share a helper, and one that the program has whole is then the one that it was built from.
	hasFile := slices.ContainsFunc(t.whole, func(p piece) bool { return first >= p.line && first <= p.lastLine })
	for _, file := range o.files {
		if hasFile && IsKernelFile(file.Path) {
			continue
		} else if found := strings.Index(file.Text, rest[:length]); found >= 0 {
			pieces = append(pieces, t.piece(file, len(t.Content)-len(rest), found, length))
		}
	}
	t.functions[first] = pieces
	return pieces
}

// Uses reports whether some of the program has been found in a file.
func (o *Origins) Uses(path string) bool {
	return slices.ContainsFunc(o.texts, func(t *text) bool { return len(t.piecesOf(path)) > 0 })
}

func (t *text) piecesOf(path string) []piece {
	elsewhere := func(p piece) bool { return p.path != path }
	pieces := slices.DeleteFunc(slices.Clone(t.whole), elsewhere)
	if len(pieces) > 0 {
		return pieces
	}
	for _, more := range t.functions {
		pieces = append(pieces, more...)
	}
	return slices.DeleteFunc(pieces, elsewhere)
}

// Files returns those of the offered files that the program uses.
func (o *Origins) Files() []File {
	return slices.DeleteFunc(slices.Clone(o.files), func(f File) bool { return !o.Uses(f.Path) })
}

// Texts returns the texts.
func (o *Origins) Texts() (texts []Text) {
	for _, t := range o.texts {
		texts = append(texts, t.Text)
	}
	return texts
}

// Edited returns the texts as they would be if some of its Files had other contents.
func (o *Origins) Edited(edits []File) ([]Text, error) {
	type change struct {
		start, end int
		with       string
	}
	changes := make([][]change, len(o.texts))
	for _, edit := range edits {
		known := slices.IndexFunc(o.files, func(f File) bool { return f.Path == edit.Path })
		if known < 0 || !o.Uses(edit.Path) {
			return nil, fmt.Errorf("%s is no part of the kernel's source", edit.Path)
		}
		old := o.files[known].Text
		start, end := differingStretch(old, edit.Text)
		applied := old == edit.Text
		for i, t := range o.texts {
			for _, p := range t.piecesOf(edit.Path) {
				if slices.Contains(t.whole, p) {
					changes[i], applied = append(changes[i], change{p.offset, p.offset + p.length, strings.TrimSpace(edit.Text)}), true
				} else if shift := p.offset - p.fileOffset; start >= p.fileOffset && end <= p.fileOffset+p.length {
					changes[i], applied = append(changes[i], change{start + shift, end + shift, edit.Text[start : end+len(edit.Text)-len(old)]}), true
				}
			}
		}
		if !applied {
			return nil, fmt.Errorf("the program holds only parts of %s, so one function of it can be changed at a time", edit.Path)
		}
	}
	texts := o.Texts()
	for i := range texts {
		slices.SortFunc(changes[i], func(a, b change) int { return b.start - a.start })
		for j, c := range changes[i] {
			// Copies of one file overlap.
			if j == 0 || c.end <= changes[i][j-1].start {
				texts[i].Content = texts[i].Content[:c.start] + c.with + texts[i].Content[c.end:]
			}
		}
	}
	return texts, nil
}

// differingStretch returns the part of a that must be replaced to give b.
func differingStretch(a, b string) (start, end int) {
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for end = len(a); end > start && end+len(b)-len(a) > start && a[end-1] == b[end-1+len(b)-len(a)]; {
		end--
	}
	return start, end
}
