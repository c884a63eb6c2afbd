package godot

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

// tree decodes a value as package json would.
func tree(v value) any {
	switch v.kind() {
	case "object":
		object := map[string]any{}
		for key, inner := range v.entries {
			object[string(key)] = tree(inner)
		}
		return object
	case "array":
		array := []any{}
		for element := range v.elements {
			array = append(array, tree(element))
		}
		return array
	case "string":
		return string(v.text())
	case "null":
		return nil
	}
	x, _ := v.number()
	if v.kind() == "bool" {
		return x == 1
	}
	return x
}

func FuzzValuesReadAsPackageJSONReadsThem(f *testing.F) {
	f.Add([]byte(`{"obs":[{"x":[1,-2.5e3,[true]],"k":null},{}],"done":[false],"":[]}`))
	f.Add([]byte(" {\n\t\"a\\\"]\\u00e9\" : [ \"}\\\\\" , 1 , [ ] ] ,\r\"b\": { } } "))
	f.Add([]byte(`{"cut":["short`))
	f.Fuzz(func(t *testing.T, text []byte) {
		v, rest := firstValue(text)
		var want any
		if json.Unmarshal(text, &want) != nil || !utf8.Valid(text) {
			return
		}
		if got := tree(v); !reflect.DeepEqual(got, want) || len(bytes.TrimSpace(rest)) > 0 {
			t.Errorf("%q gave %v and left %q; want %v", text, got, rest, want)
		}
	})
}
