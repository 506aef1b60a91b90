package mcp

import (
	"context"
	"errors"
	"time"
)

// transientError marks a failure that may pass: a busy server, or a lost connection.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

// retrying tries twice more after a transient failure, with V2's pauses. V1 does not, but would get through at its next start.
func retrying[T any](ctx context.Context, try func() (T, error)) (T, error) {
	result, err := try()
	for _, wait := range []time.Duration{250 * time.Millisecond, time.Second} {
		if !errors.As(err, new(transientError)) || !pause(ctx, wait) {
			break
		}
		result, err = try()
	}
	return result, err
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
