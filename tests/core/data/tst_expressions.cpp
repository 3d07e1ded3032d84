#include "core/data/expression/analysis.h"
#include "core/data/expression/evaluation.h"
#include "core/data/rules/schema_expressions.h"
#include "core/data/schema_json.h"
#include "core/io/schema_file.h"
#include "core/numeric/random.h"
#include "core/workflow/sources/preparation.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

const std::map<QString, std::string> cells{{"age", "41"},
                                           {"kg", "80.5"},
                                           {"blank", ""},
                                           {"diag", "250.83"},
                                           {"zip", "01234"},
                                           {"town", "Köln"},
                                           {"odd `name`", "2"},
                                           {"born", "1980-02-29"},
                                           {"start", "2021-03-06 23:50:00"},
                                           {"end", "2021-03-07 00:00:00"},
                                           {"took", "01:30"}};

/// The result for that one record: a number, a text, true, false or missing.
QString resultOf(const QString& text) {
    const Expression expression(text);
    Workspace workspace;
    for (const QString& name : expression.columns())
        workspace.inputs.push_back(readValue(cells.at(name), '.'));
    const Value value = evaluate(expression.root(), workspace);
    if (value.isMissing() || value.type == ValueType::Truth)
        return value.isMissing() ? "missing" : value.isTrue() ? "true" : "false";
    return value.type == ValueType::Text ? QString::fromStdString(std::string(value.text))
                                         : QString::number(value.number, 'g', 12);
}

std::optional<ValueType> typeOfCell(const QString& name) {
    return cells.contains(name) ? std::optional(readValue(cells.at(name), '.').type) : std::nullopt;
}

Schema schemaOf(const QByteArray& fields) {
    const Scratch scratch;
    return loadSchema(scratch.write("schema.json", '{' + fields + '}'));
}

QString prepared(const Dataset& data, const QByteArray& fields) {
    return textOf(*preparedData(std::make_shared<Dataset>(data), schemaOf(fields)));
}

} // namespace

