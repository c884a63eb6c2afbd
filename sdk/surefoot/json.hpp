// Reads the JSON in a policy file. It builds no tree, so a large document takes little memory.
#pragma once

#include <cfloat>
#include <cmath>

#include "basics.hpp"

namespace Surefoot::detail {

class JsonObject;

// A view of one value. One that is absent or null reads as zero or empty. So does one that is malformed
// or of another type, and that also sets the flag which all of a document's values share.
class Json {
public:
    Json(std::string_view source, bool* malformed)
        : source_(source == "null" ? std::string_view() : source), malformed_(malformed) {}

    bool flag() const {
        expect(source_.empty() || source_ == "true" || source_ == "false");
        return source_ == "true";
    }

    // It does not use strtod, whose decimal point depends on the locale.
    double number() const {
        if (source_.empty()) return 0;
        size_t at = source_[0] == '-' ? 1 : 0;
        double digits = 0;
        expect(readDigits(at, digits) > 0);
        const size_t decimals = skipOne(at, '.') ? readDigits(at, digits) : 0;
        double exponent = 0;
        if (skipOne(at, 'e') || skipOne(at, 'E')) {
            const bool negative = !skipOne(at, '+') && skipOne(at, '-');
            expect(readDigits(at, exponent) > 0);
            exponent = negative ? -exponent : exponent;
        }
        if (!expect(at == source_.size() && at <= kLongestNumber)) return 0;
        exponent = clamped(exponent - static_cast<double>(decimals), -200.0, 200.0);
        const double size = exponent < 0 ? digits / std::pow(10.0, -exponent) : digits * std::pow(10.0, exponent);
        return source_[0] == '-' ? -size : size;
    }

    float real() const { return static_cast<float>(clamped<double>(number(), -FLT_MAX, FLT_MAX)); }

    // A whole number that is not negative, and fits in an int.
    size_t count() const {
        const double value = number();
        return expect(value >= 0 && value <= INT32_MAX && value == std::floor(value)) ? static_cast<size_t>(value) : 0;
    }

    std::string text() const {
        std::string decoded;
        if (source_.empty() || !expect(source_[0] == '"')) return decoded;
        for (size_t at = 1; at + 1 < source_.size();) {
            const char c = source_[at++];
            if (c == '\\') {
                unescape(at, decoded);
            } else {
                decoded += c;
            }
        }
        return decoded;
    }

    // A longer list is cut after one item too many, so that the caller can tell.
    std::vector<Json> items(size_t limit) const {
        std::vector<Json> all;
        for (size_t at = open('['); all.size() <= limit && hasNext(at, ']', all.empty());) all.push_back(take(at));
        return all;
    }

    std::vector<float> reals() const {
        std::vector<float> all;
        for (size_t at = open('['); hasNext(at, ']', all.empty());) all.push_back(take(at).real());
        return all;
    }

    std::vector<size_t> counts() const {
        std::vector<size_t> all;
        for (size_t at = open('['); hasNext(at, ']', all.empty());) all.push_back(take(at).count());
        return all;
    }

private:
    friend class JsonObject;
    static constexpr size_t kLongestNumber = 64, kFailed = std::string_view::npos;

    bool expect(bool sound) const {
        *malformed_ = *malformed_ || !sound;
        return sound;
    }

    bool skipOne(size_t& at, char c) const {
        if (at >= source_.size() || source_[at] != c) return false;
        at++;
        return true;
    }

    void skipSpace(size_t& at) const { at = source_.find_first_not_of(" \t\r\n", at); }

    size_t readDigits(size_t& at, double& value) const {
        const size_t first = at;
        for (; at < lesser(source_.size(), kLongestNumber) && source_[at] >= '0' && source_[at] <= '9'; at++) {
            value = value * 10 + (source_[at] - '0');
        }
        return at - first;
    }

    uint32_t readHex(size_t& at) const {
        uint32_t code = 0;
        for (int i = 0; i < 4; i++) {
            const char c = at < source_.size() ? source_[at++] : ' ';
            const size_t digit = std::string_view("0123456789abcdef0123456789ABCDEF").find(c);
            code = code * 16 + (expect(digit != kFailed) ? static_cast<uint32_t>(digit % 16) : 0u);
        }
        return code;
    }

    void unescape(size_t& at, std::string& decoded) const {
        const char c = source_[at++];
        if (c != 'u') {
            const size_t known = std::string_view("\"\\/bfnrt").find(c);
            if (expect(known != kFailed)) decoded += "\"\\/\b\f\n\r\t"[known];
            return;
        }
        uint32_t code = readHex(at);
        if (code >> 10 == 0x36 && expect(skipOne(at, '\\') && skipOne(at, 'u'))) {  // a surrogate pair
            code = 0x10000 + ((code & 0x3ff) << 10) + (readHex(at) & 0x3ff);
        }
        const uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
        int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        decoded += static_cast<char>(leads[more] | code >> (6 * more));
        while (more-- > 0) decoded += static_cast<char>(0x80 | (code >> (6 * more) & 0x3f));
    }

    size_t open(char bracket) const {
        size_t at = 0;
        skipSpace(at);
        return !source_.empty() && expect(skipOne(at, bracket)) ? at : kFailed;
    }

    bool hasNext(size_t& at, char closing, bool first) const {
        if (at == kFailed || *malformed_) return false;
        skipSpace(at);
        if (!expect(at != kFailed) || skipOne(at, closing)) return false;
        return first || expect(skipOne(at, ','));
    }

    // Finds where a value ends by counting brackets, so that no nesting can overflow the stack.
    Json take(size_t& at) const {
        skipSpace(at);
        const size_t first = at;
        size_t depth = 0;
        for (bool inText = false; at < source_.size(); at++) {
            const char c = source_[at];
            if (inText) {
                at += c == '\\' ? 1 : 0;
                inText = c != '"';
            } else if (c == '"') {
                inText = true;
            } else if (c == '[' || c == '{') {
                depth++;
            } else if (depth > 0) {
                depth -= c == ']' || c == '}' ? 1 : 0;
            } else if (c == ',' || c == ':' || c == ']' || c == '}' || c <= ' ') {
                break;
            }
        }
        const bool whole = expect(at < source_.size() && at > first);
        return Json(whole ? source_.substr(first, at - first) : std::string_view(), malformed_);
    }

    std::string_view source_;
    bool* malformed_;
};

class JsonObject {
public:
    struct Member {
        std::string name;
        Json value;
    };

    explicit JsonObject(const Json& json) : absent_({}, json.malformed_) {
        for (size_t at = json.open('{'); json.hasNext(at, '}', members_.empty());) {
            std::string name = json.take(at).text();
            json.skipSpace(at);
            json.expect(json.skipOne(at, ':') && members_.size() < kMaxMembers);
            members_.push_back({std::move(name), json.take(at)});
        }
    }

    const Json& operator[](std::string_view name) const {
        for (const Member& member : members_) {
            if (member.name == name) return member.value;
        }
        return absent_;
    }

    const std::vector<Member>& members() const { return members_; }

private:
    static constexpr size_t kMaxMembers = 1 << 20;
    std::vector<Member> members_;
    Json absent_;
};

}  // namespace Surefoot::detail
