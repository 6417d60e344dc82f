// Package app holds everything that a user can do, as methods that need no display.
// The window and the command line are thin fronts over it.
package app

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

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

// Getenv returns a variable of the environment that clscope started in.
func (a *App) Getenv(name string) string { return a.environment[name] }

func (a *App) environmentWith(overrides map[string]string) map[string]string {
	environment := maps.Clone(a.environment)
	maps.Copy(environment, overrides)
	return environment
}
