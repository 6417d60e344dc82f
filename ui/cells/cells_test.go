package cells

import (
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
)

func TestAViewWithoutDataTakesKeysAndChoosesNothing(t *testing.T) {
	test.NewTempApp(t)
	v := New()
	v.OnChosen = func(cell int) { t.Errorf("chose %d", cell) }
	v.OnActivated = v.OnChosen
	for _, key := range []fyne.KeyName{fyne.KeyEnd, fyne.KeyDown, fyne.KeyRight, fyne.KeyReturn} {
		v.grid.TypedKey(&fyne.KeyEvent{Name: key})
	}
	if v.grid.Len() != 0 {
		t.Errorf("it has %d rows", v.grid.Len())
	}
}
