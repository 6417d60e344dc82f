package lines

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"clscope/ui/look"
)

// Field is a named value, or with no name and Heading set, the title of those that follow.
type Field struct {
	Name, Value string
	Heading     bool
	Colour      fyne.ThemeColorName
	// Follow, if set, makes the value a link.
	Follow func()
}

// Fields shows names with their values, wrapped to its width.
type Fields struct {
	*View
	fields []Field
	rows   []Row
	links  []func() // by row
}

// NewFields returns an empty list.
func NewFields() *Fields {
	f := &Fields{View: NewView()}
	f.Load = func(first, count int) []Row { return f.rows[first : first+count] }
	f.OnColumns = func(int) { f.layOut() }
	f.OnClicked = func(row int) {
		if f.links[row] != nil {
			f.links[row]()
		}
	}
	f.OnActivated = f.OnClicked
	return f
}

// Set changes the fields.
func (f *Fields) Set(fields []Field) {
	f.fields = fields
	f.layOut()
}

func (f *Fields) layOut() {
	const minColumns = 24
	columns := max(f.columns, minColumns)
	f.rows, f.links = nil, nil
	for rest := f.fields; len(rest) > 0; {
		section := rest
		if next := slices.IndexFunc(rest[1:], func(field Field) bool { return field.Heading }); next >= 0 {
			section = rest[:next+1]
		}
		// Names too long for half the width get a line of their own.
		indent := 0
		for _, field := range section {
			if room := width(field.Name) + columnGap; field.Name != "" && room <= columns/2 {
				indent = max(indent, room)
			}
		}
		for _, field := range section {
			f.add(field, indent, columns)
		}
		rest = rest[len(section):]
	}
	f.SetLen(len(f.rows))
}

func (f *Fields) add(field Field, indent, columns int) {
	push := func(text string, spans ...Span) {
		f.rows, f.links = append(f.rows, Row{Spans: spans, Copy: text}), append(f.links, field.Follow)
	}
	if field.Heading {
		if len(f.rows) > 0 {
			push("\n")
		}
		push(field.Value+"\n", Span{Text: printable(field.Value), Heading: true})
		return
	}
	colour, text := field.Colour, field.Name+": "+field.Value+"\n"
	if field.Follow != nil {
		colour = cmp.Or(colour, theme.ColorNameHyperlink)
	}
	name := []Span{{Text: printable(field.Name), Colour: look.Muted}}
	switch own := width(field.Name) + columnGap; {
	case field.Name == "":
		indent, text = 0, field.Value+"\n"
	case own > indent && own+width(field.Value) <= columns:
		indent = own
	case own > indent:
		push(text, name...)
		indent, name, text = max(indent, columnGap), nil, ""
	}
	for _, line := range wrap(printable(field.Value), columns-indent) {
		push(text, append(name, Span{Text: line, Column: indent, Colour: colour})...)
		name, text = nil, ""
	}
}

// wrap breaks a text after spaces where it can.
func wrap(text string, columns int) (lines []string) {
	rest := []rune(text)
	for len(rest) > columns {
		end := columns
		for end > 0 && rest[end] != ' ' && rest[end-1] != ';' && rest[end-1] != '/' {
			end--
		}
		end = cmp.Or(end, columns)
		lines, rest = append(lines, string(rest[:end])), rest[end:]
		if rest[0] == ' ' {
			rest = rest[1:]
		}
	}
	return append(lines, string(rest))
}
