package check

import (
	"strings"
	"testing"

	"clscope/session"
)

func TestSuppressions(t *testing.T) {
	at := func(line int) session.Moment {
		return session.Moment{Place: session.Place{Position: session.Position{File: "kernels/blur[2].cl", Line: line}, Path: "/src/kernels/blur[2].cl"}}
	}
	f := session.Finding{Kind: "race", Kernel: "blur_x", Name: "tile", Moment: at(12), Other: new(at(7))}
	for s, want := range map[Suppression]bool{
		SuppressionOf(f): true, {Kind: "race"}: true, {Kernel: "blur_*", Line: 7}: true, {File: "src/kernels/*.cl"}: true, {File: "./kernels/*"}: true,
		{Kind: "uninitialized"}: false, {Kernel: "blur"}: false, {File: "*.cl", Line: 13}: false, {File: "nels/*"}: false, {Kind: "race", Name: "out"}: false,
	} {
		if err := s.Validate(); err != nil || s.covers(f) != want {
			t.Errorf("%+v: got %v and %v", s, s.covers(f), err)
		}
	}
	for s, cause := range map[Suppression]string{
		{Reason: "all is well"}: "needs a kind", {Kind: "races"}: "the kinds are", {Kernel: "a["}: "malformed", {Line: 3}: "needs a file",
	} {
		if err := s.Validate(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v", s, err)
		}
	}
}
