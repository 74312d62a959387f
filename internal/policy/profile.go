package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/rules"
)

type profileDraft struct {
	onError        *rules.Action
	rules, without []*node
	signals        []engine.Signal
}

var profileForm = object("a profile", func(p *profileDraft) []key {
	onError := convert(oneOf("on_error", rules.Allow, rules.Deny), func(a rules.Action) *rules.Action { return &a })
	return []key{
		onError.key("on_error", &p.onError, "The verdict when the guard cannot judge a call. The default is deny."),
		listOf(located).key("rules", &p.rules, "Rules in order; the first that matches wins. A pack's name stands for all its rules.").required(),
		listOf(located).key("without", &p.without, "Rules of a listed pack to leave out."),
		signalsForm.key("signals", &p.signals, "Shell commands to run at points in an agent's life."),
	}
})

var signalEvents = [...]struct{ name, doc string }{
	{"busy", "Runs when the agent starts to work."},
	{"idle", "Runs when the agent waits for input."},
	{"turn-end", "Runs at the end of each turn."},
	{"session-end", "Runs when the session ends."},
}

type signalCommands [len(signalEvents)][]string

var signalsForm = convert(object("signals", func(commands *signalCommands) (keys []key) {
	for i, event := range signalEvents {
		keys = append(keys, listOf(shellForm).key(event.name, &commands[i], event.doc))
	}
	return keys
}), func(commands signalCommands) (signals []engine.Signal) {
	for i, event := range signalEvents {
		for _, command := range commands[i] {
			signals = append(signals, engine.Signal{On: event.name, Run: command})
		}
	}
	return signals
})

func (l *loader) linkProfiles(d *document) (profiles []rules.Profile) {
	drafts, known := index(d.rules)
	groups, builtIn := map[string][]string{}, Packs()
	packs := slices.Sorted(maps.Keys(l.packs))
	for _, source := range packs {
		p := l.packs[source]
		groups[p.name] = append(groups[p.name], p.ruleNames()...)
		known = append(known, p.name)
	}
	// expand returns the rules that some names stand for, each once.
	expand := func(names []*node) (all []string) {
		taken, written := map[string]bool{}, map[string]bool{}
		for _, name := range names {
			group, isPack := groups[name.text]
			switch {
			case written[name.text]:
				l.report(name, "remove one", "%q is listed twice", name.text)
			case isPack && drafts[name.text] != nil && !slices.Contains(group, name.text):
				l.report(name, "rename the rule", "%q is both a rule and a pack", name.text)
			case isPack:
			case drafts[name.text] != nil:
				group = []string{name.text}
			case slices.Contains(builtIn, name.text):
				l.report(name, "add it under 'use'", "the policy does not use the pack %q", name.text)
			default:
				l.reportError(name, unknown("rule", name.text, known))
			}
			written[name.text] = true
			for _, rule := range group {
				if !taken[rule] && drafts[rule] != nil {
					taken[rule], all = true, append(all, rule)
				}
			}
		}
		return all
	}

	folded := map[string]string{}
	for _, p := range d.profiles {
		if other, clash := folded[strings.ToLower(p.name.text)]; clash {
			l.report(p.name, "rename one", "profiles %q and %q would share files where case is ignored", other, p.name.text)
		}
		folded[strings.ToLower(p.name.text)] = p.name.text
		profile := rules.Profile{Name: p.name.text, OnError: rules.Deny}
		if p.value.onError != nil {
			profile.OnError = *p.value.onError
		}
		without := map[string]bool{}
		for _, name := range expand(p.value.without) {
			without[name] = true
		}
		for _, name := range expand(p.value.rules) {
			l.listed[name] = true
			if !without[name] {
				profile.Rules = append(profile.Rules, &drafts[name].Rule)
			}
		}
		if profiles = append(profiles, profile); len(profiles) > maxProfiles {
			break // checkCounts reports it
		}
	}

	byName, names := index(d.profiles)
	for _, use := range l.profileUses {
		if byName[use.text] == nil {
			l.reportError(use, unknown("profile", use.text, names))
		}
	}
	for _, source := range packs {
		l.checkTaken(source, drafts)
	}
	return profiles
}

// checkTaken reports a built-in pack that looks switched on and guards nothing.
func (l *loader) checkTaken(source string, drafts map[string]*ruleDraft) {
	p := l.packs[source]
	taken := func(name string) bool {
		return drafts[name] == nil || l.listed[name] || l.templates[drafts[name].written]
	}
	if l.mistakes == 0 && strings.HasPrefix(source, packPrefix) && !slices.ContainsFunc(p.ruleNames(), taken) {
		l.report(p.usedAt, "add "+p.name+" to a profile's rules, or remove it here", "no profile has a rule of the pack %q", p.name)
	}
}
