#include "core/methods/marginals/marginal_methods.h"

#include "core/base/option_specs.h"
#include "core/methods/marginals/history_fit.h"
#include "core/methods/marginals/history_model.h"
#include "core/methods/marginals/refine.h"
#include "core/privacy/sites/joint.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

using namespace marginals;

constexpr double cellsPerMegabyte = 0x1p20 / sizeof(double);
/// Rounds for each column follow the root of the records to the noise of one round for each.
constexpr double roundFactor = 0.075;
constexpr double aimHistogramShare = 0.18;
constexpr double aimChoiceShare = 0.1;
constexpr double mstHistogramShare = 0.3;
constexpr double mstChoiceShare = 0.3;
/// A pair's noise grows with the square of the bins, so they follow the root of records to noise.
constexpr double binFactor = 0.4;
/// AIM's bins leave room for cliques of this many numbers on average.
constexpr double cliqueWidth = 3.2;
/// Histories get this many times the rounds of a flat table, and their own factor for the bins.
constexpr double historyRoundFactor = 1.5;
constexpr double historyBinFactor = 0.6;
/// A value needs this many deviations of a round's noise to get a bin.
constexpr double binDeviations = 4;

/// What the radii for clipping people cost, out of the step that measures.
constexpr double radiusShareOfMeasuring = 0.06;

constexpr auto histogramStep = stepKey("Column histograms");
constexpr auto choiceStep = stepKey("Choice of marginals");
constexpr auto measureStep = stepKey("Marginals");

/// The columns that a run may come to model, by what is declared.
double expectedColumns(const Setting& setting) {
    const auto& specs = setting.declarations.schema.columns;
    const auto unmodelled = std::ranges::count_if(specs, [](const ColumnSpec& spec) {
        return spec.type == ColumnType::Identifier || spec.type == ColumnType::Text ||
               spec.type == ColumnType::Drop;
    });
    return std::max(1.0, static_cast<double>(setting.outline.columns.size() - unmodelled));
}

class MarginalMethod final : public Method {
public:
    enum class Kind { Aim, Mst };

    explicit MarginalMethod(Kind kind) : m_adaptive(kind == Kind::Aim) {}

    MethodInfo info() const override {
        std::vector<OptionSpec> options{
            {.name = "important",
             .title = phrase("Important columns"),
             .type = OptionSpec::Type::Columns,
             .help = phrase("Columns whose links to the others get more of the budget.")},
            option::number("bins", phrase("Bins for a number"), OptionSpec::Type::Integer, "auto",
                           2, 128,
                           phrase("More bins show finer links between columns, with more noise.")),
            option::number("max-size", phrase("Largest model (MB)"), OptionSpec::Type::Real, "2",
                           0.01, mostModelCells / cellsPerMegabyte,
                           phrase("A larger model can hold more links, and takes longer to fit."))};
        if (!m_adaptive) {
            return {"mst",
                    phrase("Marginals on a tree (MST)"),
                    phrase("The quickest for tables; it keeps only each column's strongest links."),
                    {DataKind::Table},
                    options};
        }
        options.push_back(option::number(
            "rounds", phrase("Rounds"), OptionSpec::Type::Integer, "auto", 1, 2000,
            phrase("About how many marginals to measure; more of them are each noisier.")));
        options.push_back(
            option::choice("refine", phrase("Refine at a large ε"), {"auto", "true", "false"},
                           phrase("Where the noise allows, also measure triples and the values "
                                  "within bins. It takes several times as long, so auto does it "
                                  "for up to two million records."),
                           "auto"));
        options.push_back(
            option::path("public", phrase("Public table"),
                         phrase("A public table with the same columns, or the model of an earlier "
                                "run. The run starts from its links.")));
        options.push_back(option::flag("histories", phrase("Keep histories"), true,
                                       phrase("With a person column, each synthetic person gets "
                                              "several rows that belong together.")));
        options.push_back(option::number(
            "colluders", phrase("Colluding sites"), OptionSpec::Type::Integer, "1", 0, 99,
            phrase("Across sites: ε holds if up to this many tell the aggregator all they know.")));
        return {.name = "aim",
                .title = phrase("Adaptive marginals (AIM)"),
                .summary = phrase("The best for most tables, also at several sites; it measures "
                                  "the links that matter most."),
                .kinds = {DataKind::Table},
                .options = options,
                .runsJointly = true};
    }

