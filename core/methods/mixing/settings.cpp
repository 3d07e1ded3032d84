#include "core/methods/mixing/settings.h"

#include "core/base/dispatch.h"
#include "core/base/names.h"
#include "core/base/packing.h"
#include "core/encoders/codes.h"
#include "core/features/space.h"
#include "core/federation/study.h"
#include "core/privacy/accounting/closed_form.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::mixing {
namespace {

constexpr double mostMixes = 2'000'000;
constexpr double mostValues = 0x1p27;

UNDERSTUDY_VECTORISED void toBytes(std::span<const float> intensities, std::uint8_t* out) {
    for (std::size_t i = 0; i < intensities.size(); ++i)
        out[i] = static_cast<std::uint8_t>(
            static_cast<int>(std::min(255.0F, std::max(0.0F, intensities[i] * 255 + 0.5F))));
}

std::size_t countMixes(const Choices& choices, const Plan& plan, double records,
                       std::size_t width) {
    // A count that may be noise alone is no reason for a long run.
    const double noise =
        plan.countNoise(0.005) * std::sqrt(static_cast<double>(choices.trust.sites));
    const double usual = records > 4 * noise ? records : std::min(records, 1000.0);
    const double most = std::min(mostMixes, mostValues / static_cast<double>(width));
    return static_cast<std::size_t>(
        std::max(1.0, std::min(choices.mixes ? *choices.mixes : usual, most)));
}

} // namespace

std::vector<OptionSpec> optionSpecs() {
    using Type = OptionSpec::Type;
    return {
        {.name = "l",
         .title = phrase("Records in a mix"),
         .type = Type::Real,
         .defaultValue = "auto",
         .min = 1,
         .max = 1000,
         .help = phrase("How many records are averaged, on average. More need less noise, and "
                        "blur more."),
         .stops = {1, 2, 4, 8, 16, 32, 64, 128}},
        {.name = "trust",
         .title = phrase("Trust model"),
         .type = Type::Choice,
         .defaultValue = "masked",
         .choices = trustNames(),
         .help = phrase("Across sites: full noise on each message, noise that partly cancels, "
                        "or masks that hide all but the sum.")},
        {.name = "colluders",
         .title = phrase("Colluding sites"),
         .type = Type::Integer,
         .defaultValue = "1",
         .min = 0,
         .max = Study::mostSites - 1,
         .help = phrase("Across sites: ε holds if up to this many tell the aggregator all they "
                        "know.")},
        {.name = "draws",
         .title = phrase("Draws across sites"),
         .type = Type::Choice,
         .defaultValue = "shared",
         .choices = {"shared", "each"},
         .help = phrase("The sites share the l records by their sizes, or each draws l, as in "
                        "the CAPE paper.")},
        {.name = "restore",
         .title = phrase("Restore the spread"),
         .type = Type::Flag,
         .defaultValue = "true",
         .help = phrase("Filters the mixes' noise and undoes the narrowing that averaging "
                        "causes. It costs no ε.")},
        {.name = "mixes",
         .title = phrase("Mixes"),
         .type = Type::Integer,
         .defaultValue = "auto",
         .min = 1,
         .max = mostMixes,
         .help = phrase("How many records to release; by default, the noisy count. More cannot "
                        "be drawn later.")},
        {.name = "clip",
         .title = phrase("Clipping radius"),
         .type = Type::Real,
         .defaultValue = "1",
         .min = 0.05,
         .max = 20,
         .help = phrase("As a multiple of a record's usual distance from its class's mean.")},
        {.name = "standardise",
         .title = phrase("Standardising"),
         .type = Type::Choice,
         .defaultValue = "auto",
         .choices = {"auto", "centre", "scale"},
         .help = phrase("Subtract the class's mean, or also give numbers one scale. Auto scales "
                        "all but images.")},
        {.name = "encoder",
         .title = phrase("Image encoder"),
         .type = Type::Choice,
         .defaultValue = "dct",
         .choices = encoderNames(),
         .help = phrase("How images become vectors.")},
        {.name = "dimension",
         .title = phrase("Values in a code"),
         .type = Type::Integer,
         .defaultValue = "auto",
         .min = 1,
         .max = 4096,
         .help = phrase("The most values that the encoder keeps of an image.")}};
}

