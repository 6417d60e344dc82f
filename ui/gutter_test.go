package ui

import (
	"strings"
	"testing"
)

func TestTheExpressionUnderThePointerEndsAtItsName(t *testing.T) {
	const line = "\ttotal += 12 * p->rows[i + 1].cells + geometry::made;"
	for under, want := range map[string]string{
		"otal": "total", "+=": "", "12": "", "p->": "p", "ows": "p->rows", "i + 1": "i", "ells": "p->rows[i + 1].cells", "made": "geometry::made",
	} {
		if got := expressionAt(line, strings.Index(line, under)+3); got != want {
			t.Errorf("at %q: got %q, want %q", under, got, want)
		}
	}
}
