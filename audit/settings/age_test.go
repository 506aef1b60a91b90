package settings

import (
	"testing"
	"time"
)

func TestMinimumAge(t *testing.T) {
	layer := func(value string) Layer {
		if value == "" {
			return Layer{}
		}
		l, err := Parse("settings", []byte(`{"minimumAge":`+value+`}`))
		if err != nil {
			t.Fatal(err)
		}
		return l
	}
	for values, want := range map[[2]string]time.Duration{
		{"", ""}: day, {"", "0"}: 0, {"0", ""}: 0, {"", `"12h"`}: 12 * time.Hour, {`"3d"`, "0"}: 3 * day, {"1", "2.5"}: 60 * time.Hour,
	} {
		if got := MinimumAge(layer(values[0]), layer(values[1])); got != want {
			t.Errorf("the user's %s and the project's %s give %v, want %v", values[0], values[1], got, want)
		}
	}
	for _, value := range []string{"-1", `"-1h"`, `"soon"`, `""`, "true", "null", "[]", "1e99", `"NaN"`} {
		if _, err := Parse("settings", []byte(`{"minimumAge":`+value+`}`)); err == nil {
			t.Errorf("%s is accepted", value)
		}
	}
	if ways := layer(`"1h"`).Loosens(Layer{}); len(ways) != 1 || layer("2").Loosens(Layer{}) != nil {
		t.Errorf("a lower age loosens %v", ways)
	}
}