class ExpressionsTest : public QObject {
    Q_OBJECT

private slots:
    void evaluates_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("result");
        const std::pair<const char*, const char*> rows[] = {
            {"1 + 2 * 3 - 4 / 8", "6.5"},
            {"-2 ^ 2 + 2 ^ 3 ^ 2 + 2 ^ -1", "508.5"},
            {"10 - 3 - 2", "5"},
            {"0.1 + 0.2 == 0.3 and 0.1 + 0.2 - 0.3 == 0", "true"},
            {"round(2.675, 2) + floor(4.35 * 100) + ceil(0.5) + abs(-1)", "439.68"},
            {"log(100, 10) + sqrt(9) + exp(0) + log(1)", "6"},
            {"min(age, kg, 50) + max(age, kg)", "121.5"},
            {"`odd ``name``` * 2", "4"},
            {"NOT age < 18 AND age <> 40", "true"},
            {"age in (40, 41) and town not in (\"Bonn\", “Ulm”)", "true"},
            {"age ≥ 41 and age = \"41\"", "true"},
            {"(age > 18) + (kg > 100)", "1"},
            {"zip == 1234 and zip == \"01234\" and zip != \"1234\"", "true"},
            {"starts_with(diag, \"250\") and ends_with(town, \"ln\") and contains(zip, 23)",
             "true"},
            {"left(town, 2)", "Kö"},
            {"number(right(zip, 2)) + length(town)", "38"},
            {"if(age < 18, \"child\", lower(town))", "köln"},
            {"year(born) * 10000 + month(born) * 100 + day(born)", "19800229"},
            {"weekday(start) * 100 + hour(start)", "623"},
            {"minutes(end - start) == 10 and minutes(start, end) <= 10", "true"},
            {"end - start <= minutes(10) and took == \"01:30\" and hours(took) == 1.5", "true"},
            {"days(born + 366 - born) + days(born, \"1980-03-01\")", "367"},
            {"start <= \"2021-03-06\" and start > \"2021-03-06 12:00\"", "true"},
            // Nothing fails, and what has no answer is missing.
            {"age / 0", "missing"},
            {"log(-1) < 0", "missing"},
            {"10 ^ 400", "missing"},
            {"number(town)", "missing"},
            {"year(born + 1e90)", "missing"},
            {"left(town, -1e99)", "missing"},
            {"min(age, blank)", "missing"},
            {"blank < 1 and age > 0", "missing"},
            {"blank < 1 and age < 0", "false"},
            {"blank < 1 or age > 0", "true"},
            {"not blank in (1)", "missing"},
            {"missing(blank) and blank == \"\" and town != \"\" and blank in (\"\", 1)", "true"}};
        for (const auto& [text, result] : rows)
            QTest::newRow(text) << QString(text) << QString(result);
    }
    void evaluates() {
        QFETCH(QString, text);
        QFETCH(QString, result);
        QCOMPARE(resultOf(text), result);
    }

    void refusesWithThePosition_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("message");
        const std::pair<const char*, const char*> rows[] = {
            {"age > 18 and weight < 3", "position 14, there is no column \"weight\""},
            {"age +", "position 6, it ends too soon"},
            {"(age > 1", "Write \")\" there"},
            {"age > 1 kg", "position 9, \"kg\" is out of place"},
            {"1 < age < 3", "position 9"},
            {"town == \"Bonn", "position 9, a quote is not closed"},
            {"age > 1 && kg > 1", "position 9, \"&\" has no meaning"},
            {"mean(age) > 1", "there is no function \"mean\""},
            {"left(town) == \"K\"", "Write left(text, count)"},
            {"age in (kg)", "position 9"},
            {"age > 1.2.3", "is no number"},
            {"town * 2 > 1", "position 1, a text stands where a number is needed"},
            {"age == \"old\"", "position 8, a text is set against a number"},
            {"born > 1980", "a number is set against a date"},
            {"end - start < 30", "Measure time with days() or minutes()"},
            {"born + born > born", "position 6, a date and a date do not go together"},
            {"year(age) > 1", "a number stands where a date is needed"},
            {"age and kg", "Compare it with something"},
            {"age + 1", "a number stands where a condition is needed"}};
        for (const auto& [text, message] : rows)
            QTest::newRow(text) << QString(text) << QString(message);
    }
    void refusesWithThePosition() {
        QFETCH(QString, text);
        QFETCH(QString, message);
        VERIFY_CONTAINS(refusalOf([&] { Expression(text).checkCondition(typeOfCell); }), message);
    }

    void statesItsLimits() {
        const auto refusal = [](const QString& text) {
            return refusalOf([&] { (void)Expression(text); });
        };
        for (const char* part : {"(", "-", "not ", "1+", "2^", "abs("})
            VERIFY_CONTAINS(refusal(QString(part).repeated(100'000) + '1'), "nested over 500 deep");
        VERIFY_CONTAINS(refusal(QString(Expression::longest + 1, '1')), "longer than 1000000");
        QCOMPARE(resultOf(QString("age + ").repeated(400) + '0'), "16400");
        QCOMPARE(resultOf("age in (" + QString("7, ").repeated(100'000) + "41)"), "true");
        const Schema many{.rules = {2001, {.kind = Rule::Kind::Holds, .expression = "age > 0"}}};
        VERIFY_CONTAINS(refusalOf([&] { checkSchema(many); }), "at most 2000");
    }

    // Whatever is read must evaluate, whether or not its types fit.
    void survivesRandomTexts() {
        QStringList parts =
            QString("( ( ) ) , + - * / ^ < == != and or not in 0 2.5 1e99 \"\" \"a\" "
                    "\"2020-01-01\" age blank town born start took ` \"")
                .split(' ');
        for (const FunctionHelp& function : expressionFunctions())
            parts << function.name + '(';
        Random random(1);
        int read = 0;
        for (int trial = 0; trial < 60'000; ++trial) {
            QString text;
            for (std::size_t length = 1 + random.below(6); length > 0; --length)
                text += parts[static_cast<qsizetype>(random.below(parts.size()))] + ' ';
            text += QString(std::max<qsizetype>(0, text.count('(') - text.count(')')), ')');
            const std::optional<Error> error = errorOf([&] {
                if (!text.contains('`'))
                    resultOf(text.split(' ').contains("\"") ? "age" : text);
                Expression(text).check(typeOfCell);
            });
            QVERIFY2(!error || error->cause().startsWith("At position"), qPrintable(text));
            read += error ? 0 : 1;
        }
        QVERIFY(read > 1000);
    }

    void quotesAnyNameAndText() {
        for (const QString name : {"a b", "and", "1st", "x`y", "é.1", "\"", ""})
            QCOMPARE(Expression(nameInExpression(name)).columns(), QStringList{name});
        QCOMPARE(resultOf(textInExpression("say \"hi\"")), "say \"hi\"");
    }

    void aFormulaGivesItsColumnATypeAndDecimals() {
        const std::vector<Column> columns{
            {.name = "n", .type = ColumnType::Integer},
            {.name = "price", .type = ColumnType::Real, .decimals = 2},
            {.name = "zip", .values = {"01234", "01299", "99999"}},
            {.name = "day", .type = ColumnType::Date, .pattern = "dd/MM/yyyy"}};
        const auto form = [&](const QString& formula) {
            const Column column = formulaColumn({.formula = formula}, {}, columns);
            return QString("%1 %2 %3%4")
                .arg(typeName(column.type), QString::number(column.decimals), column.pattern,
                     column.values.join('|'));
        };
        QCOMPARE(form("n * price + 1"), "real 2 ");
        QCOMPARE(form("price / n"), "real 4 ");
        QCOMPARE(form("round(price / n, 1)"), "real 1 ");
        QCOMPARE(form("n > 2"), "integer 0 ");
        QCOMPARE(form("day + n"), "date 0 dd/MM/yyyy");
        QCOMPARE(form("left(zip, 3)"), "category 0 012|999");
        QCOMPARE(form("if(n > 2, \"many\", \"few\")"), "category 0 many|few");
    }

    void refusesCircles() {
        VERIFY_CONTAINS(refusalOf([] {
                            schemaOf(
                                R"("columns": [{"name": "a", "formula": "b + 1"},)"
                                R"({"name": "b", "formula": "c"}, {"name": "c", "formula": "b"}])");
                        }),
                        "circle: b → c → b");
        VERIFY_CONTAINS(refusalOf([] { schemaOf(R"("columns": [{"name": "a", "since": "a"}])"); }),
                        "circle");
        VERIFY_CONTAINS(refusalOf([] { checkExpressions(schemaOf(R"("keep": "1 < b")"), {"a"}); }),
                        "the filter \"keep\". At position 5, there is no column \"b\"");
    }

    void aCellBecomesTheFirstGroupThatFits() {
        const Dataset data =
            tableOf({"diag", "age"},
                    {{"250.1", "9"}, {"428", "70"}, {"V27", "30"}, {"", "5"}, {"8.0", "NA"}});
        // The file's order decides, and not the alphabet's.
        const QByteArray fields =
            R"json("columns": [{"name": "diag", "groups": {)json"
            R"json("young": "age < 10 and not missing(diag)", "listed": ["8", "250.1"], "heart": "number(diag) > 390"}},)json"
            R"json({"name": "age", "groups": {"any": "age > 0"}, "other": "?"}])json";
        QCOMPARE(prepared(data, fields),
                 "diag|age / young|any / heart|any / (other)|any / |any / listed|");
        const Schema schema = schemaOf(fields);
        QVERIFY(schemaFromJson(schemaToJson(schema)) == schema);
        QCOMPARE(
            prepared(
                data,
                R"json("keep": "age >= 30", "columns": [{"name": "diag",)json"
                R"json("groups": {"v": "starts_with(diag, 'V')"}, "keep_ungrouped": true}])json"),
            "diag|age / 428|70 / v|30");
        VERIFY_CONTAINS(
            refusalOf([] {
                schemaOf(
                    R"("columns": [{"name": "a", "groups": {"x": ["1"], "y": ["2"], "x": ["3"]}}])");
            }),
            "two groups of one name");
    }

    // So data sets that differ in one record still do once they are prepared.
    void preparingARecordIgnoresTheOthers() {
        const QByteArray fields =
            R"("keep": "x != 3", "columns": [{"name": "x", "groups": {"low": "x < 5"}}])";
        const std::vector<std::string> texts{"1", "3", "7", "N", "1,5", "2020-01-01", "x", ""};
        std::vector<std::vector<std::string>> rows;
        QString apart = "x";
        for (const std::string& text : texts) {
            rows.push_back({text});
            apart += prepared(tableOf({"x"}, {{text}}), fields).mid(1);
        }
        QCOMPARE(prepared(tableOf({"x"}, rows), fields), apart);
    }
};

QTEST_GUILESS_MAIN(ExpressionsTest)
#include "tst_expressions.moc"
