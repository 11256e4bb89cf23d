package reload

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// A migration is a top-level luanet.on_reload. Without an id of its own it is known by its code.
type migration struct {
	id, name string
	// was is the id of the old text's migration with the same code, if that had no id of its own.
	was  string
	line int
	body *evaluation
}

// migrationIDs returns one for each of a file's migrations.
func migrationIDs(o *outline, path string) (ids []string, err error) {
	if len(o.migrations) == 0 {
		return nil, nil
	}
	s := newSide(o)
	s.findPlaces()
	for _, call := range o.migrations {
		id := fmt.Sprintf("%x", s.deep.of(s.bodyOf(call.Args[0])))
		if len(call.Args) > 1 {
			switch name := call.Args[0].(type) {
			case *syntax.String:
				id = fmt.Sprintf("%q", name.Value)
			case *syntax.Integer:
				id = fmt.Sprintf(`"%d"`, name.Value)
			default:
				err = fmt.Errorf("%s:%d: the id of a migration must be a string or an integer, written in place", path, call.Line)
			}
			if slices.Contains(ids, id) {
				err = fmt.Errorf("%s:%d: two migrations have the id %s", path, call.Line, id)
			}
		}
		ids = append(ids, id)
	}
	return ids, err
}

func (p *plan) planMigrations() {
	unnamed := map[fingerprint]string{}
	for i, call := range p.old.migrations {
		if len(call.Args) == 1 {
			unnamed[p.old.deep.of(p.old.bodyOf(call.Args[0]))] = p.from.migrations[i]
		}
	}
	for i, call := range p.new.migrations {
		body := call.Args[len(call.Args)-1]
		m := migration{id: p.build.migrations[i], name: "on_reload", was: unnamed[p.new.deep.of(p.new.bodyOf(body))], line: call.Line, body: p.evaluate(body)}
		if len(call.Args) > 1 {
			m.name += " " + m.id
		}
		p.migrations = append(p.migrations, m)
	}
}

// A due migration is one that a service has yet to run.
type due struct {
	migration
	update *update
	body   lua.LValue
}

// findDue passes over what the service has run, and what the file had had by the time of the text that the service started from.
func (u *update) findDue() {
	for _, m := range u.plan.migrations {
		if u.member.hasMigrated(m.id) || slices.ContainsFunc(u.due, func(d due) bool { return d.id == m.id && d.update.member == u.member }) {
			continue
		} else if m.was != "" && u.member.hasMigrated(m.was) {
			u.renamed = append(u.renamed, m.id)
			continue
		}
		results := u.evaluate(m.body)
		if results != nil && (len(results) == 0 || results[0].Type() != lua.LTFunction) {
			u.raise(m.line, "on_reload takes a function")
		}
		u.due = append(u.due, due{m, u, append(results, lua.LNil)[0]})
	}
}

// migrate runs them in order, and stops at one that raises: the later ones may build on it.
func (p *pass) migrate() {
	if len(p.due) == 0 {
		return
	}
	if p.mode == commit {
		l := vm.Local[loaded](vm.RuntimeOf(p.L))
		l.migrating = true
		defer func() { l.migrating = false }()
		defer host.HoldRequests(p.L)()
	}
	failure := false
	for _, d := range p.due {
		n := note{kind: migrated, line: d.line, text: d.name}
		if failure {
			n.kind, n.text = failed, d.name+" waits for the next reload"
		} else if p.mode == commit {
			d.update.member.markMigrated(d.id)
			p.L.Push(d.body)
			if err := vm.PCall(p.L, 0, 0, nil); err != nil {
				n.kind, n.text, failure = failed, d.name+" raised: "+vm.Display(p.L, err.Value), true
			}
		}
		d.update.notes = append(d.update.notes, n)
	}
}
