#include "core/methods/mixing/roles.h"

#include "core/base/dispatch.h"
#include "core/base/packing.h"
#include "core/encoders/codes.h"
#include "core/encoders/private_moments.h"
#include "core/methods/mixing/mixing_model.h"
#include "core/methods/mixing/restore.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::mixing {
namespace {

/// The standard deviation that a table's numbers are scaled to: about that of a category.
constexpr double numberSpread = 0.3;

class MixingSite final : public SiteRole {
public:
    MixingSite(const Setting& setting, const Seat& seat)
        : m_seat(seat),
          m_choices(setting),
          m_space(openSpace(seat.domain, m_choices)),
          m_points{m_space.encode(seat.curator, seat.records),
                   classesOf(seat.curator, seat.domain, seat.records)},
          m_mixer(seat.curator, m_points.groups, classes()) {}

    QCborMap answer(const QCborMap& request) override {
        const QString task = request.value("do").toString();
        if (task == "survey" && m_sizes.empty())
            return survey();
        if (task == "begin" && !m_sizes.empty() && !m_begun)
            return begin(request);
        const auto group = static_cast<std::size_t>(request.value("class").toInteger(-1));
        const auto count = static_cast<std::size_t>(request.value("count").toInteger());
        if (task != "mix" || count == 0 ||
            count > std::min(m_mixer.left(group), mixesPerMessage(m_space.width())))
            throw badInput(
                phrase("The aggregator asked for something that the study does not allow."),
                phrase("Tell the study's coordinator."));
        return {{"values", pack<std::uint32_t>(m_mixer.next(group, count))}};
    }

    std::optional<double> expectedSeconds(const QCborMap& request) const override {
        const auto width = static_cast<double>(m_space.width());
        const auto mixes = static_cast<double>(request.value("count").toInteger());
        if (request.value("do") != "mix")
            return 0.3 + m_seat.sizes[m_seat.index] * (width * 2e-7 + 1e-5);
        // Each value of a mix takes noise and a mask for every site, and a sum over its records.
        return mixes * width *
               (1e-7 * static_cast<double>(m_seat.sizes.size()) + 2e-9 * m_recordsInMix);
    }

private:
    std::size_t classes() const { return classNames(m_seat.domain).size(); }

    /// Each record's vector less its class's centre, times `gains`.
    VectorFunction standardised(const MatrixD& centres, const std::vector<double>& gains) const {
        return [&](const Block& block, std::span<int>, Rows<float> out) {
            const Rows<const float> vectors = block[m_points.vectors];
            const Rows<const int> groups = block[m_points.groups];
            for (std::size_t i = 0; i < block.size(); ++i) {
                const double* centre = centres.row(std::max(0, groups(i))).data();
                for (std::size_t j = 0; j < gains.size(); ++j)
                    out(i, j) = static_cast<float>(
                        std::min(1e15, std::max(-1e15, (vectors(i, j) - centre[j]) * gains[j])));
            }
        };
    }

    PerRecord<float> residuals(const MatrixD& centres, double unit) const {
        const std::vector<double> gains(m_space.width(), 1 / unit);
        const VectorFunction function = standardised(centres, gains);
        return m_seat.curator.derive<float>(
            gains.size(), [&](const Block& block, Rows<float> out) { function(block, {}, out); });
    }

