// Counting and grouping a column's values, code lists, and trials of expressions.

#include "core/data/schema_json.h"
#include "core/workflow/sources/code_list.h"
#include "core/workflow/sources/column_values.h"
#include "core/workflow/sources/expression_trial.h"
#include "core/workflow/sources/proposals.h"
#include "tests/support/support.h"

#include <QJsonDocument>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// A column "code" with these values, each in so many rows of different people.
struct Grouping {
    explicit Grouping(const std::vector<std::pair<std::string, int>>& values) {
        std::vector<std::vector<std::string>> rows;
        for (const auto& [value, count] : values) {
            for (int row = 0; row < count; ++row)
                rows.push_back({value, value == "loner" ? "P" : "P" + std::to_string(rows.size())});
        }
        source = practiceSource(tableOf({"code", "who"}, rows), {});
    }
    Request request() const { return {.schema{{spec}}, .unit = {"who", 50}}; }
    ValueCounts counts() const {
        checkSchema({{spec}});
        return countValues(source, request(), "code").showToHolder();
    }
    std::vector<ValueCount> values(const QStringList& texts) const {
        std::vector<ValueCount> all = counts().values;
        std::erase_if(all, [&](const ValueCount& value) { return !texts.contains(value.text); });
        return all;
    }
    QString groupOf(const QString& text) const { return values({text}).at(0).groups.join('+'); }
    QString stored() const { return QJsonDocument(schemaToJson({{spec}})).toJson(); }

    Source source;
    ColumnSpec spec{"code"};
};

} // namespace

class ColumnValuesTest : public QObject {
    Q_OBJECT

private slots:
    void onlyWhatTenPeopleHoldIsCopied() {
        Grouping grouping({{"a", 6}, {" a ", 4}, {"scarce", 9}, {"loner", 40}, {"b", 12}, {"", 3}});
        QCOMPARE(grouping.counts().missing, 3U);
        const std::vector<ValueCount> chosen = grouping.values({"a", "scarce", "loner"});
        QCOMPARE(moveValues(grouping.spec, chosen, "first"), 2U);
        QVERIFY(grouping.spec.takenFromData);
        QCOMPARE(grouping.counts().groupRecords, std::vector<std::size_t>{10});
        QCOMPARE(declareValues(grouping.spec, grouping.counts().values), 2U);
        QCOMPARE(grouping.spec.values, QStringList{"b"});

        addGroup(grouping.spec, "s", prefixCondition("code", {"s", "l"}));
        QCOMPARE(moveValues(grouping.spec, grouping.values({"scarce", "loner"}), {}), 2U);
        QVERIFY(!grouping.stored().contains("scarce") && !grouping.stored().contains("loner"));
    }

    void prefixesAndRangesCopyNothing() {
        Grouping grouping({{"250.01", 1},
                           {"390", 2},
                           {"459", 3},
                           {"460", 4},
                           {"V57", 5},
                           {"E11.9", 6},
                           {"F20", 7}});
        addGroup(grouping.spec, "heart", rangeCondition("code", "390", "459"));
        addGroup(grouping.spec, "letters", rangeCondition("code", "E00", "E11"));
        addGroup(grouping.spec, "letters", prefixCondition("code", {"V"}));
        QCOMPARE(grouping.counts().groupRecords, (std::vector<std::size_t>{5, 11}));
        QCOMPARE(grouping.counts().ungrouped, 12U);
        QVERIFY(!grouping.spec.takenFromData);
        VERIFY_CONTAINS(refusalOf([] { rangeCondition("code", "9", "1"); }), "ends before");
    }

    void aValueMovesOutOfAnEarlierCondition() {
        Grouping grouping({{"A1", 10}, {"A2", 10}, {"B\"1", 10}});
        addGroup(grouping.spec, "A", prefixCondition("code", {"A"}));
        moveValues(grouping.spec, grouping.values({"A2", "B\"1"}), "later");
        QCOMPARE(grouping.groupOf("A1") + grouping.groupOf("A2"), "Alater");
        moveValues(grouping.spec, grouping.values({"A2", "B\"1"}), "A");
        QCOMPARE(grouping.counts().groupRecords, std::vector<std::size_t>{30});
        removeGroup(grouping.spec, 0);
        QVERIFY(!grouping.spec.keepsUngrouped);
    }