    MethodPlan plan(const Setting& setting) const override {
        if (setting.outline.kind != DataKind::Table)
            throw badInput(phrase("The method %1 takes tables only.", info().name),
                           phrase("Choose another method, such as mixture."));
        for (const QString& name : setting.options.columns("important"))
            setting.outline.column(name);
        const bool keepsHistories =
            m_adaptive && setting.options.flag("histories") && setting.sites == 1;
        if (setting.sites > 1 && !setting.options.path("public").isEmpty())
            throw badInput(phrase("A run across sites cannot start from a public table."),
                           phrase("Leave out the option public."));
        if (keepsHistories && !setting.declarations.person.isEmpty() &&
            !setting.options.path("public").isEmpty())
            throw badInput(phrase("A run that keeps histories cannot start from a public table."),
                           phrase("Leave out the option public, or set histories=false."));
        // Across sites there is no exponential mechanism, and keys cost more.
        return {.accounting = setting.sites > 1 ? Accounting::Gaussian : Accounting::Concentrated,
                .steps = {{histogramStep, histogramShare()},
                          {choiceStep, choiceShare()},
                          {measureStep, 1 - histogramShare() - choiceShare()}},
                .sideOptions = m_adaptive ? QStringList{"public"} : QStringList(),
                .discoveryGain = setting.sites > 1 ? 1.5 : 1,
                .weighsRows = true,
                .keepsHistories = keepsHistories};
    }

    Forecast forecast(const Setting& setting, const Plan& plan, double records) const override {
        const double columns = expectedColumns(setting);
        const auto step = std::ranges::find(plan.steps(), measureStep, &PlanStep::name);
        const double share = step == plan.steps().end() ? 1 : step->share;
        const double clarity = std::max(1.0, records) / plan.countNoise(share);
        const double first =
            setting.sites > 1 ? 1 : 1 - secondShare(setting.options, columns, records, clarity);
        const double noise = plan.countNoise(
            share * first / rounds(setting.options, columns, clarity * std::sqrt(first)));
        // The total variation that this noise puts on a marginal of five values by five.
        const double error = std::min(1.0, 0.4 * noise * 25 / std::max(1.0, records));
        const double size = setting.options.real("max-size").value_or(1);
        const double refining = first < 1 ? 0.3 * std::min(columns, 60.0) : 0;
        const double fitting =
            m_adaptive ? 0.04 * columns * (1 + size / 2) + refining : 0.002 * columns;
        Forecast result{.noise = error,
                        .seconds = 0.05 + fitting + records * columns * (1.5e-7 + 1e-9 * columns),
                        .megabytes = 40 + 20 * size + records * columns * 16e-6};
        result.summary = phrase("Each measured count will be off by about %1 of the %2 records.",
                                std::ceil(noise), std::round(records));
        if (error >= Forecast::mostlyNoise)
            result.summary += ' ' + phrase("The output will be mostly noise. Raise ε, drop "
                                           "columns or bring more records.");
        else if (error >= Forecast::mostlyNoise / 5)
            result.summary += ' ' + phrase("Only common values and strong links will survive.");
        return result;
    }

    std::unique_ptr<Model> fit(const Fitting& given) const override {
        if (given.domain.hasHistories)
            return fitWithHistories(given);
        const Domain domain = withSizeColumn(given.domain, given.records.rowsPerWeight.size());
        PrivateRecords records = given.records;
        records.columns.resize(domain.columns.size(), records.sizeClasses);
        const Fitting fitting{given.curator,  domain,     records,   given.setting,
                              given.progress, given.show, given.warn};
        Allowance histograms = fitting.curator.claim(histogramStep);
        Allowance choosing = fitting.curator.claim(choiceStep);
        Allowance measuring = fitting.curator.claim(measureStep);
        const Options& options = fitting.setting.options;
        const JointSeat* seat = fitting.curator.seat();
        const auto columns = static_cast<double>(modelledColumns(fitting.domain).size());
        const double mostCells = options.real("max-size").value_or(1) * cellsPerMegabyte;
        // Weighed rows get their share back in the tree, where tilts cannot follow.
        const double second = given.records.rowsPerWeight.empty() && seat == nullptr
                                  ? secondShare(options, columns, domain.records,
                                                domain.records / measuring.countNoise())
                                  : 0;
        Allowance choosingLater = choosing.take(second);
        Allowance measuringLater = measuring.take(second);
        const double roundCount =
            rounds(options, columns, fitting.domain.records / measuring.countNoise());
        const auto side = given.setting.side.find("public");
        const bool startsFromPublic = side != given.setting.side.end();
        // A public table's links are known in bins that are too fine to measure.
        const double binNoise =
            measuring.countNoise() * std::sqrt(roundCount) / (startsFromPublic ? 5 : 1);
        const BinLimits limits = binLimits(fitting, columns, binNoise, mostCells);
        if (columns < 2) {
            histograms.merge(choosing.take(1));
            histograms.merge(measuring.take(1));
        }

        Survey survey(fitting,
                      learnBins(fitting.curator, std::move(histograms), fitting.domain,
                                fitting.records, limits, fitting.progress.part(0, 0.1)),
                      mostCells);
        if (survey.variables().size() >= 2 && fitting.curator.plan().unit().maxRows > 1)
            survey.chooseRadii(measuring.take(radiusShareOfMeasuring));
        const double end = second > 0 ? 0.3 : 1;
        if (startsFromPublic)
            startFromPublic(survey, given, side->second, mostCells / 2,
                            fitting.progress.part(0.1, 0.1));
        const Progress linking = fitting.progress.part(0.1, 0.8 * end);
        if (survey.variables().size() >= 2 && seat != nullptr)
            runJointAim(survey, fitting, std::move(choosing), std::move(measuring), roundCount,
                        mostCells, linking);
        else if (survey.variables().size() >= 2 && m_adaptive)
            runAim(survey, std::move(choosing), std::move(measuring), roundCount, mostCells,
                   linking);
        else if (survey.variables().size() >= 2)
            runMst(survey, std::move(choosing), std::move(measuring), linking);
        graphical::Field field = survey.lastFit(fitting.progress.part(0.8 * end, end));
        Refinement refinement;
        if (second > 0 && survey.variables().size() >= 2)
            refinement = refine(survey, field, std::move(choosingLater), std::move(measuringLater),
                                fitting.progress.part(end, 1));
        return survey.finish(given.domain, std::move(field), std::move(refinement));
    }

