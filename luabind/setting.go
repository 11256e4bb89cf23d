package luabind

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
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

// Set changes one top-level setting, given as its key and its value in text.
func (c *Config) Set(key, value string) error {
	field, ok := settingsOf(reflect.ValueOf(c).Elem())[key]
	if !ok {
		return fmt.Errorf("unknown setting %q", key)
	}
	return field.set(value)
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
		if _, ok := value.(string); !ok {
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
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	list := make([]string, len(items))
	for i, item := range items {
		var ok bool
		if list[i], ok = item.(string); !ok {
			return nil, fmt.Errorf("%v is not a string: put it in quotes", item)
		}
	}
	return list, nil
}
