// What every method must do. A method joins by being registered.

#include "core/data/cells.h"
#include "core/io/files.h"
#include "core/methods/federated.h"
#include "core/methods/registry.h"
#include "core/privacy/accounting/accountant.h"
#include "core/workflow/experiments/replay.h"
#include "core/workflow/release/export.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/model_file.h"
#include "tests/support/support.h"
#include "tests/support/wards.h"

#include <QCborMap>
#include <QTest>

#include <cmath>
#include <cstring>
#include <numeric>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QByteArray secretText = "Zq7canary";
const QByteArray secretNumber = "987654321";

Source publicFile(const Scratch& scratch, const QString& name, const QByteArray& content) {
    Source source = openSource(scratch.write(name, content), {.headerLine = 1});
    source.practice = true;
    return source;
}

/// Two classes of images or vectors. With `odd`, the first record is that value throughout, in a
/// class of its own if `oddClass` is set; the others then all move up by one place.
Source arrays(DataKind kind, std::size_t size, std::optional<float> odd = {},
              const QByteArray& oddClass = "0") {
    constexpr ImageShape shape{6, 6, 1};
    Random random(2);
    Matrix values(0, shape.values());
    std::vector<std::string> labels;
    if (odd) {
        values.append(std::vector(shape.values(), *odd));
        labels.push_back(oddClass.toStdString());
    }
    for (std::size_t i = 0; i < size; ++i) {
        std::vector<float> row(shape.values());
        for (float& value : row)
            value = static_cast<float>(60 + 100 * (i % 2) + random.uniform(0, 30));
        values.append(row);
        labels.push_back(std::to_string(i % 2));
    }
    Dataset data{.kind = kind,
                 .size = labels.size(),
                 .columns = {TextColumn::fromCells("label", labels)},
                 .labelColumn = "label"};
    if (kind == DataKind::Vectors) {
        data.features = values;
    } else {
        data.shape = shape;
        data.pixels = {values.rows(), values.cols()};
        std::transform(
            values.values().begin(), values.values().end(), data.pixels.data(),
            [](float value) { return value < 255 ? static_cast<std::uint8_t>(value) : 255; });
    }
    return practiceSource(std::move(data), "arrays");
}

/// What is wrong when a run on `first` is replayed on its neighbour; empty when nothing is.
QString replayFault(const Source& first, const Prepared& firstRun, const Source& second,
                    const Prepared& secondRun) {
    const Transcript original = recordRun(first, firstRun, 5);
    const Transcript replay = replayRun(second, secondRun, 5, original);
    if (original.releases.empty())
        return "no question was asked: " + original.error;
    if (QString difference = divergence(original, replay); !difference.isEmpty())
        return difference;
    for (std::size_t i = 0; i < original.releases.size(); ++i) {
        const Release& release = original.releases[i];
        if (distance(release, replay.releases[i]) > release.sensitivity * (1 + 1e-9))
            return "too sensitive: " + release.step;
    }
    return {};
}

QString replayFault(const Source& first, Source second, const Request& request) {
    // A record's draw of its site is numbered by its place, so there the extra one must come last.
    if (request.sites.count > 1 && !request.unit.isPerson()) {
        std::vector<std::size_t> order(second.data->size);
        std::iota(order.begin(), order.end(), 1);
        order.back() = 0;
        second.data = std::make_shared<Dataset>(second.data->select(order));
    }
    const QString forth =
        replayFault(first, prepare(first, request), second, prepare(second, request));
    return forth + replayFault(second, prepare(second, request), first, prepare(first, request));
}

/// The shareable files of a private run that hold a secret, as text or as a number.
QStringList leaks(const Scratch& scratch, const Source& source, const Request& request) {
    const Run run = synthesize(source, request, Ledger());
    const QString data = scratch.path(source.data->kind == DataKind::Table ? "out.csv" : "out.npz");
    QStringList files =
        exportRun(run, {data, scratch.path("out.usmodel"), scratch.path("out.html")}).files;
    files << exportRun(run, {.reportFile = scratch.path("out.json")}).files;
    QByteArrayList needles{secretText, secretNumber, source.identity.fingerprint};
    const auto addBytes = [&](auto number) {
        QByteArray bytes(reinterpret_cast<const char*>(&number), sizeof number);
        needles << bytes;
        std::reverse(bytes.begin(), bytes.end());
        needles << bytes;
    };
    addBytes(secretNumber.toDouble());
    addBytes(secretNumber.toFloat());
    files.removeIf([&](const QString& file) {
        const QByteArray content = readFile(file, "output");
        return std::none_of(needles.begin(), needles.end(),
                            [&](const auto& needle) { return content.contains(needle); });
    });
    return files;
}

} // namespace

