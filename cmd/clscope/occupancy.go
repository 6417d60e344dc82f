package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/profiler/dispatch"
	"clscope/profiler/occupancy"
	"clscope/profiler/summary"
	"clscope/session"
)

type occupancyFlags struct {
	asJSON  bool
	target  string
	usage   occupancy.Usage
	chipLDS int
}

func occupancyCommand(a *app.App) *cobra.Command {
	var f occupancyFlags
	command := &cobra.Command{
		Use:     "occupancy [flags] (SESSION | FILE | --target CHIP)",
		Short:   "Estimate the wavefronts on a compute unit, for a session's dispatches or for figures of your own",
		Example: "  clscope occupancy run1\n  clscope occupancy --target hawaii --vgprs 48 --lds 4096 --work-group-size 128",
		RunE: func(command *cobra.Command, args []string) error {
			switch u := f.usage; {
			case len(args) == 1 && slices.ContainsFunc([]string{"work-group-size", "vgprs", "sgprs", "lds", "chip-lds"}, command.Flags().Changed):
				return usageError(command, errors.New("figures of your own go with --target, and not with a session"))
			case len(args) == 1 && f.target == "":
				return f.ofSession(command.Context(), a, args[0])
			case len(args) > 0 || f.target == "":
				return usageError(command, errors.New("give either a session, or a chip with --target"))
			case min(u.VGPRs, u.SGPRs, u.LDS, u.GroupSize-1, f.chipLDS) < 0 || max(u.VGPRs, u.SGPRs, u.LDS, u.GroupSize, f.chipLDS) > 1<<24:
				return usageError(command, errors.New("a figure is negative or beyond any chip, or the work-group size is 0"))
			}
			return f.whatIf()
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.target, "target", "", "the `chip`, such as hawaii or gfx1030")
	flags.IntVar(&f.usage.GroupSize, "work-group-size", 256, "work-items in a group")
	flags.IntVar(&f.usage.VGPRs, "vgprs", 0, "vector registers of a work-item")
	flags.IntVar(&f.usage.SGPRs, "sgprs", 0, "scalar registers of a wavefront, without the two of VCC")
	flags.IntVar(&f.usage.LDS, "lds", 0, "`bytes` of local memory of a work-group")
	flags.IntVar(&f.chipLDS, "chip-lds", 0, "`bytes` of local memory of a compute unit, where not the chip's own")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	return command
}

func (f occupancyFlags) whatIf() error {
	model, found := occupancy.ModelOf(occupancy.Chip(f.target))
	switch {
	case !found:
		return fmt.Errorf("there is no model of occupancy for %q, only for AMD's chips from the Radeon HD 5000 on; `clscope analyze --drivers` shows what a driver reports", f.target)
	case f.usage.GroupSize > model.MaxGroup:
		return fmt.Errorf("%s runs work-groups of up to %d", f.target, model.MaxGroup)
	case f.chipLDS > 0:
		model.LDS = f.chipLDS
	}
	result := model.Estimate(f.usage)
	if !f.asJSON {
		_, err := fmt.Print(summary.OccupancyText(model, result) + "\n" + summary.ChartsText(model, f.usage))
		return err
	}
	charts := map[string][]occupancy.Point{}
	for _, resource := range occupancy.Resources {
		charts[resource.Name] = model.Chart(f.usage, resource)
	}
	return printJSON(struct {
		occupancy.Result
		Model  occupancy.Model              `json:"model"`
		Charts map[string][]occupancy.Point `json:"charts"`
	}{result, model, charts})
}

func (f occupancyFlags) ofSession(ctx context.Context, a *app.App, path string) error {
	launches := []*dispatch.Launch{}
	err := withSession(ctx, a, path, func(ctx context.Context, dir session.Dir) error {
		return showingProgress("reading the session", func(progress func(float64)) error {
			found, err := a.Occupancy(ctx, dir, false, progress)
			launches = append(launches, found...)
			return err
		})
	})
	switch {
	case err != nil:
		return err
	case f.asJSON:
		return printJSON(launches)
	case len(launches) == 0:
		say("The session has no dispatches.")
		return nil
	}
	table := summary.LaunchesTable(launches)
	_, err = fmt.Print(summary.Printable(table.Text(len(table.Rows)) + "\n" + summary.LaunchNotes(launches)))
	return err
}
