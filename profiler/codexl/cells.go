package codexl

import (
	"regexp"
	"strings"
)

// Cell makes a user's text safe as a cell: it stays one cell, and a spreadsheet takes it for no formula.
func Cell(text string, separator rune) string {
	if trimmed := strings.TrimLeft(text, " \t\r\n"); trimmed != "" && strings.ContainsRune(formulaStarts+"'", rune(trimmed[0])) {
		text = "'" + text
	}
	if text = guardInnerCells(oneLine.Replace(text)); strings.Contains(text, `"`) || strings.ContainsRune(text, separator) {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// guardInnerCells is for a spreadsheet that splits a text at another separator than the file's.
func guardInnerCells(text string) string {
	if !strings.ContainsAny(text, formulaStarts) {
		return text
	}
	return formulaAfterSeparator.ReplaceAllString(text, "$1'$2")
}

const formulaStarts = "=+@-"

var formulaAfterSeparator = regexp.MustCompile(`([,;\t][ "]*)([` + formulaStarts + `])`)
