#include "core/data/records.h"
#include "core/data/schema_json.h"
#include "tests/support/support.h"
#include "widgets/budget_editor.h"
#include "widgets/gallery.h"
#include "widgets/image_rows.h"
#include "widgets/option_form.h"
#include "widgets/records_view.h"
#include "widgets/schema_model.h"
#include "widgets/value_models.h"

#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QLineEdit>
#include <QTest>
#include <QTextDocumentFragment>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// A SchemaModel over a small table, with an owner that accepts every edit.
struct EditedGrid {
    EditedGrid() {
        const Source source =
            practiceSource(tableOf({"age", "ward", "seen"}, {{"31", "A", "2020-01-30"},
                                                             {"47", "B", "2021-02-27"},
                                                             {"58", "A", "2022-03-28"}}),
                           {});
        model.setColumns(source.data->outline().columns);
        model.setProfiles(inspect(source).showToHolder().columns);
        QObject::connect(&model, &SchemaModel::edited, [this](const ColumnSpec& spec) {
            putColumn(schema, spec);
            model.setSchema(schema);
        });
        QObject::connect(&model, &SchemaModel::refused,
                         [this](const QString& text) { refusal = text; });
    }
    bool type(int row, SchemaModel::Field field, const QVariant& value) {
        return model.setData(model.index(row, field), value, Qt::EditRole);
    }
    QString text(int row, SchemaModel::Field field) const {
        return model.index(row, field).data().toString();
    }

    SchemaModel model;
    QAbstractItemModelTester tester{&model};
    Schema schema;
    QString refusal;
};

} // namespace

class TestItemModels : public QObject {
    Q_OBJECT

private slots:
    void recordsShowCellsAsText() {
        RecordsModel model;
        const QAbstractItemModelTester tester(&model);
        const QString markup = "<img src=x><b>bold</b>";
        model.setDataset(std::make_shared<Dataset>(tableOf({"a"}, {{markup.toStdString()}})));
        QCOMPARE(model.index(0, 0).data().toString(), markup);
        const QString tip = model.index(0, 0).data(Qt::ToolTipRole).toString();
        QCOMPARE(QTextDocumentFragment::fromHtml(tip).toPlainText(), markup);

        const Domain domain{
            .columns = {{.name = "gone", .type = ColumnType::Drop},
                        {.name = "id", .type = ColumnType::Identifier},
                        {.name = "ward", .values = {"A", "B"}, .missingMarker = "NA"}}};
        model.setRecords(domain, std::make_shared<Records>(Records{2, {{}, {}, {1, qQNaN()}}}));
        QCOMPARE(model.columnCount(), 2);
        QVERIFY(model.index(0, 0).data() != model.index(1, 0).data());
        QCOMPARE(model.index(0, 1).data().toString(), "B");
        QCOMPARE(model.index(1, 1).data().toString(), "NA");
    }

    void galleriesMakeImages() {
        const ImageShape shape{2, 3, 3};
        auto records = std::make_shared<Records>(Records{.size = 3, .pixels = {3, shape.values()}});
        records->pixels(1, shape.values() - 3) = 255;
        GalleryModel gallery;
        const QAbstractItemModelTester galleryTester(&gallery);
        gallery.setItems(
            {3, [&](int index) { return toImage(records->pixels.row(index), shape); }});
        QCOMPARE(gallery.index(1).data(Qt::DecorationRole).value<QImage>().pixelColor(2, 1),
                 Qt::red);

        ImageRowsModel rows;
        const QAbstractItemModelTester rowsTester(&rows);
        rows.setRows(records, shape, {{"cat", {0, 1}}, {"dog", {2}}});
        QCOMPARE(rows.columnCount(), 2);
        QVERIFY(rows.index(1, 0).data(Qt::DecorationRole).isValid());
        QVERIFY(!rows.index(1, 1).data(Qt::DecorationRole).isValid());
    }

