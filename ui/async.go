package ui

import (
	"context"
	"sync/atomic"

	"fyne.io/fyne/v2"
)

// latest runs slow work off the UI goroutine. A new piece of work cancels the one that it replaces.
type latest struct{ cancel context.CancelFunc }

// start runs work, and then on the UI goroutine what that returns, unless it has been replaced meanwhile.
func (l *latest) start(work func(ctx context.Context) (then func())) {
	l.stop()
	ctx, cancel := context.WithCancel(context.Background())
	l.cancel = cancel
	go func() {
		then := work(ctx)
		fyne.Do(func() {
			if ctx.Err() == nil {
				l.stop()
				then()
			}
		})
	}()
}

func (l *latest) busy() bool { return l.cancel != nil }

func (l *latest) stop() {
	if l.cancel != nil {
		l.cancel()
		l.cancel = nil
	}
}

// coalesced returns a function for any goroutine, which has update run on the UI goroutine with the newest value.
// Fyne's own queue has no bound, so a busy sender must not add to it each time.
func coalesced[T any](update func(T)) func(T) {
	var waiting atomic.Pointer[T]
	return func(value T) {
		if waiting.Swap(&value) == nil {
			fyne.Do(func() { update(*waiting.Swap(nil)) })
		}
	}
}
