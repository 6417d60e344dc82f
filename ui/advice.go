package ui

import (
	"context"
	"fmt"

	"fyne.io/fyne/v2/container"
	"go.uber.org/zap"

	"clscope/profiler/advice"
	"clscope/profiler/query"
	"clscope/profiler/summary"
	"clscope/profiler/units"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// adviceList shows the advice, with a way to the calls of each item.
type adviceList struct {
	session *sessionView
	tab     *container.TabItem
	fields  *lines.Fields
	time    *advice.Time
	making  latest
}

// maxAdvice keeps a program with thousands of kernels from making a list without end.
const maxAdvice = 200

func newAdviceList(s *sessionView) *adviceList {
	l := &adviceList{session: s, fields: lines.NewFields()}
	l.tab = container.NewTabItem("Advice", container.NewPadded(l.fields.View))
	l.fields.Set([]lines.Field{{Value: "Advice comes when the run has ended and been read.", Colour: look.Muted}})
	return l
}

// update follows the end of the trace. Sorting the calls of the items can take a moment.
func (l *adviceList) update() {
	s := l.session
	l.making.start(func(context.Context) func() {
		s.trace.RLock()
		items, time := s.adviser.Items(), s.adviser.Time()
		s.trace.RUnlock()
		return func() {
			l.time = time
			l.show(items)
			s.summaries.update()
			s.window.app.Log.Info("showed the advice", zap.Int("items", len(items)))
		}
	})
}

func (l *adviceList) show(items []advice.Item) {
	var fields []lines.Field
	if t := l.time; t != nil {
		share := func(time int64) float64 { return 100 * float64(time) / float64(max(t.Wall, 1)) }
		fields = append(fields, lines.Field{
			Value:  fmt.Sprintf("Of %s: kernels %.0f%%, transfers %.0f%%, builds %.0f%%, device idle %.0f%%", units.Duration(t.Wall), share(t.Kernel), share(t.Transfer), share(t.Build), share(t.Idle)),
			Follow: l.session.summaries.showTime,
		})
	}
	for i, item := range items[:min(len(items), maxAdvice)] {
		title := fmt.Sprintf("%d. %s", i+1, item.Rule)
		if item.Stake() != "" {
			title += ", " + item.Stake() + " at stake"
		}
		fields = append(fields, lines.Field{Heading: true, Value: title}, lines.Field{Value: item.Message}, lines.Field{Value: item.Remedy, Colour: look.Muted},
			lines.Field{Value: "Show " + units.Plural(item.Count, "call", "calls"), Follow: func() { l.session.listCalls(query.Scope{Label: item.Rule, Listed: &item.All}, item.All[0].Event()) }})
	}
	if len(items) == 0 {
		fields = append(fields, lines.Field{Value: "No rule finds anything to fix."})
	} else {
		l.tab.Text = fmt.Sprintf("Advice (%d)", len(items))
		l.session.tabs.Refresh()
	}
	l.fields.Set(fields)
}

func (l *adviceList) timeTable() summary.Table {
	if l.time == nil {
		table := summary.TimeTable(new(advice.Time))
		table.Rows = nil
		return table
	}
	return summary.TimeTable(l.time)
}

func (l *adviceList) bringUp() {
	l.session.window.documents.show(l.session.doc.key, false, nil)
	l.session.tabs.Select(l.tab)
	look.Focus(l.fields.View)
}