    void declaringAFactTakesItOffTheBill() {
        EditedGrid grid;
        QCOMPARE(grid.text(0, SchemaModel::Type), "whole number?");
        QVERIFY(grid.schema.columns.empty());
        QVERIFY(grid.type(0, SchemaModel::Type, 1 + static_cast<int>(ColumnType::Integer)));
        VERIFY_CONTAINS(grid.text(0, SchemaModel::Cost), "maximum");
        QVERIFY(grid.type(0, SchemaModel::Maximum, "120"));
        QCOMPARE(grid.model.spec(0).max, 120);
        QVERIFY(!grid.text(0, SchemaModel::Cost).contains("maximum"));
        QVERIFY(!grid.type(0, SchemaModel::Minimum, "young"));
        VERIFY_CONTAINS(grid.refusal, "\"young\" is no bound for \"age\"");
        QVERIFY(!grid.type(0, SchemaModel::Categories, "A"));

        QVERIFY(grid.type(0, SchemaModel::Type, 1 + static_cast<int>(ColumnType::Category)));
        QVERIFY(!grid.model.spec(0).max);
    }

    void listsAndDatesSurviveEditing() {
        EditedGrid grid;
        QVERIFY(grid.type(1, SchemaModel::Markers, "A, B\\, west ,"));
        QCOMPARE(grid.model.spec(1).missing, (QStringList{"A", "B, west"}));
        QCOMPARE(grid.text(1, SchemaModel::Markers), "A, B\\, west");
        QVERIFY(grid.type(1, SchemaModel::Markers, "(empty), NA"));
        QCOMPARE(grid.model.spec(1).missing, (QStringList{"", "NA"}));
        QVERIFY(grid.type(2, SchemaModel::Minimum, "1970-01-11"));
        QCOMPARE(grid.model.spec(2).min, 10);
        QCOMPARE(grid.model.spec(2).type, ColumnType::Date);
    }

    void everyFactOfAColumnHasACell() {
        EditedGrid grid;
        const auto pick = [&](int row, SchemaModel::Field field, const QString& choice) {
            const QVariant choices = grid.model.index(row, field).data(SchemaModel::ChoicesRole);
            return choices.toStringList().contains(choice) &&
                   grid.type(row, field, choices.toStringList().indexOf(choice));
        };
        QVERIFY(grid.type(0, SchemaModel::Step, "5"));
        QCOMPARE(grid.model.spec(0).step, 5);
        QVERIFY(grid.type(1, SchemaModel::Other, "elsewhere"));
        QCOMPARE(grid.model.spec(1).other, "elsewhere");
        QVERIFY(pick(1, SchemaModel::Type, "list"));
        QVERIFY(grid.model.spec(1).isList);
        QCOMPARE(grid.text(1, SchemaModel::Type), "list");
        QVERIFY(pick(1, SchemaModel::Type, "identifier"));
        QVERIFY(grid.type(1, SchemaModel::Pattern, "W-###"));
        QVERIFY(grid.model.spec(1) ==
                (ColumnSpec{.name = "ward", .type = ColumnType::Identifier, .pattern = "W-###"}));

        QVERIFY(!pick(2, SchemaModel::Since, "age"));
        QVERIFY(pick(0, SchemaModel::Type, "time of day"));
        QVERIFY(grid.type(0, SchemaModel::Minimum, "06:00"));
        QCOMPARE(grid.model.spec(0).min, 6 * 3600);
        QVERIFY(pick(2, SchemaModel::Type, "duration"));
        QVERIFY(pick(2, SchemaModel::Since, "age"));
        QCOMPARE(grid.model.spec(2).since, "age");
        QCOMPARE(refusalOf([&] { checkSchema(grid.schema); }), "");
    }

    void aFormulaAddsARow() {
        EditedGrid grid;
        grid.model.setSchema(grid.schema = {{{.name = "months", .formula = "age * 12"}}});
        QCOMPARE(grid.model.rowCount(), 4);
        QCOMPARE(grid.text(3, SchemaModel::Categories), "= age * 12");
        QVERIFY(grid.type(3, SchemaModel::Decimals, "1"));
        QVERIFY(!grid.type(3, SchemaModel::Type, 1 + static_cast<int>(ColumnType::Identifier)));
        QCOMPARE(grid.model.spec(3).formula, "age * 12");
    }

