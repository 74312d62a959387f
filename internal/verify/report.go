package verify

import (
	"slices"

	"github.com/perimeter/perimeter/internal/verify/mock"
)

// Report is the outcome of [Run].
type Report struct {
	Perimeter string    `json:"perimeter"` // its version
	Platform  string    `json:"platform"`
	Date      string    `json:"date"`
	Harnesses []*Result `json:"harnesses"`
	Updated   bool      `json:"lock_updated"`
}

// Result is the outcome for one harness.
type Result struct {
	Harness string `json:"harness"`
	Status  Status `json:"status"`
	Bin     string `json:"bin,omitempty"` // empty if it was not found, or has no driver
	Version string `json:"version,omitempty"`
	Locked  string `json:"locked_version,omitempty"`
	// Cause says why it was not verified, or why its guard is silent.
	Cause   string   `json:"cause,omitempty"`
	Checks  []Check  `json:"checks"`
	Changes []Change `json:"changes,omitempty"`

	tools []mock.Tool
}

// Check is one row of the matrix.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"`
}

// Status is the outcome of a check or a harness.
type Status string

// The statuses.
const (
	Pass       Status = "pass"
	Fail       Status = "fail"
	Unverified Status = "not verified"
	Skipped    Status = "n/a" // the check does not apply to the harness or the policy
)

// conclude gives a result the worst status among its checks.
func (r *Result) conclude() {
	for _, status := range []Status{Fail, Unverified, Pass} {
		if slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Status == status }) {
			r.Status = status
			return
		}
	}
}

// Passed reports whether some harness passed and none fell short. Unless all
// are required, one that is absent or has no driver does not count.
func (r *Report) Passed(requireAll bool) bool {
	some := false
	for _, result := range r.Harnesses {
		if result.Status != Pass && (requireAll || result.Bin != "") {
			return false
		}
		some = some || result.Status == Pass
	}
	return some
}
