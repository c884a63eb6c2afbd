package tests

import "testing"

func TestPythonDigitsThatAFloat32LosesAreNamed(t *testing.T) {
	t.Parallel()
	for world, field := range map[string]string{"Stamped": "obs[1]", "InDict": "time[0]", "vector": "obs[1]"} {
		found := train(t, "precision.py:"+world).finished("obs.precision").Findings[0]
		mentions(t, found.Message, "observation "+field, "subtract an offset such as 1700000000")
	}
	train(t, "precision.py:Stamped", "env.offset=1700000000", "steps=3000").finished().scoresAtLeast(4)
}
