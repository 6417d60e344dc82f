package symbols

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"clscope/internal/testbed"
)

func TestEachAddressGetsTheEntryThatTheWholeSectionGives(t *testing.T) {
	bare := filepath.Join(t.TempDir(), "bare")
	if err := testbed.Compile(bare, "testdata/debug/steps.c", "-Wl,--no-eh-frame-hdr"); err != nil {
		t.Fatal(err)
	}
	indexed := map[string]bool{bare: false}
	for _, library := range []string{"libc.so.6", "libstdc++.so.6"} {
		path, err := exec.Command("cc", "-print-file-name="+library).Output()
		if err != nil {
			t.Fatal(err)
		}
		indexed[strings.TrimSpace(string(path))] = true
	}
	for path, hasIndex := range indexed {
		m := Open(path, path)
		defer m.Close()
		all := parseFrames(sectionData(m.file, ".eh_frame"), m.file.Section(".eh_frame").Addr)
		for _, entry := range all {
			for _, address := range []uint64{entry.Begin() - 1, entry.Begin(), entry.End() - 1, entry.End()} {
				want, _ := all.FDEForPC(address)
				got, _ := m.exceptionFramesAt(address).FDEForPC(address)
				if (got == nil) != (want == nil) || got != nil && (got.Begin() != want.Begin() || !bytes.Equal(got.Instructions, want.Instructions) ||
					got.CIE.Augmentation != want.CIE.Augmentation || !bytes.Equal(got.CIE.InitialInstructions, want.CIE.InitialInstructions)) {
					t.Fatalf("%s at %#x: got %+v, want %+v", path, address, got, want)
				}
			}
		}
		if len(all) == 0 || (m.unwinder.exceptions == nil) != hasIndex {
			t.Errorf("%s has %d entries, of which %d were kept", path, len(all), len(m.unwinder.exceptions))
		}
	}
}
