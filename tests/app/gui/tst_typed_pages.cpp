// Typed files, databases, Python and the Rényi cap in the window.

#include "core/io/read.h"
#include "tests/app/gui/window_driver.h"

#include <QClipboard>
#include <QLabel>
#include <QPushButton>

using namespace understudy;
using namespace understudy::testing;

namespace {

QPushButton* buttonSaying(const QWidget* parent, const QString& words) {
    for (QPushButton* button : parent->findChildren<QPushButton*>()) {
        if (button->isVisible() && button->text().remove('&').contains(words))
            return button;
    }
    throw failure("No button says " + words, {});
}

} // namespace

class TypedPagesTest : public QObject {
    Q_OBJECT

private slots:
    void labelsAreExportedOnceTheHolderCallsThemPublic() {
        WindowDriver user;
        user.open(fixture("typed/survey.dta"));
        const QPushButton* ask = buttonSaying(user.window.currentPage(), "Review them");
        VERIFY_CONTAINS(user.answer(true, [&] { user.click(ask); }), "codebook");
        QVERIFY(user.session().source()->readOptions.hasPublicLabels);
        if (QWidget* dialog = QApplication::activeModalWidget())
            dialog->close();

        Request request = user.session().request();
        request.budget = Budget(8);
        request.rowsAreUnit = true;
        user.session().setRequest(request);
        user.go("generate");
        user.click("copyPython");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "understudy.synthesize(");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "public_labels=True");
        user.answer(true, [&] { user.click("run"); });

        user.go("export");
        user.type("file", user.scratch.path("made.sav"));
        user.answer(true, [&] { user.click("write"); });
        const Dataset made = readDataset(user.scratch.path("made.sav"), {.hasPublicLabels = true});
        QCOMPARE(made.dialect.forms.value("sex").valueLabels.at(1).second, "Woman");

        user.type("file", user.scratch.path("made.sqlite"));
        user.type("outTable", "survey 2");
        user.answer(true, [&] { user.click("write"); });
        QCOMPARE(sheetNames(user.scratch.path("made.sqlite")), QStringList{"survey 2"});
    }

    void aServerThatCannotBeReachedIsNamedAndThePasswordIsNot() {
        WindowDriver user;
        user.click("database");
        const QWidget* dialog = QApplication::activeModalWidget();
        QVERIFY(dialog);
        auto* kind = dialog->findChild<QComboBox*>("kind");
        kind->setCurrentIndex(1);
        emit kind->activated(1);
        QTest::keyClicks(dialog->findChild<QLineEdit*>("source"), "DRIVER=No such driver");
        QTest::keyClicks(dialog->findChild<QLineEdit*>("password"), "s3cret");
        user.click(dialog->findChild<QWidget*>("connect"));
        const QString message = dialog->findChild<Notice*>()->text();
        VERIFY_CONTAINS(message, "No such driver");
        QVERIFY(!message.contains("s3cret"));
        QApplication::activeModalWidget()->close();
    }

    void aRenyiCapTellsHowManyRunsAreLeft() {
        WindowDriver user;
        user.open(fixture("typed/survey.parquet"), true);
        const QWidget* dialog = QApplication::activeModalWidget();
        auto* rule = dialog->findChild<QComboBox*>("capRule");
        rule->setCurrentIndex(1);
        emit rule->activated(1);
        auto* unit = dialog->findChild<QComboBox*>("unit");
        unit->setCurrentIndex(unit->findText("row", Qt::MatchContains));
        emit unit->activated(unit->currentIndex());
        user.click(dialog->findChild<QWidget*>("setCap"));
        QVERIFY(Ledger().account(user.session().source()->identity).filter);
        user.go("generate");
        user.answer(true, [&] { user.click("run"); });
        user.go("budget");
        QStringList texts;
        for (const QLabel* label : user.window.currentPage()->findChildren<QLabel*>())
            texts << label->text();
        VERIFY_CONTAINS(texts.join(' '), "more runs like the last");
    }
};

QTEST_MAIN(TypedPagesTest)
#include "tst_typed_pages.moc"
