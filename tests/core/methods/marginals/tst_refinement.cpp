// What aim gains from a large ε, a named label and a public table.

#include "core/base/packing.h"
#include "core/workflow/experiments/replay.h"
#include "tests/core/methods/marginals/trial.h"
#include "tests/support/linked.h"
#include "tests/support/tables.h"

#include <QCborArray>
#include <QCborMap>
#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// `band` changes with every fifth `size`, and `third` is fixed by `first` and `second` together,
/// though no two of those three are linked.
Trial puzzle() {
    Trial trial{.epsilon = 50};
    const QStringList sides{"0", "1", "2", "3"};
    trial.declarations.schema.columns = {integer("size", 0, 199), category("band", {"0", "1"}),
                                         category("first", sides), category("second", sides),
                                         category("third", sides)};
    trial.options["bins"] = "8";
    Random random(4);
    for (int i = 0; i < 8000; ++i) {
        const auto size = static_cast<int>(random.below(200));
        const std::size_t first = random.below(4);
        const std::size_t second = random.below(4);
        trial.rows.push_back({std::to_string(size), std::to_string(size / 5 % 2),
                              std::to_string(first), std::to_string(second),
                              std::to_string((first + second) % 4)});
    }
    return trial;
}

double solvedShare(const Records& rows) {
    const auto& c = rows.columns;
    return shareOf(rows, [&](auto i) { return std::fmod(c[2][i] + c[3][i], 4) == c[4][i]; });
}

/// Ten columns of ten values. Each equals the one before it, plus `shift`, in 70% of the records.
Trial chain(int records, std::uint64_t seed, std::size_t shift = 0) {
    Trial trial;
    const QStringList letters = QString("a b c d e f g h i j").split(' ');
    for (const QString& letter : letters)
        trial.declarations.schema.columns.push_back(category(letter, letters));
    Random random(seed);
    for (int i = 0; i < records; ++i) {
        trial.rows.emplace_back();
        std::size_t value = random.below(10);
        for (int column = 0; column < 10; ++column) {
            value = random.uniform() < 0.7 ? (value + shift) % 10 : random.below(10);
            trial.rows.back().emplace_back(1, static_cast<char>('a' + value));
        }
    }
    return trial;
}

/// The share of neighbouring cells that are equal: 0.73 in a chain without a shift.
double agreement(const Trial& trial) {
    const Records rows = drawn(*trial.fit(aimMethod()), 5000);
    double sum = 0;
    for (std::size_t column = 1; column < 10; ++column)
        sum += shareOf(
            rows, [&](auto i) { return rows.columns[column][i] == rows.columns[column - 1][i]; });
    return sum / 9;
}

void startFrom(Trial& trial, const Trial& open) {
    const QStringList names = open.setting(aimMethod()).outline.columns;
    trial.side.insert_or_assign("public",
                                SideData(std::make_shared<Dataset>(tableOf(names, open.rows))));
}

} // namespace

class RefinementTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { m_refined = puzzle().fit(aimMethod(), &m_spent); }

    void aTripleAndALinkWithinBinsSurvive() {
        const auto bandedShare = [](const Records& rows) {
            const auto& c = rows.columns;
            return shareOf(rows,
                           [&](auto i) { return static_cast<int>(c[0][i]) / 5 % 2 == c[1][i]; });
        };
        const Records rows = drawn(*m_refined, 20'000);
        VERIFY_NEAR(m_spent, 1, 1e-6);
        VERIFY_NEAR(solvedShare(rows), 1, 0.03);

        Trial plain = puzzle();
        plain.options["refine"] = "false";
        VERIFY_NEAR(bandedShare(rows), 1, 0.1);
        VERIFY_NEAR(bandedShare(drawn(*plain.fit(aimMethod()), 20'000)), 0.5, 0.15);
    }

    void aSmallBudgetIsNotRefined() {
        Trial trial = puzzle();
        trial.epsilon = 1;
        QVERIFY(!trial.fit(aimMethod())->save().contains(QStringLiteral("refinement")));
    }

    void conditionsKeepTheTriple() {
        for (const std::size_t column : {2, 3, 4}) {
            const Records rows = drawn(*m_refined, 3000, {{column, 1}});
            QCOMPARE(rows.columns[column], std::vector<double>(3000, 1));
            VERIFY_NEAR(solvedShare(rows), 1, 0.03);
        }
        // Too rare to wait for.
        const Records rows = drawn(*m_refined, 20'000, {{0, 77}});
        QCOMPARE(rows.columns[0], std::vector<double>(20'000, 77));
        VERIFY_NEAR(solvedShare(rows), 1, 0.03);
    }

    void theMeasuredLinksAreListed() {
        const auto links = m_refined->wording().links.value_or(std::vector<MeasuredLink>());
        const auto triple = std::ranges::find(links, QStringList{"first", "second", "third"},
                                              &MeasuredLink::columns);
        QVERIFY(triple != links.end());
        QCOMPARE(triple->cells, 64);
        QVERIFY(triple->noise > 0 && triple->noise < 5);
    }

    void aSavedModelDrawsTheSameRecords() {
        const auto loaded = aimMethod().load(m_refined->domain(), m_refined->save());
        QCOMPARE(drawn(*loaded, 500).columns, drawn(*m_refined, 500).columns);
    }

    void aDamagedRefinementIsRefused() {
        const QCborMap state = m_refined->save();
        const QCborMap whole = state.value("refinement").toMap();
        for (const QString list : {"cuts", "tilts"}) {
            const QCborArray items = whole.value(list).toArray();
            QVERIFY(!items.isEmpty());
            const QCborMap last = items.last().toMap();
            for (const QCborValue& key : last.keys()) {
                for (const QCborValue& value : {QCborValue(99), pack<float>(std::array{NAN})}) {
                    QCborMap item = last;
                    item[key] = value;
                    QCborMap refinement = whole;
                    refinement[list] = items + item;
                    QCborMap changed = state;
                    changed[QStringLiteral("refinement")] = refinement;
                    VERIFY_CONTAINS(
                        refusalOf([&] { aimMethod().load(m_refined->domain(), changed); }),
                        "damaged");
                }
            }
        }
    }

    void aNeighbourChangesNoQuestion() {
        const auto sourceOf = [](int rows) {
            Random random(5);
            return practiceSource(
                tableOfLines("amount,size,kind", rows,
                             [&](int row) {
                                 const std::size_t size = random.below(90);
                                 return row == 5000 ? QString("4999,0,odd")
                                                    : QString("%1,%2,%3")
                                                          .arg(size * 50 + random.below(99))
                                                          .arg(size)
                                                          .arg(row % 3 == 0 ? "new" : "old");
                             }),
                "made up");
        };
        const Source source = sourceOf(5000);
        const Prepared prepared = prepare(source, {.budget = Budget(60)});
        const Transcript original = recordRun(source, prepared, 1);
        QVERIFY(original.run && original.run->model->save().contains(QStringLiteral("refinement")));
        const Transcript replay = replayRun(sourceOf(5001), prepared, 1, original);
        QCOMPARE(divergence(original, replay), QString());
        VERIFY_NEAR(largestDistance(original, replay), 1, 1e-3);
    }

    void aValueThatManyShareIsKeptExactly() {
        Trial trial{.epsilon = 10};
        trial.declarations.schema.columns = {integer("gain", 0, 99'999)};
        Random random(6);
        for (int i = 0; i < 10'000; ++i)
            trial.rows.push_back({std::to_string(i % 200 == 0 ? 15'024 : random.below(100'000))});
        const Records rows = drawn(*trial.fit(aimMethod()), 50'000);
        VERIFY_NEAR(shareOf(rows, [&](auto i) { return rows.columns[0][i] == 15'024; }), 0.005,
                    0.001);
    }

    void aRareLabelKeepsItsLinkInAWideTable() {
        Trial trial = flags(30, 10'000);
        trial.epsilon = 1;
        trial.declarations.schema.columns.push_back(category("old", {"n", "y"}));
        trial.declarations.schema.columns.push_back(category("ill", {"n", "y"}));
        trial.declarations.label = "ill";
        Random random(7);
        for (auto& row : trial.rows) {
            const bool old = random.uniform() < 0.5;
            row.emplace_back(old ? "y" : "n");
            row.emplace_back(random.uniform() < (old ? 0.07 : 0.01) ? "y" : "n");
        }
        double gap = 0;
        for (trial.seed = 1; trial.seed <= 3; ++trial.seed) {
            const Records rows = drawn(*trial.fit(aimMethod()), 20'000);
            const auto illShare = [&](double old) {
                return 2 * shareOf(rows, [&](auto i) {
                           return rows.columns[30][i] == old && rows.columns[31][i] == 1;
                       });
            };
            gap += (illShare(1) - illShare(0)) / 3;
        }
        VERIFY_NEAR(gap, 0.06, 0.02);
    }

    void aPublicTableGivesLinksThatTheNoiseWouldHide() {
        Trial trial = chain(1500, 1);
        trial.epsilon = 0.3;
        QCOMPARE_LT(agreement(trial), 0.5);
        startFrom(trial, chain(5000, 2));
        VERIFY_NEAR(agreement(trial), 0.73, 0.08);
    }

    void thePrivateRecordsCorrectAPublicTable() {
        Trial trial = chain(8000, 1);
        startFrom(trial, chain(5000, 2, 1));
        VERIFY_NEAR(agreement(trial), 0.73, 0.05);
    }

    void aColumnThatThePublicTableLacksKeepsItsShares() {
        Trial trial = chain(3000, 1);
        Trial open = chain(5000, 2);
        open.declarations.schema.columns.front().name = "other";
        startFrom(trial, open);
        const Records rows = drawn(*trial.fit(aimMethod()), 5000);
        for (int value = 0; value < 10; ++value)
            VERIFY_NEAR(shareOf(rows, [&](auto i) { return rows.columns[0][i] == value; }), 0.1,
                        0.04);
    }

private:
    std::unique_ptr<Model> m_refined;
    double m_spent = 0;
};

QTEST_GUILESS_MAIN(RefinementTest)
#include "tst_refinement.moc"
