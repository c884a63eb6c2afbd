// What all of Surefoot's C++ headers share. MIT licence.
//
// They are C++17, and use no exceptions or RTTI. They keep clear of the macros of Windows and Unreal,
// such as min, max and check, and they find a NaN by its bits, since games are built with fast-math.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace Surefoot {

// It is true if something went wrong.
struct [[nodiscard]] Error {
    std::string message;

    explicit operator bool() const { return !message.empty(); }
};

// A view of a caller's values, for the length of one call.
template <class T>
class Span {
public:
    Span() = default;
    Span(const T* values, size_t count) : data_(values), size_(values ? count : 0) {}
    Span(const std::initializer_list<T>& values) : Span(values.begin(), values.size()) {}
    template <size_t N>
    Span(const T (&values)[N]) : Span(values, N) {}
    template <class Container, class = decltype(std::declval<const Container&>().data())>
    Span(const Container& values) : Span(values.data(), values.size()) {}

    const T* data() const { return data_; }
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    const T* begin() const { return data_; }
    const T* end() const { return data_ + size_; }
    const T& operator[](size_t i) const { return data_[i]; }

private:
    const T* data_ = nullptr;
    size_t size_ = 0;
};

namespace detail {

constexpr double kPi = 3.14159265358979323846;

template <class T>
constexpr T lesser(T a, T b) {
    return b < a ? b : a;
}

template <class T>
constexpr T greater(T a, T b) {
    return a < b ? b : a;
}

template <class T>
constexpr T clamped(T value, T low, T high) {
    return lesser(greater(value, low), high);
}

inline bool isFinite(const float& value) {
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return (bits & 0x7f800000u) != 0x7f800000u;
}

inline bool allFinite(const float* values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!isFinite(values[i])) return false;
    }
    return true;
}

// The bounds must fit in an int.
inline bool isWholeWithin(float value, float low, float high) {
    if (!isFinite(value) || value < low || value > high) return false;
    return static_cast<float>(static_cast<int>(value)) == value;
}

// One part of a message. Control characters in a name from a file become question marks.
class Piece {
public:
    Piece(const char* literal) : text_(literal), trusted_(true) {}
    Piece(std::string_view name) : text_(name) {}
    Piece(const std::string& name) : text_(name) {}
    Piece(const Error& cause) : text_(cause.message), trusted_(true) {}
    template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
    Piece(Number value) : number_(static_cast<double>(value)), digits_(std::is_same_v<Number, float> ? 7 : 15) {}

    void appendTo(std::string& message) const {
        if (digits_ > 0) {
            char written[40];
            std::snprintf(written, sizeof written, "%.*g", digits_, number_);
            message += written;
        }
        for (const char c : trusted_ ? text_ : text_.substr(0, kLongest)) {
            const bool control = static_cast<unsigned char>(c) < ' ' || c == 0x7f;
            message += control && !trusted_ ? '?' : c;
        }
    }

private:
    static constexpr size_t kLongest = 400;
    std::string_view text_;
    double number_ = 0;
    int digits_ = 0;
    bool trusted_ = false;
};

inline std::string joined(std::initializer_list<Piece> pieces) {
    std::string message;
    for (const Piece& piece : pieces) piece.appendTo(message);
    return message;
}

inline Error failure(std::initializer_list<Piece> pieces) { return Error{joined(pieces)}; }

}  // namespace detail
}  // namespace Surefoot
