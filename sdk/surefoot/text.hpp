// Fills a text field, for a policy that was trained on one in Python or Go.
#pragma once

#include <array>

#include "basics.hpp"

namespace Surefoot {

constexpr size_t kTextSize = 128;

namespace detail {

inline bool inWord(char c) { return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }

// The bytes of the first character, or 1 if they are not UTF-8.
inline size_t characterSize(std::string_view text) {
    const int lead = static_cast<unsigned char>(text[0]);
    const size_t size = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const int least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const int most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < size; i++) {
        const int next = i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
        if (next < (i == 1 ? least : 0x80) || next > (i == 1 ? most : 0xbf)) return 1;
    }
    return size;
}

inline void countToken(std::array<float, kTextSize>& values, std::initializer_list<std::string_view> pieces) {
    uint32_t hash = 2166136261u;  // FNV-1a
    for (const std::string_view piece : pieces) {
        for (const char c : piece) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619u;
    }
    values[hash % kTextSize]++;
    values[(hash >> 16) % kTextSize]++;
}

}  // namespace detail

// Counts the words of a text in UTF-8, and its pairs of neighbouring words.
inline std::array<float, kTextSize> encodeText(std::string_view text) {
    std::array<float, kTextSize> values{};
    std::string_view before;
    while (!text.empty()) {
        size_t size = detail::characterSize(text);
        while (detail::inWord(text[0]) && size < text.size() && detail::inWord(text[size])) size++;
        const std::string_view word = text.substr(0, size);
        text.remove_prefix(size);
        if (word == " " || word == "\t" || word == "\r" || word == "\n") continue;
        detail::countToken(values, {word});
        if (!before.empty()) detail::countToken(values, {before, " ", word});
        before = word;
    }
    return values;
}

}  // namespace Surefoot
