package config

import (
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// Text is a value as someone typed it on a command line, whose type is not known yet.
type Text string

// value reads the text as a TOML value. It also accepts what people often type: .5, True, or a word with no quotes.
func (t Text) value() any {
	text := strings.TrimSpace(string(t))
	var holder map[string]any
	if toml.Unmarshal([]byte("v = "+text), &holder) == nil && len(holder) == 1 {
		switch v := holder["v"].(type) {
		case string, []any, map[string]any:
			return v
		case bool, int64, float64:
			if !strings.Contains(text, "#") { // which TOML would take for a comment
				return v
			}
		}
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.EqualFold(text, "true")
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		return n
	}
	return string(t)
}

// convert turns a value from Go, TOML, JSON or the command line into type t.
func convert(value any, t reflect.Type) (reflect.Value, error) {
	if text, ok := value.(Text); ok {
		value = string(text)
		if unquoted, isString := text.value().(string); isString {
			value = unquoted
		}
	}
	if text, ok := value.(string); ok && t.Kind() != reflect.String {
		value = Text(text).value()
	}
	v := reflect.ValueOf(value)
	switch {
	case !v.IsValid():
		return v, errors.New("it needs a value")
	case t.Kind() == reflect.Slice:
		return convertList(v, t)
	case v.Type() == t:
		return v, nil
	case t.Kind() == reflect.Pointer:
		return convertOptional(v, t)
	case t == reflect.TypeFor[time.Duration]():
		return convertDuration(v)
	case t.Kind() == reflect.String:
		return v, errors.New("it must be text, in quotes")
	case t.Kind() == reflect.Bool:
		return v, errors.New("it must be true or false")
	case v.CanInt():
		return v.Convert(t), nil
	case t.Kind() == reflect.Float64:
		if n, ok := number(v); ok {
			return reflect.ValueOf(n), nil
		}
		return v, errors.New("it must be a number, such as 0.5 or 3e-4")
	}
	if n, ok := number(v); ok && n == math.Trunc(n) && math.Abs(n) < math.MaxInt64 {
		return v.Convert(t), nil
	}
	return v, errors.New("it must be a whole number, such as 20000, 20_000 or 2e4")
}

func number(v reflect.Value) (float64, bool) {
	if v.CanInt() || v.CanUint() || v.CanFloat() {
		return v.Convert(reflect.TypeFor[float64]()).Float(), true
	}
	return 0, false
}

// none is the value of an optional setting that has none.
const none = "none"

func convertOptional(v reflect.Value, t reflect.Type) (reflect.Value, error) {
	if v.Kind() == reflect.String && (v.String() == "" || strings.EqualFold(v.String(), none)) {
		return reflect.Zero(t), nil
	}
	inner, err := convert(v.Interface(), t.Elem())
	if err != nil {
		return v, errors.New(err.Error() + ", or none")
	}
	pointer := reflect.New(t.Elem())
	pointer.Elem().Set(inner)
	return pointer, nil
}

func convertDuration(v reflect.Value) (reflect.Value, error) {
	if seconds, ok := number(v); ok && math.Abs(seconds) < 9e9 {
		return reflect.ValueOf(time.Duration(seconds * float64(time.Second))), nil
	}
	d, err := time.ParseDuration(strings.ReplaceAll(v.String(), " ", ""))
	if err != nil {
		return v, errors.New("it must be a length of time, such as 30s, 5m or 1h")
	}
	return reflect.ValueOf(d), nil
}

// convertList also takes a single element, and 64,64 with no brackets, since some shells treat those specially.
func convertList(v reflect.Value, t reflect.Type) (reflect.Value, error) {
	var elements []any
	switch v.Kind() {
	case reflect.Slice:
		for _, element := range v.Seq2() {
			elements = append(elements, element.Interface())
		}
	case reflect.String:
		text := strings.TrimSpace(v.String())
		if ends := endsOf(text); ends == "[]" || ends == "()" {
			if _, enclosed := splitOutside(text[1:len(text)-1], ""); enclosed {
				text = text[1 : len(text)-1]
			}
		}
		parts, _ := splitOutside(text, ",")
		for _, part := range parts {
			if part != "" {
				elements = append(elements, Text(part))
			}
		}
	default:
		elements = []any{v.Interface()}
	}
	result := reflect.MakeSlice(t, 0, len(elements))
	for _, element := range elements {
		if id, ok := element.(int64); ok { // an agent's id may be a number
			element = Text(strconv.FormatInt(id, 10))
		}
		converted, err := convert(element, t.Elem())
		if err != nil {
			return v, errors.New("it is a list, and each element of " + err.Error())
		}
		result = reflect.Append(result, converted)
	}
	return result, nil
}

// Int reads the text as a whole number, which may be written as 20_000 or 2e4.
func (t Text) Int() (int, error) {
	v, err := convert(t, reflect.TypeFor[int]())
	if err != nil {
		return 0, err
	}
	return int(v.Int()), nil
}