Choices::Choices(const Setting& setting)
    : order(setting.options.real("l")),
      orderAtEachSite(setting.options.choice("draws") == "each"),
      trust{enumFromName<Trust>(trustNames(), setting.options.choice("trust")), setting.sites,
            static_cast<std::size_t>(setting.options.integer("colluders").value_or(1))},
      mixes(setting.options.integer("mixes")),
      clip(setting.options.real("clip").value_or(1)),
      scale(setting.options.choice("standardise") == "auto"
                ? setting.outline.kind != DataKind::Images
                : setting.options.choice("standardise") == "scale"),
      restore(setting.options.flag("restore")),
      encoder(setting.options.choice("encoder")),
      dimension(setting.options.integer("dimension")) {
    if (trust.sites > 1 && trust.colluders >= trust.sites)
        throw badInput(
            phrase("%1 of %2 sites cannot collude against another.", trust.colluders, trust.sites),
            phrase("Set colluders to at most %1.", trust.sites - 1));
    if (trust.sites == 1 || trust.trust == Trust::Independent)
        trust = {Trust::Independent, trust.sites, trust.sites - 1};
}

QString sizesStep() {
    return phrase("Class sizes");
}
QString meansStep() {
    return phrase("Class means");
}
QString variancesStep() {
    return phrase("Variances");
}
QString mixesStep() {
    return phrase("Mixes");
}

std::vector<PlanStep> planSteps(const Setting& setting) {
    // All sites must give the mixes one share, whether or not their images' size has to be found.
    Outline outline = setting.outline;
    outline.shape = ImageShape{1, 1, 1};
    double open = 0;
    for (const PlanStep& step : planDiscovery(outline, setting.declarations))
        open += step.share;
    // What comes before the mixes needs a certain sharpness, and each site pays for it alone.
    const double before = (0.17 + 0.5 * open) * std::pow(static_cast<double>(setting.sites), 0.3) /
                          std::sqrt(setting.budget.epsilon());
    return {{sizesStep(), 0.08},
            {meansStep(), 0.67},
            {variancesStep(), 0.25},
            {mixesStep(), 1 - std::clamp(before, 0.05 + 0.3 * open, 0.6), PlanStep::Kind::Sampled}};
}

double mixesShare(const Plan& plan) {
    const auto step = std::ranges::find(plan.steps(), mixesStep(), &PlanStep::name);
    expect(step != plan.steps().end(), "a step for the mixes");
    return step->share;
}

std::size_t codeWidth(const Choices& choices, ImageShape shape) {
    if (choices.dimension)
        return *choices.dimension;
    if (choices.encoder == "dct")
        return shape.channels == 1 ? 128 : 192;
    return choices.encoder == "pixels" ? 4096 : 512;
}

Space::Space(const Domain& domain, const QString& encoder, std::size_t width)
    : m_domain(domain), m_classes(mixture::classNames(domain)), m_encoder(encoder) {
    if (domain.kind == DataKind::Images) {
        m_codec = findEncoder(encoder).open(domain.shape, width);
        m_width = m_codec->width();
        if (!findEncoder(encoder).info().decodes)
            becomeCodes(m_domain, encoder, width);
    } else if (domain.kind == DataKind::Table) {
        m_rows = RowEncoding(domain, mixture::classColumn(domain));
        m_width = std::max<std::size_t>(1, m_rows.width());
    } else {
        m_width = domain.dimension;
    }
}

Space::Space(const Domain& domain, const Choices& choices)
    : Space(domain, choices.encoder, codeWidth(choices, domain.shape)) {}

std::vector<float> Space::centre() const {
    std::vector<float> centre = m_rows.centre();
    centre.resize(m_width);
    return centre;
}

double Space::spread() const {
    return m_codec                            ? m_codec->usualLength()
           : m_domain.kind == DataKind::Table ? std::max(0.1, m_rows.radius())
                                              : 0;
}

PerRecord<float> Space::encode(Curator& curator, const PrivateRecords& records) const {
    if (m_codec)
        return encodePrivately(curator, *m_codec, records.pixels);
    if (m_domain.kind == DataKind::Vectors)
        return records.features;
    return curator.derive<float>(m_width, [&](const Block& block, Rows<float> out) {
        m_rows.encode(block, records.columns, out);
    });
}

