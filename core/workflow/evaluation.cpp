#include "core/workflow/evaluation.h"

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/id_pattern.h"
#include "core/io/write.h"
#include "core/workflow/experiments/analysis_typing.h"
#include "core/workflow/experiments/evaluation_typing.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/sources/embedding.h"
#include "core/workflow/sources/inspect.h"
#include "core/workflow/sources/preparation.h"
#include "core/workflow/sources/test_share.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

TextColumn textOf(const Domain& domain, const Records& records, std::size_t index) {
    const Column& column = domain.columns[index];
    const std::size_t size = records.size;
    const CellCodec codec(column, domain.dialect);
    const FreshIds ids(column);
    std::vector<std::string> texts(size);
    for (std::size_t i = 0; i < size; ++i) {
        if (column.isModelled())
            codec.format(records.columns[index][i], texts[i], records.offsetOf(index, i));
        else if (column.type == ColumnType::Identifier)
            texts[i] = ids(records, i);
    }
    return TextColumn::fromCells(column.name, texts);
}

} // namespace

Evaluator::Evaluator(const Source& real, const Request& request,
                     std::shared_ptr<const Dataset> test, const Progress& progress)
    : m_real(keptData(real, request)),
      m_test(std::move(test)),
      m_label(request.label),
      m_person(request.unit.personColumn),
      m_order(request.order),
      m_schema(request.schema) {
    if (!real.practice)
        m_account = real.identity;
    for (const QString& name : {m_label, m_person, m_order}) {
        if (!name.isEmpty())
            (void)real.data->outline().column(name);
    }
    if (!m_order.isEmpty() && m_person.isEmpty())
        throw badInput(phrase("The column \"%1\" is to order each person's rows, but no column "
                              "tells people apart.",
                              m_order),
                       phrase("Name the person column too."));
    if (!m_test)
        m_test = std::make_shared<const Dataset>(testData(real, request));
    else if (m_test->size > 0 && fingerprintOf(*m_test) != fingerprintOf(*real.data))
        m_test = preparedData(m_test, request.schema);
    else if (m_test->size > 0)
        throw badInput(
            phrase("The test data is the real data itself, so no attack could show a leak."),
            phrase("Give real records that the synthesiser never saw."));
    if (m_real->size == 0)
        throw badInput(phrase("No real record is left to compare with."),
                       phrase("Set a smaller test share aside."));
    if (real.data->kind == DataKind::Table) {
        const HolderOnly<Inspection> inspection = inspect(real, request, progress);
        // A list is compared by its whole text, and not as the nearest real one.
        for (const ColumnProfile& profile : inspection.showToHolder().columns)
            m_columns.emplace_back(profile.column).separator = 0;
    }
    // Whatever is wrong with the test data should come out before a sweep is charged.
    (void)typeAlike({*m_real, *m_real, *m_test}, m_columns, m_label);
}

HolderOnly<Evaluation> Evaluator::evaluate(const Dataset& synthetic, const Ledger& ledger,
                                           const EvaluationOptions& options,
                                           const Progress& progress) const {
    Typed typed;
    if (m_real->kind == DataKind::Images && !synthetic.encoder.isEmpty()) {
        const Dataset real = encodedLike(*m_real, synthetic, progress.part(0, 0.1));
        const Dataset test = encodedLike(*m_test, synthetic, progress.part(0.1, 0.1));
        typed = typeAlike({real, synthetic, test}, m_columns, m_label);
        typed.notes << phrase("The real images were encoded by %1, like the synthetic vectors.",
                              synthetic.encoder);
    } else {
        typed = typeAlike({*m_real, synthetic, *m_test}, m_columns, m_label);
    }
    if (m_real->kind == DataKind::Table && !m_person.isEmpty())
        findPeople({*m_real, synthetic, *m_test}, m_person, m_order, typed.comparison);
    Evaluation result = understudy::evaluate(typed.comparison, options, progress).showToHolder();
    result.notes = typed.notes;
    result.absentColumns = typed.absentColumns;
    result.copiedColumns = typed.copiedColumns;
    if (m_account)
        ledger.noteHolderLooked(*m_account);
    return HolderOnly(std::move(result));
}

HolderOnly<Evaluation> Evaluator::evaluate(const Run& run, const Ledger& ledger,
                                           const EvaluationOptions& options,
                                           const Progress& progress) const {
    return evaluate(sample(run, options.seed, progress.part(0, 0.2)), ledger, options,
                    progress.part(0.2, 1));
}

HolderOnly<std::vector<AnalysisComparison>>
Evaluator::compareAnalyses(const Dataset& synthetic, const QStringList& formulas,
                           const QString& weight, const Ledger& ledger,
                           const Progress& progress) const {
    if (formulas.isEmpty())
        return {};
    if (m_real->kind != DataKind::Table)
        throw badInput(phrase("Named analyses need a table."), phrase("Leave out --analysis."));
    if (!weight.isEmpty())
        (void)m_real->outline().column(weight);
    progress.report(phrase("Fitting the analyses"), 0);
    const NamedAnalyses named{formulas, weight, m_schema};
    auto compared = understudy::compareAnalyses(
        typeForAnalyses(*m_real, synthetic, m_columns, named, m_person), named, progress);
    if (m_account)
        ledger.noteHolderLooked(*m_account);
    return compared;
}

Dataset Evaluator::sample(const Run& run, std::uint64_t seed, const Progress& progress) const {
    // At a tiny ε the noisy count can be far from the true one.
    const Domain& domain = run.model->domain();
    const double count = std::clamp(std::round(domain.records), 1.0, 2.0 * m_real->size + 1000);
    Random random(seed);
    return datasetOf(
        domain, drawRecords(*run.model, static_cast<std::size_t>(count), {}, random, progress));
}

Dataset datasetOf(const Domain& domain, Records records) {
    Dataset data{.kind = domain.kind, .size = records.size, .dialect = domain.dialect};
    for (std::size_t c = 0; c < domain.columns.size() && domain.kind == DataKind::Table; ++c)
        data.columns.push_back(textOf(domain, records, c));
    if (!records.labels.empty()) {
        data.labelColumn = "label";
        std::vector<std::string> keys;
        keys.reserve(records.size);
        for (const int label : records.labels)
            keys.push_back(domain.classes[label].key().toStdString());
        data.columns.push_back(TextColumn::fromCells(data.labelColumn, keys));
    }
    if (domain.kind == DataKind::Images)
        data.shape = domain.shape;
    data.pixels = std::move(records.pixels);
    data.features = std::move(records.features);
    data.encoder = domain.encoder;
    data.encoderFingerprint = domain.encoderFingerprint;
    data.encodedShape = domain.shape;
    return data;
}

} // namespace understudy
