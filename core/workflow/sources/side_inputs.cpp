#include "core/workflow/sources/side_inputs.h"

#include "core/base/error.h"
#include "core/io/archive.h"
#include "core/io/arrays/array_files.h"
#include "core/io/files.h"
#include "core/methods/registry.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/ledger/sketch.h"
#include "core/workflow/evaluation.h"
#include "core/workflow/release/handover.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/people.h"
#include "core/workflow/sources/preparation.h"

#include <QCryptographicHash>
#include <QDir>

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace understudy {
namespace {

bool isModel(const QString& location) {
    return QFileInfo(location).suffix().compare(modelExtension, Qt::CaseInsensitive) == 0;
}

bool holds(const QString& outer, const QString& inner) {
    return inner == outer || inner.startsWith(outer.endsWith('/') ? outer : outer + '/');
}

/// The empty file that stands for an export. It is named after the start of the file's content, or
/// of a folder's first image, so that a moved export is still known.
QString exportMark(const QString& path) {
    constexpr qint64 bytesRead = 1 << 18;
    QString first = path;
    qsizetype entries = 0;
    for (int depth = 0; depth < 2 && QFileInfo(first).isDir(); ++depth) {
        const QDir folder(first);
        const QStringList names =
            folder.entryList(QDir::AllEntries | QDir::NoDotAndDotDot, QDir::Name | QDir::DirsFirst);
        entries += names.size();
        first = folder.filePath(names.value(0));
    }
    QFile file(first);
    if (!QFileInfo(first).isFile() || !file.open(QIODevice::ReadOnly))
        return {};
    const QByteArray start = QByteArray::number(file.size() + entries) + ' ' + file.read(bytesRead);
    return homeFolder() + "/exports/" +
           QCryptographicHash::hash(start, QCryptographicHash::Sha256).toHex().left(32);
}

Error privateDataRefusal(const SideInput& input) {
    return badInput(phrase("The option %1 names the private data itself, or a part of it: %2.",
                           input.option, input.location),
                    phrase("Whatever it names is used without noise. Name public data, or the "
                           "model of an earlier run."));
}

/// The guarantee that a run on `source` takes over from an earlier one.
Spending guaranteeToInherit(const Statement& earlier, const Source& source,
                            const SideInput& input) {
    // A model does not say whose records it was made of, so no practice model is safe.
    if (!source.practice && earlier.practice)
        throw badInput(phrase("%1 is a practice result, which protects nobody, so it cannot be an "
                              "input to a private run.",
                              input.location),
                       phrase("Use the model of a private run. If the practice data is about other "
                              "people, give %1 that data itself.",
                              input.option));
    const Unit& before = earlier.request.unit;
    if (!source.practice && before.personColumn != input.unit.personColumn)
        throw badInput(phrase("%1 protects another unit than this run, so their ε cannot be added.",
                              input.location),
                       before.isPerson()
                           ? phrase("Make \"%1\" the person column here too.", before.personColumn)
                           : phrase("Use a result that was made with this person column."));
    const Spending cost = earlier.guarantee;
    if (!(cost.epsilon > 0 && cost.delta >= 0 && std::isfinite(cost.epsilon + cost.delta)))
        throw badInput(phrase("%1 states no valid guarantee.", input.location),
                       phrase("Use another copy of the model."));
    return cost;
}

std::shared_ptr<const Dataset> drawEarlier(const Source& source, const SideInput& input,
                                           const Progress& progress) {
    constexpr double mostRecords = 100'000;
    constexpr double mostValues = 1 << 27;
    const Run run = loadRun(input.location);
    if (guaranteeToInherit(run.statement, source, input) != input.earlier)
        throw badInput(phrase("%1 changed while the run was being planned.", input.location),
                       phrase("Start the run again."));
    const Domain& domain = run.model->domain();
    const auto width = 1.0 + domain.shape.values() + domain.dimension + domain.columns.size();
    const double count =
        std::min(std::clamp(domain.records, 1000.0, mostRecords), std::ceil(mostValues / width));
    Random random(0);
    return std::make_shared<const Dataset>(datasetOf(
        domain, drawRecords(*run.model, static_cast<std::size_t>(count), {}, random, progress)));
}

void requirePublic(const Source& side, const Source& source, const Ledger& ledger,
                   const SideInput& input) {
    const bool same = side.identity.fingerprint == source.identity.fingerprint;
    if (same && source.practice)
        return;
    const Account account = ledger.account(side.identity);
    if (!source.practice && (same || account.paths.contains(source.identity.path) ||
                             shareRecords(*side.identity.records, *source.identity.records)))
        throw privateDataRefusal(input);
    if (const QString& person = input.unit.personColumn;
        !source.practice && side.data->columnNamed(person) != nullptr &&
        sharePeople(*source.data, *side.data, person))
        throw badInput(
            phrase("%1 holds some of the same people as the private data, by \"%2\", and "
                   "would be used without noise.",
                   input.location, person),
            phrase("Name data about other people. If the two only number their people "
                   "alike, remove that column from it."));
    const auto isOfPrivateData = [](const LedgerEntry& entry) {
        return entry.kind != LedgerEntry::Kind::MarkedPractice;
    };
    if (!account.practice && std::ranges::any_of(account.entries, isOfPrivateData))
        throw badInput(phrase("The option %1 names %2, which the ledger knows as private data.",
                              input.option, input.location),
                       phrase("Name other data, or the model of a run on it. If it really is "
                              "public, open it and mark it as practice data."));
}

/// Calls `visit` with a hash of each image that is not of one flat colour, at `shape` if there is
/// one.
template <class Visit>
void hashImages(const Dataset& data, std::optional<ImageShape> shape, Visit visit) {
    for (std::size_t i = 0; i < data.size; ++i) {
        Picture picture =
            data.shape
                ? Picture{*data.shape, {data.pixels.row(i).begin(), data.pixels.row(i).end()}}
                : data.pictures[i];
        if (shape && picture.shape != *shape) {
            Picture fitted{*shape, std::vector<std::uint8_t>(shape->values())};
            fitPicture(picture, *shape, fitted.pixels);
            picture = std::move(fitted);
        }
        const std::vector<std::uint8_t>& pixels = picture.pixels;
        if (!std::equal(pixels.begin() + picture.shape.channels, pixels.end(), pixels.begin()))
            visit(qHashBits(pixels.data(), pixels.size()));
    }
}

/// Public images may be exported as they are. Leaving the private ones out in silence would make
/// the rest depend on the records, so they are refused.
void requireOtherImages(const Dataset& side, const Source& source, const SideInput& input) {
    const Dataset& own = *source.data;
    if (source.practice || own.kind != DataKind::Images || side.kind != DataKind::Images)
        return;
    std::unordered_set<std::size_t> hashes;
    hashImages(own, own.shape, [&](std::size_t hash) { hashes.insert(hash); });
    hashImages(side, own.shape, [&](std::size_t hash) {
        if (hashes.contains(hash))
            throw privateDataRefusal(input);
    });
}

void requireFit(const Dataset& side, const Outline& outline, const SideInput& input) {
    if (side.size == 0)
        throw badInput(phrase("%1 holds no records.", input.location),
                       phrase("Give %1 other data.", input.option));
    if (side.kind != outline.kind)
        throw badInput(phrase("%1 is another kind of data (%2) than the run's (%3).",
                              input.location, kindName(side.kind), kindName(outline.kind)),
                       phrase("Give %1 data of the same kind.", input.option));
    if (side.kind == DataKind::Vectors && side.features.cols() != outline.dimension)
        throw badInput(phrase("The vectors in %1 have %2 values, and the run's have %3.",
                              input.location, side.features.cols(), outline.dimension),
                       phrase("Give %1 vectors from the same encoder.", input.option));
    const auto isShared = [&](const TextColumn& c) { return outline.columns.contains(c.name); };
    if (side.kind == DataKind::Table && std::ranges::none_of(side.columns, isShared))
        throw badInput(phrase("%1 has none of the data's columns.", input.location),
                       phrase("Columns are matched by name. Rename them, or give %1 another table.",
                              input.option));
}

/// Filtered and grouped as the private table is.
std::shared_ptr<const Dataset> asDeclared(std::shared_ptr<const Dataset> data, Schema schema) {
    std::erase_if(schema.columns,
                  [&](const ColumnSpec& spec) { return data->columnNamed(spec.name) == nullptr; });
    return preparedData(std::move(data), schema);
}

QStringList pathOptions() {
    QStringList names;
    for (const Method* method : methodsAndTraining()) {
        for (const OptionSpec& spec : method->info().options) {
            if (spec.type == OptionSpec::Type::Path && !names.contains(spec.name))
                names << spec.name;
        }
    }
    return names;
}

} // namespace

SideInput checkSideInput(const Source& source, const Unit& unit, const QString& option,
                         const QString& location) {
    SideInput input{.option = option, .location = location, .unit = unit};
    if (isPracticeLocation(location))
        return input;
    const QString path = QFileInfo(location).canonicalFilePath();
    if (path.isEmpty())
        throw badInput(phrase("The option %1 names %2, which does not exist.", option, location),
                       phrase("Give it a file or folder of public data, practice:NAME, or the "
                              "model of an earlier run."));
    if (isModel(location)) {
        input.earlier = guaranteeToInherit(loadRun(location).statement, source, input);
        return input;
    }
    if (source.practice)
        return input;
    for (const QString& file : source.files()) {
        const QString own = QFileInfo(file).canonicalFilePath();
        if (!own.isEmpty() && (holds(own, path) || holds(path, own)))
            throw privateDataRefusal(input);
    }
    if (path.endsWith(".npz", Qt::CaseInsensitive) && QFileInfo(path).isFile() &&
        Archive(path).names().contains(holderOnlyKey() + ".npy"))
        throw badInput(
            phrase("%1 holds the exact codes of private images.", location),
            phrase("If those images are public, mark them as practice data and embed them again."));
    if (wasExported(path))
        throw badInput(
            phrase("%1 is a synthetic result of Understudy, and not public data.", location),
            phrase("Give %1 that run's model file, so that its ε is counted.", option));
    return input;
}

SideData SideReader::read(const SideInput& input, const Schema& schema, const Progress& progress) {
    if (const auto known = m_known.find(input.location); known != m_known.end())
        return known->second;
    std::shared_ptr<const Dataset> data;
    if (input.earlier) {
        data = drawEarlier(m_source, input, progress);
    } else {
        const Source side = openSource(input.location, {}, progress);
        requirePublic(side, m_source, m_ledger, input);
        requireOtherImages(*side.data, m_source, input);
        if (!m_source.practice && m_test) {
            const DataIdentity test = identityOf(m_test);
            if (test.fingerprint == side.identity.fingerprint ||
                shareRecords(*test.records, *side.identity.records))
                throw badInput(
                    phrase("The option %1 names the test records, which are private: %2.",
                           input.option, input.location),
                    phrase("Whatever it names is used without noise. Name public data."));
        }
        data = side.data->kind == DataKind::Table ? asDeclared(side.data, schema) : side.data;
    }
    requireFit(*data, m_source.data->outline(), input);
    return m_known.emplace(input.location, SideData(std::move(data))).first->second;
}

void noteExport(const QString& path) {
    try {
        if (const QString mark = exportMark(path); !mark.isEmpty()) {
            QDir().mkpath(QFileInfo(mark).path());
            writeFile(mark, {});
        }
    } catch (const Error&) {
        // The export is paid for and whole, and a missing mark is no reason to fail it.
        return;
    }
}

bool wasExported(const QString& path) {
    return QFileInfo::exists(exportMark(path)) || liesInRelease(path) ||
           std::ranges::any_of(QStringList{"html", "json", "pdf"}, [&](const QString& format) {
               return QFileInfo::exists(path + ".privacy." + format);
           });
}

void joinSideInputs(std::vector<SideInput>& inputs, const std::vector<SideInput>& more) {
    for (const SideInput& input : more) {
        if (std::ranges::find(inputs, input) == inputs.end())
            inputs.push_back(input);
    }
}

Spending inheritedCost(const std::vector<SideInput>& inputs) {
    Spending sum;
    QStringList counted;
    for (const SideInput& input : inputs) {
        if (!input.earlier || counted.contains(input.location))
            continue;
        counted << input.location;
        sum = sum + *input.earlier;
    }
    return sum;
}

QString describeInherited(Spending inherited) {
    if (inherited.epsilon <= 0)
        return {};
    return phrase("The guarantee includes ε = %1 and δ = %2 of an earlier result that is built on, "
                  "which is not charged again.",
                  spentText(inherited.epsilon), spentText(inherited.delta));
}

void stateSideInputs(Statement& statement, const std::vector<SideInput>& inputs) {
    const Spending inherited = inheritedCost(inputs);
    statement.sideInputs = inputs;
    statement.guarantee = statement.guarantee.buildingOn(inherited);
    statement.origin = (statement.origin + ' ' + describeInherited(inherited)).trimmed();
}

QStringList optionFiles(const OptionValues& options) {
    QStringList files;
    for (const QString& name : pathOptions()) {
        if (const auto given = options.find(name);
            given != options.end() && QFileInfo::exists(given->second))
            files << inputFiles(given->second);
    }
    return files;
}

Statement shareable(Statement statement) {
    const auto shorten = [](QString& path) { path = QFileInfo(QDir::cleanPath(path)).fileName(); };
    const QStringList names = pathOptions();
    for (auto& [name, value] : statement.request.options) {
        if (names.contains(name))
            shorten(value);
    }
    for (SideInput& input : statement.sideInputs)
        shorten(input.location);
    QStringList& files = statement.request.sites.files;
    for (QString& file : files)
        shorten(file);
    // A study has a title that its sites agreed to.
    const bool isStudy = statement.request.sites.split == Sites::Split::Files && files.isEmpty();
    if (statement.practice || isStudy)
        return statement;
    statement.dataName.clear();
    for (qsizetype site = 0; site < statement.sites.names.size() && !files.isEmpty(); ++site) {
        const QString number = phrase("Site %1", site + 1);
        statement.warnings.replaceInStrings('"' + statement.sites.names[site] + '"',
                                            '"' + number + '"');
        statement.sites.names[site] = number;
    }
    files.fill({});
    return statement;
}

} // namespace understudy
