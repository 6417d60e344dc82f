package app

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"clscope/profiler/export"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/session"
)

// Export writes a session in another tool's format, and returns what the session has to tell.
func (a *App) Export(ctx context.Context, dir session.Dir, options export.Options) ([]session.Notice, error) {
	t, err := a.OpenSession(string(dir), trace.TotalsOnly)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	if imported := t.Manifest.Imported; imported != nil {
		from, _ := os.Stat(imported.Path)
		if to, err := os.Stat(options.Path); err == nil && os.SameFile(from, to) {
			return nil, fail(ExitOwnFailure, "Choose another name.", "%s is the file that is being exported.", options.Path)
		} else if imported.NoCalls && (options.Format.Name == "atp" || options.Format.Name == "csv-calls") {
			return nil, fail(ExitOwnFailure, "Choose another format.", "%s has no calls to write.", imported.Path)
		}
	}
	options.Registers = a.registers(ctx, t)
	if err := export.Write(ctx, t, options); errors.As(err, new(*fs.PathError)) || errors.As(err, new(*os.LinkError)) {
		return nil, cannotWrite(options.Path, err)
	} else if err != nil {
		return nil, explainVersion(err)
	}
	notices := summary.Notices(t)
	if !t.Complete {
		notices = append(notices, session.Notice{Cause: "The session is still being recorded, so the file has only what was there."})
	}
	return notices, nil
}
