package ui

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/go-gl/glfw/v3.3/glfw"
)

// catchFunctionKeys makes the menu's function keys work whatever has the focus. Fyne gives a key without Ctrl or Alt
// to the focused widget alone, so they are taken from GLFW before Fyne sees them.
func (w *Window) catchFunctionKeys() {
	native, ok := w.main.(interface{ RunWithContext(func()) })
	if !ok {
		return
	}
	native.RunWithContext(func() {
		var toFyne glfw.KeyCallback
		toFyne = glfw.GetCurrentContext().SetKeyCallback(func(window *glfw.Window, key glfw.Key, code int, action glfw.Action, held glfw.ModifierKey) {
			if item := w.itemForKey(key, held); item == nil {
				toFyne(window, key, code, action, held)
			} else if action != glfw.Release {
				item.Action()
			}
		})
	})
}

func (w *Window) itemForKey(key glfw.Key, held glfw.ModifierKey) *fyne.MenuItem {
	modifiers := map[glfw.ModifierKey]fyne.KeyModifier{0: 0, glfw.ModShift: fyne.KeyModifierShift, glfw.ModControl: fyne.KeyModifierControl, glfw.ModControl | glfw.ModShift: controlShift}
	modifier, known := modifiers[held]
	if key < glfw.KeyF1 || key > glfw.KeyF12 || !known {
		return nil
	}
	pressed := desktop.CustomShortcut{KeyName: fyne.KeyName(fmt.Sprint("F", int(key-glfw.KeyF1)+1)), Modifier: modifier}
	for _, menu := range w.main.MainMenu().Items {
		for _, item := range menu.Items {
			if shortcut, ok := item.Shortcut.(*desktop.CustomShortcut); ok && *shortcut == pressed {
				return item
			}
		}
	}
	return nil
}
