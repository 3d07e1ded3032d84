#include "core/data/rules/rules.h"
#include "core/data/schema_json.h"
#include "core/numeric/random.h"
#include "core/workflow/sources/suggested_rules.h"
#include "tests/support/support.h"

#include <QDateTime>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

using Draw = std::function<int(int)>;

/// `line` gives each row's cells with commas between, and may draw whole numbers below a limit.
Source tableFrom(const QString& names, int rows,
                 const std::function<QString(int, const Draw&)>& line) {
    Random random(7);
    std::vector<std::vector<std::string>> cells(rows);
    for (int row = 0; row < rows; ++row) {
        for (const QString& cell :
             line(row, [&](int limit) { return static_cast<int>(random.below(limit)); }).split(','))
            cells[row].push_back(cell.toStdString());
    }
    return practiceSource(tableOf(names.split(','), cells), {});
}

template <class... Cells>
QString joined(const Cells&... cells) {
    return QStringList{QVariant(cells).toString()...}.join(',');
}

QString unless(bool isSkipped, int value) {
    return isSkipped ? "" : QString::number(value);
}

std::vector<SuggestedRule> suggestionsFor(const Source& source,
                                          const Request& request = {.rowsAreUnit = true}) {
    return suggestRules(source, request, inspect(source, request).showToHolder()).showToHolder();
}

QStringList rulesFor(const Source& source, const Request& request = {.rowsAreUnit = true}) {
    QStringList rules;
    for (const SuggestedRule& suggested : suggestionsFor(source, request))
        rules << describeRule(suggested.rule);
    rules.sort();
    return rules;
}

} // namespace

class SuggestedRulesTest : public QObject {
    Q_OBJECT

private slots:
    void unrelatedColumnsSuggestNothing() {
        const Source source =
            tableFrom("small,large,rare,gappy,kind,flag", 3000, [](int, const Draw& draw) {
                return joined(draw(50), 100 + draw(50), draw(200) == 0 ? 1 : 0,
                              unless(draw(3) == 0, draw(90)), QString("k%1").arg(draw(40)),
                              draw(2));
            });
        QCOMPARE(rulesFor(source), QStringList());
    }

    void findsOrdersWithoutThoseThatFollow() {
        const Source source = tableFrom("off,on,paid", 2000, [](int row, const Draw& draw) {
            const QDateTime on(QDate(2020, 1, 1).addDays(draw(60)), QTime(draw(24), draw(60)),
                               Qt::UTC);
            const QDateTime off = on.addSecs(row < 3 ? -60 : 60 * (1 + draw(50)));
            const QString pattern = "yyyy-MM-dd HH:mm";
            return joined(off.toString(pattern), on.toString(pattern),
                          off.date().addDays(draw(3)).toString(Qt::ISODate));
        });
        QCOMPARE(rulesFor(source), (QStringList{"off ≤ paid", "on ≤ off"}));
        QCOMPARE(suggestionsFor(source).back().breaks, 3U);
    }

    void findsSumsAndDifferences() {
        const Source source =
            tableFrom("net,gross,tax,a,b,c,all,p,q,r,s", 1500, [](int, const Draw& draw) {
                const std::array n{draw(900), draw(900), draw(90), draw(90),
                                   draw(90),  draw(70),  draw(70), draw(70)};
                return joined(n[0] / 100.0, (n[0] + n[1]) / 100.0, n[1] / 100.0, n[2], n[3], n[4],
                              n[2] + n[3] + n[4], n[5], n[6], n[7], n[5] - n[6] + n[7]);
            });
        QCOMPARE(rulesFor(source).filter("=="),
                 (QStringList{"a + b + c == all", "net + tax == gross", "p + r - q == s"}));
        QVERIFY(!rulesFor(source).contains("net ≤ gross"));
    }