    void aCopiedColumnStaysMarkedWhileARuleListsItsValues() {
        Schema schema{{{.name = "town", .takenFromData = true}},
                      {{Rule::Kind::Allowed, {"town", "region"}, {{"Ayr", "west"}}}}};
        putColumn(schema, withType(schema.specOf("town"), ColumnType::Category));
        QVERIFY(schema.specOf("town").takenFromData);
        replaceRule(schema, 0, {});
        QVERIFY(!schema.specOf("town").takenFromData);
    }

    void aSchemaLosesOnlyWhatNamesALostColumn() {
        const auto holds = [](const char* text) {
            return Rule{.kind = Rule::Kind::Holds, .expression = text};
        };
        Schema schema{{{.name = "fourfold", .formula = "twofold * 2"},
                       {.name = "twofold", .formula = "gone * 2"},
                       {.name = "next", .formula = "a + 1"},
                       {.name = "a", .min = 0, .since = "gone"},
                       {.name = "b", .groups = {{"x", "gone > 1"}, {"y", "a > 1"}}}},
                      {holds("fourfold > 0"), holds("next > a"), {.columns = {"a", "next"}}},
                      "gone > 0"};
        fitSchema(schema, {"a", "b"});
        const Schema left{{{.name = "next", .formula = "a + 1"},
                           {.name = "a", .min = 0},
                           {.name = "b", .groups = {{"y", "a > 1"}}}},
                          {holds("next > a"), {.columns = {"a", "next"}}}};
        QVERIFY(schema == left);
    }

    void valuesAreSearchedAndSorted() {
        ValuesModel values;
        const QAbstractItemModelTester tester(&values);
        values.setValues(std::make_shared<ValueCounts>(ValueCounts{
                             {{"10", 30, 30}, {"<b>x</b>", 20, 20, {"marked"}}, {"9", 1, 1}}}),
                         {});
        values.sort(ValuesModel::Value, Qt::AscendingOrder);
        QCOMPARE(values.value(0).text, "9");
        values.setSearch("MARK");
        QCOMPARE(values.rowCount(), 1);
        const QString tip = values.index(0, 0).data(Qt::ToolTipRole).toString();
        QCOMPARE(QTextDocumentFragment::fromHtml(tip).toPlainText(), "<b>x</b>");

        GroupsModel groups;
        const QAbstractItemModelTester groupsTester(&groups);
        groups.setGroups({{"low", "n < 5"}, {"odd", {}, {"7", "9"}}}, {12, 3});
        QCOMPARE(groups.index(1, GroupsModel::Members).data().toString(), "7, 9");
        QVERIFY(!groups.setData(groups.index(1, GroupsModel::Members), "n > 1", Qt::EditRole));
    }

    void optionFormHoldsOnlyWhatChanged() {
        OptionForm form;
        form.setOptions({{"k", "Clusters", OptionSpec::Type::Integer, "auto", 1, 9},
                         {"vote", "Vote", OptionSpec::Type::Flag, "true"}},
                        {{"k", "auto"}, {"vote", "false"}});
        QCOMPARE(form.values(), (OptionValues{{"vote", "false"}}));
        QTest::keyClicks(form.findChild<QLineEdit*>("k"), "4");
        form.findChild<QCheckBox*>("vote")->click();
        QCOMPARE(form.values(), (OptionValues{{"k", "4"}}));
    }

    void budgetEditorRefusesNonsense_data() {
        QTest::addColumn<QString>("typed");
        QTest::addColumn<double>("epsilon");
        QTest::newRow("decimal comma") << "0,25" << 0.25;
        for (const char* typed : {"0", "-1", "nan", "inf", "much"})
            QTest::newRow(typed) << typed << 0.0;
    }
    void budgetEditorRefusesNonsense() {
        QFETCH(QString, typed);
        QFETCH(double, epsilon);
        BudgetEditor editor;
        auto* field = editor.findChild<QLineEdit*>("epsilon");
        field->selectAll();
        QTest::keyClicks(field, typed);
        QCOMPARE(editor.budget(), epsilon > 0 ? std::optional(Budget(epsilon)) : std::nullopt);
    }
};

QTEST_MAIN(TestItemModels)
#include "tst_item_models.moc"
