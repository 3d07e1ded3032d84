#include "core/workflow/sources/losses.h"

#include "core/base/parallel.h"
#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/spelling.h"
#include "core/discovery/stages.h"
#include "core/workflow/sources/inspect_column.h"
#include "core/workflow/sources/preparation.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostValues = 100;
/// The share of the records from which a class, or a loss, is worth stopping for.
constexpr double weighty = 0.01;

Loss lossOf(const TextColumn& text, Loss::Kind kind,
            const std::function<bool(std::string_view)>& isLost) {
    Loss loss{text.name, kind};
    const std::vector<std::size_t> counts = countTexts(text);
    for (std::size_t code = 0; code < counts.size(); ++code) {
        const std::string_view cell = trimmed(text.text(code));
        if (counts[code] == 0 || cell.empty() || !isLost(cell))
            continue;
        loss.values.push_back({ClassLabel::fromKey(fromUtf8(cell)).name, counts[code]});
        loss.share += static_cast<double>(counts[code]) / static_cast<double>(text.codes.size());
        if (loss.values.size() > 10 * mostValues)
            rankTallies(loss.values, mostValues);
    }
    rankTallies(loss.values, mostValues);
    return loss;
}

/// What lies outside the declared values or bounds is the holder's own choice, and no loss.
Loss lossIn(const TextColumn& text, const Column& column, const ColumnSpec& spec,
            const Dialect& dialect) {
    if (!column.isNumeric() && (column.type != ColumnType::Category || spec.values))
        return {};
    const CellCodec codec(column, dialect);
    const double slack = resolution(column) / 2;
    if (column.isNumeric())
        return lossOf(text, Loss::Kind::Tail, [&](std::string_view cell) {
            const double value = codec.parse(cell);
            return (value < column.min - slack && !spec.min) ||
                   (value > column.max + slack && !spec.max);
        });
    const QStringList markers = QStringList{column.missingMarker} + column.otherMissing;
    return lossOf(text, column.isModelled() ? Loss::Kind::Values : Loss::Kind::Column,
                  [&](std::string_view cell) {
                      const double value = codec.parse(cell);
                      return (std::isnan(value) || column.isOther(value)) &&
                             !markers.contains(fromUtf8(cell));
                  });
}

/// One for each column of the data, with a share of 0 where nothing is lost.
std::vector<Loss> lossByColumn(const Dataset& data, const Domain& domain,
                               const Declarations& declarations) {
    const Outline outline = data.outline();
    const std::vector<Question> questions = questionsOf(outline, declarations);
    std::vector<Loss> losses(questions.size());
    if (const std::optional<std::size_t> classes = classColumn(outline, declarations))
        losses[*classes] =
            lossOf(data.columns[*classes], Loss::Kind::Values,
                   [&](std::string_view cell) { return classIndex(cell, domain.classes) < 0; });
    parallelFor(domain.columns.size(), [&](std::size_t j, int) {
        if (!domain.columns[j].formula.isEmpty() ||
            !outline.columns.contains(domain.columns[j].name))
            return;
        const std::size_t own = outline.column(domain.columns[j].name);
        losses[own] =
            lossIn(data.columns[own], domain.columns[j], questions[own].spec, domain.dialect);
    });
    for (std::size_t j = 0; j < losses.size(); ++j)
        losses[j].losesClass = questions[j].label && !questions[j].spec.values &&
                               losses[j].kind != Loss::Kind::Tail && !losses[j].values.empty() &&
                               (losses[j].kind == Loss::Kind::Column ||
                                losses[j].values.front().count >= weighty * data.size);
    return losses;
}

HolderOnly<std::vector<Loss>> worstFirst(std::vector<Loss> losses) {
    std::erase_if(losses, [](const Loss& loss) { return loss.values.empty(); });
    std::ranges::stable_sort(losses, std::greater(), [](const Loss& loss) {
        return std::pair(loss.losesClass, loss.share);
    });
    return HolderOnly(std::move(losses));
}

/// Images and vectors lose only classes, so their rehearsal needs none of their values.
std::shared_ptr<const Dataset> dataToRehearse(std::shared_ptr<const Dataset> whole) {
    const Dataset& data = *whole;
    if (data.kind == DataKind::Table)
        return whole;
    Dataset labels{.kind = DataKind::Vectors,
                   .size = data.size,
                   .columns = data.columns,
                   .labelColumn = data.labelColumn};
    labels.features = Matrix(data.size, 1);
    return std::make_shared<const Dataset>(std::move(labels));
}