    void findsSkipPatterns() {
        const Source source =
            tableFrom("years,pay,trade,sex,births", 4000, [](int, const Draw& draw) {
                const int years = draw(90);
                const bool isMale = draw(2) == 0;
                return joined(years, unless(years < 15, 1000 + draw(5000)),
                              unless(years < 18 || draw(3) == 0, 200 + draw(20)),
                              QString(isMale ? "M" : "F"), unless(isMale, 500 + draw(4)));
            });
        QCOMPARE(rulesFor(source),
                 (QStringList{"(sex == \"M\") == missing(births)", "(years < 15) == missing(pay)",
                              "not (years < 18) or missing(trade)"}));
        for (const SuggestedRule& suggested : suggestionsFor(source)) {
            QCOMPARE(suggested.breaks, 0U);
            QCOMPARE(suggested.copied.size(), suggested.description.contains("sex") ? 1U : 0U);
        }
    }

    void aThresholdIsRound() {
        const Source source = tableFrom("level,dose", 3000, [](int, const Draw& draw) {
            const int level = draw(100000);
            return joined(level / 1000.0, unless(level >= 40000, 500 + draw(9)));
        });
        QCOMPARE(rulesFor(source), QStringList{"(level >= 40) == missing(dose)"});
    }

    void findsOneHotSets() {
        const Source source = tableFrom("red,coin,green,blue", 1000, [](int, const Draw& draw) {
            const int colour = draw(3);
            return joined(int(colour == 0), draw(2), int(colour == 1), int(colour == 2));
        });
        QCOMPARE(rulesFor(source), QStringList{"red + green + blue == 1"});
    }

    void aHierarchyListsOnlyWhatTenHold() {
        const auto towns = [](int rareRows) {
            return tableFrom("town,region", 2000, [=](int row, const Draw& draw) {
                const int town = row < rareRows ? 100 + row / 9 : draw(12);
                return QString("town %1,region %2").arg(town).arg(town % 3);
            });
        };
        const Source source = towns(9);
        const std::vector<SuggestedRule> found = suggestionsFor(source);
        QCOMPARE(found.size(), 1U);
        QCOMPARE(found[0].rule.combinations.size(), 12U);
        QCOMPARE(found[0].breaks, 9U);
        Request request{.rowsAreUnit = true};
        adoptRule(request.schema, found[0]);
        QVERIFY(request.schema.specOf("town").takenFromData);
        QVERIFY(request.schema.specOf("region").takenFromData);
        QVERIFY(schemaFromJson(schemaToJson(request.schema)) == request.schema);
        QCOMPARE(refusalOf([&] { preflight(source, request); }), "");
        QCOMPARE(rulesFor(source, request), QStringList());
        QCOMPARE(rulesFor(towns(300)), QStringList());
    }

    void nothingRestsOnAFewPeople() {
        const auto visits = [](int children) {
            return tableFrom("who,years,pay", 3000, [=](int row, const Draw& draw) {
                const int who = row / 30;
                return joined(QString("P%1").arg(who), who < children ? draw(15) : 15 + draw(70),
                              unless(who < children, 1000 + draw(900)));
            });
        };
        const QStringList rule{"(years < 15) == missing(pay)"};
        QCOMPARE(rulesFor(visits(10), {.unit = {"who", 30}}), rule);
        QCOMPARE(rulesFor(visits(9), {.unit = {"who", 30}}), QStringList());
        QCOMPARE(rulesFor(visits(9)), rule);
    }

    void readsThePreparedRecords() {
        const Source source = tableFrom("site,a,b", 2000, [](int row, const Draw& draw) {
            const int a = draw(100);
            return joined(row % 2, a, row % 2 == 0 ? a + draw(20) : draw(100));
        });
        QCOMPARE(rulesFor(source), QStringList());
        QCOMPARE(rulesFor(source, {.schema{.keep = "site == 0"}}), QStringList{"a ≤ b"});
        QCOMPARE(rulesFor(source, {.schema{.keep = "site == 7"}}), QStringList());
    }
};

QTEST_GUILESS_MAIN(SuggestedRulesTest)
#include "tst_suggested_rules.moc"
