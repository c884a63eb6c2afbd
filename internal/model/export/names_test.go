package export_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestEachMacroInCSaysWhichNameItIsFor(t *testing.T) {
	t.Parallel()
	macros := [][2]string{
		{"速度", "u901F_u5EA6"}, {"高度", "u9AD8_u5EA6"}, {"höhe", "h_u00F6_he"}, {"speed", "speed"}, {"Speed", "Speed"},
		{"a.b", "a_u002E_b"}, {"a_b", "a_b"}, {"+", "u002B"}, {"radar.0", "RADAR_0"},
		{"x */ y\u202e", "x_u0020_u002A_u002F_u0020_y_u202E"},
	}
	var fields []env.Field
	var heads []env.Head
	user := "#include \"b.h\"\nint main(void) { return 0; }\n"
	for i, m := range macros {
		fields, heads = append(fields, env.Floats(m[0])), append(heads, env.Binary(m[0]))
		const check = "typedef char at%[1]d[B_OBS_AT_%[2]s + 1 == %[1]d + 1 && B_ACTION_AT_%[2]s == %[1]d ? 1 : -1];\n"
		user += fmt.Sprintf(check, i, m[1])
	}
	d := design(append(fields, env.Set("set", 1, env.Floats("*/\n#error ??/"))), heads, compute.Tanh)
	d.Name, d.SetHeads = "红队", 1
	file, header := write(t, randomPolicy(d, 1), export.Options{Format: export.C, FileName: "b.h"})
	compile(t, asC, save(t, "user.c", []byte(strings.Replace(user, "b.h", header, 1))))
	for _, want := range []string{"B_OBS_AT_u9AD8_u5EA6 1 /* 高度,", `group "红队"`} {
		if !strings.Contains(string(file.Data), want) {
			t.Errorf("the file has no %q", want)
		}
	}
}

func TestOneGameHoldsPoliciesOfAnyNamesOrIsToldWhyNot(t *testing.T) {
	t.Parallel()
	include := func(names ...string) (text string) {
		for _, name := range names {
			_, header := write(t, chooser(false), export.Options{Format: export.C, FileName: name})
			text += "#include \"" + header + "\"\n"
		}
		return text
	}
	const useBoth = "int main(void) { return u7EA2_explain(U7EA2_OK) == u84DD_explain(U84DD_DAMAGED); }\n"
	compile(t, asC, save(t, "user.c", []byte(include("红.h", "蓝.h")+useBoth)))
	clashing := save(t, "user.c", []byte(include("a-b.h", "a_b.h")))
	out, err := exec.Command(testutil.Need(t, "cc"), "-fsyntax-only", clashing).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "under another name") {
		t.Errorf("%v\n%s", err, out)
	}
}
