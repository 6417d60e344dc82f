package app

import (
	"github.com/google/renameio/v2"

	"clscope/profiler/summary"
	"clscope/session"
)

// CrashReports are the reports of one session.
type CrashReports struct {
	Manifest session.Manifest
	Crashes  []session.Crash
}

// OpenCrashReports reads a session's crash reports, of which there is then at least one.
func OpenCrashReports(path string) (reports CrashReports, err error) {
	dir, err := sessionAt(path)
	if err != nil {
		return reports, err
	}
	if reports.Manifest, err = dir.ReadManifest(); err != nil {
		return reports, explainVersion(err)
	}
	if reports.Crashes, err = dir.Crashes(); err == nil && len(reports.Crashes) == 0 {
		err = fail(ExitOwnFailure, "`clscope report` says how its program ended.", "The session %s has no crash report.", dir)
	}
	return reports, err
}

// Text returns the reports as one text.
func (r CrashReports) Text() string { return summary.CrashText(r.Manifest, r.Crashes) }

// Export writes the text to a file that only its owner can read.
func (r CrashReports) Export(path string) error {
	if err := renameio.WriteFile(path, []byte(r.Text()), 0o600, renameio.WithStaticPermissions(0o600)); err != nil {
		return cannotWrite(path, err)
	}
	return nil
}
