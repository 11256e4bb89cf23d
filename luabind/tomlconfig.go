package luabind

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"

	"luanet/luabind/internal/host/packed"
)

// maxConfigBytes is far above any real settings file.
const maxConfigBytes = 1 << 20

func readConfigFile(path string) (string, error) {
	if info, err := packed.Stat(path); err == nil && info.Size() > maxConfigBytes {
		return "", fmt.Errorf("%s: a settings file may have at most %d MiB", path, maxConfigBytes>>20)
	}
	data, err := packed.ReadFile(path)
	return string(data), err
}

// ReadTOML sets what a luanet.toml names. Paths in it are relative to its folder.
// An error has the file and the line.
func (c *Config) ReadTOML(path string) error {
	text, err := readConfigFile(path)
	if err != nil {
		return err
	}
	var top map[string]toml.Primitive
	file := tomlFile{config: c, folder: filepath.Dir(path)}
	if file.meta, err = toml.Decode(text, &top); err == nil {
		err = file.readTable(top, reflect.ValueOf(c).Elem())
	}
	if parseErr, ok := errors.AsType[toml.ParseError](err); ok {
		return fmt.Errorf("%s:%d: %s", path, parseErr.Position.Line, parseErr.Message)
	}
	return err
}

type tomlFile struct {
	config *Config
	meta   toml.MetaData
	folder string
}

// A valueReader is called with a key's value. Only this way does an error get the key's line.
type valueReader struct{ read func(value any) error }

func (r *valueReader) UnmarshalTOML(value any) error { return r.read(value) }

func (f *tomlFile) read(raw toml.Primitive, read func(value any) error) error {
	return f.meta.PrimitiveDecode(raw, &valueReader{read})
}

func (f *tomlFile) readTable(table map[string]toml.Primitive, into reflect.Value) error {
	settings := settingsOf(into)
	known, isTop := keysOf(into)
	for _, written := range slices.Sorted(maps.Keys(table)) {
		raw, key := table[written], strings.ToLower(written)
		var err error
		if field, ok := settings[key]; ok {
			err = f.readSetting(key, raw, field)
		} else if slices.Contains(known, key) {
			err = f.readText(key, raw, &f.config.Env)
		} else {
			err = f.read(raw, func(any) error { return unknownKey(written, known, isTop) })
		}
		if err != nil {
			return err
		}
	}
	if _, set := table["logger"]; set && isTop && f.config.LogService != "snlua" {
		f.config.Logger = f.resolve(f.config.Logger)
	}
	return nil
}

// likelyMeant returns the known word of which this one seems to be a misspelling, or "".
func likelyMeant(word string, known []string) string {
	distance := func(other string) int { return levenshtein.ComputeDistance(strings.ToLower(word), other) }
	slices.Sort(known)
	if likely := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) }); distance(likely) <= max(2, len(likely)/3) {
		return likely
	}
	return ""
}

func unknownKey(key string, known []string, isTop bool) error {
	switch likely := likelyMeant(key, known); {
	case likely != "":
		return fmt.Errorf("unknown key %q; did you mean %q?", key, likely)
	case isTop:
		return fmt.Errorf("unknown key %q; your own keys go under [env]", key)
	}
	return fmt.Errorf("unknown key %q; this table takes %s", key, strings.Join(known, ", "))
}

func (f *tomlFile) readText(key string, raw toml.Primitive, into *map[string]string) error {
	return f.readValue(key, raw, func(value any) error {
		switch value := value.(type) {
		case float64:
			putText(into, key, strconv.FormatFloat(value, 'f', -1, 64))
		case string, plainText, int64, bool:
			putText(into, key, fmt.Sprint(value))
		default:
			return fmt.Errorf("%s must be a string, a number or a boolean", key)
		}
		return nil
	})
}

func (f *tomlFile) readSetting(key string, raw toml.Primitive, field setting) error {
	var isTable bool
	kind := field.value.Kind()
	_ = f.read(raw, func(value any) error {
		table, ok := value.(map[string]any)
		isTable = ok && (kind == reflect.Map || table[fromEnv] == nil)
		return nil
	})
	if !isTable || kind != reflect.Struct && kind != reflect.Map {
		return f.readValue(key, raw, func(value any) error { return f.assign(key, value, field) })
	}
	var table map[string]toml.Primitive
	if err := f.meta.PrimitiveDecode(raw, &table); err != nil {
		return err
	}
	if kind == reflect.Struct {
		return f.readTable(table, field.value)
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if err := f.readText(name, table[name], field.value.Addr().Interface().(*map[string]string)); err != nil {
			return err
		}
	}
	return nil
}

func (f *tomlFile) assign(key string, value any, field setting) error {
	isText := reflect.TypeOf(value).Kind() == reflect.String
	if text := fmt.Sprint(value); isText && field.tag.Get("path") != "" && !strings.Contains(text, "://") {
		value = f.resolve(text)
	}
	if err := field.set(value); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

// resolve takes a path, or several that are joined by semicolons.
func (f *tomlFile) resolve(paths string) string {
	list := strings.Split(paths, ";")
	for i, path := range list {
		if path != "" && !filepath.IsAbs(path) {
			list[i] = filepath.Join(f.folder, path)
		}
	}
	return strings.Join(list, ";")
}
