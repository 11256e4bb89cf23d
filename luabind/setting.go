package luabind

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A setting is a field of Config, or of a table in it. The tag "most" bounds a
// number, and "path" marks text that is relative to the settings file. With getenv:"-",
// skynet.getenv does not see it, since projects have keys of that name.
type setting struct {
	value reflect.Value
	tag   reflect.StructTag
}

// settingsOf returns the fields of a struct by the keys in their tags.
func settingsOf(table reflect.Value) map[string]setting {
	settings := map[string]setting{}
	for i := range table.NumField() {
		tag := table.Type().Field(i).Tag
		if key := tag.Get("toml"); key != "" && key != "-" {
			settings[key] = setting{table.Field(i), tag}
		}
	}
	return settings
}

// keysOf lists what a table takes. The top one takes some of skynet's keys that have no field.
func keysOf(table reflect.Value) (known []string, isTop bool) {
	known, isTop = slices.Collect(maps.Keys(settingsOf(table))), table.Type() == reflect.TypeFor[Config]()
	if isTop {
		known = slices.Concat(known, otherSkynetKeys, slices.Collect(maps.Keys(ignoredKeys)))
	}
	return known, isTop
}

// plainText is a value from the command line or the environment, where nothing has a type.
type plainText string

// Set changes one setting, given as its key and its value in text. A key in a table has a
// dot, as in "cluster.name" or "env.region". The items of a list have commas between them.
func (c *Config) Set(key, value string) error {
	for table := reflect.ValueOf(c).Elem(); ; {
		written, rest, nested := strings.Cut(key, ".")
		name := strings.ToLower(written)
		field, hasField := settingsOf(table)[name]
		known, isTop := keysOf(table)
		switch kind := field.value.Kind(); {
		case !slices.Contains(known, name):
			return unknownKey(written, known, isTop)
		case !nested && !hasField:
			putText(&c.Env, name, value)
			return nil
		case !nested && kind != reflect.Map:
			return field.set(plainText(value))
		case kind == reflect.Map && rest == "":
			return fmt.Errorf("%s is a table: write %[1]s.KEY", name)
		case kind == reflect.Map:
			putText(field.value.Addr().Interface().(*map[string]string), rest, value)
			return nil
		case kind != reflect.Struct:
			return fmt.Errorf("%s is not a table", name)
		}
		table, key = field.value, rest
	}
}

func putText(into *map[string]string, key, value string) {
	if *into == nil {
		*into = map[string]string{}
	}
	(*into)[key] = value
}

func (s setting) set(value any) error {
	text := fmt.Sprint(value)
	if float, ok := value.(float64); ok {
		text = strconv.FormatFloat(float, 'f', -1, 64)
	}
	var err error
	switch into := s.value.Addr().Interface().(type) {
	case *slog.Level:
		if into.UnmarshalText([]byte(strings.TrimSpace(text))) != nil {
			err = fmt.Errorf("%q is not a log level: write debug, info, warn or error", text)
		}
	case encoding.TextUnmarshaler:
		err = into.UnmarshalText([]byte(text))
	case *int:
		most, _ := strconv.Atoi(cmp.Or(s.tag.Get("most"), "2147483647"))
		if *into, err = strconv.Atoi(strings.TrimSpace(text)); err != nil || *into < 0 || *into > most {
			err = fmt.Errorf("%q is not a whole number from 0 to %d", text, most)
		}
	case *bool:
		if *into, err = strconv.ParseBool(text); err != nil {
			err = fmt.Errorf("%q is neither true nor false", text)
		}
	case *string:
		if reflect.TypeOf(value).Kind() != reflect.String {
			return fmt.Errorf("%s is not a string: put it in quotes", text)
		}
		*into = text
	case *[]string:
		*into, err = stringList(value)
	default:
		err = errors.New("it must be a table")
	}
	return err
}

func stringList(value any) ([]string, error) {
	if text, ok := value.(plainText); ok {
		return append([]string{}, strings.Fields(strings.ReplaceAll(string(text), ",", " "))...), nil
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	list := make([]string, len(items))
	for i, item := range items {
		if reflect.TypeOf(item).Kind() != reflect.String {
			return nil, fmt.Errorf("%v is not a string: put it in quotes", item)
		}
		list[i] = fmt.Sprint(item)
	}
	return list, nil
}
