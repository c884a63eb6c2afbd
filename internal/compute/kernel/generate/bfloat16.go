package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Neither avo nor Go's assembler knows the instructions of AVX512-BF16. So each is emitted as another that has
// operands of the same form, and that no kernel uses. Once avo has chosen the registers, encodeBFloat16 puts
// the true instruction's bytes in its place.
var standIns = map[string]struct {
	name           string
	prefix, opcode byte // the prefix is EVEX's field pp; both are in the map 0F38
}{
	"VPDPWSSD":  {"VDPBF16PS", 2, 0x52},
	"VPACKUSDW": {"VCVTNE2PS2BF16", 3, 0x72},
}

// avx512BF16 is AVX-512, but for the multiply-add in a product's tile, which takes pairs of bfloat16.
var avx512BF16 = x86{name: "BF16", size: avx512.size, pairs: true}

func (x x86) addTileProduct(sum, left vector, right operand) {
	if x.pairs {
		VPDPWSSD(op(right), op(left), op(sum))
	} else {
		x.addProduct(sum, left, right)
	}
}

// round gives the values of low as bfloat16, and then those of high.
func (x x86) round(low, high vector) vector {
	both := x.vector()
	VPACKUSDW(op(low), op(high), op(both))
	return both
}

func (x x86) roundings() {
	end := x.function("pairColumns", "func(to, from *float32, blocks int)")
	to, from := x.cursor("to"), x.cursor("from")
	x.repeat("blocks", func() {
		values := x.load(from.at(0))
		VMOVUPS(x.round(values, values).(reg.VecVirtual).AsY(), op(to.at(0)))
		to.skip(2 * block)
		from.skip(4 * block)
	})
	end()

	interleave := GLOBL("interleave", RODATA|NOPTR)
	for i := range block {
		DATA(4*i, U32(uint32(block+i)<<16|uint32(i)))
	}
	end = x.function("pairRow", "func(to, first, second *float32, blocks int)")
	order := x.load(interleave)
	to, first, second := x.cursor("to"), x.cursor("first"), x.cursor("second")
	x.repeat("blocks", func() {
		pairs := x.round(x.load(first.at(0)), x.load(second.at(0)))
		VPERMW(op(pairs), op(order), op(pairs))
		x.store(to.at(0), pairs)
		for _, c := range []cursor{to, first, second} {
			c.skip(4 * block)
		}
	})
	end()
}

var threeRegisters = regexp.MustCompile(`(?m)^\t(\w+) +Z(\d+), Z(\d+), Z(\d+)$`)

func encodeBFloat16(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	encoded := threeRegisters.ReplaceAllStringFunc(string(text), func(line string) string {
		match := threeRegisters.FindStringSubmatch(line)
		actual, isStandIn := standIns[match[1]]
		if !isStandIn {
			return line
		}
		var registers [3]byte
		for i, digits := range match[2:] {
			number, _ := strconv.Atoi(digits)
			registers[i] = byte(number)
		}
		bytes := evex(actual.prefix, actual.opcode, registers[2], registers[1], registers[0])
		return "\t" + rawInstruction(bytes, actual.name+" Z"+strings.Join(match[2:], ", Z"))
	})
	encoded = strings.ReplaceAll(encoded, "// BYTE ", "BYTE ")
	return os.WriteFile(path, []byte(encoded), 0o666)
}

// rawInstruction is a line of assembly. Given to avo as a comment, it too is put in place by encodeBFloat16.
func rawInstruction(bytes []byte, name string) string {
	var parts []string
	for _, b := range bytes {
		parts = append(parts, fmt.Sprintf("BYTE $%#02x", b))
	}
	return strings.Join(parts, "; ") + " // " + name
}

// evex enindices an instruction on three 512-bit registers. The prefix holds their high bits, inverted.
func evex(prefix, opcode, to, left, right byte) []byte {
	notBit := func(register, bit, place byte) byte { return ^register >> bit & 1 << place }
	const map0F38, always, length512, registersOnly = 2, 4, 0x40, 0xc0
	return []byte{
		0x62,
		notBit(to, 3, 7) | notBit(right, 4, 6) | notBit(right, 3, 5) | notBit(to, 4, 4) | map0F38,
		^left&15<<3 | always | prefix,
		length512 | notBit(left, 4, 3),
		opcode,
		registersOnly | to&7<<3 | right&7,
	}
}

// vendor gives the first four letters of the name of the processor's maker.
func (x x86) vendor() {
	TEXT("vendor"+x.name, NOSPLIT, "func() uint32")
	XORL(reg.EAX, reg.EAX)
	XORL(reg.ECX, reg.ECX)
	CPUID()
	Store(reg.EBX, ReturnIndex(0))
	RET()
}
