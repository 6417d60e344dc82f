package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// manPageCommand writes one page for all commands. Cobra's own generator writes one for each, through Markdown.
func manPageCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "man-page",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Print(manPage(command.Root()))
			return err
		},
	}
}

const manPageStart = `.TH CLSCOPE 1 "" "clscope %s"
.SH NAME
clscope, clscope-gui \- profile and debug OpenCL programs
.SH SYNOPSIS
.B clscope
.I COMMAND
.RI [ ARGUMENT ]...
.br
.B clscope-gui
.RI [ PROJECT " | " SESSION " | " FILE ]
.SH DESCRIPTION
clscope runs an unmodified program on any vendor's device, and keeps what it records in a folder, the session.
.B clscope-gui
is its window.
.SH COMMANDS
`

const manPageEnd = `.SH EXIT STATUS
A command that runs a program exits with the program's code, or with 128 plus its signal.
126 and 127 mean that it could not be started, and 125 is a failure of clscope's own.
.SH SEE ALSO
The manual, in share/doc/clscope under the folder that clscope is installed in.
`

var (
	roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`, "\n\n", "\n.PP\n")
	notASCII    = regexp.MustCompile(`[^\x00-\x7f]`)
)

func roff(text string) string {
	text = roffEscapes.Replace(strings.ReplaceAll(text, "\n.", "\n ."))
	return `\&` + notASCII.ReplaceAllStringFunc(text, func(letter string) string { return fmt.Sprintf(`\[u%04X]`, []rune(letter)[0]) })
}

func manPage(root *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, manPageStart, root.Version)
	for _, command := range root.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(&page, ".SS %s\n%s\n", roff(command.UseLine()), roff(cmp.Or(strings.TrimSpace(command.Long), command.Short+".")))
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(flag)
			names := strings.TrimPrefix("-"+flag.Shorthand+", --"+flag.Name, "-, ")
			if !flag.Hidden {
				fmt.Fprintf(&page, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(names), roff(value), roff(usage))
			}
		})
		if command.Example != "" {
			fmt.Fprintf(&page, ".PP\n.EX\n%s\n.EE\n", roff(command.Example))
		}
	}
	return page.String() + manPageEnd
}
