package ui

import (
	"context"
	"regexp"
	"strings"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"clscope/ui/lines"
	"clscope/ui/look"
)

// Chroma knows C; these are what OpenCL C adds to it.
var (
	openCLKeyword = regexp.MustCompile(`^(__)?(kernel|global|local|constant|private|generic|read_only|write_only|read_write)$`)
	openCLType    = regexp.MustCompile(`^((u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|image\w+_t|sampler_t|event_t|cl_\w+)$`)
	openCLBuiltin = regexp.MustCompile(`^((get|convert|as|atomic|atom|native|work_group|sub_group|async_work_group|CLK?)_\w+|(read|write)_image\w*|v(load|store)\w*|barrier|mem_fence|cl[A-Z]\w+)$`)
)

func tokenColour(token chroma.Token) fyne.ThemeColorName {
	name := token.Type.InCategory(chroma.Name)
	switch {
	case token.Type == chroma.KeywordType, name && openCLType.MatchString(token.Value):
		return look.Type
	case token.Type.InCategory(chroma.Keyword), token.Type.InSubCategory(chroma.CommentPreproc), name && openCLKeyword.MatchString(token.Value):
		return look.Keyword
	case token.Type.InCategory(chroma.Comment):
		return look.Muted
	case token.Type.InCategory(chroma.Literal):
		return look.Literal
	case name && openCLBuiltin.MatchString(token.Value):
		return look.Builtin
	}
	return ""
}

// highlight returns the coloured spans of each line, or nil if it is cancelled.
func highlight(ctx context.Context, text string) [][]lines.Span {
	tokens, err := lexers.Get("c").Tokenise(&chroma.TokeniseOptions{State: "root"}, text)
	if err != nil {
		return nil
	}
	all, column := [][]lines.Span{nil}, 0
	for token := tokens(); token != chroma.EOF; token = tokens() {
		if ctx.Err() != nil {
			return nil
		}
		colour := tokenColour(token)
		for i, piece := range strings.Split(token.Value, "\n") {
			if i > 0 {
				all, column = append(all, nil), 0
			}
			line := &all[len(all)-1]
			piece = lines.ExpandTabs(piece, column)
			if n := len(*line); n > 0 && ((*line)[n-1].Colour == colour || strings.TrimSpace(piece) == "") {
				(*line)[n-1].Text += piece
			} else {
				*line = append(*line, lines.Span{Text: piece, Column: column, Colour: colour})
			}
			column += utf8.RuneCountInString(piece)
		}
	}
	return all
}
