#include "tests/support/support.h"
#include "widgets/expression_editor.h"
#include "widgets/expression_field.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QLabel>
#include <QSignalSpy>
#include <QTest>

using namespace understudy;

namespace {

struct ShownEditor {
    ShownEditor() {
        const QStringList columns{"age", "body mass", "<b>"};
        editor.setColumns(columns, [columns](const QString& name) {
            return columns.contains(name) ? std::optional(ValueType::Number) : std::nullopt;
        });
        editor.show();
        expect(QTest::qWaitForWindowActive(&editor), "an active window");
        editor.setFocus();
    }
    QAbstractItemView* popup() const { return field->completer()->popup(); }
    QString marked() const { return field->extraSelections().value(0).cursor.selectedText(); }

    ExpressionEditor editor{ExpressionEditor::Kind::Condition, "rule", "Rule", "age > 1"};
    ExpressionField* field = editor.findChild<ExpressionField*>();
    QLabel* note = editor.findChild<QLabel*>("ruleNote");
};

} // namespace

class TestExpressionEditor : public QObject {
    Q_OBJECT

private slots:
    void marksAMistakeWhereItIs_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("marked");
        QTest::addColumn<QString>("message");
        QTest::newRow("column") << "  age > 1 and wieght < 2"
                                << "wieght"
                                << "no column \"wieght\"";
        QTest::newRow("sign") << "age > 1 & age < 2"
                              << "&"
                              << "position 9";
        QTest::newRow("cut short") << "age > "
                                   << ">"
                                   << "position";
        QTest::newRow("no condition") << "age"
                                      << "age"
                                      << "a condition is needed";
        QTest::newRow("markup") << "`<i>` > 1"
                                << "`"
                                << "\"<i>\"";
    }
    void marksAMistakeWhereItIs() {
        QFETCH(QString, text);
        QFETCH(QString, marked);
        QFETCH(QString, message);
        ShownEditor shown;
        shown.editor.setText(text);
        QVERIFY(!shown.editor.isValid());
        QCOMPARE(shown.marked(), marked);
        VERIFY_CONTAINS(shown.note->text(), message);
        QCOMPARE(shown.note->textFormat(), Qt::PlainText);
        shown.editor.setText("age > 1");
        QVERIFY(shown.editor.isValid());
        QCOMPARE(shown.marked() + shown.note->text(), "");
    }

    void completesColumnsAndFunctions() {
        ShownEditor shown;
        const QSignalSpy submitted(&shown.editor, &ExpressionEditor::submitted);
        QTest::keyClicks(shown.field, "not miss");
        QVERIFY(shown.popup()->isVisible());
        QTest::keyClick(shown.popup(), Qt::Key_Tab);
        QTest::keyClicks(shown.field, "BO");
        QTest::keyClick(shown.popup(), Qt::Key_Return);
        QTest::keyClicks(shown.field, ")");
        QCOMPARE(shown.editor.text(), "not missing(`body mass`)");
        QCOMPARE(submitted.size(), 0);
        QTest::keyClick(shown.field, Qt::Key_Return);
        QCOMPARE(submitted.size(), 1);

        QTest::keyClicks(shown.field, " or \"ag");
        QVERIFY(!shown.popup()->isVisible());
        QTest::keyClick(shown.field, Qt::Key_Return);
        QCOMPARE(submitted.size(), 1);
    }
};

QTEST_MAIN(TestExpressionEditor)
#include "tst_expression_editor.moc"
