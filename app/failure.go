package app

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.uber.org/zap"

	"clscope/session"
)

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
