#include "core/methods/marginals/refinement.h"

#include "core/base/packing.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>
#include <numeric>

namespace understudy::marginals {
namespace {

int loadedVariable(const QCborValue& stored, std::size_t variables) {
    requireSound(stored.isInteger() && stored.toInteger() >= 0 &&
                 std::cmp_less(stored.toInteger(), variables));
    return static_cast<int>(stored.toInteger());
}

graphical::Tilt loadedTilt(const QCborValue& stored, const graphical::Sampler& sampler) {
    const graphical::Sizes& sizes = sampler.sizes();
    graphical::Tilt tilt{loadedVariable(stored["variable"], sizes.size())};
    const std::size_t width = graphical::Sampler::widthFor(sizes[tilt.variable]);
    std::size_t cells = width;
    requireSound(stored["parents"].toArray().size() <= 3);
    for (const QCborValue parent : stored["parents"].toArray()) {
        graphical::Axis axis{loadedVariable(parent["variable"], sizes.size()),
                             unpack<std::uint16_t>(parent["groups"])};
        requireSound(sampler.rankOf(axis.variable) < sampler.rankOf(tilt.variable) &&
                     std::ssize(axis.groups) == sizes[axis.variable]);
        axis.size = std::ranges::max(axis.groups) + 1;
        cells *= axis.size;
        tilt.parents.push_back(std::move(axis));
    }
    const auto matrix = [&](const char* name) {
        std::vector<float> values = unpack<float>(stored[name]);
        requireSound(values.size() == cells && std::ranges::min(values) >= 0);
        return Matrix::adopt(std::move(values), width);
    };
    tilt.factors = matrix("factors");
    tilt.shares = matrix("shares");
    return tilt;
}

} // namespace

CutBins::CutBins(int variable, const Bins& whole, std::vector<std::uint16_t> parts)
    : m_variable(variable),
      m_partsOfPieces(std::move(parts)),
      m_bins(whole.cutInto(m_partsOfPieces)) {
    const std::vector<std::uint16_t> wholes = whole.wholesOf(m_bins);
    for (std::size_t bin = 0; bin <= whole.size(); ++bin) {
        m_firsts.push_back(std::ranges::lower_bound(wholes, bin) - wholes.begin());
        m_mostParts = std::max(m_mostParts, m_firsts[bin] - m_firsts[bin - (bin > 0 ? 1 : 0)]);
    }
}

MatrixD CutBins::chances() const {
    const std::vector<double> counts = m_bins.counts();
    MatrixD chances(m_firsts.size() - 1, m_mostParts);
    for (std::size_t whole = 0; whole < chances.rows(); ++whole) {
        const auto own =
            std::span(counts).subspan(m_firsts[whole], m_firsts[whole + 1] - m_firsts[whole]);
        const double all = std::reduce(own.begin(), own.end());
        std::ranges::transform(own, chances.row(whole).begin(),
                               [&](double count) { return count / all; });
    }
    return chances;
}

graphical::Sampler Refinement::appliedTo(graphical::Sampler sampler, bool isConditioned) const {
    for (const CutBins& cut : cuts)
        sampler.addVariable(cut.variable(), cut.chances());
    for (const graphical::Tilt& tilt : tilts)
        sampler.addTilt(
            {tilt.variable, tilt.parents, tilt.factors, isConditioned ? Matrix() : tilt.shares});
    return sampler;
}

QCborValue Refinement::save() const {
    QCborArray savedCuts;
    for (const CutBins& cut : cuts)
        savedCuts << QCborMap{{"variable", cut.variable()},
                              {"parts", pack<std::uint16_t>(cut.partsOfPieces())}};
    QCborArray savedTilts;
    for (const graphical::Tilt& tilt : tilts) {
        QCborArray parents;
        for (const graphical::Axis& axis : tilt.parents)
            parents << QCborMap{{"variable", axis.variable},
                                {"groups", pack<std::uint16_t>(axis.groups)}};
        savedTilts << QCborMap{{"variable", tilt.variable},
                               {"parents", parents},
                               {"factors", pack<float>(tilt.factors.values())},
                               {"shares", pack<float>(tilt.shares.values())}};
    }
    return QCborMap{{"cuts", savedCuts}, {"tilts", savedTilts}};
}

Refinement Refinement::load(const QCborValue& stored, const std::vector<Bins>& bins,
                            const graphical::Sampler& sampler) {
    requireSound(stored["cuts"].isArray() && stored["tilts"].isArray());
    Refinement refinement;
    for (const QCborValue cut : stored["cuts"].toArray()) {
        const int variable = loadedVariable(cut["variable"], bins.size());
        requireSound(std::ranges::count(refinement.cuts, variable, &CutBins::variable) == 0);
        refinement.cuts.emplace_back(variable, bins[variable], unpack<std::uint16_t>(cut["parts"]));
    }
    const graphical::Sampler longer = refinement.appliedTo(sampler);
    for (const QCborValue tilt : stored["tilts"].toArray())
        refinement.tilts.push_back(loadedTilt(tilt, longer));
    return refinement;
}

} // namespace understudy::marginals
