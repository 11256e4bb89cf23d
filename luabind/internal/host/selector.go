package host

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// How an operator names a service. Any goroutine may call the methods in this file.

const (
	maxCandidatesNamed = 5
	maxLabelBytes      = 200
)

// A Selector is an address, a registered name, or the name that services were launched by with
// their first arguments, such as "agent p77". The empty one matches every service.
type Selector []string

// ParseSelector splits text at spaces.
func ParseSelector(text string) Selector { return strings.Fields(text) }

// Matches reports whether the selector stands for s, among others.
func (words Selector) Matches(s *Service) bool {
	if len(words) == 1 && s.node.Resolve(words[0]) == s.handle {
		return true
	}
	command := s.commandWords()
	return len(words) <= len(command) && slices.Equal(words, command[:len(words)])
}

// IsLocalName reports whether the selector is a .name, which a service takes only after it has begun to run.
func (words Selector) IsLocalName() bool { return len(words) == 1 && strings.HasPrefix(words[0], ".") }

// Command returns the name and the arguments that the service was launched with.
func (s *Service) Command() string {
	return strings.Join(append([]string{s.Name()}, s.Args()...), " ")
}

func (s *Service) commandWords() []string { return strings.Fields(s.Command()) }

// Names returns the names that the service is registered under.
func (s *Service) Names() []string { return s.node.Core.Names(s.core) }

// Label tells a service from others of its kind in one short line, such as "agent p77 [.p77]".
func (s *Service) Label() string {
	label := clip(s.Command(), maxLabelBytes)
	if names := s.Names(); len(names) > 0 {
		label += " [" + clip(strings.Join(names, " "), maxLabelBytes) + "]"
	}
	return strings.Join(strings.Fields(label), " ")
}

// Select returns the living Lua services that a selector matches, oldest first.
func (n *Node) Select(selector string) []*Service {
	words := ParseSelector(selector)
	return slices.DeleteFunc(n.LuaServices(), func(s *Service) bool { return !words.Matches(s) })
}

// SelectOne returns the one Lua service that a selector stands for. An address or a registered name comes before the name of a file.
func (n *Node) SelectOne(selector string) (*Service, error) {
	if selector = strings.TrimSpace(selector); selector == "" {
		return nil, errors.New("name a service: an address, a .name, or a name with arguments")
	}
	if named := n.LuaService(n.Resolve(selector)); named != nil {
		return named, nil
	}
	found := n.Select(selector)
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("there is no service %q", selector)
	case 1:
		return found[0], nil
	}
	text := fmt.Sprintf("%q matches %d services; add arguments, or give an address:", selector, len(found))
	for _, s := range found[:min(len(found), maxCandidatesNamed)] {
		text += fmt.Sprintf("\n  %s %s", s.handle, s.Label())
	}
	if len(found) > maxCandidatesNamed {
		text += "\n  ..."
	}
	return nil, errors.New(text)
}
