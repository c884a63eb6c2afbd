package schema_test

import (
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

func TestATextDiffersFromFloatsButAClampChangesNoCategory(t *testing.T) {
	plain := env.Group{Observation: []env.Field{env.Text("mission"), env.Categories("pits", 4)}}
	clamped := env.Group{Observation: slices.Clone(plain.Observation), Ignored: []string{"debug"}}
	clamped.Observation[1].Clamp = true
	if lines := append(schema.New(plain).Differences(clamped), schema.New(clamped).Differences(plain)...); lines != nil {
		t.Error(lines)
	}
	clamped.Observation[0].Text = false
	want := []string{"observation mission was text, and is now floats of shape [128]"}
	if got := schema.New(plain).Differences(clamped); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
