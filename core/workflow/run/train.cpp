#include "core/workflow/run/train.h"

#include "core/base/names.h"
#include "core/data/cells.h"
#include "core/io/files.h"
#include "core/io/streams.h"
#include "core/io/tables/csv.h"
#include "core/methods/train/fit.h"
#include "core/methods/train/train_method.h"
#include "core/training/illustrations.h"
#include "core/workflow/experiments/evaluation_typing.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/preparation.h"
#include "core/workflow/sources/test_share.h"

#include <QJsonObject>

#include <algorithm>
#include <numeric>

namespace understudy {
namespace {

using training::Classifier;

const Classifier& classifierOf(const Run& run) {
    if (!isTrained(run))
        throw badInput(
            phrase("This model draws synthetic records, and predicts nothing."),
            phrase("Use it with `understudy-cli sample`, or name one that `train` made."));
    return static_cast<const Classifier&>(*run.model);
}

/// Throws BadInput unless `data` has all that the classifier reads.
void requireReadable(const Domain& domain, const Dataset& data) {
    if (data.kind != domain.kind)
        throw badInput(phrase("The model reads another kind of data (%1) than this (%2).",
                              kindName(domain.kind), kindName(data.kind)),
                       phrase("Give data like that it was trained on."));
    if (data.kind == DataKind::Vectors && data.features.cols() != domain.dimension)
        throw badInput(phrase("The model reads vectors of %1 values, and these have %2.",
                              domain.dimension, data.features.cols()),
                       phrase("Give vectors from the same encoder."));
    const QStringList present = data.outline().columns;
    QStringList missing;
    for (std::size_t c = 0; c < domain.columns.size(); ++c) {
        const Column& column = domain.columns[c];
        if (c != domain.label && column.isModelled() && !present.contains(column.name))
            missing << column.name;
    }
    if (!missing.isEmpty())
        throw badInput(
            phrase("The data lacks columns that the model reads: %1.", missing.join(", ")),
            phrase("Columns are matched by name. Add or rename them."));
}

/// Calls `use` with the network's inputs for each batch of the records, in order.
void forEachBatch(const Classifier& classifier, const std::shared_ptr<const Dataset>& data,
                  const Progress& progress, const std::function<void(const Matrix&)>& use) {
    constexpr std::size_t batch = 4096;
    const Records records = SideData(data).recordsIn(classifier.domain());
    for (std::size_t first = 0; first < records.size; first += batch) {
        progress.report(phrase("Predicting"), static_cast<double>(first) / records.size);
        std::vector<std::size_t> indices(std::min(batch, records.size - first));
        std::iota(indices.begin(), indices.end(), first);
        use(classifier.inputsOf(records.select(indices), {{}, progress.stopRequested}));
    }
}

QString numberText(const Column& column, double value) {
    const double step = resolution(column);
    return CellCodec(column, {}).format(std::round(value / step) * step);
}

} // namespace

std::vector<OptionSpec> trainingOptions() {
    return trainMethod().info().options;
}

Request trainingRequest(Request request, OptionValues options) {
    request.method = trainMethodName;
    request.options = std::move(options);
    request.sites = {};
    request.analyses.clear();
    request.weight.clear();
    return request;
}

bool isTrained(const Run& run) {
    return dynamic_cast<const Classifier*>(run.model.get()) != nullptr;
}

HolderOnly<Evaluation> Evaluator::evaluateTrained(const Run& run, const Ledger& ledger,
                                                  const Progress& progress) const {
    const Classifier& classifier = classifierOf(run);
    const training::Target& target = classifier.target();
    const std::shared_ptr<const Dataset>& test = m_test->size > 0 ? m_test : m_real;
    std::vector<Predictions> models{
        {trainMethodName, phrase("Private training"), target.names(), target.levels()}};
    const std::vector<training::Snapshot>& snapshots = classifier.parts().snapshots;
    if (!snapshots.empty() && snapshots.back().parameters != classifier.parts().parameters)
        models.push_back({"last-step", phrase("Its last step, without averaging"), target.names(),
                          target.levels()});
    forEachBatch(classifier, test, progress, [&](const Matrix& inputs) {
        for (std::size_t m = 0; m < models.size(); ++m) {
            const Matrix chances = m == 0 ? classifier.predict(inputs)
                                          : classifier.predict(inputs, snapshots.back().parameters);
            for (std::size_t i = 0; i < chances.rows(); ++i)
                models[m].chances.append(chances.row(i));
        }
    });
    const Typed typed = typeAlike({*m_real, *test, *test}, m_columns, m_label);
    Evaluation result{.kind = m_real->kind,
                      .realRecords = m_real->size,
                      .testRecords = m_test->size,
                      .utility = scorePredictions(typed.comparison, models)};
    result.utility.heldOut = test == m_test;
    if (m_account)
        ledger.noteHolderLooked(*m_account);
    return HolderOnly(std::move(result));
}

void Evaluator::requireTestFitForTraining(const Request& request) const {
    if (m_test->size == 0)
        return;
    const QStringList present = m_test->outline().columns;
    QStringList missing;
    if (m_real->kind != DataKind::Table && m_test->labelColumn.isEmpty() &&
        !present.contains(m_label))
        missing << phrase("the classes");
    for (const Column& column : m_columns) {
        if ((column.isModelled() || column.name == m_label) &&
            column.name != request.unit.personColumn && !present.contains(column.name))
            missing << column.name;
    }
    if (!missing.isEmpty())
        throw badInput(phrase("The test data lacks %1.", missing.join(", ")),
                       phrase("Give test records with the same columns as the data."));
}

Trained train(const Source& source, const Request& request, const Ledger& ledger,
              const std::shared_ptr<const Dataset>& test, const Progress& progress,
              const ViewCallback& show, const TunePlan* search) {
    expect(request.method == trainMethodName, "a request for training");
    const Request complete =
        search != nullptr ? search->request.base : withDefaults(source, request, ledger);
    const Evaluator evaluator(source, complete, test, progress.part(0, 0.02));
    evaluator.requireTestFitForTraining(complete);
    Trained trained;
    if (search != nullptr) {
        trained.search = tune(source, *search, ledger, progress.part(0.02, 0.95), test);
        trained.run = trained.search->run;
    } else {
        trained.run =
            synthesize(source, complete, ledger, progress.part(0.02, 0.95), show, {.test = test});
    }
    try {
        trained.evaluation = evaluator.evaluateTrained(trained.run, ledger, progress.part(0.95, 1));
        trained.run.statement.holderLooked = !source.practice;
        if (trained.search)
            trained.search->run = trained.run;
    } catch (...) {
        // The model is paid for, so it is handed back even if it cannot be tested.
        trained.evaluation = HolderOnly(Evaluation{.utility{.reason = currentError().message()}});
    }
    return trained;
}

QJsonObject trainingToJson(const Run& run) {
    const Classifier& classifier = classifierOf(run);
    const training::Design& design = classifier.parts().design;
    const training::Descent& descent = classifier.parts().descent;
    return {{"network", enumName(training::networkNames(), design.kind)},
            {"encoder", design.encoder},
            {"parameters", static_cast<qint64>(classifier.network().parameterCount())},
            {"noise", enumName(noiseNames(), descent.noise)},
            {"steps", static_cast<qint64>(descent.steps)},
            {"bands", static_cast<qint64>(descent.bands)},
            {"batch", descent.batch},
            {"sampling_rate", descent.rate},
            {"noise_multiplier", descent.multiplier},
            {"learning_rate", descent.learningRate},
            {"clip", descent.clip}};
}

std::optional<Chart> trainingSpectrum(const Run& run) {
    const std::optional<SpectrumEstimate>& spectrum = classifierOf(run).parts().spectrum;
    return spectrum ? std::optional(spectrumChart(*spectrum)) : std::nullopt;
}

std::optional<HeatMap> trainingMixing(const Run& run, bool inverse) {
    const Classifier::Parts& parts = classifierOf(run).parts();
    if (parts.snapshots.empty())
        return std::nullopt;
    return mixingMap(parts.mixing, parts.descent.steps, inverse);
}

Chart spectrumDrift(const Source& source, const Run& run, const Progress& progress) {
    if (!source.practice)
        throw badInput(phrase("The curvature on private records is private."),
                       phrase("Watch it drift on practice data."));
    const Classifier& classifier = classifierOf(run);
    const Classifier::Parts& parts = classifier.parts();
    const std::shared_ptr<const Dataset> data = keptData(source, run.statement.request);
    requireReadable(classifier.domain(), *data);
    const Records records = SideData(data).recordsIn(classifier.domain(), 512);
    const Matrix inputs = classifier.inputsOf(records);
    const std::vector<float> places = classifier.target().places(records);
    Chart chart = spectrumChart({});
    chart.title = phrase("Curvature on the training records");
    chart.series.clear();
    const auto count = static_cast<double>(parts.snapshots.size());
    for (std::size_t s = 0; s < parts.snapshots.size() && records.size > 0; ++s) {
        const training::Snapshot& snapshot = parts.snapshots[s];
        const auto done = static_cast<double>(s);
        const SpectrumEstimate estimate = training::feltSpectrum(
            classifier.network(), snapshot.parameters, inputs, places, parts.descent.clip,
            SpectrumOptions::Method::Quadrature, progress.part(done / count, (done + 1) / count));
        chart.series.push_back(spectrumSeries(phrase("Step %1", snapshot.step), estimate.spectrum));
    }
    if (parts.spectrum) {
        chart.series.push_back(
            spectrumSeries(phrase("Assumed, from the public data"), parts.spectrum->spectrum));
        chart.series.back().style = Series::Style::DashedLine;
    }
    return chart;
}

void applyTrained(const Run& run, const std::shared_ptr<const Dataset>& data, const QString& path,
                  const QStringList& inputs, const Progress& progress) {
    const Classifier& classifier = classifierOf(run);
    const Domain& domain = classifier.domain();
    const training::Target& target = classifier.target();
    if (formatExtension(path) != "csv")
        throw badInput(phrase("Predictions cannot be written as %1.", path),
                       phrase("End the file's name in .csv."));
    checkWritable(path, inputs);
    requireReadable(domain, *data);
    // Every record gets a prediction, and the model knows cells by their groups.
    Schema groups{run.statement.request.schema.columns};
    std::erase_if(groups.columns,
                  [&](const ColumnSpec& spec) { return !data->columnNamed(spec.name); });
    const std::shared_ptr<const Dataset> grouped = preparedData(data, groups);

    const Column* label = domain.label ? &domain.columns[*domain.label] : nullptr;
    QStringList names = target.names();
    for (std::size_t k = 0; k < target.levels().size() && label != nullptr; ++k)
        names[static_cast<qsizetype>(k)] = numberText(*label, target.levels()[k]);
    std::string text = "record,prediction";
    for (const QString& name : target.isRegression() ? QStringList() : names)
        appendCsvCell("p(" + name.toStdString() + ')', ',', text += ',');
    text += '\n';
    OutputFile file(path);
    std::size_t record = 0;
    forEachBatch(classifier, grouped, progress, [&](const Matrix& batch) {
        const Matrix chances = classifier.predict(batch);
        for (std::size_t i = 0; i < chances.rows(); ++i) {
            const std::span<const float> row = chances.row(i);
            text += std::to_string(++record) + ',';
            if (target.isRegression() && label != nullptr) {
                const double mean =
                    std::inner_product(row.begin(), row.end(), target.levels().begin(), 0.0);
                appendCsvCell(numberText(*label, mean).toStdString(), ',', text);
            } else {
                appendCsvCell(names[std::ranges::max_element(row) - row.begin()].toStdString(), ',',
                              text);
                for (const float chance : row)
                    text += ',' + QByteArray::number(chance, 'f', 4).toStdString();
            }
            text += '\n';
        }
        file.write(std::exchange(text, {}));
    });
    file.write(text);
    file.commit();
}

} // namespace understudy
