#include "core/workflow/sources/test_share.h"

#include "core/base/error.h"
#include "core/data/person_ids.h"
#include "core/workflow/sources/preparation.h"

#include <QtEndian>

#include <sodium.h>

#include <array>
#include <unordered_map>

namespace understudy {
namespace {

/// SipHash under a fixed key. Stored runs rely on it to find their split, so it must never change.
template <class T>
std::uint64_t hashOf(std::span<const T> values) {
    constexpr std::array<unsigned char, crypto_shorthash_KEYBYTES> key{"test share v1"};
    std::array<unsigned char, crypto_shorthash_BYTES> hash{};
    crypto_shorthash(hash.data(), reinterpret_cast<const unsigned char*>(values.data()),
                     values.size_bytes(), key.data());
    return qFromLittleEndian<quint64>(hash.data());
}

std::uint64_t combined(std::uint64_t first, std::uint64_t second) {
    const std::array<quint64, 2> both{qToLittleEndian<quint64>(first),
                                      qToLittleEndian<quint64>(second)};
    return hashOf<quint64>(both);
}

void mixColumn(const TextColumn& column, std::vector<std::uint64_t>& hashes) {
    std::vector<std::uint64_t> ofText(column.distinct());
    for (std::size_t code = 0; code < ofText.size(); ++code)
        ofText[code] = hashOf<char>(column.text(code));
    for (std::size_t i = 0; i < hashes.size(); ++i)
        hashes[i] = combined(hashes[i], ofText[column.codes[i]]);
}

/// One draw for each record, which a person's records share.
std::vector<std::uint64_t> draws(const Dataset& data, const Unit& unit) {
    std::vector<std::uint64_t> hashes(data.size);
    if (unit.isPerson()) {
        mixColumn(personIds(data.columns[data.outline().column(unit.personColumn)]), hashes);
        return hashes;
    }
    for (std::size_t i = 0; i < data.size && data.kind != DataKind::Table; ++i) {
        hashes[i] = data.kind == DataKind::Vectors ? hashOf(data.features.row(i))
                    : data.shape                   ? hashOf(data.pixels.row(i))
                                                   : hashOf<std::uint8_t>(data.pictures[i].pixels);
    }
    for (const TextColumn& column : data.columns) {
        if (!column.derived)
            mixColumn(column, hashes);
    }

    // Equal records are different people, so each gets a draw of its own. One more of them adds one
    // draw and changes none.
    std::unordered_map<std::uint64_t, std::uint64_t> seen;
    seen.reserve(data.size);
    for (std::uint64_t& hash : hashes)
        hash = combined(hash, seen[hash]++);
    return hashes;
}

Dataset part(const Dataset& data, const Request& request, bool setAside) {
    checkTestShare(request.testShare);
    const std::vector<std::uint64_t> hashes = draws(data, request.unit);
    std::vector<std::size_t> records;
    for (std::size_t i = 0; i < hashes.size(); ++i) {
        if ((static_cast<double>(hashes[i] >> 11) * 0x1p-53 < request.testShare) == setAside)
            records.push_back(i);
    }
    return data.select(records);
}

} // namespace

double suggestedTestShare(const Request& request) {
    constexpr double smallShare = 0.1;
    constexpr double leastEpsilon = 0.5;
    // Below that ε noise is most of the error, and a named analysis needs every record.
    const bool costsLittle = request.budget.epsilon() >= leastEpsilon &&
                             request.analyses.isEmpty() && request.sites == Sites();
    return costsLittle ? smallShare : 0;
}

void checkTestShare(double share) {
    if (!(share >= 0 && share <= 0.5))
        throw badInput(phrase("The test share cannot be %1.", share),
                       phrase("Give a fraction from 0 to 0.5, such as 0.2."));
}

std::shared_ptr<const Dataset> keptData(const Source& source, const Request& request) {
    if (request.testShare == 0)
        return preparedData(source.data, request.schema);
    return preparedData(std::make_shared<const Dataset>(part(*source.data, request, false)),
                        request.schema);
}

Dataset testData(const Source& source, const Request& request) {
    return *preparedData(std::make_shared<const Dataset>(part(*source.data, request, true)),
                         request.schema);
}

} // namespace understudy
