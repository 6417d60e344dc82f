package main

import (
	"cmp"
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

// tidily lets Ctrl+C cancel work instead of ending the process, so that no temporary file is left.
func tidily(ctx context.Context, a *app.App, work func(ctx context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	defer a.RemoveImports()
	if err := work(ctx); ctx.Err() == nil {
		return err
	}
	return exitStatus(128 + syscall.SIGINT)
}

// withSession works on a session, or on one made from a file.
func withSession(ctx context.Context, a *app.App, path string, work func(ctx context.Context, dir session.Dir) error) error {
	return tidily(ctx, a, func(ctx context.Context) error {
		var dir session.Dir
		if err := showingProgress("reading the file", func(progress func(float64)) (err error) {
			dir, err = a.SessionAt(ctx, path, progress)
			return err
		}); err != nil {
			return err
		}
		return work(ctx, dir)
	})
}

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

func importCommand(a *app.App) *cobra.Command {
	var destination string
	command := &cobra.Command{
		Use:   "import [-o PROJECT | -o SESSION] FILE",
		Short: "Turn a CodeXL project into one of ours, or a trace into a session",
		Long: "Turn a CodeXL project (.cxl) into one of ours, or a trace, counter file or occupancy file into a session.\n\n" +
			"The other commands read those files as they are. A session is quicker to open again.",
		Args: oneSession,
		RunE: func(command *cobra.Command, args []string) error {
			if app.IsCodeXLProject(args[0]) {
				p, notice, err := a.ImportProject(args[0], destination)
				if err != nil {
					return err
				} else if notice.Cause != "" {
					notify(notice)
				}
				_, err = fmt.Println(p.Path)
				return err
			}
			return tidily(command.Context(), a, func(ctx context.Context) error {
				return showingProgress("reading the file", func(progress func(float64)) error {
					dir, err := a.ImportRun(ctx, args[0], cmp.Or(destination, args[0]+".session"), progress)
					if err == nil {
						_, err = fmt.Println(dir)
					}
					return err
				})
			})
		},
	}
	command.Flags().StringVarP(&destination, "output", "o", "", "the `path` of the new project or session (default: beside the file)")
	return command
}
