package settings

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"integrity/audit/jsonc"
)

const (
	day               = 24 * time.Hour
	defaultMinimumAge = day
)

// parseAge reads a number of days, with or without a d, or what time.ParseDuration does.
func parseAge(text string) (time.Duration, error) {
	const mostDays = 3650
	age, err := time.ParseDuration(text)
	if days, notDays := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64); notDays == nil && days >= 0 && days <= mostDays {
		age, err = time.Duration(days*float64(day)), nil
	}
	if err != nil || age < 0 {
		return 0, errors.New(`must be a number of days, or a time such as "3d", "12h" or "30m"`)
	}
	return age, nil
}

func age(value *jsonc.Value) (string, error) {
	_, err := parseAge(value.Text)
	return value.Text, err
}

func (l Layer) minimumAge() time.Duration {
	if age, err := parseAge(l.MinimumAge); err == nil {
		return age
	}
	return defaultMinimumAge
}

// MinimumAge is how old the versions must be that a floating spec resolves to. A project cannot lower what the user has set.
func MinimumAge(user, project Layer) time.Duration {
	if user.MinimumAge == "" {
		return project.minimumAge()
	}
	return max(user.minimumAge(), project.Over(user).minimumAge())
}