bool Space::decodesSlowly() const {
    return m_domain.kind == DataKind::Images && m_codec->isSlow();
}

Records Space::decode(Matrix vectors, const std::vector<int>& classes,
                      const Progress& progress) const {
    Records records{.size = vectors.rows()};
    if (m_domain.kind == DataKind::Table) {
        records = m_rows.decode(m_rows.width() > 0 ? vectors : Matrix(vectors.rows(), 0));
        if (const auto label = mixture::classColumn(m_domain)) {
            for (const int index : classes)
                records.columns[*label].push_back(
                    index < m_domain.columns[*label].values.size() ? index : std::nan(""));
        }
        return records;
    }
    if (!m_domain.classes.empty())
        records.labels = classes;
    if (m_domain.kind == DataKind::Vectors) {
        records.features = std::move(vectors);
        return records;
    }
    records.pixels = Grid<std::uint8_t>(records.size, m_domain.shape.values());
    decodeAll(*m_codec, vectors, m_domain.shape, progress,
              [&](std::size_t i, std::span<const float> image) {
                  toBytes(image, records.pixels.row(i).data());
              });
    return records;
}

double usualOrder(const Choices& choices, const Plan& plan, double classSize) {
    constexpr double published = 4;
    if (choices.order || !choices.restore)
        return choices.order.value_or(published);
    // The signal in a mix grows against its noise until l is near μ√n, and then shrinks again.
    // Beyond 16 it costs time and gains little, unless the trust model adds noise to make up for.
    const double most = 16 * choices.trust.againstSum(0) / choices.trust.againstAll();
    const double share = mixesShare(plan);
    const double mu = gaussianMu(share * plan.budget().epsilon(), share * plan.budget().delta());
    const double sites = choices.orderAtEachSite ? static_cast<double>(choices.trust.sites) : 1;
    return std::max(
        1.0, std::round(std::min({0.3 * mu * std::sqrt(classSize), classSize / 8, most}) / sites));
}

Design designMixes(const Choices& choices, const Plan& plan, const MatrixD& sizes, double records,
                   std::size_t width) {
    const std::size_t sites = sizes.rows();
    const std::size_t classes = sizes.cols();
    std::vector<double> totals(classes);
    for (std::size_t cell = 0; cell < sites * classes; ++cell)
        totals[cell % classes] += sizes.values()[cell];
    for (double& total : totals)
        total = std::max(1.0, total);
    const double all = std::accumulate(totals.begin(), totals.end(), 0.0);
    const double typical =
        std::inner_product(totals.begin(), totals.end(), totals.begin(), 0.0) / all;

    // A fixed seed, so that every site rounds the classes' shares the same way.
    Design design{.mix = {choices.trust,
                          Random(0).apportion(totals, countMixes(choices, plan, records, width)),
                          {sites, classes},
                          {sites, classes}},
                  .order = usualOrder(choices, plan, typical),
                  .narrowing = std::vector<double>(classes)};
    for (std::size_t k = 0; k < classes; ++k) {
        double floored = 0;
        for (std::size_t site = 0; site < sites; ++site)
            floored += std::max(1.0, sizes(site, k));
        for (std::size_t site = 0; site < sites; ++site) {
            // A site that draws its share of l, and is weighted by that share, has the pooled rate.
            const double own = std::max(1.0, sizes(site, k));
            const double rate =
                std::min(1.0, design.order / (choices.orderAtEachSite ? own : totals[k]));
            const double weight = 1 / (rate * (choices.orderAtEachSite ? floored : totals[k]));
            design.mix.rates(site, k) = rate;
            design.mix.weights(site, k) = weight;
            design.narrowing[k] += weight * std::max(0.1, 1 - rate) * own / floored;
        }
    }
    return design;
}

std::size_t mixesPerMessage(std::size_t width) {
    return (std::size_t{1} << 20) / width + 1;
}

std::vector<double> unpackRow(const QCborValue& value, std::size_t size) {
    std::vector<double> values = unpack<double>(value);
    requireSound(values.size() == size &&
                 std::ranges::all_of(values, [](double v) { return std::abs(v) < 1e120; }));
    return values;
}

MatrixD unpackGrid(const QCborValue& value, std::size_t rows, std::size_t cols) {
    return MatrixD::adopt(unpackRow(value, rows * cols), cols);
}

} // namespace understudy::mixing