class ContractTest : public QObject {
    Q_OBJECT

    static void addMethods(bool tables, bool others) {
        QTest::addColumn<QString>("method");
        QTest::addColumn<int>("kind");
        QTest::addColumn<std::size_t>("sites");
        for (const Method* method : allMethods()) {
            const MethodInfo info = method->info();
            for (const DataKind kind : info.kinds) {
                if (!(kind == DataKind::Table ? tables : others))
                    continue;
                const QByteArray name = (info.name + " on " + kindName(kind)).toUtf8();
                QTest::newRow(name) << info.name << static_cast<int>(kind) << std::size_t{1};
                if (kind != DataKind::Images &&
                    dynamic_cast<const FederatedMethod*>(method) != nullptr)
                    QTest::newRow(name + " at 3 sites")
                        << info.name << static_cast<int>(kind) << std::size_t{3};
            }
        }
    }

    /// The row's kind of data with `size` records, and a request that declares all it can.
    static std::pair<Source, Request> setting(const Scratch& scratch, int size, double epsilon) {
        QFETCH(QString, method);
        QFETCH(int, kind);
        QFETCH(std::size_t, sites);
        Request request{.budget = Budget(epsilon), .method = method, .seed = 1, .sites = {sites}};
        if (kind != static_cast<int>(DataKind::Table)) {
            request.schema.columns = {
                {.name = "label", .type = ColumnType::Category, .values = QStringList{"0", "1"}}};
            return {arrays(static_cast<DataKind>(kind), size), request};
        }
        request.schema = wardSchema();
        Source source = publicFile(scratch, "visits.csv", wardVisits(std::max(size, 1)));
        if (size == 0)
            source.data = std::make_shared<Dataset>(source.data->select({}));
        return {source, request};
    }

private slots:
    void tablesPassReplay_data() { addMethods(true, false); }
    void tablesPassReplay() {
        const Scratch scratch;
        const auto [base, declared] = setting(scratch, 1200, 8);
        Request open = declared;
        open.schema = {};
        open.label = "ward";
        for (const QByteArray& row :
             {"q,east," + secretNumber + ",2999-01-01,-7",
              "q," + secretText + ",70.25,2021-03-11,1", QByteArray("q,west,heavy,soon,1.5"),
              QByteArray("q,,NaN,,inf")}) {
            // The extra row goes first, so that every other record moves.
            QByteArray csv = wardVisits();
            csv.insert(csv.indexOf('\n') + 1, row + '\n');
            const Source neighbour = publicFile(scratch, "neighbour.csv", csv);
            QCOMPARE(replayFault(base, neighbour, declared), "");
            QCOMPARE(replayFault(base, neighbour, open), "");
        }
        open.unit = {"person", 3};
        const QByteArray person =
            "q,east,1e9,,0\nq,west,1,,0\nq,south,2,,\nq,north,3,,8\nq,east,4,,8\n";
        QCOMPARE(replayFault(base, publicFile(scratch, "person.csv", wardVisits() + person), open),
                 "");
    }

    void arraysPassReplay_data() { addMethods(false, true); }
    void arraysPassReplay() {
        const Scratch scratch;
        auto [base, request] = setting(scratch, 1500, 8);
        request.schema = {};
        const DataKind kind = base.data->kind;
        for (const Source& neighbour :
             {arrays(kind, 1500, 3e38F), arrays(kind, 1500, std::nanf("")),
              arrays(kind, 1500, 0, secretText)})
            QCOMPARE(replayFault(base, neighbour, request), "");
    }

