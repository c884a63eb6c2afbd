package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Setting describes one field of [Config].
type Setting struct {
	Key        string
	Choices    []string
	OtherNames []string // what other trainers call it
	Fixed      bool     // it cannot change once a run has begun
	PerGroup   bool     // a group may have its own

	low, high float64
	bounded   bool
	mayBeAuto bool
	field     string // its type and name in Go, such as PPO.Batch
	index     []int  // the path to it in Config, for reflect
}

// Auto is the value in Go of a number that is set to auto.
const Auto = -1

const autoWord = "auto"

// All lists every setting but the environment's own, in the order of the manual.
var All = settingsIn(reflect.TypeFor[Config](), Setting{})

// settingsIn reads the tags of a struct's fields. They inherit the parent's section and flags.
func settingsIn(t reflect.Type, parent Setting) []Setting {
	var all []Setting
	for field := range t.Fields() {
		if !field.IsExported() {
			continue
		}
		_, fixed := field.Tag.Lookup("fixed")
		_, perGroup := field.Tag.Lookup("group")
		_, mayBeAuto := field.Tag.Lookup("auto")
		s := Setting{
			Key:        parent.Key + field.Tag.Get("toml"),
			Choices:    strings.Fields(field.Tag.Get("oneof")),
			OtherNames: strings.Fields(field.Tag.Get("aka")),
			Fixed:      fixed || parent.Fixed,
			PerGroup:   perGroup || parent.PerGroup,
			mayBeAuto:  mayBeAuto,
			field:      t.Name() + "." + field.Name,
			index:      slices.Concat(parent.index, field.Index),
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
			all = append(all, settingsIn(field.Type, s)...)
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

// in gives the setting's field in c.
func (s Setting) in(c *Config) reflect.Value { return reflect.ValueOf(c).Elem().FieldByIndex(s.index) }

// Value is the setting's value in c, as TOML would hold it.
func (s Setting) Value(c *Config) any {
	if d, ok := s.in(c).Interface().(time.Duration); ok {
		return d.String()
	}
	if v := s.in(c); v.Kind() == reflect.Pointer && v.IsNil() {
		return none
	}
	if s.isAuto(s.in(c)) {
		return autoWord
	}
	return reflect.Indirect(s.in(c)).Interface()
}

func (s Setting) isAuto(v reflect.Value) bool { return s.mayBeAuto && v.Float() == Auto }

// parse turns a value from Go, TOML, JSON or the command line into the setting's type t, and checks it.
func (s Setting) parse(value any, t reflect.Type) (reflect.Value, error) {
	if word, err := convert(value, reflect.TypeFor[string]()); s.mayBeAuto && err == nil {
		if strings.EqualFold(strings.TrimSpace(word.String()), autoWord) {
			return reflect.ValueOf(float64(Auto)), nil
		}
	}
	v, err := convert(value, t)
	if err != nil {
		return v, err
	}
	if len(s.Choices) > 0 {
		v = reflect.ValueOf(strings.ToLower(strings.TrimSpace(v.String())))
	}
	return v, s.check(v)
}

// check tests a value of the setting's type against its choices and range.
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
	case len(s.Choices) > 0 && !s.isChoice(v.String()):
		return fmt.Errorf("it must be %s", joinWithOr(s.Choices))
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
	case s.mayBeAuto:
		return fmt.Errorf("it must be from %v to %v, or %s", s.low, s.high, autoWord)
	case s.high >= 1e6 && n < s.low:
		return fmt.Errorf("it must be at least %v", s.low)
	}
	return fmt.Errorf("it must be from %v to %v", s.low, s.high)
}

// isChoice reports whether a value is one of the choices. An N at the end of a choice stands for any number.
func (s Setting) isChoice(value string) bool {
	return slices.ContainsFunc(s.Choices, func(choice string) bool {
		prefix, numbered := strings.CutSuffix(choice, "N")
		if !numbered {
			return choice == value
		}
		number, hasPrefix := strings.CutPrefix(value, prefix)
		_, err := strconv.ParseUint(number, 10, 16)
		return hasPrefix && err == nil
	})
}
