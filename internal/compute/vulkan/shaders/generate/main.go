// Command generate compiles the shaders in the working folder to SPIR-V. Compilers differ in the
// bytes that they give, so it leaves alone each one that spirv/sums shows to be current.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const sumsFile = "spirv/sums"

func main() {
	log.SetFlags(0)
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	before, _ := os.ReadFile(sumsFile)
	sources, _ := filepath.Glob("*.comp")
	orphans, _ := filepath.Glob(filepath.Join("spirv", "*.spv"))
	var sums []byte
	for _, source := range sources {
		target := filepath.Join("spirv", strings.TrimSuffix(source, ".comp")+".spv")
		text, err := withIncludes(source)
		if err == nil && !bytes.Contains(before, sum(source, text, target)) {
			err = compile(source, text, target)
		}
		if err != nil {
			return err
		}
		sums = append(sums, sum(source, text, target)...)
		orphans = slices.DeleteFunc(orphans, func(name string) bool { return name == target })
	}
	err := os.WriteFile(sumsFile, sums, 0o666)
	for _, name := range orphans {
		err = errors.Join(err, os.Remove(name))
	}
	return err
}

var include = regexp.MustCompile(`(?m)^#include "(.+)"`)

func withIncludes(name string) ([]byte, error) {
	text, err := os.ReadFile(name)
	for _, match := range include.FindAllSubmatch(text, -1) {
		included, includeErr := withIncludes(string(match[1]))
		text = append(text, included...)
		err = errors.Join(err, includeErr)
	}
	return text, err
}

// sum is a line that ties a shader's text to what was compiled from it.
func sum(source string, text []byte, target string) []byte {
	compiled, _ := os.ReadFile(target)
	return fmt.Appendf(nil, "%x %s\n", sha256.Sum256(slices.Concat(text, compiled)), source)
}

func compile(source string, text []byte, target string) error {
	version := "vulkan1.0"
	if bytes.Contains(text, []byte("GL_KHR_cooperative_matrix")) {
		version = "vulkan1.2"
	}
	command := exec.Command("glslangValidator", "--target-env", version, "-g0", "-o", target, source)
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s has changed, and glslang, of version 13 or later, must compile it: %w\n%s", source, err, out)
	}
	return nil
}
