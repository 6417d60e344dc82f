package export

import (
	"bytes"
	"html/template"
	"strings"

	"github.com/google/renameio/v2"

	"clscope/profiler/advice"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
)

const pageText = `<!DOCTYPE html>
<meta charset="utf-8">
<title>{{.Title}}</title>
<style>body { font-family: sans-serif } table { border-collapse: collapse } td, th { border: 1px solid #aaa; padding: 2px 8px }</style>
<h1>{{.Title}}</h1>
<table>
<tr>{{range .Columns}}<th>{{.Heading}}</th>{{end}}</tr>
{{range .Rows}}<tr>{{range .Cells}}<td>{{.Text}}</td>{{end}}</tr>
{{end}}</table>
`

// pageNames are what CodeXL calls the pages of our tables.
var pageNames = map[string]string{
	"Calls": "CLAPISummary", "Contexts": "CLContextSummary", "Kernels": "CLKernelSummary", "Transfers": "CLDataTransferSummary",
	"Longest kernels": "CLTop10KernelSummary", "Longest transfers": "CLTop10DataTransferSummary", "Advice": "CLBestPractices",
}

const topRows = 10

// Pages writes the summaries as the pages BASE.NAME.html, under the names that CodeXL gives them.
func Pages(base string, t *trace.Trace, items []advice.Item) error {
	page := template.Must(template.New("").Parse(pageText))
	for _, table := range append(summary.Tables(&t.Totals), summary.AdviceTable(items)) {
		name := pageNames[table.Title]
		if name == "" {
			continue
		} else if strings.Contains(name, "Top10") {
			table.Rows = table.Rows[:min(len(table.Rows), topRows)]
		}
		var text bytes.Buffer
		if err := page.Execute(&text, table); err != nil {
			return err
		} else if err := renameio.WriteFile(base+"."+name+".html", text.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}
