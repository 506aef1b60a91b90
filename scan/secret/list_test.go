package secret

import (
	"slices"
	"testing"
)

func TestListReturnsTheSecretsThemselves(t *testing.T) {
	got := slices.Concat(
		List("Authorization", "Bearer "+"first-1"),
		List("LOG_LEVEL", "debug"),
		ListArgs([]string{"--password", "second-2", "db://me:" + "third-3@host", "--token=your_token"}),
	)
	if want := []string{"first-1", "second-2", "third-3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
