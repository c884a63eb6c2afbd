// The container of a policy file, as docs/formats.md describes it.
#pragma once

#include <map>

#include "json.hpp"

namespace Surefoot::detail {

constexpr size_t kMaxFileBytes = size_t{1} << 30, kMaxHeaderBytes = size_t{1} << 24;
constexpr int kNewestVersion = 2;

inline uint32_t littleEndian(const char* bytes) {
    uint32_t word = 0;
    for (int i = 3; i >= 0; i--) word = word << 8 | static_cast<unsigned char>(bytes[i]);
    return word;
}

inline uint32_t crc32Of(std::initializer_list<std::string_view> parts) {
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++) table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320u : 0u);
    }
    uint32_t crc = 0xffffffffu;
    for (const std::string_view part : parts) {
        for (const char c : part) crc = crc >> 8 ^ table[(crc ^ static_cast<unsigned char>(c)) & 0xff];
    }
    return ~crc;
}

// A view of a policy file's bytes.
class TensorFile {
public:
    Error parse(std::string_view file) {
        if (file.size() > kMaxFileBytes)
            return failure({"the file has ", file.size(), " bytes; the limit is ", kMaxFileBytes});
        if (file.size() < 8 || littleEndian(file.data() + 4) != 0 || littleEndian(file.data()) > file.size() - 8) {
            return failure({"the file is damaged, or is not a policy.safetensors: it ends within its header"});
        }
        const std::string_view header = file.substr(8, littleEndian(file.data()));
        if (header.size() > kMaxHeaderBytes) {
            return failure({"the file's header has ", header.size(), " bytes; the limit is ", kMaxHeaderBytes});
        }
        if (Error error = compareChecksum(file, header)) return error;
        data_ = file.substr(8 + header.size());
        unread_ = data_.size();
        return parseHeader(header);
    }

    // The document that describes the groups.
    const std::string& groups() const { return groups_; }

    size_t values() const { return data_.size() / 4; }

    Error readVector(const std::string& name, size_t length, std::vector<float>& into) {
        return read(name, {length}, into);
    }

    Error readMatrix(const std::string& name, size_t rows, size_t columns, std::vector<float>& into) {
        return read(name, {rows, columns}, into);
    }

private:
    static Error compareChecksum(std::string_view file, std::string_view header) {
        const std::string_view key = "\"surefoot.crc32\":\"", blank = "00000000";
        const size_t found = header.find(key);
        if (found == std::string_view::npos || found + key.size() + blank.size() > header.size()) {
            return failure({"the file is damaged, or was not written by Surefoot: it has no checksum"});
        }
        const size_t at = 8 + found + key.size();
        char actual[9];
        const uint32_t crc = crc32Of({file.substr(0, at), blank, file.substr(at + blank.size())});
        std::snprintf(actual, sizeof actual, "%08x", static_cast<unsigned>(crc));
        if (file.substr(at, blank.size()) != actual)
            return failure({"the file is damaged: its checksum does not match"});
        return {};
    }

    Error parseHeader(std::string_view header) {
        const JsonObject all(Json(header, &malformed_));
        const JsonObject metadata(all["__metadata__"]);
        const std::string kind = metadata["surefoot.kind"].text(), version = metadata["surefoot.version"].text();
        groups_ = metadata["groups"].text();
        if (malformed_) return failure({"the file is damaged: its header is not JSON of the right form"});
        if (kind != "policy")
            return failure({"the file holds a ", kind, ", not a policy; use the run's policy.safetensors"});
        if (version.size() != 1 || version[0] < '1' || version[0] > '0' + kNewestVersion) {
            return failure({"the file has format version ", version, ", and these headers read up to ", kNewestVersion,
                            ": use those of a newer Surefoot"});
        }
        for (const JsonObject::Member& member : all.members()) entries_.emplace(member.name, member.value);
        return {};
    }

    Error read(const std::string& name, const std::vector<size_t>& shape, std::vector<float>& into) {
        uint64_t count = 1;
        for (const size_t axis : shape) count *= axis;
        if (count == 0) return {};  // the file may leave it out
        const auto found = entries_.find(name);
        if (found == entries_.end()) return failure({"tensor ", name, " is missing"});
        const JsonObject entry(found->second);
        if (entry["dtype"].text() != "F32" || entry["shape"].counts() != shape) {
            return failure({"tensor ", name, " does not have the type and the shape that its layer needs"});
        }
        const std::vector<size_t> range = entry["data_offsets"].counts();
        const bool inFile = !malformed_ && range.size() == 2 && range[0] <= range[1] && range[1] <= data_.size();
        // Tensors that overlapped could make a small file ask for much memory.
        if (!inFile || range[1] - range[0] != 4 * count || 4 * count > unread_) {
            return failure({"the file is damaged: the entry for tensor ", name, " is wrong"});
        }
        unread_ -= range[1] - range[0];
        into.resize(static_cast<size_t>(count));
        for (size_t i = 0; i < into.size(); i++) {
            const uint32_t bits = littleEndian(data_.data() + range[0] + 4 * i);
            std::memcpy(&into[i], &bits, sizeof bits);
        }
        if (!allFinite(into.data(), into.size()))
            return failure({"tensor ", name, " holds a number that is not finite"});
        return {};
    }

    std::string_view data_;
    size_t unread_ = 0;
    std::string groups_;
    std::map<std::string, Json> entries_;
    bool malformed_ = false;
};

}  // namespace Surefoot::detail
