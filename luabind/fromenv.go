package luabind

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/BurntSushi/toml"
)

// fromEnv is the one key of a table that stands for an environment variable.
const fromEnv = "from_env"

// readValue calls read with a key's value, in which each variable has been looked up.
func (f *tomlFile) readValue(key string, raw toml.Primitive, read func(value any) error) error {
	return f.read(raw, func(value any) error {
		value, err := lookUpVariables(value)
		if only := f.config.onlyKeys; err != nil && only != nil && !slices.Contains(only, key) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		return read(value)
	})
}

func lookUpVariables(value any) (_ any, err error) {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], err = lookUpVariables(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		if value[fromEnv] == nil {
			break
		}
		name, _ := value[fromEnv].(string)
		if name == "" || len(value) > 1 {
			return nil, errors.New(`write { from_env = "NAME" }, with no other key`)
		}
		text, set := os.LookupEnv(name)
		if !set {
			return nil, fmt.Errorf("the environment variable %s is not set", name)
		}
		return plainText(text), nil
	}
	return value, nil
}
