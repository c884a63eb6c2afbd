package env

import (
	"hash/fnv"
	"regexp"
)

// TextSize is the number of values in a [Text] field.
const TextSize = 128

// Text is a field for a word or a sentence, such as a mission. Fill it with [EncodeText].
func Text(name string) Field {
	return Field{Name: name, Kind: KindFloats, Shape: []int{TextSize}, Text: true}
}

// A word is a run of ASCII letters and digits, or any other character that is not a space.
var word = regexp.MustCompile(`[A-Za-z0-9]+|[^ \t\r\n]`)

// EncodeText fills a [Text] field's values with counts of the text's words, and of its pairs of
// neighbouring words. Each counts in two places, so that two of them seldom look alike.
func EncodeText(values []float32, text string) {
	clear(values[:TextSize])
	count := func(token string) {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(token)) // it cannot fail
		sum := hash.Sum32()
		values[sum%TextSize]++
		values[(sum>>16)%TextSize]++
	}
	words := word.FindAllString(text, -1)
	for i, w := range words {
		count(w)
		if i > 0 {
			count(words[i-1] + " " + w)
		}
	}
}
