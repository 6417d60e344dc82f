package trace

import (
	"clscope/opencl/stream"
	"clscope/session"
)

// applyFact takes a record that is not the entry or the return of a call.
func (t *Trace) applyFact(th *Thread, fields *stream.Fields) {
	p, r := th.Process, &th.reader
	switch r.cursor.Kind {
	case stream.Polls:
		t.addPolls(th, PollRun{int64(fields.Number()), int64(fields.Number())}, r.now)
	case stream.Times:
		t.addTimes(p, fields, r.now, t.place(r))
	case stream.Queue:
		t.describeQueue(p, fields, r.now)
	case stream.Kernel:
		t.addKernel(p, fields, r.now)
	case stream.Image:
		t.describeImage(p, fields.Number(), fields.Number(), r.now)
	case stream.Source:
		if program := t.programAt(p, fields.Number()); program != nil {
			if program.Source = session.TextID(fields.Number()); fields.More() {
				program.SourceOptions = session.TextID(fields.Number())
			}
		}
	case stream.Options:
		t.beginBuild(th, session.TextID(fields.Number()))
	case stream.BuildLog:
		if program := t.programAt(p, fields.Number()); program != nil && len(program.Builds) > 0 {
			build := program.Builds[len(program.Builds)-1]
			build.addLog(BuildLog{fields.Status(), session.TextID(fields.Number()), string(fields.Bytes())})
		}
	case stream.RangeBegin:
		t.beginRange(th, fields.Bytes())
	case stream.RangeEnd:
		t.endRange(th)
	case stream.Figures:
		t.addFigures(th, fields)
	case stream.Site:
		t.addSite(th)
	case stream.Module:
		p.addModule(fields)
	default:
	}
}
