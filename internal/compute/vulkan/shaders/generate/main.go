// Command generate compiles each shader in the working folder to SPIR-V.
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	compiler, err := exec.LookPath("glslangValidator")
	if err != nil {
		log.Fatal("compiling the shaders needs glslangValidator, from Debian's glslang-tools or the Vulkan SDK")
	}
	sources, err := filepath.Glob("*.comp")
	if err := errors.Join(err, os.RemoveAll("spirv"), os.Mkdir("spirv", 0o777)); err != nil {
		log.Fatal(err)
	}
	for _, source := range sources {
		target := filepath.Join("spirv", strings.TrimSuffix(source, ".comp")+".spv")
		if out, err := exec.Command(compiler, "--target-env", "vulkan1.0", "-g0", "-o", target, source).CombinedOutput(); err != nil {
			log.Fatalf("%v\n%s", err, out)
		}
	}
}
