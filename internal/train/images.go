package train

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// checkImages refuses settings under which a group's images are past a limit.
func checkImages(c *config.Config, g env.Group, central *model.CentralDesign) error {
	err := preprocess.Check(g, algo.Images(c, g))
	if err == nil && central != nil {
		err = preprocess.Check(central.Group(), central.Images)
	}
	return refuseImages(g.Name, err)
}

// checkImageNetwork refuses one whose policy file could not be read again.
func checkImageNetwork(d model.Design) error {
	if len(d.Images) == 0 {
		return nil
	}
	return refuseImages(d.Name, d.Validate())
}

func refuseImages(group string, cause error) error {
	if cause == nil {
		return nil
	}
	return finding.Refuse(fmt.Sprintf("group %s cannot read its images under these settings: %v", group, cause),
		"Give it a smaller image.size or image.stack, or image.grey.")
}

// noteUnusedImageSettings warns of those that no group has an image for.
func (t *Trainer) noteUnusedImageSettings() {
	groups := t.groups.list()
	sees := func(g *group) bool {
		shape := g.controller.Shape()
		return shape.Image+shape.CentralImage > 0
	}
	for _, g := range groups {
		name := g.controller.Name
		unused := imageSettingsOf(g.config)
		if slices.ContainsFunc(groups, sees) { // the run's own settings are in use
			unused = slices.DeleteFunc(unused, func(key string) bool { return t.config.Groups[name].Settings[key] == nil })
		}
		if sees(g) || len(unused) == 0 {
			continue
		}
		t.Log.Note(finding.New(finding.Warning, "image.unused",
			fmt.Sprintf("group %s sees no image or grid, so these settings change nothing: %s",
				name, strings.Join(unused, ", ")),
			"An image is a field of bytes with a height and a width.").In(name))
	}
}

// imageSettingsOf names the settings that ask for something of an image.
func imageSettingsOf(c *config.Config) (keys []string) {
	defaults := config.Defaults(c.Algo)
	for _, s := range config.All {
		isForImages := strings.HasPrefix(s.Key, "image.") || s.Key == "net.encoder" && c.Net.Encoder != nn.Flat
		if isForImages && config.Format(s.Value(c)) != config.Format(s.Value(&defaults)) {
			keys = append(keys, s.Key)
		}
	}
	return keys
}