    QCborMap survey() {
        Curator& curator = m_seat.curator;
        const std::size_t width = m_space.width();
        const NoisyCounts sizes = m_mixer.sizes(curator.claim(sizesStep));
        m_sizes = sizes.values;

        Allowance forMeans = curator.claim(meansStep);
        Points points = m_points;
        // A rough start; vectors have no usual length, so theirs is measured.
        Group all{m_space.rows().centre(), m_seat.sizes[m_seat.index],
                  m_space.codec() != nullptr              ? m_space.codec()->usualLength()
                  : m_seat.domain.kind == DataKind::Table ? std::max(0.1, m_space.rows().radius())
                                                          : 0};
        all.centre.resize(width);
        double unit = 1;
        if (all.spread == 0) {
            unit = measureMagnitude(curator, forMeans.take(0.1), points.vectors);
            points.vectors = residuals({classes(), width}, unit);
            all.spread = 1;
        }
        all = locate(curator, forMeans.take(classes() > 1 ? 0.3 : 1), points.vectors, all);
        std::vector<Group> groups(classes(), all);
        if (classes() > 1) {
            for (std::size_t k = 0; k < classes(); ++k)
                groups[k].size = std::max(0.0, m_sizes[k]);
            recentre(curator, std::move(forMeans), points, groups);
        }
        MatrixD centres(classes(), width);
        double squares = 0;
        double weights = 0;
        for (std::size_t k = 0; k < classes(); ++k) {
            std::ranges::transform(groups[k].centre, centres.row(k).begin(),
                                   [&](float value) { return value * unit; });
            squares += std::max(1.0, groups[k].size) * groups[k].spread * groups[k].spread;
            weights += std::max(1.0, groups[k].size);
        }

        std::vector<Group> within{
            {std::vector<float>(width), all.size, std::sqrt(squares / weights)}};
        const PerRecord<int> kept = curator.derive<int>(1, [&](const Block& block, Rows<int> out) {
            std::ranges::transform(block[m_points.groups].values(), out.data(),
                                   [](int group) { return std::min(0, group); });
        });
        NoisyCovariance variances =
            measureCovariances(curator, curator.claim(variancesStep), Covariance::Form::Diagonal,
                               {residuals(centres, unit), kept}, within)[0];
        variances.values *= unit * unit;
        const std::array summary{sizes.noise, variances.noise * unit * unit,
                                 squares / weights * unit * unit};
        return {{"sizes", pack<double>(m_sizes)},
                {"centres", pack<double>(centres.values())},
                {"variances", pack<double>(variances.values.entries().values())},
                {"summary", pack<double>(summary)}};
    }

    QCborMap begin(const QCborMap& request) {
        const std::size_t width = m_space.width();
        const MatrixD sizes = unpackGrid(request.value("sizes"), m_seat.sizes.size(), classes());
        const MatrixD centres = unpackGrid(request.value("centres"), classes(), width);
        std::vector<double> gains = unpackRow(request.value("units"), width);
        // Whatever the other sizes are said to be, the mixer sets the noise by the rates they give.
        requireSound(std::ranges::equal(sizes.row(m_seat.index), m_sizes) &&
                     std::ranges::max(sizes.values()) < 1e12 && std::ranges::min(gains) > 1e-120);
        for (double& gain : gains)
            gain = 1 / gain;
        m_begun = true;
        const Design design =
            designMixes(m_choices, m_seat.curator.plan(), sizes, m_seat.domain.records, width);
        m_mixer.begin(mixesStep, design.mix, m_seat.index, m_seat.keys, width,
                      standardised(centres, gains));
        m_points = {};
        for (std::size_t k = 0; k < classes(); ++k)
            m_recordsInMix =
                std::max(m_recordsInMix, design.mix.rates(m_seat.index, k) * m_sizes[k]);
        return {};
    }

