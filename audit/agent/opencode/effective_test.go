package opencode

import (
	"testing"
	"time"
)

func TestTimeoutOf(t *testing.T) {
	for _, tc := range []struct {
		value any
		want  time.Duration
	}{
		{nil, 0},
		{1500.0, 1500 * time.Millisecond},
		{1e300, 24 * time.Hour},
		{entry{"startup": 200.0}, 30 * time.Second},
		{entry{"startup": 200.0, "catalog": 300.0}, 300 * time.Millisecond},
		{entry{"catalog": 60000.0, "execution": 1e9}, time.Minute},
	} {
		if got := timeoutOf(tc.value); got != tc.want {
			t.Errorf("%v: got %v, want %v", tc.value, got, tc.want)
		}
	}
}
