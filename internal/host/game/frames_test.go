package game

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// replay takes a game's side of a conversation, as far as it can be read.
func replay(conversation []byte) (frames, asked int, err error) {
	r := bytes.NewReader(conversation)
	h, err := readHello(r)
	shared := &sharedSpec{state: true, log: &finding.Log{}}
	if err == nil {
		_, err = shared.admit(&h)
	}
	if err != nil {
		return 0, 0, err
	}
	l := newLink(nil, h, nil, shared)
	w := &host.World{Driver: env.NewDriver(h.Spec)}
	for rest := conversation[len(conversation)-r.Len():]; len(rest) > 0; frames++ {
		var body []byte
		l.writeCall(nil, w)
		if _, body, rest, err = cutRecord(rest); err == nil {
			err = l.readFrame(body, w)
		}
		if err != nil {
			return frames, asked, err
		}
		agents, over := w.Driver.Finish()
		for _, a := range agents {
			if a.Asked && w.Fault == nil && len(w.Spoiled) == 0 {
				asked++
			}
		}
		w.Step++
		if over != env.Running || w.Fault != nil {
			w.Step, w.Fault = 0, nil
		}
	}
	return frames, asked, nil
}

// version1.bin is what sdk/testdata/market.c sent in version 1. Every release must take it.
func recorded(t testing.TB) []byte {
	conversation, err := os.ReadFile("testdata/version1.bin")
	if err != nil {
		t.Fatal(err)
	}
	return conversation
}

func TestVersion1IsUnderstood(t *testing.T) {
	if frames, asked, err := replay(recorded(t)); frames != 20 || asked != 70 || err != nil {
		t.Errorf("got %d frames, %d asks and %v", frames, asked, err)
	}
}

// skirmish is a conversation that has every record for teams and states.
func skirmish() []byte {
	pack := func(kind byte, parts ...string) string {
		m, body := beginMessage(nil, kind)
		return string(finishMessage(append(m, strings.Join(parts, "")...), body))
	}
	word := func(v uint32) string { return string(little.AppendUint32(nil, v)) }
	one := word(0) + word(0x3ff00000)
	ask := func(number uint32) string { return pack(askRecord, word(number), word(2), word(0), word(0)) }
	spawn := func(number uint32, team string) string {
		return pack(joinTeamRecord, word(number), word(1), team, word(2), team, "1", "g") + ask(number)
	}
	state := pack(stateRecord, word(1), word(0))
	match := pack(frameMessage, spawn(0, "a"), spawn(1, "b"), state) +
		pack(frameMessage, pack(endRecord, word(0), "\x03", word(0)), ask(1), pack(teamRewardRecord, one, "a")) +
		pack(frameMessage, pack(rewardRecord, word(0), one), pack(namedRewardRecord, one, "a1"), spawn(2, "a"), state) +
		pack(frameMessage, pack(rewardRecord, word(0), one), pack(verdictRecord, "\x01b"), pack(overRecord, "\x03"))
	return []byte(magic + word(version) + pack(helloMessage, `{"teams":["a","b"],"state":[{"name":"s","kind":"floats"}],`,
		`"groups":[{"name":"g","action":[{"name":"a","kind":"binary"}],`,
		`"observation":[{"name":"x","kind":"floats"},{"name":"y","kind":"floats","critic_only":true}]}]}`) + match + match)
}

func TestNoDamageToAConversationPanics(t *testing.T) {
	if frames, asked, err := replay(skirmish()); frames != 8 || asked != 8 || err != nil {
		t.Errorf("the skirmish has %d frames, %d asks and %v", frames, asked, err)
	}
	damage(t, recorded(t))
	damage(t, skirmish())
}

func damage(t *testing.T, valid []byte) {
	rng := rand.New(rand.NewPCG(1, 2))
	refused := 0
	const trials = 5000
	for range trials {
		damaged := slices.Clone(valid)
		for range 1 + rng.IntN(4) {
			damaged[rng.IntN(len(damaged))] = byte(rng.IntN([]int{8, 256}[rng.IntN(2)]))
		}
		if _, _, err := replay(damaged); err != nil {
			refused++
		}
	}
	if refused == 0 || refused == trials {
		t.Errorf("%d of %d were refused, so the damage tested little", refused, trials)
	}
}

// filmed is a conversation of one frame, in which so many agents each send an image of 0xff and then a number.
func filmed(agents, values int, image string) []byte {
	m, body := beginMessage(little.AppendUint32([]byte(magic), version), helloMessage)
	m = append(m, `{"groups":[{"name":"g","observation":[{"name":"eye","kind":"image",`+image+
		`},{"name":"x","kind":"floats"}],"action":[{"name":"a","kind":"binary"}]}]}`...)
	m, body = beginMessage(finishMessage(m, body), frameMessage)
	for number := range uint32(agents) {
		var record int
		m, record = beginMessage(m, joinRecord)
		m = finishMessage(append(little.AppendUint32(m, number), 0, 0, 0, 0, 'g'), record)
		m, record = beginMessage(m, askRecord)
		m = little.AppendUint32(little.AppendUint32(m, number), uint32(values))
		m = finishMessage(append(append(m, bytes.Repeat([]byte{0xff}, 4*values-4)...), 0, 0, 0, 0), record)
	}
	return finishMessage(m, body)
}

func TestAnImageTakesAValueForEveryFourBytes(t *testing.T) {
	for _, c := range []struct {
		agents, values, asked int
		image, refusal        string
	}{
		{200, 5293, 200, `"shape":[84,84,3]`, ""},
		{1, 8, 1, `"shape":[3,3,3],"channels_first":true`, ""},
		{1, 28, 0, `"shape":[3,3,3]`, ""},
		{1, 2, 0, `"shape":[4]`, "an image has from 2 to 4 axes"},
		{1, 2, 0, `"shape":[4096,4096,3]`, "the limit is 16777216"},
	} {
		_, asked, err := replay(filmed(c.agents, c.values, c.image))
		if asked != c.asked || (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %d asks and %v", c, asked, err)
		}
	}
}

func FuzzConversation(f *testing.F) {
	f.Add(filmed(2, 8, `"shape":[3,3,3]`))
	f.Add(filmed(1, 7, `"shape":[2,1,3,4],"channels_first":true`))
	f.Add(filmed(1, 2, `"shape":[5,5]`))
	f.Add(skirmish())
	f.Add(recorded(f))
	f.Add(recorded(f)[:900])
	f.Fuzz(func(t *testing.T, conversation []byte) {
		if frames, _, err := replay(conversation); frames > 0 && err != nil && !launcher.IsMalformed(err) {
			t.Errorf("after the hello, the only error is a malformed message; got %v", err)
		}
	})
}

func FuzzCommand(f *testing.F) {
	f.Add(`"C:\My Game\game.exe" -level 'a "b"'`)
	f.Fuzz(func(t *testing.T, line string) {
		words, err := command(execPrefix + line)
		if err == nil && (words[0] == "" || len(strings.Join(words, "")) > 3*len(line)) {
			t.Errorf("got %q", words)
		}
		if at, err := address(listenPrefix+line, ""); err == nil && !at.Addr().IsLoopback() {
			t.Errorf("%s needs a token", at)
		}
	})
}
