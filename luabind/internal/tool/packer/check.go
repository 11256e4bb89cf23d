package packer

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"luanet/luabind/internal/lua/stdlib"
)

var (
	privateKey = regexp.MustCompile(`PRIVATE KEY-----(\s|\\[rn])+[A-Za-z0-9+/]{40}`)
	secretName = regexp.MustCompile(`(?i)(password|secret|token)$`)
	searchKeys = []string{"luaservice", "lua_path", "snax", "preload", "lualoader"}
)

// check refuses a file that would fail where it runs, and one with a secret that nobody has asked for by name.
func (p *Project) check(name string, data []byte) (err error) {
	shown, ending, secrets := filepath.Join(p.Folder, name), strings.ToLower(path.Ext(name)), []string{}
	switch {
	case ending == ".toml":
		var settings map[string]any
		if _, err := toml.Decode(string(data), &settings); err != nil {
			return fmt.Errorf("%s: %w", shown, err)
		}
		secrets = secretsIn(settings, "")
		p.warnOfPaths(name, settings)
	case p.isSettings(name): // skynet's are Lua only once their $VARIABLES are filled in
	case ending == ".lua" || name == p.Entry:
		_, err = stdlib.CompileChunk(stdlib.ChunkIn(string(data)), "@"+shown)
	}
	if privateKey.Match(data) {
		secrets = append(secrets, "a private key")
	}
	if len(secrets) > 0 && !slices.Contains(p.rules.Include, name) {
		err = errors.Join(err, fmt.Errorf(`%s holds %s: take secrets from the environment, as with { from_env = "NAME" }, or pack them with --include %s`,
			shown, strings.Join(secrets, " and "), name))
	}
	return err
}

func secretsIn(table map[string]any, prefix string) (found []string) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch value := table[key].(type) {
		case map[string]any:
			found = append(found, secretsIn(value, prefix+key+".")...)
		case string:
			password := ""
			if address, err := url.Parse(value); err == nil {
				password, _ = address.User.Password()
			}
			if password != "" || value != "" && secretName.MatchString(key) {
				found = append(found, "the secret in "+prefix+key)
			}
		}
	}
	return found
}

func (p *Project) warnOfPaths(name string, settings map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		paths, _ := settings[key].(string)
		for template := range strings.SplitSeq(paths, ";") {
			isOutside := filepath.IsAbs(template) || !filepath.IsLocal(filepath.Join(path.Dir(name), template))
			if isOutside && slices.Contains(searchKeys, strings.ToLower(key)) {
				p.Warnings = append(p.Warnings, fmt.Sprintf("%s: %s leads to %s, which is outside the project's folder and is not packed", name, key, template))
			}
		}
	}
}
