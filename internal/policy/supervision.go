package policy

import "github.com/perimeter/perimeter/internal/engine/supervise"

var supervisionForm = convert(object("supervision", func(c *supervise.Config) []key {
	return []key{
		profileName.key("profile", &c.Profile, "The profile of the agent that supervises.").required(),
	}
}), func(c supervise.Config) *supervise.Config { return &c })
