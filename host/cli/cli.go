// Package cli is the tenon command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/tenon/tenon/host"
	"github.com/tenon/tenon/host/internal/catalog"
	"github.com/tenon/tenon/host/internal/parts"
	"github.com/tenon/tenon/host/internal/term"
	"github.com/tenon/tenon/internal/suggest"
)

// An exitCode is the outcome of a command that has already said all it has to.
type exitCode int

const (
	exitOK          exitCode = 0
	exitVerdictNo   exitCode = 1
	exitUsage       exitCode = 2
	exitExternal    exitCode = 3
	exitInterrupted exitCode = 130
	exitBrokenPipe  exitCode = 141 // as if SIGPIPE had ended the process
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

var errInterrupted = errors.New("interrupted")

// Main runs the command line in os.Args and returns the exit code.
func Main() int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	// Both take round trips to the kernel, which need not hold up the command.
	go handleSignals(cancel)
	go func() { _, _ = os.FindProcess(os.Getpid()) }() // runs the check that precedes Go's first launch

	a := &app{stdin: os.Stdin, stdout: os.Stdout, status: term.NewStatus(os.Stderr), stop: cancel}
	err := a.rootCommand().ExecuteContext(ctx)
	return int(a.conclude(err, context.Cause(ctx)))
}

func handleSignals(cancel context.CancelCauseFunc) {
	// Catching SIGPIPE turns it into a write error, after which we clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(interrupts, syscall.SIGHUP)
	}
	<-interrupts
	signal.Stop(interrupts) // a second one ends the process at once
	cancel(errInterrupted)
	// Winding down can block on a reader that never reads.
	time.Sleep(3 * time.Second)
	os.Exit(int(exitInterrupted))
}

// An app holds what all commands share.
type app struct {
	stdin  io.Reader
	stdout io.Writer
	status *term.Status
	stop   context.CancelCauseFunc

	locked   bool
	sandbox  string
	logLevel string
	models   host.ModelOptions
}

// conclude reports a command's error, and chooses the exit code.
func (a *app) conclude(err, stopped error) exitCode {
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return code
	}
	switch {
	case errors.Is(stopped, errInterrupted):
		a.status.Error(errInterrupted)
		return exitInterrupted
	case errors.Is(stopped, syscall.EPIPE) || errors.Is(err, syscall.EPIPE) && !errors.Is(err, host.ErrExternal):
		return exitBrokenPipe
	}
	a.status.Error(err)
	if errors.Is(err, host.ErrExternal) {
		return exitExternal
	}
	return exitUsage
}

func (a *app) rootCommand() *cobra.Command {
	root := group("tenon", "Run swappable, pinned plugins for AI agent tooling",
		a.evalCommand(), a.reportCommand(), a.evalProvidersCommand(),
		a.askCommand(), a.runsCommand(), a.decideCommand(), a.gateCommand(), a.compileCommand(), a.runCommand(), a.docCommand(),
		a.initCommand(), a.pluginCommand(), a.serveCommand(), a.doctorCommand(), a.versionCommand())
	a.addCompletions(root)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(a.stdout)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		message, _, _ := strings.Cut(err.Error(), ": strconv.")
		return fmt.Errorf(`%s; see "%s --help"`, message, cmd.CommandPath())
	})
	root.PersistentFlags().StringVar(&a.logLevel, "log-level", "off", "show plugins' logs from this `level` up: trace, debug, info, warn, error or off")
	root.PersistentFlags().BoolVar(&a.locked, "locked", false, "run nothing outside tenon.lock, and never change it (or set TENON_LOCKED=1)")
	root.PersistentFlags().StringVar(&a.sandbox, "sandbox", "", "how plugins are confined: required, best-effort or off (default: $TENON_SANDBOX, tenon.yaml, or best-effort)")
	return root
}

// group returns a command that only holds others. Cobra alone would answer a
// mistyped subcommand with help and exit code 0.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var known []string
			for _, sub := range cmd.Commands() {
				if sub.IsAvailableCommand() {
					known = append(known, sub.Name())
				}
			}
			return fmt.Errorf("%s has no command %q%s", cmd.CommandPath(), args[0], suggest.HintOrList(args[0], known))
		},
	}
	cmd.AddCommand(commands...)
	// Its example is the first of its first command, wherever the group is put.
	cmd.Example, _, _ = strings.Cut(commands[0].Example, "\n")
	return cmd
}

// arguments checks the number of a command's arguments, and shows its usage if it is wrong.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func (a *app) options() (host.Options, error) {
	opts := host.Options{Locked: a.locked, Sandbox: a.sandbox, Models: a.models, Warn: a.status.Warn, Download: a.status.Downloads()}
	switch level := hclog.LevelFromString(a.logLevel); level {
	case hclog.NoLevel:
		return opts, fmt.Errorf("unknown log level %q; use trace, debug, info, warn, error or off", a.logLevel)
	case hclog.Off:
	default:
		opts.Logger = hclog.New(&hclog.LoggerOptions{Level: level, Output: a.status, TimeFormat: "15:04:05.000"})
	}
	return opts, nil
}

// withHost runs a job on a host that is closed afterwards.
func (a *app) withHost(job func(*host.Host) error) error {
	opts, err := a.options()
	if err != nil {
		return err
	}
	h, err := host.Open(opts)
	if err != nil {
		return err
	}
	defer func() {
		if err := h.Close(); err != nil {
			a.status.Warn(err.Error())
		}
	}()
	return job(h)
}

// withCatalog is withHost for the commands that manage plugins.
func (a *app) withCatalog(job func(*catalog.Catalog) error) error {
	return a.withHost(func(h *host.Host) error { return job(parts.Of(h).Catalog) })
}

// print writes a result as JSON, or else as the text that render makes.
func (a *app) print(asJSON bool, result any, render func(*term.Printer)) error {
	if asJSON {
		return term.WriteJSON(a.stdout, result)
	}
	p := term.NewPrinter(a.stdout)
	render(p)
	return p.Flush()
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print the result as JSON")
}