    std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state) const override {
        if (domain.hasHistories)
            return HistoryModel::load(domain, state);
        return MarginalModel::load(domain, state);
    }

private:
    std::unique_ptr<Model> fitWithHistories(const Fitting& fitting) const {
        HistoryFunds funds{fitting.curator.claim(histogramStep), fitting.curator.claim(choiceStep),
                           fitting.curator.claim(measureStep)};
        const Options& options = fitting.setting.options;
        const auto inherited = static_cast<double>(
            std::ranges::count_if(fitting.domain.columns, [](const Column& column) {
                return column.inherited && column.isModelled();
            }));
        const double columns =
            static_cast<double>(modelledColumns(fitting.domain).size()) - inherited;
        const double noise = funds.measuring.countNoise();
        // A parent's columns need no links among themselves, so they count for less.
        const double links =
            std::ceil(historyRoundFactor * rounds(options, columns + 1 + std::sqrt(inherited),
                                                  fitting.domain.records / noise));
        const double each = noise * std::sqrt(links + columns);
        // A row follows the one before it closely, so that table is sparse and bears more bins.
        const double ranges =
            std::clamp(historyBinFactor * std::sqrt(fitting.domain.records / each), 4.0, 16.0);
        return fitHistories(fitting, std::move(funds), links,
                            {.ranges = options.integer("bins").value_or(static_cast<int>(ranges)),
                             .categories = 64,
                             .leastCount = 3 * each});
    }

    double secondShare(const Options& options, double columns, double records,
                       double clarity) const {
        constexpr double mostRefinedRecords = 2e6;
        const QString wish = m_adaptive ? options.choice("refine") : "false";
        return wish == "true" || (wish == "auto" && records <= mostRefinedRecords)
                   ? refiningShare(columns, clarity)
                   : 0;
    }
    double histogramShare() const { return m_adaptive ? aimHistogramShare : mstHistogramShare; }
    double choiceShare() const { return m_adaptive ? aimChoiceShare : mstChoiceShare; }

    /// `clarity` is the records over the noise of one count that takes the whole measuring step.
    double rounds(const Options& options, double columns, double clarity) const {
        if (!m_adaptive || columns < 2)
            return std::max(1.0, columns - 1);
        const double each =
            std::clamp(roundFactor * std::sqrt(clarity / std::sqrt(columns)), 2.0, 4.0);
        const double usual = std::min({each * columns, columns * (columns - 1), 2000.0});
        return options.integer("rounds").value_or(static_cast<int>(usual));
    }

    /// `noise` is that of one round.
    BinLimits binLimits(const Fitting& fitting, double columns, double noise,
                        double mostCells) const {
        // A tree of pairs must fit the cap, and AIM needs room for wider cliques.
        const double cellsEach = mostCells / std::max(1.0, columns);
        const double inPairs = std::sqrt(cellsEach);
        const double roomy =
            m_adaptive && columns > 2 ? std::pow(cellsEach, 1 / cliqueWidth) : inPairs / 2;
        const double clear = binFactor * std::sqrt(fitting.domain.records / noise);
        const int ranges = fitting.setting.options.integer("bins").value_or(
            static_cast<int>(std::clamp(std::min(clear, roomy), 3.0, 64.0)));
        return {.ranges = std::min(ranges, static_cast<int>(inPairs / 2) + 1),
                .categories = static_cast<int>(std::min(inPairs - 1, 255.0)),
                .leastCount = binDeviations * noise};
    }

    bool m_adaptive;
};

} // namespace

const Method& aimMethod() {
    static const MarginalMethod method(MarginalMethod::Kind::Aim);
    return method;
}

const Method& mstMethod() {
    static const MarginalMethod method(MarginalMethod::Kind::Mst);
    return method;
}

} // namespace understudy
