package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
)

const parametersPrefix = "parameters."

const (
	maxParameters, maxParameterName = 256, 100
	// maxParameterBytes bounds one parameter's setting, as TOML.
	maxParameterBytes = 1 << 16
)

// setParameter sets a whole parameter, or one key of its table. With none, it takes that away.
func (c *Config) setParameter(rest string, value any) error {
	name, key, hasKey := strings.Cut(rest, ".")
	if hasKey && !slices.Contains(parameterKeys, key) {
		return fmt.Errorf("a parameter has no such setting, and its own name cannot hold a dot; the nearest is %s",
			parametersPrefix+name+"."+Nearest(key, parameterKeys))
	}
	if text, typed := value.(Text); typed {
		value = text.literal(maxDepth)
		// Some shells treat brackets specially, so a list may come without them.
		if _, isText := value.(string); isText && hasKey && strings.Contains(string(text), ",") {
			value = ("[" + text + "]").literal(maxDepth)
		}
	}
	value = plainData(reflect.ValueOf(value), maxParameterDepth)
	if hasKey {
		table, _ := plainData(reflect.ValueOf(c.Parameters[name]), maxParameterDepth).(map[string]any)
		value = withEntryOrNone(table, key, value)
	}
	c.Parameters = withEntryOrNone(c.Parameters, name, value)
	return nil
}

func withEntryOrNone(table map[string]any, key string, value any) map[string]any {
	table = withEntry(table, key, value)
	if value == nil || value == any(none) {
		delete(table, key)
	}
	return table
}

// maxParameterDepth is that of {lessons = [{uniform = [[0, 1]]}]}.
const maxParameterDepth = 5

// plainData gives a value from Go with the types that TOML has. It goes only so many levels deep.
func plainData(v reflect.Value, levels int) any {
	switch kind := v.Kind(); {
	case !v.IsValid() || v.Type() == reflect.TypeFor[Null]():
		return nil
	case kind == reflect.Interface:
		return plainData(v.Elem(), levels)
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return int64(min(v.Uint(), math.MaxInt64))
	case v.CanFloat():
		return v.Float()
	case kind == reflect.String:
		return v.String()
	case levels > 0 && (kind == reflect.Slice || kind == reflect.Array):
		list := []any{}
		for _, element := range v.Seq2() {
			list = append(list, plainData(element, levels-1))
		}
		return list
	case levels > 0 && kind == reflect.Map:
		table := map[string]any{}
		for key, element := range v.Seq2() {
			table[fmt.Sprint(key)] = plainData(element, levels-1)
		}
		return table
	}
	return v.Interface()
}

// Plan gives the parameters.NAME settings that are valid. [Config.Check] reports the others.
func (c *Config) Plan() curriculum.Plan {
	plan, _ := c.readParameters()
	return plan
}

func (c *Config) checkParameters() Problems {
	_, problems := c.readParameters()
	return problems
}

func (c *Config) readParameters() (plan curriculum.Plan, problems Problems) {
	if count := len(c.Parameters); count > maxParameters {
		return nil, Problems{fmt.Sprintf("parameters: there are %d, and the limit is %d", count, maxParameters)}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Parameters)) {
		value := c.parameterValue(name)
		p, err := readNamedParameter(name, value)
		problems.add(parametersPrefix+name, value, err)
		if err == nil {
			plan = append(plan, p)
		}
	}
	return plan, problems
}

// CheckParameter says what is wrong with one parameters.NAME setting.
func (c *Config) CheckParameter(name string) error {
	_, err := readNamedParameter(name, c.parameterValue(name))
	return err
}

func (c *Config) parameterValue(name string) any {
	return plainData(reflect.ValueOf(c.Parameters[name]), maxParameterDepth)
}

func readNamedParameter(name string, value any) (p curriculum.Parameter, err error) {
	if err := checkParameterName(name); err != nil {
		return p, err
	}
	if len(Format(value)) > maxParameterBytes {
		return p, fmt.Errorf("it is longer than %d bytes, which is the limit", maxParameterBytes)
	}
	p, err = readParameter(value)
	p.Name = name
	return p, err
}

func checkParameterName(name string) error {
	switch {
	case name == "":
		return errors.New("it needs a name")
	case len(name) > maxParameterName:
		return fmt.Errorf("its name is longer than %d bytes, which is the limit", maxParameterName)
	case strings.Contains(name, ".") || strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("its name cannot hold a dot or a control character")
	}
	return nil
}

// textsOf lists the texts among a parameter's values.
func textsOf(p curriculum.Parameter) (texts []any) {
	for _, lesson := range p.Lessons {
		for _, value := range lesson.Choices {
			if _, isText := value.(string); isText {
				texts = append(texts, value)
			}
		}
	}
	return texts
}
