package guard

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// ParameterUnread is the code of [UnreadParameter].
const ParameterUnread = "parameter.unread"

// UnreadParameter warns of a parameter that no world has read. It takes the names that the worlds have asked for.
func UnreadParameter(name string, asked []string) *finding.Finding {
	const maxShown = 12
	evidence := "It has asked for no parameter at all."
	advice := "If it takes this value as it is made, the setting is env." + name
	if len(asked) > 0 {
		evidence = "It has asked for " + strings.Join(asked[:min(len(asked), maxShown)], ", ") + "."
		if nearest := config.Nearest(name, asked); 2*levenshtein.ComputeDistance(name, nearest) <= len(name)+1 {
			advice = "The nearest is parameters." + nearest
		}
	}
	headline := fmt.Sprintf("the environment has never read parameters.%s, so the setting changes nothing", name)
	return finding.New(finding.Warning, ParameterUnread, headline, evidence, advice).In(name)
}
