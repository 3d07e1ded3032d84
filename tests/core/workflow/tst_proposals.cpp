#include "core/workflow/sources/proposals.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QString header = "patient_id,kg,died,seen,code";

/// 200 people with one row each, and then `odd` as the rows of one more.
Source visits(const QString& odd = {}, int oddRows = 0) {
    return practiceSource(tableOfLines(header, 200 + oddRows,
                                       [&](int row) {
                                           return row >= 200 ? odd
                                                             : QString("%1,%2,,0%3/04/2020,%4")
                                                                   .arg(row)
                                                                   .arg(52 + row % 41)
                                                                   .arg(1 + row % 9)
                                                                   .arg(row < 9   ? "rare"
                                                                        : row % 2 ? "flu"
                                                                                  : "gout");
                                       }),
                          {});
}

Schema proposed(const Source& source) {
    return proposeSchema(source, {}, inspect(source).showToHolder()).showToHolder();
}

CopiedFacts copied(const Source& source, const QString& column, const Request& request = {}) {
    return copyFacts(source, request, inspect(source, request).showToHolder(), {column})
        .showToHolder()
        .at(0);
}

} // namespace

class ProposalsTest : public QObject {
    Q_OBJECT

private slots:
    void onlyTypesAndFormatsAreProposed() {
        const Schema schema = proposed(visits());
        QVERIFY(schema.columns[0] == (ColumnSpec{"patient_id", ColumnType::Identifier}));
        QVERIFY(schema.columns[1] == (ColumnSpec{"kg", ColumnType::Integer}));
        QVERIFY(schema.columns[2] == ColumnSpec{"died"});
        QVERIFY(schema.columns[3] == (ColumnSpec{"seen", ColumnType::Date}));
        QCOMPARE(factsOf(schema.columns[4]).open, QStringList({"categories", "missing cells"}));
    }

    void onePersonChangesNoProposal() {
        for (const char* odd : {"x,NULL,25/03/2021,25/03/2021,", "x,70.125,,,a@example.org"}) {
            for (const int rows : {1, 40})
                QVERIFY2(proposed(visits(odd, rows)) == proposed(visits()), odd);
        }
    }

    void categoriesOfFewPeopleAreLeftOut() {
        const CopiedFacts facts = copied(visits("x,70,,,mine", 40), "code");
        QCOMPARE(facts.spec.values, QStringList({"flu", "gout"}));
        QVERIFY(facts.spec.takenFromData);
        VERIFY_CONTAINS(
            facts.summary,
            "flu (96), gout (95). Left out, since fewer than 10 people hold each: 2 more");
    }

    void boundsAreRoundAndNobodysOwn() {
        const Source source = visits("x,987654,,01/01/1901,flu", 40);
        const ColumnSpec kg = copied(source, "kg").spec;
        QVERIFY(kg.takenFromData && kg.min == 50 && kg.max == 90);
        const Request dayFirst{.schema{{{.name = "seen", .pattern = "dd/MM/yyyy"}}}};
        VERIFY_CONTAINS(copied(source, "seen", dayFirst).summary, "from 2020-04-01 to 2020-04-30");
        QVERIFY(!copied(source, "patient_id").spec.takenFromData);
    }
};

QTEST_GUILESS_MAIN(ProposalsTest)
#include "tst_proposals.moc"
