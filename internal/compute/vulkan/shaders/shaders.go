// Package shaders holds the GLSL of the Vulkan back end, and the SPIR-V that is compiled from it.
package shaders

import "embed"

//go:generate go run ./generate

// Compiled has spirv/NAME.spv for each NAME.comp.
//
//go:embed spirv/*.spv
var Compiled embed.FS