    void spellingsMergeWithoutNamingRareOnes() {
        Grouping grouping({{"Male", 30},
                           {"MALE", 10},
                           {"mAle", 1},
                           {"Female", 30},
                           {"FEMALE", 2},
                           {"Other", 5},
                           {"OTHER", 4}});
        const MergedSpellings result = mergeSpellings(grouping.spec, grouping.counts());
        QCOMPARE(result.merged, QStringList{"Male"});
        QCOMPARE(result.leftOut, 2U);
        mergeSpellings(grouping.spec, grouping.counts(), grouping.values({"FEMALE", "OTHER"}));
        QCOMPARE(grouping.counts().groupRecords, (std::vector<std::size_t>{41, 32}));
        QVERIFY(grouping.spec.keepsUngrouped && grouping.spec.takenFromData);
        for (const char* rare : {"mAle", "FEMALE", "ther", "OTHER"})
            QVERIFY2(!grouping.stored().contains(rare), rare);
    }

    void aGroupedValueIsNoLongerDeclared() {
        Grouping grouping({{"A1", 1}, {"B1", 1}});
        grouping.spec.values = QStringList{"A1", "B1", "C1"};
        addGroup(grouping.spec, "A", prefixCondition("code", {"A"}));
        QCOMPARE(moveValues(grouping.spec, grouping.values({"B1"}), "B"), 0U);
        QCOMPARE(asGrouped(grouping.spec).values, (QStringList{"A", "B", "C1"}));
        QVERIFY(!grouping.spec.takenFromData);
    }

    void takingFromAGroupedColumnKeepsTheSchemaWhole() {
        Grouping grouping({{"1", 30}, {"2", 30}});
        grouping.spec = {.name = "code",
                         .type = ColumnType::Integer,
                         .takenFromData = true,
                         .groups = {{"one", {}, {"1"}}}};
        const Request request = grouping.request();
        const auto copies = copyFacts(grouping.source, request,
                                      inspect(grouping.source, request).showToHolder(), {"code"});
        QVERIFY(copies.showToHolder().at(0).spec == grouping.spec);
    }

    void codeListsAreReadAsPeopleSaveThem() {
        const Scratch scratch;
        const CodeList file = readCodeList(scratch.write(
            "codes.csv",
            "code;chapter\r\n007;\"Caf\xe9; bar\"\r\n008;\"Caf\xe9; bar\"\r\n007;x\r\n009;\r\n"));
        ColumnSpec spec{.name = "code", .values = QStringList{"old"}};
        applyCodeList(spec, file.table, 0, 1);
        QVERIFY(spec.groups == (std::vector<ValueGroup>{{"Café; bar", {}, {"007", "008"}}}));
        QVERIFY(!spec.values);

        spec = {"code"};
        applyCodeList(spec, codeListFromText("A\nB, west \n\nA", {false, true}).table, 0);
        QCOMPARE(spec.values, (QStringList{"A", "B, west"}));
        applyCodeList(spec, codeListFromText("Male\nFemale\nUnknown").table, 0);
        QCOMPARE(spec.values, (QStringList{"Male", "Female", "Unknown"}));
        applyCodeList(spec, codeListFromText("1\tlow, very\n2\thigh").table, 0, 1);
        QCOMPARE(spec.groups.at(0).name, "low, very");
    }

    void trialsCountTheRealRows() {
        const Source source = practiceSource(
            tableOf({"a", "b"}, {{"1", "2"}, {"2", "4"}, {"3", "1"}, {"", "8"}}), {});
        QCOMPARE(tryFilter(source, {}, "b > 1").showToHolder().fitting, 3U);
        const ExpressionTrial rule = tryRule(source, {}, "a < b").showToHolder();
        QCOMPARE(rule.fitting, 3U);
        QCOMPARE(rule.undecided, 1U);
        QCOMPARE(tryFormula(source, {}, "b", "a * 2").showToHolder().fitting, 3U);
        QCOMPARE(tryFormula(source, {}, "c", "a + b").showToHolder().examples,
                 (QStringList{"3", "6", "4"}));
        VERIFY_CONTAINS(refusalOf([&] { tryFormula(source, {}, "c", "c + 1"); }), "circle");
        VERIFY_CONTAINS(refusalOf([&] { tryFilter(source, {}, "b > 9"); }), "keeps no record");
    }
};

QTEST_GUILESS_MAIN(ColumnValuesTest)
#include "tst_column_values.moc"