/// For prepared data. Declared values, gaps and combinations lose nothing, and long lists of them
/// would slow each rehearsal.
Declarations toRehearse(const Outline& outline, Declarations declarations) {
    if (outline.kind != DataKind::Table)
        return declarations;
    const std::vector<Question> questions = questionsOf(outline, declarations);
    Schema& schema = declarations.schema;
    std::erase_if(schema.columns,
                  [&](const ColumnSpec& spec) { return outline.columns.contains(spec.name); });
    for (const Question& question : questions) {
        ColumnSpec& spec = schema.columns.emplace_back(question.spec);
        if (spec.values && !spec.isList)
            spec = {.name = spec.name,
                    .type = spec.type,
                    .values = QStringList{"0"},
                    .nullable = spec.nullable,
                    .formula = spec.formula};
    }
    std::erase_if(schema.rules, [](const Rule& rule) { return !rule.combinations.empty(); });
    schema.keep.clear();
    declarations.keepsColumnsWhole = true;
    return declarations;
}

void addRehearsal(const Loss& one, double weight, Loss& all) {
    if (one.values.empty())
        return;
    all.kind = all.values.empty() || one.share > 0.5 ? one.kind : all.kind;
    all.column = one.column;
    all.share += weight * one.share;
    all.isExpected = true;
    for (const Tally& value : one.values) {
        if (std::ranges::find(all.values, value.text, &Tally::text) == all.values.end())
            all.values.push_back(value);
    }
    rankTallies(all.values, mostValues);
}

} // namespace

QString Loss::sentence() const {
    const QString percent =
        share < 0.001 ? phrase("under 0.1%") : readable(std::round(1000 * share) / 10) + '%';
    if (kind == Kind::Column)
        return isExpected ? phrase("\"%1\" will probably be exported empty.", column)
                          : phrase("\"%1\" is exported empty.", column);
    const QString what =
        kind == Kind::Tail ? phrase("values beyond its bounds") : phrase("rare values");
    return isExpected ? phrase("\"%1\" will probably lose %2, in %3 of the records: %4.", column,
                               what, percent, listTallies(values))
                      : phrase("\"%1\" lost %2, in %3 of the records: %4.", column, what, percent,
                               listTallies(values));
}

QString Loss::remedy() const {
    return kind == Kind::Values ? phrase("Declare its values from a public list.")
           : kind == Kind::Tail ? phrase("Declare its minimum and maximum.")
                                : phrase("Declare its type, and its values or bounds.");
}

HolderOnly<std::vector<Loss>> lossesOf(const Source& source, const Domain& domain,
                                       const Request& request) {
    return worstFirst(
        lossByColumn(*preparedData(source.data, request.schema), domain, request.declarations()));
}

HolderOnly<std::vector<Loss>> expectedLosses(const Source& source, const Request& request,
                                             const Progress& progress) {
    const std::shared_ptr<const Dataset> data =
        dataToRehearse(preparedData(source.data, request.schema));
    const Declarations declarations = toRehearse(data->outline(), request.declarations());
    const auto isOpen = [&](const Question& question) {
        return (data->kind == DataKind::Table || question.label) &&
               (question.mayNeedBounds() || question.mayNeedCategories());
    };
    if (std::ranges::none_of(questionsOf(data->outline(), declarations), isOpen))
        return {};
    // The noise matters less in a large table, and each rehearsal takes longer.
    const std::size_t cells = data->size * data->columns.size();
    const int rehearsals = cells < 300'000 ? 5 : cells < 2'000'000 ? 3 : 1;
    const Plan plan = likelyPlan(*source.data, request);
    std::vector<Loss> losses(data->columns.size());
    std::vector<int> classesLost(losses.size());
    for (int seed = 0; seed < rehearsals; ++seed) {
        Curator curator(data, Clearance::forPractice(plan, seed), progress);
        const std::vector<Loss> lost =
            lossByColumn(*data, discoverDomain(curator, declarations).domain, declarations);
        for (std::size_t j = 0; j < losses.size(); ++j) {
            addRehearsal(lost[j], 1.0 / rehearsals, losses[j]);
            classesLost[j] += lost[j].losesClass ? 1 : 0;
            losses[j].losesClass = 2 * classesLost[j] > rehearsals;
        }
    }
    return worstFirst(std::move(losses));
}

QStringList describeLosses(const std::vector<Loss>& losses) {
    QStringList sentences;
    QStringList slight;
    for (const Loss& loss : losses) {
        if (loss.losesClass || loss.share >= weighty)
            sentences << loss.sentence() + ' ' + loss.remedy();
        else
            slight << phrase("\"%1\" (%2)", loss.column,
                             listTallies({loss.values.front()}) +
                                 (loss.values.size() > 1 ? ", …" : ""));
    }
    if (!slight.isEmpty())
        sentences << phrase("Under 1% of the records are affected in each of these: %1.",
                            slight.join(", "));
    return sentences;
}

} // namespace understudy
