package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Setting describes one member of [Config].
type Setting struct {
	Key, Doc string
	Choices  []string
	Fixed    bool // it cannot change once a run has begun
	PerGroup bool // a group may have its own

	low, high float64
	bounded   bool
	index     []int
}

//go:generate go run ./page ../../../docs/settings.md

// All lists every setting but the environment's own, in the order of the manual.
var All = describe(reflect.TypeFor[Config](), Setting{})

func describe(t reflect.Type, parent Setting) []Setting {
	var all []Setting
	for field := range t.Fields() {
		if !field.IsExported() {
			continue
		}
		_, fixed := field.Tag.Lookup("fixed")
		_, perGroup := field.Tag.Lookup("group")
		s := Setting{
			Key: parent.Key + field.Tag.Get("toml"), Doc: field.Tag.Get("doc"), Choices: strings.Fields(field.Tag.Get("oneof")),
			Fixed: fixed || parent.Fixed, PerGroup: perGroup || parent.PerGroup, index: slices.Concat(parent.index, field.Index),
		}
		if s.Key == "algo" {
			s.Choices = algorithmNames()
		}
		if low, high, ok := strings.Cut(field.Tag.Get("range"), ","); ok {
			s.low, _ = strconv.ParseFloat(low, 64)
			s.high, _ = strconv.ParseFloat(high, 64)
			s.bounded = true
		}
		if field.Type.Kind() == reflect.Struct {
			s.Key += "."
			all = append(all, describe(field.Type, s)...)
		} else if field.Type.Kind() != reflect.Map {
			all = append(all, s)
		}
	}
	return all
}

func lookup(key string) (Setting, bool) {
	if i := slices.IndexFunc(All, func(s Setting) bool { return s.Key == key }); i >= 0 {
		return All[i], true
	}
	return Setting{}, false
}

func (s Setting) in(c *Config) reflect.Value { return reflect.ValueOf(c).Elem().FieldByIndex(s.index) }

// Value is the setting's value in c, as TOML would hold it.
func (s Setting) Value(c *Config) any {
	if d, ok := s.in(c).Interface().(time.Duration); ok {
		return d.String()
	}
	if v := s.in(c); v.Kind() == reflect.Pointer && v.IsNil() {
		return none
	}
	return reflect.Indirect(s.in(c)).Interface()
}

// check holds a value of the setting's type to its choices and range.
func (s Setting) check(v reflect.Value) error {
	var n float64
	switch {
	case v.Kind() == reflect.Slice:
		for _, element := range v.Seq2() {
			if err := s.check(element); err != nil {
				return err
			}
		}
		return nil
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer:
		return s.check(v.Elem())
	case len(s.Choices) > 0 && !slices.ContainsFunc(s.Choices, func(choice string) bool { return fits(choice, v.String()) }):
		return fmt.Errorf("it must be %s", list(s.Choices, "or"))
	case !s.bounded:
		return nil
	case v.Type() == reflect.TypeFor[time.Duration]():
		n = time.Duration(v.Int()).Seconds()
	case v.CanInt():
		n = float64(v.Int())
	default:
		n = v.Float()
	}
	switch {
	case s.low <= n && n <= s.high:
		return nil
	case s.high >= 1e6 && n < s.low:
		return fmt.Errorf("it must be at least %v", s.low)
	}
	return fmt.Errorf("it must be from %v to %v", s.low, s.high)
}

func list(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// fits reports whether a value is a choice, in which a last N stands for any number.
func fits(choice, value string) bool {
	if stem, numbered := strings.CutSuffix(choice, "N"); numbered {
		number, ok := strings.CutPrefix(value, stem)
		_, err := strconv.ParseUint(number, 10, 16)
		return ok && err == nil
	}
	return choice == value
}

// Default gives the setting's default, and each algorithm's where that differs.
func (s Setting) Default() string {
	general := Defaults(DefaultAlgo)
	text := Format(s.Value(&general))
	algos, _ := lookup("algo")
	for _, algo := range algos.Choices {
		if c := Defaults(algo); s.Key != algos.Key && Format(s.Value(&c)) != Format(s.Value(&general)) {
			text += fmt.Sprintf(" (%s: %s)", algo, Format(s.Value(&c)))
		}
	}
	return text
}

// Describe says what the setting does, and what it may be.
func (s Setting) Describe() string {
	if len(s.Choices) == 0 {
		return s.Doc
	}
	return strings.TrimSuffix(s.Doc, ".") + ": " + list(s.Choices, "or") + "."
}

// Range gives the bounds of a number, in seconds for a time, or nothing if it has none.
func (s Setting) Range() string {
	switch {
	case !s.bounded || s.low < -1e100:
		return ""
	case s.high > 1e15:
		return fmt.Sprint(s.low, " up")
	}
	return strings.NewReplacer("e+0", "e").Replace(fmt.Sprint(s.low, " to ", s.high))
}