    void noRecordsPassReplay_data() { addMethods(true, true); }
    void noRecordsPassReplay() {
        const Scratch scratch;
        const auto [one, request] = setting(scratch, 1, 1);
        QCOMPARE(replayFault(setting(scratch, 0, 1).first, one, request), "");
    }

    void replayCatchesPlantedFaults() {
        const Scratch scratch;
        const Source base = publicFile(scratch, "a.csv", wardVisits());
        const Source outlier =
            publicFile(scratch, "b.csv", wardVisits() + "q,east,500,2021-03-11,1\n");
        const Request request{.method = "mst", .schema = wardSchema()};
        Request peeking = request;
        peeking.schema.columns[2].max = 500;
        QVERIFY(!replayFault(base, prepare(base, request), outlier, prepare(outlier, peeking))
                     .isEmpty());
        // A person with two rows moves answers twice as far as one record may.
        const Source twice = publicFile(
            scratch, "c.csv", wardVisits() + QByteArray("q,east,50,2021-03-11,1\n").repeated(2));
        VERIFY_CONTAINS(replayFault(base, twice, request), "too sensitive");
    }

    void canariesStayInside_data() { addMethods(true, true); }
    void canariesStayInside() {
        const Scratch scratch;
        QFETCH(QString, method);
        QFETCH(int, kind);
        QFETCH(std::size_t, sites);
        const QByteArray row = secretText + ',' + secretText + ',' + secretNumber + ",2021-03-11," +
                               secretNumber + '\n';
        Source source =
            kind == static_cast<int>(DataKind::Table)
                ? publicFile(scratch, "visits.csv", wardVisits() + row)
                : arrays(static_cast<DataKind>(kind), 1200, secretNumber.toFloat(), secretText);
        source.practice = false;
        QCOMPARE(
            leaks(scratch, source,
                  {.budget = Budget(10), .method = method, .sites = {sites}, .rowsAreUnit = true}),
            QStringList());
    }

    void canariesCatchPlantedFaults() {
        const Scratch scratch;
        Source source = publicFile(scratch, "visits.csv", wardVisits());
        source.practice = false;
        Request category{.method = "mst", .schema = wardSchema(), .rowsAreUnit = true};
        Request bound = category;
        category.schema.columns[1].values = QStringList{"east", secretText};
        bound.schema.columns[2].max = secretNumber.toDouble();
        QVERIFY(leaks(scratch, source, category).contains(scratch.path("out.usmodel")));
        QVERIFY(leaks(scratch, source, bound).contains(scratch.path("out.usmodel")));
    }

    void staysInBudget_data() { addMethods(true, true); }
    void staysInBudget() {
        const Scratch scratch;
        const auto [source, request] = setting(scratch, 1200, 2);
        const Prepared prepared = prepare(source, request);
        // Worked out from the noise that was really added, not from the curator's own books.
        std::vector<double> rho(request.sites.count);
        // Sites and groups hold different units, so each has an account of its own.
        std::map<std::tuple<QString, std::size_t, std::size_t>, std::vector<Event>> sampled;
        for (const Release& release : recordRun(source, prepared, 1).releases) {
            const double multiplier = release.noise / release.sensitivity;
            if (release.kind != Release::Kind::SampledSum) {
                rho.at(release.site) += 1 / (2 * multiplier * multiplier);
                continue;
            }
            std::vector<Event>& events = sampled[{release.step, release.site, release.group}];
            if (!events.empty() && events.back().noise == multiplier &&
                events.back().rate == release.rate)
                ++events.back().count;
            else
                events.push_back(Event::gaussian(multiplier, release.rate));
        }
        QVERIFY(std::ranges::max(rho) <= prepared.plan.rho());
        QVERIFY(std::ranges::min(rho) > 0.9 * prepared.plan.rho());
        double epsilon = 0;
        for (auto& [account, events] : sampled) {
            events.push_back(Event::gaussian(1 / std::sqrt(2 * rho[std::get<1>(account)])));
            epsilon = std::max(epsilon, accountEpsilon(events, request.budget.delta() -
                                                                   prepared.plan.thresholdDelta()));
        }
        const double used = epsilon / request.budget.epsilon();
        QVERIFY2(sampled.empty() || (used <= 1 + 1e-6 && used > 0.8), qPrintable(readable(used)));
    }

