package main

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/profiler/export"
	"clscope/session"
)

func separatorIn(text string) (rune, error) {
	text = strings.ReplaceAll(text, `\t`, "\t")
	if separator, size := utf8.DecodeRuneInString(text); size == len(text) && strings.ContainsRune(",;\t|:^~!", separator) {
		return separator, nil
	}
	return 0, fmt.Errorf(`%q cannot divide cells; use one of , ; | : ^ ~ ! and \t`, text)
}

func exportCommand(a *app.App) *cobra.Command {
	var format, separator string
	var options export.Options
	long := "Write a session, or a file from CodeXL, in another tool's format. Without --format, the file's extension tells it.\n\nFormats:"
	for _, f := range export.Formats {
		long += fmt.Sprintf("\n  %-13s %-11s %s", f.Name, f.Extension, f.Description)
	}
	command := &cobra.Command{
		Use: "export [--format FORMAT] -o FILE (SESSION | FILE)", Short: "Write a session for Perfetto, CodeXL or a spreadsheet", Long: long, Args: oneSession,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if options.Path == "" {
				return usageError(command, errors.New("give the file to write with -o"))
			} else if options.Format, err = export.FormatOf(format, options.Path); err != nil {
				return usageError(command, err)
			} else if options.Separator, err = separatorIn(separator); err != nil {
				return usageError(command, err)
			}
			signal.Ignore(syscall.SIGPIPE)
			return withSession(command.Context(), a, args[0], func(ctx context.Context, dir session.Dir) error { return exportTo(ctx, a, dir, options) })
		},
	}
	flags := command.Flags()
	flags.StringVar(&format, "format", "", "the `format`")
	flags.StringVarP(&options.Path, "output", "o", "", "the `file` to write; - is standard output, and .gz compresses")
	flags.StringVar(&separator, "separator", ",", "the `character` between cells")
	return command
}

func exportTo(ctx context.Context, a *app.App, dir session.Dir, options export.Options) error {
	var notices []session.Notice
	err := showingProgress("writing "+options.Path, func(progress func(float64)) (err error) {
		options.Progress = progress
		notices, err = a.Export(ctx, dir, options)
		return err
	})
	for _, notice := range notices {
		notify(notice)
	}
	return err
}
