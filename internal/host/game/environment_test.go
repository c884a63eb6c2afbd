package game

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Nothing here listens: the guard decides before anything is bound.
func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	const token, needsToken, noAddress = "0123456789abcdef", "a token of at least 16", "is not an address"
	for _, c := range []struct{ written, token, want string }{
		{"", "", "127.0.0.1:11711"},
		{"9000", "", "127.0.0.1:9000"},
		{":9000", "", "127.0.0.1:9000"},
		{"localhost:9000", "", "127.0.0.1:9000"},
		{"[::1]:9000", "", "[::1]:9000"},
		{"0.0.0.0:9000", "", needsToken},
		{"[::]:9000", "", needsToken},
		{"[::ffff:192.0.2.1]:9000", "", needsToken},
		{"192.0.2.1:9000", token[1:], needsToken},
		{"192.0.2.1:9000", token, "192.0.2.1:9000"},
		{"trainer.example:9000", token, noAddress},
		{"127.0.0.1", "", noAddress},
		{"127.0.0.1:65536", "", noAddress},
	} {
		at, err := address("listen:"+c.written, c.token)
		wantsError := c.want == needsToken || c.want == noAddress
		if err == nil && at.String() != c.want || err != nil && (!wantsError || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("listen:%s with token %q gave %v, %v; want %s", c.written, c.token, at, err, c.want)
		}
	}
}

func TestAnAnchoredCommandKeepsItsWords(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "Ann's games")
	plain := filepath.Join(folder, "game")
	spaced := filepath.Join(folder, "big game")
	if err := os.Mkdir(folder, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{plain, spaced} {
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for line, want := range map[string][]string{
		"./game":                         {plain},
		"big game":                       {spaced},
		`"big game"  -map="a b" '' C:\x`: {spaced, "-map=a b", "", `C:\x`},
		"python3 game.py":                {"python3", "game.py"},
	} {
		anchored := Anchor("exec:"+line, folder)
		if got, err := command(anchored); err != nil || !slices.Equal(got, want) || Anchor(anchored, folder) != anchored {
			t.Errorf("%s became %s, whose words are %q, %v; want %q", line, anchored, got, err, want)
		}
	}
}

func TestTheAddressesThatRefusalsOfferAreTaken(t *testing.T) {
	offers := map[string]string{"listen:nowhere": "127.0.0.1:11711", "listen:0.0.0.0:9000": "127.0.0.1:9000"}
	for written, want := range offers {
		_, err := address(written, "")
		offered := regexp.MustCompile(`listen:[\d.:]*`).FindAllString(fmt.Sprint(err), -1)
		if offered == nil {
			t.Errorf("%s gave %v", written, err)
		}
		for _, offer := range offered {
			if at, err := address(offer, ""); err != nil || at.String() != want {
				t.Errorf("%s gave %v, %v; want %s", offer, at, err, want)
			}
		}
	}
}
