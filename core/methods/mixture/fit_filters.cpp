#include "core/encoders/codes.h"
#include "core/encoders/image_quality.h"
#include "core/methods/mixture/fit.h"
#include "core/methods/mixture/votes.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {

double Fit::usualCandidates(double threshold) const {
    return std::clamp(m_domain.records / threshold, 100.0, 30000.0);
}

void Fit::warnUnfiltered(std::size_t classes) const {
    if (classes > 0)
        m_fitting.warn(phrase("No candidate reached the vote threshold in %1 of %2 classes, "
                              "which are left unfiltered.",
                              classes, m_classNames.size()));
}

void Fit::vote() {
    const double threshold = m_choices.voteThreshold;
    const int candidates =
        m_choices.candidates.value_or(static_cast<int>(usualCandidates(threshold)));
    warnUnfiltered(filterByVotes(m_curator, std::move(m_budget.votes), m_points, candidates,
                                 threshold, m_gaussians));
}

Grid<std::uint8_t> Fit::publicImages(const QString& option, std::size_t most) const {
    const Domain images{.kind = DataKind::Images, .shape = m_domain.shape};
    return m_fitting.setting.side.at(option)
        .recordsIn(images, std::min(most, poolLimit(images.shape)))
        .pixels;
}

ImageSet Fit::fixImages(const Model& mixture, const FittedSpace& space) {
    constexpr std::size_t mostGoodImages = 2000;
    const Progress quiet{{}, m_fitting.progress.stopRequested};
    const auto part = [this](double from, double to) { return m_fitting.progress.part(from, to); };
    const ImageShape shape = m_domain.shape;
    const double threshold = m_choices.imageVoteThreshold;
    const double usual =
        (threshold > 0 ? usualCandidates(threshold) : std::max(m_domain.records, 100.0)) /
        m_choices.keptShare;
    const auto count = static_cast<std::size_t>(
        std::min<double>(m_choices.candidates ? *m_choices.candidates : usual, poolLimit(shape)));
    report(phrase("Decoding images"), 0.96);
    const double drawn = m_choices.pooled ? 0.96 : 0.98;
    ImageSet set = ImageSet::draw(mixture, count, m_curator.random(), part(0.96, drawn));
    if (m_choices.pooled) {
        const Grid<std::uint8_t> pool = publicImages("pool", SIZE_MAX);
        set.decodeThrough(pool, encodeAll(*m_codec, pool, part(drawn, 0.98)), quiet);
    }
    report(phrase("Filtering images"), 0.98);
    std::vector<ImageSet::Score> scores;
    if (m_choices.niqe)
        scores.emplace_back(Niqe(publicImages(m_choices.reference, mostGoodImages), shape, quiet));
    if (m_choices.piqe)
        scores.emplace_back([shape](auto image) { return piqe(image, shape); });
    set.keepBest(scores, m_choices.keptShare, m_classNames.size(), quiet);
    if (threshold > 0) {
        Matrix codes =
            encodeAll(m_codec ? *m_codec : *space.codec(), set.images.pixels, part(0.99, 1));
        if (m_codec)
            codes = space.encode({.size = set.images.size, .features = std::move(codes)});
        voteOnImages(set, m_subspace.project(codes));
    }
    return set;
}

void Fit::voteOnImages(ImageSet& set, const Matrix& places) {
    auto members = set.byClass(m_classNames.size());
    std::vector<Matrix> candidates(members.size());
    std::ranges::transform(members, candidates.begin(),
                           [&](const auto& some) { return places.select(some); });
    const std::vector<double> votes =
        countVotes(m_curator, std::move(m_budget.imageVotes), m_points, candidates);
    auto vote = votes.begin();
    for (std::vector<std::size_t>& some : members) {
        for (const std::size_t image : std::exchange(some, {})) {
            if (*vote++ >= m_choices.imageVoteThreshold)
                some.push_back(image);
        }
    }
    warnUnfiltered(std::ranges::count(members, std::vector<std::size_t>()));
    set.keep(std::move(members));
}

} // namespace understudy::mixture