    Seat m_seat;
    MixingOptions m_choices;
    RecordSpace m_space;
    Points m_points;
    Mixer m_mixer;
    std::vector<double> m_sizes;
    double m_recordsInMix = 0; ///< As the noisy sizes lead one to expect.
    bool m_begun = false;
};

/// The sites' surveys, weighted by their sizes.
struct Survey {
    MatrixD sizes;
    MatrixD centres;
    std::vector<double> variances; ///< Within a class.
};

Survey poolSurveys(const std::vector<QCborMap>& answers, const std::vector<SiteStatus>& sites,
                   std::size_t classes, std::size_t width) {
    Survey survey{{0, classes}, {classes, width}};
    std::vector<double> weights(classes);
    constexpr auto diagonal = Covariance::Form::Diagonal;
    NoisyCovariance variances{{diagonal, std::vector<double>(width)}};
    double records = 0;
    for (const SiteStatus& site : sites)
        records += site.records;
    double squares = 0;
    for (std::size_t site = 0; site < answers.size(); ++site) {
        const QCborMap& answer = answers[site];
        const std::vector<double> sizes = unpackRow(answer.value("sizes"), classes);
        const MatrixD centres = unpackGrid(answer.value("centres"), classes, width);
        const std::vector<double> own = unpackRow(answer.value("variances"), width);
        const std::vector<double> summary = unpackRow(answer.value("summary"), 3);
        requireSound(std::ranges::max(sizes) < 1e12);
        survey.sizes.append(sizes);
        for (std::size_t k = 0; k < classes; ++k) {
            // A size within the noise probably means that the site lacks the class.
            const double weight = sizes[k] > std::max(1.0, 2 * summary[0]) ? sizes[k] : 1e-3;
            weights[k] += weight;
            for (std::size_t j = 0; j < width; ++j)
                survey.centres(k, j) +=
                    (centres(k, j) - survey.centres(k, j)) * weight / weights[k];
        }
        const double share = sites[site].records / records;
        variances.values.add({diagonal, own}, share);
        variances.noise = std::hypot(variances.noise, share * summary[1]);
        squares += share * summary[2];
    }
    const double usual = std::max(1e-110, squares / static_cast<double>(width));
    const Covariance shrunk = shrinkToward(variances, {diagonal, std::vector(width, usual)});
    for (const double variance : shrunk.entries().values())
        survey.variances.push_back(
            std::max({variance, std::min(variances.noise, usual) / 2, 1e-8 * usual}));
    return survey;
}

Frame frameOf(const Survey& survey, const RecordSpace& space, const MixingOptions& choices,
              DataKind kind) {
    Frame frame{survey.centres, std::vector<double>(space.width(), 1)};
    if (choices.scale && kind != DataKind::Table)
        std::ranges::transform(survey.variances, frame.units.begin(),
                               [](double variance) { return std::sqrt(variance); });
    for (const RowEncoding::Field& field : space.rows().fields()) {
        if (choices.scale && field.numeric)
            frame.units[field.offset] = std::sqrt(survey.variances[field.offset]) / numberSpread;
    }
    double squares = 0;
    for (std::size_t j = 0; j < space.width(); ++j)
        squares += survey.variances[j] / (frame.units[j] * frame.units[j]);
    for (double& unit : frame.units)
        unit *= choices.clip * std::sqrt(squares);
    return frame;
}

UNDERSTUDY_VECTORISED void addMessage(const char* bytes, std::span<std::uint32_t> sum) {
    for (std::size_t i = 0; i < sum.size(); ++i)
        sum[i] += qFromLittleEndian<quint32>(bytes + i * sizeof(quint32));
}

/// Adds up the sites' messages, in which the masks and the zero-sum noise cancel exactly.
std::vector<Matrix> collectMixes(const Coordinating& run, const MixDesign& design,
                                 const MixNoise& noise, std::size_t width,
                                 const Progress& progress) {
    const auto all = std::accumulate(design.mixes.begin(), design.mixes.end(), 0.0);
    double done = 0;
    std::vector<Matrix> mixes;
    for (std::size_t k = 0; k < design.mixes.size(); ++k) {
        Matrix& rows = mixes.emplace_back(design.mixes[k], width);
        const auto step = static_cast<float>(noise.own(k) / Mixer::stepsInNoise);
        for (std::size_t first = 0; first < rows.rows(); first += mixesPerMessage(width)) {
            progress.report(phrase("Mixing"), done / all);
            const std::size_t count = std::min(mixesPerMessage(width), rows.rows() - first);
            std::vector<std::uint32_t> sum(count * width);
            for (const QCborMap& answer :
                 run.sites.askEveryone({{"do", "mix"},
                                        {"class", static_cast<qint64>(k)},
                                        {"count", static_cast<qint64>(count)}})) {
                const QByteArray bytes = answer.value("values").toByteArray();
                requireSound(static_cast<std::size_t>(bytes.size()) ==
                             sum.size() * sizeof(quint32));
                addMessage(bytes.constData(), sum);
            }
            std::ranges::transform(sum, rows.row(first).begin(), [&](std::uint32_t value) {
                return static_cast<float>(static_cast<std::int32_t>(value)) * step;
            });
            done += static_cast<double>(count);
        }
    }
    return mixes;
}

void stateObservers(const Coordinating& run, const TrustModel& trust, const MixNoise& noise) {
    // What came before the mixes had full local noise, and counts in full for everyone.
    const double whole = run.plan.budget().epsilon();
    const auto state = [&](const QString& name, const QString& sees, double variance) {
        run.progress.checkpoint();
        run.observe({name, sees,
                     variance <= trust.againstAll()
                         ? whole
                         : run.plan.epsilonWithSampled(noise.mu(variance))});
    };
    state(phrase("The public"), phrase("the released records"), trust.againstSum(0));
    state(phrase("One site"), phrase("those, and its own noise"), trust.againstSum(1));
    state(phrase("The aggregator"), phrase("every site's messages"), trust.againstMessages(0));
    if (trust.colluders > 0)
        state(trust.colluders == 1 ? phrase("The aggregator with 1 site")
                                   : phrase("The aggregator with %1 sites", trust.colluders),
              phrase("those, and the colluding sites' keys and noise"),
              trust.againstMessages(trust.colluders));
    const double published = trust.trust == Trust::Independent ? 1 : trust.againstSum(0);
    run.observe({phrase("What the paper would claim"),
                 phrase("no guarantee: the CAPE paper counts the mixes alone, and takes the "
                        "sampling rate of all sites together for each one's"),
                 noise.epsilon(published, 1 / static_cast<double>(trust.sites)), false});
}

} // namespace

