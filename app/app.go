// Package app holds everything that a user can do, as methods that need no display.
// The window and the command line are thin fronts over it.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/adrg/xdg"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"clscope/debugger/symbols"
	"clscope/opencl/agent"
	"clscope/opencl/probe"
	"clscope/profiler/analyzer"
	"clscope/session"
)

// Version is the version of clscope.
const Version = "0.1.0"

// maxLogSize is the size at which the log is set aside and begun anew.
const maxLogSize = 4 << 20

// App is one running clscope. Any goroutine may use it.
type App struct {
	Log *zap.Logger
	// LogPath is empty if the log could not be opened.
	LogPath string
	// OwnCrash tells of a crash of clscope itself since the last start, or is nil.
	OwnCrash     *session.Notice
	OwnCrashPath string
	// HasWindow is set in the executable that a server could not run. The command line is then beside it.
	HasWindow bool

	environment          map[string]string
	stateDir, samplesDir string
	cacheDir             string
	agentDirs            []string
	symbols              symbols.Cache
	analyzer             *analyzer.Analyzer
	imports              imports
}

// New reads the environment and opens the log. In a process that clscope started to probe a driver,
// it does that work and never returns.
func New() *App {
	probe.ServeIfChild()
	xdg.Reload()
	a := &App{
		Log:         zap.NewNop(),
		environment: map[string]string{},
		stateDir:    filepath.Join(xdg.StateHome, "clscope"),
		samplesDir:  filepath.Join(xdg.DataHome, "clscope", "samples"),
		cacheDir:    filepath.Join(xdg.CacheHome, "clscope"),
	}
	a.agentDirs = []string{a.cacheDir}
	for _, dir := range []string{os.TempDir(), "/tmp", "/var/tmp"} {
		a.agentDirs = append(a.agentDirs, filepath.Join(dir, fmt.Sprintf("clscope-%d", os.Geteuid())))
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		a.environment[name] = value
	}
	agent.Detach(a.environment)
	a.analyzer = analyzer.New(a.Getenv)
	// Without a home folder to write to, failures still reach the user and the session's own log.
	if file, err := openLog(a.stateDir); err == nil {
		a.Log, a.LogPath = newLogger(logCore(file)).With(zap.Int("pid", os.Getpid())), file.Name()
	}
	a.catchOwnCrash()
	return a
}

func openLog(dir string) (*os.File, error) {
	path := filepath.Join(dir, "clscope.log")
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(path, path+".1")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// newLogger keeps a full disk from filling standard error with complaints about the log.
func newLogger(cores ...zapcore.Core) *zap.Logger {
	return zap.New(zapcore.NewTee(cores...), zap.ErrorOutput(zapcore.AddSync(io.Discard)))
}

func logCore(file *os.File) zapcore.Core {
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime = zapcore.ISO8601TimeEncoder
	return zapcore.NewCore(zapcore.NewJSONEncoder(config), zapcore.Lock(file), zap.InfoLevel)
}

// The exit codes of a failure.
const (
	ExitOwnFailure  = 125
	ExitCannotStart = 126
	ExitNotFound    = 127
)

// Failure is an error that explains itself.
type Failure struct {
	session.Notice
	ExitCode int
}

func (f *Failure) Error() string { return f.String() }

func fail(code int, remedy, format string, args ...any) *Failure {
	return &Failure{session.Notice{Cause: fmt.Sprintf(format, args...), Remedy: remedy}, code}
}

// reason returns the innermost cause, such as "permission denied", for a message that names the path itself.
func reason(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// sentence makes one of a Go error's text.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

// Explain logs an error, and returns it in the form that users are shown.
func (a *App) Explain(err error) *Failure {
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		failure = fail(ExitOwnFailure, "", "%s", sentence(err.Error()))
	}
	a.Log.Error(failure.Cause, zap.String("remedy", failure.Remedy))
	return failure
}

// Getenv returns a variable of the environment that clscope started in.
func (a *App) Getenv(name string) string { return a.environment[name] }

func (a *App) environmentWith(overrides map[string]string) map[string]string {
	environment := maps.Clone(a.environment)
	maps.Copy(environment, overrides)
	return environment
}

// System describes the platforms and devices. It leaves a project's environment out, since LD_PRELOAD there
// would have it run that project's code.
// The error is a failure that says why there is no platform; the description then has the drivers that failed.
func (a *App) System(ctx context.Context, timeout time.Duration) (probe.System, error) {
	return a.probe(ctx, probe.Options{Environment: a.environment, Timeout: timeout})
}

// PlatformNames lists the platforms that a project can choose.
func (a *App) PlatformNames(ctx context.Context) (names []string) {
	system, _ := a.probe(ctx, probe.Options{Environment: a.environment, Brief: true}) // the list is then empty
	for _, platform := range system.Platforms {
		names = append(names, platform.Name)
	}
	return names
}

const driverRemedy = "Install your GPU's OpenCL driver, or the package pocl-opencl-icd to run on the CPU."

func (a *App) probe(ctx context.Context, options probe.Options) (probe.System, error) {
	system := probe.Run(ctx, options)
	if ctx.Err() != nil {
		return system, ctx.Err()
	}
	causes := []string{"There is no OpenCL platform."}
	for _, failure := range system.Failures {
		a.Log.Warn(failure.String(), zap.String("remedy", failure.Remedy))
		causes = append(causes, failure.String())
	}
	if len(system.Platforms) > 0 {
		return system, nil
	} else if len(system.Failures) == 0 {
		causes = append(causes, fmt.Sprintf("No driver is listed in %s.", probe.VendorsPath(options.Environment)))
	}
	return system, fail(ExitOwnFailure, driverRemedy, "%s", strings.Join(causes, " "))
}
