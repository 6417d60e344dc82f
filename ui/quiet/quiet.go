// Package quiet silences the standard logger until the window takes it over. While it initialises, Fyne prints
// an error for the plain C locale, which is none. Go initialises this package first, as its path sorts first.
package quiet

import (
	"io"
	"log"
)

func init() { log.SetOutput(io.Discard) }