std::unique_ptr<SiteRole> makeSiteRole(const Setting& setting, const Seat& seat) {
    return std::make_unique<MixingSite>(setting, seat);
}

std::unique_ptr<Model> coordinateMixing(const Coordinating& run) {
    const MixingOptions choices(run.setting);
    const RecordSpace space = openSpace(run.domain, choices);
    const QStringList classes = classNames(run.domain);
    const std::size_t width = space.width();

    run.progress.report(phrase("Measuring the classes"), 0);
    const Survey survey = poolSurveys(run.sites.askEveryone({{"do", "survey"}}), run.sites.sites(),
                                      classes.size(), width);
    const Frame frame = frameOf(survey, space, choices, run.domain.kind);
    const Design design = designMixes(choices, run.plan, survey.sizes, run.domain.records, width);
    Story story{.sizes = survey.sizes, .trust = choices.trust.trust, .order = design.order};
    for (const SiteStatus& site : run.sites.sites())
        story.sites << site.name;
    run.show(sizesChart(story, classes));

    run.progress.report(phrase("Setting the noise"), 0.15);
    const MixNoise noise(design.mix, run.plan.sampledBudget());
    run.sites.askEveryone({{"do", "begin"},
                           {"sizes", pack<double>(survey.sizes.values())},
                           {"centres", pack<double>(frame.centres.values())},
                           {"units", pack<double>(frame.units)}});
    std::vector<Matrix> mixes =
        collectMixes(run, design.mix, noise, width, run.progress.part(0.25, 0.85));
    run.sites.finish();
    if (choices.trust.sites > 1)
        stateObservers(run, choices.trust, noise);

    Blur blur{.narrowing = design.narrowing};
    for (std::size_t k = 0; k < mixes.size(); ++k) {
        blur.noise.push_back(noise.own(k) * std::sqrt(choices.trust.againstSum(0)));
        story.noise.push_back(noise.own(k) /
                              (choices.restore ? std::sqrt(design.narrowing[k]) : 1));
    }
    if (choices.restore) {
        std::vector<double> variances = survey.variances;
        for (std::size_t j = 0; j < width; ++j)
            variances[j] /= frame.units[j] * frame.units[j];
        restoreSpread(mixes, blur, variances, run.progress.part(0.85, 0.95));
        restoreCategories(mixes, frame, space.rows().fields(), run.random, run.progress);
    }
    Domain output = run.domain;
    if (output.kind == DataKind::Images && !findEncoder(choices.encoder).info().decodes)
        becomeCodes(output, choices.encoder, codeWidth(choices, output.shape));
    return std::make_unique<MixingModel>(std::move(output), space, frame, mixes, std::move(story));
}

} // namespace understudy::mixing