    void survivesTinyInputAndExtremeBudgets_data() { addMethods(true, true); }
    void survivesTinyInputAndExtremeBudgets() {
        const Scratch scratch;
        for (const int size : {0, 1, 8}) {
            for (const double epsilon : {Budget::smallestEpsilon, 0.01, Budget::largestEpsilon}) {
                const auto [source, request] = setting(scratch, size, epsilon);
                const Run run = synthesize(source, request, Ledger());
                Random random(1);
                QCOMPARE(drawRecords(*runFromBytes(runToBytes(run)).model, 20, {}, random).size,
                         20);
                if (epsilon < 1)
                    QVERIFY(forecast(source, prepare(source, request)).showToHolder().noise >=
                            Forecast::mostlyNoise);
            }
        }
    }

    void respectsTheSchema_data() { addMethods(true, false); }
    void respectsTheSchema() {
        const Scratch scratch;
        const auto [source, request] = setting(scratch, 300, 0.3);
        const Run run = synthesize(source, request, Ledger());
        const Domain& domain = run.model->domain();
        Random random(1);
        const Records rows = drawRecords(*run.model, 2000, {}, random);
        QVERIFY(rows.columns[0].empty());
        for (std::size_t j = 1; j < domain.columns.size(); ++j) {
            const Column& column = domain.columns[j];
            const CellCodec codec(column, {});
            QCOMPARE(rows.columns[j].size(), 2000);
            for (const double cell : rows.columns[j]) {
                if (std::isnan(cell)) {
                    QVERIFY(column.nullable);
                    continue;
                }
                QVERIFY(!column.isNumeric() || (cell >= column.min && cell <= column.max));
                VERIFY_NEAR(codec.parse(codec.format(cell).toStdString()), cell, 1e-9);
            }
        }
    }

    void repeatsWithASeedAndFromItsFile_data() { addMethods(true, true); }
    void repeatsWithASeedAndFromItsFile() {
        const Scratch scratch;
        const auto [source, request] = setting(scratch, 1200, 3);
        const Run run = synthesize(source, request, Ledger());
        const QByteArray bytes = runToBytes(run);
        QVERIFY(runToBytes(synthesize(source, request, Ledger())) == bytes);
        const auto written = [&, kind = source.data->kind](const Run& from) {
            const QString name = kind == DataKind::Table ? "out.csv" : "out.npz";
            exportRun(from, {.dataFile = scratch.path(name), .rows = 50});
            return scratch.read(name);
        };
        QVERIFY(written(runFromBytes(bytes)) == written(run));
        QVERIFY(!run.model->views().empty());
        VERIFY_CONTAINS(refusalOf([&, name = request.method] {
                            findMethod(name).load(run.model->domain(), {});
                        }),
                        "damaged");
    }

    void stopsOnRequest_data() { addMethods(true, true); }
    void stopsOnRequest() {
        const Scratch scratch;
        auto [source, request] = setting(scratch, 1200, 3);
        source.practice = false;
        request.seed.reset();
        request.rowsAreUnit = true;
        std::atomic<double> reached = 0;
        const Progress progress{[&](const QString&, double fraction) { reached = fraction; },
                                [&] { return reached > 0.15; }};
        const auto error =
            errorOf([&, s = source, r = request] { synthesize(s, r, Ledger(), progress); });
        QVERIFY(error && error->kind() == Error::Kind::Cancelled);
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 3);
    }

    void improvesAsNoiseVanishes_data() { addMethods(true, false); }
    void improvesAsNoiseVanishes() {
        QFETCH(QString, method);
        QFETCH(std::size_t, sites);
        const auto errorAt = [&](double epsilon) {
            return weightError({.budget = Budget(epsilon), .method = method, .sites = {sites}});
        };
        const std::array errors{errorAt(0.02), errorAt(1), errorAt(100)};
        // For each method the steps are 17% or more, and the whole fall at least 60%.
        QVERIFY(errors[1] < errors[0] && errors[2] < errors[1] && errors[2] < errors[0] / 2);
    }
};

QTEST_GUILESS_MAIN(ContractTest)
#include "tst_contract.moc"
